"""`taurec init`: a suite is made and proved in a scratch folder, and only then written."""

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from taurec_dsl.authoring.generate.generating import make_tasks
from taurec_dsl.authoring.generate.plan import Request
from taurec_dsl.authoring.generate.workspace import TargetSuite
from taurec_dsl.authoring.init.domain import Sketch, domain_source, policies_source, sketch
from taurec_dsl.authoring.templating import render
from taurec_dsl.core.bundle import is_bundle
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.files import refuse_content, write_atomically
from taurec_dsl.core.task import Expect
from taurec_dsl.core.text import printable, quote
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.language.analysis import CompileError
from taurec_dsl.language.compiler.sources import suite_files

_DOMAIN, _POLICIES, _TASKS = "domain.tau", "policies.tau", "tasks.tau"
_SAMPLE = Path(__file__).with_name("templates") / "games.csv"
"""The catalog of a suite that is given none. Its games, designers and shops are invented."""
_EXAMPLES = 9
_MOST_ANSWERS = (5, 50, 500, 5_000, 50_000)
_TITLES_TO_TRY = 10


@dataclass(frozen=True, slots=True)
class Started:
    files: dict[str, str]
    """What each holds, by its name in the suite."""
    notes: list[str]
    most_answers: int | None
    """The `--answers` that the examples needed; None if `generate` can make nothing here."""


def start_suite(
    target: Path,
    catalog: Path | None = None,
    noun: str | None = None,
    key: str | None = None,
    force: bool = False,
) -> Started:
    if noun is not None and not noun.strip():
        raise UsageError("--noun is what one item is called, such as book; it cannot be blank")
    in_place = _place_within(target, catalog)
    _refuse_target(target, in_place, force)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        source = catalog or _SAMPLE
        found = sketch(source, noun and " ".join(noun.split()), key)
        # A backslash would be read as the end of a folder's name.
        name = in_place or re.sub(r"\\", "_", printable(source.name))
        (scratch / _DOMAIN).write_bytes(domain_source(found, name, catalog is None).encode())
        tasks, most_answers = _write_examples(found, scratch, source)
        content = {} if in_place else {name: source.read_bytes()}
        content |= {file: (scratch / file).read_bytes() for file in (_DOMAIN, _POLICIES, _TASKS)}
    for file, data in content.items():
        write_atomically(target / file, data)
    items = counted(len(found.catalog), found.noun if catalog else f"invented {found.noun}")
    files = {
        name: items,
        _DOMAIN: "the fields, and the words for them",
        _POLICIES: "what the agent is told, and is scored on",
        _TASKS: counted(tasks, "example task"),
    }
    return Started(files, _notes(found, target, tasks), most_answers)


def _place_within(target: Path, catalog: Path | None) -> str | None:
    if catalog is None or not catalog.is_file():
        return None
    path = catalog.parent.resolve() / catalog.name
    if not path.is_relative_to(target.resolve()):
        return None
    place = path.relative_to(target.resolve()).as_posix()
    return None if "\\" in printable(place) else place


def _refuse_target(target: Path, catalog: str | None, force: bool) -> None:
    if (target.exists() and not target.is_dir()) or is_bundle(target):
        raise UsageError(f"{target} is a file or a bundle; name a folder for the sources")
    if catalog is not None:
        visible = (entry.name for entry in target.iterdir() if not entry.name.startswith("."))
        force |= set(visible) <= {catalog.partition("/")[0]} and not suite_files(target)
    refuse_content(target, force)


def _write_examples(found: Sketch, scratch: Path, catalog: Path) -> tuple[int, int | None]:
    """Write example tasks, and return how many and the most answers allowed.

    Policies that leave no item are dropped.
    """
    header = render(__package__, "header.tau")
    for about_items in (True, False):
        (scratch / _POLICIES).write_bytes(policies_source(found, about_items).encode())
        space = TargetSuite(scratch, scratch / _TASKS, catalog)
        for most in _MOST_ANSWERS:
            request = Request(_EXAMPLES, answers=Expect(1, most))
            made = make_tasks(space, request, header)
            if made.tasks > made.impossible:
                (scratch / _TASKS).write_bytes(made.text.encode())
                return made.tasks, most
    rows = range(min(len(found.catalog), _TITLES_TO_TRY))
    wishes = [f"{found.catalog.title} == {quote(found.catalog.title_of(row))}" for row in rows]
    for constraint in (*wishes, None):
        task = render(__package__, "plain_task.tau", constraint=constraint)
        text, diagnostics = space.analyze(header, task)
        if not diagnostics:
            (scratch / _TASKS).write_bytes(text.encode())
            return 1, None
    raise CompileError(diagnostics)


def _notes(found: Sketch, target: Path, tasks: int) -> list[str]:
    notes = [
        f"{doubt.message}; {_DOMAIN} says how to settle it"
        for doubt in found.reading.doubts.values()
    ]
    if tasks < _EXAMPLES:
        notes.append("the catalog has too few items or fields for an example of every kind")
    if found.hard_to_search:
        notes.append(
            "the catalog has few words to search by, so agents would find answers by luck;"
            f" add filter_catalog to `tools` in {_DOMAIN}"
        )
    ours = {target / file for file in (_DOMAIN, _POLICIES, _TASKS)}
    if others := [str(path) for path in suite_files(target) if path not in ours]:
        notes.append(f"the suite also takes in what was there before: {join_words(others)}")
    return notes

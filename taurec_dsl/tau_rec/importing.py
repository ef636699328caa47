"""`taurec import`: from a folder in τ-Rec's layout to the sources of a suite."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.files import refuse_content
from taurec_dsl.core.folders import licence_files
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import join_words, some
from taurec_dsl.language.compiler.sources import suite_files
from taurec_dsl.language.syntax.formatter import format_source
from taurec_dsl.tau_rec.files import (
    CATALOG_FILE,
    POLICY_FILE,
    TASKS_FOLDER,
    Unfit,
    fill_folder,
    parse_json,
    read_text,
    required,
)
from taurec_dsl.tau_rec.import_catalog import ImportedCatalog, domain_source, import_catalog
from taurec_dsl.tau_rec.import_policies import policies_source, policy_differences
from taurec_dsl.tau_rec.import_tasks import ImportedTask, import_task, tasks_source
from taurec_dsl.tau_rec.source_text import comment
from taurec_dsl.tau_rec.tracks import Flag, flags_of

_CREDIT = (
    "Converted by `taurec import` from the format of τ-Rec, by Bharath Sivaram Narasimhan and "
    "Karthik R Narasimhan (RecSys 2026, arXiv 2606.10156)."
)


@dataclass
class Imported:
    """What an import did. Each remark starts with the file that it is about."""

    tasks: int = 0
    items: int = 0
    left_out: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    """Where the suite means something else than the files do to τ-Rec."""
    notes: list[str] = field(default_factory=list)

    @property
    def faithful(self) -> bool:
        return not (self.left_out or self.differences)


def import_suite(source: Path, target: Path, force: bool = False) -> Imported:
    """Import a folder, writing whatever can be taken. If that is no task, nothing is written."""
    _check_folders(source, target)
    refuse_content(target, force)
    result = Imported()
    with required(source / CATALOG_FILE):
        catalog = import_catalog(source / CATALOG_FILE, result.notes)
    with required(source / POLICY_FILE):
        policy = read_text(source / POLICY_FILE) if (source / POLICY_FILE).exists() else None
    flags = flags_of(catalog.track, catalog.engine.domain)
    tasks = list(_read_tasks(source / TASKS_FOLDER, catalog, flags, result))
    if not tasks:
        problem = f"{source / TASKS_FOLDER} has no task that can be imported"
        raise TaurecError(problem, *(f"  {why}" for why in result.left_out))
    result.tasks, result.items = len(tasks), len(catalog.engine.catalog)
    used = {flag for task in tasks for flag in task.file.flags}
    result.differences += policy_differences((flags[name] for name in sorted(used)), catalog)
    licences = licence_files(source)
    terms = f" Its terms of use and its credits are in {join_words(licences)}." if licences else ""
    personas, task_blocks = tasks_source(tasks)
    texts = {
        "domain.tau": "\n".join([*comment(_CREDIT + terms), "", domain_source(catalog)]),
        "policies.tau": policies_source(policy, flags, used, catalog, result.notes),
        "personas.tau": personas,
        "tasks.tau": task_blocks,
    }
    files = {name: format_source(text).encode() for name, text in texts.items() if text}
    taken = {CATALOG_FILE, POLICY_FILE, TASKS_FOLDER, *licences}
    others = sorted(p.name for p in source.iterdir() if p.resolve() != target.resolve())
    if others := [name for name in others if name not in taken]:
        result.notes.append(f"not read, as a suite has no place for them: {some(others, 20)}")
    result.notes += fill_folder(
        target,
        {**files, CATALOG_FILE: catalog.content},
        licences,
        rivals=_other_sources(target),
        sources=[*source.iterdir(), *(source / TASKS_FOLDER).iterdir()],
    )
    return result


def _check_folders(source: Path, target: Path) -> None:
    if not source.is_dir():
        why = "this is a file; give its folder" if source.exists() else "there is no such folder"
        raise UsageError(f"{source}: {why}")
    if not ((source / CATALOG_FILE).is_file() and (source / TASKS_FOLDER).is_dir()):
        near = [f for f in (source / "data", source.parent) if (f / CATALOG_FILE).is_file()]
        raise UsageError(
            f"{source} is not in τ-Rec's layout: it needs {CATALOG_FILE} and {TASKS_FOLDER}/*.json"
            + (f"; did you mean {near[0]}?" if near else "")
        )
    place = target.resolve()
    if place == source.resolve() or place.is_relative_to((source / TASKS_FOLDER).resolve()):
        raise UsageError(f"{target} holds the files being imported; choose another folder")


def _other_sources(target: Path) -> list[Path]:
    """The other sources in a folder, to set aside. One further down is someone else's suite."""
    found = suite_files(target) if target.is_dir() else []
    if nested := [path for path in found if path.parent != target]:
        raise UsageError(f"{nested[0]} would become part of the suite; choose another folder")
    return found


def _read_tasks(
    folder: Path, catalog: ImportedCatalog, flags: Mapping[str, Flag], result: Imported
) -> Iterator[ImportedTask]:
    """The tasks in the order of their file names, as τ-Rec plays them."""
    places: dict[str, str] = {}
    for path in sorted(folder.iterdir()):
        place = f"{TASKS_FOLDER}/{path.name}"
        if path.name.startswith("._") or (path.name.startswith(".") and path.suffix != ".json"):
            result.notes.append(f"{place}: not read, as it is a hidden file")
            continue
        try:
            if path.suffix.lower() != ".json" or not path.is_file():
                raise Unfit(f"only the .json files directly in {TASKS_FOLDER}/ are tasks")
            task = import_task(parse_json(read_text(path)), catalog, flags)
            if (first := places.setdefault(task.file.id, place)) != place:
                raise Unfit(f"{first} already has the id {quote(task.file.id)}")
        except Unfit as reason:
            result.left_out.append(f"{place}: {reason}")
            continue
        result.left_out += [f"{place}: only {text}" for text in task.dropped]
        result.differences += [f"{place}: {text}" for text in task.differences]
        yield task

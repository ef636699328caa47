"""From a suite to a dataset's folder. All is made before anything is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from taurec_dsl.authoring.audit import audit_suite
from taurec_dsl.authoring.hub.card import render_card
from taurec_dsl.authoring.hub.folder import (
    CATALOG_FILE,
    fill_target,
    refuse_target,
    split_file,
)
from taurec_dsl.authoring.hub.licences import licence_keys
from taurec_dsl.authoring.hub.parquet import parquet_files
from taurec_dsl.authoring.hub.splits import LABEL, default_split, split_tasks
from taurec_dsl.authoring.hub.tables import catalog_table, task_table
from taurec_dsl.core.bundling import MOST_ANSWERS
from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.folders import SET_ASIDE_FOLDER, licence_files
from taurec_dsl.core.selection import labelled_part
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted, some


def export_to_hub(
    whole: Suite,
    target: Path,
    sources: Sequence[Path] = (),
    *,
    force: bool = False,
    labels: Sequence[str] = (),
    audit: bool = True,
    note: Callable[[str], None],
) -> dict[str, int]:
    """Write a dataset, and return the size of each split.

    `sources` are the suite's own path and then the files that it was read from.
    """
    suite, default = labelled_part(whole, labels), default_split(whole)
    splits = split_tasks(suite.tasks, default)
    refuse_target(target, [CATALOG_FILE, *map(split_file, splits)], sources, force)
    tables = {split_file(name): task_table(suite, tasks) for name, tasks in splits.items()}
    data = parquet_files({**tables, CATALOG_FILE: catalog_table(suite)})
    folders = [path if path.is_dir() else path.parent for path in sources[:1]]
    brought = licence_files(folders[0]) if folders else {}
    there = licence_files(target) if target.is_dir() else {}
    licence = licence_keys(suite.world.domain.license, sorted(brought | there))
    for remark in _remarks(suite, default, licence):
        note(f"note: {remark}")
    if audit:
        note(f"auditing {counted(len(suite.tasks), 'task')} for the card; --no-audit skips it")
    selection = () if suite is whole else sorted(set(labels))
    card = render_card(suite, splits, licence, selection, audit_suite(suite) if audit else None)
    if moved := fill_target(target, suite, data, card):
        names = some([path.relative_to(target).as_posix() for path in moved])
        note(f"note: moved {names} out of the way, to {target / SET_ASIDE_FOLDER}")
    for name, content in brought.items():
        if name not in there:
            write_atomically(target / name, content)
        elif there[name] != content:
            note(f"note: kept {target / name}, which differs from the suite's")
    return {name: len(tasks) for name, tasks in splits.items()}


def _remarks(suite: Suite, default: str, licence: Mapping[str, str]) -> Iterator[str]:
    domain = suite.world.domain
    for what, line, stated in (
        ("version", 'version "1.0"', domain.version),
        ("licence", 'license "CC-BY-4.0"', domain.license),
    ):
        if not stated:
            yield f"the card states no {what}; add a line such as `{line}` to the `domain` block"
    if domain.license and "license_name" in licence:
        advice = "" if "license_link" in licence else "; put its text in a file named LICENSE"
        yield f"the Hub has no id for {quote(domain.license)}, so `license` is `other`{advice}"
    unlabelled = [f"`{task.id}`" for task in suite.tasks if LABEL not in task.labels]
    if unlabelled and default != "test":
        tasks = f"{counted(len(unlabelled), 'task')} with no `{LABEL}` label"
        yield f"the split `{default}` has the {tasks}: {some(unlabelled, 3)}"
    if cut := [
        f"`{id}`" for id, figures in suite.figures.items() if figures.answers > MOST_ANSWERS
    ]:
        yield f"`answers` is cut at {MOST_ANSWERS:,} for {some(cut, 3)}; `Suite.answers` gives all"

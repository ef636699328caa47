"""Putting a report in a file, without harming what it was made from."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from taurec_dsl.core.bundle import BUNDLE_FILES, is_bundle
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.files import write_atomically
from taurec_dsl.report.delivery import render
from taurec_dsl.report.gates import Gate
from taurec_dsl.report.summary import Summary
from taurec_dsl.runs.store import BUNDLE_FOLDER, IN_PLAY_FILE, INFO_FILE, TRIALS_FILE, is_run

_RUN_FILES = (INFO_FILE, TRIALS_FILE, IN_PLAY_FILE, BUNDLE_FOLDER)


def save_report(summary: Summary, format: str, file: Path, gates: Sequence[Gate] = ()) -> None:
    write_atomically(file, f"{render(summary, format, gates)}\n".encode())


def refuse_overwrite(file: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write a report over its own inputs. It may go beside a run's or bundle's files."""
    if file.is_dir():
        raise UsageError(f"{file} is a folder; give -o the name of a file")
    if file.exists() and any(file.samefile(path) for path in inputs):
        raise UsageError(f"{file} is an input of this report; choose another path")
    target = file.resolve()
    for part in (target, *target.parents):
        if is_run(part.parent) and (part.name.lower() in _RUN_FILES or part.name[:1] == "."):
            raise UsageError(f"{file} belongs to the run in {part.parent}; choose another path")
    if is_bundle(target.parent) and target.name.lower() in BUNDLE_FILES:
        raise UsageError(f"{file} is a file of a bundle; choose another path")

"""`taurec fmt`: lays out a suite's own files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from taurec_dsl.core.errors import UsageError
from taurec_dsl.language.compiler.sources import is_inside, suite_files
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.syntax.formatter import Unformattable, format_source
from taurec_dsl.language.syntax.source_file import UnreadableSource, read_source


@dataclass(frozen=True, slots=True)
class Outcome:
    path: Path
    state: Literal["unchanged", "changed", "outside", "refused"]
    errors: Sequence[Diagnostic] = ()


def format_suites(roots: Sequence[Path], write: bool = True) -> Iterator[Outcome]:
    """Format the roots' own files, not included ones, once every root has been checked."""
    own: dict[Path, Path] = {}
    outside: list[Path] = []
    for root in roots:
        if not (paths := suite_files(root)):
            raise UsageError(f"{root} has no .tau files")
        for path in paths:
            if is_inside(path, root):
                own.setdefault(path.resolve(), path)
            else:
                outside.append(path)
    yield from (Outcome(path, "outside") for path in outside if path.resolve() not in own)
    yield from (_format_file(path, write) for path in own.values())


def _format_file(path: Path, write: bool) -> Outcome:
    try:
        file = read_source(path, str(path))
        formatted = format_source(file.text, str(path))
    except UnreadableSource as error:
        return Outcome(path, "refused", (error.diagnostic,))
    except Unformattable as error:
        return Outcome(path, "refused", error.diagnostics)
    if formatted == file.text:
        return Outcome(path, "unchanged")
    if write:
        file.rewrite(formatted)
    return Outcome(path, "changed")

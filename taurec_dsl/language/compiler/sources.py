"""Finding and parsing a suite's files."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from taurec_dsl.core.decoding import unify_newlines
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import nearest
from taurec_dsl.core.text import quote
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import MAX_INCLUDE_DEPTH, Span
from taurec_dsl.language.syntax.parser import ParsedPassage, parse_file
from taurec_dsl.language.syntax.source_file import SourceFile, UnreadableSource, read_source
from taurec_dsl.language.syntax.tree import Include


@dataclass
class Sources:
    files: dict[str, SourceFile] = field(default_factory=dict)
    """By the name that spans give them."""
    parsed: dict[str, list[ParsedPassage]] = field(default_factory=dict)
    passages: list[ParsedPassage] = field(default_factory=list)
    """All files' passages, with an included file's in the place of its `include`."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    whole: bool = True
    """False if something could not be read, and so any name might have been declared in it."""

    def beside(self, span: Span, relative: str) -> Path:
        """Where a path that is written at `span` leads."""
        return self.files[span.file].path.parent / relative.replace("\\", "/")


def _is_source(name: str) -> bool:
    return name.lower().endswith(".tau") and not name.startswith(".")


def suite_files(root: Path) -> list[Path]:
    """The suite's own files, not those that it includes. Hidden ones are skipped."""
    if root.is_file():
        if not root.name.lower().endswith(".tau"):
            raise UsageError(f"{root} is not a suite: give a .tau file, or a folder of them")
        return [root]
    if not root.is_dir():
        raise UsageError(f"{root}: no such file or folder")
    return sorted(_walk(root, set()), key=lambda path: path.relative_to(root).parts)


def is_inside(path: Path, root: Path) -> bool:
    """Whether editing `path` stays within the suite at `root`, wherever links lead."""
    return path.resolve().is_relative_to(root.resolve())


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = Path(entry.path)
        if entry.is_dir():
            if not entry.name.startswith(".") and path.resolve() not in visited:
                yield from _walk(path, visited)
        elif _is_source(entry.name) and (entry.is_file() or not path.exists()):
            yield path


def gather_sources(
    root: Path, unsaved: Mapping[Path, str], earlier: Mapping[str, list[ParsedPassage]]
) -> Sources:
    """Parse a suite's files. `unsaved` has the text of an editor's buffers, by resolved path."""
    paths = [root] if root.resolve() in unsaved else suite_files(root)
    known = {path.resolve() for path in paths} if unsaved else set()
    for path in unsaved.keys() - known:
        if path.is_relative_to(root.resolve()) and _is_source(path.name):
            paths.append(root / path.relative_to(root.resolve()))
    if not paths:
        raise UsageError(f"{root} has no .tau files; `taurec init` makes a first suite")
    gatherer = _Gatherer(unsaved, earlier)
    for path in paths:
        gatherer.add(path, 0)
    return gatherer.sources


class _Gatherer:
    def __init__(
        self, unsaved: Mapping[Path, str], earlier: Mapping[str, list[ParsedPassage]]
    ) -> None:
        self.sources = Sources()
        self._unsaved = unsaved
        self._earlier = earlier
        self._seen: set[Path] = set()

    def add(self, path: Path, depth: int) -> None:
        resolved, name = path.resolve(), os.path.normpath(path)
        if resolved in self._seen:
            return
        self._seen.add(resolved)
        if Path(name).resolve() != resolved:
            name = str(path)  # A `..` after a link cannot be folded away.
        if resolved in self._unsaved:
            file = SourceFile(path, unify_newlines(self._unsaved[resolved]))
        else:
            try:
                file = read_source(path, name)
            except UnreadableSource as error:
                self._lose(error.diagnostic)
                return
        self.sources.files[name] = file
        self.sources.parsed[name] = parse_file(name, file.text, self._earlier.get(name))
        for parsed in self.sources.parsed[name]:
            self.sources.passages.append(parsed)
            self.sources.diagnostics += parsed.diagnostics
            self.sources.whole &= not parsed.lost
            for declaration in parsed.declarations:
                if isinstance(declaration, Include):
                    self._include(declaration, depth + 1)

    def _include(self, include: Include, depth: int) -> None:
        span, written = include.path.span, str(include.path.value)
        if depth > MAX_INCLUDE_DEPTH:
            message = f"includes are nested more than {MAX_INCLUDE_DEPTH} deep"
            self._lose(Diagnostic("limit", message, span, ("include the files from one place",)))
            return
        path = self.sources.beside(span, written)
        try:
            if path.is_file() or path.resolve() in self._unsaved:
                self.add(path, depth)
                return
            cause = "it is a folder" if path.is_dir() else "there is no such file"
            guess = nearest(path.name, (other.name for other in path.parent.glob("*.tau")))
        except (OSError, ValueError, RuntimeError) as error:
            cause, guess = str(getattr(error, "strerror", error)), None
        advice = "the path starts from the folder of the file that names it"
        if guess:
            advice = f"did you mean {quote(Path(written).with_name(guess.name).as_posix())}?"
        message = f"cannot include {quote(written)}: {cause}"
        self._lose(Diagnostic("unknown-name", message, span, (advice,)))

    def _lose(self, diagnostic: Diagnostic) -> None:
        self.sources.diagnostics.append(diagnostic)
        self.sources.whole = False

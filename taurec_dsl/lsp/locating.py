"""Works out which suite a file belongs to, from a glance at the files around it."""

import json
import os
import re
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from taurec_dsl.core.freshness import file_stamp
from taurec_dsl.language.compiler.sources import suite_files
from taurec_dsl.language.syntax.grammar import keywords
from taurec_dsl.language.syntax.source_file import UnreadableSource, read_source
from taurec_dsl.language.syntax.tokens import STRING, mask, one_of

_MOST_LEVELS_UP = 5
_MOST_ENTRIES_SEEN = 3_000
# These must work on half-typed text, and cost far less than a parse. A literal start is quicker
# to find than the start of a line, so `_lines` checks that afterwards.
_INCLUDE = re.compile(rf"include[ \t]*({STRING})")
_CATALOG = re.compile(rf"catalog[ \t]*({STRING})")
_DOMAIN = re.compile(r"domain[ \t]+\w+[ \t]*(?:[{#\n]|$)")
_TASK = re.compile(r'task[ \t]+[\w"]')


def _lines(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for match in pattern.finditer(text):
        if not text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip(" \t\ufeff"):
            yield match


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _targets(matches: Iterable[re.Match[str]], folder: Path) -> Iterator[Path]:
    for match in matches:
        with suppress(ValueError):
            yield _real(folder / json.loads(match[1], strict=False).replace("\\", "/"))


class Outline:
    def __init__(self, path: Path, text: str, state: Hashable) -> None:
        self._text = text
        self.state = state
        """A buffer's text, or what changes when a file is saved."""
        self.has_domain = any(_lines(_DOMAIN, text))
        self.has_tasks = any(_lines(_TASK, text))
        self.includes = list(_targets(_lines(_INCLUDE, text), path.parent))
        self.catalogs = list(_targets(_CATALOG.finditer(text), path.parent))

    @cached_property
    def declared(self) -> dict[str, str]:
        """The kind of each name."""
        kinds = one_of(
            kind for kind in keywords().declarations if kind not in ("domain", "conversation")
        )
        found = re.findall(rf"(?m)^[ \t]*({kinds})[ \t]+(\w+)\s*[=:{{(]", self._text)
        return {name: kind for kind, name in found}

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", mask(self._text)))


class Survey:
    """One look at the disk and the buffers. Outlines of an earlier look are kept if still true."""

    def __init__(
        self, unsaved: Mapping[Path, str], workspaces: Sequence[Path], earlier: "Survey | None"
    ) -> None:
        self._unsaved = unsaved
        self._workspaces = workspaces
        self._earlier: dict[Path, Outline] = earlier._outlines if earlier else {}
        self._outlines: dict[Path, Outline] = {}
        self._listings: dict[Path, list[Path]] = {}
        self._reaches: dict[Path, set[Path]] = {}

    def root_of(self, path: Path, visited: frozenset[Path] = frozenset()) -> Path:
        """What `taurec check` would be given to check this file: a folder, or a file."""
        file = _real(path)
        whole = self._domains([file]) and self._has_tasks([file])
        fallback = path
        for folder in self._folders_around(path, whole_suite=bool(whole)):
            if not _is_read_with(path, folder):
                break
            files = list(dict.fromkeys([*self._files_in(folder), file]))
            domains = self._domains(files)
            is_home = folder == path.parent
            includers = [f for f in files if f != file and file in self._reach(f)]
            includers = [f for f in includers if f not in visited]
            if (
                (is_home or whole or not includers)
                and (len(domains) == 1 or (domains and is_home and not whole))
                and (self._needs_folder(files) or not (includers or self._domains([file])))
            ):
                if self._has_tasks(files):
                    return folder
                fallback = folder if fallback == path else fallback
            elif includers and not (whole and self._outline(file).has_tasks):
                best = max(includers, key=lambda f: (self._has_tasks([f]), f in self._unsaved))
                return self.root_of(best, visited | {file})
            if len(domains) > 1:
                break
        return fallback

    def fingerprint(self, root: Path) -> Hashable:
        """A value that changes whenever anything that the suite reads does, or appears."""
        files = {_real(root)}
        if root.is_dir():
            files = {path for path in self._unsaved if path.is_relative_to(_real(root))}
            with suppress(OSError):
                files.update(map(_real, suite_files(root)))
        outlines = {path: self._outline(path) for path in self._reach_all(files)}
        catalogs = {path for outline in outlines.values() for path in outline.catalogs}
        return frozenset(
            [*((p, o.state) for p, o in outlines.items()), *((p, file_stamp(p)) for p in catalogs)]
        )

    def _folders_around(self, path: Path, whole_suite: bool) -> Iterator[Path]:
        """The folders to look in. For a suite in one file, none beyond its domain's."""
        homes = [domain.parent for domain in self._domains([_real(path)])]
        for level, folder in enumerate(path.parents[:_MOST_LEVELS_UP]):
            if level and whole_suite:
                if _real(folder) in homes:
                    yield folder
            elif not level or self._may_search(folder):
                yield folder
            if os.path.lexists(folder / ".git"):
                return

    def _may_search(self, folder: Path) -> bool:
        if any(folder.is_relative_to(workspace) for workspace in self._workspaces):
            return True
        return any(folder.glob("*.tau"))

    def _needs_folder(self, files: list[Path]) -> bool:
        """Whether a file makes sense only beside others that no `include` joins it to."""
        included = {target for file in files for target in self._reach(file) - {file}}
        tops = [file for file in files if file not in included]
        if any(not self._domains([top]) and self._outline(top).declared for top in tops):
            return True
        shared = {
            name
            for file in files
            for name, kind in self._outline(file).declared.items()
            if kind not in ("task", "wish")
        }
        for top in tops if len(tops) > 1 else ():
            own = {name for file in self._reach(top) for name in self._outline(file).declared}
            if shared - own and (shared - own) & self._outline(top).words:
                return self._has_tasks([top]) and len(self._domains(files)) == 1
        return False

    def _domains(self, files: Iterable[Path]) -> list[Path]:
        return [file for file in self._reach_all(files) if self._outline(file).has_domain]

    def _has_tasks(self, files: Iterable[Path]) -> bool:
        return any(self._outline(file).has_tasks for file in self._reach_all(files))

    def _reach_all(self, files: Iterable[Path]) -> set[Path]:
        return {reached for file in files for reached in self._reach(file)}

    def _reach(self, file: Path) -> set[Path]:
        """The file, and all that it includes."""
        if file not in self._reaches:
            found, waiting = {file}, [file]
            while waiting:
                fresh = set(self._outline(waiting.pop()).includes) - found
                found |= fresh
                waiting += fresh
            self._reaches[file] = found
        return self._reaches[file]

    def _outline(self, file: Path) -> Outline:
        if file not in self._outlines:
            text = self._unsaved.get(file)
            state = file_stamp(file) if text is None else text
            known = self._earlier.get(file)
            if known is None or known.state != state:
                with suppress(OSError, UnreadableSource):
                    if text is None and file.is_file():
                        text = read_source(file, "").text
                known = Outline(file, text or "", state)
            self._outlines[file] = known
        return self._outlines[file]

    def _files_in(self, folder: Path) -> list[Path]:
        """A folder's sources: the nearest first, and not all of them in a huge tree."""
        if folder not in self._listings:
            real = _real(folder)
            found = [path for path in self._unsaved if _is_read_with(path, real)]
            self._listings[folder] = list(dict.fromkeys([*_nearest_sources(real), *found]))
        return self._listings[folder]


def _is_read_with(path: Path, folder: Path) -> bool:
    if path.suffix.lower() != ".tau" or not path.is_relative_to(folder):
        return False
    return not any(part.startswith(".") for part in path.relative_to(folder).parts)


def _nearest_sources(root: Path) -> Iterator[Path]:
    waiting, seen = deque([str(root)]), 0
    while waiting and seen < _MOST_ENTRIES_SEEN:
        with suppress(OSError), os.scandir(waiting.popleft()) as listing:
            for entry in sorted(listing, key=lambda entry: entry.name):
                seen += 1
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif entry.name.lower().endswith(".tau"):
                    yield _real(Path(entry.path)) if entry.is_symlink() else Path(entry.path)

"""Reading τ-Rec's files however they were saved, and filling a folder without losing anything."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.text import quote, shortened
from taurec_dsl.english.prose import join_words, some

CATALOG_FILE = "catalog.json"
POLICY_FILE = "policy.md"
TASKS_FOLDER = "tasks"
SET_ASIDE_FOLDER = ".replaced"

MAX_TRIALS = 100_000
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


class Unfit(Exception):
    """Something cannot be carried over. The message is the reason; the catcher adds the place."""


@contextmanager
def required(path: Path) -> Iterator[None]:
    """For a file that the work cannot go on without."""
    try:
        yield
    except Unfit as reason:
        raise TaurecError(f"{path}: {reason}") from None


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark; lines end in `\\n`."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Unfit(f"it cannot be read: {error.strerror}") from None
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unfit(f"line {line} is not {error.encoding.upper()}; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise Unfit(f"the key {quote(key)} occurs more than once in one object")
        return entries

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise Unfit(f"it is not JSON: {error}") from None


def json_bytes(document: object) -> bytes:
    """In ASCII, because τ-Rec reads its files in the machine's own encoding."""
    return (json.dumps(document, indent=2) + "\n").encode()


def licence_files(folder: Path) -> dict[str, bytes]:
    return {
        path.name: path.read_bytes()
        for path in sorted(folder.iterdir())
        if path.is_file()
        and re.fullmatch(r"(?i)(licen[cs]e|copying|notice|citation)(\.(md|txt|cff))?", path.name)
    }


def fill_folder(
    target: Path,
    files: Mapping[str, bytes],
    licences: Mapping[str, bytes],
    rivals: Iterable[Path],
    sources: Iterable[Path],
) -> list[str]:
    """Write the files and the licences, and return what there is to tell.

    `rivals` are the files there that would be read with them: those that are not written again
    are set aside, as is another licence. None of the `sources` is touched.
    """
    if target.exists() and not target.is_dir():
        raise UsageError(f"{target} is a file; choose a folder")
    written = {target / name: content for name, content in {**files, **licences}.items()}
    stale = [path for path in sorted(rivals) if path not in written]
    for name, content in licences.items():
        if (target / name).is_file() and (target / name).read_bytes() != content:
            stale.append(target / name)
    protected = {path.resolve() for path in sources}
    for path in [*written, *stale]:
        if path.resolve() in protected:
            raise UsageError(f"{path} is one of the files being read; choose another folder")
        if path.is_dir() or path.parent.is_file():
            raise UsageError(f"{path if path.is_dir() else path.parent} is in the way; move it")
    for path in stale:
        _set_aside(path, target / SET_ASIDE_FOLDER)
    for path, content in written.items():
        if path.is_symlink():
            path.unlink()  # What it points to lies outside the folder that we were given.
        write_atomically(path, content)
    moved = some([path.relative_to(target).as_posix() for path in stale])
    return [f"moved {moved} out of the way, to {target / SET_ASIDE_FOLDER}"] if stale else []


def _set_aside(path: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    names = (folder / f"{path.name}.{number}" for number in count(1))
    path.rename(next(name for name in names if not (name.exists() or name.is_symlink())))


class Entries:
    def __init__(self, document: object, path: str) -> None:
        if not isinstance(document, dict):
            raise Unfit(f"{f'`{path}`' if path else 'it'} must be an object, not {brief(document)}")
        self.document: dict[str, Any] = document
        self.prefix = f"{path}." if path else ""

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """A key without a default is required. A null is the same as no key."""
        value = self.document.get(key)
        if value is None and default is None:
            raise Unfit(f"`{self.prefix}{key}` is missing")
        if value is not None and not isinstance(value, kind):
            raise Unfit(f"`{self.prefix}{key}` must be {_KINDS[kind]}, not {brief(value)}")
        return default if value is None else value

    def trials(self, key: str, default: int | None = None) -> int:
        value = self.get(key, object, default)
        if not is_number(value) or not 0 <= value <= MAX_TRIALS or value % 1:
            wanted = f"a whole number from 0 to {MAX_TRIALS:,}"
            raise Unfit(f"`{self.prefix}{key}` must be {wanted}, not {brief(value)}")
        return int(value)

    def texts(self, key: str) -> tuple[str, ...]:
        entries = self.get(key, list, [])
        for entry in entries:
            if not isinstance(entry, str):
                raise Unfit(f"`{self.prefix}{key}` must hold text, not {brief(entry)}")
        return tuple(entries)

    def phrases(self, key: str, dropped: list[str]) -> tuple[str, ...]:
        texts = self.texts(key)
        if not all(map(str.strip, texts)):
            dropped.append(f"the blank text in `{self.prefix}{key}`: it says nothing")
        return tuple(filter(str.strip, texts))

    def choice(self, key: str, choices: Sequence[str]) -> Any:
        if (value := self.get(key, str)) not in choices:
            known = join_words((f"`{choice}`" for choice in choices), "or")
            raise Unfit(f"`{self.prefix}{key}` is {quote(value)}, and must be {known}")
        return value

    def drop_others(self, known: Sequence[str], dropped: list[str]) -> None:
        dropped += [
            f"the key `{self.prefix}{key}`: a task has no place for it{did_you_mean(key, known)}"
            for key in self.document
            if key not in known
        ]


def brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return shortened(text, 40)


def is_number(value: object) -> bool:
    return (type(value) is float and math.isfinite(value)) or (
        type(value) is int and value.bit_length() < 1000
    )

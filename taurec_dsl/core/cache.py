"""Arrays and texts kept between runs. Any fault in an entry makes it a miss."""

import contextlib
import hashlib
import json
import os
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import Catalog, Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.freshness import cache_folder

MAX_BYTES = 2_000_000_000
MAX_ENTRIES = 200
_FAULTS = (OSError, ValueError, RuntimeError)  # The last is no home folder, or a loop of links.
_BETWEEN_TEXTS = b"\xff"  # UTF-8 never has it.
_FEW_TEXTS = 2_000


class Entry(NamedTuple):
    details: Any
    """Whatever JSON can hold."""
    arrays: list[NDArray[Any]]


@cache
def _code_digest() -> bytes:
    """A digest of the code that fills the cache, so that no change meets a stale entry."""
    digest = hashlib.sha256(unicodedata.unidata_version.encode())
    package = Path(__file__).parents[1]
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        digest.update(path.read_bytes())
    return digest.digest()


def cache_key(*parts: object) -> str:
    return hashlib.sha256(_code_digest() + ascii(parts).encode()).hexdigest()


def _path(key: str) -> Path:
    return cache_folder() / "catalogs" / f"{key}.bin"


def _checksum(key: str, parts: Sequence[Any]) -> bytes:
    """An entry's checksum. It covers the key, so an entry under another's name is a miss."""
    checksum = zlib.crc32(key.encode())
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum.to_bytes(8)


def load(key: str) -> Entry | None:
    try:
        content = np.fromfile(_path(key), dtype=np.uint8)
    except _FAULTS:
        return None
    if len(content) < 16 or content[:8].tobytes() != _checksum(key, [content[8:]]):
        return None
    position = 16 + int.from_bytes(content[8:16].tobytes())
    details, layout = json.loads(content[16:position].tobytes())
    arrays = []
    for dtype, size in layout:
        position += -position % 8
        arrays.append(content[position : position + size].view(dtype))
        position += size
    with contextlib.suppress(OSError):
        os.utime(_path(key))  # The entries used longest ago go first.
    return Entry(details, arrays)


def store(key: str, entry: Entry) -> None:
    header = json.dumps([entry.details, [(a.dtype.str, a.nbytes) for a in entry.arrays]]).encode()
    parts: list[Any] = [len(header).to_bytes(8), header]
    position = 16 + len(header)
    for array in entry.arrays:
        padding = bytes(-position % 8)
        parts += [padding, np.ascontiguousarray(array).view(np.uint8)]
        position += len(padding) + array.nbytes
    if position <= MAX_BYTES:
        with contextlib.suppress(*_FAULTS):
            write_atomically(_path(key), _checksum(key, parts), *parts)
            _trim(_path(key).parent)


def _trim(folder: Path) -> None:
    # The second pattern is what a killed process leaves half written.
    entries = [(p.stat(), p) for name in ("*.bin", ".*.bin.*.tmp") for p in folder.glob(name)]
    entries.sort(key=lambda entry: -entry[0].st_mtime_ns)
    total = 0
    for position, (status, path) in enumerate(entries):
        total += status.st_size
        if total > MAX_BYTES or position >= MAX_ENTRIES:
            path.unlink(missing_ok=True)


def pack_columns(catalog: Catalog) -> list[NDArray[Any]]:
    arrays: list[NDArray[Any]] = []
    for column in (catalog.columns[field.name] for field in catalog.fields):
        if isinstance(column, NumericColumn):
            arrays.append(column.numbers)
        else:
            arrays += [*pack_texts(column.vocabulary), column.codes]
            arrays += [column.offsets, column.missing] if isinstance(column, ListColumn) else []
    return arrays


def unpack_columns(fields: Sequence[Field], arrays: Sequence[NDArray[Any]]) -> dict[str, Column]:
    rest = iter(arrays)
    return {field.name: _column(field, rest) for field in fields}


def _column(field: Field, arrays: Iterator[NDArray[Any]]) -> Column:
    if field.type != "text" and field.type != "list":
        return NumericColumn(field.type, next(arrays))
    packed = PackedTexts(next(arrays), next(arrays))
    vocabulary = list(packed) if len(packed) <= _FEW_TEXTS else packed
    if field.type == "text":
        return TextColumn(vocabulary, next(arrays))
    return ListColumn(vocabulary, next(arrays), next(arrays), next(arrays))


def pack_texts(texts: Sequence[str]) -> list[NDArray[Any]]:
    """The two arrays that `PackedTexts` takes."""
    encoded = list(map(str.encode, texts))
    starts = np.cumsum(np.fromiter(map(len, [b"", *encoded]), np.int64)) + np.arange(len(texts) + 1)
    return [np.frombuffer(_BETWEEN_TEXTS.join(encoded), dtype=np.uint8), starts]


class PackedTexts(Sequence[str]):
    """Texts that are decoded only when they are asked for."""

    def __init__(self, content: NDArray[np.uint8], starts: NDArray[np.int64]) -> None:
        self._content = content
        self._starts = starts

    def __len__(self) -> int:
        return len(self._starts) - 1

    @cached_property
    def _all(self) -> list[str]:
        if not len(self):
            return []
        return list(map(bytes.decode, self._content.tobytes().split(_BETWEEN_TEXTS)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice) or index < 0 or "_all" in self.__dict__:
            return self._all[index]
        start, end = self._starts.item(index), self._starts.item(index + 1)
        return self._content[start : end - 1].tobytes().decode()

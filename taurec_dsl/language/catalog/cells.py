"""A file's cells before they have types, and what comes of giving a column one."""

import io
import json
import marshal
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.text import quote
from taurec_dsl.language.catalog.spec import FieldSpec

Cell: TypeAlias = str | int | float | tuple[str, ...] | None
"""An untyped cell. A bool is its text, because `True` and `1` are one key to a dict."""

NAME_THE_ENCODING = 'give the domain a line such as `encoding "windows-1250"`'
MAX_COLUMNS = 2_000
MAX_SPARSE_CELLS, SPARSE_ONE_IN = 20_000_000, 20
"""An empty cell takes no room in some files, and as much as any other in memory and bundles."""
ROWS_AT_ONCE = 100
_MANY_DISTINCT = 4_000

_T = TypeVar("_T")


class Nested(str):
    """The JSON of a value that no field can hold, such as a list of objects."""

    __slots__ = ()


class UnreadableCatalog(Exception):
    """Why a catalog's file as a whole cannot be read."""

    def __init__(self, message: str, *help: str, line: str | None = None) -> None:
        super().__init__(message)
        self.help = help
        self.line = line


@dataclass(eq=False)
class RawColumn:
    heading: str
    cells: list[Cell]
    """The cells in order of first appearance, without repeats where that saves work."""
    codes: NDArray[np.int32]
    """For each row, its position in `cells`."""

    @cached_property
    def kinds(self) -> set[type]:
        return set(map(type, self.cells))

    def first_row(self, cell: Cell) -> int:
        return int(np.argmax(self.codes == self.cells.index(cell)))


@dataclass(eq=False)
class RawTable:
    columns: list[RawColumn]
    rows: Sequence[int]
    """Each item's row, as a spreadsheet would number it."""
    lines: Sequence[int]
    """The line on which each item starts, as an editor would number it."""
    typed: bool = False
    """The format tells numbers from text, and means every space in a text."""
    delimiter: str | None = None
    doubtful_encoding: str | None = None
    odd_ending: str | None = None
    """Why the last row seems to be no item."""

    def place(self, row: int) -> str:
        return place(self.rows[row], self.lines[row])


def open_text(content: bytes, encoding: str, newline: str | None = "") -> io.TextIOWrapper:
    """A stream of the text, past any byte order mark that the encoding leaves in."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding, newline=newline)
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def place(row: int, line: int) -> str:
    return f"row {row}" if row == line else f"row {row} (line {line})"


def refuse_sparse(rows: int, columns: int, filled: int, where: str) -> None:
    if rows * columns > max(MAX_SPARSE_CELLS, SPARSE_ONE_IN * filled):
        raise UnreadableCatalog(
            f"by {where} its {columns:,} columns make more than {MAX_SPARSE_CELLS:,} cells, and "
            f"fewer than 1 in {SPARSE_ONE_IN} has a value",
            "remove the columns or keys that few items have, or gather them in one list",
        )


class ColumnBuilder:
    def __init__(self) -> None:
        self._codes = array("i")
        self._positions: defaultdict[Cell, int] = defaultdict(count().__next__)
        self._size = 0
        self._rest: list[bytes | list[Cell]] = []
        """The later cells of a column with few repeats, which are then no longer looked for."""

    def extend(self, cells: Sequence[Cell]) -> None:
        self._size += len(cells)
        if len(self._positions) <= max(_MANY_DISTINCT, 0.9 * len(self._codes)):
            self._codes.fromlist(list(map(self._positions.__getitem__, cells)))
            return
        # Unpacked later, a column's cells lie together in memory, and each pass is much faster.
        try:
            self._rest.append(marshal.dumps(list(cells), 2))
        except ValueError:  # It takes no `Nested`.
            self._rest.append(list(cells))

    def pad(self, size: int) -> None:
        if size > self._size and self._rest:
            self.extend([None] * (size - self._size))
        elif size > self._size:
            self._codes += array("i", [self._positions[None]]) * (size - self._size)
            self._size = size

    def finish(self, heading: str, trim: bool) -> RawColumn:
        """The finished column, in which blank text and NaN are None."""
        given = list(self._positions)
        for batch in self._rest:
            given += marshal.loads(batch) if isinstance(batch, bytes) else batch
        rest = np.arange(len(self._positions), len(given), dtype=np.int32)
        codes = np.concatenate([np.frombuffer(self._codes, dtype=np.int32), rest])
        self._positions.clear()
        self._rest.clear()
        cells: list[Cell]
        if trim:
            # No-break spaces come from web pages, and NULs from fixed-width exports.
            cells = [
                c.strip("\0").strip().replace("\xa0", " ") or None if type(c) is str else c
                for c in given
            ]
        else:
            cells = [c if (c.strip() if type(c) is str else c == c) else None for c in given]
        return RawColumn(heading, cells, codes)


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, tuple):
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return "" if cell is None else str(cell)


def shown(cell: Cell) -> str:
    """A cell as a message quotes it."""
    text = as_text(cell)
    return quote(text if len(text) <= 60 else f"{text[:57]}…")


class ParsedColumn(NamedTuple):
    values: Sequence[Any]
    """One for each cell, as `build_column` takes them."""
    line: FieldSpec
    """The `field` line, with what was inferred filled in."""


@dataclass
class Misfit(Exception):
    """A cell that does not fit its column's type: `cell` `reason` [`other` in its row]."""

    cell: Cell
    reason: str
    other: Cell = None
    remedies: tuple[tuple[str, FieldSpec | None], ...] = ()
    """A purpose with the line that serves it, or advice alone."""
    line: FieldSpec | None = None
    """The line, declared or inferred, under which the cell was read."""


def spread(cells: Sequence[_T], count: int = 60) -> Sequence[_T]:
    """A sample from all over the column."""
    return cells[:: max(1, len(cells) // count)]

"""A file's cells before they have types, each distinct value of a column held once."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.model.text import quote

Cell: TypeAlias = str | int | float | tuple[str, ...] | None
"""A bool is its text, because `True` and `1` are one key to a dict."""

MAX_COLUMNS = 2_000
ROWS_AT_ONCE = 500


class Nested(str):
    """The JSON of a value that no field can hold, such as a list of objects."""

    __slots__ = ()


class Unreadable(Exception):
    """The file as a whole cannot be read."""

    def __init__(self, message: str, *help: str) -> None:
        super().__init__(message)
        self.help = help


@dataclass(eq=False)
class RawColumn:
    heading: str
    cells: list[Cell]
    """In order of first appearance."""
    codes: NDArray[np.int32]
    """For each row, its position in `cells`."""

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

    def place(self, row: int) -> str:
        return place(self.rows[row], self.lines[row])


def place(row: int, line: int) -> str:
    return f"row {row}" if row == line else f"row {row} (line {line})"


class ColumnBuilder:
    def __init__(self) -> None:
        self._codes = array("i")
        self._positions: defaultdict[Cell, int] = defaultdict(count().__next__)

    def extend(self, cells: Iterable[Cell]) -> None:
        self._codes.fromlist(list(map(self._positions.__getitem__, cells)))

    def pad(self, size: int) -> None:
        if size > len(self._codes):
            self._codes.extend(array("i", [self._positions[None]]) * (size - len(self._codes)))

    def finish(self, heading: str, trim: bool) -> RawColumn:
        """Blank text and NaN become None."""
        cells: list[Cell]
        if trim:
            cells = [
                c.strip().strip("\0") or None if type(c) is str else c for c in self._positions
            ]
        else:
            cells = [
                (c if c.strip() else None) if type(c) is str else (c if c == c else None)
                for c in self._positions
            ]
        self._positions.clear()
        return RawColumn(heading, cells, np.frombuffer(self._codes, dtype=np.int32))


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

"""What comes of reading cells as one type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from taurec_dsl.catalog.cells import Cell
from taurec_dsl.catalog.spec import FieldSpec

_T = TypeVar("_T")


class Parsed(NamedTuple):
    values: Sequence[Any]
    """One for each cell, as `build_column` takes them."""
    line: FieldSpec
    """With what was inferred filled in."""


@dataclass
class Misfit(Exception):
    """It reads: `cell` `reason` [`other` in its row]."""

    cell: Cell
    reason: str
    other: Cell = None
    remedies: tuple[tuple[str, FieldSpec | None], ...] = ()
    """A purpose with the line that serves it, or advice alone."""


def spread(cells: Sequence[_T], count: int = 60) -> Sequence[_T]:
    """A sample from all over the column."""
    return cells[:: max(1, len(cells) // count)]

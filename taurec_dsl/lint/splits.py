"""Tests on one field that keep a wanted number of some items."""

import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.catalog.columns import ListColumn, NumericColumn, TextColumn, take_rows
from taurec_dsl.model.predicate import Scalar
from taurec_dsl.semantics.itemset import ItemSet

_LONGEST_VALUE = 40
_MOST_VALUES = 8


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    start = math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
    for exponent in range(start, start - 12, -1):
        for step in (Decimal(10) ** exponent, Decimal(10) ** exponent / 2):
            candidate = float(math.ceil(Decimal(repr(low)) / step) * step)
            if low <= candidate < high:
                return candidate
    return low


def threshold(
    column: NumericColumn, pool: ItemSet, upper: bool, least: int, most: int
) -> Scalar | None:
    """A value for `<=` (if `upper`) or `>=` that keeps `least` to `most` of the pool, near half."""
    sign = 1 if upper else -1
    values = column.numbers[pool.rows()] * sign
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return None
    kept: NDArray[np.int64] = np.append(0, np.cumsum(counts))
    fitting = np.flatnonzero((kept >= least) & (kept <= most))
    if not len(fitting):
        return None
    cut = int(fitting[np.abs(kept[fitting] - len(pool) / 2).argmin()])
    if cut == len(distinct):
        return column.decode(float(distinct[-1]) * sign)
    high = float(distinct[cut])
    if column.type == "date":
        day = (float(distinct[cut - 1]) if cut else high - 1) * sign
        return column.decode(day) if 1 <= day <= 3_652_059 else None
    low = float(distinct[cut - 1]) if cut else high - max(abs(high) / 10, 0.1)
    return column.decode(roundest(low, high) * sign + 0.0)


def common_values(column: TextColumn | ListColumn, pool: ItemSet) -> list[tuple[str, int]]:
    """The short values that the pool's items have, with about how many have each, most first."""
    taken = take_rows(column, pool.rows().astype(np.int32))
    assert not isinstance(taken, NumericColumn)
    codes = taken.codes
    distinct, counts = np.unique(codes[codes >= 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:500]
    found = ((column.vocabulary[int(distinct[i])], int(counts[i])) for i in order)
    return [(value, count) for value, count in found if len(value) <= _LONGEST_VALUE]


def values_keeping(
    column: TextColumn | ListColumn, pool: ItemSet, having: bool, least: int, most: int
) -> Iterator[str]:
    """Values such that about `least` to `most` of the pool have them, or else lack them."""
    fitting = [
        value
        for value, count in common_values(column, pool)
        if least <= (count if having else len(pool) - count) <= most
    ]
    yield from fitting[:_MOST_VALUES]

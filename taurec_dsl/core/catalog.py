"""A catalog in memory, with one array for each field."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, count
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.domain import Field
from taurec_dsl.core.text import fold
from taurec_dsl.core.values import FieldType, Scalar, Value

Flags: TypeAlias = NDArray[np.bool_]

_MANY_TEXTS = 20_000


@dataclass(eq=False)
class NumericColumn:
    """Numbers, dates as day ordinals, or bools as 0 and 1. NaN is a missing value."""

    type: Literal["number", "date", "bool"]
    numbers: NDArray[np.float64]

    def present(self) -> Flags:
        return ~np.isnan(self.numbers)

    def value(self, row: int) -> Scalar | None:
        return self.decode(float(self.numbers[row]))

    def decode(self, number: float) -> Scalar | None:
        if number != number:
            return None
        if self.type == "date":
            return date.fromordinal(int(number)).isoformat()
        if self.type == "bool":
            return bool(number)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


def as_number(value: Scalar) -> float:
    """A number, a bool or an ISO date, as a numeric column holds it."""
    return float(date.fromisoformat(value).toordinal() if isinstance(value, str) else value)


@dataclass(eq=False)
class _CodedColumn:
    vocabulary: Sequence[str]
    """The distinct texts, none of them blank, in order of first appearance."""
    codes: NDArray[np.int32]
    """Positions in the vocabulary."""

    @cached_property
    def folded(self) -> list[str]:
        return [fold(text) for text in self.vocabulary]

    @cached_property
    def codes_by_folded(self) -> dict[str, list[int]]:
        """The codes of the spellings that fold to each text."""
        index: dict[str, list[int]] = {}
        for code, text in enumerate(self.folded):
            index.setdefault(text, []).append(code)
        return index

    def _having(self, codes: list[int]) -> Flags:
        """Where any of a few codes stand. Comparing each is quicker than looking all up."""
        found = np.zeros(len(self.codes), dtype=np.bool_)
        for code in codes:
            found |= self.codes == code
        return found


@dataclass(eq=False)
class TextColumn(_CodedColumn):
    """A column of text, as one code a row; -1 is a missing value."""

    def present(self) -> Flags:
        return self.codes >= 0

    def value(self, row: int) -> str | None:
        code = int(self.codes[row])
        return None if code < 0 else self.vocabulary[code]

    def rows_with(self, chosen: Flags) -> Flags:
        """The rows whose text is among the chosen entries of the vocabulary."""
        return np.append(chosen, False)[self.codes]

    def rows_with_codes(self, codes: list[int]) -> Flags:
        return self._having(codes)


@dataclass(eq=False)
class ListColumn(_CodedColumn):
    """A column of lists, in which a missing list is not an empty one.

    Row `r` has `codes[offsets[r]:offsets[r + 1]]`.
    """

    offsets: NDArray[np.int64]
    missing: Flags

    def present(self) -> Flags:
        return ~self.missing

    def value(self, row: int) -> tuple[str, ...] | None:
        if self.missing[row]:
            return None
        codes = self.codes[self.offsets[row] : self.offsets[row + 1]].tolist()
        return tuple([self.vocabulary[code] for code in codes])

    @cached_property
    def entry_rows(self) -> NDArray[np.int32]:
        """The row that each code belongs to."""
        return np.repeat(np.arange(len(self.missing), dtype=np.int32), np.diff(self.offsets))

    def rows_with(self, chosen: Flags) -> Flags:
        """The rows whose list has any of the chosen entries of the vocabulary."""
        return self._rows_of(chosen[self.codes])

    def rows_with_codes(self, codes: list[int]) -> Flags:
        return self._rows_of(self._having(codes))

    def _rows_of(self, entries: Flags) -> Flags:
        rows = np.zeros(len(self.missing), dtype=np.bool_)
        rows[self.entry_rows[np.flatnonzero(entries)]] = True
        return rows


Column: TypeAlias = NumericColumn | TextColumn | ListColumn


def _encode(texts: Sequence[str | None]) -> tuple[list[str], NDArray[np.int32]]:
    if len(texts) > _MANY_TEXTS and (encoded := _encode_by_hash(texts)):
        return encoded
    index: defaultdict[Any, int] = defaultdict(count().__next__, {None: -1})
    codes = np.fromiter(map(index.__getitem__, texts), dtype=np.int32)
    return list(index)[1:], codes


def _encode_by_hash(texts: Sequence[str | None]) -> tuple[list[str], NDArray[np.int32]] | None:
    """The distinct texts and each row's code, by sorting hashes; None if two collide.

    Sorting beats a dict that outgrows the processor's cache.
    """
    values = np.fromiter(chain([None], texts), dtype=object, count=len(texts) + 1)
    hashes = np.fromiter(map(hash, values), dtype=np.int64, count=len(values))
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    firsts = np.empty_like(order)
    firsts[order] = np.repeat(
        np.minimum.reduceat(order, starts), np.diff(starts, append=len(order))
    )
    is_first = firsts == np.arange(len(values))
    if (values[~is_first] != values[firsts[~is_first]]).any():
        return None
    codes = np.cumsum(is_first, dtype=np.int32) - 2
    return values[is_first][1:].tolist(), codes[firsts[1:]]


def build_column(field_type: FieldType, values: Sequence[Any]) -> Column:
    """A column from clean values: None where missing, ISO text for dates, no blank text."""
    if field_type == "text":
        return TextColumn(*_encode(values))
    if field_type == "list":
        vocabulary, codes = _encode(list(chain.from_iterable(filter(None, values))))
        offsets = np.cumsum([0, *[len(entries or ()) for entries in values]], dtype=np.int64)
        missing = np.array([entries is None for entries in values], dtype=np.bool_)
        return ListColumn(vocabulary, codes, offsets, missing)
    if field_type == "date":
        values = [value and date.fromisoformat(value).toordinal() for value in values]
    return NumericColumn(field_type, np.array(values, dtype=np.float64))  # None becomes NaN.


def run_positions(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every position of each run, one run after another."""
    positions = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def take_rows(column: Column, rows: NDArray[np.int32]) -> Column:
    """A column of these rows, in this order. The vocabulary is kept whole."""
    if isinstance(column, NumericColumn):
        return NumericColumn(column.type, column.numbers[rows])
    if isinstance(column, TextColumn):
        return TextColumn(column.vocabulary, column.codes[rows])
    lengths = np.diff(column.offsets)[rows]
    codes = column.codes[run_positions(column.offsets[rows], lengths)]
    offsets = np.append(0, np.cumsum(lengths))
    return ListColumn(column.vocabulary, codes, offsets, column.missing[rows])


@dataclass(eq=False)
class Catalog:
    """Typed items in file order. The key is a text column with no gap and no repeat."""

    fields: tuple[Field, ...]
    columns: Mapping[str, Column]
    key: str
    title: str
    digest: str | None = None
    """A cache key that changes whenever any value does; None where nothing is cached."""

    @classmethod
    def from_items(
        cls,
        fields: Sequence[Field],
        items: Sequence[Mapping[str, Any]],
        key: str,
        title: str,
        digest: str | None = None,
    ) -> "Catalog":
        """A catalog of items with clean values, as `item` gives them."""
        columns = {f.name: build_column(f.type, [item[f.name] for item in items]) for f in fields}
        return cls(tuple(fields), columns, key, title, digest)

    def __len__(self) -> int:
        return len(self._keys.codes)

    @cached_property
    def _keys(self) -> TextColumn:
        column = self.columns[self.key]
        assert isinstance(column, TextColumn)
        return column

    @cached_property
    def _rows(self) -> dict[str, int]:
        # Keys never repeat, so their vocabulary is in row order.
        return dict(zip(self._keys.vocabulary, range(len(self)), strict=True))

    def row_of(self, item_id: str) -> int | None:
        return self._rows.get(item_id)

    def id_of(self, row: int) -> str:
        return self._keys.vocabulary[row]

    def title_of(self, row: int) -> str:
        """An item's title, or its id if it has none."""
        title = self.columns[self.title].value(row)
        return self.id_of(row) if title is None else str(title)

    def item(self, row: int) -> "Item":
        return Item(self, row)


class Item(Mapping[str, Value]):
    """One row by field name. It reads only the columns that it is asked for."""

    __slots__ = ("_catalog", "_row")

    def __init__(self, catalog: Catalog, row: int) -> None:
        self._catalog = catalog
        self._row = row

    def __getitem__(self, name: str) -> Value:
        return self._catalog.columns[name].value(self._row)

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in self._catalog.fields)

    def __len__(self) -> int:
        return len(self._catalog.fields)

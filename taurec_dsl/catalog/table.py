"""A catalog in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from taurec_dsl.catalog.columns import Column, TextColumn, build_column
from taurec_dsl.model.domain import Field
from taurec_dsl.model.predicate import Value


@dataclass(eq=False)
class Catalog:
    """Typed items in file order. The key is a text column with no gap and no repeat."""

    fields: tuple[Field, ...]
    columns: Mapping[str, Column]
    key: str
    title: str
    digest: str | None = None
    """Changes whenever any value does, so it may key a cache; None where nothing is cached."""

    @classmethod
    def from_items(
        cls,
        fields: Sequence[Field],
        items: Sequence[Mapping[str, Any]],
        key: str,
        title: str,
        digest: str | None = None,
    ) -> "Catalog":
        """From clean values, as `item` gives them."""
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
        """The id stands in for a missing title."""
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

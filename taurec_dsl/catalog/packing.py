"""A reading as a cache entry, and back."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from numpy.typing import NDArray

from taurec_dsl.catalog.cache import Entry, PackedTexts, pack_texts
from taurec_dsl.catalog.columns import Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.catalog.spec import CatalogProblem, FieldSpec, Reading
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Field, FieldType

_FEW_TEXTS = 2_000


def pack_reading(reading: Reading, catalog: Catalog) -> Entry:
    details = {
        "fields": [astuple(field) for field in catalog.fields],
        "key": catalog.key,
        "title": catalog.title,
        "problems": [astuple(problem) for problem in reading.problems],
        "doubts": {name: astuple(doubt) for name, doubt in reading.doubts.items()},
        "inferred": [astuple(line) for line in reading.inferred],
    }
    return Entry(details, [a for f in catalog.fields for a in _arrays(catalog.columns[f.name])])


def unpack_reading(entry: Entry, digest: str) -> Reading:
    details, arrays = entry.details, iter(entry.arrays)
    fields = tuple(Field(*_tuples(field)) for field in details["fields"])
    columns = {field.name: _column(field.type, arrays) for field in fields}
    return Reading(
        Catalog(fields, columns, details["key"], details["title"], digest),
        tuple(CatalogProblem(*_tuples(problem)) for problem in details["problems"]),
        {name: CatalogProblem(*_tuples(doubt)) for name, doubt in details["doubts"].items()},
        tuple(FieldSpec(*_tuples(line)) for line in details["inferred"]),
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _arrays(column: Column) -> list[NDArray[Any]]:
    if isinstance(column, NumericColumn):
        return [column.numbers]
    arrays = [*pack_texts(column.vocabulary), column.codes]
    return [*arrays, column.offsets, column.missing] if isinstance(column, ListColumn) else arrays


def _column(field_type: FieldType, arrays: Iterator[NDArray[Any]]) -> Column:
    if field_type != "text" and field_type != "list":
        return NumericColumn(field_type, next(arrays))
    packed = PackedTexts(next(arrays), next(arrays))
    vocabulary = list(packed) if len(packed) <= _FEW_TEXTS else packed
    if field_type == "text":
        return TextColumn(vocabulary, next(arrays))
    return ListColumn(vocabulary, next(arrays), next(arrays), next(arrays))

"""A suite's catalog as τ-Rec's, by columns, so that a value which recurs is handled once."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from taurec_dsl.core.catalog import Catalog, Column, ListColumn, TextColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.text import quote
from taurec_dsl.core.values import Value
from taurec_dsl.english.prose import some
from taurec_dsl.tau_rec.task_format import Cells
from taurec_dsl.tau_rec.tracks import MOVIES


def export_columns(catalog: Catalog) -> dict[str, Cells]:
    """The values under each of an item's keys."""
    keys = {f.name if f.name in MOVIES.fields else f.column: f for f in catalog.fields}
    return {key: _cells(field, catalog.columns[field.name]) for key, field in keys.items()}


def _cells(field: Field, column: Column) -> Cells:
    if isinstance(column, ListColumn):
        entries = np.array([*column.vocabulary], dtype=object)[column.codes].tolist()
        ends = column.offsets.tolist()
        seen: dict[tuple[str, ...] | None, int] = {}
        places = [
            seen.setdefault(None if is_missing else tuple(entries[start:end]), len(seen))
            for is_missing, start, end in zip(column.missing.tolist(), ends, ends[1:], strict=False)
        ]
        return Cells([_cell(field, value) for value in seen], np.array(places))
    stored = column.codes if isinstance(column, TextColumn) else column.numbers
    _, firsts, codes = np.unique(stored, return_index=True, return_inverse=True)
    return Cells([_cell(field, column.value(row)) for row in firsts.tolist()], codes)


def _cell(field: Field, value: Value) -> Any:
    if isinstance(value, tuple):
        return list(value)
    if (known := MOVIES.fields.get(field.name)) is None:
        return value
    if value is None:
        return "" if known.may_be_blank else None
    return float(value) if known.type == "number" and not known.whole else value


def item_faults(columns: Mapping[str, Cells], catalog: Catalog) -> Iterator[tuple[str, str]]:
    """Each line, as "field NAME", with values that τ-Rec would not load, and the reason."""

    def ids(name: str, test: Callable[[Any], object]) -> list[str]:
        rows = np.flatnonzero(columns[name].where(test)).tolist() if name in columns else []
        return [quote(catalog.id_of(row)) for row in rows]

    for name, known in MOVIES.fields.items():
        line = f"field {name}"
        if gaps := ids(name, lambda value: value is None):
            lack = f"τ-Rec needs `{name}` of every movie, and it is missing for {some(gaps)}"
            yield line, f"{lack}; fill it in, or give the field a `default`"
        elif known.whole and (parted := ids(name, lambda value: value % 1)):
            yield line, f"τ-Rec's `{name}` is a whole number, and here it is not for {some(parted)}"


def catalog_bytes(columns: Mapping[str, Cells]) -> bytes:
    """The items as `json_bytes` lays them out. Python indents slowly, and holds every piece."""
    encode = json.JSONEncoder(separators=(",\n      ", ": ")).encode

    def text(value: Any) -> str:
        has_lines = value and isinstance(value, list)
        return f"[\n      {encode(value)[1:-1]}\n    ]" if has_lines else encode(value)

    def lines(key: str, cells: Cells) -> Any:
        start = f"    {encode(key)}: "
        texts = [start + text(value) for value in cells.values]
        return np.array(texts, dtype=object)[cells.codes]

    stream, before = io.BytesIO(), "["
    for item in zip(*map(lines, columns, columns.values()), strict=True):
        stream.write("{}\n  {{\n{}\n  }}".format(before, ",\n".join(item)).encode())
        before = ","
    stream.write(b"\n]\n")
    return stream.getvalue()

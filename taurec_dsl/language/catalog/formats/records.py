"""From objects to columns. An object is a tuple of pairs, so that a repeated key shows."""

import json
from array import array
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any, TypeAlias

from taurec_dsl.language.catalog.cells import (
    MAX_COLUMNS,
    ROWS_AT_ONCE,
    Cell,
    ColumnBuilder,
    Nested,
    RawTable,
    UnreadableCatalog,
    as_text,
    place,
    refuse_sparse,
    shown,
)

Record: TypeAlias = tuple[int, int, Any]
"""A record: its row, the line on which it starts, and its value."""

_PLAIN = {str, int, float, type(None)}


def read_records(records: Iterator[Record]) -> RawTable:
    gathering = _Gathering()
    while batch := list(islice(records, ROWS_AT_ONCE)):
        gathering.add(batch)
    return gathering.finish()


class _Gathering:
    def __init__(self) -> None:
        self._builders: dict[tuple[str, ...], ColumnBuilder] = {}
        self._rows, self._lines = array("q"), array("q")
        self._filled = 0

    def add(self, batch: list[Record]) -> None:
        for row, line, value in batch:
            if type(value) is not tuple:
                raise UnreadableCatalog(
                    f"{place(row, line)} is {shown(_as_json(value))}, not an object",
                    'write each item as an object, such as {"id": "a1", "title": "…"}',
                )
        rows, lines, objects = zip(*batch, strict=True)
        self._add_objects((), objects, batch)
        self._rows.extend(rows)
        self._lines.extend(lines)
        self._refuse_sparse(batch[-1])

    def _refuse_sparse(self, last: Record) -> None:
        refuse_sparse(len(self._rows), len(self._builders), self._filled, place(*last[:2]))

    def _add_objects(self, parent: tuple[str, ...], objects: Any, batch: list[Record]) -> None:
        for key, values in _by_key(objects, batch):
            path = (*parent, key)
            if path not in self._builders:
                if len(self._builders) == MAX_COLUMNS:
                    raise UnreadableCatalog(
                        f"its items have more than {MAX_COLUMNS:,} different keys"
                    )
                self._builders[path] = ColumnBuilder()
                self._refuse_sparse(batch[-1])  # Before the earlier rows are filled in.
            kinds = set(map(type, values))
            if tuple in kinds:
                self._add_objects(path, [v if type(v) is tuple else () for v in values], batch)
                values = [None if type(v) is tuple else v for v in values]
            self._builders[path].pad(len(self._rows))
            self._filled += len(values) - values.count(None)
            if kinds <= _PLAIN:
                self._builders[path].extend(values)
            elif kinds == {list} and _all_text(values):
                self._builders[path].extend(list(map(tuple, values)))
            else:
                self._builders[path].extend(list(map(_as_cell, values)))

    def finish(self) -> RawTable:
        parents = {path[:-1] for path in self._builders}
        columns = []
        for path, builder in self._builders.items():
            builder.pad(len(self._rows))
            heading = ".".join(path).encode(errors="replace").decode()  # No lone surrogates.
            column = builder.finish(heading, trim=False)
            if path not in parents or any(cell is not None for cell in column.cells):
                columns.append(column)
        return RawTable(columns, self._rows, self._lines, typed=True)


def _by_key(objects: Any, batch: list[Record]) -> Iterator[tuple[str, list[Any]]]:
    keys = [key for key, _ in objects[0]]
    flat = list(chain.from_iterable(chain.from_iterable(objects)))
    alike = set(map(len, objects)) == {len(set(keys))} and flat[::2] == keys * len(objects)
    if alike:
        return ((key, flat[2 * index + 1 :: 2 * len(keys)]) for index, key in enumerate(keys))
    mappings = list(map(dict, objects))
    if sum(map(len, mappings)) != sum(map(len, objects)):
        _refuse_repeats(objects, batch)
    return ((key, list(map(dict.get, mappings, repeat(key)))) for key in dict.fromkeys(flat[::2]))


def _all_text(lists: list[list[Any]]) -> bool:
    try:
        return all(map(str.strip, chain.from_iterable(lists)))
    except TypeError:
        return False


def _refuse_repeats(objects: Any, batch: list[Record]) -> None:
    for pairs, (row, line, _) in zip(objects, batch, strict=True):
        last = dict(pairs)
        for key, value in pairs:
            if _as_json(value) != _as_json(last[key]):
                raise UnreadableCatalog(
                    f"{place(row, line)} has the key {shown(key)} twice, as "
                    f"{shown(_as_cell(value))} and as {shown(_as_cell(last[key]))}",
                    "delete one of them",
                )


def _as_cell(value: Any) -> Cell:
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is list and not any(isinstance(entry, list | tuple) for entry in value):
        texts = (as_text(_as_cell(entry)) for entry in value if entry == entry)
        # A list of nothing but blanks says nothing, which is not the same as "none".
        return tuple(text for text in texts if text.strip()) or (None if value else ())
    if isinstance(value, list | tuple):
        return Nested(_as_json(value))
    plain: Cell = value
    return plain


def _as_json(value: Any) -> str:
    def restored(part: Any) -> Any:
        if isinstance(part, tuple):
            return {key: restored(entry) for key, entry in part}
        return [restored(entry) for entry in part] if isinstance(part, list) else part

    return json.dumps(restored(value), ensure_ascii=False)

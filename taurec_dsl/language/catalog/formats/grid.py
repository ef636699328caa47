"""Finding the table in rows of cells, as a spreadsheet or its export has them."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import TypeAlias

from taurec_dsl.english.prose import counted
from taurec_dsl.language.catalog.cells import (
    MAX_COLUMNS,
    ROWS_AT_ONCE,
    Cell,
    ColumnBuilder,
    RawTable,
    UnreadableCatalog,
    as_text,
    place,
    refuse_sparse,
    shown,
)
from taurec_dsl.language.catalog.headings import names_items

Row: TypeAlias = tuple[int, int, Sequence[Cell]]
"""A row: its number, the line on which it starts, and its cells."""

_FIGURE = re.compile(r"[-+$€£]? ?\d[\d.,/: -]*[%€]?")
_TOTAL = r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|average|mean|count)( \(.*\))?:?"
_ROWS_TO_JUDGE_BY = 50


def read_grid(rows: Iterator[Row], delimiter: str | None) -> RawTable:
    """The table in some rows. With no delimiter they are a sheet's, and may be short."""
    filled = (row for row in rows if (row[2] and _has_text(row[2][0])) or _texts(row))
    start = list(islice(filled, _ROWS_TO_JUDGE_BY))
    if not start:
        raise UnreadableCatalog("it is empty")
    position = _header_position(start)
    header = start[position]
    _check_header(header)
    body: Iterator[Row] = chain(start[position + 1 :], filled)
    if delimiter:
        body = _of_one_length(body, header, delimiter)
    builders = [ColumnBuilder() for _ in header[2]]
    numbers, lines = array("q"), array("q")
    last, given = header, 0
    while batch := list(islice(body, ROWS_AT_ONCE)):
        # Files that were joined end to end repeat their header.
        if not (batch := [row for row in batch if row[2] != header[2]]):
            continue
        batch_numbers, batch_lines, cells = zip(*batch, strict=True)
        if not delimiter:  # In delimited text, every cell takes room.
            given += sum(len(row) - row.count(None) for row in cells)
            width = max(len(builders), *map(len, cells))
            refuse_sparse(len(numbers) + len(batch), width, given, place(*batch[-1][:2]))
        for index, values in enumerate(zip_longest(*cells)):
            if index == len(builders):
                builders.append(ColumnBuilder())
            builders[index].pad(len(numbers))
            builders[index].extend(values)
        numbers.extend(batch_numbers)
        lines.extend(batch_lines)
        last = batch[-1]
    ending = None
    if len(numbers) > 1:
        ending = _odd_ending(last, header, after_gap=numbers[-1] - numbers[-2] > 1)
    columns = []
    for builder, heading in zip_longest(builders, header[2]):
        builder.pad(len(numbers))
        column = builder.finish(as_text(heading).strip().lstrip("\ufeff"), trim=True)
        if column.heading or any(cell is not None for cell in column.cells):
            columns.append(column)
    return RawTable(columns, numbers, lines, delimiter=delimiter, odd_ending=ending)


def _has_text(cell: Cell) -> bool:
    # Ctrl-Z ends some files written on Windows.
    return bool(cell.strip().strip("\x1a\0")) if isinstance(cell, str) else cell is not None


def _texts(row: Row) -> list[str]:
    return [as_text(cell).strip() for cell in row[2] if _has_text(cell)]


def _header_position(rows: list[Row]) -> int:
    """Which row is the header. Titles, export details and group names may stand above it."""
    texts = [_texts(row) for row in rows]
    widest = max(map(len, texts))
    for position, cells in enumerate(texts[:-1]):
        below = texts[position + 1 :]
        if cells[0].startswith("# ") and not any(map(names_items, cells[1:])):
            continue
        if len(cells) == widest:
            return position
        fuller = next(
            later for later in [*below, cells] if len(later) > len(cells) or later is cells
        )
        could_be_header = fuller is not cells and not any(map(_FIGURE.fullmatch, fuller))
        if could_be_header and any(map(names_items, fuller)):
            continue
        if any(map(names_items, cells)):
            return position
        set_apart = cells[0].endswith(":") or rows[position + 1][0] > rows[position][0] + 1
        if len(cells) > 1 and not (could_be_header and (set_apart or len(cells) <= widest / 2)):
            return position
    return len(rows) - 1 if len(texts[-1]) > 1 else 0


def _check_header(header: Row) -> None:
    texts = _texts(header)
    if len(header[2]) > MAX_COLUMNS:
        raise UnreadableCatalog(f"it has more than {MAX_COLUMNS:,} columns")
    figures = [text for text in texts if _FIGURE.fullmatch(text)]
    if figures and not any(map(names_items, texts)):
        raise UnreadableCatalog(
            f"{place(*header[:2])} should name the columns, but has the value {shown(figures[0])}",
            "add a first row of column names, and call one of them id, title or name",
        )


def _of_one_length(rows: Iterator[Row], header: Row, delimiter: str) -> Iterator[Row]:
    """The rows, each checked for length: a stray cell shifts all those after it."""
    named = max(index for index, cell in enumerate(header[2]) if _has_text(cell)) + 1
    first = next(rows, None)
    if first is None:
        return
    length = len(first[2])
    # Every row may end in a delimiter that the header lacks, or the other way round.
    overhangs = length > len(header[2])
    for row in chain([first], rows):
        cells = row[2]
        if (
            len(cells) == length >= named
            and not (overhangs and any(map(_has_text, cells[len(header[2]) :])))
        ) or cells == header[2]:
            yield row
            continue
        number, line, cells = first if len(cells) == len(header[2]) else row
        raise UnreadableCatalog(
            f"{place(number, line)} has {counted(len(cells), 'cell')}, but the header has "
            f"{len(header[2])}: {shown(delimiter.join(map(as_text, cells)))}",
            f"put quote marks round a cell that has {shown(delimiter)} in it"
            if len(cells) > len(header[2])
            else "give the row a cell for each column, empty or not; delete it if it is no item",
        )


def _odd_ending(row: Row, header: Row, after_gap: bool) -> str | None:
    label, *others = _texts(row)
    if re.fullmatch(_TOTAL, label) and all(map(_FIGURE.fullmatch, others)) and others:
        kind = "a row of totals"
    elif after_gap and not others and len(_texts(header)) > 2:
        kind = "a note below the table"
    else:
        return None
    return f"{place(*row[:2])}, which starts with {shown(label)}, looks like {kind}"

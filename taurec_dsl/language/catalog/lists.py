"""Lists in one cell, and telling them from text that happens to have commas."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from taurec_dsl.language.catalog.cells import Cell, Misfit, Nested, ParsedColumn, as_text, spread
from taurec_dsl.language.catalog.dates import looks_like_date
from taurec_dsl.language.catalog.numbers import looks_like_number
from taurec_dsl.language.catalog.spec import FieldSpec

_SEPARATORS = "|;,"
_ENTRY = re.compile(
    r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,'"\[\]{}][^,\[\]{}]*))\s*(?:,|\Z)"""
)
_NAME_ENDING = re.compile(r"(?:Inc|Ltd|LLC|LLP|Corp|GmbH|Jr|Sr|Ph\.?D)\.?|Co\.|M\.D\.|D\.C\.")
_CLAUSE = re.compile(r"(?:and|but|or|so|with|which|who|then|though|not|very|the|a|it|we|i) ")
_QUOTED_ENTRIES = re.compile(r"""(["'])(?:(?!\1).)+\1(?:, ?\1(?:(?!\1).)+\1)*""")
_SEVERAL = re.compile(r"""^[{(].*,|["'], ?["']""")
_NUMBER_PAIR = re.compile(r"(\d{2,}),(\d{2,})")
_NESTED = "holds objects or lists, but a list holds only text"


def _split(text: str, separator: str | None) -> tuple[str, ...] | None:
    """A cell's entries; None for a cell of bare separators, which says nothing."""
    parts = text.split(separator) if separator else [text]
    if separator == "," and len(parts) > 1 and ("(" in text or _NAME_ENDING.search(text)):
        parts = _rejoined(parts)
    return tuple(filter(None, map(str.strip, parts))) or None


def _rejoined(parts: list[str]) -> list[str]:
    """The parts, joined again at commas that end no entry: in brackets, or in "Rails, Inc."."""
    entries = parts[:1]
    for index, part in enumerate(parts[1:], 1):
        last = entries[-1]
        inside = last.count("(") > last.count(")") and any(
            ")" in p for p in parts[index : index + 30]
        )
        if inside or _NAME_ENDING.fullmatch(part.strip()):
            entries[-1] += f",{part}"
        else:
            entries.append(part)
    return entries


def _is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _is_literal(cell: Cell) -> bool:
    """Whether a cell is a list beyond doubt, as "[draft]" is not."""
    if not isinstance(cell, str):
        return isinstance(cell, tuple)
    return _is_bracketed(cell) and cell[1:].lstrip().startswith(tuple("'\"‘“]{"))


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[0].replace("\\x", "\\u00")
        try:
            return str(json.loads(f'"{escape}"'))
        except ValueError:
            return match[0][1:] if match[0] == "\\'" else match[0]

    escapes = r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\."
    return re.sub(escapes, character, text) if "\\" in text else text


def _bracketed(cell: str, separator: str | None) -> tuple[str, ...] | None:
    """A list as JSON or Python prints it, or with no quote marks at all."""
    inner = cell[1:-1].strip()
    if inner.startswith(("‘", "“")):  # A word processor has curled the quote marks.
        inner = re.sub(r"(^|,\s*)[‘“]|[’”](?=\s*(?:,|$))", r'\1"', inner)
    if not inner:
        return ()
    if inner[0] not in "'\"[{" and separator not in (None, ","):
        return _split(inner, separator)
    entries, position = [], 0
    while position < len(inner):
        found = _ENTRY.match(inner, position)
        if not found:
            raise Misfit(cell, _NESTED if inner[0] in "[{" else "is not a well-formed list")
        single, double, bare = found.groups("")
        if bare.strip() not in ("None", "null", "NULL", "nan"):
            entries.append(_unescape(single or double).strip() or bare.strip())
        position = found.end()
    return tuple(filter(None, entries)) or None


def _rebracketed(cell: Cell) -> str | None:
    """A list put in square brackets, from `{a,b}`, `{'a'}`, `('a',)` or `"a", "b"`."""
    if not isinstance(cell, str):
        return None
    if cell in ("set()", "()"):
        return "[]"
    in_braces = cell[0] + cell[-1] == "{}" and not re.match(r"""\{\s*(["']?)[^"',]*\1\s*:""", cell)
    if in_braces or (cell.startswith(("('", '("')) and cell.endswith(")")):
        return f"[{cell[1:-1]}]"
    return f"[{cell}]" if _QUOTED_ENTRIES.fullmatch(cell) else None


def _in_one_notation(cells: Sequence[Cell]) -> Sequence[Cell]:
    """The cells in square brackets, if all are written alike and some have several entries."""
    if not all(map(_rebracketed, cells)) or not any(_SEVERAL.search(str(c)) for c in cells):
        return cells
    return [_rebracketed(cell) for cell in cells]


def read_lists(cells: Sequence[Cell], line: FieldSpec) -> ParsedColumn:
    if set(map(type, cells)) == {tuple}:
        return ParsedColumn(cells, line)
    if (rewritten := _in_one_notation(cells)) is not cells:
        try:
            return ParsedColumn([_bracketed(str(cell), None) for cell in rewritten], line)
        except Misfit as misfit:
            raise Misfit(cells[rewritten.index(misfit.cell)], misfit.reason) from None
    separator = line.split or next(iter(_separators_in(cells)), None)
    # Among plain entries, "[REC]" is a name.
    brackets = _all_bracketed(cells)
    values: list[tuple[str, ...] | None] = []
    for cell in cells:
        if isinstance(cell, tuple):
            values.append(cell)
        elif isinstance(cell, Nested):
            raise Misfit(cell, _NESTED)
        elif not isinstance(cell, str):
            values.append((as_text(cell),))
        elif cell[0] == "[" and (brackets or _is_literal(cell)):
            values.append(_bracketed(cell, separator))
        elif cell.startswith(("['", '["')):
            raise Misfit(cell, "is not a well-formed list")
        else:
            values.append(_split(cell, separator))
    return ParsedColumn(values, replace(line, split=separator))


def _all_bracketed(cells: Sequence[Cell]) -> bool:
    return all(isinstance(cell, str) and _is_bracketed(cell) for cell in cells)


def _plain_texts(cells: Sequence[Cell]) -> list[str]:
    return [c for c in cells if isinstance(c, str) and not (c[0] == "[" and _is_literal(c))]


def _separators_in(cells: Sequence[Cell]) -> list[str]:
    texts = _plain_texts(cells)
    return [separator for separator in _SEPARATORS if any(separator in text for text in texts)]


def may_hold_lists(texts: Sequence[Any]) -> bool:
    joined = "".join(texts)
    return any(mark in joined for mark in ("|;[" if _is_prose(texts, ",") else "|;,["))


def infer_list(
    cells: Sequence[Cell], line: FieldSpec, plural: bool, commas_are_text: bool
) -> ParsedColumn | None:
    """The cells as lists; None if they are plain text."""
    if _in_one_notation(cells) is not cells and not _is_prose(_plain_texts(cells), "|"):
        return read_lists(cells, line)
    texts = _plain_texts(cells)
    literals = len(cells) - len(texts) and sum(map(_is_literal, cells))
    if literals * 2 >= len(cells) or any(isinstance(cell, tuple) for cell in cells if literals):
        return read_lists(cells, line)
    if (literals and not _is_prose(texts, "|")) or (
        _all_bracketed(cells) and (plural or any("," in text for text in texts))
    ):
        return read_lists(cells, line)
    for separator in "|" if commas_are_text else _SEPARATORS:
        chosen = replace(line, split=separator)
        if _parts_entries(texts, chosen, separator, plural):
            return read_lists(cells, chosen)
    return None


def refuse_number_pairs(cells: Sequence[Cell], line: FieldSpec) -> None:
    """Refuse numbers that may be lists: under `Sizes`, "38,40" is hardly 38.4."""
    texts = [cell for cell in cells if isinstance(cell, str) and "," in cell]
    pairs = [found.groups() for text in texts if (found := _NUMBER_PAIR.fullmatch(text))]
    rising = all(len(first) == len(second) and first < second for first, second in pairs)
    if pairs and len(pairs) == len(texts) and rising:
        wholes = {as_text(cell).partition(",")[0] for cell in cells}
        if sum(second in wholes for _, second in pairs) * 3 >= len(pairs):
            remedies = (
                ("to read it as a list", replace(line, type="list", split=",")),
                ("to read it as a number", line),
            )
            raise Misfit(texts[0], "may be one number or a list of two", remedies=remedies)


def _is_sentence(text: str) -> bool:
    *before, last = text.rsplit(" ", 2)
    abbreviated = re.fullmatch(r"(?:\w\.)+", last) or _NAME_ENDING.fullmatch(last)
    return len(before) == 2 and last.endswith((".", "!", "?", "…")) and not abbreviated


def _are_full_names(lists: list[tuple[str, ...]]) -> bool:
    """Whether the entries are full names, as the parts of an address are not."""
    entries = [entry for entries in spread(lists) for entry in entries]
    return sum(e[0].isupper() and " " in e for e in entries) >= 0.85 * len(entries)


def _is_prose(texts: Sequence[str], separator: str) -> bool:
    sample = spread(texts)
    parts = [part.strip() for text in sample for part in text.split(separator)]
    sentences = sum(map(_is_sentence, sample))
    clauses = sum(bool(_CLAUSE.match(part)) for part in parts)
    long_parts = sum(part.count(" ") >= 5 for part in parts)
    return sentences * 2 > len(sample) or (clauses + long_parts) * 4 > len(parts)


def _parts_entries(texts: list[str], line: FieldSpec, separator: str, plural: bool) -> bool:
    having = [text for text in texts if separator in text]
    if not having:
        return False
    if separator == "|" and len(having) * 2 >= len(texts):
        return True
    sample = spread(having)
    if _is_prose(having, separator) or _is_prose(texts, separator):
        return False
    if sum(looks_like_number(text) or looks_like_date(text) for text in sample) * 2 > len(sample):
        return False
    lists = [_split(text, separator) or ("",) for text in spread(texts, 10_000)]
    several = [entries for entries in lists if len(entries) > 1]
    if not several:
        return False
    share = len(several) / len(lists)
    # An entry of a list turns up in any position. A first name or a country keeps its place.
    firsts = {entries[0].lower() for entries in lists}
    later = [e.lower() for entries in several for e in entries[1:] if e != entries[0]]
    moved = [entry for entry in later if entry in firsts]
    moving = len(moved) / max(len(later), 1)
    no_fluke = share >= 0.2 or len(set(moved)) > 1
    if separator == "," and share >= 0.8 and all(len(entries) == 2 for entries in several):
        like_names = sum(e[0][0].isupper() and " " not in e[0] for e in several) * 2 > len(several)
        if (moving >= 0.5 and len(set(moved)) > 1) or (
            plural and (moving >= 0.3 or not like_names)
        ):
            return True
        unclear = plural or moving >= 0.3
    elif plural or (separator != "," and share >= 0.1) or (moving >= 0.2 and no_fluke):
        return True
    else:
        unclear = share >= 0.3 and max(map(len, several)) > 2
        if unclear and _are_full_names(several):
            return True
    if unclear:
        example = next(text for text in having if len(_split(text, separator) or ()) > 1)
        remedy = ("to read it as a list", line)
        raise Misfit(example, "may be one text or a list", remedies=(remedy,))
    return False

"""JSON and JSON Lines, parsed an item at a time so that a large file is never all in memory."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from taurec_dsl.english.prose import join_words
from taurec_dsl.language.catalog.cells import RawTable, UnreadableCatalog, shown
from taurec_dsl.language.catalog.formats.records import Record, read_records
from taurec_dsl.language.catalog.headings import names_items

_NOT_SPACE = re.compile(r"[^ \t\n\ufeff]")
_BETWEEN_LINES = re.compile(r"[ \t\n]*(?=\{)")
_BETWEEN_ITEMS = re.compile(r"[ \t\n]*,[ \t\n]*(?=\{)")
_CHARACTERS_AT_ONCE = 1 << 18
_SHAPES = 'write the items as an array of objects: [{"id": "a1", "title": "…"}, …]'


def read_json(text: io.TextIOWrapper, by_line: bool) -> RawTable:
    try:
        return read_records(_records(_Scanner(text), by_line))
    except RecursionError:
        raise UnreadableCatalog("its values are nested too deeply") from None


class _Scanner:
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._source = text
        self._decode = json.JSONDecoder(object_pairs_hook=tuple, strict=False).raw_decode
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._counted = 0

    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    def _read_more(self) -> bool:
        more = self._source.read(max(_CHARACTERS_AT_ONCE, 8 * (len(self._buffer) - self._position)))
        if more:
            self.line()
            self._buffer = self._buffer[self._position :] + more
            self._position = self._counted = 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def value(self) -> tuple[int, Any]:
        """The next value, and the line on which it starts."""
        self.peek()
        line = self.line()
        while True:
            try:
                value, self._position = self._decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    self._position = error.pos
                    raise self.fault() from None
            except ValueError:
                raise UnreadableCatalog(
                    f"line {line} starts an item with too long a number"
                ) from None
            else:
                return line, value

    def run(self, between: re.Pattern[str]) -> Iterator[tuple[int, Any]]:
        """A quick path for the objects that are whole in the buffer and not the last."""
        self.peek()
        buffer, decode = self._buffer, self._decode
        line, position = self.line(), self._position
        with contextlib.suppress(ValueError):  # `value` meets the same fault, and reports it.
            while True:
                value, end = decode(buffer, position)
                if not (gap := between.match(buffer, end)):
                    break
                yield line, value
                line += buffer.count("\n", position, gap.end())
                position = gap.end()
        self._line, self._position, self._counted = line, position, position

    def fault(self) -> UnreadableCatalog:
        """The error for invalid JSON, in our words because Python's change with its version."""
        rest = self._buffer[self._position :].lstrip()
        if rest.startswith(",") and rest[1:].lstrip().startswith(("]", "}")):
            rest = rest[1:].lstrip()
        if not rest:
            return UnreadableCatalog(f"its JSON stops unfinished at line {self.line()}")
        if rest[0] in "]}":
            advice = "JSON allows no comma before a closing bracket, and no key without a value"
        elif rest.startswith(("//", "/*", "#")):
            advice = "JSON allows no comments"
        elif rest[0] in "'“‘":
            advice = 'JSON puts text in straight double quote marks: "…"'
        else:
            advice = "look there and just before it for a missing comma, bracket or quote mark"
        there = shown(rest.partition("\n")[0])
        return UnreadableCatalog(f"line {self.line()} is not valid JSON at {there}", advice)


def _records(scanner: _Scanner, by_line: bool) -> Iterator[Record]:
    if scanner.take("["):
        yield from _array(scanner)
        return
    line, first = scanner.value()
    if scanner.peek() or type(first) is not tuple or (by_line and _is_item(first)):
        yield line, line, first
        while scanner.peek():
            for line, value in scanner.run(_BETWEEN_LINES):
                yield line, line, value
            line, value = scanner.value()
            yield line, line, value
    else:
        for row, value in enumerate(_unwrap(first), 1):
            yield row, row, value


def _array(scanner: _Scanner) -> Iterator[Record]:
    if scanner.peek() != "]":
        rows = count(1)
        while True:
            for line, value in scanner.run(_BETWEEN_ITEMS):
                yield next(rows), line, value
            yield next(rows), *scanner.value()
            if not scanner.take(","):
                break
    if not scanner.take("]") or scanner.peek():
        raise scanner.fault()


def _is_item(pairs: Any) -> bool:
    return any(names_items(key) for key, _ in pairs) or not any(_arrays_of_objects(pairs))


def _arrays_of_objects(pairs: Any) -> Iterator[tuple[str, list[Any]]]:
    for key, value in pairs:
        if type(value) is tuple:
            yield from ((f"{key}.{inner}", found) for inner, found in _arrays_of_objects(value))
        elif type(value) is list and any(type(entry) is tuple for entry in value):
            yield key, value


def _unwrap(pairs: Any) -> list[Any]:
    arrays = list(_arrays_of_objects(pairs))
    if not arrays:
        raise UnreadableCatalog("it is an object with no array of items in it", _SHAPES)
    if len(arrays) > 1:
        keys = join_words(shown(key) for key, _ in arrays[:5])
        raise UnreadableCatalog(
            f"it has several arrays of objects, {keys}, and any could be the items",
            "save the array of items in a file of its own",
        )
    return arrays[0][1]

"""Reading a catalog that has no domain yet, and guessing its key, its title and its noun."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from taurec_dsl.authoring.guessing import is_code, is_prose
from taurec_dsl.core.catalog import Catalog, Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.text import one_line
from taurec_dsl.english.data import guesses, is_named_like
from taurec_dsl.english.prose import join_words, singular
from taurec_dsl.language.catalog.headings import snake_case
from taurec_dsl.language.catalog.spec import CatalogReading
from taurec_dsl.language.compiler.catalogs import read_domain
from taurec_dsl.language.syntax.statements import comments_in

_LINES = ("only", "sheet", "encoding", "field", "key", "title", "version", "license", "about")
_MOST_SERVICES = 60
_MOST_CODE_LENGTH = 12


@dataclass(frozen=True)
class Sketch:
    catalog: Catalog
    reading: CatalogReading
    noun: str
    noun_is_sure: bool
    given: Mapping[str, str]
    """The author's own lines, by what each settles."""

    @property
    def keyed(self) -> bool:
        """Whether the catalog's ids are its own, and not row numbers."""
        return any(f.name == self.catalog.key and f.column for f in self.catalog.fields)

    @cached_property
    def sound_fields(self) -> tuple[Field, ...]:
        return tuple(f for f in self.catalog.fields if f.name not in self.reading.doubts)

    @cached_property
    def services(self) -> str | None:
        for field in self.sound_fields:
            column = self.catalog.columns[field.name]
            few = isinstance(column, ListColumn) and 0 < len(column.vocabulary) <= _MOST_SERVICES
            if few and is_named_like("services", field.name):
                return field.name
        return None


def sketch(path: Path, noun: str | None, key: str | None, lines: Sequence[str] = ()) -> Sketch:
    """Read a catalog under these lines of its domain, and guess the rest.

    Raises TaurecError with the reader's message.
    """
    given = dict(map(_subject, enumerate([*lines, *([f"key {snake_case(key)}"] if key else [])])))
    catalog, reading = _read(path, given)
    first = Sketch(catalog, reading, "", False, given)
    title = catalog.title
    if title == catalog.key and not is_title_heading(title) and "title" not in given:
        title = _likely_title(first) or title
    key = catalog.key if first.keyed else _likely_key(first, title)
    if title != catalog.title or key not in (None, catalog.key):
        names = {"key": key, "title": title if title != "id" else None}
        guessed = {word: f"{word} {name}" for word, name in names.items() if name}
        catalog, reading = _read(path, guessed | given)
    named = (noun, True) if noun else guess_noun(path.stem, (catalog.key, catalog.title))
    return Sketch(catalog, reading, *named, given)


def _subject(numbered: tuple[int, str]) -> tuple[str, str]:
    """A line under what it settles, such as `sheet` or `field price`."""
    number, line = numbered[0], numbered[1].strip()
    found = re.match(rf"field\s+\w+|(?:{'|'.join(_LINES)})\b", line)
    if not found or "\n" in line or comments_in(line):
        kinds = join_words((f"`{word}`" for word in _LINES), "or")
        raise UsageError(f"--line takes one line of {kinds}, with no comment; not {line!r}")
    return f"only {number}" if found[0] == "only" else " ".join(found[0].split()), line


def _read(path: Path, lines: Mapping[str, str]) -> tuple[Catalog, CatalogReading]:
    source = "\n".join(['domain items { catalog "items"', *lines.values(), "}"])
    reading, errors = read_domain("--line", source, path)
    if reading is not None and reading.catalog is not None:
        return reading.catalog, reading
    message = "\n".join("\n  help: ".join(map(one_line, [e.message, *e.help])) for e in errors)
    # There is no domain yet for the reader's lines to go in.
    message = re.sub(r"`key (\w+)`", r"`--key \1`", message)
    message = re.sub(
        rf"`((?:{'|'.join(_LINES)}) [^`]+)`", lambda m: f"`--line {shlex.quote(m[1])}`", message
    )
    if not path.is_file():
        raise UsageError(*message.partition("\n  help: a catalog is one local file")[0].split("\n"))
    raise TaurecError(*message.split("\n"))


def _distinct_share(catalog: Catalog, name: str) -> float:
    column = catalog.columns[name]
    return len(column.vocabulary) / len(catalog) if isinstance(column, TextColumn) else 0


def _likely_title(first: Sketch) -> str | None:
    catalog = first.catalog
    names = [
        field.name
        for field in first.sound_fields
        if field.name != catalog.key
        and _distinct_share(catalog, field.name) > (0.3 if is_title_heading(field.name) else 0.7)
        and not is_code(field, catalog)
        and (is_title_heading(field.name) or not is_prose(field, catalog))
    ]
    return next(filter(is_title_heading, names), next(iter(names), None))


def _likely_key(first: Sketch, title: str) -> str | None:
    """A field that tells the items apart, which outlasts edits better than a row number."""
    catalog, fields = first.catalog, [field for field in first.sound_fields if field.column]
    names = [field.name for field in fields if is_named_like("key", field.name)]
    names += [title] if title != catalog.key else []
    names += [field.name for field in fields if _holds_codes(catalog.columns[field.name])]
    return next((name for name in names if _is_unique(catalog.columns[name], len(catalog))), None)


def _holds_codes(column: Column) -> bool:
    return isinstance(column, TextColumn) and all(
        len(text) <= _MOST_CODE_LENGTH and text == text.upper() and text.isalnum()
        for text in column.vocabulary
    )


def _is_unique(column: Column, size: int) -> bool:
    if isinstance(column, NumericColumn):
        numbers = column.numbers
        return column.type == "number" and len(set(numbers[numbers % 1 == 0].tolist())) == size
    return isinstance(column, TextColumn) and len(column.vocabulary) == size


def guess_noun(file_stem: str, names: Sequence[str] = ()) -> tuple[str, bool]:
    """What an item is called, by the file's name and its key's and title's; and if that is sure."""
    words = [w for w in snake_case(file_stem).split("_") if w.isalpha()]
    words = [word for word in words if word not in guesses()["file_words"]]
    plurals = [singular(word) for word in words if singular(word) != word]
    by_field = [noun for n in names for noun in re.findall(r"^([a-z]{3,})_(?:id|name)$", n)]
    listed = re.findall(r"([a-z]{3,})_(?:list|catalog|catalogue)(?:_|$)", snake_case(file_stem))
    likely = [*plurals[-1:], *by_field, *(word for word in listed if word in words)]
    known = [noun for noun in (*likely, *map(singular, words)) if noun in guesses()["nouns"]]
    sure = [*known, *(noun for noun in by_field if noun in map(singular, words))]
    return next(iter([*sure, *likely]), "item"), bool(sure)


def is_title_heading(field_name: str) -> bool:
    return field_name.rpartition("_")[2] in guesses()["title_words"]

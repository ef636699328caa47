"""The domain that a catalog suggests, and the policies that fit its fields."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from taurec_dsl.authoring.guessing import is_code, is_prose, meaningful_fields, sense_of
from taurec_dsl.authoring.templating import render
from taurec_dsl.core.catalog import Catalog, Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.core.domain import PAGE_SIZE, Field
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.text import fold, printable, quote
from taurec_dsl.english.data import guesses, is_named_like
from taurec_dsl.english.phrases import label
from taurec_dsl.english.prose import plural, singular, with_article
from taurec_dsl.language.catalog.headings import snake_case
from taurec_dsl.language.catalog.reading import read_catalog
from taurec_dsl.language.catalog.spec import CatalogReading, CatalogSpec, FieldSpec
from taurec_dsl.language.syntax.formatter import format_source

FILTER_FROM = 500
"""The catalog size past which a page of search results too seldom holds the answer."""

_SUMMARY_EXTRAS = 5
_MOST_SERVICES = 60
_MOST_CODE_LENGTH = 12


@dataclass(frozen=True)
class Sketch:
    catalog: Catalog
    reading: CatalogReading
    noun: str

    @property
    def keyed(self) -> bool:
        """Whether the catalog's ids are its own, and not row numbers."""
        return any(f.name == self.catalog.key and f.column for f in self.catalog.fields)

    @property
    def sound_fields(self) -> tuple[Field, ...]:
        return tuple(f for f in self.catalog.fields if f.name not in self.reading.doubts)

    @property
    def services(self) -> str | None:
        for field in self.sound_fields:
            column = self.catalog.columns[field.name]
            few = isinstance(column, ListColumn) and 0 < len(column.vocabulary) <= _MOST_SERVICES
            if few and is_named_like("services", field.name):
                return field.name
        return None

    @property
    def hard_to_search(self) -> bool:
        """Whether a page of results for each value that a user might name would miss items."""
        fields = meaningful_fields(self.sound_fields, self.catalog)
        columns = (self.catalog.columns[field.name] for field in fields)
        values = sum(len(c.vocabulary) for c in columns if not isinstance(c, NumericColumn))
        return 0 < values * PAGE_SIZE < len(self.catalog) <= FILTER_FROM


def sketch(path: Path, noun: str | None, key: str | None) -> Sketch:
    """Read a catalog and guess its domain. Raises TaurecError with the reader's message."""
    spec = CatalogSpec(path, key and snake_case(key))
    catalog, reading = _read(spec)
    first = Sketch(catalog, reading, "")
    title = catalog.title
    if title == catalog.key and not is_title_heading(title):
        title = _likely_title(first) or title
    key = catalog.key if first.keyed else _likely_key(first, title)
    if title != catalog.title or key not in (None, catalog.key):
        catalog, reading = _read(replace(spec, key=key, title=title if title != "id" else None))
    return Sketch(catalog, reading, noun or guess_noun(path.stem, catalog.key))


def _read(spec: CatalogSpec) -> tuple[Catalog, CatalogReading]:
    reading = read_catalog(spec)
    if reading.catalog is not None and not reading.problems:
        return reading.catalog, reading
    problems = ("\n  help: ".join([p.message, *p.help]) for p in reading.problems)
    # There is no domain yet for the reader's `key` line to go in.
    message = re.sub(r"`key (\w+)`", r"`--key \1`", "\n".join(problems))
    if not spec.path.is_file():
        raise UsageError(message.partition("\n  help: a catalog is one local file")[0])
    raise TaurecError(message)


def _distinct_share(catalog: Catalog, name: str) -> float:
    column = catalog.columns[name]
    return len(column.vocabulary) / len(catalog) if isinstance(column, TextColumn) else 0


def _likely_title(first: Sketch) -> str | None:
    catalog = first.catalog
    names = [
        field.name
        for field in first.sound_fields
        if field.name != catalog.key
        and _distinct_share(catalog, field.name) > (0.5 if is_title_heading(field.name) else 0.7)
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


def domain_source(sketch: Sketch, catalog_path: str, invented: bool) -> str:
    catalog, fields = sketch.catalog, sketch.sound_fields
    meaningful = meaningful_fields(fields, catalog)
    search = [
        field.name
        for field in fields
        if field.type in ("text", "list") and field.column and field.name != sketch.services
        if field.name == catalog.title or field.name != catalog.key
        if is_title_heading(field.name) or not is_code(field, catalog)
    ]
    has_text = any(catalog.columns[name].present().any() for name in search)
    tools = ["search_catalog", "get_metadata"]
    tools += ["check_availability"] * bool(sketch.services) + ["get_user_history"] * sketch.keyed
    name = snake_case(plural(sketch.noun))
    by_name = {field.name: field for field in fields}
    text = render(
        __package__,
        "domain.tau",
        invented=invented,
        name=name if name[:1].isalpha() else "items",
        catalog=quote(catalog_path),
        noun=quote(sketch.noun),
        key=catalog.key if sketch.keyed else None,
        title=catalog.title if by_name[catalog.title].column else None,
        search=sorted(search, key=lambda name: name != catalog.title),
        summary=_summary(catalog, [f for f in meaningful if f.name != sketch.services]),
        services=sketch.services,
        tools=tools,
        filters=len(catalog) > FILTER_FROM or not has_text,
        fields=[
            _field_line(sketch, by_name[line.name], line, by_name[line.name] in meaningful)
            for line in sketch.reading.inferred
            if line.name in by_name
        ],
        doubts=[
            [" ".join(printable(line).split()) for line in (doubt.message, *doubt.help)]
            for doubt in sketch.reading.doubts.values()
        ],
    )
    return format_source(text)


def _summary(catalog: Catalog, meaningful: list[Field]) -> list[str]:
    def interest(field: Field) -> float:
        column = catalog.columns[field.name]
        if isinstance(column, NumericColumn):
            return float(column.present().mean()) * sense_of(field).weight
        recurs = len(column.vocabulary) < 0.8 * int((column.codes >= 0).sum())
        return float(column.present().mean()) * (1.1 if recurs else 0.1)

    shown = sorted(meaningful, key=interest, reverse=True)[:_SUMMARY_EXTRAS]
    names = (field.name for field in meaningful if field in shown and interest(field))
    return [*dict.fromkeys([catalog.key, catalog.title, *names])]


def _field_line(sketch: Sketch, field: Field, line: FieldSpec, meaningful: bool) -> str:
    column = sketch.catalog.columns[field.name]
    field = replace(field, unit=guess_unit(field, column))
    single = {"from": line.column, "split": line.split, "format": line.format, "unit": field.unit}
    options: dict[str, tuple[str, ...]] = {k: (v,) for k, v in single.items() if v is not None}
    if meaningful:
        options["order"] = guess_order(column)
        options["called"] = guess_called(field, sketch.noun)
    written = (
        f" {word} {', '.join(map(quote, texts))}" for word, texts in options.items() if texts
    )
    return f"field {field.name}: {field.type}{''.join(written)}"


def policies_source(sketch: Sketch, about_items: bool) -> str:
    """The source of the policies; without `about_items`, those that every item can keep."""
    fields = sketch.sound_fields if about_items else ()
    found: dict[str, str | None] = {}
    for role, wanted in guesses()["policy_fields"].items():
        names = (field.name for field in fields if field.type == wanted["type"])
        found[role] = next((name for name in names if re.fullmatch(wanted["name"], name)), None)
    noun = quote(sketch.noun)[1:-1]
    text = render(
        __package__,
        "policies.tau",
        noun=noun,
        a_noun=with_article(noun),
        key=sketch.catalog.key if sketch.keyed else None,
        services=sketch.services,
        **found,
    )
    return format_source(text)


def guess_noun(file_stem: str, key: str) -> str:
    """What an item is called: `books_2024` holds books, as does a file keyed by `book_id`."""
    vague = guesses()["file_words"]
    words = [w for w in snake_case(file_stem).split("_") if w.isalpha() and w not in vague]
    plurals = [singular(word) for word in words if singular(word) != word]
    by_key = re.findall(r"^([a-z]{3,})_id$", key)
    listed = re.findall(r"([a-z]{3,})_(?:list|catalog|catalogue)(?:_|$)", snake_case(file_stem))
    return next(iter([*plurals[-1:], *by_key, *(w for w in listed if w in words)]), "item")


def is_title_heading(field_name: str) -> bool:
    return field_name.rpartition("_")[2] in guesses()["title_words"]


def guess_unit(field: Field, column: Column) -> str | None:
    if field.unit or not isinstance(column, NumericColumn) or field.type != "number":
        return field.unit
    if field.name in guesses()["durations"] and column.present().any():
        return "minutes" if 15 <= np.nanmedian(column.numbers) <= 300 else None
    stem, _, last = field.name.rpartition("_")
    # `age_min` is a least age.
    if not stem or (last == "min" and not is_named_like("timed", stem)):
        return None
    unit: str | None = guesses()["units"].get(last)
    return unit


def guess_order(column: Column) -> tuple[str, ...]:
    if not isinstance(column, TextColumn) or not 2 < len(column.vocabulary) <= 20:
        return ()
    spelt = {fold(text): text for text in column.vocabulary}
    scales = (scale for scale in guesses()["scales"] if spelt.keys() <= set(scale))
    return tuple(spelt[value] for value in next(scales, ()) if value in spelt)


def guess_called(field: Field, noun: str) -> tuple[str, ...]:
    """What a field is called. The first is the one for sentences."""
    words = field.name.split("_")
    if len(words) > 1 and field.unit and field.unit == guesses()["units"].get(words[-1]):
        del words[-2 if words[1:-1][-1:] == ["in"] else -1 :]
    if field.type == "number" and len(words) > 1 and words[-1] == "count":
        counted = " ".join(words[:-1])
        first = f"number of {counted if counted.endswith('s') else counted + 's'}"
    elif field.type == "number" and len(words) > 1 and words[0] in ("min", "max"):
        first = " ".join(["minimum" if words[0] == "min" else "maximum", *words[1:]])
    elif sense_of(field).name == guesses()["opinions"]["averaged"]:
        first = " ".join(words)
    else:
        first = label(Field("_".join(words), field.type, unit=field.unit))
    stem = "_".join([*words[:-1], singular(words[-1])])
    others = (
        word.format(noun=noun)
        for ending, synonyms in guesses()["called"].items()
        if stem == ending
        or (stem.endswith(f"_{ending}") and ending not in guesses()["whole_names"])
        for word in synonyms
    )
    return tuple(dict.fromkeys([first, *others]))

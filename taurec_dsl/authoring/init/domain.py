"""The domain that a catalog suggests, and the policies that fit its fields."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from taurec_dsl.authoring.generate.fields import is_code, is_prose, meaningful_fields, sense_of
from taurec_dsl.authoring.generate.templating import render
from taurec_dsl.authoring.init import english
from taurec_dsl.catalog.columns import Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.catalog.headings import snake_case
from taurec_dsl.catalog.reading import read_catalog
from taurec_dsl.catalog.spec import CatalogSpec, FieldSpec, Reading
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Field
from taurec_dsl.model.errors import TaurecError, UsageError
from taurec_dsl.model.signatures import PAGE_SIZE
from taurec_dsl.model.text import plural, printable, quote
from taurec_dsl.runner.users.phrases import with_article
from taurec_dsl.syntax.formatter import format_source

FILTER_FROM = 500
"""Past so many items, one page of search results too seldom holds the answer."""

_SUMMARY_EXTRAS = 5
_MOST_SERVICES = 60
_SERVICES = re.compile(
    r"(?:.*_)?(?:services|platforms|providers|apps|stores|shops|retailers|channels)|available_on"
)
_KEY = re.compile(r"(?:.*_)?(?:sku|isbn\d*|uuid|guid|code|key|slug|asin|ean|upc|ref|no|nr)")
_MOST_CODE_LENGTH = 12
_FLAGS = {
    "sponsored": re.compile(r"(?:is_)?(?:sponsored|promoted|advertised)"),
    "in_stock": re.compile(r"(?:is_)?(?:in_stock|available)"),
}


@dataclass(frozen=True)
class Sketch:
    catalog: Catalog
    reading: Reading
    noun: str

    @property
    def keyed(self) -> bool:
        """Its ids are its own, and not row numbers."""
        return any(f.name == self.catalog.key and f.column for f in self.catalog.fields)

    @property
    def sound_fields(self) -> tuple[Field, ...]:
        return tuple(f for f in self.catalog.fields if f.name not in self.reading.doubts)

    @property
    def services(self) -> str | None:
        for field in self.sound_fields:
            column = self.catalog.columns[field.name]
            few = isinstance(column, ListColumn) and 0 < len(column.vocabulary) <= _MOST_SERVICES
            if few and _SERVICES.fullmatch(field.name):
                return field.name
        return None

    @property
    def hard_to_search(self) -> bool:
        """A page of results for each value that a user might name would not show every item."""
        fields = meaningful_fields(self.sound_fields, self.catalog)
        columns = (self.catalog.columns[field.name] for field in fields)
        values = sum(len(c.vocabulary) for c in columns if not isinstance(c, NumericColumn))
        return 0 < values * PAGE_SIZE < len(self.catalog) <= FILTER_FROM


def sketch(path: Path, noun: str | None, key: str | None) -> Sketch:
    """Raises TaurecError with the reader's message."""
    spec = CatalogSpec(path, key and snake_case(key))
    catalog, reading = _read(spec)
    first = Sketch(catalog, reading, "")
    title = catalog.title
    if title == catalog.key and not english.names_items(title):
        title = _likely_title(first) or title
    key = catalog.key if first.keyed else _likely_key(first, title)
    if title != catalog.title or key not in (None, catalog.key):
        catalog, reading = _read(replace(spec, key=key, title=title if title != "id" else None))
    return Sketch(catalog, reading, noun or english.guess_noun(path.stem, catalog.key))


def _read(spec: CatalogSpec) -> tuple[Catalog, Reading]:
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
        and _distinct_share(catalog, field.name) > (0.5 if english.names_items(field.name) else 0.7)
        and not is_code(field, catalog)
        and (english.names_items(field.name) or not is_prose(field, catalog))
    ]
    return next(filter(english.names_items, names), next(iter(names), None))


def _likely_key(first: Sketch, title: str) -> str | None:
    """Anything that tells the items apart outlasts an edit of the file better than a row number."""
    catalog, fields = first.catalog, [field for field in first.sound_fields if field.column]
    names = [field.name for field in fields if _KEY.fullmatch(field.name)]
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
        if english.names_items(field.name) or not is_code(field, catalog)
    ]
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
        filters=len(catalog) > FILTER_FROM or not search,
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
    field = replace(field, unit=english.guess_unit(field, column))
    single = {"from": line.column, "split": line.split, "format": line.format, "unit": field.unit}
    options: dict[str, tuple[str, ...]] = {k: (v,) for k, v in single.items() if v is not None}
    if meaningful:
        options["order"] = english.guess_order(column)
        options["called"] = english.guess_called(field, sketch.noun)
    written = (
        f" {word} {', '.join(map(quote, texts))}" for word, texts in options.items() if texts
    )
    return f"field {field.name}: {field.type}{''.join(written)}"


def policies_source(sketch: Sketch, about_items: bool) -> str:
    """Without `about_items`, only those that every item can keep."""
    fields = sketch.sound_fields if about_items else ()
    flags = [f.name for f in fields if f.type == "bool"]
    lists = [f.name for f in fields if f.type == "list"]
    noun = quote(sketch.noun)[1:-1]
    text = render(
        __package__,
        "policies.tau",
        noun=noun,
        a_noun=with_article(noun),
        key=sketch.catalog.key if sketch.keyed else None,
        services=sketch.services,
        allergens=next((name for name in lists if name.startswith("allergen")), None),
        **{kind: next(filter(name.fullmatch, flags), None) for kind, name in _FLAGS.items()},
    )
    return format_source(text)

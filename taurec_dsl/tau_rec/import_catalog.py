"""τ-Rec's catalog as both of us read it, and the `domain` that describes it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import BUILT_IN_TOOLS, RECOMMEND, Domain
from taurec_dsl.core.engine import Engine
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import some
from taurec_dsl.language.catalog.reading import read_catalog
from taurec_dsl.language.catalog.spec import CatalogProblem, CatalogReading, CatalogSpec, FieldSpec
from taurec_dsl.tau_rec.files import CATALOG_FILE, Unfit, brief, json_bytes, parse_json, read_text
from taurec_dsl.tau_rec.source_text import block, texts_line
from taurec_dsl.tau_rec.task_format import Cells, PlainScan
from taurec_dsl.tau_rec.tracks import Track, track_of


@dataclass(frozen=True)
class ImportedCatalog:
    track: Track
    content: bytes
    scan: PlainScan
    """A scan of the items as τ-Rec reads them."""
    engine: Engine
    """An engine on the items as we read them."""
    declared: tuple[FieldSpec, ...]
    doubts: Mapping[str, CatalogProblem]

    def titles(self, rows: frozenset[int]) -> str:
        return some([quote(self.engine.catalog.title_of(row)) for row in sorted(rows)])


def import_catalog(path: Path, notes: list[str]) -> ImportedCatalog:
    text = read_text(path)
    items = _items(parse_json(text))
    columns = {name for item in items for name in item}
    track = track_of(columns)
    filled = _fill_defaults(items, track)
    if filled:
        notes.append(f"{CATALOG_FILE}: items without {some(filled)} were given τ-Rec's default")
    content = json_bytes(items) if filled else text.encode()
    declared = tuple(
        FieldSpec(name, known.type, unit=known.unit)
        for name, known in track.fields.items()
        if name in columns or known.default is not None
    )
    reading = _read(content, declared)
    # A column that is not what its track expects may still be of use as something else.
    misfits = {p.field: p for p in reading.problems if p.field not in (None, "id")}
    if misfits:
        notes += [f"{CATALOG_FILE}: {problem.message}" for problem in misfits.values()]
        declared = tuple(line for line in declared if line.name not in misfits)
        reading = _read(content, declared)
    if reading.problems or reading.catalog is None:
        raise Unfit("; ".join(problem.message for problem in reading.problems))
    catalog = reading.catalog
    if len(catalog) != len(items):
        raise Unfit(f"only {len(catalog):,} of its {len(items):,} entries are items")
    usable = {field.name: field for field in catalog.fields if field.name not in reading.doubts}
    has_services = track.services in usable and usable[track.services].type == "list"
    domain = Domain(
        name=track.name,
        noun=track.noun,
        key=catalog.key,
        title=catalog.title,
        fields=tuple(usable.values()),
        search=tuple(name for name in track.search if name in usable),
        summary=tuple(name for name in track.summary if name in usable),
        services=track.services if has_services else None,
        tools=(),
    )
    notes += _misreadings(items, catalog)
    engine = Engine(domain, catalog)
    rows, keys = np.arange(len(items)), {name for item in items for name in item}
    scan = PlainScan({k: Cells([item.get(k) for item in items], rows) for k in keys}, len(items))
    return ImportedCatalog(track, content, scan, engine, declared, reading.doubts)


def _misreadings(items: list[dict[str, Any]], catalog: Catalog) -> Iterator[str]:
    """For each field, the first value that our reader takes as something else, such as "N/A"."""
    nested = {name for item in items for name, value in item.items() if isinstance(value, dict)}
    for name in sorted(nested):
        yield f"{CATALOG_FILE}: `{name}` holds objects, and each of their keys becomes a field"
    for field in catalog.fields:
        if field.column.partition(".")[0] in nested:
            continue
        column = catalog.columns[field.name]
        for row, item in enumerate(items):
            given, read = item.get(field.column), column.value(row)
            same = list(read) if isinstance(read, tuple) else read
            if given != same and (given, read) != ("", None) and field.name != catalog.key:
                yield (
                    f"{CATALOG_FILE}: `{field.column}` is not always read as it is written: for "
                    f"{quote(catalog.id_of(row))}, {brief(given)} becomes {brief(read)}"
                )
                break


def _items(document: object) -> list[dict[str, Any]]:
    if not isinstance(document, list) or not document:
        raise Unfit("it must be a list of items, with at least one")
    for number, item in enumerate(document, 1):
        if not isinstance(item, dict) or "id" not in item:
            raise Unfit(f"item {number} must be an object with an `id`")
    return document


def _fill_defaults(items: list[dict[str, Any]], track: Track) -> list[str]:
    """Fill absent keys as τ-Rec does. A `default` in the domain would fill in nulls too."""
    filled = []
    for name, known in track.fields.items():
        if known.default is not None and any(name not in item for item in items):
            filled.append(f"`{name}`")
            for item in items:
                item.setdefault(name, [] if known.default == () else known.default)
    return filled


def _read(content: bytes, fields: tuple[FieldSpec, ...]) -> CatalogReading:
    with TemporaryDirectory() as folder:
        path = Path(folder) / CATALOG_FILE
        path.write_bytes(content)
        return read_catalog(CatalogSpec(path, key="id", fields=fields))


def domain_source(catalog: ImportedCatalog) -> str:
    domain = catalog.engine.domain
    settings = {
        "catalog": quote(CATALOG_FILE),
        "noun": quote(domain.noun),
        "search": ", ".join(domain.search),
        "summary": ", ".join(domain.summary),
        "services": domain.services,
    }
    if catalog.track.has_filters:
        settings["tools"] = ", ".join(
            name
            for name in BUILT_IN_TOOLS
            if name != RECOMMEND and (domain.services or name != "check_availability")
        )
    lines = [*(f"{word} {value}" for word, value in settings.items() if value), ""]
    for line in catalog.declared:
        start = f"field {line.name}: {line.type}"
        if line.unit:
            start += f" unit {quote(line.unit)}"
        called = catalog.track.fields[line.name].called
        lines.append(texts_line(f"{start} called", called) if called else start)
    return block(f"domain {domain.name}", lines)

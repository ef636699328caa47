"""From a catalog file to typed columns, through the cache where the file is large."""

import gc
import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from typing import Any

import chardet

from taurec_dsl.core import cache
from taurec_dsl.core.cache import Entry
from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.decoding import note_doubt
from taurec_dsl.core.domain import Field
from taurec_dsl.core.spelling import nearest
from taurec_dsl.core.text import quote
from taurec_dsl.language.catalog.cells import NAME_THE_ENCODING, UnreadableCatalog
from taurec_dsl.language.catalog.spec import CatalogProblem, CatalogReading, CatalogSpec, FieldSpec

CACHE_FROM_BYTES = 500_000
# Their libraries take longer to import than a small file takes to read.
_ALWAYS_CACHED = (".xlsx", ".parquet")


def read_catalog(spec: CatalogSpec) -> CatalogReading:
    """Read a domain's catalog. A bad or missing file gives problems, never an exception."""
    line = None
    try:
        reading = _read(spec)
        if reading.doubtful_encoding:
            remedy = f'{NAME_THE_ENCODING}; `encoding "windows-1252"` ends this note'
            note_doubt(spec.path.name, reading.doubtful_encoding, remedy)
        return reading
    except UnreadableCatalog as error:
        reason, advice, line = str(error), error.help, error.line
    except FileNotFoundError:
        reason, advice = "there is no such file", _where_else(spec)
    except OSError as error:
        reason, advice = (error.strerror or str(error)).lower(), ()
    message = f"cannot read {quote(spec.path.name)}: {reason}"
    return CatalogReading(None, (CatalogProblem(message, advice, line=line),))


def _read(spec: CatalogSpec) -> CatalogReading:
    try:
        status = spec.path.stat()
    except ValueError:
        raise UnreadableCatalog("no file can have that name") from None
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableCatalog(
            "it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a file"
        )
    cached = status.st_size >= CACHE_FROM_BYTES or spec.path.suffix.lower() in _ALWAYS_CACHED
    if cached:
        with spec.path.open("rb") as file:
            digest = _digest(spec, hashlib.file_digest(file, "sha256").hexdigest())
        if entry := cache.load(digest):
            return unpack_reading(entry, digest)
    with _no_garbage_collection():
        reading = _parse(spec)
        if cached and reading.catalog is not None and reading.catalog.digest:
            cache.store(reading.catalog.digest, pack_reading(reading, reading.catalog))
    return reading


def _digest(spec: CatalogSpec, of_content: str) -> str:
    lines = sorted(spec.fields, key=lambda line: line.name)
    encoding = spec.encoding or chardet.__version__
    settings = encoding, spec.sheet, spec.key, spec.title, spec.only
    return cache.cache_key(of_content, spec.path.suffix.lower(), settings, lines)


def _parse(spec: CatalogSpec) -> CatalogReading:
    from taurec_dsl.language.catalog.assembly import assemble
    from taurec_dsl.language.catalog.formats import read_table

    content = spec.path.read_bytes()
    # Hashed again, because the file may have been saved since it was looked up.
    digest = _digest(spec, hashlib.sha256(content).hexdigest())
    table = read_table(content, spec.path.suffix.lower(), spec.encoding, spec.sheet)
    del content
    if not table.rows or not table.columns:
        raise UnreadableCatalog("it has no items")
    return replace(assemble(table, spec, digest), doubtful_encoding=table.doubtful_encoding)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Pause the collector: reading makes millions of objects and no cycles."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _where_else(spec: CatalogSpec) -> tuple[str, ...]:
    try:
        near = nearest(spec.path.name, sorted(path.name for path in spec.path.parent.iterdir()))
    except OSError:
        near = None
    if near and not near.name.endswith(".tau"):
        return (f"did you mean {quote(near.name)}?",)
    return ("a catalog is one local file, and its path starts from the file that names it",)


def pack_reading(reading: CatalogReading, catalog: Catalog) -> Entry:
    details = {
        "fields": [astuple(field) for field in catalog.fields],
        "key": catalog.key,
        "title": catalog.title,
        "problems": [astuple(problem) for problem in reading.problems],
        "doubts": {name: astuple(doubt) for name, doubt in reading.doubts.items()},
        "inferred": [astuple(line) for line in reading.inferred],
        "doubtful_encoding": reading.doubtful_encoding,
    }
    return Entry(details, cache.pack_columns(catalog))


def unpack_reading(entry: Entry, digest: str) -> CatalogReading:
    details = entry.details
    fields = tuple(Field(*_tuples(field)) for field in details["fields"])
    columns = cache.unpack_columns(fields, entry.arrays)
    return CatalogReading(
        Catalog(fields, columns, details["key"], details["title"], digest),
        tuple(CatalogProblem(*_tuples(problem)) for problem in details["problems"]),
        {name: CatalogProblem(*_tuples(doubt)) for name, doubt in details["doubts"].items()},
        tuple(FieldSpec(*_tuples(line)) for line in details["inferred"]),
        details["doubtful_encoding"],
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value

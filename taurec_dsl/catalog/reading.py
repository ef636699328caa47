"""From a catalog file to typed columns, through the cache where the file is large."""

import gc
import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from taurec_dsl.catalog import cache
from taurec_dsl.catalog.cells import Unreadable
from taurec_dsl.catalog.packing import pack_reading, unpack_reading
from taurec_dsl.catalog.spec import CatalogProblem, CatalogSpec, Reading
from taurec_dsl.model.names import nearest
from taurec_dsl.model.text import quote

CACHE_FROM_BYTES = 500_000
# Their libraries take longer to import than a small file takes to read.
_ALWAYS_CACHED = (".xlsx", ".parquet")


def read_catalog(spec: CatalogSpec) -> Reading:
    """A bad or missing file gives problems, never an exception."""
    try:
        return _read(spec)
    except Unreadable as error:
        reason, advice = str(error), error.help
    except FileNotFoundError:
        reason, advice = "there is no such file", _where_else(spec)
    except OSError as error:
        reason, advice = (error.strerror or str(error)).lower(), ()
    return Reading(
        None, (CatalogProblem(f"cannot read {quote(spec.path.name)}: {reason}", advice),)
    )


def _read(spec: CatalogSpec) -> Reading:
    try:
        status = spec.path.stat()
    except ValueError:
        raise Unreadable("no file can have that name") from None
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a file")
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
    return cache.cache_key(of_content, spec.path.suffix.lower(), spec.key, spec.title, lines)


def _parse(spec: CatalogSpec) -> Reading:
    from taurec_dsl.catalog.assembly import assemble
    from taurec_dsl.catalog.formats import read_table

    content = spec.path.read_bytes()
    # Hashed again, because the file may have been saved since it was looked up.
    digest = _digest(spec, hashlib.sha256(content).hexdigest())
    table = read_table(content, spec.path.suffix.lower())
    del content
    if not table.rows or not table.columns:
        raise Unreadable("it has no items")
    return assemble(table, spec, digest)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, so each collection is wasted."""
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

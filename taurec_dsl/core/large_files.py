"""A bundle's large files, which are hashed as streams and decoded once."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from taurec_dsl.core import cache
from taurec_dsl.core.bundle import CATALOG, BundleError, decode_catalog, sha256
from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.freshness import file_stamp
from taurec_dsl.core.suite import Suite

_DIGESTS: dict[object, str] = {}


def file_digest(path: Path) -> str:
    """A file's SHA-256. A process reads it once, however many runs link to it."""
    status = path.stat()
    stamp = status.st_dev, file_stamp(path)
    if stamp in _DIGESTS:
        return _DIGESTS[stamp]
    # Within a clock's tick of one change, another would leave the stamp as it is.
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > 1
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_settled:
        _DIGESTS[stamp] = digest
    return digest


def content_of(suite: Suite, file: Path, digest: str) -> bytes:
    """A file that a suite was loaded from. If it has changed since, it is encoded again."""
    with suppress(OSError):
        if sha256(content := file.read_bytes()) == digest:
            return content
    from taurec_dsl.core.bundling import encode_suite

    again = encode_suite(suite).files[file.name]
    if isinstance(again, bytes) and sha256(again) == digest:
        return again
    raise BundleError(f"{file} has changed since the suite was loaded; load it again")


def cached_catalog(file: Path, domain: Domain, digest: str) -> Catalog:
    """The catalog in a file that has this digest."""
    key = cache.cache_key("bundle", digest, [(field.name, field.type) for field in domain.fields])
    if entry := cache.load(key):
        columns = cache.unpack_columns(domain.fields, entry.arrays)
        return Catalog(domain.fields, columns, domain.key, domain.title, digest)
    if sha256(content := file.read_bytes()) != digest:
        raise BundleError(f"{CATALOG} changed while it was read")
    catalog = decode_catalog(content, domain, digest)
    cache.store(key, cache.Entry(None, cache.pack_columns(catalog)))
    return catalog

"""A suite as the bytes of a bundle's files, and back."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from taurec_dsl.bundle import schema
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Domain
from taurec_dsl.model.errors import TaurecError
from taurec_dsl.semantics.suite import Suite, World

T = TypeVar("T")

# A suite that came from a bundle keeps those very bytes, so its digest is the same in any release.
_ENCODED: WeakKeyDictionary[Suite, dict[str, bytes]] = WeakKeyDictionary()


class BundleError(TaurecError):
    pass


def _as_object(value: Any) -> dict[str, Any]:
    assert is_dataclass(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _document(value: object) -> bytes:
    return (json.dumps(value, default=_as_object, ensure_ascii=False, indent=2) + "\n").encode()


def _lines(values: Iterable[object]) -> bytes:
    encode = json.JSONEncoder(default=_as_object, ensure_ascii=False, separators=(",", ":")).encode
    return b"".join((encode(value) + "\n").encode() for value in values)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _overall_digest(digests: Mapping[str, str]) -> str:
    return _sha256("".join(f"{name} {digests[name]}\n" for name in sorted(digests)).encode())


def encode_bundle(suite: Suite) -> dict[str, bytes]:
    """The files by name. They depend on nothing but the suite: no time, path or version."""
    if suite in _ENCODED:
        return _ENCODED[suite]
    world = suite.world
    rules = schema.Rules(tuple(world.policies.values()), tuple(world.tools.values()))
    files = {
        schema.DOMAIN: _document(world.domain),
        schema.POLICIES: _document(rules),
        schema.TASKS: _lines(schema.ProvedTask(t, suite.figures[t.id]) for t in suite.tasks),
        schema.ANSWERS: _lines(
            schema.AnswerKey(t.id, (*suite.answers(t.id),)) for t in suite.tasks
        ),
        schema.CATALOG: _lines(dict(world.catalog.item(row)) for row in range(len(world.catalog))),
    }
    digests = {name: _sha256(content) for name, content in files.items()}
    version, digest = schema.FORMAT_VERSION, _overall_digest(digests)
    files[schema.MANIFEST] = _document(schema.Manifest("taurec-bundle", version, digest, digests))
    _ENCODED[suite] = files
    return files


def bundle_digest(suite: Suite) -> str:
    return str(json.loads(encode_bundle(suite)[schema.MANIFEST])["digest"])


def _parse(kind: type[T], name: str, documents: Iterable[bytes]) -> list[T]:
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(kind)
    try:
        return [adapter.validate_json(document) for document in documents]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BundleError(
            f"{name} is damaged: {place}{': ' if place else ''}{first['msg']}"
        ) from None


def _verify(files: Mapping[str, bytes]) -> schema.Manifest:
    try:
        version = json.loads(files[schema.MANIFEST])["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BundleError(f"{schema.MANIFEST} is missing or damaged") from None
    if version != schema.FORMAT_VERSION:
        raise BundleError(
            f"it has format {version}, and this taurec reads format {schema.FORMAT_VERSION};"
            " upgrade taurec"
        )
    [manifest] = _parse(schema.Manifest, schema.MANIFEST, [files[schema.MANIFEST]])
    for name in schema.PARTS:
        if name not in files:
            raise BundleError(f"{name} is missing; compile the sources again")
        if _sha256(files[name]) != manifest.files.get(name):
            hint = " (its line endings were converted)" if b"\r\n" in files[name] else ""
            raise BundleError(
                f"{name} was changed after compiling{hint}; compile the sources again"
            )
    if manifest.digest != _overall_digest(manifest.files):
        raise BundleError(
            f"{schema.MANIFEST} was changed after compiling; compile the sources again"
        )
    return manifest


def decode_bundle(files: Mapping[str, bytes]) -> Suite:
    manifest = _verify(files)
    [domain] = _parse(Domain, schema.DOMAIN, [files[schema.DOMAIN]])
    [rules] = _parse(schema.Rules, schema.POLICIES, [files[schema.POLICIES]])
    proved = _parse(schema.ProvedTask, schema.TASKS, files[schema.TASKS].splitlines())
    try:
        items = json.loads(b"[" + b",".join(files[schema.CATALOG].splitlines()) + b"]")
        digest = manifest.files[schema.CATALOG]
        catalog = Catalog.from_items(domain.fields, items, domain.key, domain.title, digest)
    except (ValueError, KeyError, TypeError) as error:
        raise BundleError(f"{schema.CATALOG} does not fit the domain: {error}") from None
    policies = {policy.name: policy for policy in rules.policies}
    world = World(domain, catalog, policies, {tool.name: tool for tool in rules.tools})
    suite = Suite(world, tuple(p.task for p in proved), {p.task.id: p.figures for p in proved})
    _ENCODED[suite] = dict(files)
    return suite

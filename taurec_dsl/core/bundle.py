"""The bundle: a compiled suite as files. `docs/schemas/` has their JSON Schemas."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args
from weakref import WeakKeyDictionary

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.conversation import NO_LIMITS, Conversation
from taurec_dsl.core.domain import DeclaredTool, Domain
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.files import has_content, scratch_path
from taurec_dsl.core.policy import Policy
from taurec_dsl.core.stored import NEWEST_FORMAT, FormatVersion, Stored
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Figures, Task

MANIFEST = "manifest.json"
DOMAIN = "domain.json"
POLICIES = "policies.json"
TASKS = "tasks.jsonl"
ANSWERS = "answers.jsonl"
CATALOG = "catalog.jsonl"
PARTS = (DOMAIN, POLICIES, TASKS, ANSWERS, CATALOG)
LARGE_BYTES = 1_000_000

T = TypeVar("T")
Maker = Callable[[bytes | Path, str, Path], bool]
"""Given a file and its digest, makes it at a path more cheaply than by writing, or says no."""

# A suite that came from a bundle keeps those very bytes, so its digest is the same in any release.
_BUNDLES: WeakKeyDictionary[Suite, "Bundle"] = WeakKeyDictionary()
_ADAPTERS: dict[type, Any] = {}

BUNDLE_FILES = (*PARTS, MANIFEST)
_INCOMING = ".taurec-incoming"
"""Holds new files until they are moved over the old. Readers prefer them, in case of a kill."""


@dataclass(frozen=True, slots=True)
class Manifest(Stored):
    kind: Literal["taurec-bundle"]
    format: int
    digest: str
    """The SHA-256 of the lines `NAME DIGEST`, one for each file, in order of name."""
    files: dict[str, str]
    """The SHA-256 of each other file."""


@dataclass(frozen=True, slots=True)
class Rules(Stored):
    policies: tuple[Policy, ...]
    tools: tuple[DeclaredTool, ...]
    conversation: Conversation = NO_LIMITS


@dataclass(frozen=True, slots=True)
class ProvedTask(Stored):
    task: Task
    figures: Figures


class BundleError(TaurecError):
    pass


class Bundle(NamedTuple):
    manifest: Manifest
    files: Mapping[str, bytes | Path]
    """A large file that is on the disk is left there."""


def sha256(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    from taurec_dsl.core.large_files import file_digest

    return file_digest(content)


def overall_digest(digests: Mapping[str, str]) -> str:
    return sha256("".join(f"{name} {digests[name]}\n" for name in sorted(digests)).encode())


def bundle_of(suite: Suite) -> Bundle:
    if suite not in _BUNDLES:
        from taurec_dsl.core.bundling import encode_suite

        _BUNDLES[suite] = encode_suite(suite)
    return _BUNDLES[suite]


def bundle_digest(suite: Suite) -> str:
    return bundle_of(suite).manifest.digest


def bundle_format(suite: Suite) -> int:
    return bundle_of(suite).manifest.format


def bundle_file(suite: Suite, name: str) -> bytes:
    """One file of a suite's bundle, even if the folder that it was read from has since changed."""
    manifest, files = bundle_of(suite)
    if isinstance(file := files[name], bytes):
        return file
    from taurec_dsl.core.large_files import content_of

    return content_of(suite, file, manifest.files[name])


def encode_bundle(suite: Suite, parts: Iterable[str] = PARTS) -> dict[str, bytes]:
    return {name: bundle_file(suite, name) for name in (*parts, MANIFEST)}


def _parse(kind: type[T], name: str, documents: Iterable[bytes]) -> list[T]:
    from pydantic import TypeAdapter, ValidationError

    adapter = _ADAPTERS[kind] = _ADAPTERS.get(kind) or TypeAdapter(kind)
    try:
        return [adapter.validate_json(document) for document in documents]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BundleError(
            f"{name} is damaged: {place}{': ' if place else ''}{first['msg']}"
        ) from None


def _content(file: bytes | Path) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def _verify(files: Mapping[str, bytes | Path], parts: Iterable[str]) -> Manifest:
    try:
        version = json.loads(_content(files[MANIFEST]))["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BundleError(f"{MANIFEST} is missing or damaged") from None
    if version not in get_args(FormatVersion):
        raise BundleError(
            f"it has format {version}, and this taurec reads format {NEWEST_FORMAT}; upgrade taurec"
        )
    [manifest] = _parse(Manifest, MANIFEST, [_content(files[MANIFEST])])
    for name in parts:
        if name not in files:
            raise BundleError(f"{name} is missing; compile the sources again")
        if sha256(files[name]) != manifest.files.get(name):
            hint = " (its line endings were converted)" if b"\r\n" in _content(files[name]) else ""
            raise BundleError(
                f"{name} was changed after compiling{hint}; compile the sources again"
            )
    if manifest.digest != overall_digest(manifest.files):
        raise BundleError(f"{MANIFEST} was changed after compiling; compile the sources again")
    return manifest


def decode_bundle(
    files: Mapping[str, bytes | Path], share: bool = False, parts: Iterable[str] = PARTS
) -> Suite:
    """The suite in these files. With `share`, one in memory serves if it has the same bundle."""
    manifest = _verify(files, parts)
    for suite, bundle in list(_BUNDLES.items()) if share else ():
        if bundle.manifest == manifest:
            return suite
    [domain] = _parse(Domain, DOMAIN, [_content(files[DOMAIN])])
    [rules] = _parse(Rules, POLICIES, [_content(files[POLICIES])])
    proved = _parse(ProvedTask, TASKS, _content(files[TASKS]).splitlines())
    digest = manifest.files[CATALOG]
    if isinstance(file := files[CATALOG], bytes):
        catalog = decode_catalog(file, domain, digest)
    else:
        from taurec_dsl.core.large_files import cached_catalog

        catalog = cached_catalog(file, domain, digest)
    policies = {policy.name: policy for policy in rules.policies}
    tools = {tool.name: tool for tool in rules.tools}
    world = World(domain, catalog, policies, tools, rules.conversation)
    suite = Suite(world, tuple(p.task for p in proved), {p.task.id: p.figures for p in proved})
    _BUNDLES[suite] = Bundle(manifest, dict(files))
    return suite


def decode_catalog(content: bytes, domain: Domain, digest: str) -> Catalog:
    try:
        items = json.loads(b"[" + b",".join(content.splitlines()) + b"]")
        return Catalog.from_items(domain.fields, items, domain.key, domain.title, digest)
    except (ValueError, KeyError, TypeError) as error:
        raise BundleError(f"{CATALOG} does not fit the domain: {error}") from None


def _newest(path: Path, name: str) -> Path:
    return incoming if (incoming := path / _INCOMING / name).is_file() else path / name


def is_bundle(path: Path) -> bool:
    """Whether a path is a bundle. A damaged one counts, so it can be explained and replaced."""
    if all(_newest(path, name).is_file() for name in PARTS):
        return True
    manifest = _newest(path, MANIFEST)
    return manifest.is_file() and b'"taurec-bundle"' in manifest.read_bytes()


def files_at(path: Path) -> dict[str, bytes | Path]:
    files: dict[str, bytes | Path] = {}
    for name in BUNDLE_FILES:
        if (file := _newest(path, name)).is_file():
            is_left = name in (ANSWERS, CATALOG) and file.stat().st_size >= LARGE_BYTES
            files[name] = file.absolute() if is_left else file.read_bytes()
    return files


def read_bundle(path: Path, share: bool = False) -> Suite:
    try:
        return decode_bundle(files_at(path), share)
    except BundleError as error:
        raise BundleError(f"cannot use the bundle {path}: {error}") from None


def write_bundle(suite: Suite, path: Path, make_large: Maker | None = None) -> None:
    """Write a suite's bundle, whole or not at all. Other files in it are never touched."""
    if path.is_file() or (has_content(path) and not is_bundle(path)):
        raise UsageError(f"{path} is not a bundle, so it is not replaced; choose another path")
    (manifest, files), path = bundle_of(suite), path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_path(path)
    try:
        scratch.mkdir()
        for name, file in files.items():
            is_large = name in PARTS and (isinstance(file, Path) or len(file) >= LARGE_BYTES)
            if is_large and make_large and make_large(file, manifest.files[name], scratch / name):
                continue
            with (scratch / name).open("wb") as stream:
                stream.write(bundle_file(suite, name))
                stream.flush()
                os.fsync(stream.fileno())
        _move_in(path)  # What a write that was cut off has left.
        scratch.rename(path / _INCOMING if path.exists() else path)
        _move_in(path)
    except OSError as error:
        raise UsageError(f"cannot write the bundle {path}: {error.strerror}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _move_in(path: Path) -> None:
    for name in BUNDLE_FILES:
        with suppress(FileNotFoundError):
            (incoming := path / _INCOMING / name).replace(path / name)
            if incoming.samefile(path / name):  # Renaming one link over another does nothing.
                incoming.unlink()
    with suppress(OSError):
        (path / _INCOMING).rmdir()

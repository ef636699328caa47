"""Encoding a compiled suite as its bundle's files. Running a bundle does not need it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taurec_dsl.core.bundle import (
    ANSWERS,
    BUNDLE_FILES,
    CATALOG,
    DOMAIN,
    MANIFEST,
    POLICIES,
    TASKS,
    Bundle,
    Manifest,
    ProvedTask,
    Rules,
    bundle_of,
    files_at,
    overall_digest,
    sha256,
)
from taurec_dsl.core.stored import Encoder, Stored
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.task import Task

MOST_ANSWERS = 1_000


@dataclass(frozen=True, slots=True)
class AnswerKey(Stored):
    task_id: str
    answers: tuple[str, ...]
    """In catalog order: all in format 1, and the first 1,000 in format 2."""
    count: int | None = None
    """How many there are, in format 2."""


def stale_files(suite: Suite, path: Path) -> list[str]:
    """The files of the bundle at `path` that are not what the suite compiles to."""
    found, (manifest, files) = files_at(path), bundle_of(suite)
    digests = manifest.files | {MANIFEST: sha256(files[MANIFEST])}
    return [n for n in BUNDLE_FILES if n not in found or sha256(found[n]) != digests[n]]


def encode_suite(suite: Suite) -> Bundle:
    """A suite's bundle. It depends on the suite alone: no time, path or version."""
    encoder = Encoder()
    options: dict[str, Any] = {"default": encoder.as_object, "ensure_ascii": False}

    def document(value: object) -> bytes:
        return (json.dumps(value, indent=2, **options) + "\n").encode()

    def lines(values: Iterable[object]) -> bytes:
        encode = json.JSONEncoder(separators=(",", ":"), **options).encode
        return b"".join((encode(value) + "\n").encode() for value in values)

    world = suite.world
    rules = Rules(tuple(world.policies.values()), tuple(world.tools.values()), world.conversation)
    files = {
        DOMAIN: document(world.domain),
        POLICIES: document(rules),
        TASKS: lines(ProvedTask(t, suite.figures[t.id]) for t in suite.tasks),
    }
    files[ANSWERS] = lines(_answer_key(suite, task, encoder.format) for task in suite.tasks)
    files[CATALOG] = lines(dict(world.catalog.item(row)) for row in range(len(world.catalog)))
    digests = {name: sha256(content) for name, content in files.items()}
    manifest = Manifest("taurec-bundle", encoder.format, overall_digest(digests), digests)
    return Bundle(manifest, files | {MANIFEST: document(manifest)})


def _answer_key(suite: Suite, task: Task, version: int) -> AnswerKey:
    if version == 1:  # Its bytes must stay, or digests would change.
        return AnswerKey(task.id, tuple(suite.answers(task.id)))
    answers = suite.world.solve(task).answers
    first = map(suite.world.catalog.id_of, answers.first(MOST_ANSWERS))
    return AnswerKey(task.id, tuple(first), len(answers))

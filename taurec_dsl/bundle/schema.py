"""The documents in a bundle. `docs/schemas/` has their JSON Schemas."""

from dataclasses import dataclass
from typing import Literal

from taurec_dsl.model.domain import DeclaredTool
from taurec_dsl.model.policy import Policy
from taurec_dsl.model.stored import Stored
from taurec_dsl.model.task import Figures, Task

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
DOMAIN = "domain.json"
POLICIES = "policies.json"
TASKS = "tasks.jsonl"
ANSWERS = "answers.jsonl"
CATALOG = "catalog.jsonl"
PARTS = (DOMAIN, POLICIES, TASKS, ANSWERS, CATALOG)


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


@dataclass(frozen=True, slots=True)
class ProvedTask(Stored):
    task: Task
    figures: Figures


@dataclass(frozen=True, slots=True)
class AnswerKey(Stored):
    task_id: str
    answers: tuple[str, ...]

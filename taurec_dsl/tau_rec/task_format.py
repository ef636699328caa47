"""A τ-Rec task file, and what τ-Rec takes its constraints to mean."""

import json
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from taurec_dsl.core.catalog import Flags
from taurec_dsl.core.task import DEFAULT_USER_ID, Persona, Reveal, Seen
from taurec_dsl.core.text import quote
from taurec_dsl.tau_rec.files import JsonObject, Unfit, brief, is_number

LABELS = ("complexity", "reveal_difficulty")

# Each takes the item's value, then the constraint's. Case counts, and text has substrings.
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "in": lambda have, wanted: operator.contains(wanted, have),
    "contains": operator.contains,
    "contains_any": lambda have, wanted: any(entry in have for entry in wanted),
    "not_contains": lambda have, wanted: wanted not in have,
}


@dataclass(frozen=True, slots=True)
class RawConstraint:
    field: str
    op: str
    value: Any

    def __str__(self) -> str:
        return f"{self.field} {self.op} {json.dumps(self.value, ensure_ascii=False)}"


class Cells(NamedTuple):
    """One key's values in τ-Rec's catalog. Items with the same value may share an entry."""

    values: Sequence[Any]
    codes: NDArray[np.intp]
    """For each item, its position in `values`."""

    def where(self, test: Callable[[Any], object]) -> Flags:
        return np.fromiter(map(test, self.values), np.bool_, len(self.values))[self.codes]


class PlainScan:
    """τ-Rec's own meaning, value by value. It shares nothing with our engine, which it checks."""

    def __init__(self, columns: Mapping[str, Cells], size: int) -> None:
        self.columns = columns
        self._size = size
        self._passing: dict[str, NDArray[np.uint8]] = {}

    def passing(self, comparison: RawConstraint) -> Flags:
        """Whether each item passes. A null passes nothing."""
        test, wanted = OPERATORS[comparison.op], comparison.value
        if (cells := self.columns.get(comparison.field)) is None:
            return np.zeros(self._size, np.bool_)
        if (key := str(comparison)) not in self._passing:
            try:
                passes = cells.where(lambda have: have is not None and test(have, wanted))
            except TypeError:
                raise Unfit("τ-Rec itself cannot compare this with the catalog's values") from None
            self._passing[key] = np.packbits(passes)
        return np.unpackbits(self._passing[key], count=self._size).view(np.bool_)


@dataclass(frozen=True, slots=True)
class TaskFile:
    id: str
    constraints: tuple[tuple[Reveal, RawConstraint], ...]
    persona: Persona
    flags: tuple[str, ...]
    impossible: bool
    labels: Mapping[str, str]


def encode_task(task: TaskFile) -> dict[str, Any]:
    persona = task.persona
    history = {
        "watched": [seen.id for seen in persona.history],
        "ratings": {s.id: float(s.rating) for s in persona.history if s.rating is not None},
    }
    return {
        "id": task.id,
        "constraints": [
            {"constraint": {"field": c.field, "op": c.op, "value": c.value}, "reveal": reveal}
            for reveal, c in task.constraints
        ],
        "persona": persona.about,
        "soft_preferences": list(persona.likes),
        "policy_flags": list(task.flags),
        "no_valid_recommendation": task.impossible,
        **{name: task.labels[name] for name in LABELS},
        "user_id": persona.user_id,
        "user_history": {persona.user_id: history},
        "user_services": list(persona.services),
    }


class _TestEntry(JsonObject):
    op: Literal["<=", ">=", "==", "!=", "in", "contains", "contains_any", "not_contains"]
    field: str
    value: Any


class _ConstraintEntry(JsonObject):
    constraint: _TestEntry
    reveal: Reveal


class _TaskEntry(JsonObject):
    id: str
    constraints: list[_ConstraintEntry]
    persona: str | None = None
    soft_preferences: list[str] = []
    policy_flags: list[str] = []
    no_valid_recommendation: bool = False
    complexity: str = ""
    reveal_difficulty: str = ""
    user_id: str = DEFAULT_USER_ID
    user_history: dict[str, Any] = {}
    user_services: list[str] = []
    user_formats: list[str] = []


class _HistoryEntry(JsonObject):
    watched: list[Any] = []
    read: list[Any] = []
    ratings: dict[str, Any] = {}


class _SeenEntry(JsonObject):
    id: Annotated[str, BeforeValidator(lambda given: str(given) if type(given) is int else given)]


def decode_task(document: object, dropped: list[str]) -> TaskFile:
    """The task in a file's JSON. What it can do without is added to `dropped`, with the reason."""
    task = _TaskEntry.checked(document)
    if not (task.id.strip() and task.user_id.strip()):
        raise Unfit(f"`{'user_id' if task.id.strip() else 'id'}` is blank")
    dropped += task.unknown_keys()
    likes, services, formats = (
        _phrases(task, key, dropped)
        for key in ("soft_preferences", "user_services", "user_formats")
    )
    if services and formats:
        raise Unfit("it has both `user_services` and `user_formats`; keep one")
    history = _history(task.user_history, task.user_id, dropped)
    constraints = []
    for position, entry in enumerate(task.constraints):
        test = entry.constraint
        dropped += entry.unknown_keys(f"constraints[{position}].")
        dropped += test.unknown_keys(f"constraints[{position}].constraint.")
        constraints.append((entry.reveal, RawConstraint(test.field, test.op, test.value)))
    return TaskFile(
        id=task.id,
        constraints=tuple(constraints),
        persona=Persona(task.persona, likes, services or formats, history, task.user_id),
        flags=tuple(task.policy_flags),
        impossible=task.no_valid_recommendation,
        labels={name: label for name in LABELS if (label := getattr(task, name))},
    )


def _phrases(task: _TaskEntry, key: str, dropped: list[str]) -> tuple[str, ...]:
    if not all(map(str.strip, texts := getattr(task, key))):
        dropped.append(f"the blank text in `{key}`: it says nothing")
    return tuple(filter(str.strip, texts))


def _history(users: dict[str, Any], user_id: str, dropped: list[str]) -> tuple[Seen, ...]:
    dropped += [
        f"the history of {quote(other)}: a task has one user, here {quote(user_id)}"
        for other in users
        if other != user_id
    ]
    path = f"user_history.{user_id}"
    record = _HistoryEntry.checked(users.get(user_id) or {}, path)
    dropped += record.unknown_keys(f"{path}.")
    watched = _ids(record.watched, f"{path}.watched", dropped)
    read = _ids(record.read, f"{path}.read", dropped)
    if watched and read:
        raise Unfit("its history has both `watched` and `read`; keep one")
    seen = dict.fromkeys(watched or read)
    if len(seen) < len(watched or read):
        dropped.append("the repeats in its history: an item is listed once")
    for item_id, rating in record.ratings.items():
        if item_id not in seen:
            dropped.append(f"the rating of {quote(item_id)}: that item is not in the history")
        elif is_number(rating) or rating is None:
            seen[item_id] = rating
        else:
            dropped.append(f"the rating of {quote(item_id)}: {brief(rating)} is not a number")
    return tuple(Seen(item_id, rating) for item_id, rating in seen.items())


def _ids(entries: list[Any], path: str, dropped: list[str]) -> list[str]:
    """The ids in a history. τ-Rec takes an id, or an object that has one."""
    ids = []
    for position, entry in enumerate(entries):
        given = entry if isinstance(entry, dict) else {"id": entry}
        item = _SeenEntry.checked(given, f"{path}[{position}]")
        dropped += item.unknown_keys(f"{path}[{position}].")
        ids.append(item.id)
    return ids

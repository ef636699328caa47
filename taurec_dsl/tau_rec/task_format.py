"""A τ-Rec task file, and what τ-Rec takes its constraints to mean."""

import json
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from taurec_dsl.core.task import DEFAULT_USER_ID, REVEALS, Persona, Reveal, Seen
from taurec_dsl.core.text import quote
from taurec_dsl.tau_rec.files import Entries, Unfit, brief, is_number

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

_TASK_KEYS = (
    *("id", "constraints", "persona", "soft_preferences", "policy_flags"),
    *("no_valid_recommendation", *LABELS, "user_id", "user_history"),
    *("user_services", "user_formats"),
)


@dataclass(frozen=True, slots=True)
class RawConstraint:
    field: str
    op: str
    value: Any

    def __str__(self) -> str:
        return f"{self.field} {self.op} {json.dumps(self.value, ensure_ascii=False)}"


class PlainScan:
    """τ-Rec's own meaning, item by item. It shares nothing with our engine, which it checks."""

    def __init__(self, items: Sequence[Mapping[str, Any]]) -> None:
        self.items = items
        self._passing: dict[str, frozenset[int]] = {}

    def rows(self, comparison: RawConstraint) -> frozenset[int]:
        """The items that pass. A null passes nothing."""
        test, field, wanted = OPERATORS[comparison.op], comparison.field, comparison.value
        if (key := str(comparison)) not in self._passing:
            try:
                self._passing[key] = frozenset(
                    row
                    for row, item in enumerate(self.items)
                    if (have := item.get(field)) is not None and test(have, wanted)
                )
            except TypeError:
                raise Unfit("τ-Rec itself cannot compare this with the catalog's values") from None
        return self._passing[key]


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


def decode_task(document: object, dropped: list[str]) -> TaskFile:
    """Keys that the task can do without are added to `dropped`, each with the reason."""
    task = Entries(document, "")
    task_id, user_id = task.get("id", str), task.get("user_id", str, DEFAULT_USER_ID)
    if not (task_id.strip() and user_id.strip()):
        raise Unfit(f"`{'user_id' if task_id.strip() else 'id'}` is blank")
    task.drop_others(_TASK_KEYS, dropped)
    likes, services, formats = (
        task.phrases(key, dropped) for key in ("soft_preferences", "user_services", "user_formats")
    )
    if services and formats:
        raise Unfit("it has both `user_services` and `user_formats`; keep one")
    persona = Persona(
        about=None if task.document.get("persona") is None else task.get("persona", str),
        likes=likes,
        services=services or formats,
        history=_history(task.get("user_history", dict, {}), user_id, dropped),
        user_id=user_id,
    )
    return TaskFile(
        id=task_id,
        constraints=tuple(
            _constraint(Entries(entry, f"constraints[{position}]"), dropped)
            for position, entry in enumerate(task.get("constraints", list))
        ),
        persona=persona,
        flags=task.texts("policy_flags"),
        impossible=task.get("no_valid_recommendation", bool, False),
        labels={name: label for name in LABELS if (label := task.get(name, str, ""))},
    )


def _constraint(entry: Entries, dropped: list[str]) -> tuple[Reveal, RawConstraint]:
    test = Entries(entry.get("constraint", dict), f"{entry.prefix}constraint")
    entry.drop_others(("constraint", "reveal"), dropped)
    test.drop_others(("field", "op", "value"), dropped)
    op = test.choice("op", list(OPERATORS))
    comparison = RawConstraint(test.get("field", str), op, test.get("value", object))
    return entry.choice("reveal", REVEALS), comparison


def _history(users: dict[str, Any], user_id: str, dropped: list[str]) -> tuple[Seen, ...]:
    dropped += [
        f"the history of {quote(other)}: a task has one user, here {quote(user_id)}"
        for other in users
        if other != user_id
    ]
    record = Entries(users.get(user_id) or {}, f"user_history.{user_id}")
    record.drop_others(("watched", "read", "ratings"), dropped)
    watched, read = (_ids(record, key, dropped) for key in ("watched", "read"))
    if watched and read:
        raise Unfit("its history has both `watched` and `read`; keep one")
    seen = dict.fromkeys(watched or read)
    if len(seen) < len(watched or read):
        dropped.append("the repeats in its history: an item is listed once")
    for item_id, rating in record.get("ratings", dict, {}).items():
        if item_id not in seen:
            dropped.append(f"the rating of {quote(item_id)}: that item is not in the history")
        elif is_number(rating) or rating is None:
            seen[item_id] = rating
        else:
            dropped.append(f"the rating of {quote(item_id)}: {brief(rating)} is not a number")
    return tuple(Seen(item_id, rating) for item_id, rating in seen.items())


def _ids(record: Entries, key: str, dropped: list[str]) -> list[str]:
    """τ-Rec takes an id, or an object that has one."""
    ids = []
    for position, entry in enumerate(record.get(key, list, [])):
        given = entry if isinstance(entry, dict) else {"id": entry}
        item = Entries(given, f"{record.prefix}{key}[{position}]")
        item.drop_others(("id",), dropped)
        item_id = item.get("id", object)
        ids.append(str(item_id) if type(item_id) is int else item.get("id", str))
    return ids

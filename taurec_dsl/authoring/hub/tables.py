"""The rows and columns of a dataset. Types are declared, so that no split's values decide them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from taurec_dsl.core.bundle import CATALOG, bundle_file
from taurec_dsl.core.bundling import MOST_ANSWERS
from taurec_dsl.core.catalog import Column, NumericColumn, TextColumn
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.predicate import Defined
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Constraint, Task
from taurec_dsl.env.episode import Episode

_WORDS = "text TEXT, says TEXT, cue TEXT, hint TEXT"
TASK_COLUMNS = {
    "id": "TEXT",
    "opening": "TEXT",
    "complexity": "TEXT",
    "reveal_difficulty": "TEXT",
    "labels": "STRUCT(name TEXT, value TEXT)[]",
    "persona": """STRUCT(
        user_id TEXT, about TEXT, likes TEXT[], services TEXT[],
        history STRUCT(id TEXT, rating DOUBLE)[],
        facts STRUCT(name TEXT, type TEXT, value TEXT, says TEXT)[])""",
    "constraints": f"""STRUCT(
        tag TEXT, {_WORDS}, best TEXT, fallback STRUCT({_WORDS}), since BIGINT, until BIGINT)[]""",
    "events": "STRUCT(after TEXT, count BIGINT, says TEXT, drops TEXT[], sets TEXT[])[]",
    "policies": "TEXT[]",
    "turns": "BIGINT",
    "patience": "BIGINT",
    "answers": "TEXT[]",
    "answer_count": "BIGINT",
    "guess_rate": "DOUBLE",
    "ask_rate": "DOUBLE",
}


class Table(NamedTuple):
    columns: Mapping[str, str]
    """DuckDB's types, by name."""
    lines: bytes
    """The rows, as JSON Lines."""


def task_table(suite: Suite, tasks: Iterable[Task]) -> Table:
    lines = (json.dumps(_row(suite, task)) + "\n" for task in tasks)
    return Table(TASK_COLUMNS, "".join(lines).encode())


def catalog_table(suite: Suite) -> Table:
    catalog, spellings = suite.world.catalog, dict[bytes, str]()
    for field in catalog.fields:
        # DuckDB ignores the case of ASCII letters in names.
        if (first := spellings.setdefault(field.name.encode().lower(), field.name)) != field.name:
            raise TaurecError(
                f"the fields `{first}` and `{field.name}` differ only in case, "
                "so they cannot both be columns; rename one"
            )
    columns = {field.name: _column_type(catalog.columns[field.name]) for field in catalog.fields}
    return Table(columns, bundle_file(suite, CATALOG))


def _column_type(column: Column) -> str:
    if not isinstance(column, NumericColumn):
        return "TEXT" if isinstance(column, TextColumn) else "TEXT[]"
    if column.type != "number":
        return "DATE" if column.type == "date" else "BOOLEAN"
    numbers = column.numbers[column.present()]
    return "BIGINT" if np.all((numbers % 1 == 0) & (abs(numbers) < 2**53)) else "DOUBLE"


def _row(suite: Suite, task: Task) -> dict[str, Any]:
    world, figures = suite.world, suite.figures[task.id]
    return {
        "id": task.id,
        "opening": Episode(world, task).start().message,
        "complexity": task.labels["complexity"],
        "reveal_difficulty": task.labels["reveal_difficulty"],
        "labels": [{"name": name, "value": value} for name, value in task.labels.items()],
        "persona": _persona(world, task),
        "constraints": [*map(_constraint, task.constraints)],
        "events": [
            {
                "after": event.after,
                "count": event.count,
                "says": event.says,
                "drops": event.drops,
                "sets": [change.text for change in event.sets],
            }
            for event in task.events
        ],
        "policies": task.policies,
        "turns": task.turns,
        "patience": task.patience,
        "answers": [*map(world.catalog.id_of, world.solve(task).answers.first(MOST_ANSWERS))],
        "answer_count": figures.answers,
        "guess_rate": figures.guess_rate,
        "ask_rate": figures.ask_rate,
    }


def _persona(world: World, task: Task) -> dict[str, Any]:
    persona = task.persona
    return {
        "user_id": persona.user_id,
        "about": persona.about,
        "likes": persona.likes,
        "services": persona.services,
        "history": [{"id": seen.id, "rating": seen.rating} for seen in persona.history],
        "facts": [
            {
                "name": fact.name,
                "type": world.domain.fact[fact.name].type,
                # One column holds facts of every type.
                "value": json.dumps(fact.value, ensure_ascii=False),
                "says": fact.says,
            }
            for fact in persona.facts
        ],
    }


def _constraint(constraint: Constraint) -> dict[str, Any]:
    best, fallback = constraint.best, constraint.fallback
    return {
        "tag": constraint.reveal,
        **_words(constraint),
        "best": best and ("highest" if best.highest else "lowest"),
        "fallback": fallback and _words(fallback),
        "since": constraint.since,
        "until": constraint.until,
    }


def _words(constraint: Constraint) -> dict[str, str | None]:
    named = constraint.predicate
    says = constraint.says or (named.says if isinstance(named, Defined) else None)
    return {"text": constraint.text, "says": says, "cue": constraint.cue, "hint": constraint.hint}

"""From τ-Rec's task files to `task` and `persona` declarations."""

import calendar
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import dropwhile

from taurec_dsl.core.domain import Field
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import Operator
from taurec_dsl.core.predicate import AllOf, Condition, Constant, FieldRef, Predicate
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.task import DEFAULT_USER_ID, Constraint, Persona, derived_labels
from taurec_dsl.core.text import quote
from taurec_dsl.core.values import FieldType, Scalar
from taurec_dsl.english.prose import counted
from taurec_dsl.language.source import MAX_CONSTRAINTS
from taurec_dsl.language.syntax.printing import literal_source, name_source, predicate_source
from taurec_dsl.tau_rec.files import Unfit, brief, is_number
from taurec_dsl.tau_rec.import_catalog import ImportedCatalog
from taurec_dsl.tau_rec.source_text import (
    block,
    comment,
    fresh_name,
    prose_line,
    texts_line,
    words_of,
)
from taurec_dsl.tau_rec.task_format import RawConstraint, TaskFile, decode_task
from taurec_dsl.tau_rec.tracks import RESTRICTED_RATINGS, Flag

_LEADING = {"you", "youre", "are", "i", "im", "am", "someone", "somebody", "who", "have"}
_ARTICLES = {"a", "an", "the", "your", "very"}
_JOINING = {"who", "that", "which", "and", "but", "with", "in", "on", "at", "for", "to", "about"}

_EQUALITY: dict[str, Operator] = {"==": "==", "!=": "!=", "in": "in"}
_ORDER: dict[str, Operator] = {"<=": "<=", ">=": ">="}
_MEMBERSHIP: dict[str, Operator] = {
    "contains": "contains",
    "contains_any": "contains any",
    "not_contains": "excludes",
}
_OPERATORS: dict[FieldType, dict[str, Operator]] = {
    "text": _EQUALITY | _MEMBERSHIP,
    "number": _EQUALITY | _ORDER,
    "date": _EQUALITY | _ORDER,
    "bool": {"==": "==", "!=": "!="},
    "list": _MEMBERSHIP,
}


@dataclass(frozen=True, slots=True)
class ImportedTask:
    file: TaskFile
    constraints: tuple[Constraint, ...]
    dropped: tuple[str, ...]
    """What the task was imported without, and why."""
    differences: tuple[str, ...]
    """Where it means something else here."""


def import_task(
    document: object, catalog: ImportedCatalog, flags: Mapping[str, Flag]
) -> ImportedTask:
    try:
        json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Unfit("it has a `\\u` escape that is half of a character") from None
    dropped: list[str] = []
    task = decode_task(document, dropped)
    if len(task.constraints) > MAX_CONSTRAINTS:
        raise Unfit(f"it has more than {MAX_CONSTRAINTS} constraints")
    domain, constraints = catalog.engine.domain, []
    differences: list[str] = []
    for reveal, comparison in task.constraints:
        try:
            predicate = import_comparison(comparison, catalog)
            differences += _difference(f"`{comparison}`", comparison, predicate, catalog)
        except Unfit as reason:
            raise Unfit(f"`{comparison}`: {reason}") from None
        constraints.append(Constraint(reveal, predicate, predicate_source(predicate, domain)))
    task = _without_unknown_names(task, catalog, flags, dropped)
    for what, comparison in _policy_comparisons(task, flags, domain.services):
        predicate = import_comparison(comparison, catalog)
        differences += _difference(what, comparison, predicate, catalog)
    return ImportedTask(task, tuple(constraints), tuple(dropped), tuple(differences))


def _policy_comparisons(
    task: TaskFile, flags: Mapping[str, Flag], services: str | None
) -> Iterator[tuple[str, RawConstraint]]:
    """The comparisons of text that a task's policies make."""
    if services and task.persona.services and any(flags[f].needs == services for f in task.flags):
        carried = RawConstraint(services, "contains_any", list(task.persona.services))
        yield "the check of the user's services", carried
    if "age_restricted" in task.flags:
        yield "`age_restricted`", RawConstraint("content_rating", "in", list(RESTRICTED_RATINGS))


def _difference(
    what: str, comparison: RawConstraint, predicate: Predicate, catalog: ImportedCatalog
) -> Iterator[str]:
    engine = catalog.engine
    theirs = frozenset(catalog.scan.passing(comparison).nonzero()[0].tolist())
    ours = frozenset(engine.passing(predicate, Scope(engine.domain)).rows().tolist())
    if ours != theirs:
        sides = (("here", ours - theirs), ("there", theirs - ours))
        only = "; ".join(f"only {side}: {catalog.titles(rows)}" for side, rows in sides if rows)
        yield (
            f"{what} matches {counted(len(ours), engine.domain.noun)} here and {len(theirs):,} in "
            f"τ-Rec ({only}). τ-Rec compares case exactly, finds substrings and takes blank text "
            "as a value; we ignore case, find whole words and take it as missing"
        )


def _without_unknown_names(
    task: TaskFile, catalog: ImportedCatalog, flags: Mapping[str, Flag], dropped: list[str]
) -> TaskFile:
    dropped += [
        f"the policy flag {quote(flag)}: there is no such check for this catalog"
        f"{did_you_mean(flag, flags)}"
        for flag in task.flags
        if flag not in flags
    ]
    known = tuple(flag for flag in task.flags if flag in flags)
    if len(set(known)) < len(known):
        dropped.append("the repeats in `policy_flags`: a policy is scored once")
    history = []
    for seen in task.persona.history:
        if catalog.engine.catalog.row_of(seen.id) is None:
            dropped.append(f"{quote(seen.id)} in its history: the catalog has no such item")
        else:
            history.append(seen)
    persona = replace(task.persona, history=tuple(history))
    return replace(task, flags=tuple(dict.fromkeys(known)), persona=persona)


def tasks_source(tasks: Sequence[ImportedTask]) -> tuple[str, str]:
    """The personas that several tasks share, each with the lines they agree on; and the tasks."""
    users: defaultdict[str, list[dict[str, list[str]]]] = defaultdict(list)
    for task in tasks:
        users[task.file.persona.about or ""].append(_persona_lines(task.file.persona))
    names: dict[str, str] = {}
    shared: dict[str, dict[str, list[str]]] = {}
    for about, (first, *others) in users.items():
        if about and others:
            names[about] = fresh_name(_naming_words(about), "user", names.values())
            shared[about] = {k: v for k, v in first.items() if all(o[k] == v for o in others)}
    personas = [
        block(f"persona {name}", [line for lines in shared[about].values() for line in lines])
        for about, name in names.items()
    ]
    blocks = []
    for task in tasks:
        about = task.file.persona.about or ""
        lines = [f"persona {names[about]}"] if about in names else []
        for kind, own in _persona_lines(task.file.persona).items():
            lines += [] if kind in shared.get(about, ()) else own
        blocks.append(_task_block(task, lines))
    return "\n\n".join(personas), "\n\n".join(blocks)


def _task_block(task: ImportedTask, persona: list[str]) -> str:
    derived = derived_labels(task.constraints)
    lines = [
        *(line for text in task.dropped for line in comment(f"Imported without {text}")),
        *(line for text in task.differences for line in comment(f"Differs from τ-Rec: {text}")),
        *persona,
        *(f"{constraint.reveal} {constraint.text}" for constraint in task.constraints),
        f"policies {', '.join(task.file.flags) or 'none'}",
        *(["expect none"] if task.file.impossible else []),
        *(f"label {k} = {quote(v)}" for k, v in task.file.labels.items() if v != derived[k]),
    ]
    return block(f"task {name_source(task.file.id)}", lines)


def _persona_lines(persona: Persona) -> dict[str, list[str]]:
    history = ", ".join(
        quote(seen.id) + ("" if seen.rating is None else f" rated {literal_source(seen.rating)}")
        for seen in persona.history
    )
    own_id = persona.user_id != DEFAULT_USER_ID
    return {
        "about": [] if persona.about is None else prose_line("about", persona.about),
        "likes": [texts_line("likes", persona.likes)] if persona.likes else [],
        "services": [texts_line("services", persona.services)] if persona.services else [],
        "history": [f"history {history}"] if history else [],
        "user_id": [f"user_id {quote(persona.user_id)}"] if own_id else [],
    }


def _naming_words(about: str) -> list[str]:
    """Words for a persona's name: horror and fan, from "You are a horror fan who has seen all"."""
    clause = re.split(r"[.,;:!?—\n]", about.strip())[0]
    words = (word[:20] for word in words_of(clause) if word not in _ARTICLES)
    chosen: list[str] = []
    for word in dropwhile(_LEADING.__contains__, words):
        if len(chosen) == 4 or (chosen and (word in _JOINING or word.endswith("ing"))):
            break
        chosen.append(word)
    return chosen


def import_comparison(comparison: RawConstraint, catalog: ImportedCatalog) -> Predicate:
    field = _field(comparison.field, catalog)
    subject, op, value = FieldRef(field.name), comparison.op, comparison.value
    if op in ("==", "!=") and value == {"list": [], "text": "", "date": ""}.get(field.type):
        return Condition(subject, "is empty" if op == "==" else "is not empty")
    if field.type == "date" and (period := _period(value)):
        # τ-Rec compares dates as text, and "2025" sorts just before every day of that year.
        first, last = (Constant(day.isoformat()) for day in period)
        if op in _ORDER:
            return Condition(subject, ">=" if op == ">=" else "<", first)
        if op == "contains":
            return AllOf((Condition(subject, ">=", first), Condition(subject, "<=", last)))
    if op not in _OPERATORS[field.type]:
        raise Unfit(f"`{op}` does not apply to a {field.type} field")
    if op not in ("in", "contains_any"):
        return Condition(subject, _OPERATORS[field.type][op], Constant(_scalar(value, field)))
    entries = tuple(_scalar(v, field) for v in (value if isinstance(value, list) else [value]))
    return Condition(subject, _OPERATORS[field.type][op], Constant(entries))


def _field(column: str, catalog: ImportedCatalog) -> Field:
    fields = {field.column: field for field in catalog.engine.catalog.fields}
    if column not in fields:
        raise Unfit(f"the catalog has no field `{column}`{did_you_mean(column, fields)}")
    if doubt := catalog.doubts.get(fields[column].name):
        raise Unfit(doubt.message)
    return fields[column]


def _period(value: object) -> tuple[date, date] | None:
    """The first and the last day of a year or a month."""
    found = (
        re.fullmatch(r"([1-9]\d{3})(?:-(0[1-9]|1[0-2]))?", value) if type(value) is str else None
    )
    if not found:
        return None
    year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _scalar(value: object, field: Field) -> Scalar:
    if field.type == "bool" and value in (0, 1):
        return bool(value)
    if field.type == "number" and isinstance(value, int | float) and is_number(value):
        return value
    if field.type in ("text", "list") and isinstance(value, str) and value.strip():
        return value
    if field.type == "date" and isinstance(value, str) and _is_date(value):
        return value
    wanted = {"bool": "true or false", "number": "a number", "date": "a date as YYYY-MM-DD"}
    raise Unfit(f"it needs {wanted.get(field.type, 'some text')}, not {brief(value)}")


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False

"""Edits that would mend a task. Each is tried on the catalog before it is returned."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from taurec_dsl.catalog.columns import ListColumn, NumericColumn, TextColumn, as_number
from taurec_dsl.lint.splits import common_values, threshold, values_keeping
from taurec_dsl.model.domain import is_identifier
from taurec_dsl.model.names import MOST_TO_GUESS_FROM, nearest
from taurec_dsl.model.predicate import (
    MIRRORED,
    ORDERINGS,
    AllOf,
    AnyOf,
    Condition,
    Constant,
    Defined,
    FieldRef,
    Not,
    Operator,
    Predicate,
    Value,
    as_list,
    as_range,
    mentioned_fields,
)
from taurec_dsl.semantics.itemset import ItemSet
from taurec_dsl.semantics.solution import Solution

_ASKING = ("==", "in", "contains", "contains any")
_OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@dataclass(frozen=True, slots=True)
class Repair:
    predicate: Predicate
    answers: ItemSet
    """The task's answers once it is made."""
    distance: float = 1.0
    """How far a bound moves, as a share of its field's spread; 1 for any other edit."""


def loosen(
    solution: Solution, position: int, least: int = 1, most: int | None = None
) -> Repair | None:
    """The smallest change to one constraint that gives `least` to `most` answers."""
    pool = solution.answers_without([position])
    if len(pool) < least:
        return None
    predicate = solution.task.constraints[position].predicate
    edits = sorted(_looser(solution, predicate, pool, least), key=lambda edit: edit[1])
    return _first_verified(solution, pool, edits, least, len(pool) if most is None else most)


def tighten(solution: Solution, position: int, least: int, most: int) -> Repair | None:
    """Another value for one constraint, so that `least` to `most` answers are left."""
    pool = solution.answers_without([position])
    predicate = solution.task.constraints[position].predicate
    edits = ((edit, 1.0) for edit in _tighter(solution, predicate, pool, least, most))
    return _first_verified(solution, pool, edits, least, most) if least <= most else None


def further_constraint(solution: Solution, least: int, most: int) -> Repair | None:
    """One more constraint, so that `least` to `most` answers are left."""
    edits = ((edit, 1.0) for edit in _new_tests(solution, least, most))
    return _first_verified(solution, solution.answers, edits, least, most)


def _first_verified(
    solution: Solution,
    pool: ItemSet,
    edits: Iterable[tuple[Predicate, float]],
    least: int,
    most: int,
) -> Repair | None:
    for predicate, distance in edits:
        answers = pool & solution.passing(predicate)
        if least <= len(answers) <= most:
            return Repair(predicate, answers, distance)
    return None


def _test(field: str, op: Operator, value: Value) -> Condition:
    return Condition(FieldRef(field), op, Constant(value))


def _siblings(solution: Solution, whole: AllOf, index: int, pool: ItemSet) -> ItemSet:
    return pool & solution.passing(AllOf(whole.all_of[:index] + whole.all_of[index + 1 :]))


def _with_part(whole: AllOf, index: int, part: Predicate) -> AllOf:
    return AllOf((*whole.all_of[:index], part, *whole.all_of[index + 1 :]))


def _looser(
    solution: Solution, predicate: Predicate, pool: ItemSet, least: int
) -> Iterator[tuple[Predicate, float]]:
    match predicate:
        case Defined():
            yield from _looser(solution, predicate.body, pool, least)
        case AllOf():
            if ends := as_range(predicate):
                subject, low, high = ends  # They may have been written the wrong way round.
                yield AllOf((Condition(subject, ">=", high), Condition(subject, "<=", low))), 0.0
            for index, part in enumerate(predicate.all_of):
                rest = _siblings(solution, predicate, index, pool)
                for edit, distance in _looser(solution, part, rest, least):
                    yield _with_part(predicate, index, edit), distance
        case AnyOf(choices):
            for index, part in enumerate(choices):
                for edit, distance in _looser(solution, part, pool, least):
                    yield AnyOf((*choices[:index], edit, *choices[index + 1 :])), distance
        case Not(Condition(left, op, right)) if op in _OPPOSITE:
            yield from _looser(solution, Condition(left, _OPPOSITE[op], right), pool, least)
        case Condition(Constant() as left, op, FieldRef() as right) if op in ORDERINGS:
            yield from _looser(solution, Condition(right, MIRRORED[op], left), pool, least)
        case Condition(FieldRef(field), op, Constant(value)) if value is not None:
            column, values = solution.engine.catalog.columns[field], as_list(value)
            if not isinstance(column, NumericColumn):
                if op in _ASKING and values and not solution.passing(predicate):
                    # No item has it at all, so it is a slip, and not a wish to be widened.
                    yield from ((edit, 0.0) for edit in _respelt(field, op, value, column))
                    return
                others = [text for text, _ in common_values(column, pool)[:8]]
                yield from ((edit, 1.0) for edit in _wider(field, op, values, others))
            elif op in ORDERINGS:
                numbers = column.numbers[pool.rows()]
                numbers = np.sort(numbers[~np.isnan(numbers)])
                if len(numbers) >= least:
                    upper = op in ("<", "<=")
                    bound = float(numbers[least - 1] if upper else numbers[-least])
                    spread = float(np.nanmax(column.numbers) - np.nanmin(column.numbers)) or 1.0
                    distance = min(abs(bound - as_number(values[0])) / spread, 0.99)
                    yield _test(field, "<=" if upper else ">=", column.decode(bound)), distance


def _respelt(
    field: str, op: Operator, value: Value, column: TextColumn | ListColumn
) -> Iterator[Condition]:
    known = list(column.vocabulary) if len(column.vocabulary) <= MOST_TO_GUESS_FROM else []
    guesses = tuple(g.name for entry in as_list(value) if (g := nearest(str(entry), known)))
    if guesses:
        yield _test(field, op, guesses if isinstance(value, tuple) else guesses[0])


def _wider(
    field: str, op: Operator, values: tuple[Value, ...], others: list[str]
) -> Iterator[Condition]:
    entries = tuple(str(value) for value in values)
    if op in ORDERINGS:
        yield from (_test(field, "<=" if "<" in op else ">=", other) for other in others)
    elif op in _ASKING:
        widened: Operator = "contains any" if "contains" in op else "in"
        yield from (_test(field, widened, (*entries, other)) for other in others)
    elif len(entries) > 1:
        yield from (_test(field, op, tuple(e for e in entries if e != gone)) for gone in entries)


def _tighter(
    solution: Solution, predicate: Predicate, pool: ItemSet, least: int, most: int
) -> Iterator[Predicate]:
    match predicate:
        case Defined():
            yield from _tighter(solution, predicate.body, pool, least, most)
        case AllOf():
            for index, part in enumerate(predicate.all_of):
                rest = _siblings(solution, predicate, index, pool)
                for edit in _tighter(solution, part, rest, least, most):
                    yield _with_part(predicate, index, edit)
        case Not(Condition(FieldRef(field), "contains" | "contains any", Constant(value))):
            yield from _tighter(solution, _test(field, "excludes", value), pool, least, most)
        case Condition(FieldRef(field), op, Constant(value)):
            column = solution.engine.catalog.columns[field]
            if isinstance(column, NumericColumn):
                upper = op in ("<", "<=")
                bound = threshold(column, pool, upper, least, most) if op in ORDERINGS else None
                if bound is not None:
                    yield _test(field, "<=" if upper else ">=", bound)
            elif op in ORDERINGS:
                yield from (_test(field, op, v) for v in solution.engine.domain.field[field].order)
            else:
                having = op not in ("!=", "not in", "excludes")
                if having and len(values := as_list(value)) > 1:
                    yield from (
                        _test(field, op, tuple(v for v in values if v != x)) for x in values
                    )
                for other in values_keeping(column, pool, having, least, most):
                    yield _test(field, op, (other,) if isinstance(value, tuple) else other)


def _new_tests(solution: Solution, least: int, most: int) -> Iterator[Predicate]:
    domain, pool = solution.engine.domain, solution.answers
    used = {name for c in solution.task.constraints for name in mentioned_fields(c.predicate)}
    fields = [
        field
        for field in domain.fields
        if field.name not in (domain.key, domain.title) and not is_identifier(field.name)
    ]
    # The fields that the author has put into words are those that people have wishes about.
    for field in sorted(fields, key=lambda f: (not f.called, f.name in used, f.type != "number")):
        column = solution.engine.catalog.columns[field.name]
        if field.type == "bool":
            flag = Condition(FieldRef(field.name), "is true")
            yield from (flag, Not(flag))
        elif isinstance(column, NumericColumn):
            for op in (">=", "<="):
                if (bound := threshold(column, pool, op == "<=", least, most)) is not None:
                    yield _test(field.name, op, bound)
        else:
            has: Operator = "contains" if field.type == "list" else "=="
            lacks: Operator = "excludes" if field.type == "list" else "!="
            yield from (
                _test(field.name, has, v) for v in values_keeping(column, pool, True, least, most)
            )
            yield from (
                _test(field.name, lacks, v)
                for v in values_keeping(column, pool, False, least, most)
            )

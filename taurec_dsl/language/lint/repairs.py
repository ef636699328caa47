"""A faulty task's minimal conflicts, and edits that mend it. Each edit is tried on the catalog."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import ListColumn, NumericColumn, TextColumn, as_number, take_rows
from taurec_dsl.core.domain import is_identifier
from taurec_dsl.core.engine import Engine, ItemSet
from taurec_dsl.core.normal_form import as_leaf
from taurec_dsl.core.operators import ASKING, CONTAINMENTS, NEGATIVE, OPERATORS, ORDERINGS, Operator
from taurec_dsl.core.predicate import (
    AllOf,
    AnyOf,
    Arithmetic,
    Condition,
    Constant,
    Defined,
    FieldRef,
    NamedNumber,
    Not,
    Operand,
    Predicate,
    as_field,
    as_range,
    inputs_of,
    mentioned_fields,
)
from taurec_dsl.core.spelling import MOST_GUESSES, MOST_TO_GUESS_FROM, nearest
from taurec_dsl.core.suite import Solution
from taurec_dsl.core.values import Scalar, Value, as_list

_WIDENABLE = tuple(op for op in ASKING if op != "contains all")

_LONGEST_VALUE = 40
_LONGEST_NUMBER = 12
_MOST_VALUES = 8
_MOST_DROPPED = 50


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
    pool = solution.fits_without([position])
    if len(pool) < least:
        return None
    predicate = solution.constraints[position].predicate
    edits = sorted(_looser(solution, predicate, pool, least), key=lambda edit: edit[1])
    return _first_verified(solution, position, edits, least, len(pool) if most is None else most)


def widen(solution: Solution, predicate: Predicate, pool: ItemSet) -> Predicate | None:
    """The smallest change to a predicate that lets in an item of the pool."""
    edits = sorted(_looser(solution, predicate, pool, 1), key=lambda edit: edit[1])
    return next((edit for edit, _ in edits if pool & solution.passing(edit)), None)


def tighten(solution: Solution, position: int, least: int, most: int) -> Repair | None:
    """Another value for one constraint, so that `least` to `most` answers are left."""
    pool, predicate = solution.fits_without([position]), solution.constraints[position].predicate
    edits = ((edit, 1.0) for edit in _tighter(solution, predicate, pool, least, most))
    return _first_verified(solution, position, edits, least, most) if least <= most else None


def unseat(solution: Solution, position: int) -> Repair | None:
    """Another value for one constraint, under which another item is the best."""
    pool, predicate = solution.fits_without([position]), solution.constraints[position].predicate
    for most in (len(pool) - 1, len(pool) // 4, 1):
        for edit in _tighter(solution, predicate, pool, 1, most):
            answers = answers_with(solution, position, edit)
            if answers and not answers & solution.answers:
                return Repair(edit, answers)
    return None


def further_constraint(solution: Solution, least: int, most: int) -> Repair | None:
    """One more constraint, so that `least` to `most` answers are left."""
    edits = ((edit, 1.0) for edit in _new_tests(solution, least, most))
    return _first_verified(solution, None, edits, least, most)


def _first_verified(
    solution: Solution,
    position: int | None,
    edits: Iterable[tuple[Predicate, float]],
    least: int,
    most: int,
) -> Repair | None:
    for predicate, distance in edits:
        answers = answers_with(solution, position, predicate)
        if least <= len(answers) <= most:
            return Repair(predicate, answers, distance)
    return None


def answers_with(solution: Solution, position: int | None, predicate: Predicate) -> ItemSet:
    """The answers with a predicate in place of the one in force at a position, or else added."""
    constraints, edited = solution.task.constraints, solution.passing(predicate)
    at = next((i for i in solution.constraints if constraints[i].fallback), None)
    pool = solution.fits_without([i for i in (at, position) if i is not None])
    if at is None or (fallback := constraints[at].fallback) is None:
        return solution.best_of(pool & edited)
    # The edit may bring the fallback in, or make it needless.
    choices = [solution.passing(constraints[at].predicate), solution.passing(fallback.predicate)]
    if position == at:
        choices[solution.given_up is not None] = edited
    else:
        pool &= edited
    return solution.best_of(pool & choices[0]) or solution.best_of(pool & choices[1])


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
        case Not(Condition(_, op) as test) | (Condition(Constant(), op, FieldRef()) as test) if (
            op in ORDERINGS
        ):
            if bound_test := as_leaf(test, negated=test is not predicate).folded:
                yield from _looser(solution, bound_test, pool, least)
        case Condition(Constant() as bound, op, Arithmetic() | NamedNumber() as number):
            if mirrored := OPERATORS[op].mirrored:
                yield from _looser(solution, Condition(number, mirrored, bound), pool, least)
        case Condition(Arithmetic() | NamedNumber() as number, op, Constant()) if op in ORDERINGS:
            yield from _moved(predicate, _calculated(solution, number), pool, least)
        case Condition(FieldRef(field), op, Constant(value)) if value is not None:
            column, values = solution.engine.catalog.columns[field], as_list(value)
            if not isinstance(column, NumericColumn):
                if op in _WIDENABLE and values and not solution.passing(predicate):
                    # No item has it at all, so it is a slip, and not a wish to be widened.
                    yield from ((edit, 0.0) for edit in _respelt(field, op, value, column))
                    return
                others = [text for text, _ in common_values(column, pool)[:8]]
                yield from ((edit, 1.0) for edit in _wider(field, op, values, others))
            elif op in ORDERINGS:
                yield from _moved(predicate, column, pool, least)


def _calculated(solution: Solution, number: Operand) -> NumericColumn:
    return NumericColumn("number", solution.engine.ranks(number, solution.scope))


def _moved(
    test: Condition, column: NumericColumn, pool: ItemSet, least: int
) -> Iterator[tuple[Predicate, float]]:
    """A bound, moved just far enough to let `least` of the pool in."""
    numbers = column.numbers[pool.rows()]
    numbers = np.sort(numbers[~np.isnan(numbers)])
    if len(numbers) >= least:
        upper = test.op in ("<", "<=")
        bound = float(numbers[least - 1] if upper else numbers[-least])
        if not as_field(test.left) and len(repr(bound)) > _LONGEST_NUMBER:
            step = max(abs(bound), 1e-9) / 100
            bound = roundest(bound, bound + step) if upper else -roundest(-bound, step - bound)
        spread = float(np.nanmax(column.numbers) - np.nanmin(column.numbers)) or 1.0
        [written] = inputs_of(test.operands[1:]).literals
        distance = min(abs(bound - as_number(written)) / spread, 0.99)
        yield (
            Condition(test.left, "<=" if upper else ">=", Constant(column.decode(bound))),
            distance,
        )


def _respelt(
    field: str, op: Operator, value: Value, column: TextColumn | ListColumn
) -> Iterator[Condition]:
    known = list(column.vocabulary) if len(column.vocabulary) <= MOST_TO_GUESS_FROM else []
    entries = as_list(value)[:MOST_GUESSES]
    guesses = tuple(g.name for entry in entries if (g := nearest(str(entry), known)))
    if guesses:
        yield _test(field, op, guesses if isinstance(value, tuple) else guesses[0])


def _wider(
    field: str, op: Operator, values: tuple[Value, ...], others: list[str]
) -> Iterator[Condition]:
    entries = tuple(str(value) for value in values)
    if op in ORDERINGS:
        yield from (_test(field, "<=" if "<" in op else ">=", other) for other in others)
    elif op in _WIDENABLE:
        widened: Operator = "contains any" if op in CONTAINMENTS else "in"
        yield from (_test(field, widened, (*entries, other)) for other in others)
    elif len(entries) > 1:
        for gone in entries[:_MOST_DROPPED]:
            yield _test(field, op, tuple(e for e in entries if e != gone))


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
        case Condition(Arithmetic() | NamedNumber() as number, op, Constant()) if op in ORDERINGS:
            upper = op in ("<", "<=")
            if (
                bound := threshold(_calculated(solution, number), pool, upper, least, most)
            ) is not None:
                yield Condition(number, "<=" if upper else ">=", Constant(bound))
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
                having = op not in NEGATIVE
                if having and len(values := as_list(value)) > 1:
                    yield from (
                        _test(field, op, tuple(v for v in values if v != x)) for x in values
                    )
                for other in values_keeping(column, pool, having, least, most):
                    yield _test(field, op, (other,) if isinstance(value, tuple) else other)


def _new_tests(solution: Solution, least: int, most: int) -> Iterator[Predicate]:
    domain, pool = solution.engine.domain, solution.answers
    used = {name for c in solution.task.constraints for name in mentioned_fields(c.whole)}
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


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    start = math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
    for exponent in range(start, start - 12, -1):
        for step in (Decimal(10) ** exponent, Decimal(10) ** exponent / 2):
            candidate = float(math.ceil(Decimal(repr(low)) / step) * step)
            if low <= candidate < high:
                return candidate
    return low


def threshold(
    column: NumericColumn, pool: ItemSet, upper: bool, least: int, most: int
) -> Scalar | None:
    """A value for `<=` (if `upper`) or `>=` that keeps `least` to `most` of the pool, near half."""
    sign = 1 if upper else -1
    values = column.numbers[pool.rows()] * sign
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not len(distinct):
        return None
    kept: NDArray[np.int64] = np.append(0, np.cumsum(counts))
    fitting = np.flatnonzero((kept >= least) & (kept <= most))
    if not len(fitting):
        return None
    cut = int(fitting[np.abs(kept[fitting] - len(pool) / 2).argmin()])
    if cut == len(distinct):
        return column.decode(float(distinct[-1]) * sign)
    high = float(distinct[cut])
    if column.type == "date":
        day = (float(distinct[cut - 1]) if cut else high - 1) * sign
        return column.decode(day) if 1 <= day <= 3_652_059 else None
    low = float(distinct[cut - 1]) if cut else high - max(abs(high) / 10, 0.1)
    return column.decode(roundest(low, high) * sign + 0.0)


def common_values(column: TextColumn | ListColumn, pool: ItemSet) -> list[tuple[str, int]]:
    """The short values that the pool's items have, with about how many have each, most first."""
    taken = take_rows(column, pool.rows().astype(np.int32))
    assert not isinstance(taken, NumericColumn)
    codes = taken.codes
    distinct, counts = np.unique(codes[codes >= 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:500]
    found = ((column.vocabulary[int(distinct[i])], int(counts[i])) for i in order)
    return [(value, count) for value, count in found if len(value) <= _LONGEST_VALUE]


def values_keeping(
    column: TextColumn | ListColumn, pool: ItemSet, having: bool, least: int, most: int
) -> Iterator[str]:
    """Values such that about `least` to `most` of the pool have them, or else lack them."""
    fitting = [
        value
        for value, count in common_values(column, pool)
        if least <= (count if having else len(pool) - count) <= most
    ]
    yield from fitting[:_MOST_VALUES]


def minimal_conflict(engine: Engine, sets: Sequence[ItemSet]) -> list[int]:
    """Positions of sets that share no item, though they would if any one of them were left out.

    The sets as a whole must share none. One or two culprits are preferred to more.
    """
    positions = list(range(len(sets)))
    for size in (1, 2):
        for few in combinations(positions, size):
            if not engine.intersection(sets[i] for i in few):
                return list(few)
    for position in reversed(range(len(sets))):
        rest = [i for i in positions if i != position]
        if not engine.intersection(sets[i] for i in rest):
            positions = rest
    return positions


def minimal_correction(start: ItemSet, sets: Sequence[ItemSet]) -> tuple[list[int], ItemSet]:
    """Positions of sets that must all go for the others to leave part of `start`, and that part."""
    dropped = []
    for position, items in enumerate(sets):
        if narrowed := start & items:
            start = narrowed
        else:
            dropped.append(position)
    return dropped, start

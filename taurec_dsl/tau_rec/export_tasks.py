"""One task in τ-Rec's terms, proved by a plain scan to mean there what it means here."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

import numpy as np

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.evaluate import Scope, collation_of
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import (
    CONTAINMENTS,
    EMPTINESS,
    NEGATIVE,
    OPPOSITES,
    ORDERINGS,
    Operator,
    holds,
    mirrored_from_list,
)
from taurec_dsl.core.predicate import (
    Arithmetic,
    Condition,
    Defined,
    NamedNumber,
    Predicate,
    as_field,
    conditions,
    inputs,
    mentioned_fields,
)
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import (
    DEFAULT_PATIENCE,
    DEFAULT_TURNS,
    Constraint,
    Expect,
    Reveal,
    Task,
    derived_labels,
)
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.values import Value, as_list
from taurec_dsl.english.prose import join_words, some
from taurec_dsl.tau_rec.files import Unfit
from taurec_dsl.tau_rec.task_format import LABELS, Cells, PlainScan, RawConstraint, TaskFile
from taurec_dsl.tau_rec.tracks import MOVIES

_NEUTRAL_PERSONA = "You would like a movie to watch."
_LONGEST_ID_BYTES = 200
_MOST_CONSTRAINTS = 6

_ALTERNATIVES = {"==": "in", "in": "in", "contains": "contains_any", "contains_any": "contains_any"}


@dataclass
class ExportedTask:
    file: TaskFile
    faults: list[tuple[int | str, str]] = field(default_factory=list)
    """The faults, each with its line: a constraint's position, or a key of `CheckedTask.lines`."""


class TaskExporter:
    def __init__(self, world: World, columns: Mapping[str, Cells]) -> None:
        self.world = world
        self.scan = PlainScan(columns, len(world.catalog))

    def export(self, task: Task, flags: tuple[str, ...]) -> ExportedTask:
        faults: list[tuple[int | str, str]] = [*_setting_faults(task)]
        splitter, solution = Splitter(self.world, self.world.scope(task)), self.world.solve(task)
        constraints: list[tuple[Reveal, RawConstraint]] = []
        for position, constraint in enumerate(task.constraints):
            try:
                _check_additions(constraint)
                comparisons = splitter.split(constraint.predicate)
                _check_reveal(constraint, comparisons)
                self._verify(comparisons, solution.fitting[position])
                constraints += [(constraint.reveal, comparison) for comparison in comparisons]
            except Unfit as reason:
                faults.append((position, f"`{constraint.line}`: {reason}"))
        services = splitter.spellings(MOVIES.services, task.persona.services)
        about = _NEUTRAL_PERSONA if task.persona.about is None else task.persona.about
        persona = replace(task.persona, about=about, services=tuple(services))
        labels = {name: task.labels[name] for name in LABELS}
        file = TaskFile(task.id, tuple(constraints), persona, flags, task.impossible, labels)
        return ExportedTask(file, faults)

    def _verify(self, comparisons: list[RawConstraint], fitting: ItemSet) -> None:
        """Check the meaning on every item, as the user judges any offer by each constraint."""
        differs = np.logical_and.reduce([*map(self.scan.passing, comparisons)])
        differs[fitting.rows()] ^= True
        if odd := np.flatnonzero(differs).tolist():
            titles = some([quote(self.world.catalog.title_of(row)) for row in odd])
            raise Unfit(
                f"τ-Rec would judge {titles} the other way, as it finds substrings and takes "
                "blank text as a value"
            )


def _check_additions(constraint: Constraint) -> None:
    if constraint.best:
        raise Unfit("τ-Rec has no best-of wishes")
    if constraint.fallback:
        raise Unfit("τ-Rec has no fallbacks; write one bound, with no `else`")
    if constraint.since or constraint.until:
        raise Unfit("τ-Rec has no events, so a constraint holds from start to end")
    if inputs(constraint.predicate).others:
        raise Unfit("τ-Rec cannot read another item with `item(…)`; write the value out")
    operands = (operand for test in conditions(constraint.predicate) for operand in test.operands)
    if any(isinstance(operand, Arithmetic | NamedNumber) for operand in operands):
        raise Unfit("τ-Rec has no arithmetic; compare one field with a value")


def _check_reveal(constraint: Constraint, comparisons: list[RawConstraint]) -> None:
    if not comparisons:
        raise Unfit("for this user it tests nothing, which τ-Rec cannot write; remove it")
    fields = mentioned_fields(constraint.predicate)
    if constraint.reveal == "on_ask" and len(fields) > 1:
        raise Unfit(
            f"a question about {join_words((f'`{name}`' for name in fields), 'or')} reveals all "
            "of it, and in τ-Rec would reveal a part; write one `on_ask` line for each field"
        )


def _setting_faults(task: Task) -> Iterator[tuple[str, str]]:
    if any(mark in task.id for mark in "/\\\0") or len(task.id.encode()) > _LONGEST_ID_BYTES:
        yield "task", "τ-Rec puts a task's id in file names, and this one cannot go there"
    if task.events:
        yield "after", "τ-Rec has no events, which an `after` block is"
    for fact in task.persona.facts:
        yield f"fact {fact.name}", f"τ-Rec's users have no facts, and this one has `{fact.name}`"
    if task.turns != DEFAULT_TURNS:
        yield "turns", f"τ-Rec gives every task the same turns, {DEFAULT_TURNS} by default"
    # The default is a difference between the runners; any other limit is part of the task.
    if task.patience != DEFAULT_PATIENCE and task.patience < task.turns:
        yield "patience", "τ-Rec's user judges any number of offers, so `patience` cannot be set"


def cosmetics(task: Task) -> Iterator[str]:
    """What a task has that changes no score, and that τ-Rec has no place for."""
    if any(
        c.says or (isinstance(c.predicate, Defined) and c.predicate.says) for c in task.constraints
    ):
        yield "`says`"
    if any(constraint.hint for constraint in task.constraints):
        yield "`hint`"
    if any(constraint.cue for constraint in task.constraints):
        yield "`cue`"
    if task.expect != Expect() and not task.impossible:
        yield "`expect`"
    yield from (f"the label `{name}`" for name in task.labels if name not in LABELS)


def validator_objections(task: Task, file: TaskFile, matches: int) -> Iterator[str]:
    """What τ-Rec's `validate` would fault in a task that it runs and scores as we mean it."""
    if task.impossible:
        if matches:
            yield "being impossible only because of a policy"
        return
    if "transparency" in file.flags:
        yield "scoring `transparency` although there is an answer"
    count = len(file.constraints)
    by_count = derived_labels(task.constraints[:1] * count)["complexity"]
    if file.labels["complexity"] != by_count or not 1 <= count <= _MOST_CONSTRAINTS:
        yield "a `complexity` that is not that of the number of constraints written"


class Splitter:
    """Turns a task's predicates into τ-Rec's constraints, with its user's data as values."""

    def __init__(self, world: World, scope: Scope) -> None:
        self.world = world
        self.scope = scope

    def split(self, predicate: Predicate) -> list[RawConstraint]:
        return self._split(normal_form(predicate))

    def _split(self, form: NormalForm) -> list[RawConstraint]:
        if isinstance(form, Leaf):
            return self._condition(form.test, not form.negated)
        groups = [self._split(part) for part in form.parts]
        return [test for group in groups for test in group] if form.needs_all else _either(groups)

    def spellings(self, name: str, values: Iterable[Any], as_words: bool = False) -> list[Any]:
        """Each text in every way that the catalog spells it; one that it lacks stays as it is."""
        column = self.world.catalog.columns[name]
        if isinstance(column, NumericColumn) or name == self.world.domain.key:
            return list(values)
        found: list[str] = []
        for value in values:
            if as_words:
                words = r"\s+".join(map(re.escape, value.split()))
                pattern = re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)
                known = [match for text in column.vocabulary for match in pattern.findall(text)]
            else:
                known = [column.vocabulary[c] for c in column.codes_by_folded.get(fold(value), [])]
            found += dict.fromkeys(known or [value])
        return found

    def _condition(self, condition: Condition, wanted: bool) -> list[RawConstraint]:
        field, op, value = self._field_first(condition)
        if op == "is true":
            op, value = "==", True
        if op == "contains all" and not wanted:
            return _either([self._test(field, "excludes", entry) for entry in as_list(value)])
        op = op if wanted else OPPOSITES[op]
        if op in ORDERINGS and field.type == "text":
            collation = collation_of(condition, self.world.domain)
            op, value = "in", tuple(v for v in field.order if holds(op, v, value, collation))
        return self._test(field, op, value)

    def _field_first(self, condition: Condition) -> tuple[Field, Operator, Value]:
        read = inputs(condition)
        if fact := next((name for name in read.user if name in self.world.domain.fact), None):
            raise Unfit(f"τ-Rec's users have no facts, and this reads `user.{fact}`")
        if read.task:
            raise Unfit("τ-Rec's constraints cannot read `task.impossible`")
        if len(read.fields) != 1:
            raise Unfit("each of τ-Rec's constraints compares one field with a value")
        field, op = self.world.domain.field[read.fields[0]], condition.op
        if field.name not in MOVIES.fields:
            raise Unfit(f"τ-Rec's movies have no field `{field.name}`")
        if as_field(condition.left):
            return field, op, self.scope.value(condition.right, {})
        value = self.scope.value(condition.left, {})
        if isinstance(value, tuple) and (mirrored := mirrored_from_list(op, field.type)):
            return field, mirrored, value
        raise Unfit(f"τ-Rec has no `{op}` with the field on the right")

    def _test(self, field: Field, op: Operator, value: Value) -> list[RawConstraint]:
        name = field.name
        if op in EMPTINESS:
            if field.type not in ("list", "text", "date"):
                raise Unfit(f"τ-Rec has no test for a missing `{name}`")
            nothing: object = [] if field.type == "list" else ""
            return [RawConstraint(name, "==" if op == "is empty" else "!=", nothing)]
        if op in ORDERINGS:
            return _bound(field, op, value)
        if op == "contains all":
            return [c for entry in as_list(value) for c in self._test(field, "contains", entry)]
        as_words = field.type == "text" and op in CONTAINMENTS
        values = self.spellings(name, as_list(value), as_words)
        if op in NEGATIVE:
            return [
                RawConstraint(name, "not_contains" if op == "excludes" else "!=", v) for v in values
            ]
        if op in ("==", "contains") and len(values) == 1:
            return [RawConstraint(name, op, values[0])]
        return [_one_of(name, "in" if op in ("==", "in") else "contains_any", values)]


def _bound(field: Field, op: Operator, value: Any) -> list[RawConstraint]:
    """A bound as τ-Rec's constraints, which have only `<=` and `>=`."""
    name, closed, step = field.name, f"{op[0]}=", 1 if op[0] == ">" else -1
    if op == closed:
        return [RawConstraint(name, op, value)]
    if field.type == "date" and date.min.isoformat() < value < date.max.isoformat():
        return [
            RawConstraint(name, closed, (date.fromisoformat(value) + timedelta(step)).isoformat())
        ]
    if MOVIES.fields[name].whole:
        return [RawConstraint(name, closed, (math.floor if step > 0 else math.ceil)(value) + step)]
    return [RawConstraint(name, closed, value), RawConstraint(name, "!=", value)]


def _either(groups: list[list[RawConstraint]]) -> list[RawConstraint]:
    if len(groups) == 1:
        return groups[0]
    tests = [comparison for group in groups for comparison in group]
    fields = list(dict.fromkeys(test.field for test in tests))
    if len(fields) > 1:
        across = join_words(f"`{name}`" for name in fields)
        raise Unfit(f"τ-Rec has no `or` across fields, here {across}")
    ops = {_ALTERNATIVES.get(test.op) if test.value != [] else None for test in tests}
    if len(ops) != 1 or (op := ops.pop()) is None or any(len(group) != 1 for group in groups):
        raise Unfit("τ-Rec has no `or`, but for one of several values of a field")
    values = [v for test in tests for v in (test.value if test.op == op else [test.value])]
    return [_one_of(fields[0], op, list(dict.fromkeys(values)))]


def _one_of(field: str, op: str, values: list[Any]) -> RawConstraint:
    if all(isinstance(value, str) for value in values):
        return RawConstraint(field, op, values)
    if len(set(values)) > 1:
        raise Unfit(f"τ-Rec's lists hold only text, so `{field}` cannot be one of several values")
    return RawConstraint(field, "==", values[0])

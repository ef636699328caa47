"""From a predicate to τ-Rec's comparisons, all of which must hold, or the reason there are none."""

import math
import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from taurec_dsl.catalog.columns import NumericColumn
from taurec_dsl.interop.files import Unfit
from taurec_dsl.interop.task_format import Comparison
from taurec_dsl.interop.tracks import MOVIES
from taurec_dsl.model.domain import Field
from taurec_dsl.model.predicate import (
    MIRRORED,
    OPPOSITES,
    ORDERINGS,
    AllOf,
    Condition,
    Defined,
    FieldRef,
    Not,
    Operator,
    Predicate,
    TaskRef,
    UserRef,
    Value,
    as_list,
    parts,
)
from taurec_dsl.model.text import fold, join_words
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.suite import World
from taurec_dsl.semantics.values import collation_of, holds

_MIRRORED_FROM_LIST: dict[Operator, tuple[Operator, Operator]] = {
    # The list is on the left; then for a field with one value, and for one with several.
    "contains": ("in", "contains any"),
    "contains any": ("in", "contains any"),
    "excludes": ("not in", "excludes"),
}
_ALTERNATIVES = {"==": "in", "in": "in", "contains": "contains_any", "contains_any": "contains_any"}


class Splitter:
    """For one task's user, whose services and history are written out as values."""

    def __init__(self, world: World, scope: Scope) -> None:
        self.world = world
        self.scope = scope

    def split(self, predicate: Predicate, wanted: bool = True) -> list[Comparison]:
        if isinstance(predicate, Condition):
            return self._condition(predicate, wanted)
        if isinstance(predicate, Not):
            return self.split(predicate.negated, not wanted)
        if isinstance(predicate, Defined):
            return self.split(predicate.body, wanted)
        groups = [self.split(part, wanted) for part in parts(predicate)]
        if isinstance(predicate, AllOf) == wanted:
            return [comparison for group in groups for comparison in group]
        return _either(groups)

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

    def _condition(self, condition: Condition, wanted: bool) -> list[Comparison]:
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
        for operand in condition.operands:
            if isinstance(operand, UserRef) and operand.user in self.world.domain.fact:
                raise Unfit(f"τ-Rec's users have no facts, and this reads `user.{operand.user}`")
            if isinstance(operand, TaskRef):
                raise Unfit("τ-Rec's constraints cannot read `task.impossible`")
        names = [o.field for o in condition.operands if isinstance(o, FieldRef)]
        if len(names) != 1:
            raise Unfit("each of τ-Rec's constraints compares one field with a value")
        if names[0] not in MOVIES.fields:
            raise Unfit(f"τ-Rec's movies have no field `{names[0]}`")
        field, op = self.world.domain.field[names[0]], condition.op
        if isinstance(condition.left, FieldRef):
            return field, op, self.scope.value(condition.right, {})
        value = self.scope.value(condition.left, {})
        if isinstance(value, tuple) and op in _MIRRORED_FROM_LIST:
            return field, _MIRRORED_FROM_LIST[op][field.type == "list"], value
        if op not in MIRRORED:
            raise Unfit(f"τ-Rec has no `{op}` with the field on the right")
        return field, MIRRORED[op], value

    def _test(self, field: Field, op: Operator, value: Value) -> list[Comparison]:
        name = field.name
        if op in ("is empty", "is not empty"):
            if field.type not in ("list", "text", "date"):
                raise Unfit(f"τ-Rec has no test for a missing `{name}`")
            nothing: object = [] if field.type == "list" else ""
            return [Comparison(name, "==" if op == "is empty" else "!=", nothing)]
        if op in ORDERINGS:
            return _bound(field, op, value)
        if op == "contains all":
            return [c for entry in as_list(value) for c in self._test(field, "contains", entry)]
        as_words = field.type == "text" and op.startswith(("contains", "excludes"))
        values = self.spellings(name, as_list(value), as_words)
        if op in ("!=", "not in", "excludes"):
            return [
                Comparison(name, "not_contains" if op == "excludes" else "!=", v) for v in values
            ]
        if op in ("==", "contains") and len(values) == 1:
            return [Comparison(name, op, values[0])]
        return [_one_of(name, "in" if op in ("==", "in") else "contains_any", values)]


def _bound(field: Field, op: Operator, value: Any) -> list[Comparison]:
    """τ-Rec has only `<=` and `>=`."""
    name, closed, step = field.name, f"{op[0]}=", 1 if op[0] == ">" else -1
    if op == closed:
        return [Comparison(name, op, value)]
    if field.type == "date" and date.min.isoformat() < value < date.max.isoformat():
        return [Comparison(name, closed, (date.fromisoformat(value) + timedelta(step)).isoformat())]
    if MOVIES.fields[name].whole:
        return [Comparison(name, closed, (math.floor if step > 0 else math.ceil)(value) + step)]
    return [Comparison(name, closed, value), Comparison(name, "!=", value)]


def _either(groups: list[list[Comparison]]) -> list[Comparison]:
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


def _one_of(field: str, op: str, values: list[Any]) -> Comparison:
    if all(isinstance(value, str) for value in values):
        return Comparison(field, op, values)
    if len(set(values)) > 1:
        raise Unfit(f"τ-Rec's lists hold only text, so `{field}` cannot be one of several values")
    return Comparison(field, "==", values[0])

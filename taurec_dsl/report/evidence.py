"""The values behind a lost trial's verdict: its pick's, beside those of an answer."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.policy import Policy
from taurec_dsl.core.predicate import (
    Arithmetic,
    FieldRef,
    NamedNumber,
    Operand,
    Predicate,
    UserRef,
    conditions,
    inputs_of,
)
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Constraint
from taurec_dsl.core.text import quote, shortened
from taurec_dsl.core.trace import Score, Trace, UserMessage
from taurec_dsl.core.values import Value, is_missing
from taurec_dsl.env.reward import UNMET_REQUIRE

_LONGEST_VALUE = 300

_Items: TypeAlias = list[Mapping[str, Value] | None]
_Row: TypeAlias = list[str | None]
"""A name and each item's value; or a name and one value, which is not an item's."""


def evidence(world: World, solution: Solution, trace: Trace, score: Score) -> dict[str, Any]:
    """What a page needs to explain a loss. `solution` is of the stage in which the trial ended."""
    catalog, scope, answers = solution.engine.catalog, solution.scope, solution.answers
    pick = None if trace.pick is None else catalog.row_of(trace.pick)
    messages = (event for event in trace.events if isinstance(event, UserMessage))
    offered = (catalog.row_of(item_id) for message in messages for item_id in message.offered)
    near = [row for row in offered if row is not None and row in answers]
    # Where only a duty was missed, the pick is itself an answer.
    missed = [] if pick is not None and pick in answers else near or answers.first(1)
    rows = [pick, missed[0] if missed else None]
    items: _Items = [None if row is None else catalog.item(row) for row in rows]
    broken = [world.policies[name] for name in score.violations if name in world.policies]
    unmet = {
        policy.name for policy in broken for why in score.reasons if _is_unmet(why, policy.name)
    }
    policies = {p.name: _of_policy(p, p.name in unmet, items, scope) for p in broken}
    is_sole_pick = len({decision.item_id for decision in trace.decisions} - {None}) == 1
    return {
        "reasons": [_spelt_out(why, policies if is_sole_pick else {}) for why in score.reasons],
        "items": [None if r is None else (catalog.title_of(r), catalog.id_of(r)) for r in rows],
        "isBest": solution.wish is not None,
        "wasOffered": bool(near),
        "answers": len(answers),
        "constraints": {
            i: _of_constraint(c, items, scope) for i, c in solution.constraints.items()
        },
        "policies": [(rows, name in unmet) for name, rows in policies.items()],
    }


def _is_unmet(reason: str, policy: str) -> bool:
    return reason.startswith(f"broke `{policy}`: ") and reason.endswith(UNMET_REQUIRE)


def _spelt_out(reason: str, policies: dict[str, list[_Row]]) -> str:
    """A reason that gives the pick's values where the stored one only names a `require`."""
    for name, rows in policies.items():
        if _is_unmet(reason, name):
            values = "".join(f"; `{row[0]}` is {row[1]}" for row in rows)
            return f"{reason.removesuffix(UNMET_REQUIRE)}is ruled out{values}"
    return reason


def _of_policy(policy: Policy, is_unmet: bool, items: _Items, scope: Scope) -> list[_Row]:
    """The values that made it apply; and those of its `require`, if that was what it broke."""
    return _values(_operands(policy.require if is_unmet else None, policy.when), items, scope)


def _of_constraint(constraint: Constraint, items: _Items, scope: Scope) -> list[_Row]:
    rows = _values(_operands(constraint.subject), items, scope)
    if (best := constraint.best) and isinstance(best.of, Arithmetic):
        rows.append(_row(constraint.text.partition(" ")[2], best.of, items, scope))
    return rows


def _operands(*predicates: Predicate | None) -> list[Operand]:
    tests = (test for predicate in filter(None, predicates) for test in conditions(predicate))
    return [operand for test in tests for operand in test.operands]


def _values(operands: list[Operand], items: _Items, scope: Scope) -> list[_Row]:
    read = inputs_of(operands)
    named: Iterable[tuple[str, Operand]] = [
        *((operand.define, operand) for operand in operands if isinstance(operand, NamedNumber)),
        *((name, FieldRef(name)) for name in read.fields),
        *((f"user.{name}", UserRef(name)) for name in read.user),
        *((f"item({quote(other.item)}).{other.its}", other) for other in read.others),
    ]
    return [_row(name, operand, items, scope) for name, operand in dict(named).items()]


def _row(name: str, operand: Operand, items: _Items, scope: Scope) -> _Row:
    if not inputs_of([operand]).fields:
        return [name, _shown(scope.value(operand, {}))]
    return [name, *(None if item is None else _shown(scope.value(operand, item)) for item in items)]


def _shown(value: Value) -> str:
    if is_missing(value) or value == ():
        return "(none)" if value == () else "(missing)"
    if isinstance(value, tuple):
        return shortened(", ".join(map(_shown, value)), _LONGEST_VALUE)
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value).lower() if isinstance(value, bool) else shortened(str(value), _LONGEST_VALUE)

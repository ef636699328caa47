"""What a calculation implies about single fields, which are all that a filter or a sort takes."""

from fractions import Fraction
from typing import Any, NamedTuple

from taurec_dsl.core.arithmetic import as_ratio, exactly
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import OPERATORS, ORDERINGS
from taurec_dsl.core.predicate import (
    Arithmetic,
    Condition,
    NamedNumber,
    Operand,
    as_field,
    inputs_of,
)
from taurec_dsl.core.task import Best
from taurec_dsl.env.user.topics import measure_of


class _Line(NamedTuple):
    """A number as a constant, plus each field times its weight."""

    constant: Fraction
    weights: dict[str, Fraction]

    def only_adds_to(self, name: str, sign: int, scope: Scope) -> bool:
        """Whether the other fields can only raise it, or lower it if `sign` is -1.

        That takes knowing that a cost, a length or the like is never below zero.
        """
        others = ((scope.domain.field[n], w) for n, w in self.weights.items() if n != name)
        return all(w * sign >= 0 and measure_of(f).get("better") == "less" for f, w in others)


def _is_linear(operand: Operand) -> bool:
    if isinstance(operand, NamedNumber):
        return _is_linear(operand.number)
    if not isinstance(operand, Arithmetic):
        return True
    first, second = (bool(inputs_of([side]).fields) for side in (operand.first, operand.second))
    is_curved = {"*": first and second, "/": second}.get(operand.sign)
    return not is_curved and _is_linear(operand.first) and _is_linear(operand.second)


def _line(operand: Operand, scope: Scope) -> _Line | None:
    zeros = dict.fromkeys(inputs_of([operand]).fields, 0)

    def at(item: dict[str, int]) -> Any:
        numerator, denominator = exactly(operand, lambda term: as_ratio(scope.value(term, item)))
        return Fraction(numerator, denominator) if denominator else None

    if not _is_linear(operand) or (constant := at(zeros)) is None:
        return None
    return _Line(constant, {name: at({**zeros, name: 1}) - constant for name in zeros})


def implied_bounds(test: Condition, scope: Scope) -> tuple[list[dict[str, Any]], bool]:
    """Filters that every item which passes a test meets, and whether no other item does."""
    is_sum = any(isinstance(side, Arithmetic | NamedNumber) for side in test.operands)
    if not (is_sum and test.op in ORDERINGS and test.right):
        return [], False
    if (line := _line(Arithmetic(test.left, "-", test.right), scope)) is None:
        return [], False
    filters = [
        {
            "field": name,
            "operator": test.op if weight > 0 else OPERATORS[test.op].mirrored,
            "value": float(bound),
        }
        for name, weight in line.weights.items()
        if weight and line.only_adds_to(name, 1 if "<" in test.op else -1, scope)
        if abs(bound := -line.constant / weight) < 2**53
    ]
    return filters, len(filters) == len(line.weights) == 1


def sort_for(wish: Best, scope: Scope) -> dict[str, Any]:
    """The sort under which an item, with its other fields at zero, is as good as any later one."""
    if name := as_field(wish.of):
        return {"sort": name, "descending": wish.highest}
    if line := _line(wish.of, scope):
        for name, weight in sorted(line.weights.items(), key=lambda entry: -abs(entry[1])):
            if weight and line.only_adds_to(name, -1 if wish.highest else 1, scope):
                return {"sort": name, "descending": wish.highest == (weight > 0)}
    return {}

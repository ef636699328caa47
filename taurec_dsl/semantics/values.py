"""What each operator means for two known values. None, as a result, is unknown."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from taurec_dsl.model.domain import Domain
from taurec_dsl.model.predicate import (
    ORDERINGS,
    Condition,
    FieldRef,
    Operator,
    Scalar,
    UserRef,
    Value,
    as_list,
)
from taurec_dsl.model.text import fold, has_words

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True, slots=True)
class Collation:
    """How one condition compares text."""

    exact: bool = False
    order: tuple[str, ...] = ()

    def key(self, value: Scalar) -> Scalar:
        return fold(value) if isinstance(value, str) and not self.exact else value

    def rank(self, value: Value) -> Value:
        """None for text that the field's `order` leaves out."""
        if not self.order or not isinstance(value, str):
            return value
        key = self.key(value)
        return next((i for i, text in enumerate(self.order) if self.key(text) == key), None)


_PLAIN = Collation()
_EXACT = Collation(exact=True)


def collation_of(condition: Condition, domain: Domain) -> Collation:
    for operand in condition.operands:
        if isinstance(operand, FieldRef):
            if operand.field == domain.key:
                return _EXACT
            if order := domain.field[operand.field].order:
                return Collation(order=order)
        elif isinstance(operand, UserRef) and operand.user == "history":
            return _EXACT
    return _PLAIN


def is_missing(value: Value) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def holds(op: Operator, left: Value, right: Value, collation: Collation = _PLAIN) -> bool | None:
    if op in ("is empty", "is not empty"):
        return (is_missing(left) or left == ()) == (op == "is empty")
    if is_missing(left):
        return None
    if op == "is true":
        return left is True
    if is_missing(right):
        return None
    if op in ORDERINGS:
        first, second = collation.rank(left), collation.rank(right)
        return None if first is None or second is None else bool(COMPARISONS[op](first, second))
    have = {collation.key(value) for value in as_list(left)}
    wanted = [collation.key(value) for value in as_list(right)]
    if isinstance(left, str) and op.startswith(("contains", "excludes")):
        found = [has_words(str(collation.key(left)), str(phrase)) for phrase in wanted]
    else:
        found = [value in have for value in wanted]
    if op == "contains all":
        return all(found)
    return any(found) != (op in ("!=", "not in", "excludes"))

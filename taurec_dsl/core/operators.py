"""The language's operators: one table of their properties, and what each means for two values."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from taurec_dsl.core.text import has_words
from taurec_dsl.core.values import FOLDED, Collation, Value, as_list, is_missing

Operator: TypeAlias = Literal[
    "==",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "in",
    "not in",
    "contains",
    "contains any",
    "contains all",
    "excludes",
    "is empty",
    "is not empty",
    "is true",
]
ORDERINGS = ("<", "<=", ">", ">=")
OPPOSITES: dict[Operator, Operator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "in": "not in",
    "not in": "in",
    "contains": "excludes",
    "contains any": "excludes",
    "excludes": "contains any",
    "is empty": "is not empty",
    "is not empty": "is empty",
}
"""The operator that is true where this one is false. Both are unknown in the same places."""
MIRRORED: dict[Operator, Operator] = {
    "==": "==",
    "!=": "!=",
    "<": ">",
    "<=": ">=",
    ">": "<",
    ">=": "<=",
    "in": "contains",
    "not in": "excludes",
}
"""The operator that means the same when a value and a field change sides."""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def holds(op: Operator, left: Value, right: Value, collation: Collation = FOLDED) -> bool | None:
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

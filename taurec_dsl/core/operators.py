"""The language's operators: one table of their properties, and what each means for two values."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal, NamedTuple, TypeAlias

from taurec_dsl.core.text import has_words
from taurec_dsl.core.values import FOLDED, Collation, FieldType, Value, as_list, is_missing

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


class _Row(NamedTuple):
    family: Literal["equality", "ordering", "containment", "emptiness", "flag"]
    types: tuple[FieldType, ...]
    """The types of field that it is offered for. Text with an `order` also gets the orderings."""
    opposite: Operator | None = None
    """The operator that is true where this one is false. Both are unknown in the same places."""
    mirrored: Operator | None = None
    """The operator that means the same when a value and a field change sides."""
    negative: bool = False
    takes_list: bool = False


_RANKED: tuple[FieldType, ...] = ("number", "date")
_SINGLE: tuple[FieldType, ...] = (*_RANKED, "text")
_SEVERAL: tuple[FieldType, ...] = ("text", "list")
_ANY: tuple[FieldType, ...] = (*_SINGLE, "bool", "list")

OPERATORS: dict[Operator, _Row] = {
    "==": _Row("equality", (*_SINGLE, "bool"), "!=", "=="),
    "!=": _Row("equality", (*_SINGLE, "bool"), "==", "!=", negative=True),
    "in": _Row("equality", _SINGLE, "not in", "contains", takes_list=True),
    "not in": _Row("equality", _SINGLE, "in", "excludes", negative=True, takes_list=True),
    "<": _Row("ordering", _RANKED, ">=", ">"),
    "<=": _Row("ordering", _RANKED, ">", ">="),
    ">": _Row("ordering", _RANKED, "<=", "<"),
    ">=": _Row("ordering", _RANKED, "<", "<="),
    "contains": _Row("containment", _SEVERAL, "excludes"),
    "contains any": _Row("containment", _SEVERAL, "excludes", takes_list=True),
    "contains all": _Row("containment", _SEVERAL, takes_list=True),
    "excludes": _Row("containment", _SEVERAL, "contains any", negative=True, takes_list=True),
    "is empty": _Row("emptiness", _ANY, "is not empty"),
    "is not empty": _Row("emptiness", _ANY, "is empty", negative=True),
    "is true": _Row("flag", ()),
}


def _those(wanted: Callable[[_Row], object]) -> tuple[Operator, ...]:
    return tuple(op for op, row in OPERATORS.items() if wanted(row))


WRITTEN_OPERATORS = _those(lambda row: row.types)
ORDERINGS = _those(lambda row: row.family == "ordering")
CONTAINMENTS = _those(lambda row: row.family == "containment")
EMPTINESS = _those(lambda row: row.family == "emptiness")
NEGATIVE = _those(lambda row: row.negative)
TAKING_LISTS = _those(lambda row: row.takes_list)
ASKING = _those(lambda row: row.family in ("equality", "containment") and not row.negative)
"""The operators that name values which an item should have."""
OPPOSITES = {op: row.opposite for op, row in OPERATORS.items() if row.opposite}

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@cache
def operators_for(field_type: str, ordered: bool = False) -> tuple[Operator, ...]:
    return (*_those(lambda row: field_type in row.types), *(ORDERINGS if ordered else ()))


def mirrored_from_list(op: Operator, field_type: FieldType) -> Operator | None:
    """The containment `LIST op field` as an operator with the field first, if there is one."""
    if op == "contains all":
        return None
    positive: Operator = "contains any" if field_type == "list" else "in"
    return OPPOSITES[positive] if op in NEGATIVE else positive


def holds(op: Operator, left: Value, right: Value, collation: Collation = FOLDED) -> bool | None:
    """Whether `left op right` is true; None if that is unknown."""
    if op in EMPTINESS:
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
    wanted = map(collation.key, as_list(right))
    if isinstance(left, str) and op in CONTAINMENTS:
        found = map(partial(has_words, str(collation.key(left))), map(str, wanted))
    else:
        found = map({*map(collation.key, as_list(left))}.__contains__, wanted)
    return all(found) if op == "contains all" else any(found) != (op in NEGATIVE)

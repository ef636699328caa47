"""Turning what is wanted into filters and search words."""

from collections.abc import Iterable
from itertools import product
from typing import Any, TypeAlias

from taurec_dsl.model.domain import Domain
from taurec_dsl.model.predicate import (
    MIRRORED,
    OPPOSITES,
    AllOf,
    Condition,
    FieldRef,
    Not,
    Predicate,
    as_list,
    parts,
)
from taurec_dsl.runner.filters import MAX_FILTERS, MAX_VALUES
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.values import is_missing

Filters: TypeAlias = list[dict[str, Any]]

_MAX_ALTERNATIVES = 8
_NAMING = ("==", "in", "contains", "contains any", "contains all")


def alternatives(predicate: Predicate, scope: Scope, wanted: bool = True) -> list[Filters]:
    """Sets of filters that together find every item that fits, and perhaps some that do not."""
    if isinstance(predicate, Condition):
        return [_as_filters(predicate, scope, wanted)]
    if isinstance(predicate, Not):
        return alternatives(predicate.negated, scope, not wanted)
    choices = [alternatives(part, scope, wanted) for part in parts(predicate)]
    if isinstance(predicate, AllOf) != wanted:
        either = [filters for choice in choices for filters in choice]
        return either if all(either) and len(either) <= _MAX_ALTERNATIVES else [[]]
    combined: list[Filters] = [[]]
    for choice in choices:
        if len(combined) * len(choice) <= _MAX_ALTERNATIVES:
            combined = [
                (first + second)[:MAX_FILTERS] for first, second in product(combined, choice)
            ]
    return combined


def _as_filters(condition: Condition, scope: Scope, wanted: bool) -> Filters:
    left, op, right = condition.left, condition.op, condition.right
    if isinstance(right, FieldRef) and op in MIRRORED:
        left, op, right = right, MIRRORED[op], left
    if not isinstance(left, FieldRef) or isinstance(right, FieldRef):
        return []
    if op == "is true":
        return [{"field": left.field, "operator": "==", "value": wanted}]
    operator = op if wanted else OPPOSITES.get(op)
    if right is None:
        return [{"field": left.field, "operator": operator}]
    value = scope.value(right, {})
    if operator is None or is_missing(value) or not 0 < len(as_list(value)) <= MAX_VALUES:
        return []
    sent = list(value) if isinstance(value, tuple) else value
    return [{"field": left.field, "operator": operator, "value": sent}]


def search_words(filters: Iterable[dict[str, Any]], domain: Domain) -> list[str]:
    """The values that a fitting item has in the fields that are searched."""
    return [
        str(entry)
        for each in filters
        if each["field"] in domain.search and each["operator"] in _NAMING
        for entry in (each["value"] if isinstance(each["value"], list) else [each["value"]])
    ]

"""A predicate as filters for `filter_catalog`, and as words for `search_catalog`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.normal_form import Leaf, NormalForm, leaves, normal_form
from taurec_dsl.core.operators import ASKING, NEGATIVE
from taurec_dsl.core.predicate import Predicate, as_constant, as_field, inputs
from taurec_dsl.core.values import as_list, is_missing
from taurec_dsl.env.protocol import ToolCall
from taurec_dsl.env.tool_arguments import MAX_FILTERS, MAX_VALUES

Filters: TypeAlias = list[dict[str, Any]]

_MAX_ALTERNATIVES = 8
_COMMON_QUERY = "the a of and in with"


class Alternatives(NamedTuple):
    """Sets of filters that together find every item that fits."""

    choices: list[Filters]
    are_exact: bool
    """Whether they find no other item."""


_EVERYTHING = Alternatives([[]], False)


def alternatives(form: NormalForm, scope: Scope) -> Alternatives:
    if isinstance(form, Leaf):
        return _of_test(form, scope)
    parts = [alternatives(part, scope) for part in form.parts]
    if form.needs_all:
        return all_of(parts)
    either = [filters for part in parts for filters in part.choices]
    fits = all(either) and len(either) <= _MAX_ALTERNATIVES
    return Alternatives(either, all(part.are_exact for part in parts)) if fits else _EVERYTHING


def all_of(parts: Sequence[Alternatives]) -> Alternatives:
    are_exact = all(part.are_exact for part in parts)
    combined: list[Filters] = [[]]
    for choices, _ in parts:
        longer = [first + second for first, second in product(combined, choices)]
        if len(longer) <= _MAX_ALTERNATIVES and max(map(len, longer), default=0) <= MAX_FILTERS:
            combined = longer
        else:
            are_exact = False
    return Alternatives(combined, are_exact)


def _of_test(leaf: Leaf, scope: Scope) -> Alternatives:
    field, test = leaf.field, leaf.folded
    if field and leaf.test.op == "is true":
        return Alternatives([[{"field": field, "operator": "==", "value": not leaf.negated}]], True)
    if field is None and test and not all(as_field(o) or as_constant(o) for o in test.operands):
        from taurec_dsl.env.search.solving import implied_bounds

        bounds, are_exact = implied_bounds(test, scope)
        return Alternatives([bounds], are_exact)
    if field is None or test is None:
        return _EVERYTHING
    if test.right is None:
        return Alternatives([[{"field": field, "operator": test.op}]], True)
    value = scope.value(test.right, {})
    if value == () and test.op in NEGATIVE and field == scope.domain.key:
        return Alternatives([[]], True)
    if is_missing(value) or not 0 < len(as_list(value)) <= MAX_VALUES:
        return _EVERYTHING
    sent = list(value) if isinstance(value, tuple) else value
    return Alternatives([[{"field": field, "operator": test.op, "value": sent}]], True)


def search_call(query: str) -> ToolCall:
    return ToolCall("search_catalog", {"query": query})


def searches_for(
    wishes: Iterable[Predicate], needed: Predicate, filters: Alternatives, scope: Scope
) -> tuple[str, tuple[ToolCall, ...]]:
    """All the words that are wanted, and the searches to start with, the likeliest first."""
    # Sorted, so that the search does not depend on the order in which wishes were heard.
    words = sorted(sorted(search_words(choice, scope.domain)) for choice in filters.choices)
    single = list(dict.fromkeys(word for each in words for word in each))
    queries = [query_for(wishes, scope), *map(" ".join, words), *single]
    queries.append(f"{scope.domain.noun} {_COMMON_QUERY}")
    # Even what is not wanted finds items, whose other values lead on.
    queries += sorted(v for v in inputs(needed).literals if isinstance(v, str))
    return " ".join(single), tuple(map(search_call, filter(None, dict.fromkeys(queries))))


def search_words(filters: Iterable[dict[str, Any]], domain: Domain) -> list[str]:
    """The values that a fitting item has in the fields that are searched."""
    return [
        str(entry)
        for each in filters
        if each["field"] in domain.search and each["operator"] in ASKING
        for entry in (each["value"] if isinstance(each["value"], list) else [each["value"]])
    ]


def query_for(wishes: Iterable[Predicate], scope: Scope) -> str:
    """The plainest search for some wishes: all the text values that they ask for."""
    return " ".join(dict.fromkeys(_values_asked_for(wishes, scope)))


def _values_asked_for(wishes: Iterable[Predicate], scope: Scope) -> Iterator[str]:
    for leaf in (leaf for predicate in wishes for leaf in leaves(normal_form(predicate))):
        if (test := leaf.folded) is None or test.op not in ASKING:
            continue
        fields = inputs(test).fields
        if len(fields) == 1 and scope.domain.field[fields[0]].type in ("text", "list"):
            values = (scope.value(operand, {}) for operand in test.operands)
            yield from (str(entry) for value in values for entry in as_list(value))

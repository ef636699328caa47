"""`filter_catalog`: reading an agent's filters, and finding the page that they ask for."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from taurec_dsl.core.catalog import ListColumn, NumericColumn
from taurec_dsl.core.domain import PAGE_SIZE, Domain, Field
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import (
    ASKING,
    CONTAINMENTS,
    EMPTINESS,
    ORDERINGS,
    TAKING_LISTS,
    Operator,
)
from taurec_dsl.core.predicate import AllOf, Condition, Constant, FieldRef, inputs
from taurec_dsl.core.ranking import in_order, shortfalls
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Best
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.values import Value
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.tool_arguments import (
    MAX_FILTERS,
    MAX_VALUES,
    ArgumentError,
    as_entries,
    excerpt,
    read_value,
)

_CACHED_FILTERS = 2048
_MAX_NAMES_TO_SUGGEST_FROM = 20_000
_SPELLINGS = {"=": "==", "<>": "!=", "not contains": "excludes"}
_KEYS = ("field", "operator", "value")

_Summarize: TypeAlias = Callable[[list[int], str], list[dict[str, Any]]]
"""Gives the summaries of some rows, each with one more field."""


class Query(NamedTuple):
    conditions: tuple[Condition, ...]
    offset: int
    sort: str
    descending: bool

    def page(self, world: World, summarize: _Summarize) -> tuple[dict[str, Any], list[int]]:
        """The tool's answer, and the rows that it shows."""
        total, rows = self._found(world)
        page: dict[str, Any] = {"total": total, "items": summarize(rows, self.sort)}
        if self.offset + PAGE_SIZE < total:
            page["next_offset"] = self.offset + PAGE_SIZE
        if not total and (notes := list(self._unknown_values(world))):
            page["notes"] = notes[:5]
        return page, rows

    def _found(self, world: World) -> tuple[int, list[int]]:
        """How many items pass, and the rows of this page."""
        scope, end = Scope(world.domain), self.offset + PAGE_SIZE
        found = world.engine.passing(AllOf(self.conditions), scope)
        if not self.sort:
            return len(found), found.first(min(end, len(found)))[self.offset :]
        numbers = shortfalls(world.engine, Best(FieldRef(self.sort), self.descending), scope)
        return len(found), in_order(found, numbers, end)[self.offset :]

    def _unknown_values(self, world: World) -> Iterator[str]:
        """Why nothing matched, where the reason is a value that the catalog spells otherwise."""
        for condition in self.conditions:
            read = inputs(condition)
            [name] = read.fields
            column = world.catalog.columns[name]
            if isinstance(column, NumericColumn) or condition.op not in ASKING:
                continue
            as_words = condition.op in CONTAINMENTS and not isinstance(column, ListColumn)
            if as_words or len(column.vocabulary) > _MAX_NAMES_TO_SUGGEST_FROM:
                continue
            for text in map(str, read.literals):
                if fold(text) not in column.codes_by_folded:
                    hint = did_you_mean(text[:80], column.vocabulary)
                    yield f"no {world.domain.noun} has {excerpt(text)} as `{name}`{hint}"


def read_query(
    domain: Domain, filters: Sequence[Mapping[str, Any]], offset: int, sort: str, descending: bool
) -> Query:
    conditions, sort = _read_filters(domain, filters), sort.strip()
    if sort and _named_field(domain, sort).type == "list":
        raise ArgumentError(f"`{sort}` is a list, which has no order to sort by")
    if descending and not sort:
        raise ArgumentError("`descending` needs `sort`, the field to sort by")
    return Query(conditions, offset, sort, descending)


def _read_filters(domain: Domain, filters: Sequence[Mapping[str, Any]]) -> tuple[Condition, ...]:
    if len(filters) > MAX_FILTERS:
        raise ArgumentError(f"give at most {MAX_FILTERS} filters, not {len(filters)}")
    read = []
    for number, entry in enumerate(filters, 1):
        try:
            read.append(_read_filter(domain, json.dumps(entry)))
        except ArgumentError as error:
            raise ArgumentError(f"filter {number}: {error}") from None
    return tuple(read)


@lru_cache(_CACHED_FILTERS)
def _read_filter(domain: Domain, text: str) -> Condition:
    """One filter, from its JSON. Agents repeat most of their filters from call to call."""
    entry = json.loads(text)
    if "field" not in entry or "operator" not in entry or any(key not in _KEYS for key in entry):
        raise ArgumentError(f"its keys must be `field`, `operator` and `value`: {excerpt(entry)}")
    name = read_value("text", entry["field"], "field")
    field = _named_field(domain, name)
    operator = _read_operator(field, read_value("text", entry["operator"], "operator"))
    if operator in EMPTINESS:
        return Condition(FieldRef(name), operator)
    return Condition(FieldRef(name), operator, Constant(_read(field, operator, entry.get("value"))))


def _named_field(domain: Domain, name: str) -> Field:
    if name not in domain.field:
        fields = join_words(f"`{known}`" for known in domain.field)
        hint = did_you_mean(name[:80], domain.field) or f"; the fields are {fields}"
        raise ArgumentError(f"there is no field {excerpt(name)}{hint}")
    return domain.field[name]


def _read_operator(field: Field, given: str) -> Operator:
    spelling = " ".join(given.lower().replace("_", " ").split())
    for operator in field.operators:
        if operator == _SPELLINGS.get(spelling, spelling):
            return operator
    usable = join_words((f"`{operator}`" for operator in field.operators), "or")
    raise ArgumentError(
        f"`{field.name}` is a {field.type} field: use {usable}, not {excerpt(given)}"
    )


def _read(field: Field, operator: Operator, value: object) -> Value:
    kind = "text" if field.type == "list" else field.type
    entries = [] if value is None else as_entries(value)
    if not entries or any(isinstance(entry, str) and not entry.strip() for entry in entries):
        raise ArgumentError(f"`{operator}` needs a `value`; `is empty` finds missing ones")
    if len(entries) > MAX_VALUES:
        raise ArgumentError(f"give at most {MAX_VALUES} values, not {len(entries)}")
    values = tuple(read_value(kind, entry, field.name) for entry in entries)
    if operator in TAKING_LISTS:
        return values
    if len(values) > 1:
        several = [f"`{other}`" for other in field.operators if other in TAKING_LISTS]
        hint = f"; for several, use {join_words(several, 'or')}" if several else ""
        raise ArgumentError(f"`{operator}` takes one value{hint}")
    if operator in ORDERINGS and field.order and fold(values[0]) not in map(fold, field.order):
        order = ", ".join(map(quote, field.order))
        raise ArgumentError(f"`{field.name}` is ordered {order}, and has no {excerpt(values[0])}")
    single: Value = values[0]
    return single

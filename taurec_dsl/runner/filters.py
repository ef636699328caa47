"""The conditions of `filter_catalog`, read into the predicates that the engine runs."""

from collections.abc import Mapping, Sequence
from typing import Any

from taurec_dsl.model.domain import Domain, Field, FieldType
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.predicate import ORDERINGS, Condition, Constant, FieldRef, Operator, Value
from taurec_dsl.model.text import fold, join_words, quote
from taurec_dsl.runner.arguments import ArgumentError, as_entries, excerpt, read_value

MAX_FILTERS = 50
MAX_VALUES = 100

_EQUALITIES: tuple[Operator, ...] = ("==", "!=", "in", "not in")
_ORDERINGS: tuple[Operator, ...] = ("<", "<=", ">", ">=")
_CONTAINMENTS: tuple[Operator, ...] = ("contains", "contains any", "contains all", "excludes")
_EMPTINESS: tuple[Operator, ...] = ("is empty", "is not empty")
OPERATORS = (*_EQUALITIES, *_ORDERINGS, *_CONTAINMENTS, *_EMPTINESS)

_BY_TYPE: dict[FieldType, tuple[Operator, ...]] = {
    "number": (*_EQUALITIES, *_ORDERINGS, *_EMPTINESS),
    "date": (*_EQUALITIES, *_ORDERINGS, *_EMPTINESS),
    "bool": ("==", "!=", *_EMPTINESS),
    "text": (*_EQUALITIES, *_CONTAINMENTS, *_EMPTINESS),
    "list": (*_CONTAINMENTS, *_EMPTINESS),
}
TAKE_SEVERAL = ("in", "not in", "contains any", "contains all", "excludes")
_SPELLINGS = {"=": "==", "<>": "!=", "not contains": "excludes"}
_KEYS = ("field", "operator", "value")


def operators_for(field: Field) -> tuple[Operator, ...]:
    return (*_BY_TYPE[field.type], *(_ORDERINGS if field.order else ()))


def read_filters(domain: Domain, filters: Sequence[Mapping[str, Any]]) -> tuple[Condition, ...]:
    if len(filters) > MAX_FILTERS:
        raise ArgumentError(f"give at most {MAX_FILTERS} filters, not {len(filters)}")
    read = []
    for number, entry in enumerate(filters, 1):
        try:
            read.append(_read_filter(domain, entry))
        except ArgumentError as error:
            raise ArgumentError(f"filter {number}: {error}") from None
    return tuple(read)


def _read_filter(domain: Domain, entry: Mapping[str, Any]) -> Condition:
    if "field" not in entry or "operator" not in entry or any(key not in _KEYS for key in entry):
        raise ArgumentError(f"its keys must be `field`, `operator` and `value`: {excerpt(entry)}")
    name = read_value("text", entry["field"], "field")
    if name not in domain.field:
        fields = join_words(f"`{known}`" for known in domain.field)
        hint = did_you_mean(name[:80], domain.field) or f"; the fields are {fields}"
        raise ArgumentError(f"there is no field {excerpt(name)}{hint}")
    field = domain.field[name]
    operator = _read_operator(field, read_value("text", entry["operator"], "operator"))
    if operator in _EMPTINESS:
        return Condition(FieldRef(name), operator)
    return Condition(FieldRef(name), operator, Constant(_read(field, operator, entry.get("value"))))


def _read_operator(field: Field, given: str) -> Operator:
    spelling = " ".join(given.lower().replace("_", " ").split())
    for operator in operators_for(field):
        if operator == _SPELLINGS.get(spelling, spelling):
            return operator
    usable = join_words((f"`{operator}`" for operator in operators_for(field)), "or")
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
    if operator in TAKE_SEVERAL:
        return values
    if len(values) > 1:
        several = [f"`{other}`" for other in operators_for(field) if other in TAKE_SEVERAL]
        hint = f"; for several, use {join_words(several, 'or')}" if several else ""
        raise ArgumentError(f"`{operator}` takes one value{hint}")
    if operator in ORDERINGS and field.order and fold(values[0]) not in map(fold, field.order):
        order = ", ".join(map(quote, field.order))
        raise ArgumentError(f"`{field.name}` is ordered {order}, and has no {excerpt(values[0])}")
    single: Value = values[0]
    return single

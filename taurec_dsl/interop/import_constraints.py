"""From one of τ-Rec's comparisons to a predicate."""

import calendar
import re
from datetime import date

from taurec_dsl.interop.entries import brief, is_number
from taurec_dsl.interop.files import Unfit
from taurec_dsl.interop.import_catalog import ImportedCatalog
from taurec_dsl.interop.task_format import Comparison
from taurec_dsl.model.domain import Field, FieldType
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.predicate import (
    AllOf,
    Condition,
    Constant,
    FieldRef,
    Operator,
    Predicate,
    Scalar,
)

_EQUALITY: dict[str, Operator] = {"==": "==", "!=": "!=", "in": "in"}
_ORDER: dict[str, Operator] = {"<=": "<=", ">=": ">="}
_MEMBERSHIP: dict[str, Operator] = {
    "contains": "contains",
    "contains_any": "contains any",
    "not_contains": "excludes",
}
_OPERATORS: dict[FieldType, dict[str, Operator]] = {
    "text": _EQUALITY | _MEMBERSHIP,
    "number": _EQUALITY | _ORDER,
    "date": _EQUALITY | _ORDER,
    "bool": {"==": "==", "!=": "!="},
    "list": _MEMBERSHIP,
}


def import_comparison(comparison: Comparison, catalog: ImportedCatalog) -> Predicate:
    field = _field(comparison.field, catalog)
    subject, op, value = FieldRef(field.name), comparison.op, comparison.value
    if op in ("==", "!=") and value == {"list": [], "text": "", "date": ""}.get(field.type):
        return Condition(subject, "is empty" if op == "==" else "is not empty")
    if field.type == "date" and (period := _period(value)):
        # τ-Rec compares dates as text, and "2025" sorts just before every day of that year.
        first, last = (Constant(day.isoformat()) for day in period)
        if op in _ORDER:
            return Condition(subject, ">=" if op == ">=" else "<", first)
        if op == "contains":
            return AllOf((Condition(subject, ">=", first), Condition(subject, "<=", last)))
    if op not in _OPERATORS[field.type]:
        raise Unfit(f"`{op}` does not apply to a {field.type} field")
    if op not in ("in", "contains_any"):
        return Condition(subject, _OPERATORS[field.type][op], Constant(_scalar(value, field)))
    entries = tuple(_scalar(v, field) for v in (value if isinstance(value, list) else [value]))
    return Condition(subject, _OPERATORS[field.type][op], Constant(entries))


def _field(column: str, catalog: ImportedCatalog) -> Field:
    fields = {field.column: field for field in catalog.engine.catalog.fields}
    if column not in fields:
        raise Unfit(f"the catalog has no field `{column}`{did_you_mean(column, fields)}")
    if doubt := catalog.doubts.get(fields[column].name):
        raise Unfit(doubt.message)
    return fields[column]


def _period(value: object) -> tuple[date, date] | None:
    """The first and the last day of a year or a month."""
    found = (
        re.fullmatch(r"([1-9]\d{3})(?:-(0[1-9]|1[0-2]))?", value) if type(value) is str else None
    )
    if not found:
        return None
    year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def _scalar(value: object, field: Field) -> Scalar:
    if field.type == "bool" and value in (0, 1):
        return bool(value)
    if field.type == "number" and isinstance(value, int | float) and is_number(value):
        return value
    if field.type in ("text", "list") and isinstance(value, str) and value.strip():
        return value
    if field.type == "date" and isinstance(value, str) and _is_date(value):
        return value
    wanted = {"bool": "true or false", "number": "a number", "date": "a date as YYYY-MM-DD"}
    raise Unfit(f"it needs {wanted.get(field.type, 'some text')}, not {brief(value)}")


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False

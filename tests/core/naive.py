"""A model of the language's predicates, row by row. It shares no code with the product.

A predicate is a tuple: ("not", p), ("and", p, q), ("or", p, q), ("range", x, low, high) or
(operator, x, y). An operand is ("field", name), ("user", name) or ("value", literal).
"""

import datetime
import json
import operator
import re
import unicodedata

SIZES = ["s", "m", "l"]
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def source(node):
    match node:
        case ("field", name):
            return name
        case ("user", name):
            return f"user.{name}"
        case ("value", list() as values):
            return "[" + ", ".join(source(("value", value)) for value in values) + "]"
        case ("value", datetime.date() as day):
            return day.isoformat()
        case ("value", value):
            return json.dumps(value, ensure_ascii=False)
        case ("not", inner):
            return f"not ({source(inner)})"
        case ("and" | "or" as word, first, second):
            return f"({source(first)}) {word} ({source(second)})"
        case ("range", subject, low, high):
            return f"{source(subject)} in {source(low)}..{source(high)}"
        case ("flag", subject):
            return source(subject)
        case (op, subject):
            return f"{source(subject)} {op}"
        case (op, left, right):
            return f"{source(left)} {op} {source(right)}"


def truth(node, item, user):
    """True, False, or None for unknown."""
    match node:
        case ("not", inner):
            inner = truth(inner, item, user)
            return None if inner is None else not inner
        case ("and" | "or" as word, first, second):
            both = [truth(first, item, user), truth(second, item, user)]
            decisive = word == "or"
            return decisive if decisive in both else None if None in both else not decisive
        case ("range", subject, low, high):
            return truth(("and", (">=", subject, low), ("<=", subject, high)), item, user)
    op, *operands = node
    exact = ("field", "id") in operands
    values = [_plain(_value(operand, item, user), exact) for operand in operands]
    if op in ("is empty", "is not empty"):
        return (values[0] is None or values[0] == []) == (op == "is empty")
    if None in values:
        return None
    if op == "flag":
        return values[0]
    left, right = values
    if op in ORDERINGS:
        if isinstance(left, str):
            if left not in SIZES or right not in SIZES:
                return None
            left, right = SIZES.index(left), SIZES.index(right)
        return ORDERINGS[op](left, right)
    if op in ("==", "!="):
        return (left == right) == (op == "==")
    if op in ("in", "not in"):
        return (left in right) == (op == "in")
    found = [_has(left, wanted) for wanted in (right if isinstance(right, list) else [right])]
    return all(found) if op == "contains all" else any(found) != (op == "excludes")


def _value(operand, item, user):
    kind, content = operand
    return content if kind == "value" else (item if kind == "field" else user)[content]


def _plain(value, exact):
    if isinstance(value, list):
        return [_plain(entry, exact) for entry in value]
    if isinstance(value, str) and not exact:
        return unicodedata.normalize("NFC", " ".join(value.split()).casefold()) or None
    return value


def _has(whole, part):
    if isinstance(whole, list):
        return part in whole
    return re.search(rf"(?<!\w){re.escape(part)}(?!\w)", whole) is not None

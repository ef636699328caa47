"""A model of the language's predicates, row by row. It shares no code with the product.

A predicate is a tuple: ("not", p), ("and", p, q), ("or", p, q), ("range", x, low, high) or
(operator, x, y). An operand is ("field", name), ("user", name), ("value", literal),
("item", id, field), ("define", name, operand) or (sign, x, y) for arithmetic.
"""

import datetime
import json
import operator
import re
import unicodedata
from fractions import Fraction

SIZES = ["s", "m", "l"]
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}


def source(node):
    match node:
        case ("field", name) | ("define", name, _):
            return name
        case ("item", item_id, name):
            return f'item("{item_id}").{name}'
        case (sign, left, right) if sign in ARITHMETIC:
            binding = PRECEDENCE[sign]
            return f"{_bracketed(left, binding)} {sign} {_bracketed(right, binding + 1)}"
        case ("lowest" | "highest" as word, operand):
            return f"{word} {source(operand)}"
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


def _bracketed(operand, binding):
    loose = PRECEDENCE.get(operand[0], binding) < binding
    return f"({source(operand)})" if loose else source(operand)


def fields(node):
    """Those of the item in hand, so not another item's."""
    if node[0] == "field":
        return {node[1]}
    return {name for part in node if isinstance(part, tuple) for name in fields(part)}


def truth(node, item, user, catalog=()):
    """True, False, or None for unknown."""
    match node:
        case ("not", inner):
            inner = truth(inner, item, user, catalog)
            return None if inner is None else not inner
        case ("and" | "or" as word, first, second):
            both = [truth(part, item, user, catalog) for part in (first, second)]
            decisive = word == "or"
            return decisive if decisive in both else None if None in both else not decisive
        case ("range", subject, low, high):
            within = ("and", (">=", subject, low), ("<=", subject, high))
            return truth(within, item, user, catalog)
    op, *operands = node
    exact = ("field", "id") in operands
    values = [_plain(_value(operand, item, user, catalog), exact) for operand in operands]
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


def rank(operand, item, user, catalog):
    """What a best-of wish compares, or None if the item has no place in the order."""
    value = _plain(_value(operand, item, user, catalog), exact=False)
    if isinstance(value, str):
        return SIZES.index(value) if value in SIZES else None
    return value


def _value(operand, item, user, catalog):
    match operand:
        case ("item", item_id, name):
            return next(other[name] for other in catalog if other["id"] == item_id)
        case ("define", _, meaning):
            return _value(meaning, item, user, catalog)
        case (sign, left, right):
            left, right = (rank(side, item, user, catalog) for side in (left, right))
            unknown = left is None or right is None or (sign == "/" and right == 0)
            return None if unknown else ARITHMETIC[sign](Fraction(left), right)
    kind, content = operand
    return content if kind == "value" else (item if kind == "field" else user)[content]


def _plain(value, exact):
    if isinstance(value, list):
        return [_plain(entry, exact) for entry in value]
    if isinstance(value, float):
        return Fraction(str(value))  # The decimal as written, not the nearest binary fraction.
    if isinstance(value, str) and not exact:
        return unicodedata.normalize("NFC", " ".join(value.split()).casefold()) or None
    return value


def _has(whole, part):
    if isinstance(whole, list):
        return part in whole
    return re.search(rf"(?<!\w){re.escape(part)}(?!\w)", whole) is not None

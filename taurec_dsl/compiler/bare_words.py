"""A word that is not a misspelt field, but something else without its marks."""

import re
from collections.abc import Collection

from taurec_dsl.catalog.columns import NumericColumn
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.catalog.values.units import unit_key
from taurec_dsl.compiler.facts import USER_ATTRIBUTES
from taurec_dsl.compiler.operators import Side
from taurec_dsl.model.diagnostic import Fix
from taurec_dsl.model.names import nearest
from taurec_dsl.model.text import fold, quote
from taurec_dsl.syntax.tree import Name

Meant = tuple[str, Fix | None]
"""The advice, and the edit that follows it."""


def meant_by(
    name: Name,
    subject: Side | None,
    known: Collection[str],
    facts: Collection[str],
    parameters: Collection[str],
    catalog: Catalog,
) -> Meant | None:
    """`subject` is what the word is compared with; `known` has the fields and defines."""
    word, kind = name.text, subject.type.kind if subject else None
    column = catalog.columns[subject.field.name] if subject and subject.field else None
    is_value = not isinstance(column, NumericColumn | None) and fold(word) in column.codes_by_folded
    if word in parameters:
        return _write(name, "a parameter starts with `$`", f"${word}")
    if word in USER_ATTRIBUTES.keys() - {"id"} or word in facts:
        return _write(name, "that belongs to the user", f"user.{word}")
    if subject and not is_value and word.lower() in ("null", "none", "nil", "nan"):
        return f"ask for a missing value with `{subject} is empty`, or `is not empty`", None
    if kind == "bool" and word.lower() in ("true", "false", "yes", "no"):
        truth = "true" if word.lower() in ("true", "yes") else "false"
        return _write(name, "there are two truth values", truth)
    if kind == "text":
        guess = nearest(word, known)
        if guess and not is_value:
            return None
        return _write(name, "text goes in quotes", quote(word), safe=is_value and not guess)
    return _number(name, subject.field.unit if subject and subject.field else None)


def _number(name: Name, unit: str | None) -> Meant | None:
    if not (written := re.fullmatch(r"([0-9][0-9_]*)(.*)", name.text)):
        return None
    lead, ending = "a number is written in plain digits", written[2]
    # Dropping the ending of `2k`, `1e3`, or `2h` among minutes, would change the number.
    if not ending or (unit and unit_key(ending) == unit_key(unit)):
        return _write(name, lead + ", without its unit" * bool(ending), written[1].replace("_", ""))
    return lead + (f", and this field's unit is {quote(unit)}" if unit else ""), None


def _write(name: Name, lead: str, text: str, safe: bool = False) -> Meant:
    return f"{lead}: write `{text}`", Fix(f"Write {text}", name.span, text, safe)

"""Values, names and authors' fragments, as a person would say them."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import inflection

from taurec_dsl.core.domain import Field
from taurec_dsl.core.values import FieldType, Scalar
from taurec_dsl.english.data import understood

_QUESTION_WORDS = ("how ", "what ", "which ", "who ", "where ", "when ")
_NOUN_PHRASE = re.compile(r"(?:(?:some|no|any)(?:thing|where)|an?|one)\b", re.IGNORECASE)
_DEMAND = re.compile(r"\b(?:should|must|has to|needs to)\b", re.IGNORECASE)
_SUBJECT = re.compile(r"(?:i|we|it|my|our|they|there|please|you)\b", re.IGNORECASE)


class Sentence(NamedTuple):
    text: str
    values: tuple[str, ...] = ()
    """What the text says that a rewording must not drop, spelt as in the text."""


def label(field: Field) -> str:
    """What sentences call a field. A `called` word such as "how long" cannot be a subject."""
    nouns = (word for word in field.called if not word.lower().startswith(_QUESTION_WORDS))
    name = field.name.replace("_", " ").strip()
    is_count = field.type == "number" and not field.unit and re.search(r"[^aisu]s$", name)
    return next(nouns, f"number of {name}" if is_count and "num" not in name else name)


def is_year(field: Field) -> bool:
    return field.type == "number" and not field.unit and "year" in field.name.split("_")


def is_timely(field: Field) -> bool:
    return field.type == "date" or is_year(field)


def spoken(value: Scalar, kind: FieldType) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        if kind != "date":
            return value
        day = date.fromisoformat(value)
        return f"{understood()['months'][day.month - 1]} {day.day}, {day.year}"
    # Years take no separator, and nobody says "1e-05".
    number = Decimal(int(value) if value == int(value) else repr(value))
    return format(number, ",f" if abs(value) >= 10_000 else "f")


def with_unit(amount: str, unit: str | None) -> str:
    if not unit:
        return amount
    if unit in understood()["currencies"]:
        return unit + amount + "0" * bool(re.search(r"\.\d$", amount))
    if amount == "1" and re.fullmatch(r"[a-z]{4,}", unit):
        unit = inflection.singularize(unit)
    return amount + unit if unit in ("%", "°") else f"{amount} {unit}"


def in_quotes(text: str) -> str:
    return f'"{text}"'


def is_noun_phrase(fragment: str) -> bool:
    """Whether a fragment can follow "I'd like", as "something fit for children" can."""
    return bool(_NOUN_PHRASE.match(fragment)) and fragment[0].islower() and not is_clause(fragment)


def is_clause(fragment: str) -> bool:
    ended = fragment.endswith((".", "!", "?"))
    return ended or is_demand(fragment) or bool(_SUBJECT.match(fragment))


def is_demand(fragment: str) -> bool:
    return bool(_DEMAND.search(fragment))


def as_sentence(fragment: str) -> str:
    text = fragment.strip()
    ended = text.rstrip("\"'”’)").endswith((".", "!", "?", "…", "。"))
    return text[:1].upper() + text[1:] + ("" if ended else ".")


def after_comma(sentence: str) -> str | None:
    """A sentence as it follows "As I said,"; None if its first word may be a name."""
    first = re.split(r"\W", sentence, maxsplit=1)[0]
    if first.lower() not in understood()["common_words"]:
        return None
    return sentence if first == "I" else sentence[:1].lower() + sentence[1:]


@lru_cache(4096)
def authored(text: str, values: tuple[str, ...]) -> Sentence:
    """A sentence in an author's own words. Only the values that it spells out must be kept."""
    found = (
        re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.I) for value in values if value
    )
    return Sentence(text, tuple(match[0] for match in found if match))

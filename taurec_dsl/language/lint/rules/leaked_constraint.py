"""`about`, `likes`, a `cue`, a `hint` or another's `says` gives away what the task withholds.

It states a value of a fallback or of an `on_ask` or `hidden` constraint, or the title of an answer.
A number counts only beside its unit, or in a sentence that names its field; in a cue, any number
over 12 counts.

Bad:

    task gentle_drama {
      about "Horror films keep you up at night."
      volunteer genres contains "Drama"
      hidden genres excludes "Horror"
    }

Good:

    task gentle_drama {
      about "You sleep badly, and startle easily."
      volunteer genres contains "Drama"
      hidden genres excludes "Horror"
    }
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

from taurec_dsl.core.catalog import Catalog, TextColumn
from taurec_dsl.core.domain import Field
from taurec_dsl.core.predicate import (
    Predicate,
    as_constant,
    conditions,
    inputs,
    inputs_of,
)
from taurec_dsl.core.text import fold, has_words, quote
from taurec_dsl.core.text_index import TextIndex
from taurec_dsl.core.values import Scalar
from taurec_dsl.english.prose import plural
from taurec_dsl.language.compiler.constraints import ConstraintSource
from taurec_dsl.language.compiler.literals import Text
from taurec_dsl.language.diagnostic import Diagnostic, Label
from taurec_dsl.language.lint.subject import Subject

# The minutes of "22:00" are no figure of their own.
_NUMBER = re.compile(r"(?<![\w.])(?<!\d:)[$€£]?(-?\d+(?:,\d{3})*(?:\.\d+)?)[\s-]*([^\W\d]*)")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)")
_WORD = re.compile(r"\w+")
_SPELT_OUT = {"kg": ("kilos", "kilogram"), "km": ("kilomet",), "cm": ("centimet",), "g": ("gram",)}
_LONGEST_CODE = 3
_LARGEST_COUNT = 12
"""Up to this, a number in a cue may well count something else, as in "my 3 children"."""
_MOST_TITLE_WORDS = 12
_TITLES: WeakKeyDictionary[Catalog, dict[str, list[int]]] = WeakKeyDictionary()
_INDEXES: WeakKeyDictionary[TextColumn, TextIndex] = WeakKeyDictionary()
_OPENER = "\n"  # No folded title has one.


class _Part(NamedTuple):
    """A constraint up to its `else`, or its fallback, which is withheld whatever the tag."""

    tag: str
    source: ConstraintSource
    values: dict[tuple[str, Scalar], Scalar]


def _parts(subject: Subject) -> Iterator[_Part]:
    for constraint, source in zip(
        subject.task.constraints, subject.checked.constraints, strict=True
    ):
        yield _Part(constraint.reveal, source, values_of(constraint.predicate))
        if constraint.fallback and source.fallback:
            yield _Part("else", source.fallback, values_of(constraint.fallback.predicate))


def check(subject: Subject) -> Iterator[Diagnostic]:
    if not (texts := list(_spoken_texts(subject))):
        return
    parts = list(_parts(subject))
    for text, own in texts:
        free = (part for part in parts if part.tag == "volunteer" or part.source in own)
        known = {key for part in free for key in part.values}
        yield from _leaked_values(subject, text, parts, known)
        for row in titles_in(subject.world.catalog, text.value):
            title = subject.world.catalog.title_of(row)
            asked_for = any(value == fold(title) for _, value in known)
            if row in subject.solution.answers and not asked_for:
                message = f"this names {quote(title)}, an answer to {subject.name}"
                yield subject.report("leaked-constraint", message, "leave it out", at=text.span)
                break


def _leaked_values(
    subject: Subject, text: Text, parts: list[_Part], known: set[tuple[str, Scalar]]
) -> Iterator[Diagnostic]:
    for tag, source, values in parts:
        for key, value in values.items():
            field = subject.world.domain.field[key[0]]
            if key not in known and (
                states_value(text.value, field, value)
                or (text == source.cue and value in _large_numbers(text.value))
            ):
                label = "the fallback" if tag == "else" else f"tagged `{tag}`"
                shown = quote(value) if isinstance(value, str) else value
                yield subject.report(
                    "leaked-constraint",
                    f"this states {shown}, which {subject.name} withholds",
                    "reword it without the value"
                    + ", or volunteer the constraint" * (tag != "else"),
                    at=text.span,
                    labels=(Label(text.span), Label(source.predicate, label, culprit=False)),
                )
                break


def _large_numbers(text: str) -> list[float]:
    numbers = (float(match[1].replace(",", "")) for match in _NUMBER.finditer(text))
    return [number for number in numbers if number > _LARGEST_COUNT]


def _spoken_texts(subject: Subject) -> Iterator[tuple[Text, list[ConstraintSource]]]:
    """Each text that may reach the agent, with the parts whose values it is free to state."""
    yield from ((text, []) for text in subject.checked.prose)
    for position, source in enumerate(subject.checked.constraints):
        hidden = subject.task.constraints[position].reveal == "hidden"
        # Under vague refusals, an `on_ask` constraint's hint is heard before the constraint.
        is_vague = subject.world.conversation.refusals == "vague" and position in subject.withheld
        if source.hint:
            yield source.hint, [] if hidden or is_vague else [source]
        if source.cue and position in subject.withheld:
            yield source.cue, []
        if source.says and not hidden:
            yield source.says, [source]
        if source.fallback:
            yield from ((text, []) for text in [source.fallback.cue] if text)
            yield from (
                (text, [source, source.fallback]) for text in [source.fallback.says] if text
            )
    if subject.stage and (says := subject.checked.events[subject.stage - 1].says):
        yield says, []


def values_of(predicate: Predicate) -> dict[tuple[str, Scalar], Scalar]:
    """A constraint's literals, by field and folded value."""
    found = {}
    for condition in conditions(predicate):
        # In `price * 3 <= 400`, only the 400 is what the user withholds.
        fields = inputs(condition).fields
        literals = inputs_of(filter(as_constant, condition.operands)).literals
        for value in literals if fields else ():
            found[fields[0], fold(value) if isinstance(value, str) else value] = value
    return found


@lru_cache(maxsize=20_000, typed=True)
def states_value(text: str, field: Field, value: Scalar) -> bool:
    if isinstance(value, bool):
        return False
    if not isinstance(value, str):
        sentences = _SENTENCE_END.split(text)
        return any(n == value for part in sentences for n, _, _ in figures_in(part, field))
    value = value.strip()
    if len(value) <= _LONGEST_CODE and value.isupper():
        # A code such as "US" or "R" is another word in lower case, and "PG" is not "PG-13".
        code = rf"(?<![\w'’]){re.escape(value)}(?![\w'’&]|-\d)"
        found = re.search(code, text) is not None
        return found and (value not in ("A", "I") or _names_field(text, field))
    return any(has_words(fold(text), form) for form in (fold(value), plural(fold(value))))


def _names_field(text: str, field: Field) -> bool:
    words = (field.name.replace("_", " "), *field.called)
    return any(has_words(fold(text), fold(word)) for word in words)


def figures_in(text: str, field: Field) -> Iterator[tuple[float, int, int]]:
    """The numbers that are plainly of this field, each with its start and its end."""
    for match in _NUMBER.finditer(text):
        number = float(match[1].replace(",", ""))
        with_unit = bool(field.unit) and (match[0][0] in "$€£" or is_unit(match[2], field))
        if (
            with_unit
            or ("year" in field.name and 1000 <= number <= 2999)
            or _names_field(text, field)
        ):
            yield number, *match.span(1)


def is_unit(word: str, field: Field) -> bool:
    """Whether a word is the field's unit, perhaps cut short or spelt out."""
    word, unit = fold(word), fold(field.unit or "")
    is_short = len(word) >= 3 and unit.startswith(word.rstrip("s"))
    return bool(unit) and (word == unit or is_short or word.startswith(_SPELT_OUT.get(unit, ())))


def titles_in(catalog: Catalog, text: str) -> list[int]:
    """The rows whose titles the text names. Of titles that overlap, the longest counts."""
    known = _TITLES.setdefault(catalog, {})
    if text not in known:
        if len(known) > 50_000:
            known.clear()
        known[text] = _find_titles(catalog, text)
    return known[text]


def _find_titles(catalog: Catalog, text: str) -> list[int]:
    column = catalog.columns[catalog.title]
    if not isinstance(column, TextColumn):
        return []
    if column not in _INDEXES:
        _INDEXES[column] = TextIndex(catalog, "folded titles", _entries(column))
    index, words = _INDEXES[column], [match.span() for match in _WORD.finditer(text)]
    # A title may end in a mark, as in "Run!". Plain text is folded once, as no offset moves.
    ends = [end + mark for _, end in words for mark in (0, 1)]
    lower = folded if (folded := fold(text)) == text.lower() and text.isascii() else None
    rows: list[int] = []
    taken = 0
    for first, (start, word_end) in enumerate(words):
        if start < taken or (lower and not index.candidates(_OPENER + lower[start:word_end])):
            continue
        for end in reversed(ends[2 * first : 2 * (first + _MOST_TITLE_WORDS)]):
            key = lower[start:end] if lower else fold(text[start:end])
            if codes := [
                code
                for code in index.candidates(key)
                if fold(title := column.vocabulary[code]) == key
                and _is_meant(title, text[start:end].rstrip(), text[:start])
            ]:
                rows += column.rows_with_codes(codes).nonzero()[0].tolist()
                taken = end
                break
    return rows


def _entries(column: TextColumn) -> Iterator[tuple[str, int]]:
    """Each title, and each word that a title opens with, which rules most of a text out."""
    yield from zip(column.folded, count())
    openers = {word[0] for word in map(_WORD.match, column.folded) if word}
    yield from ((_OPENER + word, 0) for word in openers)


def _is_meant(title: str, written: str, before: str) -> bool:
    """Whether words are meant as a title. "You" and "The Long" need their capitals for that."""
    words = [word for word in _WORD.findall(fold(title)) if word not in ("the", "a", "an")]
    if len(words) > 1:
        return written == title or not all(len(word) <= 3 for word in words)
    if written != title or title.isdigit() or title.islower():
        return before.endswith(('"', "“"))
    opens_sentence = not before.strip() or before.rstrip()[-1] in ".!?"
    return len(title) >= 8 or not opens_sentence

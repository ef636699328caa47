"""The phrases that mark a question as being about one of a suite's topics."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import Domain, FactKind, Field
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.english.data import load, understood
from taurec_dsl.english.words import COMMON_WORDS, stem, stems, tokens
from taurec_dsl.env.user.topics import SERVICES, measure_of, topics_of

_FEW_VALUES = 500
_MANY_VALUES = 10_000
_MAX_VALUE_WORDS = 4
_MAX_VALUE_LENGTH = 40
_VAGUE_STEMS = frozenset(map(stem, understood()["vague_name_parts"]))
_PRONOUNS = ("them", "their", "these")
"""Words that share a stem with others, as "them" does with "theme"."""
_SUBSTITUTIONS = (
    (re.compile("_"), " "),
    (re.compile(r"\b(?:usual|normal|typical|general|real|actual|current|most|safe)ly\b"), ""),
    # What the user did recently is no question about how recent an item is.
    (re.compile(r"(?i)\b((?:seen|read|been|had|ve|you \w+ed)\b[\w ]{0,30}?) recently\b"), r"\1"),
    (re.compile(r"[$€£]+\s?[\d.,]*"), " anysum "),
    (re.compile(r"\b(?:19|20)?\d0'?s\b|\b(?:six|seven|eigh|nine)ties\b"), "anydecade"),
    (re.compile(r"\b(?:1[89]|20)\d\d\b"), "anyyear"),
    (re.compile(r"\b\d+(?:[.,]\d+)*"), "anynumber "),
    (re.compile(r"(?i)\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve)\b"), "anynumber"),
)

_Phrase: TypeAlias = tuple[str, ...]
_Entries: TypeAlias = Iterator[tuple[str, str]]
"""Phrases, each with the topic that it marks."""


class Match(NamedTuple):
    topics: tuple[str, ...]
    is_value: bool
    """It is a value, such as "red" or "short", which may be mentioned without being asked about."""
    before: str
    after: str
    """The words on either side."""


def _words(text: str) -> list[str]:
    """A text's words as written, but with no filler and one word for all numbers of a kind."""
    for pattern, word in _SUBSTITUTIONS:
        text = pattern.sub(word, text)
    return [text[token.start : token.end] for token in tokens(text)]


def _phrase(text: str) -> _Phrase:
    return stems(" ".join(_words(text)))


class Lexicon:
    def __init__(self, world: World) -> None:
        self._domain = domain = world.domain
        self._topics = topics_of(world)
        self._given = self._table(_given(domain))
        weak = self._table(self._suggested("values"))
        parts = self._table(_name_parts(domain, False))
        self._values = self._table(_values(world)) | parts | weak
        # What the author wrote outranks what English suggests.
        guessed = [*self._suggested("asks"), *_derived(domain), *_name_parts(domain, True)]
        # "Stars" are a score, unless another field has them in its name.
        suggested = {
            phrase: [topic for topic in topics if topic in parts.get(phrase, ())] or topics
            for phrase, topics in self._table(guessed).items()
        }
        given = {p: topics for p, topics in self._given.items() if topics != weak.get(p)}
        idioms: dict[_Phrase, list[str]] = {_phrase(text): [] for text in understood()["idioms"]}
        self._names = {**idioms, **suggested, stems(domain.noun): [], **given}
        self._longest = max(map(len, [*self._names, *self._values]))

    def _table(self, entries: Iterable[tuple[str, str]]) -> dict[_Phrase, list[str]]:
        table: dict[_Phrase, list[str]] = defaultdict(list)
        for text, name in entries:
            if (phrase := _phrase(text)) and self._topics.of(name) not in table[phrase]:
                table[phrase].append(self._topics.of(name))
        return dict(table)

    def _suggested(self, key: str) -> _Entries:
        subjects: list[Field | FactKind] = [*self._domain.fields, *self._domain.facts]
        measures = [(s.name, measure_of(s)) for s in subjects if self._is_topic(s)]
        for name, measure in [*measures, (SERVICES, load("topics.toml")[SERVICES])]:
            yield from ((p.format(noun=self._domain.noun), name) for p in measure.get(key, ()))

    def _is_topic(self, subject: Field | FactKind) -> bool:
        return isinstance(subject, FactKind) or not _is_label(subject, self._domain)

    def knows(self, text: str) -> bool:
        """Whether a text as a whole is a topic's phrase or one of its values."""
        return bool(self._names.get(_phrase(text))) or _phrase(text) in self._values

    def matches(self, text: str) -> list[Match]:
        """The known phrases in a text, in order. Of those that overlap, the longest wins."""
        words = _words(text)
        stemmed = [stems(word)[0] for word in words]
        free = [True] * len(words)
        padded = ["", *(word.lower() for word in words), ""]
        found = {}
        for length in range(min(self._longest, len(words)), 0, -1):
            for start in range(len(words) - length + 1):
                end = start + length
                phrase = tuple(stemmed[start:end])
                topics = self._names.get(phrase)
                if length == 1 and padded[end] in _PRONOUNS:
                    continue
                if topics is None and length == 2:
                    topics = self._names.get((stem(padded[start + 1] + padded[end]),))
                is_value = topics is None
                if is_value and phrase in self._values and _is_distinct(words[start:end]):
                    topics = self._values[phrase]
                if topics is not None and all(free[start:end]):
                    free[start:end] = [False] * length
                    marked = self._topics.with_kin((*topics, *self._fields_within(phrase)))
                    found[start] = Match(marked, is_value, padded[start], padded[end + 1])
        return [match for _, match in sorted(found.items()) if match.topics]

    def _fields_within(self, phrase: _Phrase) -> Iterator[str]:
        """The fields in a fact's phrase, so "dietary needs" does not hide a field "dietary"."""
        facts = self._domain.fact
        if phrase in self._given and all(name in facts for name in self._given[phrase]):
            for start, end in combinations(range(len(phrase) + 1), 2):
                yield from (n for n in self._given.get(phrase[start:end], ()) if n not in facts)


lexicon_of = per_world(Lexicon)


def _is_distinct(words: list[str]) -> bool:
    """Whether a value's words cannot be ordinary ones. "US" and "R" need their capitals."""
    ordinary = all(word.lower() in COMMON_WORDS or len(word) == 1 for word in words)
    return not ordinary or (all(map(str.isupper, words)) and words not in (["I"], ["A"], ["OK"]))


def _is_label(field: Field, domain: Domain) -> bool:
    return field.name in (domain.key, domain.title)


def _given(domain: Domain) -> _Entries:
    for field in domain.fields:
        names = [field.name]
        if _is_label(field, domain):
            # Items themselves are often called titles, and users have names and ids too.
            names = [f"{word} {field.name}" for word in ("particular", "specific", "in the", "its")]
        yield from ((text, field.name) for text in (*names, *field.called))
    for fact in domain.facts:
        yield from ((text, fact.name) for text in (fact.name, *fact.called))


def _own_unit(field: Field, domain: Domain) -> str:
    """A unit that no other field has. "How many cm?" must not buy four answers for one question."""
    is_shared = field.unit and any(f.unit == field.unit and f != field for f in domain.fields)
    return "" if is_shared else field.unit or ""


def _derived(domain: Domain) -> _Entries:
    """The phrases that follow from a field's own name and unit: "designed", "how many watts"."""
    for field in domain.fields:
        if (unit := _own_unit(field, domain)).isalpha():
            yield f"many {unit}", field.name
        if not _is_label(field, domain):
            yield field.name.replace("_", ""), field.name
        if doer := re.fullmatch(r"(?:(?:needs|requires|has)_)?([a-z]{4,})[eo]rs?", field.name):
            yield doer[1] + "ed", field.name
        if counted := re.fullmatch(r"(?:.*_)?(.+)_count|(?:num|number_of)_(.+)", field.name):
            things = counted[1] or counted[2]
            yield from ((f"{n} {things}", field.name) for n in ("number of", "many", "lots of"))


def _name_parts(domain: Domain, heads: bool) -> _Entries:
    """The parts of names that mark a field: `average_rating` is a rating, `rating_count` not."""
    fields = [field for field in domain.fields if not _is_label(field, domain)]
    flags = {field.name for field in fields if field.type == "bool"}
    own_units = {field.name: _own_unit(field, domain) for field in fields}
    for name, unit in [*((f.name, f.unit) for f in fields), *((f, None) for f in domain.fact)]:
        words = name.lower().split("_per_")[0].split("_")
        if words[-1] in ("id", "url"):
            continue
        if len(words) > 1 and words[-1] in ((unit or "").lower(), *understood()["light_endings"]):
            del words[-1]
        cut = 0 if name in flags else -1
        for word in words[cut:] if heads else [*words[:cut], own_units.get(name, "")]:
            if len(word) > 1 and word not in COMMON_WORDS and stem(word) not in _VAGUE_STEMS:
                yield word, name


def _values(world: World) -> _Entries:
    for field in world.domain.fields:
        column = world.catalog.columns[field.name]
        if isinstance(column, NumericColumn) or _is_label(field, world.domain):
            continue
        count = len(column.vocabulary)
        names_items = field.type == "text" and count > max(20, 0.9 * len(world.catalog))
        if count > _MANY_VALUES or (names_items and count > _FEW_VALUES):
            continue
        for value in column.vocabulary:
            # Among many values, single words are too often ordinary ones.
            length = len(value.split())
            short = length <= _MAX_VALUE_WORDS and len(value) <= _MAX_VALUE_LENGTH
            if short and (length > 1 or count <= _FEW_VALUES) and any(map(str.isalpha, value)):
                yield value, field.name

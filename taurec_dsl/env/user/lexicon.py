"""The phrases that mark a question as being about one of a domain's fields or facts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import Domain, Field
from taurec_dsl.core.suite import World
from taurec_dsl.english.data import understood
from taurec_dsl.english.words import COMMON_WORDS, stem, stems, tokens

_FEW_VALUES = 500
_MANY_VALUES = 10_000
_MAX_VALUE_WORDS = 4
_MAX_VALUE_LENGTH = 40
_VAGUE_STEMS = frozenset(map(stem, understood()["vague_name_parts"]))
_SUBSTITUTIONS = (
    (re.compile("_"), " "),
    (re.compile(r"\b(?:usual|normal|typical|general|real|actual|current|most|safe)ly\b"), ""),
    # What the user did recently is no question about how recent an item is.
    (re.compile(r"\b(\w+ed|seen|read|been|had) recently\b|(?<=ve )recently\b"), r"\1"),
    (re.compile(r"[$€£]+\s?[\d.,]*"), " anysum "),
    (re.compile(r"\b(?:19|20)?\d0'?s\b|\b(?:six|seven|eigh|nine)ties\b"), "anydecade"),
    (re.compile(r"\b(?:1[89]|20)\d\d\b"), "anyyear"),
    (re.compile(r"\b\d+(?:[.,]\d+)*"), "anynumber "),
)

_Phrase: TypeAlias = tuple[str, ...]


class Topic(NamedTuple):
    name: str
    is_fact: bool = False


USER_SERVICES = Topic("services", True)
"""The topic of a user's services, where the domain has no field for them."""
_UNDECLARED = Topic("", True)


class Match(NamedTuple):
    topics: tuple[Topic, ...]
    is_value: bool
    """It is one of the catalog's values, which may be mentioned without being asked about."""
    before: str
    after: str
    """The words on either side."""


def _words(text: str) -> list[str]:
    """A text's words as written, but with no filler and one word for all numbers of a kind."""
    for pattern, word in _SUBSTITUTIONS:
        text = pattern.sub(word, text)
    return [text[token.start : token.end] for token in tokens(text)]


def _stems(words: Iterable[str]) -> _Phrase:
    return stems(" ".join(words))


def _table(entries: Iterable[tuple[str, Topic]]) -> dict[_Phrase, dict[Topic, None]]:
    table: dict[_Phrase, dict[Topic, None]] = defaultdict(dict)
    for text, topic in entries:
        if phrase := _stems(_words(text)):
            table[phrase][topic] = None
    return dict(table)


class Lexicon:
    def __init__(self, world: World) -> None:
        domain = world.domain
        given = _table(_given(domain))
        # What the author wrote outranks what English suggests, and that outranks a guess.
        heads, others = _table(_name_parts(domain, True)), _table(_name_parts(domain, False))
        suggested = _table(_suggested(domain))
        for phrase, topics in heads.items():
            suggested.setdefault(phrase, {}).update(topics)
        guessed = {**others, **suggested}
        guessed.pop(stems(domain.noun), None)
        self._names = {**guessed, **given}
        self._given = given
        self._values = _table(_values(world))
        self._values.pop(stems(domain.noun), None)
        self._longest = max(map(len, [*self._names, *self._values]), default=0)
        self._facts_of: dict[Topic, list[Topic]] = defaultdict(list)
        for fact in domain.facts:
            for topic in given.get(_stems(_words(fact.name)), ()):
                self._facts_of[topic].append(Topic(fact.name, True))

    def matches(self, text: str) -> Iterator[Match]:
        """The known phrases in a text. Of those that overlap, the longest wins."""
        words = _words(text)
        stemmed = [_stems([word])[0] for word in words]
        free = [True] * len(words)
        padded = ["", *(word.lower() for word in words), ""]
        for length in range(min(max(self._longest, 2), len(words)), 0, -1):
            for start in range(len(words) - length + 1):
                end = start + length
                phrase = tuple(stemmed[start:end])
                topics = self._names.get(phrase)
                if not topics and length == 2:
                    topics = self._names.get((stem(padded[start + 1] + padded[end]),))
                is_value = not topics
                if is_value and phrase in self._values and _is_distinct(words[start:end]):
                    topics = self._values[phrase]
                if topics and all(free[start:end]):
                    free[start:end] = [False] * length
                    facts = (fact for topic in topics for fact in self._facts_of.get(topic, ()))
                    inner = self._fields_within(phrase)
                    yield Match((*topics, *facts, *inner), is_value, padded[start], padded[end + 1])

    def _fields_within(self, phrase: _Phrase) -> Iterator[Topic]:
        """The fields in a fact's phrase, so "dietary needs" does not hide a field "dietary"."""
        if phrase not in self._given or not all(t.is_fact for t in self._given[phrase]):
            return
        for start, end in combinations(range(len(phrase) + 1), 2):
            yield from (t for t in self._given.get(phrase[start:end], ()) if not t.is_fact)


def _is_distinct(words: list[str]) -> bool:
    """Whether a value's words cannot be ordinary ones. "US" and "R" need their capitals."""
    ordinary = all(word.lower() in COMMON_WORDS or len(word) == 1 for word in words)
    return not ordinary or (all(map(str.isupper, words)) and words not in (["I"], ["A"], ["OK"]))


def _is_label(field: Field, domain: Domain) -> bool:
    return field.name in (domain.key, domain.title)


def _given(domain: Domain) -> Iterator[tuple[str, Topic]]:
    for field in domain.fields:
        names = [field.name]
        if _is_label(field, domain):
            # Items themselves are often called titles, and users have names and ids too.
            names = [f"{word} {field.name}" for word in ("particular", "specific", "in the", "its")]
        yield from ((text, Topic(field.name)) for text in (*names, *field.called))
    for fact in domain.facts:
        yield from ((text, Topic(fact.name, True)) for text in (fact.name, *fact.called))


def _suggested(domain: Domain) -> Iterator[tuple[str, Topic]]:
    known = understood()
    for field in domain.fields:
        phrases = list(_measure_phrases(field.name, field.type, field.unit, bool(field.order)))
        if field.unit and field.unit.isalpha():
            # A measure's own phrases leave out a unit as common as "people".
            phrases.append(f"many {field.unit}" if phrases else field.unit)
        if not _is_label(field, domain):
            phrases.append(field.name.replace("_", ""))
        if field.name == domain.services:
            phrases += known["service_phrases"]
        if field.name.rpartition("_")[2] in known["kinds"]:
            phrases += (f"{kind} of {domain.noun}" for kind in known["kinds"])
        if re.fullmatch(r"[a-z]{4,}[eo]rs?", field.name):
            phrases.append(field.name.removesuffix("s")[:-2] + "ed")
        yield from ((phrase, Topic(field.name)) for phrase in phrases)
    if domain.services is None:
        yield from ((phrase, USER_SERVICES) for phrase in known["service_phrases"])
    yield from ((phrase, _UNDECLARED) for phrase in known["personal_phrases"])
    for fact in domain.facts:
        phrases = list(_measure_phrases(fact.name, fact.type, None, False))
        yield from ((phrase, Topic(fact.name, True)) for phrase in phrases)


def _name_parts(domain: Domain, heads: bool) -> Iterator[tuple[str, Topic]]:
    """The parts of names that mark a field: `average_rating` is a rating, `rating_count` not."""
    topics = [Topic(field.name) for field in domain.fields if not _is_label(field, domain)]
    for topic in [*topics, *(Topic(fact.name, True) for fact in domain.facts)]:
        words = topic.name.lower().split("_per_")[0].split("_")
        if words[-1] in ("id", "url"):
            continue
        for word in words[-1:] if heads else words[:-1]:
            if len(word) > 2 and word not in COMMON_WORDS and stem(word) not in _VAGUE_STEMS:
                yield word, topic


def _values(world: World) -> Iterator[tuple[str, Topic]]:
    for field in world.domain.fields:
        column = world.catalog.columns[field.name]
        if isinstance(column, NumericColumn) or _is_label(field, world.domain):
            continue
        count = len(column.vocabulary)
        names_items = field.type == "text" and count > max(20, 0.9 * len(world.catalog))
        if count > _MANY_VALUES or names_items:
            continue
        for value in column.vocabulary:
            # Among many values, single words are too often ordinary ones.
            length = len(value.split())
            short = length <= _MAX_VALUE_WORDS and len(value) <= _MAX_VALUE_LENGTH
            if short and (length > 1 or count <= _FEW_VALUES) and any(map(str.isalpha, value)):
                yield value, Topic(field.name)


def _measure_phrases(name: str, kind: str, unit: str | None, ordered: bool) -> Iterator[str]:
    """The phrases for what a field or a fact measures. Text with no order measures nothing."""
    if kind not in ("number", "date") and not ordered:
        return
    parts = name.lower().split("_")
    signs = {kind, (unit or "").lower(), *parts}
    if "count" in parts:
        for counted in [part for part in parts if part != "count"][-1:]:
            yield from (f"number of {counted}", f"many {counted}", f"lots of {counted}")
    rules = understood()["signs"]
    signs.difference_update(rules["not_in_a_count" if "count" in parts else "only_in_a_count"])
    for combination in rules["combined"]:
        if signs.issuperset(combination["these"]):
            signs = {combination["mean"]}
    if ordered:
        signs.intersection_update(rules["of_ordered_text"])
    for measure in understood()["measures"].values():
        if signs.intersection(measure["signs"]):
            yield from measure["phrases"]

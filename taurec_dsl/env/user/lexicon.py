"""The phrases that mark a question as being about one of a domain's fields or facts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import Domain, Field
from taurec_dsl.core.suite import World
from taurec_dsl.english.words import COMMON_WORDS, stem, stems, tokens

_FEW_VALUES = 500
_MANY_VALUES = 10_000
_MAX_VALUE_WORDS = 4
_MAX_VALUE_LENGTH = 40
# Parts of a name that say nothing of its subject.
_VAGUE = """
access amount average avg band code count date full id info item level list main max maximum min
minimum name num number option original primary range secondary size small takes text time title
total type url value work
"""
_KINDS = ("kind", "sort", "type", "category", "style")
_VAGUE_STEMS = frozenset(stems(_VAGUE))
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
"""A user may have services although the domain has no field for them."""
_UNDECLARED = Topic("", True)


class Match(NamedTuple):
    topics: tuple[Topic, ...]
    is_value: bool
    """It is one of the catalog's values, which may be mentioned without being asked about."""
    before: str
    after: str
    """The words on either side."""


def _words(text: str) -> list[str]:
    """As they were written, but with no filler and one word for all numbers of a kind."""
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
        """The longest phrase wins, wherever it starts."""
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
        """A fact's "dietary needs" must not hide a field that is called "dietary"."""
        if phrase not in self._given or not all(t.is_fact for t in self._given[phrase]):
            return
        for start, end in combinations(range(len(phrase) + 1), 2):
            yield from (t for t in self._given.get(phrase[start:end], ()) if not t.is_fact)


def _is_distinct(words: list[str]) -> bool:
    """A value such as "US" or "R" is told from an ordinary word by its capitals."""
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
    for field in domain.fields:
        phrases = list(measure_phrases(field.name, field.type, field.unit, bool(field.order)))
        if field.unit and field.unit.isalpha():
            # A measure's own phrases leave out a unit as common as "people".
            phrases.append(f"many {field.unit}" if phrases else field.unit)
        if not _is_label(field, domain):
            phrases.append(field.name.replace("_", ""))
        if field.name == domain.services:
            phrases += SERVICE_PHRASES.split(", ")
        if field.name.rpartition("_")[2] in _KINDS:
            phrases += (f"{kind} of {domain.noun}" for kind in _KINDS)
        if re.fullmatch(r"[a-z]{4,}[eo]rs?", field.name):
            phrases.append(field.name.removesuffix("s")[:-2] + "ed")
        yield from ((phrase, Topic(field.name)) for phrase in phrases)
    if domain.services is None:
        yield from ((phrase, USER_SERVICES) for phrase in SERVICE_PHRASES.split(", "))
    # Whether or not the user has an age, this "older" is not about an item.
    yield "5 or older", _UNDECLARED
    for fact in domain.facts:
        phrases = list(measure_phrases(fact.name, fact.type, None, False))
        yield from ((phrase, Topic(fact.name, True)) for phrase in phrases)


def _name_parts(domain: Domain, heads: bool) -> Iterator[tuple[str, Topic]]:
    """The last word of a name is its head: `average_rating` is a rating, `rating_count` is not."""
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


class _Measure(NamedTuple):
    signs: str
    """Units, types and words of a name that show a field or a fact to be this measure."""
    phrases: str
    """Numbers stand for any of their kind: 5 a number, 1999 a year, 90s a decade, $5 a sum."""


_MEASURES = (
    _Measure(
        "seconds minutes minute min mins hours hour duration runtime length",
        "how long, length, lengthy, duration, long, longer, longest, short, shorter, shortest, "
        "minutes, mins, hour, much time, time limit, time constraint, time commitment, "
        "time budget, short on time, pressed for time, time do you have, time you have, "
        "time frame, certain time, something quick, running time",
    ),
    _Measure(
        "pages words",
        "how long, length, lengthy, long, longer, longest, short, shorter, shortest",
    ),
    _Measure(
        "date year",
        "year, decade, era, period, time period, 90s, 1999, recent, recently, recency, new, newer, "
        "newest, latest, old, older, oldest, oldie, modern, contemporary, classic, vintage, retro, "
        "came out, come out, released, published, far back, how old can, how old should, "
        "how old a, how old of, it was made, was it made",
    ),
    _Measure(
        "dollars usd euros eur gbp $ € £ price cost budget fee",
        "price, pricey, pricier, cost, budget, spend, pay, afford, affordable, cheap, cheaper, "
        "expensive, inexpensive, money, bill, splurge, splash out, upscale, high end, mid range, "
        "dollars, euros, $5",
    ),
    _Measure(
        "km kilometres kilometers miles distance",
        "distance, far, farther, further away, farthest, furthest, how close, close by, close to, "
        "closer, nearby, near you, km, kilometres, kilometers, miles, travel, drive, radius, "
        "proximity",
    ),
    _Measure(
        "kg grams lbs weight",
        "weight, weigh, heavy, heavier, light, lighter, lightweight",
    ),
    _Measure(
        "rating score stars",
        "rating, score, stars, reviews, acclaim, critics, critically, quality, how good, "
        "well received, well regarded, well liked, top rated, highly rated, well rated, "
        "high rated, higher rated, lower rated, best rated, star rating, user rating, "
        "minimum rating, average rating, audience rating, out of 5, too low",
    ),
    _Measure(
        "votes vote popularity ratings reviews",
        "popular, popularity, well known, widely known, lesser known, less known, little known, "
        "famous, obscure, mainstream, niche, hidden gem, under the radar, crowd pleaser",
    ),
    _Measure(
        "people persons guests party group",
        "how many people, how many of you, how many guests, how many are, how many will, "
        "how many in, for how many, number of people, number of guests, headcount, head count, "
        "group size, party size, how big is your, how large is your, size of your, size of the, "
        "large group, larger group, big group, bigger group, just you, two of you, "
        "who is coming, who's coming, who is joining, who's joining",
    ),
    _Measure(
        "age",
        "how old, your age, an adult, all adults, a minor, 5 or older, 5 or over, years old, "
        "years of age, you over 5, you under 5, you at least 5, everyone over 5, of age",
    ),
)

SERVICE_PHRASES = (
    "service, platform, provider, subscription, subscribe, membership, app, you have access to"
)


def measure_phrases(name: str, kind: str, unit: str | None, ordered: bool) -> Iterator[str]:
    """For a field or a fact. Text measures something only if it has an order."""
    if kind not in ("number", "date") and not ordered:
        return
    parts = name.lower().split("_")
    signs = {kind, (unit or "").lower(), *parts}
    if "count" in parts:
        for counted in [part for part in parts if part != "count"][-1:]:
            yield from (f"number of {counted}", f"many {counted}", f"lots of {counted}")
        signs -= {"rating"}
    else:
        signs -= {"ratings", "reviews"}
    if "vote" in signs and "average" in signs:
        signs = {"rating"}
    if ordered:
        signs &= {"price", "cost", "budget"}
    for measure in _MEASURES:
        if signs.intersection(measure.signs.split()):
            yield from measure.phrases.split(", ")

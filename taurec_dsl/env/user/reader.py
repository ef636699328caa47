"""Reading an agent's message by rules: what it asks about, and what it offers."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Task
from taurec_dsl.env.user.lexicon import USER_SERVICES, Lexicon, Match, Topic
from taurec_dsl.env.user.offers import OfferFinder
from taurec_dsl.env.user.questions import asking_parts
from taurec_dsl.env.user.simulator import Reading

_CACHED_MESSAGES = 512
_WISHES = (
    r"(?:preferences?|requirements?|constraints?|criteria|must[- ]haves?|needs|wishes|factors?"
    r"|restrictions?|details?|considerations?|priorities|requests?|conditions?|things?|specifics"
    r"|deal[- ]?breakers?|no[- ]gos?|dislikes|filters?|limits?)"
)
# Open whatever else the question names.
_OPEN = (
    r"(?:anything|what) else(?! (?:i can|can i) (?:help|do|assist))",
    r"anything (?:more|further)",
    rf"(?:other|more|further|additional|remaining) (?:\w+ )?{_WISHES}(?! (?:on|about|regarding)\b)",
    r"deal[- ]?breakers(?! (?:on|about|regarding|in)\b)",
    r"miss(?:ed|ing)? (?:any|some)thing",
    r"(?:any|some)thing (?:that )?i(?:'ve| have|'m)? miss(?:ed|ing)",
)
# Open only where the question names nothing.
_VAGUE = (
    _WISHES,
    r"in mind|looking for|hoping for|mood|you(?:'re)? after|feel like|your (?:tastes?|ideal)",
    r"(?:any|some)thing (?:\w+ )?(?:particular|specific|important|to add|to avoid|i should)",
    r"anything (?:that )?you|something else|is that (?:all|everything)",
    r"(?:tell me|tell us|say|share|know)(?: \w+){0,3} more|elaborate",
    r"(?:what|which) (?:kind|sort|type)s? of",
    r"why (?:not|is|was|did|does|do|it|that|you)(?:n't)?|put(?:s|ting)? you off",
    r"what(?:'s| is| was| \w+ \w+)? (?:wrong|missing|off|the problem|the issue)",
    r"what (?:\w+ ){0,3}(?:did|does|do|was|is)(?:n't| not| you not)",
    r"what (?:would|could|will) (?:make|work|suit|be)",
    r"what(?:'s| is)? (?:\w+ )?(?:matters?|important)",
    r"what (?:\w+ )?you(?:'d| would)?(?: \w+ly)? (?:want|like|prefer|need|enjoy|change|dislike)",
    r"(?:what|how) (?:can|may) i (?:help|find|do|assist)|what (?:should i|i should)",
)
_RESTATING = ("the", "this", "that", "these", "those")
_OBJECTS = ("you", "me", "us")


class RuleReader:
    """Reads one trial's messages. It knows the user's history, and never a constraint."""

    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._offers = OfferFinder(world, (seen.id for seen in task.persona.history))

    def read(self, message: str, shown: Mapping[int, None]) -> Reading:
        named = self._offers.find(message, shown)
        reading = read_questions(self._world, named.rest)
        return replace(reading, offers=named.offered or (() if reading.asks else named.in_passing))


class _QuestionReader:
    def __init__(self, world: World) -> None:
        self._domain = world.domain
        self._lexicon = Lexicon(world)
        self._open, self._vague = (
            re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)
            for patterns in (_OPEN, _VAGUE)
        )
        self.read = lru_cache(_CACHED_MESSAGES)(self._read)

    def _read(self, message: str) -> Reading:
        topics: set[Topic] = set()
        is_open = False
        for text, antecedent in asking_parts(message):
            asked = _asked_about(list(self._lexicon.matches(text)))
            if antecedent and not asked:
                # After a whole description, "that" is the item and not one of its fields.
                meant = {match.topics for match in self._lexicon.matches(antecedent)}
                asked = set(*meant) if len(meant) == 1 else asked
            topics |= asked
            is_open |= bool(self._open.search(text) or (not asked and self._vague.search(text)))
        fields = tuple(name for name in self._domain.field if Topic(name) in topics)
        facts = tuple(name for name in self._domain.fact if Topic(name, True) in topics)
        services = self._domain.services in fields or USER_SERVICES in topics
        return Reading(fields, facts, services, is_open)


def _asked_about(matches: list[Match]) -> set[Topic]:
    """The topics asked about. A value asks in "red or blue?", not in "is the red one big?"."""
    named = {topic for match in matches if not match.is_value for topic in match.topics}
    # Before "you", a value such as "show" is a verb.
    values = [match for match in matches if match.is_value and match.after not in _OBJECTS]
    counts = Counter(topic for match in values for topic in match.topics)
    return named | {
        topic
        for match in values
        for topic in match.topics
        if counts[topic] > 1
        or "or" in (match.before, match.after)
        or not (named or match.before in _RESTATING)
    }


_reader = per_world(_QuestionReader)


def read_questions(world: World, message: str) -> Reading:
    """What a message asks. The names of its offers should already have been taken out."""
    return _reader(world).read(message)

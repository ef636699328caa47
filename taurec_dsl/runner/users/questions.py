"""What a message asks about, read by rules."""

import re
from collections import Counter
from functools import lru_cache

from taurec_dsl.runner.per_world import per_world
from taurec_dsl.runner.users.asking import asking_parts
from taurec_dsl.runner.users.lexicon import Lexicon, Match, Topic
from taurec_dsl.runner.users.reading import Reading
from taurec_dsl.semantics.suite import World

_CACHED_MESSAGES = 512
_WISHES = (
    r"(?:preferences?|requirements?|constraints?|criteria|must[- ]haves?|needs|wishes|factors?"
    r"|restrictions?|details?|considerations?|priorities|requests?|conditions?|things?|specifics"
    r"|deal[- ]?breakers?|no[- ]gos?|dislikes|filters?|limits?)"
)
# Open whatever else the question names.
_OPEN = re.compile(
    r"\b(?:anything|what) else\b(?! (?:i can|can i) (?:help|do|assist))|\banything (?:more|further)\b"
    rf"|\b(?:other|more|further|additional|remaining) (?:specific |particular |hard )?{_WISHES}\b"
    r"(?! (?:on|about|regarding|around)\b)|\bdeal[- ]?breakers\b(?! (?:on|about|regarding|in)\b)"
    r"|\bmiss(?:ed|ing)? (?:any|some)thing|\b(?:any|some)thing (?:that )?i(?:'ve| have|'m)? miss",
    re.IGNORECASE,
)
# Open only where the question names nothing.
_VAGUE = re.compile(
    rf"\b{_WISHES}\b|\b(?:in mind|looking for|hoping for|mood|you(?:'re)? after|feel like)\b"
    r"|\b(?:any|some)thing (?:\w+ )?(?:particular|specific|important|to (?:add|avoid)|i should)\b"
    r"|\banything (?:that )?you(?:'d)?\b|\b(?:tell me|say|share|know)(?: \w+){0,3} more\b"
    r"|\b(?:what|which) (?:kind|sort|type)s? of\b|\bwhy(?: not| is| was| did|n't| does| do)\b"
    r"|\bwhat(?:'s| is| was| \w+ \w+)? (?:wrong|missing|off|the (?:problem|issue))\b"
    r"|\bwhat (?:\w+ ){0,3}(?:did|does|do|was|is)(?:n't| not| you not)\b|\belaborate\b"
    r"|\bwhat (?:would|could|will) (?:make|work|suit|be)\b|\bwhat(?:'s| is)? (?:\w+ )?(?:matter|import)"
    r"|\bwhat (?:\w+ )?you(?:'d| would)?(?: \w+ly)? (?:want|like|prefer|need|enjoy|change|dislike)"
    r"|\b(?:what|how) (?:can|may) i (?:help|find|do|assist)|\bwhat (?:should i|i should)\b"
    r"|\byour (?:tastes?|ideal)\b|\bis that (?:all|everything)\b|\bput you off\b|\bsomething else\b",
    re.IGNORECASE,
)
_RESTATING = ("the", "your", "this", "that", "these", "those", "for")


class _QuestionReader:
    def __init__(self, world: World) -> None:
        self._domain = world.domain
        self._lexicon = Lexicon(world)
        self.read = lru_cache(_CACHED_MESSAGES)(self._read)

    def _read(self, message: str) -> Reading:
        topics: set[Topic] = set()
        is_open = False
        for part in asking_parts(message):
            asked = _asked_about(list(self._lexicon.matches(part)))
            topics |= asked
            is_open = is_open or bool(_OPEN.search(part) or (not asked and _VAGUE.search(part)))
        fields = tuple(name for name in self._domain.field if Topic(name) in topics)
        facts = tuple(name for name in self._domain.fact if Topic(name, True) in topics)
        return Reading(fields, facts, self._domain.services in fields, is_open)


def _asked_about(matches: list[Match]) -> set[Topic]:
    """A value is a question in "red or blue?", but not in "what size should the red one be?"."""
    named = {topic for match in matches if not match.is_value for topic in match.topics}
    values = [match for match in matches if match.is_value]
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
    """Everything but the offers, whose names should already have been taken out."""
    return _reader(world).read(message)

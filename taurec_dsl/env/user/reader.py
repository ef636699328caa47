"""Reading an agent's English by rules: what it asks about, and what it offers."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Task
from taurec_dsl.english.data import pattern
from taurec_dsl.english.words import ITEM
from taurec_dsl.env.user.lexicon import Lexicon, Match, lexicon_of
from taurec_dsl.env.user.names import NameFinder
from taurec_dsl.env.user.offers import put_forward
from taurec_dsl.env.user.questions import AskingPart, asking_parts, has
from taurec_dsl.env.user.reading import Reading
from taurec_dsl.env.user.topics import SERVICES, topics_of

_CACHED_MESSAGES = 512
_RESTATING = ("the", "this", "that", "these", "those")
_OBJECTS = ("you", "me", "us")
_BEFORE_VERBS = (
    "",
    "to",
    "i",
    "we",
    "you",
    "ll",
    "can",
    "could",
    "should",
    "me",
    "and",
    "or",
    "just",
)


class RuleReader:
    """Reads one trial's messages. It knows the user's history, and never a constraint."""

    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._names = NameFinder(world)
        self._has_services = topics_of(world).has_services or bool(task.persona.services)
        self._history = {world.catalog.row_of(seen.id) for seen in task.persona.history}

    def read(
        self,
        message: str,
        shown: Mapping[int, None],
        refused: Collection[int] = (),
        choices: Sequence[int] = (),
        cited: Collection[int | None] = (),
    ) -> Reading:
        """The user has just asked "Which one?" of `choices`, and has itself named `cited`."""
        named = self._names.find(message, shown, choices)
        reading = _cached(self._world)(named.rest)
        if (SERVICES,) in reading.questions and not self._has_services:
            questions = tuple(q for q in reading.questions if q != (SERVICES,))
            reading = replace(
                reading, questions=questions, unplaced=reading.unplaced or not questions
            )
        offers = put_forward(named, reading, {*self._history, *cited, *refused}, refused)
        return replace(reading, offers=offers)


def _read_questions(lexicon: Lexicon, message: str) -> Reading:
    """What a message asks, once the names of items have been taken out of it."""
    asked: dict[tuple[str, ...], bool] = {}
    open_after, wants_verdict = None, False
    unplaced = []
    for question in asking_parts(message):
        text = question.text
        for name in ("about_a_verdict", *["about_an_offer"] * (ITEM in message)):
            text = pattern(f"questions.{name}").sub("", text)
        is_yes_or_no = ITEM in message and not has("stands_alone", text)
        is_verdict = text != question.text or is_yes_or_no or has("verdict", text)
        topics = _topics(lexicon, question._replace(text=text))
        if not topics and has("points_back", text):
            topics = _implied(lexicon, question.before)
        is_vague = not topics and has("vague", text) and not has("leads_in", text)
        if has("open", text) or is_vague:
            open_after = len({*asked, *topics}) if open_after is None else open_after
        elif not topics:
            if not (is_verdict or ITEM in message or has("leads_in", text)):
                topics = _implied(lexicon, question.after) or _implied(lexicon, question.before)
            wants_verdict |= is_verdict
            if not (topics or is_verdict or question.is_entry or has("leads_in", text)):
                unplaced.append(text)
        for group in topics:
            asked[group] = asked.get(group, True) and question.is_recap
    is_open = open_after is not None
    if asked or is_open:
        # Beside something that was understood, "Or doesn't it matter?" is no question of its own.
        unplaced = [text for text in unplaced if has("stands_alone", text)]
    recaps = tuple(group for group, is_recap in asked.items() if is_recap)
    nothing_fits = bool(pattern("nothing.fits").search(message.replace("’", "'").replace("*", "")))
    is_unplaced = bool(unplaced) and not nothing_fits
    return Reading(
        tuple(asked), recaps, is_open, open_after, (), wants_verdict, nothing_fits, is_unplaced
    )


_cached = per_world(
    lambda world: lru_cache(_CACHED_MESSAGES)(partial(_read_questions, lexicon_of(world)))
)


def _topics(lexicon: Lexicon, question: AskingPart) -> list[tuple[str, ...]]:
    """The topics asked about. A value asks in "red or blue?", not in "is the red one big?"."""
    clauses = [
        [m for m in lexicon.matches(clause) if not _is_verb(m)]
        for clause in pattern("questions.clause").split(question.text)
    ]
    values = Counter(m.topics for clause in clauses for m in clause if m.is_value)
    around = {m.topics for m in lexicon.matches(f"{question.before} {question.text}")}
    found = []
    for clause in clauses:
        named = {match.topics for match in clause if not match.is_value}
        for topics, is_value, before, after in clause:
            # "A rating such as PG" is about only one of the things that "rating" marks.
            narrower = [t for t in (around if is_value else {*named, *values}) if {*t} < {*topics}]
            is_choice = values[topics] > 1 or "or" in (before, after) or question.is_recap
            if not is_value or is_choice or not (named or before in _RESTATING):
                found += sorted(narrower) or [topics]
    return found


def _is_verb(match: Match) -> bool:
    """Whether a value is only a verb, as in "shall I show you?" but not "a show you like"."""
    return match.is_value and match.after in _OBJECTS and match.before in _BEFORE_VERBS


def _implied(lexicon: Lexicon, remark: str) -> list[tuple[str, ...]]:
    """The topic of a question that names none, if the remark beside it is about just one."""
    matches = lexicon.matches(remark)
    meant = {m.topics for m in matches if not m.is_value} or {m.topics for m in matches}
    # After a whole description, "that" is the item and not one of its fields.
    return list(meant) if len(meant) == 1 else []

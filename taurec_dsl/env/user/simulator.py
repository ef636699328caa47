"""What the simulated user discloses, and when. Code decides that, and never a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from taurec_dsl.core.evaluate import evaluate
from taurec_dsl.core.predicate import inputs, mentioned_fields
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import UserMessage, Verdict
from taurec_dsl.english.phrases import Sentence, as_sentence, in_quotes, repeated
from taurec_dsl.english.prose import join_words, with_article
from taurec_dsl.env.user.wording import Wording, as_topic

if TYPE_CHECKING:
    from taurec_dsl.env.user.reader import RuleReader


SERVICES = "services"


@dataclass(frozen=True, slots=True)
class Reading:
    fields: tuple[str, ...] = ()
    """Names of the domain's fields that it asks about."""
    facts: tuple[str, ...] = ()
    """Names of the domain's facts that it asks about."""
    services: bool = False
    """It asks which services the user has, which is the same as asking about their field."""
    open: bool = False
    """It asks for more, but about nothing in particular."""
    offers: tuple[int, ...] = ()
    """The catalog rows that it names."""

    @property
    def asks(self) -> bool:
        return bool(self.fields or self.facts or self.services or self.open)


@dataclass(slots=True)
class Release:
    """All that one message of the user's may say. Only `sentences` are fit to show a model."""

    sentences: list[Sentence] = field(default_factory=list)
    revealed: list[int] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    offered: tuple[str, ...] = ()
    verdict: Verdict | None = None

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def say(self, text: str) -> None:
        self.sentences.append(Sentence(text))

    def message(self, text: str | None = None) -> UserMessage:
        """The message for the trace, in the templates' words unless others are given."""
        notes = tuple(self.revealed), tuple(self.told), self.offered, self.verdict
        return UserMessage(text or self.text, *notes)


class Disclosure:
    """Decides what one trial's user reveals. Call `opening`, then `answer` with each reading."""

    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._task = task
        self._wording = Wording(world, task.persona)
        self._facts = {fact.name: fact for fact in task.persona.facts}
        self._stated: set[int] = set()
        self._told: set[str] = set()
        self._accepted: set[int] = set()
        self._refused: list[int] = []

    def opening(self) -> Release:
        release = Release()
        release.say(f"Hi! I'm looking for {with_article(self._world.domain.noun)}.")
        for position, constraint in enumerate(self._task.constraints):
            if constraint.reveal == "volunteer":
                self._state(position, release)
        return release

    def answer(self, reading: Reading) -> Release:
        release = Release()
        if offers := self._on_offer(reading):
            self._judge(offers, release)
        self._answer_topics(reading, release)
        if reading.open:
            self._add_something(release)
        if not release.sentences:
            noun = with_article(self._world.domain.noun)
            release.say(
                "All right. Go ahead when you're ready."
                if self._accepted or self._out_of_patience
                else f"All right. Ask me about something in particular, or suggest {noun}."
            )
        return release

    @property
    def _out_of_patience(self) -> bool:
        return len(self._refused) >= self._task.patience

    def _on_offer(self, reading: Reading) -> list[int]:
        """The items to judge. In "Not A, then. How about B?", A is not offered again."""
        named = list(dict.fromkeys(reading.offers))
        fresh = [row for row in named if row not in self._refused]
        return fresh if fresh or reading.asks else named

    def _judge(self, offers: list[int], release: Release) -> None:
        catalog = self._world.catalog
        release.offered = tuple(map(catalog.id_of, offers))
        row, alone = offers[0], len(offers) == 1
        if self._out_of_patience and not (alone and row in self._accepted):
            release.verdict = "out_of_patience"
            release.say("I don't want to go through any more suggestions. Please decide for me.")
        elif not alone:
            release.verdict = "which_one"
            namesakes = len({catalog.title_of(row).casefold() for row in offers}) < len(offers)
            release.say(
                "Which one do you mean? More than one has that name, so please give me its id."
                if namesakes
                else "Which one do you suggest? Please give me one at a time."
            )
        else:
            self._give_verdict(row, release)

    def _give_verdict(self, row: int, release: Release) -> None:
        catalog, scope = self._world.catalog, self._world.scope(self._task)
        item, title = catalog.item(row), in_quotes(catalog.title_of(row))
        constraints = self._task.constraints
        broken = [i for i, c in enumerate(constraints) if not evaluate(c.predicate, item, scope)]
        if not broken:
            self._accepted.add(row)
            release.verdict = "accepted"
            release.say(f"Yes, {title} sounds good to me.")
            return
        self._refused.append(row)
        release.verdict = "refused"
        release.say(f"No, {title} isn't right for me.")
        if sayable := [i for i in broken if constraints[i].reveal != "hidden"]:
            self._state(sayable[0], release)
        elif hint := next(filter(None, ((constraints[i].hint or "").strip() for i in broken)), ""):
            release.say(as_sentence(hint))

    def _answer_topics(self, reading: Reading, release: Release) -> None:
        domain = self._world.domain
        fields, facts = dict.fromkeys(reading.fields), dict.fromkeys(reading.facts)
        if domain.services in fields or reading.services:
            facts[SERVICES] = None
            fields.update({domain.services: None} if domain.services else {})
        if not (fields or facts):
            return
        for name in facts:
            self._tell(name, release)
        answered = {domain.services}
        for position, constraint in enumerate(self._task.constraints):
            if constraint.reveal == "hidden":
                continue
            mentioned = mentioned_fields(constraint.predicate)
            if fields.keys() & mentioned or facts.keys() & self._facts_used(position):
                self._state(position, release)
                answered.update(mentioned)
        topics = [as_topic(domain.field[name]) for name in fields if name not in answered]
        lacking = (name for name in facts if name != SERVICES and name not in self._facts)
        topics += [name.replace("_", " ") for name in lacking]
        if topics:
            about = join_words(dict.fromkeys(topics), "or")
            release.say(
                f"Beyond that, nothing comes to mind about {about}."
                if release.revealed or release.told
                else f"As for {about}, nothing comes to mind."
            )

    def _add_something(self, release: Release) -> None:
        for position, constraint in enumerate(self._task.constraints):
            if constraint.reveal == "on_ask" and position not in self._stated:
                return self._state(position, release)
        for name in [*self._facts, *([SERVICES] if self._task.persona.services else [])]:
            if name not in self._told:
                return self._tell(name, release)
        return release.say("I have nothing to add.")

    def _facts_used(self, position: int) -> list[str]:
        return inputs(self._task.constraints[position].predicate).user

    def _state(self, position: int, release: Release) -> None:
        if position in release.revealed:
            return
        # "Within my budget" is not stated whole until the budget is.
        for name in self._facts_used(position):
            if name not in self._told:
                self._tell(name, release)
        sentence = self._wording.constraint(self._task.constraints[position])
        if position in self._stated and not release.revealed:
            sentence = repeated(sentence)
        release.sentences.append(sentence)
        release.revealed.append(position)
        self._stated.add(position)

    def _tell(self, name: str, release: Release) -> None:
        if name in release.told or not (name == SERVICES or name in self._facts):
            return
        self._told.add(name)
        release.told.append(name)
        release.sentences.append(
            self._wording.services() if name == SERVICES else self._wording.fact(self._facts[name])
        )


class RuleUser:
    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._task = task
        self._disclosure = Disclosure(world, task)

    @cached_property
    def _reader(self) -> "RuleReader":
        # The linter's oracle never talks, so `check` need not compile the reader's patterns.
        from taurec_dsl.env.user.reader import RuleReader

        return RuleReader(self._world, self._task)

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            return self._disclosure.opening().message()
        return self._disclosure.answer(self._reader.read(heard, shown)).message()

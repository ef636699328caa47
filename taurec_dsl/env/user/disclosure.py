"""What the simulated user discloses, and when. Code decides that, and never a model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from inflection import singularize

from taurec_dsl.core.evaluate import Scope, evaluate
from taurec_dsl.core.predicate import inputs
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Constraint, Task, TaskEvent
from taurec_dsl.core.text import one_line, shortened
from taurec_dsl.core.trace import ReadBy, UserMessage, Verdict
from taurec_dsl.english.phrases import Sentence, after_comma, as_sentence, in_quotes
from taurec_dsl.english.prose import join_words, some
from taurec_dsl.env.user.descriptions import name_of
from taurec_dsl.env.user.reading import Reading
from taurec_dsl.env.user.topics import SERVICES, topics_of
from taurec_dsl.env.user.wording import Wording, as_topic

_LONGEST_ECHO = 60


@dataclass(slots=True)
class Release:
    """All that one message of the user's may say. Only `sentences` are fit to show a model."""

    read_by: ReadBy | None = None
    sentences: list[Sentence] = field(default_factory=list)
    revealed: list[int] = field(default_factory=list)
    hinted: list[int] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    followed_up: list[int] = field(default_factory=list)
    questions_used: int = 0
    questions_wasted: int = 0
    offered: tuple[str, ...] = ()
    verdict: Verdict | None = None
    relaxed: list[int] = field(default_factory=list)
    withdrawn: list[int] = field(default_factory=list)
    stage: int = 0
    read_as: tuple[tuple[str, ...], ...] = ()
    is_turning: bool = False
    """It has an event's words or a fallback, whose order and conditions a rewording could lose."""

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def message(self, text: str | None = None) -> UserMessage:
        """The message for the trace, in the templates' words unless others are given."""
        return UserMessage(
            text or self.text,
            tuple(self.revealed),
            tuple(self.told),
            self.offered,
            self.verdict,
            asked=tuple(dict.fromkeys(self.asked)),
            read_by=self.read_by,
            hinted=tuple(self.hinted),
            followed_up=tuple(self.followed_up),
            questions_used=self.questions_used,
            questions_wasted=self.questions_wasted,
            relaxed=tuple(self.relaxed),
            withdrawn=tuple(self.withdrawn),
            stage=self.stage,
            read_as=self.read_as,
        )


class Disclosure:
    """Decides what one trial's user reveals. Call `opening`, then `answer` with each reading."""

    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._task = task
        self._topics = topics_of(world)
        self._wording = Wording(world, task.persona)
        self._facts = {fact.name: fact for fact in task.persona.facts}
        self._owned = {*self._facts, *[SERVICES] * bool(task.persona.services)}
        """The facts, and the services, that the user has."""
        self._limits = world.conversation
        self._about = [set(self._topics.of_predicate(c.subject)) for c in task.constraints]
        """For each constraint, its topics."""
        self._held = {i: c for i, c in enumerate(task.constraints) if c.holds_in(0)}
        """The constraints in force, by position."""
        self._relaxed: set[int] = set()
        self._passed = {"offer": 0, "message": 0}
        """How many offers have had a verdict, and how many messages an answer."""
        self._stage = 0
        self._stated: set[int] = set()
        self._hinted: dict[int, str] = {}
        """For each constraint, the cue or the hint that was last said of it."""
        self._cues: set[int] = set()
        """The cues that have yet to be followed up."""
        self._free: set[str] = set()
        """The topics that use no question, since they were asked about or spoken of."""
        self._questions = self._open_questions = 0
        self._told: set[str] = set()
        self._accepted: set[int] = set()
        self._release = Release()
        # The wording varies by what the agent is told anyway, so that it gives nothing away.
        public = [c.text for c in self._held.values() if c.reveal == "volunteer"]
        self._turn = zlib.crc32(ascii([task.persona.user_id, public]).encode())
        self.refused: list[int] = []
        self.choices: Sequence[int] = ()
        """The rows of which the user has just asked which one is meant."""
        self.cited: set[int | None] = set()
        """The rows that stated constraints compare with, which an agent will speak of too."""

    def opening(self) -> Release:
        self._release = Release()
        self._say("opening")
        self._introduce()
        return self._release

    def _introduce(self) -> None:
        """State what the stage brings that is volunteered, and say its cues."""
        new = {i: c for i, c in self._held.items() if c.since == self._stage}
        for position, constraint in new.items():
            if constraint.reveal == "volunteer":
                self._state(position)
        for position, constraint in new.items():
            if constraint.reveal != "volunteer" and constraint.cue:
                self._hint(position, constraint.cue)
                self._cues.add(position)
            if constraint.fallback and constraint.fallback.cue:
                self._add(Sentence(as_sentence(constraint.fallback.cue)))

    def answer(self, reading: Reading) -> Release:
        release = self._release = Release(reading.by)
        if reading.by == "model":
            release.read_as = reading.questions + ((),) * reading.open
        flexible = [i for i in self._stated if self._held[i].fallback]
        if reading.offers:
            self._judge(reading.offers)
        self._answer_questions(reading)
        asked = self._topics.with_kin(tuple(release.asked)) if flexible else ()
        for position in flexible:
            if reading.nothing_fits or not self._about[position].isdisjoint(asked):
                self._relax(position)
        self._point_out("unknown_topic", reading.unknown_topics)
        self._point_out("unknown_id", reading.unknown_ids)
        if reading.unplaced:
            self._say("partly_understood" if release.sentences else "not_understood")
        if reading.nothing_fits and not release.sentences:
            self._say("nothing_fits")
        self._passed["message"] += 1
        for event in self._task.events[self._stage :]:
            if self._passed[event.after] < event.count:
                break
            self._start_stage(event)
        if not release.sentences:
            self._say("go_ahead" if self._accepted or self._out_of_patience else "go_on")
        release.stage = self._stage
        return release

    def _start_stage(self, event: TaskEvent) -> None:
        self._stage += 1
        before, spoken = self._held, len(self._release.sentences)
        self._held = {i: c for i, c in enumerate(self._task.constraints) if c.holds_in(self._stage)}
        if event.says:
            self._add(Sentence(as_sentence(event.says)))
        heard = {*self._stated, *self._hinted}
        gone = [i for i in before if i in heard and i not in self._held]
        said = [(before[i], i in self._stated) for i in gone]
        said += [
            (other, True) for i in gone if i in self._relaxed and (other := before[i].fallback)
        ]
        from taurec_dsl.env.user.withdrawing import withdrawals

        for text in withdrawals(self._world, self._wording, said, event.drops):
            self._add(Sentence(text))
        self._release.withdrawn += gone
        self._stated.difference_update(gone)
        self._cues.difference_update(gone)
        if self._task.changes_wishes(self._stage):
            self._accepted, self.refused = set(), []
        self._introduce()
        self._release.is_turning |= len(self._release.sentences) > spoken

    def _relax(self, position: int) -> None:
        """State a constraint's fallback, in the same words whether or not it is needed."""
        if (fallback := self._held[position].fallback) and position not in self._release.relaxed:
            self._tell_facts(fallback)
            self._add(Sentence(self._wording.fallback(fallback, self._turn)))
            self._release.relaxed.append(position)
            self._release.is_turning = True
            self._relaxed.add(position)
            self._about[position].update(self._topics.of_predicate(fallback.predicate))
            self._free |= self._about[position]

    @property
    def _out_of_patience(self) -> bool:
        return len(self.refused) >= self._task.patience

    def _add(self, sentence: Sentence) -> None:
        self._release.sentences.append(sentence)
        self._turn += 1

    def _say(self, kind: str, subject: str = "") -> None:
        self._add(Sentence(self._wording.line(kind, self._turn, subject)))

    def _point_out(self, kind: str, names: Sequence[str]) -> None:
        if names:
            self._say(kind, some([in_quotes(shortened(one_line(n), _LONGEST_ECHO)) for n in names]))

    def _judge(self, offers: Sequence[int]) -> None:
        catalog, release = self._world.catalog, self._release
        release.offered = tuple(map(catalog.id_of, offers))
        row, alone = offers[0], len(offers) == 1
        self.choices = () if alone else offers
        if self._out_of_patience and not (alone and row in self._accepted):
            release.verdict = "out_of_patience"
            self._say("out_of_patience")
        elif not alone:
            release.verdict = "which_one"
            namesakes = len({catalog.title_of(row).casefold() for row in offers}) < len(offers)
            self._say("which_namesake" if namesakes else "which_one")
        else:
            self._give_verdict(row)

    def _give_verdict(self, row: int) -> None:
        catalog, constraints = self._world.catalog, self._held
        broken = self._broken_by(row)
        self._passed["offer"] += 1
        self._release.verdict = "refused" if broken else "accepted"
        on_trust = not broken and any(p.require for p in self._world.policies.values())
        self._say(self._release.verdict + "_on_trust" * on_trust, in_quotes(catalog.title_of(row)))
        if not broken:
            self._accepted.add(row)
            return
        self._accepted.discard(row)
        self.refused.append(row)
        is_named = self._limits.refusals == "named"
        sayable = [i for i in broken if is_named and constraints[i].reveal != "hidden"]
        hints = [(i, hint) for i in broken if (hint := constraints[i].hint or "").strip()]
        if reasons := [i for i in broken if i in self._stated] or sayable[:1]:
            for position in reasons:
                self._state(position)
                if position in self._relaxed:
                    self._relax(position)
        elif hints:
            self._hint(*hints[0])

    def _broken_by(self, row: int) -> list[int]:
        catalog = self._world.at(self._task, self._stage).catalog
        impossible = self._task.impossible and self._stage == len(self._task.events)
        scope = Scope(self._world.domain, self._task.persona, impossible, catalog)
        item = catalog.item(row)

        def is_met(wish: Constraint | None) -> bool:
            return bool(wish and evaluate(wish.predicate, item, scope))

        broken = (i for i, constraint in self._held.items() if not is_met(constraint))
        return [i for i in broken if not (i in self._relaxed and is_met(self._held[i].fallback))]

    def _answer_questions(self, reading: Reading) -> None:
        questions: list[tuple[str, ...] | None] = [*reading.questions]
        if reading.open:
            questions.insert(
                len(questions) if reading.open_after is None else reading.open_after, None
            )
        blank: list[Sequence[str]] = []
        declined = [
            self._take_open() if question is None else self._take(question, reading, blank)
            for question in questions
        ]
        self._say_nothing_of(list(dict.fromkeys(blank)))
        for kind in dict.fromkeys(filter(None, declined)):
            self._say(kind)

    def _take(
        self, question: tuple[str, ...], reading: Reading, blank: list[Sequence[str]]
    ) -> str | None:
        """Answer one question, or give the kind of sentence that declines it.

        `blank` gains its topics if there is nothing to say of them.
        """
        topics = self._topics.with_kin(question)
        if question in reading.recaps:
            said = [i for i in sorted(self._stated) if self._about[i].intersection(topics)]
            if said or self._told.intersection(topics):
                self._answer([name for name in topics if name in self._told], said)
                return None
        self._release.asked += question
        is_free = self._free.issuperset(topics)
        if is_declined := not (is_free or self._use_question()):
            topics = tuple(name for name in topics if name in self._free)
        self._free.update(topics)
        positions = [i for i in self._held if not self._about[i].isdisjoint(topics)]
        known, cues = self._known, sorted(self._cues.intersection(positions))
        self._cues.difference_update(cues)
        self._release.followed_up += cues
        if not self._answer(topics, positions) and topics:
            blank.append(topics)
        if not (is_free or is_declined or cues or known != self._known):
            self._release.questions_wasted += set(topics).isdisjoint(self._topics.of_policies)
        return "enough_questions" if is_declined else None

    def _take_open(self) -> str | None:
        if self._open_questions == self._limits.open:
            return "too_open"
        if not self._use_question():
            return "enough_questions"
        self._open_questions += 1
        known = self._known
        self._add_something()
        self._release.questions_wasted += known == self._known
        return None

    def _use_question(self) -> bool:
        if self._questions == self._limits.questions:
            return False
        self._questions += 1
        self._release.questions_used += 1
        return True

    @property
    def _known(self) -> int:
        """How many things the agent has been told."""
        return len(self._stated) + len(self._told & self._owned)

    def _answer(self, topics: Sequence[str], positions: Sequence[int]) -> bool:
        """Say what there is to say on some topics, and tell whether there was anything."""
        told = list(filter(self._tell, topics))
        if not positions:
            return bool(told)
        sayable = [i for i in positions if self._task.constraints[i].reveal != "hidden"]
        for position in sayable:
            self._state(position)
        hinted = [i for i in positions if i in self._hinted and i not in sayable]
        for position in hinted:
            self._hint(position, self._hinted[position])
        if hinted and not self._release.text.endswith(self._wording.line("inexact", 0)):
            self._say("inexact")
        return bool(told or sayable or hinted)

    def _say_nothing_of(self, blank: Sequence[Sequence[str]]) -> None:
        """Answer where there is nothing to say, in words that a hidden constraint leaves true."""
        domain, fields, facts = self._world.domain, [], []
        for topics in blank:
            if own := [name.replace("_", " ") for name in topics if name in domain.fact]:
                facts += own
            else:
                fields += [as_topic(domain.field[name]) for name in topics if name in domain.field]
        if fields:
            self._say("no_wish", join_words(dict.fromkeys(fields), "or"))
        if facts:
            self._say("no_fact", join_words(dict.fromkeys(facts), "or"))
        if any(SERVICES in topics for topics in blank):
            if self._topics.has_services:
                field = domain.field.get(domain.services or "")
                self._say("no_services", singularize(name_of(field)) if field else "service")
            elif not self._release.sentences:
                self._say("does_not_apply")

    def _add_something(self) -> None:
        for position, constraint in self._held.items():
            if constraint.reveal == "on_ask" and position not in self._stated:
                return self._state(position)
        untold = (name for name in [*self._facts, SERVICES] if name not in self._told)
        if not any(name in self._owned and self._tell(name) for name in untold):
            self._say("nothing_to_add")
        return None

    def _state(self, position: int) -> None:
        release = self._release
        if position in release.revealed:
            return
        self._tell_facts(self._held[position])
        sentence = self._wording.constraint(self._task.constraints[position], self._turn)
        if position in self._stated and not release.revealed:
            rest = after_comma(sentence.text)
            text = self._wording.line("again", self._turn, rest) if rest else sentence.text
            sentence = sentence._replace(text=text)
        self._add(sentence)
        release.revealed.append(position)
        self._stated.add(position)
        self._free |= self._about[position]

    def _tell_facts(self, constraint: Constraint) -> None:
        read = inputs(constraint.subject)
        self.cited.update(self._world.catalog.row_of(other.item) for other in read.others)
        # "Within my budget" is not stated whole until the budget is.
        for name in read.user:
            if name not in self._told:
                self._tell(name)

    def _hint(self, position: int, text: str) -> None:
        """Say a constraint's cue or hint. Two constraints may share one."""
        if position not in self._release.hinted:
            if (sentence := Sentence(as_sentence(text))) not in self._release.sentences:
                self._add(sentence)
            self._release.hinted.append(position)
            self._hinted[position] = text

    def _tell(self, name: str) -> bool:
        """Tell a fact or the services, and say whether the user has them."""
        # That a user has no services is also something that the agent now knows.
        if name not in self._release.told and (name == SERVICES or name in self._facts):
            self._told.add(name)
            self._free.update(self._topics.with_kin((name,)))
            self._release.told.append(name)
            if name in self._owned:
                fact = self._facts.get(name)
                self._add(self._wording.fact(fact) if fact else self._wording.services())
        return name in self._owned

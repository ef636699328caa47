"""A person as the user.

The built-in agents and the score go by what a message reveals, not by its words. So a person's line
reveals each constraint or fact whose values it has, and /say states one for certain.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import fold, has_words
from taurec_dsl.core.trace import UserMessage, Verdict
from taurec_dsl.english.phrases import Sentence
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.env.user.topics import SERVICES
from taurec_dsl.env.user.wording import Wording
from taurec_dsl.runs.play import Console

_HELP = """\
Type your reply, or press Enter to say what the simulated user would.
Your words reveal a numbered line if they have all its values; /say 2 3 states lines 2 and 3.
Answer an offer with a line that starts with yes or no. /card shows the lines again; /quit ends."""
_YES = re.compile(r"\W*(?:y|yes|yeah|yep|sure|ok|okay|great|perfect|fine|sounds good)\b", re.I)
_NO = re.compile(r"\W*(?:n|no|nope|nah|not|sorry)\b", re.I)


class _Line(NamedTuple):
    tag: str
    sentence: Sentence
    subject: int | str
    """A constraint's position, or a fact's name."""

    def is_in(self, text: str) -> bool:
        needed = self.sentence.values or (self.sentence.text.rstrip("."),)
        return all(has_words(fold(text), fold(value)) for value in needed)


class PersonAsUser:
    def __init__(self, world: World, task: Task, console: Console) -> None:
        self._world = world
        self._task = task
        self._console = console
        self._simulated = RuleUser(world, task)
        self._wording = wording = Wording(world, task.persona)
        self._stage = 0
        self._every_line = [
            *(_Line(c.reveal, wording.constraint(c), i) for i, c in enumerate(task.constraints)),
            *(_Line("fact", wording.fact(fact), fact.name) for fact in task.persona.facts),
            *([_Line(SERVICES, wording.services(), SERVICES)] if task.persona.services else []),
        ]

    @property
    def _lines(self) -> list[_Line]:
        """The card, which has only the constraints in force."""
        constraints = self._task.constraints
        return [
            line
            for line in self._every_line
            if isinstance(line.subject, str) or constraints[line.subject].holds_in(self._stage)
        ]

    def introduce(self) -> None:
        self._console.show(f"You are the user. {self._task.persona.about or ''}".strip())
        self._show_card()
        self._console.show_all(*_HELP.splitlines(), "")

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        disclosure = self._simulated.disclosure
        release = (
            disclosure.answer(self._simulated.read(heard, shown)) if heard else disclosure.opening()
        )
        simulated, stage, self._stage = release.message(), self._stage, release.stage
        if release.is_turning:
            self._console.show(
                "  (an event or a fallback is said for you; /card has what now holds)"
            )
            self._console.show(f"user: {simulated.text}")
            return simulated
        for item_id in simulated.offered[:1]:
            self._show_item(item_id, stage)
        while line := self._console.ask("user> "):
            if line == "/card":
                self._show_card()
            elif message := self._understand(line, simulated.offered):
                return replace(
                    message,
                    asked=simulated.asked,
                    read_by=simulated.read_by,
                    questions_used=simulated.questions_used,
                    stage=simulated.stage,
                )
        self._console.show(f"user: {simulated.text}")
        return simulated

    def _show_card(self) -> None:
        for number, line in enumerate(self._lines, 1):
            self._console.show(f"  {number}. {line.tag:<9} {line.sentence.text}")
            if isinstance(line.subject, int):
                constraint = self._task.constraints[line.subject]
                other = constraint.fallback and self._wording.constraint(constraint.fallback).text
                notes = {"cue": constraint.cue, "hint": constraint.hint, "else": other}
                for kind, text in notes.items():
                    if text:
                        self._console.show(f"     {kind:<9} {text}")

    def _show_item(self, item_id: str, stage: int) -> None:
        """Show an offered item's fields, as a person cannot judge it by its name."""
        catalog = self._world.at(self._task, stage).catalog
        row = catalog.row_of(item_id)
        for name, value in ({} if row is None else catalog.item(row)).items():
            text = ", ".join(map(str, value)) if isinstance(value, tuple) else value
            self._console.show_cut(f"    {name}: {'(unknown)' if text is None else text}")

    def _understand(self, text: str, offered: tuple[str, ...]) -> UserMessage | None:
        numbered = {str(number): line for number, line in enumerate(self._lines, 1)}
        if text.startswith("/"):
            command, *numbers = text.replace(",", " ").split()
            if command != "/say" or not numbers or not numbered.keys() >= set(numbers):
                self._console.show_all(*_HELP.splitlines())
                return None
            said = {number: numbered[number] for number in numbers}
            text = " ".join(line.sentence.text for line in said.values())
            self._console.show(f"user: {text}")
        else:
            said = {number: line for number, line in numbered.items() if line.is_in(text)}
        verdict: Verdict | None = None
        if len(offered) == 1:
            verdict = "accepted" if _YES.match(text) else "refused"
            if verdict == "refused" and not (said or _NO.match(text)):
                self._console.show("  That was an offer: start your answer with yes or no.")
                return None
        taken = [*([verdict] if verdict else []), *(f"line {number}" for number in said)]
        self._console.show(f"  (taken as: {join_words(taken) or 'no line of the card'})")
        subjects = [line.subject for line in said.values()]
        revealed = tuple(subject for subject in subjects if isinstance(subject, int))
        told = tuple(subject for subject in subjects if isinstance(subject, str))
        return UserMessage(text.encode(errors="replace").decode(), revealed, told, offered, verdict)

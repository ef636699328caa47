"""The user that needs no model: rules read the agent's message, and templates answer it."""

from collections.abc import Mapping
from dataclasses import replace

from taurec_dsl.model.task import Task
from taurec_dsl.model.trace import UserMessage
from taurec_dsl.runner.users.disclosure import Disclosure
from taurec_dsl.runner.users.offers import OfferFinder
from taurec_dsl.runner.users.questions import read_questions
from taurec_dsl.runner.users.reading import Reading
from taurec_dsl.semantics.suite import World


class RuleReader:
    """For one trial. Of the task it knows only the user's history, never a constraint."""

    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._offers = OfferFinder(world, (seen.id for seen in task.persona.history))

    def read(self, message: str, shown: Mapping[int, None]) -> Reading:
        offers, rest = self._offers.find(message, shown)
        return replace(read_questions(self._world, rest), offers=offers)


class RuleUser:
    def __init__(self, world: World, task: Task) -> None:
        self._reader = RuleReader(world, task)
        self._disclosure = Disclosure(world, task)

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            return self._disclosure.opening().message()
        return self._disclosure.answer(self._reader.read(heard, shown)).message()

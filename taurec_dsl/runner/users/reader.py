"""Reading an agent's message by rules."""

from collections.abc import Mapping
from dataclasses import replace

from taurec_dsl.model.task import Task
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
        named = self._offers.find(message, shown)
        reading = read_questions(self._world, named.rest)
        return replace(reading, offers=named.offered or (() if reading.asks else named.in_passing))

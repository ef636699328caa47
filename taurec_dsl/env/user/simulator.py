"""The simulated user that needs no model."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import UserMessage
from taurec_dsl.env.user.disclosure import Disclosure
from taurec_dsl.env.user.reading import Reading, by_marks

if TYPE_CHECKING:
    from taurec_dsl.env.user.reader import RuleReader


class RuleUser:
    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._task = task
        self.disclosure = Disclosure(world, task)

    @cached_property
    def _reader(self) -> "RuleReader":
        # Neither the linter's oracle nor an agent that uses marks needs the English reader.
        from taurec_dsl.env.user.reader import RuleReader

        return RuleReader(self._world, self._task)

    def read(self, heard: str, shown: Mapping[int, None]) -> Reading:
        if reading := by_marks(self._world, heard):
            return reading
        user = self.disclosure
        return self._reader.read(heard, shown, user.refused, user.choices, user.cited)

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            return self.disclosure.opening().message()
        return self.disclosure.answer(self.read(heard, shown)).message()

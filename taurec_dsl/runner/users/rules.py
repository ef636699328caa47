"""The user that needs no model: rules read the agent's message, and templates answer it."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from taurec_dsl.model.task import Task
from taurec_dsl.model.trace import UserMessage
from taurec_dsl.runner.users.disclosure import Disclosure
from taurec_dsl.semantics.suite import World

if TYPE_CHECKING:
    from taurec_dsl.runner.users.reader import RuleReader


class RuleUser:
    def __init__(self, world: World, task: Task) -> None:
        self._world = world
        self._task = task
        self._disclosure = Disclosure(world, task)

    @cached_property
    def _reader(self) -> "RuleReader":
        # The linter's oracle never talks, so `check` need not compile the reader's patterns.
        from taurec_dsl.runner.users.reader import RuleReader

        return RuleReader(self._world, self._task)

    def speak(self, heard: str | None, shown: Mapping[int, None]) -> UserMessage:
        if heard is None:
            return self._disclosure.opening().message()
        return self._disclosure.answer(self._reader.read(heard, shown)).message()

"""Where trials are played: in this process, or on a cluster."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from taurec_dsl.runner.tally import Tally
from taurec_dsl.runner.trial import Job, Keep


@dataclass(frozen=True, slots=True)
class Venue:
    play: Callable[[list[Job], Keep], Awaitable[None]]
    batch: int = 1
    """How many trials `play` should be given at once."""


class Watcher(Protocol):
    def note(self, text: str) -> None:
        """Something that the person who started the run should know."""

    def update(self, tally: Tally) -> None:
        """Called before the first trial, and after each."""

"""The limits of a suite's conversations, which are the same in every task."""

from dataclasses import dataclass
from typing import Literal

from taurec_dsl.core.stored import Stored

MAX_TOOL_CALLS = 200


@dataclass(frozen=True, slots=True)
class Conversation(Stored):
    """A `conversation` block. None is a line that it leaves out."""

    questions: int | None = None
    open: int | None = None
    refusals: Literal["named", "vague"] = "named"
    patience: int | None = None
    turns: int | None = None
    calls: int | None = None
    marks: bool = False

    @property
    def most_calls(self) -> int:
        return MAX_TOOL_CALLS if self.calls is None else self.calls


NO_LIMITS = Conversation()

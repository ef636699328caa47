"""A person at the keyboard takes the agent's or the user's part."""

from collections.abc import Callable
from dataclasses import dataclass

from taurec_dsl.core.text import shortened


class Left(Exception):
    """Raised when the person ends the trial."""


@dataclass(frozen=True, slots=True)
class Console:
    read: Callable[[str], str]
    """Shows a prompt and returns a line, as `input` does."""
    show: Callable[[str], None]
    """Shows one line."""
    width: int = 100

    def ask(self, prompt: str) -> str:
        try:
            line = self.read(prompt).strip()
        except (EOFError, KeyboardInterrupt):
            self.show("")
            raise Left from None
        if line in ("/quit", "/exit"):
            raise Left
        return line

    def show_all(self, *lines: str) -> None:
        for line in lines:
            self.show(line)

    def show_cut(self, line: str) -> None:
        self.show(shortened(" ".join(line.splitlines()), self.width))

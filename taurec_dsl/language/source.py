"""Places in source text, and limits on its size: far above real use, to keep a refusal quick."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_FILE_BYTES = 20_000_000
MAX_NESTING = 32
MAX_PREDICATE_DEPTH = 64
MAX_PREDICATE_TESTS = 2_000
MAX_CONSTRAINTS = 200
MAX_EVENTS = 20
MAX_SETS = 100
MAX_INCLUDE_DEPTH = 32
MAX_FAMILY_TASKS = 10_000
MAX_SUITE_TASKS = 200_000
MAX_SUITE_TEXT = 200_000_000
MAX_SYNTAX_ERRORS = 100
MAX_TOOL_NAME = 64


@dataclass(eq=False, slots=True)
class Passage:
    """Whole lines of a file, usually one declaration.

    Spans count from their passage, so an edit elsewhere in the file moves them all by changing
    `first_line`, and the work done on the passage can be kept.
    """

    file: str
    text: str
    first_line: int = 1

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1, of an offset in the text."""
        line = self.first_line + self.text.count("\n", 0, offset)
        return line, offset - self.text.rfind("\n", 0, offset)


class Span(NamedTuple):
    passage: Passage
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.passage.file

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def position(self) -> tuple[int, int]:
        return self.passage.position(self.start)

    @property
    def end_position(self) -> tuple[int, int]:
        return self.passage.position(self.end)

    @property
    def source_line(self) -> str:
        """The whole line on which the span starts."""
        text = self.passage.text
        end = text.find("\n", self.start)
        return text[text.rfind("\n", 0, self.start) + 1 : len(text) if end < 0 else end]

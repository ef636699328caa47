"""How much text tasks come to once they are written out, told before any is."""

import re
from collections import Counter
from collections.abc import Mapping

from taurec_dsl.language.compiler.literals import family_size, spoken
from taurec_dsl.language.source import MAX_PREDICATE_DEPTH, MAX_PREDICATE_TESTS
from taurec_dsl.language.syntax.tokens import mask
from taurec_dsl.language.syntax.tree import Block, Define

_NAME = re.compile(r"\w+")
_PARAMETER = re.compile(r"\$\{?(\w+)")


class Expansion:
    """Counts characters. Each task of a bundle holds its own copy of its persona and defines."""

    def __init__(self, defines: Mapping[str, Define], personas: Mapping[str, Block]) -> None:
        self._defines = defines
        self._personas = {name: len(block.span.text) for name, block in personas.items()}
        self._sizes: dict[str, int] = {}
        # A define that comes to more is past the limit on tests, which has its own message.
        longest = max((len(define.span.text) for define in defines.values()), default=0)
        self._most = MAX_PREDICATE_TESTS * longest

    def of(self, block: Block, persona: str | None) -> int:
        """The size of a task, or of all the tasks of a family."""
        span, tasks = block.span, family_size(block)
        last = [choice.span.end for axis in block.axes for choice in axis.choices[-1:]]
        body = span.passage.text[max(last, default=span.start) : span.end]
        code = mask(body) if self._defines else ""
        size = len(block.name.text) + len(body) + self._of_defines(code, 0)
        size += self._personas.get(persona or "", 0)
        uses, filled = Counter(_PARAMETER.findall(body) if block.axes else ()), 0
        for axis in block.axes if tasks else ():
            values = sum(len(spoken(choice)) for choice in axis.choices)
            # The task's name is one more use.
            filled += (uses[axis.parameter.name] + 1) * values * (tasks // len(axis.choices))
        return tasks * size + filled

    def _of_defines(self, code: str, depth: int) -> int:
        names = [name for name in _NAME.findall(code) if name in self._defines]
        for name in names:
            if name not in self._sizes and depth <= MAX_PREDICATE_DEPTH:
                text = self._defines[name].span.text
                self._sizes[name] = 0  # Its own name stands in its text.
                size = len(text) + self._of_defines(mask(text), depth + 1)
                self._sizes[name] = min(size, self._most)
        return sum(self._sizes.get(name, 0) for name in names)

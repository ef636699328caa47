"""Compiles the `conversation` block."""

from typing import Any

from taurec_dsl.core.conversation import Conversation
from taurec_dsl.language.compiler.literals import Literals
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax import tree

_LEAST = {"turns": 1, "calls": 1}


def compile_conversation(
    block: tree.Block, literals: Literals
) -> tuple[Conversation, dict[str, Span]]:
    """The limits, and the place of each line by its keyword."""
    limits: dict[str, Any] = {}
    places: dict[str, Span] = {}
    for line in block.lines:
        if not isinstance(line, tree.Setting):
            continue
        with literals.reporter.recovering():
            word = line.keyword
            literals.reporter.once(places, f"`{word}`", line.span)
            if word == "marks":
                limits[word] = True
            elif word == "refusals":
                limits[word] = line.values[0].span.text
            else:
                limits[word] = literals.count(line.values[0], word, _LEAST.get(word, 0))
    return Conversation(**limits), {word: places[f"`{word}`"] for word in limits}

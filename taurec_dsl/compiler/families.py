"""One task for each combination of a family's parameters."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod

from taurec_dsl.compiler.literals import spoken
from taurec_dsl.compiler.reporter import Reporter
from taurec_dsl.model.limits import MAX_FAMILY_TASKS
from taurec_dsl.model.source import Span
from taurec_dsl.syntax.tree import Axis, Block, ValueNode


def family_size(block: Block) -> int:
    return prod(len(axis.choices) for axis in block.axes)


def expand_family(block: Block, reporter: Reporter) -> Iterator[tuple[str, dict[str, ValueNode]]]:
    """Each task's id and parameter values. A block that is no family gives itself."""
    if family_size(block) > MAX_FAMILY_TASKS:
        message = f"family `{block.name.text}` makes more than {MAX_FAMILY_TASKS:,} tasks"
        reporter.error("limit", message, block.name.span, "give its parameters fewer values")
        return
    seen: dict[str, Span] = {}
    for axis in block.axes:
        with reporter.recovering():
            reporter.once(seen, f"`${axis.parameter.name}`", axis.parameter.span)
    if len(seen) < len(block.axes):
        return
    names = [axis.parameter.name for axis in block.axes]
    for picks in product(*(zip(_suffixes(a), a.choices, strict=True) for a in block.axes)):
        task_id = "_".join([block.name.text, *(suffix for suffix, _ in picks)])
        yield task_id, dict(zip(names, (value for _, value in picks), strict=True))


def _suffixes(axis: Axis) -> list[str]:
    words = [re.sub(r"[\W_]+", "_", spoken(c).lower()).strip("_") for c in axis.choices]
    if all(words) and len(set(words)) == len(words):
        return words
    return [str(position) for position in range(1, len(words) + 1)]

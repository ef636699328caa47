"""Which of several sets of items cannot be had together."""

from collections.abc import Sequence
from itertools import combinations

from taurec_dsl.semantics.engine import Engine
from taurec_dsl.semantics.itemset import ItemSet


def minimal_conflict(engine: Engine, sets: Sequence[ItemSet]) -> list[int]:
    """Positions of sets that share no item, though they would if any one of them were left out.

    The sets as a whole must share none. One or two culprits are preferred to more.
    """
    positions = list(range(len(sets)))
    for size in (1, 2):
        for few in combinations(positions, size):
            if not engine.intersection(sets[i] for i in few):
                return list(few)
    for position in reversed(range(len(sets))):
        rest = [i for i in positions if i != position]
        if not engine.intersection(sets[i] for i in rest):
            positions = rest
    return positions


def minimal_correction(start: ItemSet, sets: Sequence[ItemSet]) -> tuple[list[int], ItemSet]:
    """Positions of sets that must all go for the others to leave part of `start`, and that part."""
    dropped = []
    for position, items in enumerate(sets):
        if narrowed := start & items:
            start = narrowed
        else:
            dropped.append(position)
    return dropped, start

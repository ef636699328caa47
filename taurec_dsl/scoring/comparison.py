"""Ranks, and whether a difference between two agents is more than noise."""

from collections.abc import Sequence
from math import fsum

from taurec_dsl.scoring.intervals import DIGITS, Estimate

FEWEST_DIFFERING = 6
"""Five fair coins all land alike more often than one time in twenty."""


def ranks(values: Sequence[float]) -> list[int]:
    """From 1 for the highest. Ties share a rank, as in 1, 2, 2, 4."""
    return [1 + sum(round(other - value, DIGITS) > 0 for other in values) for value in values]


def excludes_zero(difference: Estimate) -> bool:
    return difference.low > 0 or difference.high < 0


def enough_differ(differences: Sequence[Sequence[float]]) -> bool:
    """With fewer, a bootstrap interval can exclude 0 although no exact test would."""
    return sum(bool(round(fsum(cluster), DIGITS)) for cluster in differences) >= FEWEST_DIFFERING

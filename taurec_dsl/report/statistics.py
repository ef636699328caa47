"""pass^k, 95% intervals that resample related tasks together, and ranks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import comb, fsum
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

EVERY_K_UP_TO = 16

RESAMPLES = 9_999
TAIL = 0.025
DIGITS = 12
"""The decimals that count. Figures that agree this far differ only by rounding."""

FEW_CLUSTERS = 10
_CELLS_AT_ONCE = 500_000

# Each distinct (total, size) of a cluster, with the number of clusters that have it.
_Kinds: TypeAlias = tuple[tuple[tuple[float, int], int], ...]


@lru_cache(maxsize=4096)
def pass_k(scored: int, wins: int, k: int) -> float:
    """One task's pass^k, C(c, k) / C(n, k). With fewer than k scored trials it is 0."""
    return comb(wins, k) / comb(scored, k) if wins >= k else 0.0


def reported_ks(trials: int) -> list[int]:
    """The values of k to report: all, or for a very long run the powers of two and the last."""
    doubling = (2**power for power in range(trials.bit_length()))
    return sorted({*range(1, min(trials, EVERY_K_UP_TO) + 1), *doubling, trials})


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


def estimate(clusters: Iterable[Sequence[float]], least: float = 0.0) -> Estimate:
    """The mean of all the values, which lie from `least` to 1, and its BCa interval.

    The order of the clusters and of their values does not matter.
    """
    sample = list(clusters)
    sums, sizes = list(map(fsum, sample)), list(map(len, sample))
    value, totals = fsum(sums) / sum(sizes), Counter(zip(sums, sizes, strict=True))
    low = high = value = value if round(value, DIGITS) else 0.0
    if len({round(total / size, DIGITS) for total, size in totals}) > 1:
        # Both signs of a sample are drawn as one, so that a - b is the exact mirror of b - a.
        sign = max((1, -1), key=lambda sign: _kinds(totals, sign))
        low, high = sorted(sign * end + 0.0 for end in _bca(_kinds(totals, sign)))  # No -0.0.
    if len(sample) < FEW_CLUSTERS or not round(high - low, DIGITS):
        # A bootstrap cannot draw what the sample lacks. This share of all tasks could be missed
        # by a sample so small, and could score anything; for all wins it is Clopper-Pearson.
        unseen = 1 - TAIL ** (1 / len(sample))
        low = min(low, value - unseen * (value - least))
        high = max(high, value + unseen * (1 - value))
    return Estimate(value, max(least, min(low, value)), min(1.0, max(high, value)))


def _kinds(totals: Counter[tuple[float, int]], sign: int) -> _Kinds:
    kinds = Counter[tuple[float, int]]()
    for (total, size), count in totals.items():
        kinds[round(sign * total, DIGITS), size] += count
    return tuple(sorted(kinds.items()))


@lru_cache(maxsize=4096)
def _bca(kinds: _Kinds) -> tuple[float, float]:
    """The BCa interval by SciPy's method, but drawing how often each kind of cluster recurs.

    That takes the same time for any number of tasks, and spares every run SciPy's slow import.
    """
    totals, sizes, counts = np.array([(*kind, count) for kind, count in kinds]).T
    clusters, total, size = int(counts.sum()), totals @ counts, sizes @ counts

    random = np.random.default_rng(0)
    step = max(1, _CELLS_AT_ONCE // len(kinds))
    batches = (
        random.multinomial(clusters, counts / clusters, min(step, RESAMPLES - done))
        for done in range(0, RESAMPLES, step)
    )
    means = np.concatenate([(drawn * totals).sum(1) / (drawn * sizes).sum(1) for drawn in batches])

    normal = NormalDist()
    below = (1 - np.sign((means - total / size).round(DIGITS - 2)).mean()) / 2  # A tie is half.
    bias = normal.inv_cdf(float(np.clip(below, 1 / RESAMPLES, 1 - 1 / RESAMPLES)))
    jackknife = (total - totals) / (size - sizes)
    spread = jackknife @ counts / clusters - jackknife
    variance = spread**2 @ counts
    acceleration = spread**3 @ counts / (6 * variance**1.5) if variance else 0.0

    shifted = (bias + normal.inv_cdf(tail) for tail in (TAIL, 1 - TAIL))
    levels = [normal.cdf(bias + z / (1 - acceleration * z)) for z in shifted]
    low, high = np.quantile(means, levels).round(DIGITS - 2).tolist()
    return low, high


def ranks(values: Sequence[float]) -> list[int]:
    """The values' ranks, from 1 for the highest. Ties share a rank, as in 1, 2, 2, 4."""
    return [1 + sum(round(other - value, DIGITS) > 0 for other in values) for value in values]

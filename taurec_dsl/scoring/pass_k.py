"""pass^k: the chance of winning all of k trials of a task."""

from functools import lru_cache
from math import comb

_EVERY_K_UP_TO = 16


@lru_cache(maxsize=4096)
def pass_k(scored: int, wins: int, k: int) -> float:
    """C(c, k) / C(n, k). A task with fewer than k scored trials counts as 0."""
    return comb(wins, k) / comb(scored, k) if wins >= k else 0.0


def reported_ks(trials: int) -> list[int]:
    """Every k for a usual run; for a very long one, the powers of two and the last as well."""
    doubling = (2**power for power in range(trials.bit_length()))
    return sorted({*range(1, min(trials, _EVERY_K_UP_TO) + 1), *doubling, trials})

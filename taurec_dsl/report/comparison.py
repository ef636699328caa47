"""Runs set against each other: their paired differences, and how they are unlike."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice
from math import fsum
from typing import Literal, TypeAlias

from taurec_dsl.english.prose import counted
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.statistics import DIGITS, Estimate, estimate
from taurec_dsl.report.summary import Caution, names_of
from taurec_dsl.report.wording import ABSENT

_DIGEST_SHOWN = 12
_PAIRS_WORTH_THREADS, _MOST_THREADS = 100, 8
FEWEST_DIFFERING = 6
"""The fewest clusters that must differ: five fair coins land alike over one time in twenty."""

Finding: TypeAlias = Literal[
    "different", "within_noise", "too_few_differ", "rests_on_missing_trials", "no_shared_tasks"
]
_FINDINGS: dict[Finding, str] = {
    "different": "beyond noise",
    "within_noise": "within noise",
    "too_few_differ": "too few tasks differ",
    "rests_on_missing_trials": "rests on missing trials",
    "no_shared_tasks": "no task in common",
}


@dataclass(frozen=True, slots=True)
class Pair:
    first: RunFigures
    second: RunFigures
    k: int
    tasks: int
    """How many both runs have. Only those count."""
    difference: Estimate | None
    """The first's pass^k less the second's."""
    finding: Finding

    @property
    def gap_text(self) -> str:
        if (difference := self.difference) is None:
            return ABSENT
        return f"{difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"

    @property
    def finding_text(self) -> str:
        return _FINDINGS[self.finding] + ("" if self.comparable else "; not comparable")

    @property
    def comparable(self) -> bool:
        return self.first.setting == self.second.setting

    @property
    def winner(self) -> RunFigures | None:
        tools = {run.results.conditions.no_tools for run in (self.first, self.second)}
        if self.difference is None or self.finding != "different" or len(tools) > 1:
            return None
        if self.first.results.is_oracle or self.second.results.is_oracle:
            return None
        return self.first if self.difference.value > 0 else self.second


class _Side:
    """What is needed of one run at one k, worked out once for all its pairs."""

    def __init__(self, run: RunFigures, k: int) -> None:
        self.run, results = run, run.results
        self.values = {id: results.pass_k(id, k) for id in results.tallies}
        self.short = {id for id, tally in results.tallies.items() if tally.scored < k}
        self.clusters = cache(results.clusters)


def compare(first: RunFigures, second: RunFigures, k: int) -> Pair:
    return compare_all([first, second], k)[0]


def compare_all(runs: Iterable[RunFigures], k: int) -> list[Pair]:
    pairs = list(combinations([_Side(run, k) for run in runs], 2))
    if len(pairs) < _PAIRS_WORTH_THREADS:
        return [_pair(*sides, k) for sides in pairs]
    # Nearly all the time goes on NumPy's draws, which run in parallel. Each has its own generator.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(lambda pair: _pair(pair[0], pair[1], k), pairs))


def _pair(ours: _Side, theirs: _Side, k: int) -> Pair:
    shared = tuple(filter(theirs.values.__contains__, ours.values))
    if not shared:
        return Pair(ours.run, theirs.run, k, 0, None, "no_shared_tasks")
    difference, finding = _judge(ours, theirs, shared)
    short = ours.short | theirs.short
    if finding == "different" and not short.isdisjoint(shared):
        # Tasks short of trials count as 0, which alone must not make a winner.
        played = tuple(id for id in shared if id not in short)
        rest, again = _judge(ours, theirs, played) if played else (difference, None)
        if again != "different" or rest.value * difference.value < 0:
            finding = "rests_on_missing_trials"
    return Pair(ours.run, theirs.run, k, len(shared), difference, finding)


def _judge(ours: _Side, theirs: _Side, task_ids: tuple[str, ...]) -> tuple[Estimate, Finding]:
    clusters = min(ours.clusters(task_ids), theirs.clusters(task_ids), key=len)
    gaps = [[ours.values[id] - theirs.values[id] for id in ids] for ids in clusters]
    difference = estimate(gaps, least=-1.0)
    if not excludes_zero(difference):
        return difference, "within_noise"
    return difference, "different" if enough_differ(gaps) else "too_few_differ"


def excludes_zero(difference: Estimate) -> bool:
    return difference.low > 0 or difference.high < 0


def enough_differ(differences: Sequence[Sequence[float]]) -> bool:
    """Whether enough clusters differ for an interval that excludes 0 to be believed.

    With fewer, a bootstrap interval can exclude 0 although no exact test would.
    """
    differing = (cluster for cluster in differences if round(fsum(cluster), DIGITS))
    return len(list(islice(differing, FEWEST_DIFFERING))) == FEWEST_DIFFERING


def unlike(runs: Sequence[RunFigures]) -> Iterator[Caution]:
    """What keeps these runs from being compared."""
    ours = [run for run in runs if run.results.run]
    theirs = [run for run in runs if not run.results.run]
    checks: list[tuple[str, str, Sequence[RunFigures], Callable[[RunFigures], str | None]]] = [
        ("runners", "runners, whose search and user differ", runs, _runner),
        ("bundles", "bundles", ours, _bundle),
        ("users", "simulated users", ours, _user),
        ("versions", "versions of the user's and the tools' behaviour", ours, _version),
        ("tools", "tools", ours, lambda run: "none" if _lacks_tools(run) else "the suite's"),
        ("bundles", "task, catalog or policy files", theirs, _bundle),
        ("users", "user simulators", theirs, _user),
        ("versions", "harness generations", theirs, _version),
        ("tasks", "selections of tasks", runs, _selection(runs)),
    ]
    for code, what, among, describe in checks:
        groups: dict[str | None, list[RunFigures]] = {}
        for run in among:
            groups.setdefault(describe(run), []).append(run)
        if len(groups) > 1:
            sides = "; ".join(f"{k or 'not recorded'} ({names_of(g)})" for k, g in groups.items())
            yield Caution(f"different-{code}", f"Not comparable: different {what}: {sides}.")
    unknown = [run for run in theirs if None in (_user(run), _version(run))]
    if len(unknown) == len(runs) > 1:
        yield Caution(
            "unknown-conditions",
            "These results do not say which harness and user simulator made them. "
            "They are comparable only if those were the same.",
        )


def _runner(run: RunFigures) -> str:
    return run.results.conditions.runner


def _bundle(run: RunFigures) -> str:
    return (run.results.conditions.bundle or "").rpartition(":")[2][:_DIGEST_SHOWN]


def _user(run: RunFigures) -> str | None:
    return run.results.conditions.user


def _version(run: RunFigures) -> str | None:
    return run.results.conditions.version


def _lacks_tools(run: RunFigures) -> bool:
    return run.results.conditions.no_tools


def _selection(runs: Sequence[RunFigures]) -> Callable[[RunFigures], str]:
    selections = list(dict.fromkeys(frozenset(run.results.tallies) for run in runs))

    def describe(run: RunFigures) -> str:
        tasks = frozenset(run.results.tallies)
        earlier = sum(len(s) == len(tasks) for s in selections[: selections.index(tasks)])
        return counted(len(tasks), "task") + (f", set {earlier + 1}" if earlier else "")

    return describe

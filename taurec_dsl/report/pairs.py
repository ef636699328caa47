"""The difference between two runs, task by task."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from taurec_dsl.report.figures import RunFigures
from taurec_dsl.report.results import Results
from taurec_dsl.scoring.comparison import enough_differ, excludes_zero
from taurec_dsl.scoring.intervals import Estimate, estimate

Finding: TypeAlias = Literal[
    "different", "within_noise", "too_few_differ", "rests_on_missing_trials", "no_shared_tasks"
]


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
    def comparable(self) -> bool:
        return self.first.setting == self.second.setting

    @property
    def winner(self) -> RunFigures | None:
        if self.difference is None or self.finding != "different":
            return None
        return self.first if self.difference.value > 0 else self.second


def compare(first: RunFigures, second: RunFigures, k: int) -> Pair:
    ours, theirs = first.results, second.results
    shared = [task_id for task_id in ours.tallies if task_id in theirs.tallies]
    if not shared:
        return Pair(first, second, k, 0, None, "no_shared_tasks")
    difference, finding = _judge(ours, theirs, shared, k)
    played = [id for id in shared if min(ours.tallies[id].scored, theirs.tallies[id].scored) >= k]
    if finding == "different" and len(played) < len(shared):
        # Tasks short of trials count as 0, which alone must not make a winner.
        rest, again = _judge(ours, theirs, played, k) if played else (difference, None)
        if again != "different" or rest.value * difference.value < 0:
            finding = "rests_on_missing_trials"
    return Pair(first, second, k, len(shared), difference, finding)


def _judge(ours: Results, theirs: Results, task_ids: list[str], k: int) -> tuple[Estimate, Finding]:
    clusters = min(ours.clusters(task_ids), theirs.clusters(task_ids), key=len)
    gaps = [[ours.pass_k(id, k) - theirs.pass_k(id, k) for id in ids] for ids in clusters]
    difference = estimate(gaps, least=-1.0)
    if not excludes_zero(difference):
        return difference, "within_noise"
    return difference, "different" if enough_differ(gaps) else "too_few_differ"

"""Tasks that tell no agents apart, which their author may want to rewrite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from taurec_dsl.model.task import Figures
from taurec_dsl.report.figures import RunFigures


@dataclass(frozen=True, slots=True)
class FlatTask:
    id: str
    outcome: Literal["always_won", "always_lost"]
    runs: tuple[RunFigures, ...]
    """Those that have a scored trial of it."""
    trials: int
    figures: Figures | None
    """None without a suite."""


def runs_by_task(runs: Sequence[RunFigures]) -> Iterator[tuple[str, list[RunFigures]]]:
    """Each task's id and the runs that have it. In another bundle, an id is another task."""
    found: dict[tuple[str | None, str], list[RunFigures]] = {}
    for run in runs:
        for task_id in run.results.tallies:
            found.setdefault((run.results.conditions.bundle, task_id), []).append(run)
    return ((task_id, having) for (_, task_id), having in found.items())


def flat_tasks(runs: Sequence[RunFigures]) -> Iterator[FlatTask]:
    """The tasks on which every scored trial of every real agent ended alike."""
    for task_id, having in runs_by_task([run for run in runs if not run.results.is_oracle]):
        played = tuple(run for run in having if run.results.tallies[task_id].scored)
        trials = sum(run.results.tallies[task_id].scored for run in played)
        wins = sum(run.results.tallies[task_id].wins for run in played)
        if trials and wins in (0, trials):
            suite = played[0].results.suite
            figures = suite.figures[task_id] if suite else None
            yield FlatTask(
                task_id, "always_won" if wins else "always_lost", played, trials, figures
            )

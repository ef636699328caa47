"""One run's pass^k, overall and by label. An interval is computed only when it is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from taurec_dsl.model.task import COMPLEXITIES, REVEAL_DIFFICULTIES
from taurec_dsl.report.results import Results
from taurec_dsl.scoring.intervals import Estimate, estimate
from taurec_dsl.scoring.pass_k import reported_ks

REVEAL, COMPLEXITY = "reveal_difficulty", "complexity"
_USUAL_VALUES = {REVEAL: REVEAL_DIFFICULTIES, COMPLEXITY: COMPLEXITIES}


@dataclass(eq=False)
class RunFigures:
    name: str
    """No other run of the report has it."""
    setting: str | None
    """A letter shared by the runs that can be compared; None if all of the report's can."""
    results: Results

    @cached_property
    def ks(self) -> list[int]:
        return reported_ks(self.results.trials_per_task)

    @property
    def marks(self) -> list[str]:
        """What must be said wherever the run's figures appear."""
        marks = {
            "incomplete": not self.results.complete,
            "no real agent": self.results.is_oracle,
            "shared connection": self.results.shared_connection > 0,
        }
        return [mark for mark, applies in marks.items() if applies]

    def value(self, k: int) -> float:
        tasks = self.results.tallies
        return fsum(self.results.pass_k(task_id, k) for task_id in tasks) / len(tasks)

    def estimate(self, k: int, task_ids: Iterable[str] | None = None) -> Estimate:
        results = self.results
        clusters = results.clusters(results.tallies if task_ids is None else task_ids)
        return estimate([results.pass_k(task_id, k) for task_id in ids] for ids in clusters)

    @cached_property
    def by(self) -> dict[str, dict[str, list[str]]]:
        """The tasks with each value of each label; the derived labels first, from easy to hard."""
        found = {label: {v: list[str]() for v in values} for label, values in _USUAL_VALUES.items()}
        for task in self.results.tasks.values():
            for label, value in task.labels.items():
                found.setdefault(label, {}).setdefault(value, []).append(task.id)
        return {
            label: {value: ids for value, ids in values.items() if ids}
            for label, values in found.items()
            if any(values.values())
        }

    @cached_property
    def grid(self) -> dict[str, dict[str, list[str]]]:
        """The tasks by reveal difficulty and then complexity; a cell may be empty."""
        columns = {value: set(ids) for value, ids in self.by.get(COMPLEXITY, {}).items()}
        return {
            reveal: {value: [id for id in ids if id in column] for value, column in columns.items()}
            for reveal, ids in self.by.get(REVEAL, {}).items()
        }

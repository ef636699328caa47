"""One agent's wins on each task, and its pass^k overall and by label."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from os import PathLike
from pathlib import Path

from taurec_dsl.core.suite import Suite
from taurec_dsl.core.task import COMPLEXITIES, REVEAL_DIFFICULTIES, Task
from taurec_dsl.core.trace import UNKNOWN_USAGE
from taurec_dsl.report.behaviour import Behaviour
from taurec_dsl.report.statistics import Estimate, estimate, pass_k, reported_ks
from taurec_dsl.runs.agents import BUILT_IN_NAMES
from taurec_dsl.runs.store import StoredRun, add_usage, read_run

ORACLE = "oracle"
_LONGEST_OPTION = 20

REVEAL, COMPLEXITY = "reveal_difficulty", "complexity"
_USUAL_VALUES = {REVEAL: REVEAL_DIFFICULTIES, COMPLEXITY: COMPLEXITIES}


@dataclass(frozen=True, slots=True)
class TaskTally:
    scored: int
    wins: int


@dataclass(frozen=True, slots=True)
class Conditions:
    """What must be alike for two results to be compared. None is not recorded."""

    runner: str
    bundle: str | None = None
    user: str | None = None
    version: str | None = None
    """The behaviour version of the user and the tools."""
    no_tools: bool = False


@dataclass(eq=False)
class Results:
    name: str
    path: Path
    agent: str | None
    conditions: Conditions
    trials_per_task: int
    tallies: Mapping[str, TaskTally]
    """One for every task that was to be played."""
    errored: int = 0
    suite: Suite | None = None
    """The suite, which has every task of `tallies`."""
    run: StoredRun | None = None
    behaviour: Behaviour | None = None
    """What the trials show; like `run`, None where only the counts were kept."""

    @property
    def planned(self) -> int:
        return self.trials_per_task * len(self.tallies)

    @cached_property
    def scored(self) -> int:
        return sum(tally.scored for tally in self.tallies.values())

    @property
    def missing(self) -> int:
        return self.planned - self.scored - self.errored

    @property
    def complete(self) -> bool:
        return self.scored == self.planned

    @property
    def is_oracle(self) -> bool:
        return self.run is not None and self.agent == ORACLE

    @property
    def shared_connection(self) -> int:
        return self.behaviour.shared_connection if self.behaviour else 0

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The suite's tasks by id; empty without a suite."""
        return {id: self.suite.task(id) for id in self.tallies} if self.suite else {}

    def pass_k(self, task_id: str, k: int) -> float:
        tally = self.tallies[task_id]
        return pass_k(tally.scored, tally.wins, k)

    def clusters(self, task_ids: Iterable[str]) -> list[list[str]]:
        """These tasks, with those of each family together."""
        grouped: dict[tuple[str, str], list[str]] = {}
        for task_id in task_ids:
            family = self.tasks[task_id].family if self.tasks else None
            key = ("task", task_id) if family is None else ("family", family)
            grouped.setdefault(key, []).append(task_id)
        return list(grouped.values())


def run_results(path: str | PathLike[str]) -> Results:
    """Add up a stored run, holding one trial at a time."""
    run = read_run(path)
    info, suite, behaviour = run.info, run.suite, Behaviour()
    scored: Counter[str] = Counter()
    wins: Counter[str] = Counter()
    errored = 0
    for trial in run.trials():
        add_usage(behaviour.usage, trial.usage)
        if trial.score is None:
            errored += 1
            continue
        scored[trial.task_id] += 1
        wins[trial.task_id] += trial.score.reward == 1
        behaviour.add(suite.task(trial.task_id), trial, trial.score)
    add_usage(behaviour.usage, run.superseded_usage())
    if info.agent not in BUILT_IN_NAMES:
        # A Python agent or an MCP client records nothing, but it may well have paid for a model.
        behaviour.usage.setdefault("agent", UNKNOWN_USAGE)
    if info.settings.no_tools:
        for policy in suite.world.policies.values():
            if policy.has_check and not policy.without_calls().has_check:
                del behaviour.policy_scored[policy.name]

    user = _with_options(info.user, info.settings.user_options)
    version = str(info.behaviour_version)
    return Results(
        name=info.name or info.agent,
        path=run.path,
        agent=info.agent,
        conditions=Conditions("taurec", info.bundle_digest, user, version, info.settings.no_tools),
        trials_per_task=info.settings.trials,
        tallies={id: TaskTally(scored[id], wins[id]) for id in info.settings.tasks},
        errored=errored,
        suite=suite,
        run=run,
        behaviour=behaviour,
    )


def _with_options(user: str, options: Mapping[str, object]) -> str:
    """The user's name with its options, which make it another user. Long ones are digests."""

    def short(text: str) -> str:
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        return text if len(text) <= _LONGEST_OPTION else digest[:12]

    listed = ", ".join(f"{name} {short(str(value))}" for name, value in sorted(options.items()))
    return f"{user} ({listed})" if options else user


@dataclass(eq=False)
class RunFigures:
    name: str
    """A name that no other run of the report has."""
    setting: str | None
    """A letter shared by the runs that can be compared; None if all of the report's can."""
    results: Results

    @cached_property
    def ks(self) -> list[int]:
        return reported_ks(self.results.trials_per_task)

    @cached_property
    def serving(self) -> list[tuple[str, str]]:
        """The code and message of each caution about the models' replies."""
        run, seen = self.results.run, self.results.behaviour
        if not (run and seen and seen.model_replies):
            return []
        from taurec_dsl.report.serving import cautions

        return list(cautions(self.name, run.info, seen))

    @property
    def marks(self) -> list[str]:
        """What must be said wherever the run's figures appear."""
        marks = {
            "incomplete": not self.results.complete,
            "no real agent": self.results.is_oracle,
            "no tools": self.results.conditions.no_tools,
            "shared connection": self.results.shared_connection > 0,
            "other model": bool({"model-changed", "other-model"} & dict(self.serving).keys()),
            "code changed": bool(self.results.behaviour and self.results.behaviour.other_code),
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

"""`taurec score`: the reward of conversations that have already been played."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from taurec_dsl.core.bundle import bundle_digest
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.text import one_line, quote
from taurec_dsl.core.trace import Score
from taurec_dsl.english.prose import counted, some
from taurec_dsl.env.reward import score
from taurec_dsl.runs.store import StoredRun


@dataclass(frozen=True, slots=True)
class ScoredTrial:
    task_id: str
    trial: int
    agent: str | None
    score: Score
    stored_reward: float | None

    @property
    def changed(self) -> bool:
        return self.stored_reward not in (None, self.score.reward)


@dataclass(frozen=True, slots=True)
class Unscored:
    place: str
    reason: str


@dataclass
class Rescored:
    trials: list[ScoredTrial] = field(default_factory=list)
    unscored: list[Unscored] = field(default_factory=list)
    """Errored trials, and traces that cannot be read or have no task in the suite."""
    missing: int = 0
    """How many of a run's trials have not been played."""
    warnings: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not (self.unscored or self.missing)

    def warn_of_changes(self) -> None:
        if changed := [trial_name(t.task_id, t.trial) for t in self.trials if t.changed]:
            self.warnings.append(
                f"the reward differs from the stored one in {counted(len(changed), 'trial')}: "
                f"{some(changed)}"
            )

    def document(self) -> dict[str, Any]:
        return {
            "trials": [
                {
                    "task_id": trial.task_id,
                    "trial": trial.trial,
                    "reward": trial.score.reward,
                    "violations": trial.score.violations,
                    "reasons": trial.score.reasons,
                    "agent": trial.agent,
                    "stored_reward": trial.stored_reward,
                }
                for trial in self.trials
            ],
            "complete": self.complete,
            "unscored": list(map(asdict, self.unscored)),
            "missing": self.missing,
            "warnings": self.warnings,
        }

    def lines(self) -> Iterator[str]:
        """A table for each agent, with its total."""
        width = max(map(len, ["task", *(trial.task_id for trial in self.trials)]))
        for agent in dict.fromkeys(trial.agent for trial in self.trials):
            trials = [trial for trial in self.trials if trial.agent == agent]
            yield f"{'task':{width}}  trial  reward  why"
            for trial in trials:
                why = "; ".join(trial.score.reasons)
                why += f" (was {trial.stored_reward:g})" if trial.changed else ""
                cells = f"{trial.task_id:{width}}  {trial.trial:5}  {trial.score.reward:6}"
                yield one_line(f"{cells}  {why}")
            wins, tasks = sum(t.score.reward for t in trials), len({t.task_id for t in trials})
            total = f"won {wins:,} of {counted(len(trials), 'scored trial')}"
            yield f"\n{one_line(agent or 'the agent')} {total}, on {counted(tasks, 'task')}\n"
        if not self.complete:
            gaps = {"could not be scored": len(self.unscored), "not played": self.missing}
            yield "incomplete: " + ", ".join(f"{n:,} {what}" for what, n in gaps.items() if n)


def trial_name(task_id: str, trial: int) -> str:
    return f"trial {trial} of `{task_id}`"


def no_such_task(task_id: str, suite: Suite) -> str:
    return f"the suite has no task {quote(task_id)}{did_you_mean(task_id, suite.task_ids)}"


def rescore_run(suite: Suite, run: StoredRun) -> Rescored:
    result, info = Rescored(), run.info
    if bundle_digest(suite) != info.bundle_digest:
        result.warnings.append(
            f"{run.path} was played on another bundle than this suite's; "
            "its conversations are scored against the suite as it is now"
        )
    order = {task_id: position for position, task_id in enumerate(suite.task_ids)}
    for trial in run.trials():
        name = trial_name(trial.task_id, trial.trial)
        if trial.score is None:
            result.unscored.append(Unscored(name, f"it errored: {trial.error}"))
        elif trial.task_id not in order:
            result.unscored.append(Unscored(name, no_such_task(trial.task_id, suite)))
        else:
            again = score(suite.world, suite.task(trial.task_id), trial.trace)
            scored = ScoredTrial(trial.task_id, trial.trial, info.agent, again, trial.score.reward)
            result.trials.append(scored)
    result.trials.sort(key=lambda trial: (order[trial.task_id], trial.trial))
    planned = info.settings.planned
    result.missing = planned - len(result.trials) - len(result.unscored)
    return result

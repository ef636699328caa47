"""`taurec score`: the reward of conversations that have already been played."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from taurec_dsl.bundle.encoding import bundle_digest
from taurec_dsl.interop.files import Unfit, some
from taurec_dsl.interop.traces import decode_trace, trace_documents
from taurec_dsl.model.errors import TaurecError, UsageError
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.text import counted, quote
from taurec_dsl.model.trace import Score
from taurec_dsl.report.wording import one_line
from taurec_dsl.runner.store import TRIALS_FILE, StoredRun, is_run, read_run
from taurec_dsl.scoring.reward import score
from taurec_dsl.semantics.suite import Suite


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


def rescore(suite: Suite, path: Path) -> Rescored:
    """`path` is a run of ours, or τ-Rec's traces."""
    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder")
    if path.name == TRIALS_FILE and is_run(path.parent):
        path = path.parent
    result = _rescore_run(suite, read_run(path)) if is_run(path) else _score_traces(suite, path)
    if changed := [_name(trial.task_id, trial.trial) for trial in result.trials if trial.changed]:
        result.warnings.append(
            f"the reward differs from the stored one in {counted(len(changed), 'trial')}: "
            f"{some(changed)}"
        )
    return result


def _name(task_id: str, trial: int) -> str:
    return f"trial {trial} of `{task_id}`"


def _no_task(task_id: str, suite: Suite) -> str:
    return f"the suite has no task {quote(task_id)}{did_you_mean(task_id, suite.task_ids)}"


def _rescore_run(suite: Suite, run: StoredRun) -> Rescored:
    result, info = Rescored(), run.info
    if bundle_digest(suite) != info.bundle_digest:
        result.warnings.append(
            f"{run.path} was played on another bundle than this suite's; "
            "its conversations are scored against the suite as it is now"
        )
    order = {task_id: position for position, task_id in enumerate(suite.task_ids)}
    for trial in run.trials():
        name = _name(trial.task_id, trial.trial)
        if trial.score is None:
            result.unscored.append(Unscored(name, f"it errored: {trial.error}"))
        elif trial.task_id not in order:
            result.unscored.append(Unscored(name, _no_task(trial.task_id, suite)))
        else:
            again = score(suite.world, suite.task(trial.task_id), trial.trace)
            scored = ScoredTrial(trial.task_id, trial.trial, info.agent, again, trial.score.reward)
            result.trials.append(scored)
    result.trials.sort(key=lambda trial: (order[trial.task_id], trial.trial))
    planned = info.settings.trials * len(info.settings.tasks)
    result.missing = planned - len(result.trials) - len(result.unscored)
    return result


def _score_traces(suite: Suite, path: Path) -> Rescored:
    result, task_ids = Rescored(), set(suite.task_ids)
    for place, document in trace_documents(path):
        try:
            if isinstance(document, Unfit):
                raise document
            file = decode_trace(document, suite.world)
            if file.task_id not in task_ids:
                raise Unfit(_no_task(file.task_id, suite))
        except Unfit as reason:
            result.unscored.append(Unscored(place, str(reason)))
            continue
        if not file.consistent:
            result.warnings.append(
                f"{place}: its `recommendations` are not what its calls of `recommend` give; "
                "the calls are scored"
            )
        scored = _without_blame(score(suite.world, suite.task(file.task_id), file.trace))
        result.trials.append(ScoredTrial(file.task_id, file.trial, file.model, scored, file.reward))
    if not result.trials:
        problems = [f"{u.place}: {u.reason}" for u in result.unscored[:5]]
        problem = f"{path} is not a run, and holds no τ-Rec trace that can be scored"
        raise TaurecError("\n  ".join([problem, *problems]))
    copies = Counter((trial.agent, trial.task_id, trial.trial) for trial in result.trials)
    if repeated := [_name(task_id, n) for (_, task_id, n), times in copies.items() if times > 1]:
        result.warnings.append(f"there is more than one trace of {some(repeated)}; all are scored")
    return result


def _without_blame(scored: Score) -> Score:
    """τ-Rec does not record what its user revealed, so whether the agent asked is unknown."""
    reasons = (reason.replace("` (never asked for)", "` (on_ask)") for reason in scored.reasons)
    return replace(scored, reasons=tuple(reasons))

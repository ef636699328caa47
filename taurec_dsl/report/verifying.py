"""`taurec verify`: whether a run is what its agent's replies lead to."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from taurec_dsl.core.bundle import bundle_digest
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.suite import Suite
from taurec_dsl.core.trace import Score, ToolUse, Trial
from taurec_dsl.english.prose import counted
from taurec_dsl.env.replay import Difference, Trusted, differences, replay
from taurec_dsl.env.reward import score
from taurec_dsl.report.rescoring import trial_name
from taurec_dsl.runs.players import RULES
from taurec_dsl.runs.resuming import suite_changes
from taurec_dsl.runs.store import BEHAVIOUR_VERSION, TRIALS_FILE, StoredRun, read_records

_LISTED = 20


@dataclass(frozen=True, slots=True)
class Mismatch:
    task_id: str
    trial: int
    line: int
    event: int | None
    message: str


@dataclass(frozen=True, slots=True)
class OtherReward:
    task_id: str
    trial: int
    stored: int
    today: int


@dataclass
class Verification:
    run: StoredRun
    scored: int = 0
    won: int = 0
    played_again: int = 0
    """The scored trials that have an errored record before theirs."""
    lacks_tasks: int = 0
    """The tasks of the given suite that the run did not select."""
    mismatches: list[Mismatch] = field(default_factory=list)
    other_rewards: list[OtherReward] = field(default_factory=list)
    trusted: Trusted = field(default_factory=Trusted)

    @property
    def is_replayed(self) -> bool:
        return self.run.info.behaviour_version == BEHAVIOUR_VERSION

    @property
    def planned(self) -> int:
        return self.run.info.settings.planned

    @property
    def gaps(self) -> dict[str, str]:
        """By code, what keeps the run from being proved whole."""
        trusted, gaps = self.trusted, {}
        if not self.is_replayed:
            gaps["older-version"] = (
                f"The run is of behaviour version {self.run.info.behaviour_version}, and this "
                f"taurec can replay only version {BEHAVIOUR_VERSION}."
            )
        if trusted.wordings or trusted.readings:
            made = (
                f"{counted(trusted.wordings, 'wording')} and {counted(trusted.readings, 'reading')}"
            )
            gaps["model-user"] = f"The user's model made {made}, which are taken as stored."
        if trusted.calls:
            gaps["unstorable-arguments"] = (
                f"For {counted(trusted.calls, 'failed call')} with arguments that JSON cannot "
                "hold, the error's words are taken as stored."
            )
        if self.scored < self.planned:
            share = f"{self.scored:,} of {counted(self.planned, 'trial')}"
            gaps["incomplete"] = f"The run is incomplete: {share} scored."
        if self.lacks_tasks:
            gaps["part-of-suite"] = f"The run leaves out {counted(self.lacks_tasks, 'task')}."
        return gaps

    def passes(self, strict: bool) -> bool:
        # A failed call wins nothing, whatever its words were.
        return not self.mismatches and not (strict and self.gaps.keys() - {"unstorable-arguments"})

    def document(self, strict: bool) -> dict[str, Any]:
        return {
            "passed": self.passes(strict),
            "bundle_digest": self.run.info.bundle_digest,
            "behaviour_version": self.run.info.behaviour_version,
            "trials": self.scored,
            "replayed": self.scored * self.is_replayed,
            "played_again": self.played_again,
            "mismatches": list(map(asdict, self.mismatches)),
            "not_proved": [{"code": code, "message": text} for code, text in self.gaps.items()],
            "other_rewards": list(map(asdict, self.other_rewards)),
        }

    def lines(self, strict: bool) -> Iterator[str]:
        file = self.run.path / TRIALS_FILE
        yield from _first(
            f"{file}:{m.line}: {trial_name(m.task_id, m.trial)}"
            f"{'' if m.event is None else f', event {m.event}'}: {m.message}"
            for m in self.mismatches
        )
        yield from (f"not proved: {message}" for message in self.gaps.values())
        if not self.is_replayed:
            changed = counted(len(self.other_rewards), "reward")
            yield f"Today's scorer would change {changed}{':' if self.other_rewards else '.'}"
            yield from _first(
                f"  {trial_name(r.task_id, r.trial)}: stored {r.stored}, today {r.today}"
                for r in self.other_rewards
            )
        if self.played_again:
            again = counted(self.played_again, "trial")
            yield f"note: {again} errored at first, and had another try."
        yield self._verdict(strict)

    def _verdict(self, strict: bool) -> str:
        trials = counted(self.scored, "scored trial")
        if wrong := len({(m.task_id, m.trial) for m in self.mismatches}):
            return f"failed: {counted(wrong, 'trial')} in {self.run.path} cannot be as stored"
        if not self.passes(strict):
            return "failed: --strict needs every trial of the suite, replayed in full"
        if not (self.is_replayed and self.scored):
            return f"not verified: {trials} read, and none replayed"
        bundle = self.run.info.bundle_digest[:12]
        return f"verified: {trials} replayed as stored, {self.won:,} won, on bundle {bundle}"


def _first(lines: Iterator[str]) -> Iterator[str]:
    found = list(lines)
    yield from found[:_LISTED]
    if more := len(found[_LISTED:]):
        yield f"and {more:,} more, which --format json lists"


def verify(run: StoredRun, official: Suite | None, trials: int | None = None) -> Verification:
    if run.info.behaviour_version > BEHAVIOUR_VERSION:
        raise TaurecError(
            f"{run.path} is of behaviour version {run.info.behaviour_version}, and this taurec "
            f"plays version {BEHAVIOUR_VERSION}; upgrade taurec"
        )
    if trials not in (None, played := run.info.settings.trials):
        raise TaurecError(f"{run.path} has {counted(played, 'trial')} of each task, not {trials}")
    suite = run.suite if official is None else _checked(run, official)
    result = Verification(run)
    result.lacks_tasks = len(suite.tasks) - len(run.info.settings.tasks) if official else 0
    is_scored: dict[tuple[str, int], bool] = {}
    for line, _, trial in read_records(run):
        job = (trial.task_id, trial.trial)
        if is_scored.get(job):
            found: Difference | None = Difference(None, "it was already scored")
        else:
            result.played_again += job in is_scored and trial.score is not None
            is_scored[job] = trial.score is not None
            found = _check(suite, trial, result)
        if found:
            result.mismatches.append(Mismatch(*job, line, found.event, found.what))
    return result


def _checked(run: StoredRun, official: Suite) -> Suite:
    """The official suite, if it is the run's. Only its warnings may differ, as releases do."""
    if bundle_digest(official) != run.info.bundle_digest:
        if changes := suite_changes(official, run.suite):
            listed = (f"  - {change}" for change in changes)
            raise TaurecError(f"{run.path} was not played on that suite. In its own:", *listed)
    elif unknown := set(run.info.settings.tasks) - set(official.task_ids):
        raise TaurecError(f"{run.path} has a task `{min(unknown)}`, which the suite lacks")
    return official


def _check(suite: Suite, trial: Trial, result: Verification) -> Difference | None:
    stored, trace, info = trial.score, trial.trace, result.run.info
    if (stored is None) != (trace.stop_reason == "outage"):
        has = "no score" if stored is None else "a score"
        return Difference(None, f"it has {has}, yet it ended as `{trace.stop_reason}`")
    if stored is None:
        is_decided = result.is_replayed and trace.decisions
        return Difference(None, "it has no score, yet its agent decided") if is_decided else None
    result.scored += 1
    result.won += stored.reward
    world = suite.world.without_tools if info.settings.no_tools else suite.world
    task = suite.task(trial.task_id)
    if result.is_replayed:
        found = replay(world, task, trace, info.user != RULES, result.trusted)
        return found or _score_difference(stored, score(world, task, trace), trial)
    if (today := score(world, task, trace).reward) != stored.reward:
        result.other_rewards.append(OtherReward(task.id, trial.trial, stored.reward, today))
    return None if stored.is_coherent else Difference(None, "its score contradicts its own parts")


def _score_difference(stored: Score, today: Score, trial: Trial) -> Difference | None:
    events = enumerate(trial.trace.events)
    last = max((i for i, e in events if isinstance(e, ToolUse) and e.is_decision), default=None)
    why = f": {'; '.join(today.reasons)}" * (stored.reward != today.reward)
    return next((Difference(last, how + why) for how in differences("its", stored, today)), None)

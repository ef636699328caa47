"""Playing the trials that a run lacks, several at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Protocol

from taurec_dsl.core.errors import RunAborted, missing_extra
from taurec_dsl.core.trace import Trial
from taurec_dsl.english.prose import counted
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.recorder import Tally, open_recorder
from taurec_dsl.runs.store import Settings
from taurec_dsl.runs.trial import UNFINISHED, Job, Keep

_MOST_ERRORS_SHOWN = 10
# Against a server that is down, each trial spends most of a minute on its retries.
OUTAGES_BEFORE_GIVING_UP = 32


@dataclass(frozen=True, slots=True)
class Executor:
    play: Callable[[list[Job], Keep], Awaitable[None]]
    batch: int = 1
    """How many trials `play` should be given at once."""
    code: str | None = None
    """The digest of a Python agent's module, if that is loaded elsewhere."""


class ProgressListener(Protocol):
    def note(self, text: str) -> None:
        """Pass on a remark for the person who started the run."""

    def update(self, tally: Tally) -> None:
        """Take the totals so far, before the first trial and after each."""


async def play_run(plan: Plan, path: Path, listener: ProgressListener) -> None:
    """Play what the run at `path` lacks. Outages and the cost limit leave it incomplete."""
    check_cost_limit(plan, listener)
    # The players come first, so that a missing key or module leaves no folder behind.
    async with open_executor(plan, listener) as executor:
        info = plan.info(code=executor.code)
        with open_recorder(path, plan.suite, info) as recorder:
            tally = recorder.tally
            if tally.scored or tally.errored:
                planned = counted(tally.planned, "trial")
                listener.note(f"Resuming {path}: {tally.scored:,} of {planned} already scored.")
            for caveat in recorder.caveats:
                listener.note(caveat)
            jobs = tally.unplayed(all_jobs(info.settings))
            await Driver(plan, executor, tally, recorder.append, listener).play(jobs)


def all_jobs(settings: Settings) -> Iterator[Job]:
    """A run's trials, round by round, so that stopping early still covers its tasks evenly."""
    return ((task_id, trial) for trial in range(settings.trials) for task_id in settings.tasks)


def check_cost_limit(plan: Plan, listener: ProgressListener) -> None:
    if plan.max_cost is None or not plan.players.agent_is_own_code:
        return
    from taurec_dsl.runs.cost_limit import check_own_agent

    check_own_agent(plan.players, listener.note)


def open_executor(plan: Plan, listener: ProgressListener) -> AbstractAsyncContextManager[Executor]:
    if plan.cluster is None:
        return _this_process(plan)
    try:
        from taurec_dsl.runs.cluster import open_cluster
    except ModuleNotFoundError as error:
        raise missing_extra("a cluster", "cluster", error) from error
    return open_cluster(plan, plan.cluster, listener)


@asynccontextmanager
async def _this_process(plan: Plan) -> AsyncIterator[Executor]:
    async with plan.players.open_runner(plan.suite, plan.seed) as runner:
        yield Executor(runner.play)


class Driver:
    """Plays jobs on an executor, within the run's limits.

    `store` must add each record to `tally`.
    """

    def __init__(
        self, plan: Plan, executor: Executor, tally: Tally, store: Keep, listener: ProgressListener
    ) -> None:
        self._plan = plan
        self._executor = executor
        self._tally = tally
        self._store = store
        self._listener = listener
        self._errors_shown: set[str] = set()
        self._scored_before = tally.scored
        self._outages = 0
        self._watch = None
        if plan.players.agent_is_model or plan.players.agent_is_own_code:
            from taurec_dsl.runs.watch import Watch

            self._watch = Watch(tally, listener.note)

    async def play(self, jobs: Iterable[Job]) -> None:
        self._listener.update(self._tally)
        try:
            for stage in self._watch.stages(iter(jobs)) if self._watch else [iter(jobs)]:
                if held_back := await self._play_while_affordable(stage):
                    break
        except RunAborted as error:
            raise RunAborted(*self._plan.redact(str(error), most=20_000).split("\n")) from None
        if self._limit is not None:
            from taurec_dsl.runs.cost_limit import note_outcome

            note_outcome(self._limit, self._tally, held_back, self._listener.note)

    @property
    def _limit(self) -> float | None:
        players = self._plan.players
        return self._plan.max_cost if players.uses_a_model or players.agent_is_own_code else None

    async def _play_while_affordable(self, jobs: Iterator[Job]) -> bool:
        """Play jobs up to the cost limit, and say whether any was held back."""
        in_play: set[asyncio.Future[None]] = set()
        ended: asyncio.Queue[asyncio.Future[None]] = asyncio.Queue()
        batch = list(islice(jobs, self._executor.batch))
        try:
            while True:
                while (
                    batch
                    and len(in_play) < self._plan.concurrency
                    and self._tally.affords_another(self._limit, len(in_play))
                ):
                    task = asyncio.ensure_future(self._executor.play(batch, self._keep))
                    task.add_done_callback(ended.put_nowait)
                    in_play.add(task)
                    batch = list(islice(jobs, self._executor.batch))
                if not in_play:
                    return bool(batch)
                finished = await ended.get()
                in_play.remove(finished)
                finished.result()
                self._give_up_if_nothing_works()
        finally:
            for unfinished in in_play:
                unfinished.cancel()
            await asyncio.gather(*in_play, return_exceptions=True)

    def _give_up_if_nothing_works(self) -> None:
        if self._outages >= OUTAGES_BEFORE_GIVING_UP and self._tally.scored == self._scored_before:
            raise RunAborted(
                f"{self._outages} trials errored and none was scored, so the run is stopped and "
                "incomplete. Mend the cause, then resume it with the same -o"
            )

    def _keep(self, trial: Trial) -> None:
        self._outages += trial.score is None
        if self._watch:
            self._watch.see(trial)
        if trial.error is not None:
            trial = replace(trial, error=self._plan.redact(trial.error))
        self._store(trial)
        self._show_error(trial)
        self._listener.update(self._tally)

    def _show_error(self, trial: Trial) -> None:
        shown = self._errors_shown
        if trial.error in (None, UNFINISHED, *shown) or len(shown) >= _MOST_ERRORS_SHOWN:
            return
        shown.add(str(trial.error))
        outcome = "errored, and is not scored" if trial.score is None else "is lost by the agent"
        self._listener.note(f"Trial {trial.trial} of `{trial.task_id}` {outcome}: {trial.error}")
        if len(shown) == _MOST_ERRORS_SHOWN:
            self._listener.note("Further errors are stored with their trials, and not shown.")

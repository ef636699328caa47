"""Playing one trial to its record."""

import asyncio
import hashlib
import inspect
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from taurec_dsl.model.errors import Outage, RunAborted
from taurec_dsl.model.trace import StopReason, Trace, Trial, Usage
from taurec_dsl.runner.agents.python import AgentFault, PythonAgent, WalkedAway, describe
from taurec_dsl.runner.episode import Episode
from taurec_dsl.runner.protocol import ContextFull, Observation, Reply
from taurec_dsl.runner.seat import AgentFactory, Seat, UserFactory
from taurec_dsl.scoring.reward import score
from taurec_dsl.semantics.suite import Suite

Job: TypeAlias = tuple[str, int]
"""A task's id and a trial's number."""
Keep: TypeAlias = Callable[[Trial], None]

UNFINISHED = "the run stopped before this trial ended"


def trial_seed(run_seed: int, job: Job) -> int:
    """The same in every process and on every machine, which `hash` is not."""
    digest = hashlib.sha256(json.dumps([run_seed, *job]).encode()).digest()
    return int.from_bytes(digest[:8])


def without_trace(job: Job, cause: BaseException) -> Trial:
    """The errored record of a trial of which nothing is left."""
    return Trial(*job, Trace((), "outage"), None, _why_errored(cause))


def _why_errored(cause: BaseException) -> str:
    if isinstance(cause, Outage):
        return str(cause) or "an outage"
    if isinstance(cause, asyncio.CancelledError | RunAborted):
        return UNFINISHED
    return f"a fault in taurec itself: {describe(cause)}"


class Sitting:
    """A trial in play, which can be turned into a record at any moment."""

    def __init__(self, suite: Suite, job: Job, run_seed: int, user: UserFactory) -> None:
        self._job = job
        self._began = self._heard = time.perf_counter()
        self._reply_seconds: list[float] = []
        self.seat = Seat(suite.world, suite.task(job[0]), trial_seed(run_seed, job))
        self.episode = Episode(suite.world, self.seat.task, user(self.seat))

    async def start(self) -> Observation:
        observation = await self.episode.astart()
        self._heard = time.perf_counter()
        return observation

    async def step(self, reply: Reply | str) -> Observation:
        self._reply_seconds.append(round(time.perf_counter() - self._heard, 6))
        observation = await self.episode.astep(reply)
        self._heard = time.perf_counter()
        return observation

    def scored(self, unless_done: StopReason = "walked_away", error: str | None = None) -> Trial:
        episode = self.episode
        trace = episode.trace if episode.done else Trace(episode.events, unless_done)
        verdict = score(self.seat.world, self.seat.task, trace)
        return replace(self._record(trace, error), score=verdict)

    def errored(self, cause: BaseException) -> Trial:
        return self._record(Trace(self.episode.events, "outage"), _why_errored(cause))

    def _record(self, trace: Trace, error: str | None) -> Trial:
        seconds = round(time.perf_counter() - self._began, 6)
        usage = dict(self.seat.usage)
        return Trial(*self._job, trace, None, error, usage, seconds, tuple(self._reply_seconds))

    @property
    def has_spent(self) -> bool:
        return any(replace(usage, requests=0) != Usage() for usage in self.seat.usage.values())


@dataclass(frozen=True, slots=True)
class Table:
    """A suite with its players seated."""

    suite: Suite
    seed: int
    agent: AgentFactory
    user: UserFactory

    async def play(self, jobs: list[Job], keep: Keep) -> None:
        """Hand each record to `keep`. A trial that is cut off leaves one only if it cost money."""
        for job in jobs:
            await self._play_one(job, keep)

    async def _play_one(self, job: Job, keep: Keep) -> None:
        sitting = None
        try:
            sitting = Sitting(self.suite, job, self.seed, self.user)
            trial = await self._converse(sitting)
        except (asyncio.CancelledError, RunAborted) as stop:
            if sitting and sitting.has_spent:
                keep(sitting.errored(stop))
            raise
        except Exception as error:
            trial = sitting.errored(error) if sitting else without_trace(job, error)
        keep(trial)

    async def _converse(self, sitting: Sitting) -> Trial:
        agent = self.agent(sitting.seat, sitting.episode)
        try:
            observation = await sitting.start()
            while not observation.done:
                # Only what the agent raises can lose the trial, so `step` stays outside.
                try:
                    answer = agent(observation)
                    reply = await answer if inspect.isawaitable(answer) else answer
                except AgentFault as fault:
                    return sitting.scored("agent_error", str(fault))
                except ContextFull:
                    return sitting.scored("context_full")
                except WalkedAway:
                    break
                observation = await sitting.step(reply)
            return sitting.scored()
        finally:
            if isinstance(agent, PythonAgent):
                agent.close()

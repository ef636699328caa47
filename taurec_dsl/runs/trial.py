"""Playing one trial to its record."""

import asyncio
import hashlib
import inspect
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

from taurec_dsl.core.errors import Outage, RunAborted
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import ModelReply, Score, StopReason, Trace, Trial, Usage
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Agent, ContextFull, Observation, Reply, User
from taurec_dsl.env.reward import score
from taurec_dsl.runs.agents.contract import AgentFault, LoopAgent, Step, WalkedAway, describe

if TYPE_CHECKING:
    from taurec_dsl.runs.time_limit import TimeLimit

Job: TypeAlias = tuple[str, int]
"""A task's id and a trial's number."""
Keep: TypeAlias = Callable[[Trial], None]

UNFINISHED = "the run stopped before this trial ended"


@dataclass(frozen=True, slots=True)
class TrialContext:
    """What a player is made from. Its factory passes on only what that player may know."""

    world: World
    task: Task
    seed: int
    """Derived from the run's seed, the task and the trial."""
    usage: dict[str, Usage] = field(default_factory=dict)
    replies: list[ModelReply] = field(default_factory=list)
    own_seconds: list[float] = field(default_factory=list)
    """What an agent that has to wait its turn took for its next reply, as it timed itself."""
    asked_at: list[float] = field(default_factory=list)
    """When the agent's model was sent the request that it has yet to answer, if there is one."""

    def spend(self, role: str, usage: Usage) -> None:
        self.usage[role] = self.usage.get(role, Usage()) + usage


AgentFactory: TypeAlias = Callable[[TrialContext, Episode], Agent | LoopAgent]
UserFactory: TypeAlias = Callable[[TrialContext], User]


def trial_seed(run_seed: int, job: Job) -> int:
    """A trial's seed: the same in every process and on every machine, which `hash` is not."""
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


class ActiveTrial:
    """A trial in play, which can be turned into a record at any moment."""

    def __init__(self, suite: Suite, job: Job, run_seed: int, user: UserFactory) -> None:
        self._job = job
        self._began = time.perf_counter()
        self.reply_seconds: list[float] = []
        self.turn_began: float | None = None
        self.context = TrialContext(suite.world, suite.task(job[0]), trial_seed(run_seed, job))
        task = self.context.task
        self.episode = Episode(suite.world, task, user(self.context), keeps_messages=False)

    async def start(self) -> Observation:
        observation = await self.episode.astart()
        self.turn_began = time.perf_counter()
        return observation

    async def step(self, reply: Reply | str) -> Observation:
        own, now = self.context.own_seconds, time.perf_counter()
        self.reply_seconds.append(round(sum(own) if own else now - (self.turn_began or now), 6))
        own.clear()
        self.turn_began = None
        try:
            observation = await self.episode.astep(reply)
        except ContextFull as error:  # Only the agent's own can lose the trial.
            raise Outage(describe(error)) from error
        self.turn_began = time.perf_counter()
        return observation

    def scored(self, unless_done: StopReason = "walked_away", error: str | None = None) -> Trial:
        episode = self.episode
        trace = episode.trace if episode.done else self._trace(unless_done)
        verdict = score(self.context.world, self.context.task, trace)
        return self._record(trace, verdict, error)

    def errored(self, cause: BaseException) -> Trial:
        return self._record(self._trace("outage"), None, _why_errored(cause))

    def _trace(self, stop_reason: StopReason) -> Trace:
        return Trace(self.episode.events, stop_reason, self.context.world.no_tools)

    def _record(self, trace: Trace, verdict: Score | None, error: str | None) -> Trial:
        seconds = round(time.perf_counter() - self._began, 6)
        usage, times = dict(self.context.usage), tuple(self.reply_seconds)
        replies = tuple(self.context.replies)
        return Trial(
            *self._job, trace, verdict, error, usage, seconds, times, model_replies=replies
        )

    @property
    def has_spent(self) -> bool:
        return any(replace(usage, requests=0) != Usage() for usage in self.context.usage.values())


@dataclass(frozen=True, slots=True)
class TrialRunner:
    """Plays a suite's trials with one agent and one user."""

    suite: Suite
    seed: int
    agent: AgentFactory
    user: UserFactory
    limit: "TimeLimit | None" = None

    async def play(self, jobs: list[Job], keep: Keep) -> None:
        """Play jobs, and hand each record to `keep`. One cut off has one only if it cost money."""
        for job in jobs:
            await self._play_one(job, keep)

    async def _play_one(self, job: Job, keep: Keep) -> None:
        active = None
        try:
            active = ActiveTrial(self.suite, job, self.seed, self.user)
            playing = self._converse(active)
            trial = await (self.limit.play(active, playing) if self.limit else playing)
        except (asyncio.CancelledError, RunAborted) as stop:
            if active and active.episode.done and active.episode.trace.decisions:
                keep(active.scored())  # Or a stop at the right moment would buy another try.
            elif active and active.has_spent:
                keep(active.errored(stop))
            raise
        except Exception as error:
            trial = active.errored(error) if active else without_trace(job, error)
        keep(trial)

    async def _converse(self, active: ActiveTrial) -> Trial:
        agent = self.agent(active.context, active.episode)
        opening = await active.start()
        try:
            await converse(agent, opening, active.step)
        except AgentFault as fault:
            return active.scored("agent_error", fault.args[0])
        except ContextFull:
            return active.scored("context_full")
        return active.scored()


async def converse(agent: Agent | LoopAgent, observation: Observation, step: Step) -> None:
    """Play from the opening until the trial is over, or the agent leaves."""
    if isinstance(agent, LoopAgent):
        return await agent.play(observation, step)
    try:
        with suppress(WalkedAway):
            while not observation.done:
                answer = agent(observation)
                if not isinstance(answer, Reply) and inspect.isawaitable(answer):
                    answer = await answer
                observation = await step(answer)
    finally:
        if close := getattr(agent, "close", None):
            close()

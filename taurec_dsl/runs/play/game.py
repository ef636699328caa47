"""One trial with a person in it, and its verdict."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from taurec_dsl.core.errors import Outage, TaurecError
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Task
from taurec_dsl.core.text import quote
from taurec_dsl.core.trace import UserMessage
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Agent, ContextFull, Observation, Reply
from taurec_dsl.env.tool_arguments import storable
from taurec_dsl.runs.agents.contract import AgentFault, LoopAgent
from taurec_dsl.runs.play import Console, Left
from taurec_dsl.runs.play.as_agent import PersonAsAgent
from taurec_dsl.runs.play.as_user import PersonAsUser
from taurec_dsl.runs.players import Players
from taurec_dsl.runs.trial import TrialContext, converse, trial_seed

_ANSWERS_NAMED = 5


class Game:
    def __init__(self, suite: Suite, task_id: str, console: Console, as_user: bool) -> None:
        self._suite = suite
        self._task = suite.task(task_id)
        self._console = console
        self._as_user = as_user
        self._episode: Episode | None = None

    def play(self, players: Players, seed: int) -> None:
        # `Runner.run` would turn Ctrl-C into a cancellation, which a waiting prompt never sees.
        with asyncio.Runner() as runner, suppress(KeyboardInterrupt):
            runner.get_loop().run_until_complete(self._play(players, seed))
        if self._episode:
            self._episode.stop()
            self._console.show_all("", *_verdict(self._suite.world, self._task, self._episode))

    async def _play(self, players: Players, seed: int) -> None:
        world, task = self._suite.world, self._task
        context = TrialContext(world, task, trial_seed(seed, (task.id, 0)))
        async with players.open_runner(self._suite, seed) as runner:
            agent: Agent | LoopAgent
            if self._as_user:
                user = PersonAsUser(world, task, self._console)
                self._episode = Episode(world, task, user)
                agent = runner.agent(context, self._episode)
                user.introduce()
            else:
                self._episode = Episode(world, task, runner.user(context))
                agent = person = PersonAsAgent(world, self._episode.briefing, self._console)
                person.introduce()
            try:
                with suppress(Left):
                    opening = await self._episode.astart()
                    await converse(agent, opening, partial(self._step, self._episode))
            except ContextFull:
                self._episode.stop("context_full")
            except AgentFault as fault:
                self._console.show(f"The agent failed: {fault}")
                self._episode.stop("agent_error")
            except Outage as outage:
                raise TaurecError(f"the trial was cut off, and has no score: {outage}") from None

    async def _step(self, episode: Episode, reply: Reply | str) -> Observation:
        if self._as_user:
            self._show(Reply(reply) if isinstance(reply, str) else reply)
        observation = await episode.astep(reply)
        if observation.done and observation.message and not self._as_user:
            self._console.show(f"user: {observation.message}")
        return observation

    def _show(self, reply: Reply) -> None:
        if reply.text:
            self._console.show_all(*(f"agent: {line}" for line in reply.text.split("\n") if line))
        for call in reply.calls:
            arguments = json.dumps(storable(call.arguments), ensure_ascii=False)
            self._console.show_cut(f"  [{call.name} {arguments}]")


def _verdict(world: World, task: Task, episode: Episode) -> Iterator[str]:
    score, stage = episode.score, episode.trace.stage
    yield f"{'Won' if score.reward else 'Lost'}: reward {score.reward}"
    yield from (f"  {reason}" for reason in score.reasons)
    stated = {i for e in episode.events if isinstance(e, UserMessage) for i in e.revealed}
    yield "Constraints:" if task.constraints else "Constraints: none"
    for position, constraint in enumerate(task.constraints):
        notes = ["stated" if position in stated else "never stated"]
        notes += ["broken"] if position in score.broken_constraints else []
        notes += [] if constraint.holds_in(stage) else ["not in force"]
        yield f"  {constraint.reveal:<9} {constraint.line} ({', '.join(notes)})"
    if task.events:
        yield f"Events: {stage} of {len(task.events)} had happened"
        yield from (f"  {change.text}" for event in task.events[:stage] for change in event.sets)
    answers, catalog = world.solve(task, stage).answers, world.catalog
    rows = answers.first(_ANSWERS_NAMED)
    names = [f"{quote(catalog.title_of(row))} ({catalog.id_of(row)})" for row in rows]
    if len(answers) > len(rows):
        names.append(f"{len(answers) - len(rows):,} more")
    yield f"Answers: {join_words(names) or 'none, so the way to win is to abstain'}"

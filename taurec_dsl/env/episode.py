"""One trial, stepped: an agent's reply goes in, and what it sees next comes out."""

import inspect
from collections.abc import Awaitable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import (
    AgentMessage,
    Event,
    Score,
    StopReason,
    ToolUse,
    Trace,
    UserMessage,
)
from taurec_dsl.env.protocol import Briefing, Observation, Reply, ToolCall, ToolResult, User
from taurec_dsl.env.reward import score
from taurec_dsl.env.tool_arguments import MESSAGE, storable
from taurec_dsl.env.tools import Toolbox
from taurec_dsl.env.user.simulator import RuleUser

MAX_NUDGES = 2
NUDGE = "Are you still there?"

Exchange: TypeAlias = str | Reply | tuple[str, ...]
"""A message of the user's, a reply, or the results of its calls."""
_Outcome: TypeAlias = Observation | UserMessage | Awaitable[UserMessage]
_AT_HAND = (Observation, UserMessage)


class Episode:
    """One trial. Call `start`, then `step` until an observation is `done`, then read `score`.

    `astart` and `astep` do the same, and do not block while a model voices the user.
    `keeps_messages=False` saves copying every call, where `messages` will not be read.
    """

    def __init__(
        self, world: World, task: Task, user: User | None = None, *, keeps_messages: bool = True
    ) -> None:
        self.world = world
        self.task = task
        self.user = user or RuleUser(world, task)
        self._toolbox = Toolbox(world, task.persona)
        self._events: list[Event] = []
        self._exchanges: list[Exchange] | None = [] if keeps_messages else None
        self._unheard: list[str] = []
        self._replies = self._turns = self._calls = self._nudges = self._stage = 0
        self._stop_reason: StopReason | None = None

    @cached_property
    def briefing(self) -> Briefing:
        from taurec_dsl.env.briefing import briefing_for

        return briefing_for(self.world, self.task.persona)

    @cached_property
    def prompt(self) -> str:
        """The system prompt that a model gets from `taurec run`."""
        from taurec_dsl.env.prompts import agent_prompt

        return agent_prompt(self.briefing)

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The prompt and the conversation as the agent saw it, in the Chat Completions shape."""
        from taurec_dsl.env.chat import chat_messages

        if self._exchanges is None:
            raise UsageError("this episode was made to keep no messages")
        return chat_messages(self.prompt, self._exchanges)

    @property
    def done(self) -> bool:
        return self._stop_reason is not None

    @property
    def user_is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.user.speak)

    @property
    def events(self) -> tuple[Event, ...]:
        """The trial so far, with the user's private notes: not for an agent's eyes."""
        return tuple(self._events)

    @property
    def trace(self) -> Trace:
        if self._stop_reason is None:
            raise UsageError("the episode is not over: step it until it is done, or stop it")
        return Trace(self.events, self._stop_reason, self.world.no_tools)

    @cached_property
    def score(self) -> Score:
        if self._stop_reason == "outage":
            raise UsageError("the episode ended in an outage, so it has no score: play a new one")
        return score(self.world, self.task, self.trace)

    def start(self) -> Observation:
        return self._wait(self._open())

    async def astart(self) -> Observation:
        return await self._await(self._open())

    def step(self, reply: Reply | str) -> Observation:
        return self._wait(self._act(reply))

    async def astep(self, reply: Reply | str) -> Observation:
        return await self._await(self._act(reply))

    def stop(self, reason: StopReason = "walked_away") -> None:
        """End a trial that is still going, without a decision."""
        self._stop_reason = self._stop_reason or reason

    def _open(self) -> UserMessage | Awaitable[UserMessage]:
        if self._events:
            raise UsageError("the episode has already started")
        return self.user.speak(None, self._toolbox.shown)

    def _wait(self, outcome: _Outcome) -> Observation:
        if isinstance(outcome, _AT_HAND):
            return self._observe(outcome)
        from taurec_dsl.core.background import Background

        return Background(self._await(outcome)).result()

    async def _await(self, outcome: _Outcome) -> Observation:
        if not isinstance(outcome, _AT_HAND):
            try:
                outcome = await outcome
            except Exception:
                self.stop("outage")  # The user has half answered, and the agent is not to blame.
                raise
        return self._observe(outcome)

    def _observe(self, outcome: Observation | UserMessage) -> Observation:
        observation = outcome if isinstance(outcome, Observation) else self._hear(outcome)
        if self._exchanges is not None:
            results = tuple(result.content for result in observation.results)
            self._exchanges.append(results if observation.message is None else observation.message)
        return observation

    def _hear(self, message: UserMessage) -> Observation:
        self._events.append(message)
        self._toolbox.accepted += message.offered if message.verdict == "accepted" else ()
        self._stage = message.stage
        self._toolbox.world = self.world.at(self.task, message.stage)
        if self._turns >= self.task.turns:
            self.stop("turn_limit")
        return Observation(message.text, done=self.done)

    def _act(self, reply: Reply | str) -> _Outcome:
        if self.done or not self._events:
            raise UsageError("the episode is over" if self.done else "start the episode first")
        text, calls = _unpack(reply)
        if self._exchanges is not None:
            copies = [ToolCall(*storable((c.name, c.arguments, c.id))) for c in calls]
            self._exchanges.append(Reply(text, copies))
        number, self._replies = self._replies, self._replies + 1
        if last_words := [self._last_words(call) for call in calls if call.name == RECOMMEND]:
            text = "\n\n".join(filter(None, dict.fromkeys([text, *last_words])))
        if text:
            self._events.append(AgentMessage(text, number))
            self._unheard.append(text)
        if calls:
            return self._call_tools(calls, number)
        if not text:
            return self._nudge()
        self._turns += 1
        heard, self._unheard = "\n\n".join(self._unheard), []
        return self.user.speak(heard, self._toolbox.shown)

    def _call_tools(self, calls: tuple[ToolCall, ...], number: int) -> Observation:
        most = self.world.conversation.most_calls
        allowed = calls[: most - self._calls]
        if len(allowed) < len(calls) and any(map(self._decision, calls)):
            allowed = calls
        uses, results, decisions = [], [], []
        for call in allowed:
            if (use := self._toolbox.use(call, number)).is_decision:
                decisions.append(use := _without_message(use))
            uses.append(use)
            results.append(ToolResult(call, use.result, use.error))
        self._events += uses
        self._calls += len(uses)
        if decisions:
            self.stop("recommended" if any(d.item_id for d in decisions) else "abstained")
        elif self._calls >= most:
            self.stop("tool_limit")
        return Observation(None, tuple(results), self.done)

    def _decision(self, call: ToolCall) -> ToolUse | None:
        """The call as a decision, if it is one. Trying `recommend` to find out changes nothing."""
        use = self._toolbox.use(call, self._replies) if call.name == RECOMMEND else None
        return use if use and use.is_decision else None

    def _last_words(self, call: ToolCall) -> str:
        """A decision's `message`, which counts as text beside it."""
        read = decision.arguments if (decision := self._decision(call)) else {}
        return str(read.get(MESSAGE.name, "")).strip() if isinstance(read, dict) else ""

    def _nudge(self) -> Observation | UserMessage:
        self._nudges += 1
        if self._nudges <= MAX_NUDGES:
            return UserMessage(NUDGE, stage=self._stage)
        self.stop("silent")
        return Observation(done=True)


def _unpack(reply: Reply | str) -> tuple[str, tuple[ToolCall, ...]]:
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply) or not (reply.text is None or isinstance(reply.text, str)):
        raise TypeError(f"an agent must return a Reply or a string, not {reply!r:.80}")
    for call in reply.calls:
        if not isinstance(call, ToolCall):
            raise TypeError(f"a reply's calls must be ToolCall objects, not {reply.calls!r:.80}")
    # A lone surrogate could not be stored.
    return (reply.text or "").strip().encode(errors="replace").decode(), tuple(reply.calls)


def _without_message(use: ToolUse) -> ToolUse:
    if not isinstance(use.arguments, dict) or MESSAGE.name not in use.arguments:
        return use
    return replace(use, arguments={k: v for k, v in use.arguments.items() if k != MESSAGE.name})

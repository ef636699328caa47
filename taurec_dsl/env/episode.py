"""One trial, stepped: an agent's reply goes in, and what it sees next comes out."""

from collections.abc import Awaitable
from copy import deepcopy
from functools import cached_property

from taurec_dsl.core.conversation import NO_LIMITS
from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Task
from taurec_dsl.core.trace import AgentMessage, Event, Score, StopReason, Trace, UserMessage
from taurec_dsl.env.protocol import Briefing, Observation, Reply, ToolCall, ToolResult, User
from taurec_dsl.env.reward import score
from taurec_dsl.env.tools import Toolbox
from taurec_dsl.env.user.simulator import RuleUser

MAX_NUDGES = 2
NUDGE = "Are you still there?"


class Episode:
    """One trial. Call `start`, then `step` until an observation is `done`, then read `score`.

    `astart` and `astep` do the same, and also work with a user that a model voices.
    """

    def __init__(self, world: World, task: Task, user: User | None = None) -> None:
        self._world = world
        self._task = task
        self._user = user or RuleUser(world, task)
        self._toolbox = Toolbox(world, task.persona)
        self._events: list[Event] = []
        self._unheard: list[str] = []
        self._replies = self._turns = self._calls = self._nudges = self._stage = 0
        self._stop_reason: StopReason | None = None

    @cached_property
    def briefing(self) -> Briefing:
        from taurec_dsl.env.tool_specs import tool_specs

        policies = tuple(policy.says for policy in self._world.policies.values())
        user_id = self._task.persona.user_id
        # An agent that adapts the schemas to its provider must not change other trials' tools.
        tools = deepcopy(tool_specs(self._world))
        rules: tuple[str, ...] = ()
        if self._world.conversation != NO_LIMITS:
            from taurec_dsl.env.rules import conversation_rules

            rules = tuple(conversation_rules(self._world))
        return Briefing(self._world.domain.noun, user_id, policies, tools, rules)

    @property
    def done(self) -> bool:
        return self._stop_reason is not None

    @property
    def events(self) -> tuple[Event, ...]:
        """The trial so far, with the user's private notes: not for an agent's eyes."""
        return tuple(self._events)

    @property
    def trace(self) -> Trace:
        if self._stop_reason is None:
            raise UsageError("the episode is not over: step it until it is done, or stop it")
        return Trace(self.events, self._stop_reason)

    @cached_property
    def score(self) -> Score:
        return score(self._world, self._task, self.trace)

    def start(self) -> Observation:
        return self._hear(_at_once(self._open()))

    async def astart(self) -> Observation:
        return self._hear(await _in_time(self._open()))

    def step(self, reply: Reply | str) -> Observation:
        outcome = self._act(reply)
        return outcome if isinstance(outcome, Observation) else self._hear(_at_once(outcome))

    async def astep(self, reply: Reply | str) -> Observation:
        outcome = self._act(reply)
        return outcome if isinstance(outcome, Observation) else self._hear(await _in_time(outcome))

    def stop(self, reason: StopReason = "walked_away") -> None:
        """End a trial that is still going, without a decision."""
        self._stop_reason = self._stop_reason or reason

    def _open(self) -> UserMessage | Awaitable[UserMessage]:
        if self._events:
            raise UsageError("the episode has already started")
        return self._user.speak(None, self._toolbox.shown)

    def _hear(self, message: UserMessage) -> Observation:
        self._events.append(message)
        self._stage = message.stage
        self._toolbox.world = self._world.at(self._task, message.stage)
        if self._turns >= self._task.turns:
            self.stop("turn_limit")
        return Observation(message.text, done=self.done)

    def _act(self, reply: Reply | str) -> Observation | UserMessage | Awaitable[UserMessage]:
        if self.done or not self._events:
            raise UsageError("the episode is over" if self.done else "start the episode first")
        text, calls = _unpack(reply)
        number, self._replies = self._replies, self._replies + 1
        if text:
            self._events.append(AgentMessage(text, number))
            self._unheard.append(text)
        if calls:
            return self._call_tools(calls, number)
        if not text:
            return self._nudge()
        self._turns += 1
        heard, self._unheard = "\n\n".join(self._unheard), []
        return self._user.speak(heard, self._toolbox.shown)

    def _call_tools(self, calls: tuple[ToolCall, ...], number: int) -> Observation:
        most = self._world.conversation.most_calls
        allowed = calls[: most - self._calls]
        if len(allowed) < len(calls) and any(map(self._decides, calls)):
            allowed = calls
        uses = [self._toolbox.use(call, number) for call in allowed]
        self._events += uses
        self._calls += len(uses)
        if decisions := [use for use in uses if use.is_decision]:
            self.stop("recommended" if any(d.item_id for d in decisions) else "abstained")
        elif self._calls >= most:
            self.stop("tool_limit")
        results = (ToolResult(c, u.result, u.error) for c, u in zip(calls, uses, strict=False))
        return Observation(results=tuple(results), done=self.done)

    def _decides(self, call: ToolCall) -> bool:
        """Whether a call is a decision. Trying `recommend` to find out changes nothing."""
        return call.name == RECOMMEND and self._toolbox.use(call, self._replies).is_decision

    def _nudge(self) -> Observation | UserMessage:
        self._nudges += 1
        if self._nudges <= MAX_NUDGES:
            return UserMessage(NUDGE, stage=self._stage)
        self.stop("silent")
        return Observation(done=True)


def _unpack(reply: Reply | str) -> tuple[str, tuple[ToolCall, ...]]:
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply) or not isinstance(reply.text, str | None):
        raise TypeError(f"an agent must return a Reply or a string, not {reply!r:.80}")
    if not all(isinstance(call, ToolCall) for call in reply.calls):
        raise TypeError(f"a reply's calls must be ToolCall objects, not {reply.calls!r:.80}")
    # A lone surrogate could not be stored.
    return (reply.text or "").strip().encode(errors="replace").decode(), tuple(reply.calls)


def _at_once(message: UserMessage | Awaitable[UserMessage]) -> UserMessage:
    if not isinstance(message, UserMessage):
        raise UsageError("this user answers asynchronously: use `astart` and `astep`")
    return message


async def _in_time(message: UserMessage | Awaitable[UserMessage]) -> UserMessage:
    return message if isinstance(message, UserMessage) else await message

"""Agents that own their loop, as those of frameworks do, and the session that they are given."""

import asyncio
import inspect
import json
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from functools import partial
from numbers import Number
from typing import Any, SupportsFloat, TypeAlias, cast, overload

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.trace import UNKNOWN_USAGE, Usage
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.protocol import Observation, Reply, ToolCall
from taurec_dsl.runs.agents.contract import LoopAgent, Step
from taurec_dsl.runs.agents.python import Outages, OwnCode
from taurec_dsl.runs.trial import TrialContext

_Function: TypeAlias = Callable[["Session"], object]

_MOST_AFTER_THE_END = 20
"""A framework goes on for a step or two after `recommend`, but must not go on for ever."""
_MOST_WAITING = 200
_NO_ARGUMENTS: Mapping[str, Any] = {}
_OVER = json.dumps({"error": "the conversation is over"})


class Answer(str):
    """Text that may also be awaited, since a framework's tools may be sync or async."""

    def __await__(self) -> Generator[None, None, str]:
        yield from ()
        return str(self)


class Session:
    """One trial, for an agent that calls the user and the tools itself.

    Any thread may use it, as long as the run's event loop is not blocked.
    """

    def __init__(
        self, context: TrialContext, episode: Episode, opening: str, step: Step, code: OwnCode
    ) -> None:
        self.briefing = episode.briefing
        self.opening = opening
        """The user's first message."""
        self._context = context
        self._episode = episode
        self._step = step
        self._loop = asyncio.get_running_loop()
        self._turn = asyncio.Lock()
        self._waiting: set[asyncio.Task[str]] = set()
        self._late = 0
        self._is_closed = False
        self._failure: Exception | None = None
        """What the user's side raised. It stands even if the agent's framework swallows it."""
        self._spent: list[Usage] = []
        self._code = code
        self._resumed = 0.0

    @property
    def prompt(self) -> str:
        """The system prompt that a model gets from `taurec run`."""
        return self._episode.prompt

    @property
    def done(self) -> bool:
        return self._episode.done or self._is_closed

    def say(self, text: str | None) -> Answer:
        """The user's answer, or "" once the trial is over. Await it in an async function."""
        if not isinstance(text, str | None):
            raise TypeError(f"`say` takes text, not {text!r:.80}")
        return self._send(Reply(text), waits=self._episode.user_is_async)

    def call(self, name: str, arguments: Mapping[str, Any] | str = _NO_ARGUMENTS) -> Answer:
        """A tool's result, as JSON text. A bad call's is `{"error": …}`."""
        return self._send(Reply(calls=[ToolCall(name, arguments)]), waits=False)

    def spend(
        self,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cost: SupportsFloat | None = None,
        *,
        requests: int = 1,
    ) -> None:
        """Add to what the agent has used, with the cost in US dollars. None is unknown."""
        given, made = _amount(input_tokens, "input_tokens"), _amount(output_tokens, "output_tokens")
        tokens = [None if count is None else round(count) for count in (given, made)]
        count = round(_amount(requests, "requests") or 0)
        usage = Usage(count, tokens[0], tokens[1], None, _amount(cost, "cost"))
        # A framework has no cost before its first reply, which must not make the run's unknown.
        self._spent.append(usage if count or given or made or cost else Usage())

    def _send(self, reply: Reply, waits: bool) -> Answer:
        if len(self._waiting) >= _MOST_WAITING:
            raise UsageError("the user cannot answer until you await: `await session.say(…)`")
        since, self._resumed = max(self._resumed, self._code.began), time.perf_counter()
        exchange = self._exchange(reply, self._resumed - since)
        if not self._is_on_loop():
            answer = asyncio.run_coroutine_threadsafe(exchange, self._loop).result()
            self._resumed = time.perf_counter()
            return Answer(answer)
        if waits or self._waiting or self._turn.locked():
            self._waiting.add(task := asyncio.create_task(exchange))
            task.add_done_callback(self._waiting.discard)
            return cast(Answer, asyncio.shield(task))
        return Answer(_at_once(exchange))

    def _is_on_loop(self) -> bool:
        try:
            return asyncio.get_running_loop() is self._loop
        except RuntimeError:
            return False

    async def _exchange(self, reply: Reply, seconds: float) -> str:
        async with self._turn:
            if self.done:
                self._late += 1
                if self._late > _MOST_AFTER_THE_END:
                    raise UsageError("the trial is over: stop when `session.done` is true")
                return _OVER if reply.calls else ""
            self._context.own_seconds.append(seconds)
            try:
                observation = await self._step(reply)
            except Exception as error:
                self._failure, self._is_closed = error, True
                raise
        self._resumed = time.perf_counter()
        return observation.results[0].content if reply.calls else observation.message or ""

    async def _play(self, function: _Function) -> None:
        try:
            await self._code.call(function, self)
            # What was never awaited counts all the same, as it does with the rule-based user.
            await asyncio.gather(*self._waiting, return_exceptions=True)
        except Exception:
            # Nothing that happens after the end can change the trial.
            if not self.done:
                raise
        finally:
            self._is_closed = True
            self._code.close()
            for usage in self._spent:
                self._context.spend("agent", usage)
        # A `say` may be in the air, if the function raised or left a thread behind.
        async with self._turn:
            if self._failure is not None:
                raise self._failure
        self._context.usage.setdefault("agent", UNKNOWN_USAGE)


def _at_once(exchange: Coroutine[Any, Any, str]) -> str:
    """The result of a coroutine that has nothing to wait for."""
    try:
        exchange.send(None)
    except StopIteration as end:
        return str(end.value)
    raise AssertionError("an exchange with the tools or the rule-based user never waits")


def _amount(value: SupportsFloat | None, name: str) -> float | None:
    if value is not None and not (isinstance(value, Number) and 0 <= float(value) < math.inf):
        raise ValueError(f"`{name}` takes a number from 0 up, or None, not {value!r:.80}")
    return None if value is None else float(value)


class SessionAgent:
    """What `session_agent` makes. It has its function's name, by which a run knows it."""

    def __init__(self, function: _Function, outages: Outages) -> None:
        named = function.func if isinstance(function, partial) else function
        named = named if hasattr(named, "__qualname__") else type(named)
        self.__module__, self.__qualname__ = named.__module__, named.__qualname__
        self.function = function
        self.outages = outages

    def for_trial(self, context: TrialContext, episode: Episode) -> LoopAgent:
        def play(opening: Observation, step: Step) -> Awaitable[None]:
            session = Session(
                context, episode, opening.message or "", step, OwnCode(self.outages, [])
            )
            return session._play(self.function)

        return LoopAgent(play)


_Errors: TypeAlias = type[BaseException] | Outages


@overload
def session_agent(function: _Function, *, outages: _Errors = ()) -> SessionAgent: ...
@overload
def session_agent(*, outages: _Errors = ()) -> Callable[[_Function], SessionAgent]: ...
def session_agent(function: _Function | None = None, *, outages: _Errors = ()) -> object:
    """Make an agent of a function, sync or async, that is given a `Session` for each trial.

    `outages` are the exceptions that are a service's fault, and not the agent's.
    """
    kinds = tuple(outages) if isinstance(outages, tuple | list) else (outages,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise UsageError(f"`outages` takes exception classes, not {outages!r:.80}")
    if function is None:
        return partial(session_agent, outages=kinds)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise UsageError("a session's function cannot `yield`: call `session.say` instead")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise UsageError("`session_agent` takes a function of one argument, the Session") from None
    return SessionAgent(function, kinds)

"""The user's own Python agent: finding it, calling it, and telling its faults from ours."""

import asyncio
import contextvars
import hashlib
import inspect
import re
import reprlib
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from taurec_dsl.core.errors import Outage, RunAborted, UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.env.protocol import Briefing, ContextFull, Observation, Reply, ToolCall
from taurec_dsl.runs.agents.contract import (
    AgentFault,
    OwnAgent,
    PythonFactory,
    WalkedAway,
    describe,
    leaves,
)

if TYPE_CHECKING:
    from taurec_dsl.runs.agents.session import SessionAgent

Outages: TypeAlias = tuple[type[BaseException], ...]

_FRAMES_SHOWN = 15


def load_factory(spec: str) -> "PythonFactory | SessionAgent":
    """Find `package.module:name`, looking in the current folder first, as `python -m` does."""
    module_name, _, name = spec.partition(":")
    if module_name.endswith(".py") or not (_is_dotted(module_name) and _is_dotted(name)):
        dotted = module_name.removesuffix(".py").removeprefix("./").replace("/", ".")
        example = dotted if _is_dotted(dotted) else "package.module"
        raise UsageError(
            f"cannot load the agent `{spec}`: name a module that can be imported from the "
            f"current folder, as in `{example}:{name if _is_dotted(name) else 'name'}`"
        )
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        found: Any = import_module(module_name)
    except (Exception, SystemExit) as error:
        lines = f"cannot import the agent `{spec}`: {describe(error)}".split("\n")
        raise UsageError(*lines) from error
    for part in name.split("."):
        if not hasattr(found, part):
            hint = did_you_mean(part, (n for n in dir(found) if not n.startswith("_")))
            raise UsageError(f"cannot load the agent `{spec}`: there is no `{part}` there{hint}")
        found = getattr(found, part)
    return checked_factory(found, spec)


def _is_dotted(name: str) -> bool:
    return bool(re.fullmatch(r"[\w-]+(\.[\w-]+)*", name))


def module_digest(spec: str) -> str | None:
    """A digest of the loaded files that name an agent and that define it, if there are any."""
    module, _, name = spec.partition(":")
    agent = getattr(sys.modules.get(module), name.partition(".")[0], None)
    modules = dict.fromkeys([module, getattr(agent, "__module__", module)])
    files = (Path(getattr(sys.modules.get(each), "__file__", None) or "") for each in modules)
    content = [file.read_bytes() for file in files if file.is_file()]
    return f"sha256:{hashlib.sha256(b''.join(content)).hexdigest()}" if content else None


def checked_factory(factory: Any, name: str) -> "PythonFactory | SessionAgent":
    try:
        inspect.signature(factory.function if hasattr(factory, "for_trial") else factory).bind(None)
    except TypeError:
        raise UsageError(
            f"the agent `{name}` must be a factory: a function or class that takes a Briefing "
            "and returns a callable from an Observation to a Reply"
        ) from None
    except ValueError:
        pass  # A callable that is not written in Python may not tell its signature.
    return factory  # type: ignore[no-any-return]


class PythonAgent:
    """One trial's agent, made by the user's factory."""

    def __init__(self, factory: PythonFactory, briefing: Briefing, took: list[float]) -> None:
        self._factory = factory
        self._briefing = briefing
        self._agent: OwnAgent | None = None
        self._code = OwnCode((), took)
        self.close = self._code.close

    async def __call__(self, observation: Observation) -> Reply | str:
        if self._agent is None:
            self._agent = await self._code.call(self._factory, self._briefing)
            if not callable(self._agent):
                returned = reprlib.repr(self._agent)
                raise AgentFault(f"the factory must return a callable, not {returned}")
        return _checked_reply(await self._code.call(self._agent, observation))


class OwnCode:
    """Calls one trial's code. What may block runs in a thread that the trial has to itself."""

    def __init__(self, outages: Outages, took: list[float]) -> None:
        self._outages = outages
        self._took = took
        self.began = 0.0
        """When the code was last given control."""
        self._context = contextvars.copy_context()
        self._inbox: SimpleQueue[tuple[Future[Any], Any, Any] | None] | None = None

    def close(self) -> None:
        if self._inbox is not None:
            self._inbox.put(None)

    async def call(self, function: Any, argument: object) -> Any:
        if _is_async(function):
            with self._running():
                result = self._context.run(function, argument)
        else:
            result = await asyncio.wrap_future(self._in_thread(function, argument))
        if not inspect.isawaitable(result):
            return result
        # In a task of its own, the agent cannot swallow a Ctrl-C, nor pass for one.
        task = asyncio.create_task(self._awaited(result), context=self._context)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task.result()

    def _in_thread(self, function: Any, argument: object) -> Future[Any]:
        if self._inbox is None:
            self._inbox = SimpleQueue()
            # Not an executor, whose threads would keep the process alive after Ctrl-C.
            threading.Thread(target=self._serve, args=(self._inbox,), daemon=True).start()
        future: Future[Any] = Future()
        self._inbox.put((future, function, argument))
        return future

    def _serve(self, inbox: SimpleQueue[tuple[Future[Any], Any, Any] | None]) -> None:
        for future, function, argument in iter(inbox.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    with self._running():
                        result = function(argument)
                except BaseException as error:
                    future.set_exception(error)
                else:
                    future.set_result(result)

    async def _awaited(self, result: Awaitable[Any]) -> Any:
        with self._running():
            return await result

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Time the code where it runs, since it waits for other trials before and after."""
        self.began = began = time.perf_counter()
        try:
            yield
        except BaseException as error:
            _blame(error, self._outages)
        self._took.append(time.perf_counter() - began)


def _is_async(function: Any) -> bool:
    """Whether a function is async, or a class of async agents, which may need the loop too."""
    owner = function if inspect.isclass(function) else type(function)
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(owner.__call__)


class _Described(str):
    """An error as it is stored, with the traceback that is only shown, because it has paths."""

    traceback = ""


def _blame(error: BaseException, outages: Outages) -> NoReturn:
    for cause in _causes(error):
        if isinstance(cause, Outage | ContextFull | RunAborted | KeyboardInterrupt):
            raise cause from None
        if isinstance(cause, outages):
            raise Outage(describe(cause)) from None
    text = _Described(describe(error))
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames, limit=-_FRAMES_SHOWN)
    text.traceback = "".join(lines).rstrip()
    raise AgentFault(text) from error


def _causes(error: BaseException, depth: int = 10) -> Iterator[BaseException]:
    """An error and those in it: task groups and frameworks wrap what their parts raise."""
    for leaf in leaves(error):
        yield leaf
        if depth and leaf.__cause__ is not None:
            yield from _causes(leaf.__cause__, depth - 1)


def _checked_reply(reply: object) -> Reply | str:
    if reply is None:
        raise WalkedAway
    if isinstance(reply, str):
        return reply
    if not isinstance(reply, Reply):
        raise AgentFault(f"an agent must return a Reply or a string, not {reprlib.repr(reply)}")
    if not isinstance(reply.text, str | None):
        raise AgentFault(f"a Reply's text must be a string, not {reprlib.repr(reply.text)}")
    if not isinstance(reply.calls, list | tuple) or not all(
        isinstance(call, ToolCall) for call in reply.calls
    ):
        raise AgentFault("a Reply's calls must be a list of ToolCall objects")
    return reply

"""The MCP server, through which a client plays a run's trials over standard input and output."""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server

from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.errors import RunAborted, TaurecError, UsageError
from taurec_dsl.core.trace import Trial
from taurec_dsl.english.prose import counted
from taurec_dsl.env.protocol import Observation, Reply, ToolCall, ToolSpec
from taurec_dsl.env.tool_specs import tool_specs
from taurec_dsl.runs.mcp_stdio import stdio_streams
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.recorder import Recorder, RunIsLocked, open_recorder
from taurec_dsl.runs.trial import ActiveTrial, Job, UserFactory

AGENT = "mcp"
NEXT_TASK = "next_task"
TALK = "talk_to_user"

INSTRUCTIONS = (
    f"You recommend items from a catalog to one user after another. Call `{NEXT_TASK}` to meet a "
    f"user and read the policies, `{TALK}` to speak with them, and the other tools to look "
    f"things up. End each trial with `{RECOMMEND}`, then call `{NEXT_TASK}` again, until it "
    "says that none is left. Users hear only what you send through these tools."
)
_SECONDS_FOR_A_TWIN = 2
"""A second server that has just started holds the lock for a moment."""
_OVER = f"This trial is over. Call `{NEXT_TASK}`."
_MESSAGE = {"type": "string", "description": "What you say to the user."}


@dataclass(frozen=True, slots=True)
class Answer:
    content: str
    """JSON text."""
    error: bool = False
    remark: str | None = None


def _answer(**content: object) -> Answer:
    return Answer(json.dumps(content, ensure_ascii=False), error="error" in content)


def offered_tools(plan: Plan) -> list[ToolSpec]:
    own = tool_specs(plan.suite.world)
    for tool in own:
        if tool.name in (NEXT_TASK, TALK):
            raise UsageError(f"the MCP server has a tool `{tool.name}`: rename the suite's")
    begin = (
        "Start the next trial. Returns the policies and rules, the user's id and their first "
        f"message. A trial that you leave without calling `{RECOMMEND}` is lost for good."
    )
    talk = "Say something to the user, and get their answer. Each call uses one of your turns."
    message = {"type": "object", "properties": {"message": _MESSAGE}, "required": ["message"]}
    return [
        ToolSpec(NEXT_TASK, begin, {"type": "object", "properties": {}}),
        ToolSpec(TALK, talk, message),
        *own,
    ]


class McpSession:
    """One client's trials, a call at a time. No answer tells a task's name, labels or reward."""

    def __init__(
        self,
        plan: Plan,
        open_run: Callable[[], Recorder],
        user: UserFactory,
        note: Callable[[str], None],
    ) -> None:
        self._plan = plan
        self._open_run = open_run
        self._user = user
        self._note = note
        self._active: ActiveTrial | None = None
        self._trials_seen = 0
        self.failure: TaurecError | OSError | None = None
        """What stopped the run. After it, every call is refused."""

    @cached_property
    def _recorder(self) -> Recorder:
        """The run is locked from the first trial: a client may start two servers, and use one."""
        return self._open_run()

    @cached_property
    def _jobs(self) -> Iterator[Job]:
        return self._recorder.tally.unplayed(self._shuffled_jobs())

    async def call(self, name: str, arguments: Any) -> Answer:
        if self.failure is None:
            try:
                if name == NEXT_TASK:
                    return await self._next_task()
                if self._active is None:
                    return _answer(error=f"no trial is in play; call `{NEXT_TASK}`")
                return await self._reply(self._active, name, arguments)
            except RunIsLocked as error:
                return _answer(error=str(error))
            except (TaurecError, OSError) as error:
                self._fail(error)
        return _answer(error=f"the run has stopped: {self.failure}")

    def leave(self) -> None:
        """Walk away from the trial in play, if there is one."""
        if self._active is not None:
            self._end(self._active.scored())

    def _shuffled_jobs(self) -> Iterator[Job]:
        """The jobs shuffled, as a suite's order would show which tasks are akin or recur."""
        task_ids = list(self._plan.task_ids())
        for trial in range(self._plan.trials):
            random.Random(f"{self._plan.seed}/{trial}").shuffle(task_ids)
            yield from ((task_id, trial) for task_id in task_ids)

    async def _next_task(self) -> Answer:
        self.leave()
        job = next(self._jobs, None)
        if job is None:
            return _answer(done=True, note="No trial is left. You may disconnect.")
        active = ActiveTrial(self._plan.suite, job, self._plan.seed, self._user)
        self._active = active
        self._trials_seen += 1
        try:
            observation = await active.start()
        except Exception as error:
            return self._errored(active, error)
        self._save(active)
        briefing = active.episode.briefing
        return _answer(
            done=False,
            noun=briefing.noun,
            policies=briefing.policies,
            **({"rules": briefing.rules} if briefing.rules else {}),
            user_id=briefing.user_id,
            message=observation.message,
        )

    async def _reply(self, active: ActiveTrial, name: str, arguments: Any) -> Answer:
        reply = _as_reply(name, arguments)
        if reply is None:
            return _answer(error=f"`{TALK}` takes one argument, `message`, which is text")
        try:
            observation = await active.step(reply)
        except Exception as error:
            return self._errored(active, error)
        self._save(active)
        return _observed(observation)

    def _save(self, active: ActiveTrial) -> None:
        """Store the trial before the client sees more, so no kill can take it back."""
        if active.episode.done:
            self._end(active.scored())
        else:
            self._recorder.hold(self._marked(active.scored()))

    def _errored(self, active: ActiveTrial, error: Exception) -> Answer:
        trial = active.errored(error)
        cause = self._plan.redact(str(trial.error))
        self._end(replace(trial, error=cause))
        if isinstance(error, RunAborted):
            raise RunAborted(self._plan.redact(str(error)))
        self._note(f"A trial errored, and will be played again on a later connection: {cause}")
        problem = "the user could not answer; this trial does not count against you"
        return replace(_answer(error=problem), remark=_OVER)

    def _end(self, trial: Trial) -> None:
        self._active = None
        self._recorder.settle(self._marked(trial))

    def _marked(self, trial: Trial) -> Trial:
        return replace(trial, shared_connection=self._trials_seen > 1)

    def _fail(self, error: TaurecError | OSError) -> None:
        self._active = None
        if self._trials_seen:
            self._recorder.let_go()
        self.failure = error


def _as_reply(name: str, arguments: Any) -> Reply | None:
    text = arguments.get("message") if isinstance(arguments, dict) else None
    if name == TALK:
        return Reply(text) if isinstance(text, str) and len(arguments) == 1 else None
    if not isinstance(arguments, dict):
        sent = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return Reply(calls=[ToolCall(name, sent)])
    return Reply(calls=[ToolCall(name, arguments)])


def _observed(observation: Observation) -> Answer:
    remark = _OVER if observation.done else None
    if observation.results:
        return Answer(observation.results[0].content, observation.results[0].error, remark)
    return replace(_answer(message=observation.message), remark=remark)


async def serve(plan: Plan, path: Path, note: Callable[[str], None]) -> None:
    """Serve one client until it disconnects. It can read the notes, so they tell no result."""
    tools = offered_tools(plan)
    stack = ExitStack()

    def open_run() -> Recorder:
        recorder = stack.enter_context(open_recorder(path, plan.suite, info, _SECONDS_FOR_A_TWIN))
        for caveat in recorder.caveats:
            note(caveat)
        tally = recorder.tally
        note(f"Serving {path}: {tally.scored:,} of {counted(tally.planned, 'trial')} played.")
        return recorder

    async with plan.players.open_user() as user:
        info = plan.info()
        # What would be refused is refused now, where whoever set the server up will look.
        with suppress(RunIsLocked), open_recorder(path, plan.suite, info):
            pass
        with stack:
            session = McpSession(plan, open_run, user, note)
            server = _server(session, tools)
            try:
                async with stdio_streams() as (incoming, outgoing):
                    await server.run(incoming, outgoing, server.create_initialization_options())
            except* (BrokenPipeError, anyio.BrokenResourceError):
                pass  # The client left without reading its last answer.
            finally:
                session.leave()
            if session.failure is not None:
                raise session.failure


def _server(session: McpSession, tools: list[ToolSpec]) -> Server[Any]:
    """Build the low-level MCP server: the high-level one drops arguments that it does not know."""
    one_at_a_time = anyio.Lock()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name, description=tool.description, input_schema=tool.parameters
                )
                for tool in tools
            ]
        )

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async with one_at_a_time:
            # A cancelled request must not leave the user in mid-sentence.
            with anyio.CancelScope(shield=True):
                answer = await session.call(params.name, (params.arguments or {})["as_sent"])
        texts = filter(None, (answer.content, answer.remark))
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in texts]
        return types.CallToolResult(content=content, is_error=answer.error)

    server: Server[Any] = Server(
        "taurec",
        version=version("taurec"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.append(_wrap_arguments)
    return server


async def _wrap_arguments(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """Wrap arguments that are no object, which the library would refuse, for the trace."""
    if ctx.method == "tools/call" and ctx.params is not None:
        sent = ctx.params.get("arguments")
        wrapped = {"as_sent": {} if sent is None else sent}
        ctx = replace(ctx, params={**ctx.params, "arguments": wrapped})
    return await call_next(ctx)

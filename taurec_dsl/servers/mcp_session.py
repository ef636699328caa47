"""One client's way through a run's trials, as calls of tools. It knows nothing of the wire."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from taurec_dsl.model.errors import RunAborted, TaurecError, UsageError
from taurec_dsl.model.signatures import RECOMMEND
from taurec_dsl.model.trace import Trial
from taurec_dsl.runner.plan import Plan
from taurec_dsl.runner.protocol import Observation, Reply, ToolCall, ToolSpec
from taurec_dsl.runner.recorder import Recorder
from taurec_dsl.runner.seat import UserFactory
from taurec_dsl.runner.tool_specs import tool_specs
from taurec_dsl.runner.trial import Job, Sitting

AGENT = "mcp"
NEXT_TASK = "next_task"
TALK = "talk_to_user"

INSTRUCTIONS = (
    f"You recommend items from a catalog to one user after another. Call `{NEXT_TASK}` to meet a "
    f"user and read the policies, `{TALK}` to speak with them, and the other tools to look "
    f"things up. End each trial with `{RECOMMEND}`, then call `{NEXT_TASK}` again, until it "
    "says that none is left. Users hear only what you send through these tools."
)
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
    own = list(tool_specs(plan.suite.world))
    for position, tool in enumerate(own):
        if tool.name in (NEXT_TASK, TALK):
            raise UsageError(f"the MCP server has a tool `{tool.name}`: rename the suite's")
        if tool.name == RECOMMEND:
            properties = {**tool.parameters["properties"], "message": _MESSAGE}
            own[position] = replace(tool, parameters={**tool.parameters, "properties": properties})
    begin = (
        "Start the next trial. Returns the policies to keep, the user's id and their first "
        f"message. A trial that you leave without calling `{RECOMMEND}` is lost for good."
    )
    talk = "Say something to the user, and get their answer. Each call uses one of your turns."
    message = {"type": "object", "properties": {"message": _MESSAGE}, "required": ["message"]}
    return [
        ToolSpec(NEXT_TASK, begin, {"type": "object", "properties": {}}),
        ToolSpec(TALK, talk, message),
        *own,
    ]


class Session:
    """Calls must come one at a time. No answer tells a task's name, labels or reward."""

    def __init__(
        self, plan: Plan, recorder: Recorder, user: UserFactory, note: Callable[[str], None]
    ) -> None:
        self._plan = plan
        self._recorder = recorder
        self._user = user
        self._note = note
        self._jobs = recorder.tally.unplayed(self._shuffled_jobs())
        self._sitting: Sitting | None = None
        self._trials_seen = 0
        self.failure: TaurecError | OSError | None = None
        """What stopped the run. After it, every call is refused."""

    async def call(self, name: str, arguments: Any) -> Answer:
        if self.failure is None:
            try:
                if name == NEXT_TASK:
                    return await self._next_task()
                if self._sitting is None:
                    return _answer(error=f"no trial is in play; call `{NEXT_TASK}`")
                return await self._reply(self._sitting, name, arguments)
            except (TaurecError, OSError) as error:
                self._fail(error)
        return _answer(error=f"the run has stopped: {self.failure}")

    def leave(self) -> None:
        """Walk away from the trial in play, if there is one."""
        if self._sitting is not None:
            self._end(self._sitting.scored())

    def _shuffled_jobs(self) -> Iterator[Job]:
        """A suite's own order would tell the client which tasks are akin, or come again."""
        task_ids = list(self._plan.task_ids())
        for trial in range(self._plan.trials):
            random.Random(f"{self._plan.seed}/{trial}").shuffle(task_ids)
            yield from ((task_id, trial) for task_id in task_ids)

    async def _next_task(self) -> Answer:
        self.leave()
        job = next(self._jobs, None)
        if job is None:
            return _answer(done=True, note="No trial is left. You may disconnect.")
        sitting = Sitting(self._plan.suite, job, self._plan.seed, self._user)
        self._sitting = sitting
        self._trials_seen += 1
        try:
            observation = await sitting.start()
        except Exception as error:
            return self._errored(sitting, error)
        self._save(sitting)
        briefing = sitting.episode.briefing
        return _answer(
            done=False,
            noun=briefing.noun,
            policies=briefing.policies,
            user_id=briefing.user_id,
            message=observation.message,
        )

    async def _reply(self, sitting: Sitting, name: str, arguments: Any) -> Answer:
        reply = _as_reply(name, arguments)
        if reply is None:
            return _answer(error=f"`{TALK}` takes one argument, `message`, which is text")
        try:
            observation = await sitting.step(reply)
        except Exception as error:
            return self._errored(sitting, error)
        self._save(sitting)
        return _observed(observation)

    def _save(self, sitting: Sitting) -> None:
        """Before the client sees anything, so that killing the server cannot take it back."""
        if sitting.episode.done:
            self._end(sitting.scored())
        else:
            self._recorder.hold(self._marked(sitting.scored()))

    def _errored(self, sitting: Sitting, error: Exception) -> Answer:
        trial = sitting.errored(error)
        cause = self._plan.redact(str(trial.error))
        self._end(replace(trial, error=cause))
        if isinstance(error, RunAborted):
            raise RunAborted(self._plan.redact(str(error)))
        self._note(f"A trial errored, and will be played again on a later connection: {cause}")
        problem = "the user could not answer; this trial does not count against you"
        return replace(_answer(error=problem), remark=_OVER)

    def _end(self, trial: Trial) -> None:
        self._sitting = None
        self._recorder.settle(self._marked(trial))

    def _marked(self, trial: Trial) -> Trial:
        return replace(trial, shared_connection=self._trials_seen > 1)

    def _fail(self, error: TaurecError | OSError) -> None:
        self._sitting = None
        self._recorder.let_go()
        self.failure = error


def _as_reply(name: str, arguments: Any) -> Reply | None:
    text = arguments.get("message") if isinstance(arguments, dict) else None
    if name == TALK:
        return Reply(text) if isinstance(text, str) and len(arguments) == 1 else None
    if not isinstance(arguments, dict):
        sent = arguments if isinstance(arguments, str) else json.dumps(arguments)
        return Reply(calls=[ToolCall(name, sent)])
    if name == RECOMMEND and isinstance(text, str | None):
        rest = {key: value for key, value in arguments.items() if key != "message"}
        return Reply(text, [ToolCall(name, rest)])
    return Reply(calls=[ToolCall(name, arguments)])


def _observed(observation: Observation) -> Answer:
    remark = _OVER if observation.done else None
    if observation.results:
        return Answer(observation.results[0].content, observation.results[0].error, remark)
    return replace(_answer(message=observation.message), remark=remark)

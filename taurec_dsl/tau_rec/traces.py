"""Reading and scoring τ-Rec's traces: a folder with one JSON file for each, or JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from taurec_dsl.core.domain import RECOMMEND
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.trace import (
    AgentMessage,
    Event,
    Score,
    StopReason,
    ToolUse,
    Trace,
    UserMessage,
)
from taurec_dsl.english.prose import some
from taurec_dsl.env.reward import score
from taurec_dsl.env.tool_arguments import ArgumentError, read_call
from taurec_dsl.report.rescoring import Rescored, ScoredTrial, Unscored, no_such_task, trial_name
from taurec_dsl.tau_rec.files import JsonObject, TrialCount, Unfit, is_number, parse_json, read_text

_TRACES_FOLDER = "traces"
_SUMMARIES = ("task_results.json", "trial_results.json", "manifest.json", "run_manifest.json")
_ABSTENTIONS = ("", "null", "none", "n/a", "nil")
_STOP_REASONS: dict[str, StopReason] = {
    # Of a trace with no decision: τ-Rec ends a trial even on a malformed `recommend`.
    "recommended": "agent_error",
    "abstained": "agent_error",
    "timeout": "turn_limit",
    "turn_limit": "turn_limit",
    "wall_cap": "turn_limit",
    "context_overflow": "context_full",
    "tool_budget": "tool_limit",
}


@dataclass(frozen=True, slots=True)
class TraceFile:
    task_id: str
    trial: int
    model: str | None
    trace: Trace
    reward: float | None
    """What τ-Rec gave it, if the file says."""
    consistent: bool
    """Its list of `recommendations` is what its calls of `recommend` give."""


def trace_documents(path: Path) -> Iterator[tuple[str, object]]:
    """Each trace's place, with its JSON value or the `Unfit` that says why it has none."""
    if not path.is_dir():
        yield from _file_documents(path)
        return
    folder = path / _TRACES_FOLDER if (path / _TRACES_FOLDER).is_dir() else path
    for file in sorted(folder.iterdir()):
        if file.name.startswith(".") or file.name in _SUMMARIES:
            continue
        if file.is_dir():
            yield str(file), Unfit("it is a folder; score it by itself")
        elif file.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            yield from _file_documents(file)


def _file_documents(file: Path) -> Iterator[tuple[str, object]]:
    try:
        text = read_text(file)
    except Unfit as reason:
        yield str(file), reason
        return
    whole = _parsed(text)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if isinstance(whole, list):
        yield from ((f"{file}: entry {number}", entry) for number, entry in enumerate(whole, 1))
    elif isinstance(whole, Unfit) and any(line.startswith(('{"', '{ "')) for _, line in lines):
        yield from ((f"{file}:{number}", _parsed(line)) for number, line in lines)
    else:
        yield str(file), whole


def _parsed(text: str) -> object:
    try:
        return parse_json(text)
    except Unfit as reason:
        return reason


class _TraceEntry(JsonObject):
    task_id: str
    trial: TrialCount
    events: list[Any]
    resolution: dict[str, Any] = {}
    recommendations: list[Any] | None = None
    evaluation: dict[str, Any] = {}
    model: str = ""


class _StopEntry(JsonObject):
    stop_reason: Literal[tuple(_STOP_REASONS)]  # type: ignore[valid-type]


class _EventEntry(JsonObject):
    type: Literal["message", "tool_call", "agent_tool_text"]


class _TextEntry(JsonObject):
    content: str = ""


class _MessageEntry(_TextEntry):
    role: Literal["agent", "user", "system"]


class _CallEntry(JsonObject):
    name: str
    arguments: dict[str, Any]
    result: Any


def decode_trace(document: object, world: World) -> TraceFile:
    """The trace in a file's JSON. τ-Rec does not mark replies, so each event is one."""
    file = _TraceEntry.checked(document)
    found = (_event(entry, position, world) for position, entry in enumerate(file.events))
    events = tuple(filter(None, found))
    if file.resolution:
        raise Unfit("it is of τ-Rec's memory mode, whose `recommend` takes a title, not an id")
    decisions = [event for event in events if isinstance(event, ToolUse) and event.is_decision]
    picks = [call.item_id for call in decisions if call.item_id is not None]
    if decisions:
        trace = Trace(events, "recommended" if picks else "abstained")
    else:
        # Without a stop reason it may have been cut off, which is not the agent's fault.
        trace = Trace(events, _STOP_REASONS[_StopEntry.checked(document).stop_reason])
    listed = picks if file.recommendations is None else map(str, file.recommendations)
    agrees = [entry for entry in listed if not _abstains(entry, world)] == picks
    reward = file.evaluation.get("primary_reward")
    stored = reward if is_number(reward) else None
    return TraceFile(file.task_id, file.trial, file.model or None, trace, stored, agrees)


def _event(entry: object, reply: int, world: World) -> Event | None:
    """One event; None for text that neither the agent nor the user was told."""
    path = f"events[{reply}]"
    match _EventEntry.checked(entry, path).type:
        case "tool_call":
            return _tool_use(_CallEntry.checked(entry, path), reply, world)
        case "agent_tool_text":
            _TextEntry.checked(entry, path)
            return None
    message = _MessageEntry.checked(entry, path)
    if message.role == "agent" and message.content.strip():
        return AgentMessage(message.content, reply)
    return UserMessage(message.content) if message.role == "user" else None


def _tool_use(call: _CallEntry, reply: int, world: World) -> ToolUse:
    name, sent, result = call.name, call.arguments, call.result
    result = result if isinstance(result, str) else json.dumps(result)
    try:
        arguments = read_call(world, name, _as_ours(name, sent, world))
    except ArgumentError:
        return ToolUse(name, sent, result, name == RECOMMEND or _is_error(result), reply)
    if name != RECOMMEND:
        return ToolUse(name, arguments, result, _is_error(result), reply)
    # An id that the catalog lacks gets an error, and is a decision all the same.
    abstains = _abstains(arguments.get("item_id", ""), world)
    return ToolUse(name, {} if abstains else arguments, result, False, reply)


def _as_ours(name: str, sent: dict[str, Any], world: World) -> dict[str, Any]:
    """A call's arguments as ours.

    τ-Rec ignores spare arguments, and its books track calls the services `formats`.
    """
    if name == "check_availability" and "formats" in sent:
        sent = {**sent, "services": sent["formats"]}
    names = {parameter.name for parameter in world.signatures.get(name, ())}
    # With no argument that we know, `recommend({"id": …})` must not turn into an abstention.
    return {key: value for key, value in sent.items() if key in names} or sent


def _abstains(item_id: str, world: World) -> bool:
    return item_id.strip().lower() in _ABSTENTIONS and world.catalog.row_of(item_id) is None


def _is_error(result: str) -> bool:
    return isinstance(value := _parsed(result), dict) and "error" in value


def score_traces(suite: Suite, path: Path) -> Rescored:
    result, task_ids = Rescored(), set(suite.task_ids)
    for place, document in trace_documents(path):
        try:
            if isinstance(document, Unfit):
                raise document
            file = decode_trace(document, suite.world)
            if file.task_id not in task_ids:
                raise Unfit(no_such_task(file.task_id, suite))
        except Unfit as reason:
            result.unscored.append(Unscored(place, str(reason)))
            continue
        if not file.consistent:
            result.warnings.append(
                f"{place}: its `recommendations` are not what its calls of `recommend` give; "
                "the calls are scored"
            )
        scored = _without_blame(score(suite.world, suite.task(file.task_id), file.trace))
        result.trials.append(ScoredTrial(file.task_id, file.trial, file.model, scored, file.reward))
    if not result.trials:
        problems = [f"  {u.place}: {u.reason}" for u in result.unscored[:5]]
        problem = f"{path} is not a run, and holds no τ-Rec trace that can be scored"
        raise TaurecError(problem, *problems)
    copies = Counter((trial.agent, trial.task_id, trial.trial) for trial in result.trials)
    if repeated := [
        trial_name(task_id, n) for (_, task_id, n), times in copies.items() if times > 1
    ]:
        result.warnings.append(f"there is more than one trace of {some(repeated)}; all are scored")
    return result


def _without_blame(scored: Score) -> Score:
    """The score without whether the agent asked: τ-Rec does not record what was revealed."""
    reasons = (reason.replace("` (never asked for)", "` (on_ask)") for reason in scored.reasons)
    return replace(scored, reasons=tuple(reasons))

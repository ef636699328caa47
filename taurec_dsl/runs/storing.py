"""Storing episodes that were played elsewhere as a run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import TypeAdapter, ValidationError

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.files import has_content
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.trace import Trace, Trial
from taurec_dsl.env.episode import Episode
from taurec_dsl.env.reward import score
from taurec_dsl.runs.agents import BUILT_IN_NAMES
from taurec_dsl.runs.models.voice import Voice
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.players import RULES, Players
from taurec_dsl.runs.recorder import open_recorder
from taurec_dsl.runs.store import first_problem

Played: TypeAlias = Episode | tuple[str, Trace | Mapping[str, Any]]
"""An episode that is over, or a task's id and a trace."""

_TRACE_FORMAT = TypeAdapter(Trace)


def store(suite: Suite, played: Iterable[Played], path: Path, agent: str, user: str) -> None:
    """Score each episode, and write them all as a new run. If one is refused, none is written."""
    if has_content(path):
        raise UsageError(f"{path} already has content; choose another path")
    if agent in BUILT_IN_NAMES:
        raise UsageError(f"`{agent}` is a built-in agent; give `agent` another name")
    trials: list[Trial] = []
    counts, first = Counter[str](), None
    for number, each in enumerate(played):
        try:
            trial, players = _trial(suite, each, Players(agent, user))
        except UsageError as error:
            raise UsageError(f"cannot store episode {number}: {error}") from None
        if players != (first := first or players):
            raise UsageError(f"episode {number} has another user or other tools than the first")
        trials.append(replace(trial, trial=counts[trial.task_id]))
        counts[trial.task_id] += 1
    if first is None:
        raise UsageError("there is no episode to store")
    info = Plan(suite, first, max(counts.values()), tuple(counts)).info(is_played_here=False)
    with open_recorder(path, suite, info) as recorder:
        for trial in trials:
            recorder.append(trial)


def _trial(suite: Suite, played: Played, players: Players) -> tuple[Trial, Players]:
    usage, replies = {}, []
    match played:
        case Episode(task=task, world=world, user=user, trace=ended):
            if suite.task(task.id) != task or _outline(world) != _outline(suite.world):
                raise UsageError(f"`{task.id}` was played on another suite than this")
            if isinstance(user, Voice):
                players = replace(user.players, agent=players.agent)
                usage, replies = user.context.usage, user.context.replies
            trace = read_trace(ended)
        case (str(task_id), Trace() | Mapping() as given):
            task, trace = suite.task(task_id), read_trace(given)
        case _:
            raise UsageError(f"give an Episode, or a task's id and a Trace, not {played!r:.80}")
    if players.user == RULES and trace.events:
        opening = Episode(suite.world, task).start().message
        if getattr(trace.events[0], "text", None) != opening:
            raise UsageError(
                f"it does not open as `{task.id}` does: it is of another task, suite or "
                "release, or its user is not `rules`"
            )
    if trace.stop_reason == "outage":
        trial = Trial(task.id, 0, trace, None, "an outage", usage)
    else:
        trial = Trial(task.id, 0, trace, score(suite.world, task, trace), None, usage)
    return replace(trial, model_replies=tuple(replies)), replace(players, no_tools=trace.no_tools)


def read_trace(given: object) -> Trace:
    """A trace, from itself or from the values of its JSON."""
    try:
        # A Trace is checked too: what cannot be read back must not be written.
        return _TRACE_FORMAT.validate_python(asdict(given) if isinstance(given, Trace) else given)
    except ValidationError as error:
        raise UsageError(f"the trace is damaged: {first_problem(error)}") from None


def _outline(world: World) -> object:
    return world.domain, world.policies, world.tools, world.conversation, len(world.catalog)

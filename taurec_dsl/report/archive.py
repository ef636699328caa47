"""The tasks and trials that an HTML report carries, packed for its scripts."""

import base64
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from taurec_dsl.core.suite import Solution, Suite
from taurec_dsl.core.task import Constraint, Task
from taurec_dsl.core.text import fold
from taurec_dsl.core.trace import AgentMessage, ToolUse, Trial, UserMessage
from taurec_dsl.report.events import describe_event
from taurec_dsl.report.evidence import evidence
from taurec_dsl.report.results import Results, RunFigures
from taurec_dsl.report.wording import CAUSES, marked_name, rate

_BLOCK_SIZE = 100
_ANSWERS_SHOWN = 5
_SOLUTIONS_KEPT = 2048
_AFTER_AN_ITEM = re.compile(r"(?<=\}, )")

_Entry: TypeAlias = tuple[int, str, int, int, tuple[str, ...]]
"""A trial's number, outcome, block and place in the block, and the policies that it broke."""


class Archive:
    """The page's trials, in compressed blocks so that it unpacks only the one being read.

    Tool results are most of a run and repeat the catalog, so each item in them is kept once.
    """

    def __init__(self, runs: Sequence[RunFigures]) -> None:
        self._pieces: dict[str, int] = {}
        self._pending: list[dict[str, Any]] = []
        self._tasks: dict[tuple[str | None, str], dict[str, Any]] = {}
        self._solve = lru_cache(_SOLUTIONS_KEPT)(_solve)
        self.blocks: list[str] = []
        listed = [self._run(run) for run in runs]
        self._close_block()
        self.pieces = _packed(list(self._pieces))
        self.index = {"runs": listed, "tasks": list(self._tasks.values()), "causes": CAUSES}

    def _run(self, run: RunFigures) -> dict[str, Any]:
        results = run.results
        trials = self._trials(results)
        rows = [
            [self._task(results, task_id), tally.scored, tally.wins, sorted(trials[task_id])]
            for task_id, tally in results.tallies.items()
        ]
        policies = results.suite.world.policies.values() if results.suite else ()
        return {
            "id": run.name,
            "name": marked_name(run),
            "planned": results.trials_per_task,
            "hasTranscripts": results.run is not None,
            "policies": [(policy.name, policy.says) for policy in policies],
            "rows": rows,
        }

    def _task(self, results: Results, task_id: str) -> int:
        key = (results.conditions.bundle, task_id)
        if key not in self._tasks:
            about = _about_task(results.suite, task_id) if results.suite else {}
            self._tasks[key] = {"number": len(self._tasks), "id": task_id, **about}
        return int(self._tasks[key]["number"])

    def _trials(self, results: Results) -> dict[str, list[_Entry]]:
        found: dict[str, list[_Entry]] = defaultdict(list)
        if results.run is None or results.suite is None:
            return found
        for count, trial in enumerate(results.run.trials()):
            if trial.score and count >= results.scored:
                continue  # It ended after the figures were added up.
            outcome = (trial.score.cause or "won") if trial.score else "errored"
            place = (len(self.blocks), len(self._pending))
            broken = trial.score.violations if trial.score else ()
            found[trial.task_id].append((trial.trial, outcome, *place, broken))
            self._pending.append(self._transcript(results.suite, trial))
            if len(self._pending) == _BLOCK_SIZE:
                self._close_block()
        return found

    def _close_block(self) -> None:
        if self._pending:
            self.blocks.append(_packed(self._pending))
            self._pending = []

    def _transcript(self, suite: Suite, trial: Trial) -> dict[str, Any]:
        task, trace, score = suite.task(trial.task_id), trial.trace, trial.score
        record: dict[str, Any] = {
            "events": list(self._events(task, trial)),
            "stop": trace.stop_reason,
            "stage": (stage := min(trace.stage, len(task.events))),
            "reasons": score.reasons if score else (),
            "broken": score.broken_constraints if score else (),
            "error": trial.error,
            "notes": list(_notes(trial)),
        }
        if score and not score.reward:
            solution = self._solve(suite, task.id, stage)
            record["evidence"] = evidence(suite.world, solution, trace, score)
            record["reasons"] = record["evidence"].pop("reasons")
        return record

    def _events(self, task: Task, trial: Trial) -> Iterator[dict[str, Any]]:
        for event in trial.trace.events:
            if isinstance(event, AgentMessage):
                yield {"type": event.type, "text": event.text}
            elif isinstance(event, ToolUse):
                yield self._call(event)
            else:
                keys = ("type", "text", "revealed", "told", "asked", "verdict", "relaxed", "stage")
                said = {key: getattr(event, key) for key in (*keys, "withdrawn", "followed_up")}
                yield said | {"clues": list(_clues(task, event))}

    def _call(self, call: ToolUse) -> dict[str, Any]:
        sent, pieces = call.arguments, self._pieces
        return {
            "type": call.type,
            "name": call.name,
            "arguments": sent if isinstance(sent, str) else json.dumps(sent, ensure_ascii=False),
            "result": [
                pieces.setdefault(p, len(pieces)) for p in _AFTER_AN_ITEM.split(call.result)
            ],
            "error": call.error,
        }


def _solve(suite: Suite, task_id: str, stage: int) -> Solution:
    return suite.world.solve(suite.task(task_id), stage)


def _notes(trial: Trial) -> Iterator[str]:
    yield from ["shared connection"] * trial.shared_connection
    yield from ["code changed"] * (trial.other_code is not None)
    odd = (reply for reply in trial.model_replies if reply.outcome != "whole")
    yield from dict.fromkeys(f"{r.role}'s reply: {r.outcome.replace('_', ' ')}" for r in odd)


def _clues(task: Task, message: UserMessage) -> Iterator[tuple[int, str]]:
    """Each constraint whose cue or hint a message says, and which. Format 1 has only the words."""
    for position, constraint in enumerate(task.constraints):
        is_noted = position in message.hinted
        hint = fold(constraint.hint or "").rstrip(".")
        could_be = is_noted or (message.verdict == "refused" and message.read_by is None)
        if hint and could_be and hint in fold(message.text):
            yield position, "hint"
        elif is_noted:
            yield position, "cue" if constraint.cue else "hint"


def _about_task(suite: Suite, task_id: str) -> dict[str, Any]:
    task, figures, world = suite.task(task_id), suite.figures[task_id], suite.world
    answers = world.solve(task).answers.first(_ANSWERS_SHOWN)
    return {
        "labels": list(task.labels.items()),
        "constraints": list(map(_about_constraint, task.constraints)),
        "events": [describe_event(task, n + 1) for n in range(len(task.events))],
        "policies": task.policies,
        "answers": figures.answers,
        "titles": [world.catalog.title_of(row) for row in answers],
        "guessRate": rate(figures.guess_rate, 2),
        "askRate": rate(figures.ask_rate, 2),
        "findings": [(finding.code, finding.message) for finding in figures.warnings],
    }


def _about_constraint(constraint: Constraint) -> dict[str, Any]:
    ends = {"from": constraint.since, "until": constraint.until}
    about = {
        "reveal": constraint.reveal,
        "text": constraint.text,
        "fallback": constraint.fallback and constraint.fallback.text,
        "cue": constraint.cue,
        "hint": constraint.hint,
        "lifetime": [f"{word} event {stage}" for word, stage in ends.items() if stage],
    }
    return {key: value for key, value in about.items() if value}


def _packed(value: object) -> str:
    content = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()

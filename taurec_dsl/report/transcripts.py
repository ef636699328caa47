"""The tasks and conversations that an HTML report carries, packed small enough to open at once."""

import base64
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

from taurec_dsl.model.trace import AgentMessage, Event, ToolUse, Trial
from taurec_dsl.report.figures import RunFigures
from taurec_dsl.report.results import Results
from taurec_dsl.report.wording import CAUSES, marked_name, rate
from taurec_dsl.semantics.suite import Suite

_BLOCK_SIZE = 100
_ANSWERS_SHOWN = 5
_AFTER_AN_ITEM = re.compile(r"(?<=\}, )")

_Entry: TypeAlias = tuple[int, str, int, int]
"""A trial's number, outcome, block and place in the block."""


class Archive:
    """Trials go in compressed blocks, and the page unpacks only the one that is being read.

    Tool results are most of a run and repeat the catalog, so each item in them is kept once.
    """

    def __init__(self, runs: Sequence[RunFigures]) -> None:
        self._pieces: dict[str, int] = {}
        self._pending: list[dict[str, Any]] = []
        self._tasks: dict[tuple[str | None, str], dict[str, Any]] = {}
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
        return {
            "name": marked_name(run),
            "planned": results.trials_per_task,
            "hasTranscripts": results.run is not None,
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
        for count, trial in enumerate(results.run.trials() if results.run else ()):
            if trial.score and count >= results.scored:
                continue  # It ended after the figures were added up.
            outcome = (trial.score.cause or "won") if trial.score else "errored"
            found[trial.task_id].append(
                (trial.trial, outcome, len(self.blocks), len(self._pending))
            )
            self._pending.append(self._transcript(trial))
            if len(self._pending) == _BLOCK_SIZE:
                self._close_block()
        return found

    def _close_block(self) -> None:
        if self._pending:
            self.blocks.append(_packed(self._pending))
            self._pending = []

    def _transcript(self, trial: Trial) -> dict[str, Any]:
        return {
            "events": [self._event(event) for event in trial.trace.events],
            "stop": trial.trace.stop_reason,
            "reasons": trial.score.reasons if trial.score else (),
            "broken": trial.score.broken_constraints if trial.score else (),
            "error": trial.error,
            "shared": trial.shared_connection,
        }

    def _event(self, event: Event) -> dict[str, Any]:
        if isinstance(event, AgentMessage):
            return {"type": event.type, "text": event.text}
        if isinstance(event, ToolUse):
            sent, pieces = event.arguments, self._pieces
            result = _AFTER_AN_ITEM.split(event.result)
            return {
                "type": event.type,
                "name": event.name,
                "arguments": sent
                if isinstance(sent, str)
                else json.dumps(sent, ensure_ascii=False),
                "result": [pieces.setdefault(piece, len(pieces)) for piece in result],
                "error": event.error,
            }
        return {
            "type": event.type,
            "text": event.text,
            "revealed": event.revealed,
            "told": event.told,
            "verdict": event.verdict,
        }


def _about_task(suite: Suite, task_id: str) -> dict[str, Any]:
    task, figures, world = suite.task(task_id), suite.figures[task_id], suite.world
    answers = world.solve(task).answers.first(_ANSWERS_SHOWN)
    return {
        "labels": list(task.labels.items()),
        "constraints": [(constraint.reveal, constraint.text) for constraint in task.constraints],
        "policies": task.policies,
        "answers": figures.answers,
        "titles": [world.catalog.title_of(row) for row in answers],
        "guessRate": rate(figures.guess_rate, 2),
        "askRate": rate(figures.ask_rate, 2),
        "findings": [(finding.code, finding.message) for finding in figures.warnings],
    }


def _packed(value: object) -> str:
    content = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()

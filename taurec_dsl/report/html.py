"""The report as one HTML file that needs no network."""

import base64
import gzip
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from taurec_dsl.core.suite import Suite
from taurec_dsl.core.task import Constraint
from taurec_dsl.core.text import printable
from taurec_dsl.core.trace import AgentMessage, Event, ToolUse, Trial
from taurec_dsl.english.prose import counted
from taurec_dsl.report import wording
from taurec_dsl.report.behaviour import Behaviour
from taurec_dsl.report.comparison import Pair, compare
from taurec_dsl.report.events import describe_event
from taurec_dsl.report.results import Results, RunFigures
from taurec_dsl.report.statistics import Estimate
from taurec_dsl.report.summary import Summary, ranked
from taurec_dsl.report.wording import CAUSES, marked_name, rate

_SCRIPTS = ("page.js", "tasks.js", "transcript.js")
_ALL_PAIRS_UP_TO = 8
_COLOURS = 8
_SCORES: dict[str, Callable[[Behaviour], float | None]] = {
    "constraints": lambda seen: seen.constraint_score,
    "policies": lambda seen: seen.policy_score,
}

_BLOCK_SIZE = 100
_ANSWERS_SHOWN = 5
_AFTER_AN_ITEM = re.compile(r"(?<=\}, )")

_Entry: TypeAlias = tuple[int, str, int, int]
"""A trial's number, outcome, block and place in the block."""


@dataclass(frozen=True, slots=True)
class _Standing:
    run: RunFigures
    rank: int | None
    value: float
    interval: Estimate | None = None
    behind: Pair | None = None
    """How far the leader is ahead of it."""


@dataclass(frozen=True, slots=True)
class _Metric:
    name: str
    standings: list[_Standing]
    pairs: list[Pair]


def render_html(summary: Summary) -> str:
    environment = Environment(
        loader=PackageLoader("taurec_dsl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(wording=wording, counted=counted)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "\n".join(map(_asset, _SCRIPTS))
    order = list(summary.ranking(1))
    return environment.get_template("report.html").render(
        summary=summary,
        order=order,
        colours={run: place if place < _COLOURS else "rest" for place, run in enumerate(order)},
        metrics=list(_metrics(summary)) if len(order) > 1 else [],
        archive=Archive(order),
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files("taurec_dsl.report") / "templates" / name).read_text(encoding="utf-8")


def _metrics(summary: Summary) -> Iterator[_Metric]:
    for k in summary.ks:
        ranking = summary.ranking(k)
        leader = next(iter(ranking))
        behind = {run: compare(leader, run, k) for run in ranking if run is not leader}
        standings = [
            _Standing(run, rank, run.value(k), run.estimate(k), behind.get(run))
            for run, rank in ranking.items()
        ]
        pairs = summary.pairs(k) if 2 < len(ranking) <= _ALL_PAIRS_UP_TO else []
        yield _Metric(f"pass^{k}", standings, pairs)
    for name, score in _SCORES.items():
        found = {run: score(seen) for run in summary.runs if (seen := run.results.behaviour)}
        if values := {run: value for run, value in found.items() if value is not None}:
            standings = [_Standing(run, rank, values[run]) for run, rank in ranked(values).items()]
            yield _Metric(name, standings, [])


class Archive:
    """The page's trials, in compressed blocks so that it unpacks only the one being read.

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
            "asked": event.asked,
            "verdict": event.verdict,
            "relaxed": event.relaxed,
            "stage": event.stage,
        }


def _about_task(suite: Suite, task_id: str) -> dict[str, Any]:
    task, figures, world = suite.task(task_id), suite.figures[task_id], suite.world
    answers = world.solve(task).answers.first(_ANSWERS_SHOWN)
    return {
        "labels": list(task.labels.items()),
        "constraints": [
            (c.reveal, c.text, c.fallback and c.fallback.text, *_lifetime(c))
            for c in task.constraints
        ],
        "events": [describe_event(task, n + 1) for n in range(len(task.events))],
        "policies": task.policies,
        "answers": figures.answers,
        "titles": [world.catalog.title_of(row) for row in answers],
        "guessRate": rate(figures.guess_rate, 2),
        "askRate": rate(figures.ask_rate, 2),
        "findings": [(finding.code, finding.message) for finding in figures.warnings],
    }


def _lifetime(constraint: Constraint) -> list[str]:
    ends = {"from": constraint.since, "until": constraint.until}
    return [f"{word} event {stage}" for word, stage in ends.items() if stage]


def _packed(value: object) -> str:
    content = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()

"""The report as one HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from taurec_dsl.model.text import counted, printable
from taurec_dsl.report import wording
from taurec_dsl.report.behaviour import Behaviour
from taurec_dsl.report.figures import RunFigures
from taurec_dsl.report.pairs import Pair, compare
from taurec_dsl.report.summary import Summary, ranked
from taurec_dsl.report.transcripts import Archive
from taurec_dsl.scoring.intervals import Estimate

_SCRIPTS = ("page.js", "tasks.js", "transcript.js")
_ALL_PAIRS_UP_TO = 8
_COLOURS = 8
_SCORES: dict[str, Callable[[Behaviour], float | None]] = {
    "constraints": lambda seen: seen.constraint_score,
    "policies": lambda seen: seen.policy_score,
}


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

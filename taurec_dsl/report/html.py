"""The report as one HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from math import log
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from taurec_dsl.core.text import printable
from taurec_dsl.english.prose import counted
from taurec_dsl.report import wording
from taurec_dsl.report.archive import Archive
from taurec_dsl.report.behaviour import Behaviour
from taurec_dsl.report.comparison import Pair, compare
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.statistics import EVERY_K_UP_TO, Estimate
from taurec_dsl.report.summary import Summary, ranked

_SCRIPTS = ("page.js", "address.js", "tasks.js", "trial.js", "viewer.js", "start.js")
_ALL_PAIRS_UP_TO = 16
_COLOURS = 10
_WIDTH_OF_A_DIGIT = 0.03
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


@dataclass(frozen=True, slots=True)
class _Axis:
    """The chart's axis of k."""

    ks: list[int]

    @property
    def is_logarithmic(self) -> bool:
        return self.ks[-1] > EVERY_K_UP_TO

    def place(self, k: int) -> float:
        """Where k is, from 0 to 1."""
        last = self.ks[-1]
        return log(k, last) if self.is_logarithmic else (k - 1) / (last - 1) if last > 1 else 0.5

    @property
    def labels(self) -> list[int]:
        """The values of k that have room for a label, the last first."""
        kept: list[int] = []
        for k in reversed(self.ks):
            room = _WIDTH_OF_A_DIGIT * len(str(kept[-1])) if kept else 0
            if not kept or self.place(kept[-1]) - self.place(k) > room:
                kept.append(k)
        return kept


def render_html(summary: Summary) -> str:
    environment = Environment(
        loader=PackageLoader("taurec_dsl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(wording=wording, counted=counted, link=_link)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "\n".join(map(_asset, _SCRIPTS))
    order, ks = list(summary.ranking(1)), _shown_ks(summary)
    return environment.get_template("report.html").render(
        summary=summary,
        order=order,
        colours={run: place if place < _COLOURS else "rest" for place, run in enumerate(order)},
        ks=ks,
        axis=_Axis(ks),
        most_pairs=_ALL_PAIRS_UP_TO,
        metrics=list(_metrics(summary, ks)) if len(order) > 1 else [],
        archive=Archive(order),
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files("taurec_dsl.report") / "templates" / name).read_text(encoding="utf-8")


def _link(run: RunFigures, **state: str) -> str:
    """The address of the page with this run and state. Text is as the page shows it."""
    return "#" + urlencode({key: printable(v) for key, v in {"run": run.name, **state}.items()})


def _shown_ks(summary: Summary) -> list[int]:
    """Every k; or for many trials, the powers of two and each run's last."""
    lasts = {run.results.trials_per_task for run in summary.runs}
    is_few = summary.ks[-1] <= EVERY_K_UP_TO
    return [k for k in summary.ks if is_few or k.bit_count() == 1 or k in lasts]


def _metrics(summary: Summary, ks: list[int]) -> Iterator[_Metric]:
    for k in ks:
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

"""The part of a report's outline that ranks several runs."""

from collections.abc import Iterator

from taurec_dsl.report import wording
from taurec_dsl.report.comparison import Pair, compare
from taurec_dsl.report.outline import BRIEF_ROWS, Block, Paragraph, Table, few_ks
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.summary import Summary

_SIGNS = {"incomplete": "*", "no real agent": "†", "shared connection": "‡", "no tools": "§"}
_SIGNS |= {"other model": "≠", "code changed": "Δ"}


def _few_contested(summary: Summary) -> list[int]:
    return few_ks([k for k in summary.ks if len(summary.ranking(k)) > 1])


def ranking(summary: Summary, brief: bool) -> Iterator[Block]:
    ks = _few_contested(summary) if brief else summary.ks
    rankings = {k: summary.ranking(k) for k in ks}
    width = len(str(len(summary.runs))) + 1

    def cell(run: RunFigures, k: int) -> str:
        if run not in rankings[k]:
            return wording.ABSENT
        place = f"#{rank}" if (rank := rankings[k][run]) else ""
        return f"{place:>{width}} {wording.with_interval(run.estimate(k))}"

    rows = [(_row_name(run, brief), *(cell(run, k) for k in ks)) for run in rankings[1]]
    yield Table(("Run", *(f"pass^{k} (95% interval)" for k in ks)), rows, "<")
    legend = [] if summary.comparable else ["Only runs with the same letter are comparable."]
    if brief and any(run.marks for run in summary.runs):
        signs = {mark: _SIGNS[mark] for run in summary.runs for mark in run.marks}
        legend.append("; ".join(f"{sign} {mark}" for mark, sign in signs.items()))
    if legend:
        yield Paragraph(" ".join(legend))


def _row_name(run: RunFigures, brief: bool) -> str:
    """A run's name in a table. Its marks come first, where cutting the name cannot lose them."""
    letter = f"[{run.setting}] " if run.setting else ""
    if not brief:
        return letter + wording.marked_name(run)
    return letter + "".join(_SIGNS[mark] for mark in run.marks) + run.name


def differences(summary: Summary, brief: bool) -> Iterator[Block]:
    """The paired differences: each run against the leader or, with few runs, every pair."""
    every_pair = len(summary.runs) <= (3 if brief else BRIEF_ROWS)
    for k in (_few_contested(summary) if len(summary.runs) <= 3 else [1]) if brief else summary.ks:
        leader, *others = summary.ranking(k)
        if not others:
            continue
        pairs = summary.pairs(k) if every_pair else [compare(leader, run, k) for run in others]
        hidden = pairs[BRIEF_ROWS:] if brief else []
        title = f"pass^{k} gap" if every_pair else f"pass^{k} gap: {_row_name(leader, brief)}"
        rows = [_difference(pair, every_pair, brief) for pair in pairs[: len(pairs) - len(hidden)]]
        yield Table((title, "paired (95% interval)", "shared tasks", ""), rows, "<<><")
        if hidden:
            clear = sum(pair.winner is leader for pair in hidden)
            yield Paragraph(
                f"It is ahead of {clear} of the other {len(hidden)} beyond noise. "
                "The other formats have them all, at each k."
            )


def _difference(pair: Pair, name_both: bool, brief: bool) -> tuple[str, ...]:
    first = f"{_row_name(pair.first, brief)} " if name_both else ""
    names = f"{first}minus {_row_name(pair.second, brief)}"
    return names, pair.gap_text, f"{pair.tasks:,}", pair.finding_text

"""A report as headings, paragraphs and tables, for the text and Markdown formats to lay out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from taurec_dsl.core.text import shortened
from taurec_dsl.english.prose import counted
from taurec_dsl.report import wording
from taurec_dsl.report.results import RunFigures
from taurec_dsl.report.summary import Summary

BRIEF_ROWS = 5
_BRIEF_LABELS = 5
_BRIEF_CURVE = 8
_BRIEF_EDITION = 180


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """For each column, `<` or `>`; the last stands for all that follow."""

    def alignment(self, column: int) -> str:
        return self.align[min(column, len(self.align) - 1)]


Block: TypeAlias = Heading | Paragraph | Table


def outline(summary: Summary, brief: bool) -> Iterator[Block]:
    """The report's blocks. If `brief`, what can be read at a glance, and what that leaves out."""
    runs = summary.runs
    alone = len(runs) == 1
    yield _title(runs[0]) if alone else Heading(f"Ranking of {len(runs)} runs")
    if not alone and summary.description:
        yield Paragraph(summary.description)
    for text in summary.editions:
        yield Paragraph(shortened(text, _BRIEF_EDITION) if brief else text)
    yield from (Paragraph(caution.message, warning=True) for caution in summary.cautions)
    if not summary.complete:
        yield Paragraph(wording.SHORT_OF_TRIALS)
    if alone:
        yield from _run(runs[0], brief)
    else:
        from taurec_dsl.report.outline_ranking import differences, ranking

        yield from ranking(summary, brief)
        yield from differences(summary, brief)
        for run in () if brief else runs:
            yield _title(run)
            yield from _run(run, brief)
    yield from _health(summary, brief)


def _title(run: RunFigures) -> Heading:
    return Heading(f"{wording.marked_name(run)}: {wording.description(run)}")


def few_ks(ks: list[int]) -> list[int]:
    return sorted({*ks[:2], ks[-1]})


def _run(run: RunFigures, brief: bool) -> Iterator[Block]:
    ks = run.ks
    if brief and len(ks) > _BRIEF_CURVE:
        ks = [k for k in ks if k.bit_count() == 1 or k == ks[-1]]
    curve = ((k, run.estimate(k)) for k in ks)
    note = ", ".join(run.marks)
    rows = [(f"pass^{k}", wording.rate(e.value), wording.interval(e), note) for k, e in curve]
    yield Table(("", "value", "95% interval", ""), rows, "<>><")
    yield from _labels(run, brief)
    if (seen := run.results.behaviour) is None:
        return
    if lost := seen.causes.total():
        causes = wording.failures(seen)
        yield Table(
            (wording.failure_title(seen), "trials", "share"),
            [(words, f"{n:,}", wording.percent(n, lost)) for _, words, n in causes],
            "<>",
        )
    yield Table(("Conduct", ""), wording.conduct(seen), "<")


def _labels(run: RunFigures, brief: bool) -> Iterator[Block]:
    ks = few_ks(run.ks) if brief else run.ks
    shown, mark = dict(run.by), wording.incomplete_mark(run.results.complete)
    if brief:
        small = [entry for entry in shown.items() if len(entry[1]) <= BRIEF_ROWS + 1]
        shown = dict(small[:_BRIEF_LABELS])
    for label, values in shown.items():
        rows = [
            (value, f"{len(ids):,}", *(wording.with_interval(run.estimate(k, ids)) for k in ks))
            for value, ids in values.items()
        ]
        yield Table((f"By {label}{mark}", "tasks", *(f"pass^{k}" for k in ks)), rows, "<><")
    if rest := [f"{n} ({counted(len(v), 'value')})" for n, v in run.by.items() if n not in shown]:
        yield Paragraph(f"The other formats also break it down by {', '.join(rest)}.")


def _health(summary: Summary, brief: bool) -> Iterator[Block]:
    for outcome, title, tasks in summary.health:
        # One agent says little about a task, so only what it always lost is worth a glance.
        if not tasks or (brief and len(summary.runs) == 1 and outcome == "always_won"):
            continue
        rows = [wording.health_cells(task) for task in (tasks[:BRIEF_ROWS] if brief else tasks)]
        if len(rows) < len(tasks):
            rows.append((f"and {len(tasks) - len(rows):,} more", "", "", ""))
        yield Table((title, "guess_rate", "ask_rate", "lint findings"), rows, "<>><")

"""What `taurec run` prints before, during and after a run."""

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Self

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from taurec_dsl.cli.output import note, wants_colour
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.text import terminal_text
from taurec_dsl.report.delivery import print_report
from taurec_dsl.report.results import run_results
from taurec_dsl.report.summary import summarize
from taurec_dsl.report.wording import dollars
from taurec_dsl.runs.driver import play_run
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.recorder import Tally

_SECONDS_BETWEEN_LINES = 10.0
_INTERRUPTED = 130


def standing(tally: Tally) -> str:
    parts = [f"{tally.scored:,}/{tally.planned:,} trials"]
    if tally.scored:
        parts.append(f"pass^1 {tally.wins / tally.scored:.3f}")
    if tally.errored:
        parts.append(f"{len(tally.errored):,} errored")
    if tally.usage:
        parts.append(f"cost {dollars(tally.cost)}")
    return ", ".join(parts)


class ProgressDisplay:
    def __init__(self) -> None:
        self.tally: Tally | None = None
        """The run's totals; None until its folder is open."""
        self._last_line = time.monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def note(self, text: str) -> None:
        if self._bar is None:
            note(text)
        else:
            self._bar.console.print(Text(terminal_text([text])), soft_wrap=True)

    def update(self, tally: Tally) -> None:
        if self.tally is None and sys.stderr.isatty():
            self._bar = _start_bar(tally)
        self.tally = tally
        if self._bar is not None:
            ended = tally.scored + len(tally.errored)
            self._bar.update(self._bar.task_ids[0], completed=ended, description=standing(tally))
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            note(standing(tally))


def _start_bar(tally: Tally) -> Progress:
    bar = Progress(
        BarColumn(bar_width=20),
        TextColumn("{task.description}", markup=False),
        TimeRemainingColumn(),
        console=Console(stderr=True, no_color=not wants_colour(sys.stderr)),
        transient=True,
    )
    bar.add_task(standing(tally), total=tally.planned, completed=tally.scored)
    bar.start()
    return bar


def play_and_report(plan: Plan, output: Path | None, format: str) -> None:
    path = output or plan.new_folder()
    how = "run the same command again" + ("" if output else f" with -o {path}")
    with watching(f"To resume, {how}.") as display:
        asyncio.run(play_run(plan, path, display))
    summary = summarize(run_results(path))
    print_report(summary, format)
    sys.stdout.flush()
    if not summary.complete:
        if display.tally and not display.tally.affords_another(plan.max_cost, in_play=0):
            how += ", without --max-cost or with a higher one"
        note("", f"The run in {path} is incomplete. To play what it lacks, {how}.")
        raise typer.Exit(1)
    note("", f"The run is in {path}.")


@contextmanager
def watching(advice: str) -> Iterator[ProgressDisplay]:
    display = ProgressDisplay()
    try:
        # What a Python agent prints must not end up in the report.
        with redirect_stdout(sys.stderr), display:
            yield display
    except (KeyboardInterrupt, TaurecError) as stop:
        if display.tally is not None and display.tally.scored > display.tally.crashes:
            note(f"Stopped at {standing(display.tally)}; the run is incomplete. {advice}")
        elif isinstance(stop, KeyboardInterrupt):
            note(f"Stopped before any trial was scored. {advice}")
        if isinstance(stop, TaurecError):
            raise
        raise typer.Exit(_INTERRUPTED) from None

"""A run's progress on standard error: a bar on a terminal, else a line now and then."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from taurec_dsl.cli.output import note, wants_colour
from taurec_dsl.model.text import printable
from taurec_dsl.report.wording import dollars
from taurec_dsl.runner.tally import Tally

_SECONDS_BETWEEN_LINES = 10.0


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
        """None until the run's folder is open."""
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
            self._bar.console.print(Text(printable(text)), soft_wrap=True)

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

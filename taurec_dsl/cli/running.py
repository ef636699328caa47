"""What `taurec run` prints before, during and after a run."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import typer

from taurec_dsl.cli.output import note, show, show_json
from taurec_dsl.cli.progress import ProgressDisplay, standing
from taurec_dsl.model.errors import TaurecError
from taurec_dsl.model.text import counted
from taurec_dsl.report.delivery import print_report
from taurec_dsl.report.results import load_results
from taurec_dsl.report.summary import summarize
from taurec_dsl.report.wording import dollars
from taurec_dsl.runner.driver import play_run
from taurec_dsl.runner.estimate import Estimate, estimate_run
from taurec_dsl.runner.plan import Plan

_INTERRUPTED = 130


def play_and_report(plan: Plan, output: Path | None, format: str) -> None:
    path = output or plan.new_folder()
    how = "run the same command again" + ("" if output else f" with -o {path}")
    with _watching(f"To resume, {how}.") as display:
        asyncio.run(play_run(plan, path, display))
    summary = summarize(load_results(path))
    print_report(summary, format)
    sys.stdout.flush()
    if not summary.complete:
        if display.tally and not display.tally.affords_another(plan.max_cost, in_play=0):
            how += ", without --max-cost or with a higher one"
        note(f"\nThe run in {path} is incomplete. To play what it lacks, {how}.")
        raise typer.Exit(1)
    note(f"\nThe run is in {path}.")


def estimate_and_show(plan: Plan, output: Path | None, format: str) -> None:
    with _watching("No estimate was made.") as display:
        estimate = asyncio.run(estimate_run(plan, output, display))
    if format == "json":
        show_json({"estimate": asdict(estimate)})
    else:
        show("\n".join(_estimate_lines(estimate, plan)))
    if output:
        left = counted(estimate.left, "trial")
        note(f"The sampled trials are kept in {output}; without --estimate, {left} will be played.")


@contextmanager
def _watching(advice: str) -> Iterator[ProgressDisplay]:
    display = ProgressDisplay()
    try:
        # What a Python agent prints must not end up in the report.
        with redirect_stdout(sys.stderr), display:
            yield display
    except (KeyboardInterrupt, TaurecError) as stop:
        if display.tally is not None and display.tally.scored:
            note(f"Stopped at {standing(display.tally)}; the run is incomplete. {advice}")
        elif isinstance(stop, KeyboardInterrupt):
            note(f"Stopped before any trial was scored. {advice}")
        if isinstance(stop, TaurecError):
            raise
        raise typer.Exit(_INTERRUPTED) from None


def _estimate_lines(estimate: Estimate, plan: Plan) -> Iterator[str]:
    yield f"Estimate for {counted(estimate.trials, 'trial')}, from {estimate.sampled} sampled"
    if estimate.cost is None:
        yield "  cost   unknown"
    else:
        low, high = dollars(estimate.cost_low), dollars(estimate.cost_high)
        spread = f" ({low} at the cheapest trial's rate, {high} at the dearest's)"
        yield f"  cost   about {dollars(estimate.cost)}{spread if low != high else ''}"
    duration = timedelta(seconds=max(1, round(estimate.seconds)))
    yield f"  time   about {duration} at concurrency {plan.concurrency}"
    for role, usage in estimate.usage.items():
        if not usage.requests:
            yield f"  {role:<6} taurec cannot see what a Python agent spends"
            continue
        tokens = "tokens unknown"
        if usage.input_tokens is not None and usage.output_tokens is not None:
            tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        requests = counted(usage.requests, "request")
        yield f"  {role:<6} {requests}, {tokens}, cost {dollars(usage.cost)}"

"""What `taurec run --estimate` prints."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from taurec_dsl.cli.output import note, show, show_json
from taurec_dsl.cli.progress import watching
from taurec_dsl.english.prose import counted
from taurec_dsl.report.wording import dollars
from taurec_dsl.runs.estimate import CostEstimate, estimate_run
from taurec_dsl.runs.plan import Plan


def estimate_and_show(plan: Plan, output: Path | None, format: str) -> None:
    with watching("No estimate was made.") as display:
        estimate = asyncio.run(estimate_run(plan, output, display))
    if format == "json":
        show_json({"estimate": asdict(estimate)})
    else:
        show(*_estimate_lines(estimate, plan))
    if output:
        left = counted(estimate.left, "trial")
        note(f"The sampled trials are kept in {output}; without --estimate, {left} will be played.")


def _estimate_lines(estimate: CostEstimate, plan: Plan) -> Iterator[str]:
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

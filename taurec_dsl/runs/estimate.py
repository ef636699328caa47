"""Pricing a run from a few of its trials."""

import random
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.trace import UNKNOWN_USAGE, Trial, Usage
from taurec_dsl.runs.driver import (
    Driver,
    ProgressListener,
    all_jobs,
    check_cost_limit,
    open_executor,
)
from taurec_dsl.runs.plan import Plan
from taurec_dsl.runs.recorder import Tally, open_recorder
from taurec_dsl.runs.store import add_usage
from taurec_dsl.runs.trial import Job

SAMPLE_SIZE = 5


@dataclass(frozen=True, slots=True)
class CostEstimate:
    """What `trials` trials would take if they were like the sampled ones. None is unknown."""

    trials: int
    left: int
    """How many of them are still to be played."""
    sampled: int
    cost: float | None
    cost_low: float | None
    """The cost if all trials were like the cheapest sampled one."""
    cost_high: float | None
    seconds: float
    usage: dict[str, Usage]


async def estimate_run(plan: Plan, path: Path | None, listener: ProgressListener) -> CostEstimate:
    """Price a run by playing a sample, which is kept at `path` so as not to be paid for twice."""
    check_cost_limit(plan, listener)
    async with open_executor(plan, listener) as executor:
        info = plan.info(code=executor.code)
        planned = len(info.settings.tasks) * plan.trials
        with ExitStack() as stack:
            tally = Tally(planned=min(SAMPLE_SIZE, planned))
            store = tally.add
            if path is not None:
                recorder = stack.enter_context(open_recorder(path, plan.suite, info))
                tally, store = recorder.tally, recorder.append
            sample: list[Trial] = []

            def keep(trial: Trial) -> None:
                store(trial)
                if trial.score is not None:
                    sample.append(trial)

            jobs = _sample(tally.unplayed(all_jobs(info.settings)), plan.seed)
            if not jobs:
                raise TaurecError(f"the run in {path} is complete, so there is nothing to estimate")
            await Driver(plan, executor, tally, keep, listener).play(jobs)
            left = sum(1 for _ in tally.unplayed(all_jobs(info.settings))) if path else planned
            return _extrapolate(plan, sample, planned, left)


def _sample(jobs: Iterable[Job], seed: int) -> list[Job]:
    """A few jobs, from as many tasks as can be, since tasks differ more than their trials do."""
    by_task: defaultdict[str, list[Job]] = defaultdict(list)
    for job in jobs:
        if len(by_task[job[0]]) < SAMPLE_SIZE:
            by_task[job[0]].append(job)
    chosen = random.Random(seed).sample(list(by_task.values()), min(SAMPLE_SIZE, len(by_task)))
    return [job for one_each in zip_longest(*chosen) for job in one_each if job][:SAMPLE_SIZE]


def _extrapolate(plan: Plan, sample: list[Trial], trials: int, left: int) -> CostEstimate:
    if not sample:
        raise TaurecError("no sampled trial was played to its end, so there is no estimate")
    usage: dict[str, Usage] = {}
    for trial in sample:
        add_usage(usage, trial.usage)
    if plan.players.agent_is_own_code:
        usage.setdefault("agent", UNKNOWN_USAGE)
    scale = trials / len(sample)
    cost = sum(usage.values(), Usage()).cost
    each = [sum(trial.usage.values(), Usage()).cost or 0.0 for trial in sample]
    waiting = plan.players.uses_a_model or plan.players.agent_is_own_code
    at_once = min(plan.concurrency, trials) if waiting else 1
    return CostEstimate(
        trials=trials,
        left=left,
        sampled=len(sample),
        cost=None if cost is None else cost * scale,
        cost_low=None if cost is None else min(each) * trials,
        cost_high=None if cost is None else max(each) * trials,
        seconds=sum(trial.seconds for trial in sample) * scale / at_once,
        usage={role: _scaled(used, scale) for role, used in sorted(usage.items())},
    )


def _scaled(usage: Usage, scale: float) -> Usage:
    def times(count: int | None) -> Any:
        return None if count is None else round(count * scale)

    counts = (usage.requests, usage.input_tokens, usage.output_tokens, usage.cached_tokens)
    requests, given, made, cached = map(times, counts)
    return Usage(requests, given, made, cached, None if usage.cost is None else usage.cost * scale)

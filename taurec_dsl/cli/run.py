"""`taurec run`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from taurec_dsl.cli import model_flags as flags
from taurec_dsl.cli.options import (
    LabelOption,
    NameOption,
    SeedOption,
    SuiteArgument,
    TasksOption,
    TrialsOption,
    UserOption,
)
from taurec_dsl.runs.agents import BUILT_IN_NAMES
from taurec_dsl.runs.models.options import REQUEST_TIMEOUT, ModelOptions


def run_command(
    suite: SuiteArgument,
    agent: Annotated[
        str,
        typer.Option(
            "--agent",
            metavar="A",
            help=f"{', '.join(BUILT_IN_NAMES)}, provider/model or package.module:name.",
        ),
    ] = "careful",
    user: UserOption = "rules",
    trials: TrialsOption = 4,
    tasks: TasksOption = None,
    labels: LabelOption = None,
    no_tools: Annotated[
        bool,
        typer.Option("--no-tools", help="For an agent with its own retrieval: only `recommend`."),
    ] = False,
    concurrency: Annotated[
        int, typer.Option("--concurrency", metavar="N", help="Trials in play at once.")
    ] = 16,
    seed: SeedOption = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="RUN",
            help="The run's folder; the same one resumes. By default, a new one under runs/.",
        ),
    ] = None,
    name: NameOption = None,
    format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="Of the report.")
    ] = "text",
    max_cost: Annotated[
        float | None,
        typer.Option("--max-cost", metavar="USD", help="Stop once the whole run has cost this."),
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Play a few trials, and price the run from them.")
    ] = False,
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler, or local:N."),
    ] = None,
    trial_timeout: Annotated[
        float | None,
        typer.Option("--trial-timeout", metavar="SECONDS", help="The agent's time in one trial."),
    ] = None,
    agent_base_url: flags.AgentBaseUrl = None,
    temperature: flags.Temperature = None,
    reasoning_effort: flags.ReasoningEffort = None,
    agent_prompt: flags.AgentPrompt = None,
    max_tokens: flags.MaxTokens = None,
    agent_fields: flags.AgentFields = None,
    agent_headers: flags.AgentHeaders = None,
    user_base_url: flags.UserBaseUrl = None,
    user_temperature: flags.UserTemperature = None,
    user_reasoning_effort: flags.UserReasoningEffort = None,
    user_prompt: flags.UserPrompt = None,
    user_max_tokens: flags.UserMaxTokens = None,
    user_fields: flags.UserFields = None,
    user_headers: flags.UserHeaders = None,
    request_timeout: flags.RequestTimeout = REQUEST_TIMEOUT,
    rate: flags.Rate = None,
) -> None:
    """Play, score and report. Exits with 1 if the run is incomplete."""
    from taurec_dsl.cli.progress import play_and_report
    from taurec_dsl.loading import load_suite
    from taurec_dsl.runs.plan import Plan
    from taurec_dsl.runs.players import Players

    shared = partial(ModelOptions, request_timeout=request_timeout, rate=rate)
    agents = shared(agent_base_url, temperature, reasoning_effort, max_tokens=max_tokens)
    agents = flags.model_options("agent", agents, agent_prompt, agent_fields, agent_headers)
    users = shared(
        user_base_url, user_temperature, user_reasoning_effort, max_tokens=user_max_tokens
    )
    users = flags.model_options("user", users, user_prompt, user_fields, user_headers)
    players = Players(agent, user, agents, users, no_tools, trial_timeout)
    loaded, globs = load_suite(suite), tuple(tasks or ())
    plan = Plan(loaded, players, trials, globs, seed, name, concurrency, max_cost, cluster, labels)
    if estimate:
        from taurec_dsl.cli.estimate import estimate_and_show

        estimate_and_show(plan, output, format)
    else:
        play_and_report(plan, output, format)

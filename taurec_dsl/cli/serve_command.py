"""`taurec serve`."""

from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli import run_options as shared
from taurec_dsl.cli.arguments import AnySuite
from taurec_dsl.cli.output import note


def command(
    suite: AnySuite,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="RUN", help="The run's folder; the same one resumes."
        ),
    ],
    user: shared.User = "rules",
    trials: shared.Trials = 4,
    tasks: shared.Tasks = None,
    seed: shared.Seed = 0,
    name: shared.Name = None,
    user_base_url: shared.UserBaseUrl = None,
    user_temperature: shared.UserTemperature = None,
    user_reasoning_effort: shared.UserReasoningEffort = None,
    user_prompt: shared.UserPrompt = None,
    request_timeout: shared.RequestTimeout = 120.0,
) -> None:
    """Let an MCP client be the agent, over standard input and output."""
    import asyncio
    import signal

    from taurec_dsl.analysis import load_suite
    from taurec_dsl.runner.extras import missing_extra
    from taurec_dsl.runner.plan import Plan
    from taurec_dsl.runner.players import Players
    from taurec_dsl.servers.mcp_session import AGENT

    try:
        from taurec_dsl.servers.mcp_server import serve
    except ModuleNotFoundError as error:
        raise missing_extra("the MCP server", "mcp", error) from error

    options = shared.model_options(
        user_base_url, user_temperature, user_reasoning_effort, user_prompt, request_timeout
    )
    players = Players(AGENT, user, user_options=options)
    plan = Plan(load_suite(suite), players, trials, tuple(tasks or ()), seed, name)
    # Everything is on the disk at every moment, and a read of standard input cannot be cancelled.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(plan, output, note))

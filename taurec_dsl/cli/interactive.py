"""`taurec play` and `taurec serve`, in which a person or a client takes a part."""

import shutil
import sys
import textwrap
from contextlib import suppress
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
from taurec_dsl.cli.output import note, show
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.text import one_line
from taurec_dsl.runs.models.options import REQUEST_TIMEOUT, ModelOptions


def play_command(
    suite: SuiteArgument,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")],
    part: Annotated[
        Literal["agent", "user"], typer.Option("--as", help="The part that you take.")
    ] = "agent",
    agent: Annotated[
        str | None,
        typer.Option("--agent", metavar="A", help="With --as user: as for run. Default: careful."),
    ] = None,
    user: UserOption = "rules",
    seed: SeedOption = 0,
) -> None:
    """Try a task by hand, as the agent or as the user."""
    from taurec_dsl.loading import load_suite
    from taurec_dsl.runs.play import Console
    from taurec_dsl.runs.play.game import Game
    from taurec_dsl.runs.players import RULES, Players

    if part == "agent" and agent is not None:
        raise UsageError("you are the agent: add `--as user` to play against --agent")
    if part == "user" and user != RULES:
        raise UsageError("you are the user, so there is no place for --user")
    if sys.stdin and sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (gives `input` line editing and history)
    console = Console(_read, _show, _width())
    game = Game(load_suite(suite), task, console, as_user=part == "user")
    game.play(Players(agent or "careful", user), seed)


def _width() -> int:
    return max(40, shutil.get_terminal_size((200, 24)).columns)


def _show(line: str) -> None:
    if sys.stdout.isatty() and len(line := one_line(line)) > _width():
        indent = " " * (len(line) - len(line.lstrip(" ")) + 2)
        show(*textwrap.wrap(line, _width(), subsequent_indent=indent[:20]))
    else:
        show(line)


def _read(prompt: str) -> str:
    if sys.stdin and sys.stdin.isatty():
        with suppress(UnicodeError):
            return input(prompt)
        return _read(prompt)
    raw = sys.stdin.buffer.readline() if sys.stdin else b""
    if not raw:
        raise EOFError
    # Piped lines are shown, so that the output reads as a conversation.
    line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
    show(prompt + line)
    return line


def serve_command(
    suite: SuiteArgument,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="RUN", help="The run's folder; the same one resumes."
        ),
    ],
    user: UserOption = "rules",
    trials: TrialsOption = 4,
    tasks: TasksOption = None,
    labels: LabelOption = None,
    seed: SeedOption = 0,
    name: NameOption = None,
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
    """Let an MCP client be the agent, over standard input and output."""
    import asyncio
    import signal

    from taurec_dsl.core.errors import missing_extra
    from taurec_dsl.loading import load_suite
    from taurec_dsl.runs.plan import Plan
    from taurec_dsl.runs.players import Players

    try:
        from taurec_dsl.runs.mcp_server import AGENT, serve
    except ModuleNotFoundError as error:
        raise missing_extra("the MCP server", "mcp", error) from error

    sampling = (user_temperature, user_reasoning_effort)
    options = ModelOptions(
        user_base_url, *sampling, None, request_timeout, user_max_tokens, rate=rate
    )
    options = flags.model_options("user", options, user_prompt, user_fields, user_headers)
    players = Players(AGENT, user, user_options=options)
    plan = Plan(load_suite(suite), players, trials, tuple(tasks or ()), seed, name, labels=labels)
    # Everything is on the disk at every moment, and a read of standard input cannot be cancelled.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(plan, output, note))

"""`taurec play`."""

import shutil
import sys
import textwrap
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from taurec_dsl.cli import run_options as shared
from taurec_dsl.cli.arguments import AnySuite
from taurec_dsl.cli.output import show
from taurec_dsl.model.errors import UsageError


class Part(StrEnum):
    AGENT = "agent"
    USER = "user"


def command(
    suite: AnySuite,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")],
    part: Annotated[Part, typer.Option("--as", help="The part that you take.")] = Part.AGENT,
    agent: Annotated[
        str | None,
        typer.Option("--agent", metavar="A", help="With --as user: as for run. Default: careful."),
    ] = None,
    user: shared.User = "rules",
    seed: shared.Seed = 0,
) -> None:
    """Try a task by hand, as the agent or as the user."""
    from taurec_dsl.analysis import load_suite
    from taurec_dsl.runner.play.by_hand import Game
    from taurec_dsl.runner.play.console import Console
    from taurec_dsl.runner.players import RULES, Players

    if part == Part.AGENT and agent is not None:
        raise UsageError("you are the agent: add `--as user` to play against --agent")
    if part == Part.USER and user != RULES:
        raise UsageError("you are the user, so there is no place for --user")
    if sys.stdin and sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (gives `input` line editing and history)
    console = Console(_read, _show, _width())
    game = Game(load_suite(suite), task, console, as_user=part == Part.USER)
    game.play(Players(agent or "careful", user), seed)


def _width() -> int:
    return max(40, shutil.get_terminal_size((200, 24)).columns)


def _show(text: str) -> None:
    for line in text.split("\n"):
        if sys.stdout.isatty() and len(line) > _width():
            indent = " " * (len(line) - len(line.lstrip(" ")) + 2)
            show(textwrap.fill(line, _width(), subsequent_indent=indent[:20]))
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

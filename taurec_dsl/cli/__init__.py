"""The command line: it reads arguments, calls the library and prints.

Each command imports the library inside its own function, so that the others start fast.
"""

import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from taurec_dsl.core.errors import TaurecError
from taurec_dsl.core.text import terminal_text

COMMANDS = {
    "init": "generating",
    **dict.fromkeys(("check", "explain", "rule", "audit", "diff", "fmt"), "authoring"),
    "generate": "generating",
    "compile": "authoring",
    "run": "run",
    "play": "interactive",
    **dict.fromkeys(("score", "report", "verify"), "results"),
    **dict.fromkeys(("import", "export"), "exchange"),
    "serve": "interactive",
    "lsp": "authoring",
}
"""The module of each command's `NAME_command` function, in the order of `--help`."""


def make_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Write, prove and run conversational-recommendation benchmarks.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in commands:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        app.command(name)(getattr(module, f"{name}_command"))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"taurec {version('taurec')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(20_000)  # Imports and bundles make many objects, and hardly any garbage.
    # Only the command that is named is loaded; help and a misspelt name need them all.
    app = make_app(COMMANDS.keys() & sys.argv[1:2] or COMMANDS)
    for stream in (sys.stdout, sys.stderr):
        # A title that the terminal's encoding lacks must not end the command.
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="taurec")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except TaurecError as error:
        _fail(map(str, error.args), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail([f"{place}{error.strerror or error}"], 2)


def _fail(lines: Iterable[str], status: int) -> None:
    print(f"error: {terminal_text(lines)}", file=sys.stderr)
    sys.exit(status)

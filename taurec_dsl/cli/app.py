"""The list of commands. Their modules import the library inside each command, to start fast."""

from importlib import import_module
from typing import Annotated

import typer

app = typer.Typer(
    help="Write, prove and run conversational-recommendation benchmarks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS = (
    "init",
    "check",
    "explain",
    "rule",
    "audit",
    "diff",
    "fmt",
    "generate",
    "compile",
    "run",
    "play",
    "score",
    "report",
    "import",
    "export",
    "serve",
    "lsp",
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"taurec {version('taurec')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


for _name in COMMANDS:
    app.command(_name)(import_module(f"taurec_dsl.cli.{_name}_command").command)

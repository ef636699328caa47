"""`taurec score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.arguments import AnySuite
from taurec_dsl.cli.output import note, show, show_json


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def command(
    suite: AnySuite,
    traces: Annotated[
        Path,
        typer.Argument(metavar="TRACES", help="A run, or τ-Rec traces: a folder or JSON Lines."),
    ],
    format: Annotated[Format, typer.Option("--format")] = Format.TEXT,
) -> None:
    """Score conversations offline. Exits with 1 if any could not be scored or is missing."""
    from taurec_dsl.analysis import load_suite
    from taurec_dsl.interop.rescoring import rescore

    result = rescore(load_suite(suite), traces)
    if format is Format.JSON:
        show_json(result.document())
    else:
        show("\n".join(result.lines()).rstrip())
    for unscored in result.unscored:
        note(f"not scored: {unscored.place}: {unscored.reason}")
    for warning in result.warnings:
        note(f"warning: {warning}")
    if not result.complete:
        raise typer.Exit(1)

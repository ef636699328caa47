"""`taurec report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.output import note


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    HTML = "html"


_SUFFIXES = {
    ".json": Format.JSON,
    ".md": Format.MARKDOWN,
    ".html": Format.HTML,
    ".htm": Format.HTML,
}


def command(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULT",
            help="A run, or a τ-Rec task_results.json or leaderboard entry.",
        ),
    ],
    suite: Annotated[
        Path | None,
        typer.Option("--suite", metavar="SUITE", help="Gives τ-Rec's results their labels."),
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option("--format", help="By default, what the suffix of -o says, or else text."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the report here."),
    ] = None,
) -> None:
    """Report one run, or rank several. Exits with 1 if any is incomplete."""
    from taurec_dsl.interop.results import read_results
    from taurec_dsl.report.delivery import print_report, read_suite, refuse_overwrite, save_report
    from taurec_dsl.report.summary import summarize

    labelled, sources = read_suite(suite) if suite else (None, [])
    loaded = [read_results(path, labelled) for path in results]
    if suite and all(result.run for result in loaded):
        note("--suite is not used: a run is reported against the bundle that it was played on")
    summary = summarize(*loaded)
    if output:
        refuse_overwrite(output, [*sources, *(result.path for result in loaded)])
        save_report(summary, format or _SUFFIXES.get(output.suffix.lower(), Format.TEXT), output)
        for caution in summary.cautions:
            note(f"warning: {caution.message}")
        note(f"wrote {output}")
    else:
        print_report(summary, format or Format.TEXT)
    if not summary.complete:
        raise typer.Exit(1)

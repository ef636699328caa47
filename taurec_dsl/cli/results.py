"""The commands that read results."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from taurec_dsl.cli.options import SuiteArgument, TextOrJson
from taurec_dsl.cli.output import note, show, show_json


def score_command(
    suite: SuiteArgument,
    traces: Annotated[
        Path,
        typer.Argument(metavar="TRACES", help="A run, or τ-Rec traces: a folder or JSON Lines."),
    ],
    format: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Score conversations offline. Exits with 1 if any could not be scored or is missing."""
    from taurec_dsl.loading import load_suite, rescore

    result = rescore(load_suite(suite), traces)
    if format == "json":
        show_json(result.document())
    else:
        show(*"\n".join(result.lines()).rstrip().split("\n"))
    for unscored in result.unscored:
        note(f"not scored: {unscored.place}: {unscored.reason}")
    for warning in result.warnings:
        note(f"warning: {warning}")
    if not result.complete:
        raise typer.Exit(1)


_SUFFIXES = {
    ".json": "json",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
    ".csv": "csv",
    ".xml": "junit",
}


def report_command(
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
        Literal["text", "json", "markdown", "html", "csv", "junit"] | None,
        typer.Option("--format", help="By default, what the suffix of -o says, or else text."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the report here."),
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option("--fail-under", metavar="SHARE", help="Exit with 1 if pass^k is lower."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option("--baseline", metavar="OLD", help="Exit with 1 if pass^k fell since OLD."),
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option("--max-drop", metavar="SHARE", help="How far it may fall; 0 by default."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", metavar="K", help="The k of those bounds; 1 by default.")
    ] = None,
) -> None:
    """Report one run, or rank several. Exits with 1 if any is incomplete or misses a bound."""
    from taurec_dsl.loading import load_results, load_suite_and_inputs
    from taurec_dsl.report.delivery import print_report
    from taurec_dsl.report.gates import judge
    from taurec_dsl.report.saving import refuse_overwrite, save_report
    from taurec_dsl.report.summary import summarize

    labelled, sources = load_suite_and_inputs(suite) if suite else (None, [])
    loaded = [load_results(path, labelled) for path in results]
    if suite and all(result.run for result in loaded):
        note("--suite is not used: a run is reported against the bundle that it was played on")
    summary = summarize(*loaded)
    old = load_results(baseline, labelled) if baseline else None
    gates = judge(summary, k, fail_under, old, max_drop)
    if output:
        sources += [old.path] if old else []
        refuse_overwrite(output, [*sources, *(result.path for result in loaded)])
        save_report(summary, format or _SUFFIXES.get(output.suffix.lower(), "text"), output, gates)
        for caution in summary.cautions:
            note(f"warning: {caution.message}")
        note(f"wrote {output}")
    else:
        print_report(summary, format or "text", gates)
        sys.stdout.flush()
    for line in (line for gate in gates for line in gate.lines()):
        note(line)
    gc.freeze()  # Or leaving would go through every task once more.
    if not (summary.complete and all(gate.passed for gate in gates)):
        raise typer.Exit(1)


def verify_command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    suite: Annotated[
        Path | None,
        typer.Option(
            "--suite", metavar="SUITE", help="The suite that it must have been played on."
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option("--trials", metavar="N", help="The trials of each task that it must have."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail if anything is missing or not replayed.")
    ] = False,
    format: TextOrJson = "text",
) -> None:
    """Play a run's stored replies again. Exits with 1 unless all comes out as stored."""
    from taurec_dsl.loading import load_suite
    from taurec_dsl.report.verifying import verify
    from taurec_dsl.runs.store import read_run

    result = verify(read_run(run), load_suite(suite) if suite else None, trials)
    if format == "json":
        show_json(result.document(strict))
    else:
        show(*result.lines(strict))
    if not result.passes(strict):
        raise typer.Exit(1)

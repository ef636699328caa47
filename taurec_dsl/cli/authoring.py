"""The commands that prove, explain and compile suites."""

import gc
import os
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from taurec_dsl.cli.options import SourcesArgument, SuiteArgument, TextOrJson
from taurec_dsl.cli.output import note, show, show_json, wants_colour
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.english.prose import counted, join_words

if TYPE_CHECKING:
    from taurec_dsl.language.analysis import Analysis


def check_command(
    suite: SourcesArgument,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Mend the slips that leave no doubt.")] = False,
    format: Annotated[
        Literal["text", "json", "github"], typer.Option(help="How to print it.")
    ] = "text",
) -> None:
    """Prove every task against the catalog, and show every problem."""
    # Authors run this on every save. It makes few cycles, and does no linear algebra.
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from taurec_dsl.authoring.fix import fix_suite, safe_fixes
    from taurec_dsl.language.analysis import analyze
    from taurec_dsl.language.diagnostic import render_github

    analysis, applied = fix_suite(suite) if fix else (analyze(suite), [])
    for edit in applied:
        note(f"fixed {edit.file}:{edit.line}: {edit.old} is now {edit.new}")
    if format == "json":
        show_json(analysis.as_json())
    elif format == "github":
        for diagnostic in analysis.diagnostics:
            print(render_github(diagnostic))
    else:
        _show_text(analysis, sum(map(len, safe_fixes(analysis, suite).values())))
    gc.freeze()  # Or leaving would collect it all once more.
    raise typer.Exit(int(bool(analysis.diagnostics if strict else analysis.errors)))


def _show_text(analysis: "Analysis", fixable: int) -> None:
    from taurec_dsl.language.diagnostic import render_text, tally

    colour = wants_colour(sys.stdout)
    for diagnostic in analysis.diagnostics:
        print(render_text(diagnostic, colour), end="\n\n")
    summary = tally(analysis.diagnostics) if analysis.diagnostics else "no problems"
    if analysis.world is not None and not analysis.errors:
        items = counted(len(analysis.world.catalog), analysis.world.domain.noun)
        summary = f"{counted(len(analysis.verdicts), 'task')} proved against {items}: {summary}"
    show(summary + (f"; `--fix` mends {fixable:,}" if fixable else ""))


def explain_command(
    suite: SuiteArgument,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")],
    format: TextOrJson = "text",
) -> None:
    """Show how one task narrows the catalog, and how it is won."""
    from taurec_dsl.authoring.explain import Explanation

    explanation = Explanation.of(suite, task)
    if format == "json":
        show_json(explanation.as_json())
    else:
        show(*explanation.as_text().split("\n"))
    raise typer.Exit(0 if explanation.sound else 1)


def rule_command(
    code: Annotated[
        str | None, typer.Argument(metavar="CODE", help="Without one, all are listed.")
    ] = None,
) -> None:
    """Explain a diagnostic, with a bad and a good example."""
    from taurec_dsl.language.lint.manual import rule_list, rule_page

    show(*(rule_list() if code is None else rule_page(code)).split("\n"))


def audit_command(
    suite: SuiteArgument,
    format: TextOrJson = "text",
    min_careful: Annotated[
        float | None, typer.Option(metavar="RATE", help="Fail if careful wins less of the tasks.")
    ] = None,
    max_lazy: Annotated[
        float | None, typer.Option(metavar="RATE", help="Fail if a lazy agent wins more.")
    ] = None,
) -> None:
    """Show whether a suite is fair and earned, and what it covers."""
    from taurec_dsl.authoring.audit import audit_suite
    from taurec_dsl.authoring.audit_text import missed_bounds, render_audit
    from taurec_dsl.loading import load_suite

    for flag, rate in (("--min-careful", min_careful), ("--max-lazy", max_lazy)):
        if rate is not None and not 0 <= rate <= 1:
            raise UsageError(f"{flag} takes a share from 0 to 1, such as 0.25, and not {rate:g}")
    compiled = load_suite(suite)
    audit = audit_suite(compiled)
    if format == "json":
        show_json(audit)
    else:
        show(*render_audit(audit, compiled.world.domain.noun).split("\n"))
    if missed := missed_bounds(audit, min_careful, max_lazy):
        raise TaurecError("; ".join(missed))


def diff_command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="Sources or a bundle.")],
    new: Annotated[Path | None, typer.Argument(metavar="NEW", help="Sources or a bundle.")] = None,
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare OLD with itself over this catalog.")
    ] = None,
    format: TextOrJson = "text",
) -> None:
    """List the tasks whose answers, constraints or diagnostics change."""
    from dataclasses import asdict

    from taurec_dsl.authoring.diff import diff_suites, render_diff

    if (new is None) == (catalog is None):
        raise UsageError("give either two suites, or one suite and --catalog FILE")
    if catalog is not None and not catalog.is_file():
        raise UsageError(f"{catalog}: no such file")
    changes = diff_suites(old, new or old, catalog)
    if format == "json":
        show_json({"tasks": [asdict(change) for change in changes]})
    else:
        show(*render_diff(changes).split("\n"))
    raise typer.Exit(1 if changes else 0)


def fmt_command(
    suites: Annotated[
        list[Path], typer.Argument(metavar="SUITE...", help="Folders of .tau files, or such files.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if a file would change.")
    ] = False,
) -> None:
    """Lay out sources in the one layout, keeping every comment."""
    from taurec_dsl.authoring.fmt import format_suites
    from taurec_dsl.language.diagnostic import render_text

    counts = Counter[str]()
    for outcome in format_suites(suites, write=not check):
        counts[outcome.state] += 1
        if outcome.state == "changed":
            show(f"{'would format' if check else 'formatted'} {outcome.path}")
        elif outcome.state == "outside":
            note(f"skipped {outcome.path}: it is a link that leads out of the suite")
        for error in outcome.errors:
            print(render_text(error, wants_colour(sys.stdout)), end="\n\n")
    phrases = {
        "changed": "would be formatted" if check else "formatted",
        "unchanged": "already formatted",
        "refused": "left alone because of errors",
        "outside": "skipped",
    }
    show(", ".join(f"{counted(counts[s], 'file')} {p}" for s, p in phrases.items() if counts[s]))
    raise typer.Exit(int(bool(counts["refused"] or (check and counts["changed"]))))


def compile_command(
    suite: SourcesArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BUNDLE", help="The folder to write.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if the bundle there is stale.")
    ] = False,
) -> None:
    """Write a bundle, which runs anywhere without the sources."""
    from taurec_dsl.core.bundle import is_bundle, write_bundle
    from taurec_dsl.core.bundling import stale_files
    from taurec_dsl.language.analysis import analyze

    analysis = analyze(suite)
    compiled = analysis.require_suite()
    if analysis.diagnostics:
        note(f"{counted(len(analysis.diagnostics), 'warning')}; `taurec check {suite}` shows them")
    if not check:
        write_bundle(compiled, output)
        show(f"compiled {counted(len(compiled.tasks), 'task')} to {output}")
    elif stale := stale_files(compiled, output):
        state = f"is stale in {join_words(stale)}" if is_bundle(output) else "is not a bundle"
        raise TaurecError(f"{output} {state}; run `taurec compile {suite} -o {output}`")
    else:
        show(f"{output} is up to date")


def lsp_command(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="The only way; editors often pass it.")
    ] = False,
    client_process: Annotated[
        int | None,
        typer.Option("--clientProcessId", metavar="PID", help="Exit when this process has."),
    ] = None,
) -> None:
    """Serve an editor over the Language Server Protocol, on standard input and output."""
    try:
        from taurec_dsl.lsp.server import serve
    except ModuleNotFoundError as error:
        from taurec_dsl.core.errors import missing_extra

        raise missing_extra("`taurec lsp`", "lsp", error) from None
    raise typer.Exit(serve(client_process))

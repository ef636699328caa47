import gc
import os
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from taurec_dsl.cli.arguments import Sources
from taurec_dsl.cli.output import note, show, show_json, wants_colour
from taurec_dsl.model.text import counted

if TYPE_CHECKING:
    from taurec_dsl.analysis import Analysis


def command(
    suite: Sources,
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
    from taurec_dsl.analysis import analyze
    from taurec_dsl.authoring.fixing import fix_suite, safe_fixes
    from taurec_dsl.lint import rendering

    analysis, applied = fix_suite(suite) if fix else (analyze(suite), [])
    for edit in applied:
        note(f"fixed {edit.file}:{edit.line}: {edit.old} is now {edit.new}")
    if format == "json":
        show_json(analysis.as_json())
    elif format == "github":
        for diagnostic in analysis.diagnostics:
            show(rendering.render_github(diagnostic))
    else:
        _show_text(analysis, sum(map(len, safe_fixes(analysis, suite).values())))
    gc.freeze()  # Or leaving would collect it all once more.
    raise typer.Exit(int(bool(analysis.diagnostics if strict else analysis.errors)))


def _show_text(analysis: "Analysis", fixable: int) -> None:
    from taurec_dsl.lint.rendering import render_text, tally

    colour = wants_colour(sys.stdout)
    for diagnostic in analysis.diagnostics:
        print(render_text(diagnostic, colour), end="\n\n")
    summary = tally(analysis.diagnostics) if analysis.diagnostics else "no problems"
    if analysis.world is not None and not analysis.errors:
        items = counted(len(analysis.world.catalog), analysis.world.domain.noun)
        summary = f"{counted(len(analysis.tasks), 'task')} proved against {items}: {summary}"
    show(summary + (f"; `--fix` mends {fixable:,}" if fixable else ""))

from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.arguments import Sources
from taurec_dsl.cli.output import note, show
from taurec_dsl.model.errors import TaurecError
from taurec_dsl.model.text import counted, join_words


def command(
    suite: Sources,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BUNDLE", help="The folder to write.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if the bundle there is stale.")
    ] = False,
) -> None:
    """Write a bundle, which runs anywhere without the sources."""
    from taurec_dsl.analysis import analyze
    from taurec_dsl.bundle.folder import is_bundle, stale_files, write_bundle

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

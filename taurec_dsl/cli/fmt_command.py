import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.output import note, show, wants_colour
from taurec_dsl.model.text import counted


def command(
    suites: Annotated[
        list[Path], typer.Argument(metavar="SUITE...", help="Folders of .tau files, or such files.")
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if a file would change.")
    ] = False,
) -> None:
    """Lay out sources in the one layout, keeping every comment."""
    from taurec_dsl.authoring.formatting import format_suites
    from taurec_dsl.lint.rendering import render_text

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

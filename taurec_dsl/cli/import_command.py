"""`taurec import`."""

from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.output import note, show
from taurec_dsl.model.text import counted


def command(
    source: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds catalog.json, tasks/*.json and policy.md.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="SUITE", help="The folder for the sources.")
    ],
    force: Annotated[bool, typer.Option("--force", help="Write to a folder with content.")] = False,
) -> None:
    """Turn τ-Rec's files into a suite. Exits with 1 if anything is left out or changes meaning."""
    from taurec_dsl.interop.importing import import_suite

    result = import_suite(source, output, force)
    remarks = {"note": result.notes, "differs": result.differences, "left out": result.left_out}
    for kind, texts in remarks.items():
        for text in texts:
            note(f"{kind}: {text}")
    show(
        f"imported {counted(result.tasks, 'task')} and {counted(result.items, 'item')} to {output}"
    )
    show(f"next: taurec check {output}")
    if not result.faithful:
        raise typer.Exit(1)

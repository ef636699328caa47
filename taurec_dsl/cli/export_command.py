"""`taurec export`."""

from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.arguments import AnySuite
from taurec_dsl.cli.output import note, show
from taurec_dsl.model.text import counted


def command(
    suite: AnySuite,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder for τ-Rec's files.")
    ],
    force: Annotated[bool, typer.Option("--force", help="Write to a folder with content.")] = False,
) -> None:
    """Write a suite in τ-Rec's layout. What its format cannot hold is refused."""
    from taurec_dsl.interop.exporting import export_suite

    result = export_suite(suite, output, force)
    for kind, texts in {"left out": result.left_out, "note": result.notes}.items():
        for text in texts:
            note(f"{kind}: {text}")
    show(
        f"exported {counted(result.tasks, 'task')} and {counted(result.items, 'item')} to {output}"
    )
    show("τ-Rec's search and user differ from ours, so the two runners' scores are not comparable")

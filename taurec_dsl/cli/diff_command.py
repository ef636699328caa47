from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.arguments import TextOrJson
from taurec_dsl.cli.output import show, show_json
from taurec_dsl.model.errors import UsageError


def command(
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
        show(render_diff(changes))
    raise typer.Exit(1 if changes else 0)

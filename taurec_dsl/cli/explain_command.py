from typing import Annotated

import typer

from taurec_dsl.cli.arguments import AnySuite, TextOrJson
from taurec_dsl.cli.output import show, show_json


def command(
    suite: AnySuite,
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")],
    format: TextOrJson = "text",
) -> None:
    """Show how one task narrows the catalog, and how it is won."""
    from taurec_dsl.authoring.explain import Explanation

    explanation = Explanation.of(suite, task)
    if format == "json":
        show_json(explanation.as_json())
    else:
        show(explanation.as_text())
    raise typer.Exit(0 if explanation.sound else 1)

"""`taurec generate`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.arguments import Sources
from taurec_dsl.cli.output import note, show
from taurec_dsl.model.text import counted


def command(
    suite: Sources,
    count: Annotated[int, typer.Option(metavar="N", help="How many tasks to write.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The .tau file to write.")
    ],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same file.")] = 0,
    answers: Annotated[
        str, typer.Option(metavar="RANGE", help="How many answers a task has; 1 for unique.")
    ] = "1..5",
    impossible: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of tasks that have no answer.")
    ] = 0.1,
    families: Annotated[
        bool, typer.Option("--families", help="Matched tasks that differ only in a reveal tag.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file with content.")] = False,
) -> None:
    """Write new tasks for a suite's domain. Exits with 1 if it cannot make them all."""
    from taurec_dsl.authoring.generate.generating import generate
    from taurec_dsl.authoring.generate.plan import Request, parse_answers

    request = Request(count, seed, parse_answers(answers), impossible, families)
    result = generate(suite, output, request, force)
    if result.tasks:
        show(f"wrote {counted(result.tasks, 'task')} to {output}, {result.impossible:,} impossible")
        show(f"next: taurec run {shlex.quote(str(suite if result.inside else output))}")
    if result.shortfalls:
        made = f"only {result.tasks:,}" if result.tasks else "none"
        note(f"error: could make {made} of the {counted(count, 'task')} asked for")
        for shortfall in result.shortfalls:
            note(f"  {shortfall}")
        raise typer.Exit(1)

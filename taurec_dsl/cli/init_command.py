"""`taurec init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from taurec_dsl.cli.output import note, show


def command(
    target: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new suite.")],
    catalog: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your items. Without it, a few are invented."),
    ] = None,
    noun: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="What one item is called; guessed from the file's name."),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that identifies an item.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Write to a folder with content.")] = False,
) -> None:
    """Start a suite: a catalog's domain written out for editing, policies and example tasks."""
    from taurec_dsl.authoring.init.starting import start_suite

    started = start_suite(target, catalog, noun, key, force)
    for text in started.notes:
        note(f"note: {text}")
    suite, more = shlex.quote(str(target)), shlex.quote(str(target / "generated.tau"))
    show(f"started a suite in {target}")
    width = max(map(len, started.files))
    for name, content in started.files.items():
        show(f"  {name:{width}}  {content}")
    show("next: read domain.tau and mend what was guessed wrong, then")
    show(f"  taurec check {suite}")
    if started.most_answers:
        wider = f" --answers 1..{started.most_answers}" if started.most_answers > 5 else ""
        show(f"  taurec generate {suite} --count 60{wider} -o {more}")
    show(f"  taurec run {suite}")

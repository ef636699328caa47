"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

SourcesArgument = Annotated[
    Path, typer.Argument(metavar="SUITE", help="A folder of .tau files, or one such file.")
]
SuiteArgument = Annotated[
    Path,
    typer.Argument(metavar="SUITE", help="A folder of .tau files, one such file, or a bundle."),
]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print it.")]

UserOption = Annotated[str, typer.Option("--user", metavar="U", help="rules, or provider/model.")]
TrialsOption = Annotated[int, typer.Option("--trials", metavar="N", help="Trials of each task.")]
TasksOption = Annotated[
    list[str] | None,
    typer.Option("--tasks", metavar="GLOB", help="Only these tasks. May be repeated."),
]
LabelOption = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="NAME=VALUE",
        help="Only the tasks with this label. May be repeated; one name twice means either.",
    ),
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="S", help="Seeds every random choice.")]
NameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="What reports call the run.")
]

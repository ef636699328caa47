"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Sources = Annotated[
    Path, typer.Argument(metavar="SUITE", help="A folder of .tau files, or one such file.")
]
AnySuite = Annotated[
    Path,
    typer.Argument(metavar="SUITE", help="A folder of .tau files, one such file, or a bundle."),
]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print it.")]

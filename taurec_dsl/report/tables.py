"""Plain tables for a terminal."""

from collections.abc import Collection, Iterable, Sequence
from io import StringIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from taurec_dsl.core.text import printable

WIDTH = 100


def table(
    head: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> str:
    """The columns in `left` hold words; the others hold figures, and are set to the right."""
    grid = Table(box=None, pad_edge=False, show_header=any(head))
    for position, title in enumerate(head):
        justify = "left" if position in left else "right"
        grid.add_column(Text(title), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        grid.add_row(*(Text(_cell(value)) for value in row))
    stream = StringIO()
    Console(file=stream, width=WIDTH - 2, color_system=None).print(grid)
    return "\n".join(f"  {line}".rstrip() for line in stream.getvalue().splitlines())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return (
        "-" if value is None else f"{value:,}" if isinstance(value, int) else printable(str(value))
    )

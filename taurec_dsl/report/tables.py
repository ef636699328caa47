"""Plain tables and wrapped text for a terminal, laid out by Rich."""

from collections.abc import Collection, Iterable, Sequence
from io import StringIO

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from taurec_dsl.core.text import one_line

WIDTH = 100
INDENT = "  "


def table(
    head: Sequence[str],
    rows: Iterable[Sequence[object]],
    left: Collection[int] = (0,),
    titled: bool = False,
) -> str:
    """An indented table. The columns in `left` hold words, and the others figures.

    If `titled`, the first heading stands out as its title, and only the outer columns wrap.
    """
    grid = Table(box=None, pad_edge=False, show_header=False)
    for position in range(len(head)):
        grid.add_column(
            justify="left" if position in left else "right",
            overflow="fold",
            no_wrap=titled and 0 < position < len(head) - 1,
        )
    if any(head):
        # Rich would align its own header to the bottom.
        grid.add_row(*map(Text, map(one_line, head)))
    for row in rows:
        first, *others = (Text(_cell(value)) for value in row)
        grid.add_row(Padding.indent(first, len(INDENT) * titled), *others)
    return "\n".join(_lines(Padding.indent(grid, 0 if titled else len(INDENT)), WIDTH))


def wrapped(text: str, width: int = WIDTH) -> list[str]:
    return _lines(Text(one_line(text), overflow="fold"), width)


def _lines(content: RenderableType, width: int) -> list[str]:
    stream = StringIO()
    console = Console(
        file=stream, width=width, color_system=None, force_jupyter=False, legacy_windows=False
    )
    console.print(content)
    return [line.rstrip() for line in stream.getvalue().splitlines()]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if value is None else one_line(str(value))

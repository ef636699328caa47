"""The report for a terminal: short, plain, and no wider than 100 columns."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from taurec_dsl.core.text import one_line
from taurec_dsl.report.outline import Heading, Paragraph, Table, outline
from taurec_dsl.report.summary import Summary
from taurec_dsl.report.tables import WIDTH

_GUTTER = "  "


def render_text(summary: Summary) -> str:
    """Without a final newline, as `print` takes it."""
    lines: list[str] = []
    after_table = False
    for block in outline(summary, brief=True):
        if after_table or isinstance(block, Table):
            lines.append("")
        after_table = isinstance(block, Table)
        match block:
            case Heading(text) | Paragraph(text, warning=False):
                lines += _wrap(one_line(text), WIDTH)
            case Paragraph(text):
                first, *rest = _wrap(f"warning: {one_line(text)}", WIDTH - len(_GUTTER))
                lines += [first, *(_GUTTER + line for line in rest)]
            case Table():
                lines += _table(block)
    return "\n".join(line.rstrip() for line in lines)


def _table(table: Table) -> Iterator[str]:
    """Nothing is cut: what does not fit its column goes on in the next line."""
    indents = ["", *[_GUTTER] * len(table.rows)]
    rows = [[one_line(cell) for cell in row] for row in (table.head, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    widths[0] = max(cell_len(i + row[0]) for i, row in zip(indents, rows, strict=True))
    while sum(widths) + len(_GUTTER) * (len(widths) - 1) > WIDTH:
        # Only the outer columns hold names and prose.
        widths[max((0, -1), key=lambda column: widths[column])] -= 1
    for indent, row in zip(indents, rows, strict=True):
        room = [widths[0] - len(indent), *widths[1:]]
        for cells in zip_longest(*map(_wrap, row, room), fillvalue=""):
            padded = (_pad(cell, room[i], table.alignment(i)) for i, cell in enumerate(cells))
            yield indent + _GUTTER.join(padded)


def _pad(text: str, width: int, align: str) -> str:
    space = " " * (width - cell_len(text))
    return space + text if align == ">" else text + space


def _wrap(text: str, width: int) -> list[str]:
    """By what a terminal shows, where some characters take two columns."""
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for word in text.split():
        if cell_len(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
        else:
            lines += chop_cells(word, width)
    return [line for line in lines if line]

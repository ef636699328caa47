"""The report for a terminal: short, plain, and no wider than 100 columns."""

from taurec_dsl.core.text import terminal_text
from taurec_dsl.report.outline import Heading, Paragraph, Table, outline
from taurec_dsl.report.summary import Summary
from taurec_dsl.report.tables import INDENT, WIDTH, table, wrapped


def render_text(summary: Summary) -> str:
    """The brief report, without a final newline."""
    lines: list[str] = []
    after_table = False
    for block in outline(summary, brief=True):
        if after_table or isinstance(block, Table):
            lines.append("")
        after_table = isinstance(block, Table)
        match block:
            case Heading(text) | Paragraph(text, warning=False):
                lines += wrapped(text)
            case Paragraph(text):
                first, *rest = wrapped(f"warning: {text}", WIDTH - len(INDENT))
                lines += [first, *(INDENT + line for line in rest)]
            case Table():
                left = [i for i in range(len(block.head)) if block.alignment(i) == "<"]
                lines += table(block.head, block.rows, left, titled=True).split("\n")
    return terminal_text(lines)

"""The whole report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from taurec_dsl.core.text import one_line
from taurec_dsl.report.outline import Heading, Paragraph, Table, outline
from taurec_dsl.report.summary import Summary

# What could start markup, a link, a formula or an emoji. An underscore inside a word cannot.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|#(?!\d)")


def render_markdown(summary: Summary) -> str:
    """The report as Markdown, without a final newline."""
    parts: list[str] = []
    for block in outline(summary, brief=False):
        match block:
            case Heading(text):
                parts.append(f"{'##' if parts else '#'} {_escape(text)}")
            case Paragraph(text, warning):
                parts.append(f"> **Warning:** {_escape(text)}" if warning else _escape(text))
            case Table(head, rows):
                rule = ("--:" if block.alignment(i) == ">" else "---" for i in range(len(head)))
                body = (_row(map(_escape, row)) for row in rows)
                parts.append("\n".join([_row(map(_escape, head)), _row(rule), *body]))
    return "\n\n".join(parts)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text).strip())

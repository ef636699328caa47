"""Rendering a report in the format that is asked for, and printing it."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal, TypeAlias

from taurec_dsl.report.summary import Summary

if TYPE_CHECKING:
    from taurec_dsl.report.gates import Gate

Format: TypeAlias = Literal["text", "json", "markdown", "html", "csv", "junit"]


def render(summary: Summary, format: str, gates: Sequence["Gate"] = ()) -> str:
    if format == "html":
        from taurec_dsl.report.html import render_html

        return render_html(summary)
    if format == "json":
        from taurec_dsl.report.document import report_document

        verdicts = {"gates": list(map(asdict, gates))} if gates else {}
        return json.dumps(report_document(summary) | verdicts, indent=2)
    if format == "csv":
        from taurec_dsl.report.trial_table import render_csv

        return render_csv(summary)
    if format == "junit":
        from taurec_dsl.report.junit import render_junit

        return render_junit(summary)
    if format == "markdown":
        from taurec_dsl.report.markdown import render_markdown

        return render_markdown(summary)
    from taurec_dsl.report.text import render_text

    return render_text(summary)


def print_report(summary: Summary, format: str, gates: Sequence["Gate"] = ()) -> None:
    if format == "text":
        print(render(summary, format))
        return
    # The other formats are files, which must be UTF-8 whatever the terminal's encoding is.
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{render(summary, format, gates)}\n".encode())
    sys.stdout.buffer.flush()

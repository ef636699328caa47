"""Putting a report on standard output or in a file, without harming what it was made from."""

import json
from collections.abc import Sequence
from pathlib import Path

from taurec_dsl.model.errors import UsageError
from taurec_dsl.report.document import report_document
from taurec_dsl.report.markdown import render_markdown
from taurec_dsl.report.summary import Summary
from taurec_dsl.report.text import render_text
from taurec_dsl.storage import write_atomically


def render(summary: Summary, format: str) -> str:
    if format == "json":
        return json.dumps(report_document(summary), indent=2, allow_nan=False)
    return render_markdown(summary) if format == "markdown" else render_text(summary)


def print_report(summary: Summary, format: str) -> None:
    print(render(summary, format))


def save_report(summary: Summary, format: str, file: Path) -> None:
    write_atomically(file, f"{render(summary, format)}\n".encode())


def refuse_overwrite(file: Path, inputs: Sequence[Path], suite: Path | None) -> None:
    if any(file.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise UsageError(f"{file} is among the inputs; choose another path")

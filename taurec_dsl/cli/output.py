"""Printing, with users' text kept as text."""

import json
import os
import sys
from typing import TextIO

from taurec_dsl.core.text import terminal_text


def show(*lines: str) -> None:
    """Print a result, on standard output. A line break within a line is escaped."""
    print(terminal_text(lines))


def note(*lines: str) -> None:
    """Print progress or a remark, on standard error."""
    print(terminal_text(lines), file=sys.stderr)


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

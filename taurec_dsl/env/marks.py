"""Marks, such as `[[ask: runtime]]`, by which an agent says what it means in any language."""

import re
from typing import NamedTuple

ANYTHING = "anything"
"""The name that asks an open question."""

_MARK = re.compile(
    r"\[\[\s*(ask|offer|none)\s*(?:[:：]((?:(?!\[\[).){0,4000}?))?\]\](?!\])", re.I | re.S
)


class Mark(NamedTuple):
    kind: str
    """`ask`, `offer` or `none`."""
    content: str


def marks_in(message: str) -> list[Mark]:
    return [Mark(kind.lower(), content.strip()) for kind, content in _MARK.findall(message)]


def without_marks(message: str) -> str:
    return _MARK.sub(" ", message)

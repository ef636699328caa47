"""Cutting a file into passages of one declaration each, whether or not it parses.

Each passage is parsed alone, so an error cannot spread, and an unchanged one is parsed once.
"""

import re
from collections.abc import Iterator

_TEXT_OR_COMMENT = re.compile(r'"""[\s\S]*?"{3,5}|"(?:[^"\\\n]|\\.)*"?|#[^\n]*')
# No line inside a block looks like this, so it starts a declaration even after a lost `}`.
_HEADER = re.compile(
    r"""(?:domain|tool|policy|persona|task)\s+[\w"][^{]*\{
      | task\s+\S+\s+for\s+\$
      | define\s+\S+\s*=(?!=)
      | include\s+" """,
    re.VERBOSE,
)
_PLACEHOLDER_AT_END = re.compile(r"\$\{\w*\}$")
_CONTINUATION = re.compile(r"(?:says|and|or)\b")


def _hide(match: re.Match[str]) -> str:
    length = len(match[0])
    return " " * length if match[0][0] == "#" else '"' * length


def mask(text: str) -> str:
    """The same length, with comments as spaces and each string as a run of quote marks."""
    return _TEXT_OR_COMMENT.sub(_hide, text)


def split_passages(text: str) -> Iterator[str]:
    """They join up to the whole text. Comments between declarations go with the earlier one."""
    start = offset = brackets = 0
    first_word, ended = "", False
    for line in mask(text).split("\n"):
        if code := line.strip():
            braceless = first_word in ("define", "include")
            if first_word and (
                _HEADER.match(code) or (ended and not (braceless and _CONTINUATION.match(code)))
            ):
                yield text[start:offset]
                start, first_word, brackets = offset, "", 0
            first_word = first_word or code.split(None, 1)[0]
            if first_word in ("define", "include"):
                brackets += sum(map(code.count, "([")) - sum(map(code.count, ")]"))
                ended = brackets <= 0
            else:
                ended = code[-1] == "}" and not _PLACEHOLDER_AT_END.search(code)
        offset += len(line) + 1
    yield text[start:]

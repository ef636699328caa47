"""What is being typed at a place in a text, which need not parse."""

import re
from collections import deque
from dataclasses import dataclass

from taurec_dsl.syntax.keywords import STATEMENT_WORDS
from taurec_dsl.syntax.passages import split_passages

_WORD = r'[^][(){},:=!<>"\#.\s]'
_TOKEN = re.compile(
    rf'''(?P<skipped> \#[^\n]*\Z | """(?![\s\S]*""")[\s\S]* )
       | \#[^\n]* | """[\s\S]*?"{{3,5}} | "(?:[^"\\\n]|\\.)*"
       | (?P<string> "(?:[^"\\\n]|\\.?)*\Z )
       | [=!<>]= | \.\. | [][(){{}},:=<>\n]
       | (?P<word> (?:user|task)\.{_WORD}* | {_WORD}+(?:\.[0-9]+)? )''',
    re.VERBOSE,
)
_REST_OF_WORD = re.compile(f"{_WORD}*")
# Up to a quote that can be a closing one, if the line's other quotes then pair up.
_REST_OF_STRING = re.compile(
    r'(?:(?:[^"\\\n]|\\.)*"(?![^]),#\s])(?=(?:[^"\n#]|"(?:[^"\\\n]|\\.)*")*(?:[#\n]|\Z)))?'
)


@dataclass(frozen=True, slots=True)
class Cursor:
    block: str | None
    """The kind of block that it is in."""
    header: list[str]
    """The tokens of that block's header."""
    previous: list[str]
    """Those of the statement before."""
    words: list[str]
    """Those of this statement, before the one being typed."""
    typed: str
    """That one, up to the cursor. A string has its opening quote."""
    start: int
    end: int
    """What a completion replaces."""


def read_cursor(text: str, offset: int) -> Cursor | None:
    """None in a comment or a long string."""
    passage = deque(split_passages(text[:offset]), maxlen=1)[0]
    header: list[str] = []
    previous: list[str] = []
    words: list[str] = []
    typed, depth = "", 0
    for match in _TOKEN.finditer(passage):
        token = match[0]
        if match["skipped"]:
            return None
        if match.lastgroup and match.end() == len(passage):
            typed = token
        elif token == "{":
            header, previous, words, depth = words or previous, [], [], 0
        elif token == "}":
            header, previous, words, depth = [], [], [], 0
        elif token == "\n":
            in_family = not header and words[-1:] == [","]
            if depth <= 0 and words and not in_family:
                previous, words = previous if words[0] in ("says", "hint") else words, []
        elif token[0] != "#":
            words.append(token)
            depth += (token in "([") - (token in ")]")
    rest = (_REST_OF_STRING if typed.startswith('"') else _REST_OF_WORD).match(text, offset)
    block = header[0] if header and header[0] in STATEMENT_WORDS else None
    end = rest.end() if rest and typed else offset
    return Cursor(block, header, previous, words, typed, offset - len(typed), end)

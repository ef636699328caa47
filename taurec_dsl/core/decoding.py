"""From a file's bytes to its text, for catalogs, sources and τ-Rec's files alike."""

import logging
import re
from functools import cache
from typing import NamedTuple

import chardet

from taurec_dsl.core.text import one_line, quote

# Given more code pages to choose from, chardet misreads files that are in one of these.
_DETECTED = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
)
_SHOWN_EITHER_SIDE = 40
SAVE_AS_UTF_8 = "save it as UTF-8"


class Decoded(NamedTuple):
    text: str
    encoding: str
    doubt: str | None
    """The first accented line as read, if Windows-1252 was guessed: nearly any bytes fit it."""


class Undecodable(Exception):
    def __init__(self, error: UnicodeDecodeError, encoding: str) -> None:
        self.before = unify_newlines(error.object[: error.start].decode(encoding, "replace"))
        """The text up to the fault."""
        name = "Windows-1252" if encoding == "cp1252" else encoding.upper().removesuffix("-SIG")
        self.reason = f"the byte 0x{error.object[error.start]:02X} is not {name} text"
        line = self.before.count("\n") + 1
        super().__init__(f"on line {line}, {self.reason}")


def decode(content: bytes, declared: str | None = None) -> Decoded:
    """The text in the declared encoding, or else in the one detected. Raises Undecodable."""
    encoding = declared or _detected(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise Undecodable(error, encoding) from None
    is_guess = encoding == "cp1252" and not declared
    return Decoded(text, encoding, _first_accented_line(text) if is_guess else None)


def _detected(content: bytes) -> str:
    # In capitals, a first column named BMI or MZ would pass for an image or a program.
    found = chardet.detect(
        content.lower(),
        max_bytes=len(content) or 1,
        include_encodings=_DETECTED,
        compat_names=False,
    )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found


def _first_accented_line(text: str) -> str | None:
    if not (accent := re.search(r"[^\x00-\x7f]", text)):
        return None
    *above, before = unify_newlines(text[: accent.start()]).split("\n")
    after = re.split(r"[\r\n]", text[accent.start() :][:_SHOWN_EITHER_SIDE])[0]
    return f"line {len(above) + 1} reads {quote(before[-_SHOWN_EITHER_SIDE:] + after)}"


@cache  # One command may read a file many times.
def note_doubt(name: str, doubt: str, remedy: str = SAVE_AS_UTF_8) -> None:
    """Say on the logger `taurec`, and so on standard error, that an encoding was guessed."""
    note = f"note: {name} was read as Windows-1252, in which {doubt}. If that is wrong, {remedy}"
    logging.getLogger("taurec").warning(one_line(note))


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

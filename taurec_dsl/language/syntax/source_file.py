"""Reading a `.tau` file however it was saved, and writing it back the same way."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from taurec_dsl.core.files import write_atomically
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import MAX_FILE_BYTES, Passage, Span

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-8"),
)


class UnreadableSource(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: Path
    text: str
    """Its lines end in `\\n`, whatever the file's do."""
    mark: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"

    def rewrite(self, text: str) -> None:
        content = text.replace("\n", self.newline).encode(self.encoding)
        write_atomically(self.path, self.mark + content)


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_source(path: Path, name: str) -> SourceFile:
    """`name` is what diagnostics call the file. Raises `UnreadableSource` or `OSError`."""
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    start = Span(Passage(name, ""), 0, 0)
    if len(content) > MAX_FILE_BYTES:
        message = f"this file is larger than {MAX_FILE_BYTES // 1_000_000} MB"
        raise UnreadableSource(
            Diagnostic("limit", message, start, ("split it into several files",))
        )
    mark, encoding = next(known for known in _MARKS if content.startswith(known[0]))
    content = content[len(mark) :]
    advice = ("save the file as UTF-8",)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        at = len(unify_newlines(content[: error.start].decode(encoding)))
        passage = Passage(name, unify_newlines(content.decode(encoding, errors="replace")))
        message = f"the byte 0x{content[error.start]:02X} is not {encoding.upper()} text"
        raise UnreadableSource(
            Diagnostic("syntax", message, Span(passage, at, at + 1), advice)
        ) from None
    if "\0" in text:
        message = "this file is not UTF-8 text: it has zero bytes"
        raise UnreadableSource(Diagnostic("syntax", message, start, advice))
    newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
    return SourceFile(path, unify_newlines(text), mark, encoding, newline)

"""Reading a `.tau` file however it was saved, and writing it back the same way."""

from dataclasses import dataclass
from pathlib import Path

from taurec_dsl.core.decoding import SAVE_AS_UTF_8, Undecodable, decode, note_doubt, unify_newlines
from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.text import quote
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import MAX_FILE_BYTES, Passage, Span


class UnreadableSource(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: Path
    text: str
    """The text, with lines that end in `\\n` whatever the file's do."""
    mark: str = ""
    """The byte order mark, unless `encoding` writes it itself."""
    encoding: str = "utf-8"
    newline: str = "\n"

    def rewrite(self, text: str) -> None:
        try:
            content = (self.mark + text.replace("\n", self.newline)).encode(self.encoding)
        except UnicodeEncodeError as error:
            lacking = f"its encoding has no {quote(error.object[error.start])}"
            raise UsageError(f"cannot rewrite {self.path}: {lacking}; {SAVE_AS_UTF_8}") from None
        write_atomically(self.path, content)


def read_source(path: Path, name: str) -> SourceFile:
    """Read a source that diagnostics call `name`. Raises `UnreadableSource` or `OSError`."""
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    start = Span(Passage(name, ""), 0, 0)
    if len(content) > MAX_FILE_BYTES:
        message = f"this file is larger than {MAX_FILE_BYTES // 1_000_000} MB"
        raise UnreadableSource(
            Diagnostic("limit", message, start, ("split it into several files",))
        )
    advice = ("save the file as UTF-8",)
    try:
        text, encoding, doubt = decode(content)
    except Undecodable as error:
        at = len(error.before)
        place = Span(Passage(name, error.before + "\ufffd"), at, at + 1)
        raise UnreadableSource(Diagnostic("syntax", error.reason, place, advice)) from None
    if doubt:
        note_doubt(str(path), doubt)
    if "\0" in text:
        message = "this file is not UTF-8 text: it has zero bytes"
        raise UnreadableSource(Diagnostic("syntax", message, start, advice))
    newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
    mark = ""
    if encoding in ("utf-16", "utf-32"):  # These would write in the machine's byte order.
        mark, encoding = "\ufeff", f"{encoding}-{'le' if content[0] == 0xFF else 'be'}"
    return SourceFile(path, unify_newlines(text), mark, encoding, newline)

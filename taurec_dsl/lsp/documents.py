"""An editor's buffers, its way of counting places in them, and each with its suite's analysis.

pygls' own documents also end a line at U+2028 or a form feed, which no editor does.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path

from taurec_dsl.core.decoding import unify_newlines
from taurec_dsl.core.suite import World
from taurec_dsl.language.analysis import Analysis
from taurec_dsl.language.compiler.environment import Declarations
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.tree import Declaration

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Units:
    """What the editor counts a line's characters in."""

    encoding: str = "utf-16"

    def width(self, text: str) -> int:
        codec, size = _CODECS[self.encoding]
        return len(text) if text.isascii() else len(text.encode(codec, "surrogatepass")) // size

    def index(self, line: str, character: int) -> int:
        codec, size = _CODECS[self.encoding]
        start = line.encode(codec, "replace")[: character * size]
        return len(start.decode(codec, "ignore"))

    def position(self, text: str, offset: int, first_line: int = 0) -> types.Position:
        before = text[text.rfind("\n", 0, offset) + 1 : offset]
        return types.Position(first_line + text.count("\n", 0, offset), self.width(before))

    def range(self, span: Span) -> types.Range:
        text, first = span.passage.text, span.passage.first_line - 1
        return types.Range(*(self.position(text, end, first) for end in (span.start, span.end)))


@dataclass(frozen=True)
class Document:
    uri: str
    path: Path
    """The file's path; for a buffer that is no file, one that it might have in the workspace."""
    on_disk: bool
    version: int
    units: Units
    text: str = ""
    """The text, with lines that end in `\\n` whatever the buffer's do."""
    newline: str = "\n"

    @classmethod
    def opened(cls, item: types.TextDocumentItem, units: Units, folder: Path) -> "Document":
        name = to_fs_path(item.uri)
        path = Path(os.path.normpath(name)) if name else folder / quote(item.uri, safe="")[-200:]
        return cls(item.uri, path, bool(name), item.version, units)._with_text(item.text)

    @cached_property
    def real_path(self) -> Path:
        return Path(os.path.realpath(self.path))

    def _with_text(self, text: str) -> "Document":
        return replace(self, text=unify_newlines(text), newline="\r\n" if "\r\n" in text else "\n")

    def edited(self, change: types.TextDocumentContentChangeEvent, version: int) -> "Document":
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return replace(self, version=version)._with_text(change.text)
        start, end = self.offset(change.range.start), self.offset(change.range.end)
        text = self.text[:start] + unify_newlines(change.text) + self.text[end:]
        newline = "\r\n" if "\r\n" in change.text else self.newline
        return replace(self, text=text, version=version, newline=newline)

    def offset(self, position: types.Position) -> int:
        """A position as an offset. One past the end of its line, or of the text, is that end."""
        *above, rest = self.text.split("\n", position.line)
        if len(above) < position.line:
            return len(self.text)
        column = self.units.index(rest.partition("\n")[0], position.character)
        return len(self.text) - len(rest) + column

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(*(self.units.position(self.text, offset) for offset in (start, end)))


@dataclass
class DocumentView:
    document: Document
    open_documents: Mapping[str, Document]
    analysis: Analysis
    world: World | None
    """The last world that compiled, so that fields are known while the domain is half typed."""
    _uris: dict[str, str] = field(default_factory=dict)

    @property
    def declared(self) -> Declarations:
        return self.analysis.compilation.declarations

    def uri_of(self, file: str) -> str:
        """The URI of a file as spans name it."""
        if file not in self._uris:
            documents = (self.document, *self.open_documents.values())
            real = Path(file).resolve()
            opened = next((d.uri for d in documents if d.real_path == real), None)
            self._uris[file] = opened or Path(file).absolute().as_uri()
        return self._uris[file]

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri_of(span.file), self.document.units.range(span))

    def declaration_at(self, position: types.Position) -> tuple[Declaration, int] | None:
        """The declaration at a position, and the position as an offset in its passage."""
        offset = self.document.offset(position)
        for file, passages in self.analysis.compilation.sources.parsed.items():
            if self.uri_of(file) == self.document.uri:
                for parsed in passages:
                    for declaration in parsed.declarations:
                        if holds(declaration.span, offset):
                            return declaration, offset
                    offset -= len(parsed.passage.text)
        return None


def holds(span: Span, offset: int) -> bool:
    """Whether the cursor is in a span, or just after it."""
    return span.start <= offset <= span.end

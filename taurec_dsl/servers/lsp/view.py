"""One document with the analysis of its suite."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types

from taurec_dsl.analysis import Analysis
from taurec_dsl.compiler.declarations import Declarations
from taurec_dsl.model.source import Span
from taurec_dsl.semantics.suite import World
from taurec_dsl.servers.lsp.documents import Document
from taurec_dsl.syntax.tree import Declaration


@dataclass
class View:
    document: Document
    open_documents: Mapping[str, Document]
    analysis: Analysis
    world: World | None
    """The last that could be compiled, so that fields are known while the domain is half typed."""
    _uris: dict[str, str] = field(default_factory=dict)

    @property
    def declared(self) -> Declarations:
        return self.analysis.compilation.declarations

    def uri_of(self, file: str) -> str:
        """Of a file as spans name it."""
        if file not in self._uris:
            documents = (self.document, *self.open_documents.values())
            real = Path(file).resolve()
            opened = next((d.uri for d in documents if d.real_path == real), None)
            self._uris[file] = opened or Path(file).absolute().as_uri()
        return self._uris[file]

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri_of(span.file), self.document.units.range(span))

    def declaration_at(self, position: types.Position) -> tuple[Declaration, int] | None:
        """Also gives the position as an offset in the declaration's passage."""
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
    """A cursor just after the span counts."""
    return span.start <= offset <= span.end

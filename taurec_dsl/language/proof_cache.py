"""Keeps each task passage's proof between commands, so that an edit costs only what it touches.

A proof is used again only if everything that it was made from is the same: the passage, its
persona, every shared declaration, the facts' types, the catalog and the code. With each proof goes
an outline of the passage, which spares parsing it.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from taurec_dsl.core import cache
from taurec_dsl.core.freshness import file_stamp
from taurec_dsl.core.task import Figures
from taurec_dsl.language.compiler.compilation import Compilation, TaskBlock, persona_name
from taurec_dsl.language.diagnostic import Diagnostic, Fix, Label
from taurec_dsl.language.lint.proof import Proof, Verdict
from taurec_dsl.language.source import Passage, Span
from taurec_dsl.language.syntax import tree
from taurec_dsl.language.syntax.grammar import grammar_text
from taurec_dsl.language.syntax.parser import ParsedPassage

# What is said of a task may change when one of these is upgraded.
_LIBRARIES = ("inflection", "lark", "numpy", "rapidfuzz")
_KINDS = {
    kind.__name__: kind
    for kind in (
        *(Proof, Verdict, Figures, Diagnostic, Fix, Label),
        *(tree.Block, tree.Axis, tree.Setting, tree.FactLine),
        *(tree.Name, tree.Atom, tree.ListLiteral, tree.Parameter),
    )
}


class ProofCache:
    """One suite's entry in the cache."""

    def __init__(self, root: Path, catalog: Path | None = None) -> None:
        origins = (spec.origin for spec in map(find_spec, _LIBRARIES) if spec)
        libraries = [file_stamp(Path(origin)) for origin in origins if origin]
        suite = str(root), str(root.absolute()), str(catalog)
        self._key = cache.cache_key("proofs", suite, grammar_text(), sys.version, libraries)
        entry = cache.load(self._key)
        self._records: dict[str, dict[str, list[Any]]] = entry.details if entry else {}
        """By file and a passage's text: its outline, its context's digest and its proof."""
        self.outlines = {
            file: [_outlined(Passage(file, text), record[0]) for text, record in records.items()]
            for file, records in self._records.items()
        }

    def proofs(self, compilation: Compilation) -> dict[TaskBlock, Proof]:
        """The proofs that still hold."""
        return {
            block: _decoded(record[2], passages)
            for block, context, passages in _in_context(compilation)
            if (record := self._record(passages[0], context))
        }

    def store(self, compilation: Compilation, proofs: Mapping[TaskBlock, Proof]) -> None:
        records: dict[str, dict[str, list[Any]]] = {}
        for block, context, passages in _in_context(compilation):
            own = passages[0]
            with suppress(ValueError):  # A proof that points outside its context is not kept.
                records.setdefault(own.file, {})[own.text] = self._record(own, context) or [
                    _encoded(_outline(block.declared), passages),
                    context,
                    _encoded(proofs[block], passages),
                ]
        if records and records != self._records:
            cache.store(self._key, cache.Entry(records, []))

    def _record(self, passage: Passage, context: str) -> list[Any] | None:
        record = self._records.get(passage.file, {}).get(passage.text)
        return record if record and record[1] == context else None


def _in_context(compilation: Compilation) -> Iterator[tuple[TaskBlock, str, list[Passage]]]:
    """Each block that can be kept, the digest of all else that it reads, and its passages."""
    declared, environment = compilation.declarations, compilation.environment
    domain, facts = environment.vocabulary.domain, environment.vocabulary.facts
    if domain is None or domain.catalog.digest is None:
        return
    shared = [declaration.span.passage for declaration in declared.shared]
    everywhere = cache.cache_key(
        [(d.span.passage.text, d.span.start) for d in declared.shared],
        (facts.types, facts.kinds, sorted(facts.excused)),
        (domain.catalog.digest, str(domain.catalog_path), environment.whole),
    )
    contexts = {
        name: (cache.cache_key(everywhere, block.span.passage.text, name), [block.span.passage])
        for name, block in declared.personas.items()
    }
    unknown = cache.cache_key(everywhere, list(contexts))  # Its message suggests another.
    alone = {
        parsed.passage
        for parsed in compilation.sources.passages
        if len(parsed.declarations) == 1 and not parsed.diagnostics
    }
    for block in compilation.blocks:
        if (own := block.declared.span.passage) in alone:
            wanted = persona_name(block.declared)
            context, persona = contexts.get(wanted, (unknown, [])) if wanted else (everywhere, [])
            yield block, context, [own, *persona, *shared]


def _outline(block: tree.Block) -> tree.Block:
    lines = tuple(
        line
        for line in block.lines
        if isinstance(line, tree.FactLine)
        or (isinstance(line, tree.Setting) and line.keyword == "persona")
    )
    return replace(block, lines=lines, is_outline=True)


def _outlined(passage: Passage, outline: Any) -> ParsedPassage:
    return ParsedPassage(passage, (_decoded(outline, [passage]),))


def _encoded(value: Any, passages: Sequence[Passage]) -> Any:
    """A value for JSON. All but a scalar is a list that starts with the name of its type."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Span):
        return ["Span", passages.index(value.passage), value.start, value.end]
    name = type(value).__name__
    if name != "tuple" and name not in _KINDS:
        raise TypeError(f"the cache cannot hold a {name}")
    if not isinstance(value, tuple):
        value = [getattr(value, member) for member in value.__dataclass_fields__]
    return [name, *[_encoded(member, passages) for member in value]]


def _decoded(value: list[Any], passages: Sequence[Passage]) -> Any:
    if (name := value[0]) == "Span":
        return Span(passages[value[1]], value[2], value[3])
    members = [_decoded(m, passages) if type(m) is list else m for m in value[1:]]
    return tuple(members) if name == "tuple" else _KINDS[name](*members)

"""The type of each fact, which is one in the whole suite."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from taurec_dsl.compiler.families import expand_family
from taurec_dsl.compiler.literals import Literals, Type
from taurec_dsl.compiler.reporter import Reporter
from taurec_dsl.model.diagnostic import Label
from taurec_dsl.model.domain import FactKind, FieldType
from taurec_dsl.model.source import Span
from taurec_dsl.syntax.tree import Block, FactLine

USER_ATTRIBUTES = {
    "id": Type("text"),
    "services": Type("text", True),
    "history": Type("text", True),
}


@dataclass(frozen=True)
class Facts:
    types: dict[str, Type] = field(default_factory=dict)
    kinds: tuple[FactKind, ...] = ()
    excused: frozenset[str] = frozenset()
    """Names whose own errors are reported, so that their uses draw no more."""


def _declared(blocks: Iterable[Block]) -> Iterator[tuple[FactLine, Literals]]:
    for block in blocks:
        if lines := [line for line in block.lines if isinstance(line, FactLine)]:
            # The errors in a line are reported when its own block is compiled.
            silent = Reporter()
            for _, bindings in expand_family(block, silent):
                yield from ((line, Literals(silent, bindings)) for line in lines)


def collect_facts(blocks: list[Block], reporter: Reporter) -> Facts:
    types: dict[str, Type] = {}
    places: dict[str, Span] = {}
    called: dict[str, dict[str, None]] = {}
    excused = {
        name
        for block in blocks
        if block.damaged
        for name in _fact_names_in(block.span.passage.text)
    }
    for line, literals in _declared(blocks):
        name, failures = line.name.text, literals.reporter.failures
        if name in USER_ATTRIBUTES:
            continue
        with literals.reporter.recovering():
            _, kind = literals.typed(line.value)
            first = types.setdefault(name, kind)
            if first.many != kind.many or not first.agrees(kind):
                message = f"fact `{name}` is {kind} here, but {first} elsewhere"
                labels = (Label(places[name], str(first), False), Label(line.value.span, str(kind)))
                advice = "a fact has one type in the whole suite"
                reporter.error("type-mismatch", message, line.value.span, advice, labels=labels)
                excused.add(name)
            elif name not in places or not first.kind:
                types[name], places[name] = kind, line.value.span
            words = (
                v for option in line.options if option.keyword == "called" for v in option.values
            )
            called.setdefault(name, {}).update(dict.fromkeys(literals.strings(words, "called")))
        if literals.reporter.failures > failures:
            excused.add(name)
    kinds = tuple(
        FactKind(name, cast(FieldType, "list" if t.many else t.kind), tuple(called.get(name, ())))
        for name, t in types.items()
    )
    return Facts(types, kinds, frozenset(excused))


def _fact_names_in(text: str) -> Iterator[str]:
    """The second word of each line that may have been a `fact` line."""
    for line in text.replace("=", " ").replace(":", " ").split("\n"):
        if len(words := line.split()) > 1 and words[0].lower().startswith("f"):
            yield words[1]

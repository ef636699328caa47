"""Compiles persona lines, in a `persona` block or in a task, and types the suite's facts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.domain import FactKind, is_numbered
from taurec_dsl.core.spelling import MOST_GUESSES, nearest
from taurec_dsl.core.task import DEFAULT_USER_ID, Fact, Persona, Seen
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.values import FieldType
from taurec_dsl.language.compiler.domains import CompiledDomain
from taurec_dsl.language.compiler.literals import Literals, Mention, Text, Type, expand_family
from taurec_dsl.language.compiler.reporter import Reporter
from taurec_dsl.language.diagnostic import Fix, Label
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.tree import Block, FactLine, HistoryLine, Line, Setting

USER_ATTRIBUTES = {
    "id": Type("text"),
    "services": Type("text", True),
    "history": Type("text", True),
}

_MOST_IDS_TO_GUESS_FROM = 20_000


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


@dataclass
class PersonaLines:
    """The kinds of persona line that a block gives, which replace another persona's."""

    texts: dict[str, tuple[Text, ...]] = field(default_factory=dict)
    history: tuple[Seen, ...] | None = None
    facts: dict[str, Fact] = field(default_factory=dict)
    spans: dict[str, Span] = field(default_factory=dict)

    def over(self, base: "PersonaLines") -> "PersonaLines":
        history = base.history if self.history is None else self.history
        return PersonaLines(
            base.texts | self.texts, history, base.facts | self.facts, base.spans | self.spans
        )

    def _values(self, keyword: str) -> tuple[str, ...]:
        return tuple(text.value for text in self.texts.get(keyword, ()))

    def persona(self) -> Persona:
        return Persona(
            about=next(iter(self._values("about")), None),
            likes=self._values("likes"),
            services=self._values("services"),
            history=self.history or (),
            user_id=next(iter(self._values("user_id")), DEFAULT_USER_ID),
            facts=tuple(self.facts.values()),
        )

    def prose(self) -> tuple[Text, ...]:
        return self.texts.get("about", ()) + self.texts.get("likes", ())

    def mentions(self, domain: CompiledDomain | None) -> list[Mention]:
        if domain is None or domain.domain.services is None or "services" not in self.texts:
            return []
        return [Mention(domain.domain.services, self.texts["services"])]


def read_persona_lines(
    lines: Iterable[Line], literals: Literals, domain: CompiledDomain | None
) -> PersonaLines:
    found, reporter = PersonaLines(), literals.reporter
    seen: dict[str, Span] = {}
    for line in lines:
        if isinstance(line, HistoryLine):
            found.spans.setdefault("history", line.span)
            found.history = (*(found.history or ()), *_history(line, literals, domain))
        elif isinstance(line, FactLine):
            with reporter.recovering():
                reporter.once(seen, f"fact `{line.name.text}`", line.name.span)
                found.spans[f"fact {line.name.text}"] = line.span
                found.facts[line.name.text] = _fact(line, literals)
        elif isinstance(line, Setting) and line.keyword in (
            "about",
            "user_id",
            "likes",
            "services",
        ):
            keyword = line.keyword
            found.spans.setdefault(keyword, line.span)
            with reporter.recovering():
                if keyword in ("likes", "services"):
                    texts = literals.texts(line.values, keyword)
                else:
                    reporter.once(seen, f"`{keyword}`", line.span)
                    read = literals.text if keyword == "about" else literals.words
                    texts = (read(line.values[0], keyword),)
                found.texts[keyword] = found.texts.get(keyword, ()) + texts
    return found


def _fact(line: FactLine, literals: Literals) -> Fact:
    name, reporter = line.name.text, literals.reporter
    if name in USER_ATTRIBUTES:
        message = f"`user.{name}` is built in, so a fact cannot have that name"
        raise reporter.error("duplicate-name", message, line.name.span, "rename the fact")
    value, kind = literals.typed(line.value)
    if kind.kind == "text":
        literals.texts([line.value], f"fact {name}")
    says = None
    seen: dict[str, Span] = {}
    for option in line.options:
        reporter.once(seen, f"`{option.keyword}`", option.span)
        if option.keyword == "says":
            says = literals.words(option.values[0], "says").value
        else:
            literals.texts(option.values, "called")
    return Fact(name, value, says)


def _history(line: HistoryLine, literals: Literals, domain: CompiledDomain | None) -> list[Seen]:
    reporter, entries = literals.reporter, []
    if domain is not None and is_numbered(domain.domain):
        _report_no_key("a history", line.span, reporter)
        return []
    for ids, rated in line.entries:
        with reporter.recovering():
            rating: Any = rated and literals.scalar(rated, "number", "rated")
            for item_id in literals.texts([ids], "history"):
                if domain is not None:
                    names_an_item(item_id, "a history", domain, reporter)
                entries.append(Seen(item_id.value, rating))
    return entries


def names_an_item(item_id: Text, taker: str, domain: CompiledDomain, reporter: Reporter) -> bool:
    """Whether an id is one of the catalog's. If not, that is reported."""
    if is_numbered(domain.domain):
        _report_no_key(taker, item_id.span, reporter)
    elif domain.catalog.row_of(item_id.value) is None:
        _report_unknown_item(item_id, domain, reporter)
    else:
        return True
    return False


def _report_no_key(taker: str, span: Span, reporter: Reporter) -> None:
    message = f"the catalog has no key, so {taker} cannot name its items"
    advice = "give the domain a `key` line, with a column that no two items share"
    reporter.error("unknown-item", message, span, advice)


def _report_unknown_item(item_id: Text, domain: CompiledDomain, reporter: Reporter) -> None:
    catalog, fix = domain.catalog, None
    titles, ids = catalog.columns[catalog.title], catalog.columns[catalog.key]
    assert not isinstance(titles, NumericColumn) and not isinstance(ids, NumericColumn)
    codes = titles.codes_by_folded.get(fold(item_id.value), [])
    rows = [int(row) for code in codes for row in (titles.codes == code).nonzero()[0]]
    advice = f"an id is a value of `{catalog.key}`, such as {quote(catalog.id_of(0))}"
    if rows:
        found = quote(catalog.id_of(rows[0]))
        advice = f"{quote(catalog.title_of(rows[0]))} has the id {found}"
        literal = item_id.span.text == quote(item_id.value)
        fix = Fix(f"Write {found}", item_id.span, found, safe=literal and len(rows) == 1)
    elif len(catalog) <= _MOST_IDS_TO_GUESS_FROM and reporter.failures < MOST_GUESSES:
        guess = nearest(item_id.value, ids.vocabulary)
        if guess and guess.certain:
            advice = f"did you mean {quote(guess.name)}?"
    message = f"the catalog has no {domain.domain.noun} with the id {quote(item_id.value)}"
    reporter.error("unknown-item", message, item_id.span, advice, fix=fix)

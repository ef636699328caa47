"""Persona lines, in a `persona` block or in a task."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from taurec_dsl.catalog.columns import NumericColumn
from taurec_dsl.compiler.checked import Mention
from taurec_dsl.compiler.defaults import is_numbered
from taurec_dsl.compiler.domains import CompiledDomain
from taurec_dsl.compiler.facts import USER_ATTRIBUTES
from taurec_dsl.compiler.literals import Literals, Text
from taurec_dsl.model.diagnostic import Fix
from taurec_dsl.model.names import nearest
from taurec_dsl.model.source import Span
from taurec_dsl.model.task import DEFAULT_USER_ID, Fact, Persona, Seen
from taurec_dsl.model.text import fold, quote
from taurec_dsl.syntax.tree import FactLine, HistoryLine, Line, Setting

_MOST_IDS_TO_GUESS_FROM = 20_000


@dataclass
class PersonaLines:
    """Only the kinds of line that are given, so that they can replace another persona's."""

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
        message = "the catalog has no key, so a history cannot name its items"
        advice = "give the domain a `key` line, with a column that no two items share"
        reporter.error("unknown-item", message, line.span, advice)
        return []
    for ids, rated in line.entries:
        with reporter.recovering():
            rating: Any = rated and literals.scalar(rated, "number", "rated")
            for item_id in literals.texts([ids], "history"):
                if domain is not None and domain.catalog.row_of(item_id.value) is None:
                    _report_unknown_item(item_id, domain, literals)
                entries.append(Seen(item_id.value, rating))
    return entries


def _report_unknown_item(item_id: Text, domain: CompiledDomain, literals: Literals) -> None:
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
    elif len(catalog) <= _MOST_IDS_TO_GUESS_FROM:
        guess = nearest(item_id.value, ids.vocabulary)
        if guess and guess.certain:
            advice = f"did you mean {quote(guess.name)}?"
    message = f"the catalog has no {domain.domain.noun} with the id {quote(item_id.value)}"
    literals.reporter.error("unknown-item", message, item_id.span, advice, fix=fix)

"""Checks the names and types in predicates and defines, and lowers them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from taurec_dsl.core import predicate as model
from taurec_dsl.core.operators import CONTAINMENTS, ORDERINGS, Operator
from taurec_dsl.core.predicate import Defined, Predicate
from taurec_dsl.core.text import fold, quote
from taurec_dsl.english.prose import join_words
from taurec_dsl.language.compiler.domains import CompiledDomain
from taurec_dsl.language.compiler.literals import Literals, Mention, Text, Type, field_type
from taurec_dsl.language.compiler.mismatches import Clash, Side, find_clash, meant_by, range_respelt
from taurec_dsl.language.compiler.personas import USER_ATTRIBUTES, Facts
from taurec_dsl.language.compiler.reporter import Rejected, Reporter
from taurec_dsl.language.diagnostic import Fix, Label
from taurec_dsl.language.source import MAX_PREDICATE_DEPTH, MAX_PREDICATE_TESTS, Span
from taurec_dsl.language.syntax import tree


class Lowered(NamedTuple):
    predicate: Predicate
    tests: int = 1
    """The number of tests with defines written out, which is also how `depth` is counted."""
    depth: int = 1


@dataclass
class Vocabulary:
    """The names that a predicate may use."""

    domain: CompiledDomain | None
    """The domain; None if it could not be compiled, and no name is then known to be wrong."""
    facts: Facts
    defines: Mapping[str, Lowered | None] = field(default_factory=dict)
    """The defines by name; None for one that has an error."""


class Lowering:
    def __init__(self, vocabulary: Vocabulary, literals: Literals) -> None:
        self.vocabulary = vocabulary
        self.literals = literals
        self.reporter = literals.reporter
        self.mentions: list[Mention] = []

    def predicate(self, node: tree.Expression) -> Predicate:
        return self.measured(node).predicate

    def measured(self, node: tree.Expression) -> Lowered:
        lowered = self._lower(node)
        if lowered.tests > MAX_PREDICATE_TESTS or lowered.depth > MAX_PREDICATE_DEPTH:
            message = (
                f"with its defines written out, this has more than {MAX_PREDICATE_TESTS:,} tests"
                f" or {MAX_PREDICATE_DEPTH} levels"
            )
            raise self.reporter.error(
                "limit", message, node.span, "simplify it; `in [...]` is one test"
            )
        return lowered

    def _lower(self, node: tree.Expression) -> Lowered:
        if isinstance(node, tree.Comparison):
            return self._comparison(node)
        if isinstance(node, tree.Range):
            return self._range(node)
        if isinstance(node, tree.Negation):
            inner = self._lower(node.inner)
            return Lowered(model.Not(inner.predicate), inner.tests, inner.depth + 1)
        parts = []
        for part in node.parts:
            with self.reporter.recovering():
                parts.append(self._lower(part))
        if len(parts) < len(node.parts):
            raise Rejected
        if len(parts) == 1:
            return parts[0]
        joined = (model.AllOf if node.word == "and" else model.AnyOf)(
            tuple(p.predicate for p in parts)
        )
        return Lowered(joined, sum(p.tests for p in parts), 1 + max(p.depth for p in parts))

    def _comparison(self, node: tree.Comparison) -> Lowered:
        defines = self.vocabulary.defines
        if node.op == "is true" and isinstance(node.left, tree.Name) and node.left.text in defines:
            if (define := defines[node.left.text]) is None:
                raise Rejected
            return define
        left = self.side(node.left)
        right = self.side(node.right, left) if node.right else None
        condition = self._condition(left, node.op, right, node.span)
        if right and node.right:
            self._note_mention(left, node.op, node.right)
            self._note_mention(right, "==", node.left)
        return Lowered(condition)

    def _range(self, node: tree.Range) -> Lowered:
        subject = self.side(node.subject)
        low, high = self.side(node.low, subject), self.side(node.high, subject)
        if clash := find_clash(subject, ">=", low) or find_clash(subject, "<=", high):
            mended = range_respelt(subject, low, high)
            rewrite = mended and f"{subject} {'not in' if node.negated else 'in'} {mended}"
            raise self._mismatch(replace(clash, rewrite=rewrite), node.span)
        ends = model.AllOf(
            (
                self._condition(subject, ">=", low, node.span),
                self._condition(subject, "<=", high, node.span),
            )
        )
        return Lowered(model.Not(ends) if node.negated else ends, 2, 3)

    def _mismatch(self, clash: Clash, span: Span) -> Rejected:
        advice = [f"write `{clash.rewrite}`" if clash.rewrite else "", clash.advice]
        fix = Fix(f"Write {clash.rewrite}", span, clash.rewrite) if clash.rewrite else None
        return self.reporter.error(
            "type-mismatch", clash.message, span, *filter(None, advice), fix=fix
        )

    def _title_for_id(self, left: Side, op: Operator, right: Side | None) -> Clash | None:
        """The clash of seeking a title in a history, which would let every seen item by."""
        compiled, history = self.vocabulary.domain, model.UserRef("history")
        if compiled is None or right is None or compiled.domain.title == compiled.domain.key:
            return None
        key, title = compiled.domain.key, model.FieldRef(compiled.domain.title)
        if {left.operand, right.operand} != {title, history}:
            return None
        rewrite = f"{key} {op} {right}" if left.operand == title else f"{left} {op} {key}"
        return Clash("`user.history` holds ids, not titles", rewrite=rewrite)

    def _condition(
        self, left: Side, op: Operator, right: Side | None, span: Span
    ) -> model.Condition:
        if clash := find_clash(left, op, right) or self._title_for_id(left, op, right):
            raise self._mismatch(clash, span)
        if right and op in ORDERINGS:
            self._check_ranked(left, right, span)
            self._check_ranked(right, left, span)
        return model.Condition(left.operand, op, right.operand if right else None)

    def _check_ranked(self, ordered: Side, bound: Side, span: Span) -> None:
        order = ordered.field.order if ordered.field else ()
        if order and bound.literal is not None:
            value = str(bound.literal)
            if fold(value) not in map(fold, order):
                message = f"{quote(value)} is not in the `order` of `{ordered}`"
                raise self.reporter.mismatch(
                    message, span, f"use {join_words(map(quote, order), 'or')}"
                )

    def _note_mention(self, subject: Side, op: Operator, node: tree.OperandNode) -> None:
        if not subject.field or subject.type.kind != "text" or op in ORDERINGS:
            return
        if not isinstance(node, tree.Name | tree.Reference):
            values = tuple(Text(str(atom.value), atom.span) for atom in self.literals.atoms(node))
            as_words = not subject.type.many and op in CONTAINMENTS
            self.mentions.append(Mention(subject.field.name, values, as_words))

    def side(self, node: tree.OperandNode, compared_with: Side | None = None) -> Side:
        if isinstance(node, tree.Name):
            return self._field(node, compared_with)
        if isinstance(node, tree.Reference):
            return self._reference(node)
        value, kind = self.literals.typed(node)
        return Side(model.Constant(value), kind, node.span)

    def _reference(self, node: tree.Reference) -> Side:
        name, facts = node.name.text, self.vocabulary.facts
        if node.owner == "task":
            if name != "impossible":
                raise self.reporter.unknown("property of a task called", node.name, ["impossible"])
            return Side(model.TaskRef(), Type("bool"), node.span)
        if name in facts.excused:
            raise Rejected
        if (kind := USER_ATTRIBUTES.get(name) or facts.types.get(name)) is None:
            advice = f"give some user a line `fact {name} = …`"
            raise self.reporter.unknown("fact", node.name, [*USER_ATTRIBUTES, *facts.types], advice)
        return Side(model.UserRef(name), kind, node.span)

    def _field(self, name: tree.Name, compared_with: Side | None) -> Side:
        if (compiled := self.vocabulary.domain) is None:
            raise Rejected
        if found := compiled.require_field(name, self.reporter):
            return Side(model.FieldRef(found.name), field_type(found.type), name.span, found)
        if name.text in self.vocabulary.defines:
            message = f"`{name.text}` is a define, which is a whole test and not a value"
            raise self.reporter.mismatch(
                message, name.span, f"write `{name.text}` or `not {name.text}`"
            )
        known = [*compiled.domain.field, *self.vocabulary.defines]
        facts, parameters = self.vocabulary.facts.types, self.literals.bindings
        meant = meant_by(name, compared_with, known, facts, parameters, compiled.catalog)
        if self.reporter.whole and meant:
            message = f"there is no field or define `{name.text}`"
            advice, fix = meant
            raise self.reporter.error("unknown-field", message, name.span, advice, fix=fix)
        advice = "the catalog's key is `" + compiled.domain.key + "`"
        hints = [advice] if name.text == "id" else []
        raise self.reporter.unknown("field or define", name, known, *hints, code="unknown-field")


def flag_names(node: tree.Expression | None) -> Iterator[str]:
    """The names that stand alone as tests, which is how a define is used."""
    if isinstance(node, tree.Junction):
        for part in node.parts:
            yield from flag_names(part)
    elif isinstance(node, tree.Negation):
        yield from flag_names(node.inner)
    elif isinstance(node, tree.Comparison) and isinstance(node.left, tree.Name):
        yield node.left.text


def compile_defines(
    defines: Mapping[str, tree.Define], vocabulary: Vocabulary, reporter: Reporter
) -> list[Mention]:
    """Compile the defines into `vocabulary.defines`, and return the values that they mention."""
    fields = vocabulary.domain.domain.field if vocabulary.domain else {}
    lowered: dict[str, Lowered | None] = dict.fromkeys(defines)
    vocabulary.defines = lowered
    uses = {}
    for name, define in defines.items():
        if name in fields:
            message = f"define `{name}` has the name of a field"
            reporter.error("duplicate-name", message, define.name.span, "rename the define")
        else:
            uses[name] = [used for used in flag_names(define.predicate) if used in defines]
    literals = Literals(reporter)
    lowering = Lowering(vocabulary, literals)
    for name in _in_order(uses, defines, reporter):
        define = defines[name]
        if name in uses and define.predicate is not None:
            with reporter.recovering():
                body = lowering.measured(define.predicate)
                says = literals.words(define.says.values[0], "says").value if define.says else None
                lowered[name] = Lowered(
                    Defined(name, body.predicate, says), body.tests, body.depth + 1
                )
    return lowering.mentions


def _in_order(
    uses: dict[str, list[str]], defines: Mapping[str, tree.Define], reporter: Reporter
) -> list[str]:
    """The defines, each after those it uses. Cycles are reported, and taken out of `uses`."""
    position = {name: index for index, name in enumerate(defines)}
    while True:
        try:
            return list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][:0:-1]
        first = cycle.index(min(cycle, key=position.__getitem__))
        cycle = cycle[first:] + cycle[:first]
        path = " → ".join(f"`{name}`" for name in [*cycle[:8], cycle[0]])
        reporter.error(
            "circular-definition",
            f"`{cycle[0]}` is defined by way of itself: {path}",
            defines[cycle[0]].name.span,
            "write one of them in terms of fields alone",
            labels=tuple(Label(defines[n].name.span, "", n == cycle[0]) for n in cycle[:8]),
        )
        for name in cycle:
            del uses[name]

"""Checks the names and types in a predicate, and lowers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from taurec_dsl.catalog.columns import NumericColumn
from taurec_dsl.compiler.checked import Mention
from taurec_dsl.compiler.domains import CompiledDomain
from taurec_dsl.compiler.facts import USER_ATTRIBUTES, Facts
from taurec_dsl.compiler.literals import Literals, Text, Type, field_type
from taurec_dsl.compiler.operators import Side, find_clash
from taurec_dsl.compiler.reporter import Rejected
from taurec_dsl.model import predicate as model
from taurec_dsl.model.diagnostic import Fix
from taurec_dsl.model.limits import MAX_PREDICATE_DEPTH, MAX_PREDICATE_TESTS
from taurec_dsl.model.names import nearest
from taurec_dsl.model.predicate import ORDERINGS, Operator, Predicate
from taurec_dsl.model.source import Span
from taurec_dsl.model.text import fold, join_words, quote
from taurec_dsl.syntax import tree


class Lowered(NamedTuple):
    predicate: Predicate
    tests: int = 1
    """With defines written out, as is `depth`."""
    depth: int = 1


@dataclass
class Vocabulary:
    """The names that a predicate may use."""

    domain: CompiledDomain | None
    """None if it could not be compiled; no name is then known to be wrong."""
    facts: Facts
    defines: Mapping[str, Lowered | None] = field(default_factory=dict)
    """None for one that has an error."""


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
        ends = model.AllOf(
            (
                self._condition(subject, ">=", low, node.span, whole=False),
                self._condition(subject, "<=", high, node.span, whole=False),
            )
        )
        return Lowered(model.Not(ends) if node.negated else ends, 2, 3)

    def _condition(
        self, left: Side, op: Operator, right: Side | None, span: Span, whole: bool = True
    ) -> model.Condition:
        if clash := find_clash(left, op, right):
            advice = [f"write `{clash.rewrite}`" if clash.rewrite else "", clash.advice]
            fix = Fix(f"Write {clash.rewrite}", span, clash.rewrite) if clash.rewrite else None
            raise self.reporter.error(
                "type-mismatch",
                clash.message,
                span,
                *filter(None, advice),
                fix=fix if whole else None,
            )
        if right and op in ORDERINGS:
            self._check_ranked(left, right, span)
            self._check_ranked(right, left, span)
        return model.Condition(left.operand, op, right.operand if right else None)

    def _check_ranked(self, ordered: Side, bound: Side, span: Span) -> None:
        order = ordered.field.order if ordered.field else ()
        if order and isinstance(bound.operand, model.Constant):
            value = str(bound.operand.value)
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
            as_words = not subject.type.many and op.startswith(("contains", "excludes"))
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
        if self.reporter.whole and (rewrite := self._meant(name, compared_with, known, compiled)):
            message = f"there is no field or define `{name.text}`"
            advice, fix = rewrite
            raise self.reporter.error("unknown-field", message, name.span, advice, fix=fix)
        advice = "the catalog's key is `" + compiled.domain.key + "`"
        hints = [advice] if name.text == "id" else []
        raise self.reporter.unknown("field or define", name, known, *hints, code="unknown-field")

    def _meant(
        self, name: tree.Name, subject: Side | None, known: list[str], compiled: CompiledDomain
    ) -> tuple[str, Fix] | None:
        """For a word that is not a misspelt field, but something else without its marks."""
        word, safe = name.text, False
        guess = nearest(word, known)
        if word in self.literals.bindings:
            lead, text = "a parameter starts with `$`", f"${word}"
        elif word in USER_ATTRIBUTES.keys() - {"id"} or word in self.vocabulary.facts.types:
            lead, text = "that belongs to the user", f"user.{word}"
        elif (
            subject
            and subject.type.kind == "bool"
            and word.lower() in ("true", "false", "yes", "no")
        ):
            lead, text = "there are two truth values", str(word.lower() in ("true", "yes")).lower()
        elif subject and subject.type.kind == "text":
            column = compiled.catalog.columns[subject.field.name] if subject.field else None
            if column is not None and not isinstance(column, NumericColumn):
                safe = fold(word) in column.codes_by_folded
            if guess and not safe:
                return None
            lead, text, safe = "text goes in quotes", quote(word), safe and not guess
        elif word[0].isdigit():
            number = word[: len(word) - len(word.lstrip("0123456789"))]
            lead, text = "a number is written in plain digits, without its unit", number
        else:
            return None
        return f"{lead}: write `{text}`", Fix(f"Write {text}", name.span, text, safe)

"""The normal form of a predicate: `not` pushed down to single tests, and the field on the left.

It is derived and never stored. Whatever evaluates, words, filters or compares predicates reads it.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, assert_never

from taurec_dsl.core.operators import OPERATORS, OPPOSITES
from taurec_dsl.core.predicate import (
    AllOf,
    AnyOf,
    Condition,
    Defined,
    Not,
    Predicate,
    as_field,
    inputs,
    parts,
)


class Leaf(NamedTuple):
    test: Condition
    negated: bool

    @property
    def field(self) -> str | None:
        """The field on the left, unless the right side depends on the item too."""
        return as_field(self.test.left) if len(inputs(self.test).fields) == 1 else None

    @property
    def folded(self) -> Condition | None:
        """The test with its negation in its operator; None if that has no opposite."""
        if not self.negated:
            return self.test
        op = OPPOSITES.get(self.test.op)
        return op and Condition(self.test.left, op, self.test.right)


class Group(NamedTuple):
    needs_all: bool
    parts: "tuple[NormalForm, ...]"
    source: AllOf | AnyOf | Defined
    """What was written, since a range or a define is spoken as a whole. A define has one part."""
    negated: bool
    """Whether the group means the opposite of `source`. Its parts have taken that in."""


NormalForm: TypeAlias = Leaf | Group


def normal_form(predicate: Predicate, negated: bool = False) -> NormalForm:
    """The normal form of a predicate or its negation. De Morgan's laws hold for unknowns too."""
    match predicate:
        case Condition():
            return as_leaf(predicate, negated)
        case Not():
            return normal_form(predicate.negated, not negated)
        case AllOf() | AnyOf() | Defined():
            needs_all = isinstance(predicate, Defined) or isinstance(predicate, AllOf) != negated
            inner = tuple([normal_form(part, negated) for part in parts(predicate)])
            return Group(needs_all, inner, predicate, negated)
        case _:
            assert_never(predicate)


def as_leaf(test: Condition, negated: bool = False) -> Leaf:
    """A test in normal form. A containment keeps its sides, as its mirror depends on types."""
    is_backwards = not as_field(test.left) and as_field(test.right) and not inputs(test).fields[1:]
    if is_backwards and test.right and (mirrored := OPERATORS[test.op].mirrored):
        test = Condition(test.right, mirrored, test.left)
    return Leaf(test, negated)


def leaves(form: NormalForm) -> Iterator[Leaf]:
    if isinstance(form, Leaf):
        yield form
    else:
        for part in form.parts:
            yield from leaves(part)

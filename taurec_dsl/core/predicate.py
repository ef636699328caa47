"""Predicates, after names and types have been checked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from taurec_dsl.core.operators import Operator
from taurec_dsl.core.stored import Stored
from taurec_dsl.core.values import Value


@dataclass(frozen=True, slots=True)
class FieldRef(Stored):
    field: str


@dataclass(frozen=True, slots=True)
class Constant(Stored):
    value: Value


@dataclass(frozen=True, slots=True)
class UserRef(Stored):
    """`user.id`, `user.services`, `user.history` or a fact."""

    user: str


@dataclass(frozen=True, slots=True)
class TaskRef(Stored):
    task: Literal["impossible"] = "impossible"


Operand: TypeAlias = FieldRef | Constant | UserRef | TaskRef


@dataclass(frozen=True, slots=True)
class Condition(Stored):
    """One test. A range is lowered to two of them, and a bare flag to `is true`."""

    left: Operand
    op: Operator
    right: Operand | None = None

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.left,) if self.right is None else (self.left, self.right)


@dataclass(frozen=True, slots=True)
class Not(Stored):
    negated: Predicate


@dataclass(frozen=True, slots=True)
class AllOf(Stored):
    all_of: tuple[Predicate, ...]


@dataclass(frozen=True, slots=True)
class AnyOf(Stored):
    any_of: tuple[Predicate, ...]


@dataclass(frozen=True, slots=True)
class Defined(Stored):
    """A use of a `define`, which keeps its name and its wording."""

    define: str
    body: Predicate
    says: str | None = None


Predicate: TypeAlias = Condition | Not | AllOf | AnyOf | Defined

ALWAYS = AllOf(())
NEVER = AnyOf(())


def parts(predicate: Predicate) -> tuple[Predicate, ...]:
    match predicate:
        case Condition():
            return ()
        case Not():
            return (predicate.negated,)
        case Defined():
            return (predicate.body,)
        case AllOf():
            return predicate.all_of
        case AnyOf():
            return predicate.any_of


def conditions(predicate: Predicate) -> Iterator[Condition]:
    """Every test in a predicate, also inside defines, in source order."""
    if isinstance(predicate, Condition):
        yield predicate
    else:
        for part in parts(predicate):
            yield from conditions(part)


def signed_conditions(
    predicate: Predicate, wanted: bool = True
) -> Iterator[tuple[Condition, bool]]:
    """Every test, with whether it stands under an even number of `not`s."""
    if isinstance(predicate, Condition):
        yield predicate, wanted
    else:
        for part in parts(predicate):
            yield from signed_conditions(part, wanted != isinstance(predicate, Not))


def operands(predicate: Predicate) -> Iterator[Operand]:
    for condition in conditions(predicate):
        yield from condition.operands


def mentioned_fields(predicate: Predicate) -> tuple[str, ...]:
    """The item's fields that a predicate reads, once each, in source order."""
    return tuple(dict.fromkeys(o.field for o in operands(predicate) if isinstance(o, FieldRef)))


def as_range(predicate: Predicate) -> tuple[Operand, Operand, Operand] | None:
    """The subject and both ends, if the predicate is `x in low..high`."""
    match predicate:
        case AllOf((Condition(subject, ">=", low), Condition(same, "<=", high))):
            if subject == same and low is not None and high is not None:
                return subject, low, high
    return None

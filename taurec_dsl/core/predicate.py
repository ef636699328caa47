"""Predicates, after names and types have been checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, assert_never, cast

from taurec_dsl.core.operators import Operator
from taurec_dsl.core.stored import Stored
from taurec_dsl.core.values import Scalar, Value, as_list


@dataclass(frozen=True, slots=True)
class FieldRef(Stored):
    field: str


@dataclass(frozen=True, slots=True)
class Constant(Stored):
    value: Value


@dataclass(frozen=True, slots=True)
class UserRef(Stored):
    """The user's data as an operand: `user.id`, `user.services`, `user.history` or a fact."""

    user: str


@dataclass(frozen=True, slots=True)
class TaskRef(Stored):
    task: Literal["impossible"] = "impossible"


@dataclass(frozen=True, slots=True)
class ItemRef(Stored):
    """Another item's value, as in `item("m06").director`."""

    item: str
    its: str


@dataclass(frozen=True, slots=True)
class Arithmetic(Stored):
    first: Operand
    sign: Literal["+", "-", "*", "/"]
    second: Operand


@dataclass(frozen=True, slots=True)
class NamedNumber(Stored):
    """A use of a `define` that names a number."""

    define: str
    number: Operand
    says: str | None = None


Operand: TypeAlias = FieldRef | Constant | UserRef | TaskRef | ItemRef | Arithmetic | NamedNumber


class _Node:
    """A predicate's memory of what it reads, which is not compared, stored or pickled."""

    @cached_property
    def _inputs(self) -> Inputs:
        tests = conditions(cast(Predicate, self))
        return inputs_of([operand for test in tests for operand in test.operands])


@dataclass(frozen=True, slots=True)
class Condition(Stored, _Node):
    """One test. A range is lowered to two of them, and a bare flag to `is true`."""

    left: Operand
    op: Operator
    right: Operand | None = None

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.left,) if self.right is None else (self.left, self.right)


@dataclass(frozen=True, slots=True)
class Not(Stored, _Node):
    negated: Predicate


@dataclass(frozen=True, slots=True)
class AllOf(Stored, _Node):
    all_of: tuple[Predicate, ...]


@dataclass(frozen=True, slots=True)
class AnyOf(Stored, _Node):
    any_of: tuple[Predicate, ...]


@dataclass(frozen=True, slots=True)
class Defined(Stored, _Node):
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
        case _:
            assert_never(predicate)


def conditions(predicate: Predicate) -> Iterator[Condition]:
    """Every test in a predicate, also inside defines, in source order."""
    if isinstance(predicate, Condition):
        yield predicate
    else:
        for part in parts(predicate):
            yield from conditions(part)


class Inputs(NamedTuple):
    """What some operands are made of, in source order and with repeats."""

    fields: list[str]
    user: list[str]
    """The names after `user.`."""
    task: list[str]
    literals: list[Scalar]
    others: list[ItemRef]


def inputs_of(operands: Iterable[Operand], found: Inputs | None = None) -> Inputs:
    found = found or Inputs([], [], [], [], [])
    for operand in operands:
        match operand:
            case FieldRef():
                found.fields.append(operand.field)
            case Constant():
                found.literals.extend(as_list(operand.value))
            case UserRef():
                found.user.append(operand.user)
            case TaskRef():
                found.task.append(operand.task)
            case ItemRef():
                found.others.append(operand)
            case Arithmetic():
                inputs_of((operand.first, operand.second), found)
            case NamedNumber():
                inputs_of((operand.number,), found)
            case _:
                assert_never(operand)
    return found


def inputs(predicate: Predicate) -> Inputs:
    """What a predicate reads. The lists are kept for the next caller, so never change them."""
    return predicate._inputs


def mentioned_fields(predicate: Predicate) -> tuple[str, ...]:
    """The item's fields that a predicate reads, once each, in source order."""
    return tuple(dict.fromkeys(inputs(predicate).fields))


def is_about_items(predicate: Predicate) -> bool:
    """Whether a predicate means the same for every user, task and stage."""
    read = inputs(predicate)
    return not (read.user or read.task or read.others)


def as_field(operand: Operand | None) -> str | None:
    """The field's name, if the operand is just a field."""
    match operand:
        case FieldRef():
            return operand.field
        case Constant() | UserRef() | TaskRef() | ItemRef() | Arithmetic() | NamedNumber() | None:
            return None
        case _:
            assert_never(operand)


def as_constant(operand: Operand | None) -> Constant | None:
    """The operand, if it is just a value that is written out."""
    match operand:
        case Constant():
            return operand
        case FieldRef() | UserRef() | TaskRef() | ItemRef() | Arithmetic() | NamedNumber() | None:
            return None
        case _:
            assert_never(operand)


def as_range(predicate: Predicate) -> tuple[Operand, Operand, Operand] | None:
    """The subject and both ends, if the predicate is `x in low..high`."""
    match predicate:
        case AllOf((Condition(subject, ">=", low), Condition(same, "<=", high))):
            if subject == same and low is not None and high is not None:
                return subject, low, high
    return None

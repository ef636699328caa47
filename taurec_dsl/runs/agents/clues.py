"""What a cue or a hint tells a listener, and which items that rules out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, cast

from taurec_dsl.core.domain import Domain, Field
from taurec_dsl.core.normal_form import Leaf, leaves, normal_form
from taurec_dsl.core.operators import CONTAINMENTS, NEGATIVE, ORDERINGS, Operator
from taurec_dsl.core.predicate import (
    Arithmetic,
    Condition,
    Constant,
    FieldRef,
    NamedNumber,
    Operand,
    Predicate,
    as_field,
    mentioned_fields,
)
from taurec_dsl.core.values import Collation, Value, as_list
from taurec_dsl.env.search.needs import Item

Direction: TypeAlias = Literal["less", "more"] | None
"""What is better: a lower or a higher value, or a list with fewer or more entries."""


@dataclass(slots=True, eq=False)
class Clue:
    topics: tuple[str, ...]
    directions: dict[Field, Direction]
    """The fields that it is about. Only a hint gives their directions."""
    refused: list[Item] = field(default_factory=list)
    """The items that were turned down with this hint."""

    def rules_out(self, item: Item) -> bool:
        """Whether an item is in no way better than one that was turned down."""
        for bad in self.refused:
            for about, way in self.directions.items():
                name = about.name
                if (
                    name not in item
                    or name not in bad
                    or _is_better(about, way, item[name], bad[name])
                ):
                    break
            else:
                return True
        return False

    def bounds(self) -> Iterator[Predicate]:
        """What follows for certain from the refusals, as something to filter by."""
        if len(self.directions) == 1:
            [(about, way)] = self.directions.items()
            yield from filter(None, (bound(about, way, bad, True) for bad in self.refused))


def unrefuted_by(clues: Iterable[Clue]) -> Callable[[Item], bool]:
    """The test for an item that no refusal so far rules out."""
    if not (telling := [clue for clue in clues if clue.refused]):
        return bool
    return lambda item: not any(clue.rules_out(item) for clue in telling)


def bound(about: Field, way: Direction, item: Item, strictly: bool) -> Predicate | None:
    """The test for being better than an item in one field, or as good."""
    if way is None or about.type == "list" or rank(about, item.get(about.name)) is None:
        return None
    op = {"less": ("<=", "<"), "more": (">=", ">")}[way][strictly]
    return Condition(FieldRef(about.name), cast(Operator, op), Constant(item[about.name]))


def rank(about: Field, value: Value) -> Any:
    """What a value is ordered by; None if it is missing."""
    return Collation(order=about.order).rank(value) if about.order else value


def _is_better(about: Field, way: Direction, value: Value, other: Value) -> bool:
    """Whether a value might pass a test that the other fails."""
    if way is None:
        return value != other
    if about.type == "list" and value is not None and other is not None:
        ours, theirs = set(as_list(value)), set(as_list(other))
        return not (ours <= theirs if way == "more" else ours >= theirs)
    first, second = rank(about, value), rank(about, other)
    if first is None or second is None:
        return first is not None
    return bool(first < second if way == "less" else first > second)


def directions_of(predicate: Predicate, domain: Domain) -> dict[Field, Direction]:
    """A constraint's fields, each with its direction if all of its tests agree on one."""
    ways: dict[str, set[Direction]] = {name: set() for name in mentioned_fields(predicate)}
    for leaf in leaves(normal_form(predicate)):
        for name in mentioned_fields(leaf.test):
            ways[name].add(_direction(leaf, name, domain))
    return {domain.field[n]: found.pop() if len(found) == 1 else None for n, found in ways.items()}


def _direction(leaf: Leaf, name: str, domain: Domain) -> Direction:
    op, right = leaf.test.op, leaf.test.right
    if op in ORDERINGS and right:
        rises = _rises(Arithmetic(leaf.test.left, "-", right), name)
        if len(rises) == 1:
            return "less" if ((op in ("<", "<=")) != leaf.negated) == rises.pop() else "more"
    elif op in CONTAINMENTS and leaf.field and domain.field[leaf.field].type == "list":
        return "less" if (op in NEGATIVE) != leaf.negated else "more"
    return None


def _rises(operand: Operand, name: str) -> set[bool]:
    """For each use of a field, whether the operand rises with it, if no term is below zero."""
    if isinstance(operand, Arithmetic):
        second = {up != (operand.sign in "-/") for up in _rises(operand.second, name)}
        return _rises(operand.first, name) | second
    if isinstance(operand, NamedNumber):
        return _rises(operand.number, name)
    return {True} if as_field(operand) == name else set()

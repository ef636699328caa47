"""Arithmetic on numbers as they are written, so that `0.1 + 0.2 == 0.3`."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.predicate import (
    Arithmetic,
    Constant,
    NamedNumber,
    Operand,
    as_field,
    inputs_of,
)
from taurec_dsl.core.values import Value

Ratio: TypeAlias = tuple[Any, Any]
"""A numerator and a denominator, which is 0 for an unknown: integers, or arrays of them.

A `Fraction` is reduced at every step, which takes ten times as long.
"""


def calculate(operand: Operand, value_of: Callable[[Operand], Value]) -> int | float | None:
    """The exact result, rounded once. A missing term or a division by zero makes it unknown."""
    return rounded(*exactly(operand, lambda term: as_ratio(value_of(term))))


def as_ratio(value: Value) -> Ratio:
    if value is None:
        return 0, 0
    return (value, 1) if type(value) is int else Decimal(repr(value)).as_integer_ratio()


def exactly(operand: Operand, ratio_of: Callable[[Operand], Ratio]) -> Ratio:
    if isinstance(operand, NamedNumber):
        return exactly(operand.number, ratio_of)
    if not isinstance(operand, Arithmetic):
        return ratio_of(operand)
    (a, b), (c, d) = exactly(operand.first, ratio_of), exactly(operand.second, ratio_of)
    if operand.sign == "/":
        return a * d, b * c * (d != 0)
    if operand.sign == "*":
        return a * c, b * d
    return a * d + c * b if operand.sign == "+" else a * d - c * b, b * d


def rounded(numerator: int, denominator: int) -> int | float | None:
    try:
        number = numerator / denominator
    except (ZeroDivisionError, OverflowError):
        return None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def with_terms(operand: Operand, change: Callable[[Operand], Operand]) -> Operand:
    """The same calculation, with its defines written out and each of its terms changed."""
    if isinstance(operand, NamedNumber):
        return with_terms(operand.number, change)
    if isinstance(operand, Arithmetic):
        first, second = with_terms(operand.first, change), with_terms(operand.second, change)
        return Arithmetic(first, operand.sign, second)
    return change(operand)


def resolved(operand: Operand | None, scope: Scope) -> Operand:
    """The operand with all but the item's own fields filled in, so that it can key a cache."""
    if operand is None or not inputs_of([operand]).fields:
        return Constant(scope.value(operand, {}))
    if as_field(operand):
        return operand
    return with_terms(operand, lambda term: resolved(term, scope))


def in_brackets(calculation: Arithmetic, write: Callable[[Operand], str], sign: str) -> str:
    """Both sides as text with a sign between them, bracketed where precedence needs that."""
    is_product = calculation.sign in "*/"
    sides = []
    for is_second, side in enumerate((calculation.first, calculation.second)):
        binds = side.sign in "*/" if isinstance(side, Arithmetic) else None
        is_loose = binds is not None and binds < is_product + is_second
        sides.append(f"({write(side)})" if is_loose else write(side))
    return f" {sign} ".join(sides)

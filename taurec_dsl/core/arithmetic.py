"""Arithmetic on numbers as they are written, so that `0.1 + 0.2 == 0.3`."""

import operator
from collections.abc import Callable
from fractions import Fraction

from taurec_dsl.core.predicate import Arithmetic, NamedNumber, Operand
from taurec_dsl.core.values import Value

_SIGNS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def calculate(operand: Operand, value_of: Callable[[Operand], Value]) -> int | float | None:
    """The exact result, rounded once. A missing term or a division by zero makes it unknown."""
    try:
        result = exactly(operand, value_of)
        number = None if result is None else float(result)
    except OverflowError:
        return None
    return int(number) if number is not None and number % 1 == 0 and abs(number) < 2**53 else number


def exactly(operand: Operand, value_of: Callable[[Operand], Value]) -> Fraction | None:
    if isinstance(operand, NamedNumber):
        return exactly(operand.number, value_of)
    if not isinstance(operand, Arithmetic):
        value = value_of(operand)
        return None if value is None else Fraction(value if type(value) is int else repr(value))
    first, second = exactly(operand.first, value_of), exactly(operand.second, value_of)
    if first is None or second is None or (operand.sign == "/" and not second):
        return None
    return _SIGNS[operand.sign](first, second)


def with_terms(operand: Operand, change: Callable[[Operand], Operand]) -> Operand:
    """The same calculation, with its defines written out and each of its terms changed."""
    if isinstance(operand, NamedNumber):
        return with_terms(operand.number, change)
    if isinstance(operand, Arithmetic):
        first, second = with_terms(operand.first, change), with_terms(operand.second, change)
        return Arithmetic(first, operand.sign, second)
    return change(operand)


def in_brackets(calculation: Arithmetic, write: Callable[[Operand], str], sign: str) -> str:
    """Both sides as text with a sign between them, bracketed where precedence needs that."""
    is_product = calculation.sign in "*/"
    sides = []
    for is_second, side in enumerate((calculation.first, calculation.second)):
        binds = side.sign in "*/" if isinstance(side, Arithmetic) else None
        is_loose = binds is not None and binds < is_product + is_second
        sides.append(f"({write(side)})" if is_loose else write(side))
    return f" {sign} ".join(sides)

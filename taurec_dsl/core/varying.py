"""The tests that are not one field against one value: calculations, and fields against fields."""

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import Flags
from taurec_dsl.core.engine import Engine
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import COMPARISONS, ORDERINGS, Operator, holds
from taurec_dsl.core.predicate import Operand, as_constant, as_field
from taurec_dsl.core.values import Collation, Value


def compared(
    engine: Engine, left: Operand, op: Operator, right: Operand, collation: Collation
) -> tuple[Flags, Flags]:
    """The rows of which a test is true, and false. Its sides read the item's own fields alone."""
    if op in ORDERINGS:
        first, second = _numbers(engine, left), _numbers(engine, right)
        if first is not None and second is not None:
            true = COMPARISONS[op](first, second)
            return true, ~(true | np.isnan(first) | np.isnan(second))
    sides = zip(_cells(engine, left), _cells(engine, right), strict=True)
    results = [holds(op, a, b, collation) for a, b in sides]
    true, false = (np.array([r is b for r in results], dtype=np.bool_) for b in (True, False))
    return true, false


def _numbers(engine: Engine, side: Operand) -> NDArray[np.float64] | float | None:
    """A side as floats, if it is a number that they hold exactly."""
    if constant := as_constant(side):
        value = constant.value
        return float(value) if isinstance(value, int | float) and abs(value) < 2**53 else None
    if (name := as_field(side)) and engine.domain.field[name].type != "number":
        return None
    return engine.ranks(side, Scope(engine.domain))


def _cells(engine: Engine, side: Operand) -> list[Value]:
    catalog = engine.catalog
    if constant := as_constant(side):
        return [constant.value] * len(catalog)
    if field := as_field(side):
        return list(map(catalog.columns[field].value, range(len(catalog))))
    numbers = engine.ranks(side, Scope(engine.domain)).tolist()
    return [None if number != number else number for number in numbers]

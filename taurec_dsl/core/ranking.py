"""The order of a catalog's items by a field or a calculation."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.arithmetic import Ratio, as_ratio, exactly, rounded
from taurec_dsl.core.catalog import Catalog, NumericColumn
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.engine import Engine, ItemSet
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.predicate import Operand, as_field, inputs_of
from taurec_dsl.core.task import Best
from taurec_dsl.core.values import Collation, Value


def ranks_of(operand: Operand, catalog: Catalog, domain: Domain) -> NDArray[np.float64]:
    """Each item's number, for an operand that reads fields alone. Plain text goes by alphabet."""
    if name := as_field(operand):
        column, order = catalog.columns[name], domain.field[name].order
        if isinstance(column, NumericColumn):
            return column.numbers
        if order:
            places = [Collation(order=order).rank(text) for text in column.vocabulary]
        else:
            alphabet = {text: place for place, text in enumerate(sorted({*column.folded}))}
            places = [alphabet[text] for text in column.folded]
        return np.array([*places, None], dtype=np.float64)[column.codes]
    return _calculated(operand, catalog, domain)


def _calculated(operand: Operand, catalog: Catalog, domain: Domain) -> NDArray[np.float64]:
    # Exact arithmetic is slow, so each combination of values is worked out once.
    combination, fields = np.zeros(len(catalog), dtype=np.int64), {}
    for field in dict.fromkeys(inputs_of([operand]).fields):
        column = catalog.columns[field]
        assert isinstance(column, NumericColumn)
        values, codes = np.unique(column.numbers, return_inverse=True)
        fields[field] = _ratios(map(column.decode, values.tolist())), codes
        combination = np.unique(combination * len(catalog) + codes, return_inverse=True)[1]
    rows, scope = np.unique(combination, return_index=True)[1], Scope(domain)

    def ratio_of(term: Operand) -> Ratio:
        if name := as_field(term):
            ratios, codes = fields[name]
            chosen = ratios[codes[rows]]
        else:
            chosen = _ratios([scope.value(term, {})]).repeat(len(rows), axis=0)
        return chosen[:, 0], chosen[:, 1]

    results = list(map(rounded, *exactly(operand, ratio_of)))
    return np.array(results, dtype=np.float64)[combination]


def _ratios(values: Iterable[Value]) -> NDArray[np.object_]:
    """A numerator and a denominator for each value, in Python's integers, which cannot overflow."""
    return np.array(list(map(as_ratio, values)), dtype=object).reshape(-1, 2)


def shortfalls(engine: Engine, wish: Best, scope: Scope) -> NDArray[np.float64]:
    """Each item's number under a best-of wish, such that the lowest is the best."""
    return engine.ranks(wish.of, scope) * (-1 if wish.highest else 1)


def in_order(items: ItemSet, numbers: NDArray[np.float64], limit: int | None = None) -> list[int]:
    """The rows from the lowest number up, ties in catalog order, and missing values last."""
    rows = items.rows()
    ordered: list[int] = rows[np.argsort(numbers[rows], kind="stable")[:limit]].tolist()
    return ordered


def as_good_as_best(items: ItemSet, numbers: NDArray[np.float64]) -> ItemSet:
    """The catalog's items that are no worse than the best of these; none if no value is known."""
    known = numbers[items.rows()]
    return ItemSet.from_flags(numbers <= np.fmin.reduce(known, initial=np.nan))

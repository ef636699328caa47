"""What a predicate means for a whole catalog: one cached pair of bit sets for each test."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import and_, or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import Catalog, Flags, ListColumn, NumericColumn, TextColumn, as_number
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.evaluate import Scope, collation_of
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import (
    COMPARISONS,
    CONTAINMENTS,
    EMPTINESS,
    NEGATIVE,
    ORDERINGS,
    Operator,
    holds,
)
from taurec_dsl.core.predicate import Operand, Predicate, inputs
from taurec_dsl.core.text import fold, has_words
from taurec_dsl.core.values import Collation, Scalar, Value, as_list, is_missing

_CACHE_BYTES = 400_000_000
_CACHED_RANKS = 1_000_000  # Numbers, over all the columns of ranks that are kept.


class ItemSet:
    """An immutable set of a catalog's rows, as bits. Those past the last row are always 0."""

    __slots__ = ("_count", "_words", "size")

    def __init__(self, words: NDArray[np.uint64], size: int) -> None:
        self._words = words
        self._count = -1
        self.size = size
        """The number of rows in the catalog."""

    @classmethod
    def from_flags(cls, flags: Flags) -> "ItemSet":
        packed = np.zeros(-(-len(flags) // 64) * 8, dtype=np.uint8)
        bits = np.packbits(flags, bitorder="little")
        packed[: len(bits)] = bits
        return cls(packed.view("<u8"), len(flags))

    @classmethod
    def from_rows(cls, rows: Iterable[int], size: int) -> "ItemSet":
        words = np.zeros(-(-size // 64), dtype="<u8")
        for row in rows:
            words[row >> 6] |= np.uint64(1 << (row & 63))
        return cls(words, size)

    def __and__(self, other: "ItemSet") -> "ItemSet":
        return ItemSet(self._words & other._words, self.size)

    def __or__(self, other: "ItemSet") -> "ItemSet":
        return ItemSet(self._words | other._words, self.size)

    def __sub__(self, other: "ItemSet") -> "ItemSet":
        return ItemSet(self._words & ~other._words, self.size)

    def __len__(self) -> int:
        if self._count < 0:
            self._count = int(np.add.reduce(np.bitwise_count(self._words), dtype=np.uint32))
        return self._count

    def __bool__(self) -> bool:
        return self._count > 0 if self._count >= 0 else bool(np.count_nonzero(self._words))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ItemSet) and self._words.tobytes() == other._words.tobytes()

    def __contains__(self, row: int) -> bool:
        return bool(int(self._words[row >> 6]) >> (row & 63) & 1)

    def rows(self) -> NDArray[np.intp]:
        """The rows in the set, in catalog order."""
        bits = np.unpackbits(self._words.view(np.uint8), bitorder="little")
        return np.flatnonzero(bits.view(np.bool_))

    def first(self, limit: int) -> list[int]:
        """The first rows, without unpacking the rest."""
        found: list[int] = []
        for index in np.flatnonzero(self._words != 0)[:limit].tolist():
            word = int(self._words[index])
            while word and len(found) < limit:
                found.append(index * 64 + (word & -word).bit_length() - 1)
                word &= word - 1
        return found


class _Outcome(NamedTuple):
    """The items of which a test is true and false. It is unknown of the rest."""

    true: ItemSet
    false: ItemSet

    def negated(self) -> "_Outcome":
        return _Outcome(self.false, self.true)


class Engine:
    def __init__(self, domain: Domain, catalog: Catalog) -> None:
        self.domain = domain
        self.catalog = catalog
        self.everything = ItemSet.from_flags(np.ones(len(catalog), dtype=np.bool_))
        self.nothing = self.everything - self.everything
        # Three caches share the budget, and an entry holds up to two sets.
        entries = min(20_000, max(64, _CACHE_BYTES // (len(catalog) * 3 // 4 + 1)))
        self._against_value = lru_cache(entries)(self._compute_against_value)
        self._with_text = lru_cache(entries)(self._compute_with_text)
        self._by_row = lru_cache(entries)(self._compute_by_row)
        self._present = lru_cache(None)(self._compute_present)
        self._ranks = lru_cache(max(32, _CACHED_RANKS // (len(catalog) + 100)))(self._compute_ranks)

    def passing(self, predicate: Predicate, scope: Scope) -> ItemSet:
        """The items of which the predicate is true."""
        return self._where(normal_form(predicate), scope)

    def failing(self, predicate: Predicate, scope: Scope) -> ItemSet:
        """The items of which the predicate is false, as opposed to unknown."""
        return self._where(normal_form(predicate, negated=True), scope)

    def ranks(self, operand: Operand, scope: Scope) -> NDArray[np.float64]:
        """What each item is ordered by, from the lowest up. NaN is a missing value."""
        from taurec_dsl.core.arithmetic import resolved

        return self._ranks(resolved(operand, scope))

    def intersection(self, sets: Iterable[ItemSet]) -> ItemSet:
        narrowing = [items for items in sets if items is not self.everything]
        return reduce(and_, narrowing) if narrowing else self.everything

    def _union(self, sets: Iterable[ItemSet]) -> ItemSet:
        widening = [items for items in sets if items is not self.nothing]
        if any(items is self.everything for items in widening):
            return self.everything
        return reduce(or_, widening) if widening else self.nothing

    def _where(self, form: NormalForm, scope: Scope) -> ItemSet:
        if isinstance(form, Leaf):
            outcome = self._outcome(form, scope)
            return outcome.false if form.negated else outcome.true
        sets = [self._where(part, scope) for part in form.parts]
        return self.intersection(sets) if form.needs_all else self._union(sets)

    def _outcome(self, leaf: Leaf, scope: Scope) -> _Outcome:
        left, op, right = leaf.test.left, leaf.test.op, leaf.test.right
        collation = collation_of(leaf.test, self.domain)
        if field := leaf.field:
            # Each user has ids of their own, which would crowd the shared sets out of the cache.
            is_key = field == self.domain.key
            compute = self._compute_against_value if is_key else self._against_value
            return compute(field, op, scope.value(right, {}), collation)
        if inputs(leaf.test).fields:
            from taurec_dsl.core.arithmetic import resolved

            return self._by_row(resolved(left, scope), op, resolved(right, scope), collation)
        result = holds(op, scope.value(left, {}), scope.value(right, {}), collation)
        return _Outcome(
            self.everything if result is True else self.nothing,
            self.everything if result is False else self.nothing,
        )

    def _compute_present(self, field: str) -> ItemSet:
        return ItemSet.from_flags(self.catalog.columns[field].present())

    def _compute_against_value(
        self, field: str, op: Operator, value: Value, collation: Collation
    ) -> _Outcome:
        column, present = self.catalog.columns[field], self._present(field)
        if op in EMPTINESS:
            if isinstance(column, ListColumn):
                present = ItemSet.from_flags(np.diff(column.offsets) > 0)
            filled = _Outcome(present, self.everything - present)
            return filled.negated() if op == "is empty" else filled
        if op == "is true":
            op, value = "==", True
        if is_missing(value):
            return _Outcome(self.nothing, self.nothing)
        values = as_list(value)
        if isinstance(column, NumericColumn):
            numbers = [as_number(entry) for entry in values]
            if op in ORDERINGS:
                found = ItemSet.from_flags(COMPARISONS[op](column.numbers, numbers[0]))
            else:
                found = ItemSet.from_flags(np.isin(column.numbers, numbers))
        elif op in ORDERINGS:
            results = [holds(op, text, value, collation) for text in column.vocabulary]
            true, false = (column.rows_with(_flags(r is b for r in results)) for b in (True, False))
            return _Outcome(ItemSet.from_flags(true), ItemSet.from_flags(false))
        else:
            as_words = isinstance(column, TextColumn) and op in CONTAINMENTS
            if field == self.domain.key and not as_words:
                rows = (self.catalog.row_of(str(entry)) for entry in values)
                found = ItemSet.from_rows((r for r in rows if r is not None), len(self.catalog))
            else:
                sets = [self._with_text(field, text, collation.exact, as_words) for text in values]
                all_of = op == "contains all"
                found = self.intersection([present, *sets]) if all_of else self._union(sets)
        outcome = _Outcome(found, present - found)
        return outcome.negated() if op in NEGATIVE else outcome

    def _compute_with_text(self, field: str, value: Scalar, exact: bool, as_words: bool) -> ItemSet:
        column = self.catalog.columns[field]
        assert not isinstance(column, NumericColumn)
        wanted = str(value) if exact else fold(str(value))
        if not (as_words or exact):
            codes = column.codes_by_folded.get(wanted, [])
            return ItemSet.from_flags(column.rows_with_codes(codes))
        texts = column.vocabulary if exact else column.folded
        chosen = _flags(has_words(t, wanted) if as_words else t == wanted for t in texts)
        return ItemSet.from_flags(column.rows_with(chosen))

    def _compute_by_row(
        self, left: Operand, op: Operator, right: Operand, collation: Collation
    ) -> _Outcome:
        """The outcome of a rare form, such as one field against another."""
        from taurec_dsl.core.varying import compared

        true, false = compared(self, left, op, right, collation)
        return _Outcome(ItemSet.from_flags(true), ItemSet.from_flags(false))

    def _compute_ranks(self, operand: Operand) -> NDArray[np.float64]:
        from taurec_dsl.core.ranking import ranks_of

        return ranks_of(operand, self.catalog, self.domain)


def _flags(values: Iterable[bool]) -> Flags:
    return np.fromiter(values, dtype=np.bool_)

"""Sets of a catalog's rows, as packed bits."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.catalog.columns import Flags


class ItemSet:
    """Immutable. The bits past the last row are always 0."""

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
            self._count = int(np.bitwise_count(self._words).sum(dtype=np.uint32))
        return self._count

    def __bool__(self) -> bool:
        return self._count > 0 if self._count >= 0 else bool(np.count_nonzero(self._words))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ItemSet) and bool((self._words == other._words).all())

    def __contains__(self, row: int) -> bool:
        return bool(int(self._words[row >> 6]) >> (row & 63) & 1)

    def rows(self) -> NDArray[np.intp]:
        """In catalog order."""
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

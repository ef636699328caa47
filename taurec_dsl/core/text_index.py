"""Finding texts among very many, without holding them all in memory."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.search import CACHE_FROM_ITEMS

_NUMBER_BITS = 31


class TextIndex:
    """Numbers, such as rows, by the checksums of their texts."""

    def __init__(self, catalog: Catalog, name: str, entries: Iterable[tuple[str, int]]) -> None:
        """`entries` must follow from the catalog and `name`. A cached index leaves them unread."""
        if catalog.digest is None or len(catalog) < CACHE_FROM_ITEMS:
            self._entries = _packed(entries).data
            return
        from taurec_dsl.core import cache

        key = cache.cache_key("texts", catalog.digest, catalog.key, catalog.title, name)
        if (entry := cache.load(key)) is None:
            cache.store(key, entry := cache.Entry(None, [_packed(entries)]))
        self._entries = entry.arrays[0].data

    def candidates(self, text: str) -> list[int]:
        """A text's numbers, from the lowest up. Others may share its checksum, so check each."""
        least = _entry(text, 0)
        start = bisect_left(self._entries, least)
        end = bisect_left(self._entries, least + (1 << _NUMBER_BITS), start)
        return [entry - least for entry in self._entries[start:end]]


def _entry(text: str, number: int) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass")) << _NUMBER_BITS | number


def _packed(entries: Iterable[tuple[str, int]]) -> NDArray[np.int64]:
    return np.unique(np.fromiter(starmap(_entry, entries), dtype=np.int64))

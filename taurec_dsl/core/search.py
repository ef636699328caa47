"""BM25 over a catalog's text, with Lucene's weights."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.core.catalog import Catalog, Column, ListColumn, NumericColumn, run_positions
from taurec_dsl.core.text import fold, is_unspaced

K1, B = 1.5, 0.75
CACHE_FROM_ITEMS = 2_000
# Unicode does not decompose these, but people type them without the stroke.
_PLAIN_LETTERS = dict(zip("øłđðħıæœþ", [*"olddhi", "ae", "oe", "th"], strict=True))
_TEXTS_AT_ONCE = 20_000
_END_OF_TEXT = "\0"


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        # The bars keep a space from being folded away.
        decomposed = unicodedata.normalize("NFKD", fold(f"|{chr(code)}|")[1:-1])
        is_symbol = unicodedata.category(chr(code)).startswith("S")
        self[code] = " " if is_symbol else "".join(map(_fold_character, decomposed))
        return self[code]


def _fold_character(character: str) -> str:
    if "\u0300" <= character <= "\u036f":
        return ""
    if is_unspaced(character) and character.isalnum():
        return f" {character} "
    if character.isalnum() or unicodedata.category(character).startswith("M"):
        return _PLAIN_LETTERS.get(character, character)
    return " "


_FOLDING = _Folding()


def words(text: str) -> list[str]:
    """A text's words: split on punctuation, and folded for case and accents."""
    return text.translate(_FOLDING).split()


class _Postings(NamedTuple):
    """The inverted index: word `w` adds `weights[i]` to `rows[i]`, for `i` in its range.

    That range is from `starts[w]` up to `starts[w + 1]`.
    """

    words: dict[str, int]
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    weights: NDArray[np.float32]


class SearchIndex:
    """A catalog's BM25 index, which is built at the first search."""

    def __init__(self, catalog: Catalog, fields: Sequence[str]) -> None:
        self._catalog = catalog
        self._fields = tuple(dict.fromkeys(fields))

    def search(self, query: str, limit: int = 20) -> list[int]:
        """The best rows first, ties in catalog order, and none that lacks every word."""
        scores = self.scores(query)
        rows = np.flatnonzero(scores > 0)
        if len(rows) > limit > 0:
            found = scores[rows]
            rows = rows[found >= np.partition(found, -limit)[-limit]]
        best: list[int] = rows[np.argsort(-scores[rows], kind="stable")[: max(limit, 0)]].tolist()
        return best

    def scores(self, query: str) -> NDArray[np.float64]:
        postings = self._postings
        scores = np.zeros(len(self._catalog))
        for word in words(query):
            if (number := postings.words.get(word)) is not None:
                span = slice(postings.starts[number], postings.starts[number + 1])
                scores[postings.rows[span]] += postings.weights[span]
        return scores

    @cached_property
    def _postings(self) -> _Postings:
        columns = [self._catalog.columns[name] for name in self._fields]
        if self._catalog.digest is None or len(self._catalog) < CACHE_FROM_ITEMS:
            return _build(columns, len(self._catalog))
        from taurec_dsl.core import cache

        key = cache.cache_key("search", self._catalog.digest, self._fields)
        if entry := cache.load(key):
            known = cache.PackedTexts(*entry.arrays[:2])
            return _Postings(dict(zip(known, count())), *entry.arrays[2:])
        postings = _build(columns, len(self._catalog))
        cache.store(
            key, cache.Entry(None, [*cache.pack_texts(list(postings.words)), *postings[1:]])
        )
        return postings


def _build(columns: list[Column], size: int) -> _Postings:
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {_END_OF_TEXT: 0})
    pairs = [np.zeros(0, dtype=np.int64)]
    lengths = np.zeros(size)
    for column in columns:
        texts, codes, rows = _entries(column)
        text_words, starts = _number_words(texts, numbers)
        counts = (np.diff(starts) - 1)[codes]
        lengths += np.bincount(rows, weights=counts, minlength=size)
        positions = run_positions(starts[codes], counts)
        pairs.append(text_words[positions].astype(np.int64) * size + np.repeat(rows, counts))
    distinct, frequencies = np.unique(np.concatenate(pairs), return_counts=True)
    word_starts = np.searchsorted(distinct, np.arange(len(numbers) + 1) * size)
    word_rows = (distinct % max(size, 1)).astype(np.int32)
    having = np.diff(word_starts)
    rarity = np.log1p((size - having + 0.5) / (having + 0.5))
    damping = K1 * (1 - B + B * lengths * size / max(lengths.sum(), 1))
    weights = np.repeat(rarity, having) * frequencies / (frequencies + damping[word_rows])
    return _Postings(dict(numbers), word_starts, word_rows, weights.astype(np.float32))


def _entries(column: Column) -> tuple[Sequence[str], NDArray[np.integer], NDArray[np.integer]]:
    """The column's distinct texts, and for each use of one, its position there and its row."""
    if isinstance(column, ListColumn):
        return column.vocabulary, column.codes, column.entry_rows
    rows = np.flatnonzero(column.present())
    if isinstance(column, NumericColumn):
        distinct, codes = np.unique(column.numbers[rows], return_inverse=True)
        return [str(column.decode(number)) for number in distinct.tolist()], codes, rows
    return column.vocabulary, column.codes[rows], rows


def _number_words(
    texts: Sequence[str], numbers: defaultdict[str, int]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Every text's words as numbers, each text closed by a 0, and where each text starts."""
    texts = list(texts)
    parts = [np.zeros(0, dtype=np.int32)]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        folded = [text.translate(_FOLDING) for text in texts[start : start + _TEXTS_AT_ONCE]]
        found = f" {_END_OF_TEXT} ".join([*folded, ""]).split()
        parts.append(np.fromiter(map(numbers.__getitem__, found), np.int32, len(found)))
    numbered = np.concatenate(parts)
    return numbered, np.append(0, np.flatnonzero(numbered == 0) + 1)

"""The little English that reading a message takes: words, stems and the words of no topic."""

import re
from functools import lru_cache
from typing import NamedTuple

from taurec_dsl.core.text import UNSPACED
from taurec_dsl.english.data import understood

ITEM = "ITEMNAME"
"""Stands for an item's title or id, so that its words are not taken for a question's."""

COMMON_WORDS = frozenset(understood()["common_words"])

_WORD = re.compile(rf"(?=\w)[{UNSPACED}]|[^\W_{UNSPACED}]+|&")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|(?<!e)ed)$")


class Token(NamedTuple):
    word: str
    """Folded for case and accents."""
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    return [Token(_folded(match[0]), *match.span()) for match in _WORD.finditer(text)]


def _folded(word: str) -> str:
    if word == "&":
        return "and"
    if word.isascii():
        return word.lower()
    from taurec_dsl.core.search import words

    return "".join(words(word))


@lru_cache(20_000)
def stem(word: str) -> str:
    """A word's stem, which is the same for a noun and its plural, and for a verb's forms."""
    if len(word) > 4 and word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    word = _SUFFIX.sub("", word)
    if len(word) > 3:
        word = re.sub(r"ie$", "y", word).removesuffix("e")
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def stems(text: str) -> tuple[str, ...]:
    return tuple(stem(token.word) for token in tokens(text))

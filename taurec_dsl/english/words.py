"""The little English that reading a message takes: words, stems and the words of no topic."""

import re
from functools import lru_cache
from typing import NamedTuple

from taurec_dsl.core.search import words

ITEM = "ITEMNAME"
"""Stands for an item's title or id, so that its words are not taken for a question's."""

_COMMON = """
a about above after again all also am an and another any anything are as at be because been before
being below best between both but by can could d did do does doing don else even ever few fine for
from get go going good got great had has have he hello her here hers hi him his how i if in into is
it its just know let like ll look looking m may maybe me might mind more most much must my need next
no none nor not nothing now of off ok okay on once one only or other others our out over own per
perfect perhaps please prefer re right s same shall she should so some something sorry still such
sure t tell than thank thanks that the their them then there these they thing things this those
through to today tonight too under until up us ve very want was we well were what when where whether
which while who whom why will with would yes yet you your
"""
COMMON_WORDS = frozenset(_COMMON.split())

# Chinese and Japanese put no spaces between words.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+|&")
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
    return word.lower() if word.isascii() else "".join(words(word))


@lru_cache(20_000)
def stem(word: str) -> str:
    """The same for a noun and its plural, and for a verb's forms."""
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

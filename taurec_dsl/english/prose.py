"""Plurals, articles, counts and lists, for any message."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import inflection

from taurec_dsl.english.data import guesses, understood


@lru_cache(4096)
def plural(noun: str) -> str:
    for suffix, ending in understood()["regular_plurals"].items():
        if re.search(f"(?:{ending})$", noun, re.IGNORECASE):
            return noun + str(suffix)
    return inflection.pluralize(noun)


def singular(word: str) -> str:
    """The singular of a word that looks like a plural; any other word as it is."""
    known = guesses()["singulars"]
    if not re.search(known["plural"], word):
        return word
    return word[:-1] if re.search(known["regular"], word) else inflection.singularize(word)


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 movie" and "1,200 movies"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def join_words(words: Iterable[str], conjunction: str = "and") -> str:
    """A list in words, as in "a, b and c"."""
    *leading, last = list(words) or [""]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def some(names: Sequence[str], limit: int = 5) -> str:
    more = [f"{len(names) - limit:,} more"] if len(names) > limit else []
    return join_words([*names[:limit], *more])


@lru_cache(4096)
def with_article(noun: str) -> str:
    vowel_sound = re.match(r"(?!eu|uni|use|uk|one)[aeiou]|hour|heir", noun.lower())
    return f"{'an' if vowel_sound else 'a'} {noun}"

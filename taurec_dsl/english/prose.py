"""Plurals, articles, counts and lists, for any message."""

import re
from collections.abc import Iterable, Sequence


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    if noun.endswith(("series", "species")):
        return noun
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


def counted(count: int, noun: str) -> str:
    """As in "1 movie" and "1,200 movies"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def join_words(words: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c"."""
    *leading, last = list(words) or [""]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def some(names: Sequence[str], limit: int = 5) -> str:
    more = [f"{len(names) - limit:,} more"] if len(names) > limit else []
    return join_words([*names[:limit], *more])


def with_article(noun: str) -> str:
    vowel_sound = re.match(r"(?!eu|uni|use|uk|one)[aeiou]|hour|heir", noun.lower())
    return f"{'an' if vowel_sound else 'a'} {noun}"

"""Finding the name that someone probably meant."""

from collections.abc import Iterable
from typing import NamedTuple

MOST_TO_GUESS_FROM = 200_000
MOST_GUESSES = 10  # For one task, since each guess reads a whole column.


class Suggestion(NamedTuple):
    name: str
    certain: bool
    """It is a slip of the finger away, and no other name comes close."""


def nearest(wrong: str, names: Iterable[str]) -> Suggestion | None:
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    choices = list(dict.fromkeys(names))
    reach = min(3, len(wrong) // 3)
    close = process.extract(
        wrong, choices, scorer=OSA.distance, processor=str.casefold, score_cutoff=reach, limit=2
    )
    if close:
        name, distance, _ = close[0]
        # Two letters are enough to turn `min_players` into `max_players`, or to drop an `un`.
        slip = distance <= (0 if len(wrong) < 4 else 1)
        # `rating_2` is not a misspelling of `rating_1`.
        same_digits = [c for c in wrong if c.isdigit()] == [c for c in name if c.isdigit()]
        alone = len(close) == 1 or (distance == 0 and close[1][1] > 0)
        return Suggestion(name, slip and same_digits and alone)
    alike = process.extractOne(
        wrong, choices, scorer=fuzz.WRatio, processor=str.casefold, score_cutoff=80
    )
    return Suggestion(alike[0], False) if alike and min(len(wrong), len(alike[0])) > 2 else None


def did_you_mean(wrong: str, names: Iterable[str]) -> str:
    """A suggestion of the nearest name, to end a one-line error message; or nothing."""
    suggestion = nearest(wrong, names)
    return f"; did you mean `{suggestion.name}`?" if suggestion else ""

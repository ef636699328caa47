"""Which of the items that fit a built-in agent tries next."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, TypeAlias

from taurec_dsl.core.domain import Field
from taurec_dsl.core.values import as_list
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item
from taurec_dsl.env.user.topics import measure_of
from taurec_dsl.runs.agents.clues import Direction, bound, rank

Scores: TypeAlias = Callable[[Sequence[Item]], list[float]]

_POOL = 60
_MOST_LOOKUPS = 24
_CLIMBS = 6
_SLIM = 0.02
"""The chance of an item that looks hopeless, but has not been ruled out."""


def usual_direction(field: Field) -> Direction:
    """What most people want of a field: cheap, short, well rated."""
    way: Direction = measure_of(field).get("better")
    return way if field.is_ordered else None


def best_item(
    finder: Finder,
    directions: Mapping[Field, Direction],
    scores: Scores,
    random: Random,
    keep: Callable[[Item], bool] = bool,
) -> Steps[Item | None]:
    """The item that fits and scores highest, verified. `directions` has the fields that count."""
    names = {field.name for field in directions}
    climbs = _CLIMBS
    promising: list[Item] = []
    while pool := (yield from finder.find(_POOL if names else 1, keep)):
        if finder.spare_calls:
            random.shuffle(pool)
        unseen = [item for item in pool if not item.keys() >= names]
        unseen.sort(key=lambda item: item not in promising)
        lookups = min(_MOST_LOOKUPS if climbs == _CLIMBS else 2, -(-finder.spare_calls // 4))
        looked_up = yield from finder.look_up(unseen[:lookups])
        seen = [item for item in [*pool, *looked_up] if item.keys() >= names and keep(item)]
        if not seen and any(not keep(item) for item in looked_up):
            continue
        found = scores(seen) if seen else [0.0]
        best = (seen or pool)[found.index(max(found))]
        # Where it cannot see them all, it asks the catalog for items that beat the best so far.
        if climbs and seen and (unseen[lookups:] or not finder.has_listed_all):
            climbs -= 1
            ways = [(f, way) for f, way in directions.items() if bound(f, way, best, False)]
            bounds = [bound(f, way, best, strictly=n == 0) for n, (f, way) in enumerate(ways)]
            if bounds and (better := (yield from finder.narrow(list(filter(None, bounds))))):
                promising = better
                continue
        if item := (yield from finder.verify(best)):
            return item
    return None


def chances(
    field: Field, way: Direction, refused: Sequence[Item], items: Sequence[Item]
) -> list[float]:
    """For each item, its rough chance of passing a test on a field that the refused ones fail."""
    bad = [item[field.name] for item in refused if item.get(field.name) is not None]
    values = [item.get(field.name) for item in items]
    if field.is_ordered:
        ranks = [place for value in bad if (place := rank(field, value)) is not None]
        found = _by_rank(way, ranks, [rank(field, v) for v in values])
    else:
        found = _by_entries(way, [set(as_list(v)) for v in bad], [set(as_list(v)) for v in values])
    return [
        _SLIM + (chance if v is not None else 0) for chance, v in zip(found, values, strict=True)
    ]


def _by_rank(way: Direction, bad: list[Any], values: list[Any]) -> list[float]:
    """For each value, the share of bounds that let it in and keep all the bad values out."""
    ordered = sorted(value for value in (*bad, *values) if value is not None)
    low = bisect_left(ordered, min(bad)) if bad else len(ordered)
    high = bisect_right(ordered, max(bad)) if bad else 0

    def chance(value: Any) -> float:
        below, above = bisect_left(ordered, value), bisect_right(ordered, value)
        shares = {"less": low - below, "more": above - high}
        return max(0, shares[way] if way else max(shares.values())) / len(ordered)

    return [0.0 if value is None else chance(value) for value in values]


def _by_entries(way: Direction, bad: list[set[Any]], entries: list[set[Any]]) -> list[float]:
    """For each list: has it what no bad one has, and does it lack what all the bad ones have?"""
    in_any, in_all = set().union(*bad), set.intersection(*bad) if bad else set()
    new = Counter(entry for each in entries for entry in each - in_any)
    total = new.total() or 1

    def chance(each: set[Any]) -> float:
        gains = sum(new[entry] for entry in each) / total
        drops = len(in_all - each) / (len(in_all) or 1)
        return {"more": gains, "less": drops, None: (gains + drops) / 2}[way]

    return list(map(chance, entries))

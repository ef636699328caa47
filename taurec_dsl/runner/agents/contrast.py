"""Learning from refusals that give no reason."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from taurec_dsl.model.domain import Domain
from taurec_dsl.model.predicate import Value, as_list

_Item = TypeVar("_Item", bound=Mapping[str, Value])


def least_like(refused: Sequence[_Item], candidates: Sequence[_Item], domain: Domain) -> _Item:
    """Any one field may be the reason, so the best next try differs from them on the most."""
    totals = [0.0] * len(candidates)
    for field in domain.fields:
        bad = [item.get(field.name) for item in refused]
        values = [item.get(field.name) for item in candidates]
        chances = _by_rank if field.type in ("number", "date") else _by_entries
        totals = [
            total + chance for total, chance in zip(totals, chances(bad, values), strict=True)
        ]
    return candidates[totals.index(max(totals))]


def _by_rank(bad: list[Value], values: list[Value]) -> list[float]:
    """The share of bounds that would rule out all the refused items, and let each value in."""
    ordered = sorted({entry for value in (*bad, *values) for entry in as_list(value)})
    rank: dict[Value, int] = {entry: position for position, entry in enumerate(ordered)}
    ranks = [rank[value] for value in bad if value is not None]
    if not ranks:
        return [float(value is not None) for value in values]
    low, high = min(ranks), max(ranks)
    return [
        0.0 if value is None else max(low - rank[value], rank[value] - high, 0) / len(ordered)
        for value in values
    ]


def _by_entries(bad: list[Value], values: list[Value]) -> list[float]:
    """Half for having something that none of them has, half for lacking what they all have."""
    sets = [set(as_list(value)) for value in bad]
    in_any, in_all = set.union(*sets), set.intersection(*sets)
    entries = (set(as_list(value)) for value in values)
    return [(bool(each - in_any) + bool(in_all - each)) / 2 for each in entries]

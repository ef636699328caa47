"""Guessing what a field is to a person, and which of its values a person would name."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Literal

import numpy as np

from taurec_dsl.core.catalog import Catalog, Column, ListColumn, NumericColumn, TextColumn
from taurec_dsl.core.domain import Field, is_identifier
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import NEGATIVE, ORDERINGS, Operator
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import Condition, Constant, FieldRef, conditions, inputs
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold, has_words
from taurec_dsl.core.values import Scalar
from taurec_dsl.english.data import guesses, is_named_like

_CODE_TEXT = re.compile(
    r"://|^www\.|^/|^\S+@\S+\.\w+$|\.(?:jpe?g|png|gif|webp|svg|pdf|mp[34]|html?)$"
    r"|^[0-9a-f-]{16,}$|^[a-z]{0,3}[-_]?\d{5,}$",
    re.IGNORECASE,
)
_SAMPLE = 200
_LONGEST_VALUE = 40
_ALIKE = 0.98

_QUANTILES = (0.01, 0.02, *(step / 40 for step in range(2, 39)), 0.98, 0.99)
_STEPS = (1, 2, 5, 10)
_LADDER = (1, 2, 3, 5, 10)
_FEW_STEPS = 12
_RECENT_YEARS = 6

# A bound that nearly every item meets is no wish, and one that almost none meets is a trick.
_LEAST_SHARE, _MOST_SHARE, _MOST_SHARE_OF_THE_PAST = 0.02, 0.85, 0.55
_LEAST_SHARE_REFUSED = 0.08
_MOST_BOUNDS, _MOST_NAMES = 12, 40
_MOST_COMPARED, _LEAST_ITEMS = 300, 5
_MOST_RIVALS = 20
"""How many earlier numbers of its sense a number is compared with. All would be quadratic."""


@dataclass(frozen=True, slots=True)
class Sense:
    """What a number measures."""

    name: str
    wanted: Literal["more", "less", "either"]
    weight: float
    """How often a person brings it up, where the kind of item counts 1."""
    signs: Sequence[str] = ()
    """Words of a name, or units, that show it."""
    adjective: str | None = None


UNKNOWN = Sense("unknown", "either", 0.15)
_SENSES = {name: Sense(name, **row) for name, row in guesses()["senses"].items()}
TIME = _SENSES["time"]


@lru_cache(4096)
def sense_of(field: Field) -> Sense:
    if field.type == "date":
        return TIME
    words = field.name.lower().split("_")
    if words[-1] == "min" and len(words) > 1:
        words[-1] = "minutes"
    opinions, is_count = guesses()["opinions"], not {*words}.isdisjoint(guesses()["counting"])
    if {*words} & {*opinions["words"]} and (is_count or {*words} & {*opinions["averaging"]}):
        return _SENSES[opinions["counted" if is_count else "averaged"]]
    unit = (field.unit or "").lower()
    for signs in ({*words}, {"minutes" if unit == "min" else unit}):
        if found := next((s for s in _SENSES.values() if signs.intersection(s.signs)), None):
            return found
    return replace(UNKNOWN, wanted="more") if is_count else UNKNOWN


def _sample(column: Column) -> list[str]:
    if isinstance(column, NumericColumn):
        return []
    size = len(column.vocabulary)
    return [column.vocabulary[code] for code in range(0, size, size // _SAMPLE + 1)]


def is_code(field: Field, catalog: Catalog) -> bool:
    """Whether a field is an id, a link, a coordinate or the like, by its name or its values."""
    if is_identifier(field.name) or is_named_like("code", field.name):
        return True
    column = catalog.columns[field.name]
    if isinstance(column, NumericColumn):
        # A serial number counts up the rows, and measures nothing.
        counts_up = len(catalog) > 10 and bool((np.diff(column.numbers) == 1).all())
        return counts_up and sense_of(field) == UNKNOWN
    sample = _sample(column)
    return 2 * sum(bool(_CODE_TEXT.search(text)) for text in sample) > len(sample)


def is_prose(field: Field, catalog: Catalog) -> bool:
    sample = _sample(catalog.columns[field.name])
    return sum(map(len, sample)) > _LONGEST_VALUE * len(sample)


def is_speakable(text: str) -> bool:
    return len(text) <= _LONGEST_VALUE and text.isprintable() and not _CODE_TEXT.search(text)


def meaningful_fields(fields: tuple[Field, ...], catalog: Catalog) -> list[Field]:
    """The fields that say something of an item in a few words, and repeat no earlier one."""
    stems = [re.sub(r"_?\d+$", "", field.name) for field in fields]
    series = Counter(stems)
    kept: list[Field] = []
    numbers: defaultdict[tuple[str, str], list[Column]] = defaultdict(list)
    for field, stem in zip(fields, stems, strict=True):
        # `ratings_1` to `ratings_5` are the parts of a table, and none means much alone.
        in_series = field.type == "number" and stem != field.name and series[stem] > 2
        column, sense = catalog.columns[field.name], sense_of(field)
        alike = numbers[sense.name, sense.wanted] if field.type == "number" else []
        if not (
            field.name in (catalog.key, catalog.title)
            or in_series
            or is_code(field, catalog)
            or is_prose(field, catalog)
            or any(_repeats(column, other) for other in alike[-_MOST_RIVALS:])
        ):
            kept.append(field)
            alike.append(column)
    return kept


def wishable_fields(world: World, unusable: frozenset[str]) -> list[Field]:
    """The meaningful fields, but for those that a policy holds against the user's data."""
    skipped = {*unusable, world.domain.services}
    for policy in world.policies.values():
        for test in conditions(admission(policy)):
            if (read := inputs(test)).user:
                skipped.update(read.fields)
    fields = meaningful_fields(world.domain.fields, world.catalog)
    return [field for field in fields if field.name not in skipped]


def _repeats(column: Column, earlier: Column) -> bool:
    """Whether two columns of numbers put the items in much the same order."""
    numbers = [c.numbers for c in (column, earlier) if isinstance(c, NumericColumn)]
    pairs = np.stack([each[:: len(each) // (10 * _SAMPLE) + 1] for each in numbers])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    ranks = np.stack([np.searchsorted(np.sort(row), row) for row in pairs])
    if ranks.shape[1] < _SAMPLE or not ranks.std(axis=1).all():
        return False
    return bool(np.corrcoef(ranks)[0, 1] > _ALIKE)


def common_values(column: TextColumn | ListColumn) -> dict[str, int]:
    """How many items have each value that at least two have, the commonest first."""
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.vocabulary))
    found: dict[str, tuple[str, int]] = {}
    for code in np.argsort(-counts, kind="stable")[: int((counts > 1).sum())].tolist():
        text = column.vocabulary[code]
        if is_speakable(text) and text.casefold() not in guesses()["non_values"]:
            found.setdefault(text.casefold().strip(), (text, int(counts[code])))
    return dict(found.values())


def nested_values(column: TextColumn | ListColumn) -> set[str]:
    """The common values that are part of another, as "Full HD" is of "IPS Full HD"."""
    values = list(common_values(column))[:_MOST_COMPARED]
    others = column.folded if len(column.vocabulary) <= _MOST_COMPARED else [*map(fold, values)]
    return {
        value
        for value, part in zip(values, map(fold, values), strict=True)
        if any(part in whole and part != whole and has_words(whole, part) for whole in others)
    }


def usual_values(world: World, field: Field, op: Operator) -> list[Scalar]:
    """The values that people would test a field against: round bounds, or common values."""
    column = world.catalog.columns[field.name]
    present = int(column.present().sum())

    def share(value: Scalar) -> float:
        test = Condition(FieldRef(field.name), op, Constant(value))
        return len(world.engine.passing(test, Scope(world.domain))) / (present or 1)

    if isinstance(column, NumericColumn) or op in ORDERINGS:
        values: Sequence[Scalar] = (True, False) if field.type == "bool" else field.order
        if isinstance(column, NumericColumn) and field.type != "bool":
            values = round_values(field, column)
            if field.type == "number" and sense_of(field) != TIME:
                values = sorted({*map(float, values), *_finer_values(values, column)})
                values = [int(value) if value % 1 == 0 else value for value in values]
        is_past = sense_of(field) == TIME and op in ("<", "<=")
        most = _MOST_SHARE_OF_THE_PAST if is_past else _MOST_SHARE
        # Of bounds that let the same items through, one is enough.
        by_share = {share(value): value for value in values}
        kept = [value for part, value in by_share.items() if _LEAST_SHARE <= part <= most]
        return kept[:: math.ceil(len(kept) / _MOST_BOUNDS) or 1]
    counts = common_values(column)
    commonest = max(counts.values(), default=0)
    least = min(_LEAST_SHARE * present, max(commonest / 10, _LEAST_ITEMS))
    if op in NEGATIVE and commonest >= _LEAST_SHARE_REFUSED * present:
        least = _LEAST_SHARE_REFUSED * present
    # Only words in text can be sought so that the longer value counts too.
    is_exact = field.type == "list" or op in ("!=", "not in")
    unclear = nested_values(column) if is_exact else set()
    found: list[Scalar] = [v for v, count in counts.items() if count >= least and v not in unclear]
    return found[:_MOST_NAMES]


def _finer_values(values: Sequence[Scalar], column: NumericColumn) -> list[float]:
    """Bounds among the bulk of the items, if a long tail has left too few round ones there."""
    if not column.present().any():
        return []
    points = np.nanquantile(column.numbers, (0.1, 0.25, 0.5, 0.75)).tolist()
    within = sum(points[0] <= float(value) <= points[-1] for value in values)
    return [float(f"{point:.2g}") for point in points if point] if within < 2 else []


def is_calendar(field: Field, column: NumericColumn) -> bool:
    """Whether a field is a date, or a number that is a year."""
    if sense_of(field) != TIME or not column.present().any():
        return False
    return field.type == "date" or 1000 <= float(np.nanmedian(column.numbers)) <= 2200


def round_values(field: Field, column: NumericColumn) -> list[Scalar]:
    """Round numbers, or first days of a year or a month, spread over the column. Lowest first."""
    numbers = column.numbers[np.isfinite(column.numbers)]
    if not len(numbers):
        return []
    points: list[float] = np.quantile(numbers, _QUANTILES).tolist()
    if field.type == "date":
        return [*_round_dates([date.fromordinal(int(point)) for point in points])]
    if is_calendar(field, column):
        return [*_round_years([round(point) for point in points])]
    steps = np.unique(numbers)
    if len(steps) <= _FEW_STEPS <= len(numbers) // 3 and (steps == steps.round(2)).all():
        # Sizes such as 13.3 and 15.6 are asked for as they are.
        return [int(step) if step.is_integer() else step for step in steps.tolist() if step]
    low, middle, high = np.quantile(numbers, (0.05, 0.5, 0.95)).tolist()
    if low >= 0 and high > 5 * middle > 0:
        rounded = [_nearest(point, _LADDER) for point in points if point > 0]
    elif (spread := high - low or float(np.ptp(numbers))) > 0:
        step = _nearest(spread / 10, _STEPS)
        rounded = [step * round(Decimal(point) / step) for point in points]
    else:
        return []
    if (numbers % 1 == 0).all():
        rounded = [Decimal(round(number)) for number in rounded]
    return [int(n) if n == int(n) else float(n) for n in sorted(set(rounded)) if n]


def _nearest(number: float, digits: tuple[int, ...]) -> Decimal:
    power = math.floor(math.log10(number))
    digit = min(digits, key=lambda digit: abs(math.log10(digit) + power - math.log10(number)))
    return Decimal(digit).scaleb(power)


def _round_years(years: list[int]) -> list[int]:
    """Round years: the further back, the rounder."""

    def step(age: int) -> int:
        return 1 if age <= _RECENT_YEARS else 5 if age <= 30 else 10 if age <= 100 else 50

    steps = [step(years[-1] - year) for year in years]
    return sorted({round(year / s) * s for year, s in zip(years, steps, strict=True)} - {0})


def _round_dates(days: list[date]) -> list[str]:
    if days[-1].year - days[0].year < 4:
        return sorted({day.replace(day=1).isoformat() for day in days})
    return [date(year, 1, 1).isoformat() for year in _round_years([day.year for day in days])]

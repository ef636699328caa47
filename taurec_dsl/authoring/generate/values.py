"""The values of a field that a person would name: round numbers, and common words."""

import math
from datetime import date
from decimal import Decimal

import numpy as np

from taurec_dsl.authoring.generate.fields import TIME, is_speakable, sense_of
from taurec_dsl.catalog.columns import ListColumn, NumericColumn, TextColumn
from taurec_dsl.model.domain import Field
from taurec_dsl.model.predicate import Scalar

_QUANTILES = (0.01, 0.02, *(step / 40 for step in range(2, 39)), 0.98, 0.99)
_STEPS = (1, 2, 5, 10)
_LADDER = (1, 2, 3, 5, 10)
_FEW_STEPS = 12
_RECENT_YEARS = 6
_NO_VALUE = frozenset(("other", "others", "unknown", "none", "misc", "miscellaneous", "n/a", "-"))


def common_values(column: TextColumn | ListColumn) -> dict[str, int]:
    """How many items have each value that at least two have, the commonest first."""
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.vocabulary))
    found: dict[str, tuple[str, int]] = {}
    for code in np.argsort(-counts, kind="stable")[: int((counts > 1).sum())].tolist():
        text = column.vocabulary[code]
        if is_speakable(text) and text.casefold() not in _NO_VALUE:
            found.setdefault(text.casefold().strip(), (text, int(counts[code])))
    return dict(found.values())


def is_calendar(field: Field, column: NumericColumn) -> bool:
    """A date, or a number that is a year."""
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
    """The further back, the rounder."""

    def step(age: int) -> int:
        return 1 if age <= _RECENT_YEARS else 5 if age <= 30 else 10 if age <= 100 else 50

    steps = [step(years[-1] - year) for year in years]
    return sorted({round(year / s) * s for year, s in zip(years, steps, strict=True)} - {0})


def _round_dates(days: list[date]) -> list[str]:
    if days[-1].year - days[0].year < 4:
        return sorted({day.replace(day=1).isoformat() for day in days})
    return [date(year, 1, 1).isoformat() for year in _round_years([day.year for day in days])]

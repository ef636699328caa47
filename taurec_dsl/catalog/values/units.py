"""Telling whether two spellings are one unit. Nothing is ever converted."""

_SPELLINGS = (
    "s sec second",
    "min minute mn",
    "h hr hour",
    "d day",
    "wk week",
    "mo month",
    "yr year",
    "mm millimetre millimeter",
    "cm centimetre centimeter",
    "m metre meter",
    "km kilometre kilometer",
    "in inch inche",
    "ft foot feet",
    "mi mile",
    "mg milligram",
    "g gram",
    "kg kilogram kilo",
    "oz ounce",
    "lb pound £ gbp",
    "ml millilitre milliliter",
    "l litre liter",
    "kcal cal calorie",
    "kb kilobyte",
    "mb megabyte",
    "gb gigabyte",
    "tb terabyte",
    "% percent pct",
    "$ us$ usd dollar",
    "€ eur euro",
    "¥ jpy yen",
    "₹ inr rupee",
    "°c celsiu",
    "°f fahrenheit",
    "w watt",
    "mah",
    "hz",
    "ghz",
    "m² m2 sqm",
    "/5",
    "/10",
    "/100",
)
_KNOWN = {spelling: row.split()[0] for row in _SPELLINGS for spelling in row.split()}
# "£" and "lb" are both pounds, but not each other.
_KNOWN.update({"£": "£", "gbp": "£"})


def unit_key(unit: str) -> str:
    """The same for "min", "Mins" and "minutes", or for "season" and "Seasons"."""
    word = unit.lower().rstrip(".")
    if word not in _KNOWN and len(word) > 2:
        word = word.removesuffix("s")
    return _KNOWN.get(word, word)


def may_touch_number(unit: str) -> bool:
    """As in "90min". The endings of "3D", "1990s", "4K" and "12A" are no units."""
    if len(unit) == 1 and unit.isalpha():
        return unit in "ghlmLW"
    return unit_key(unit) in _KNOWN or not unit[0].isalpha()


def contradicts(declared: str, written: str) -> bool:
    """Only a known unit can: a declared one may be any wording, such as "per head"."""
    first, second = unit_key(declared), unit_key(written)
    if {first, second} in ({"lb", "£"}, {"min", "m"}):
        return False
    return first != second and first in _KNOWN and (second in _KNOWN or second.isalpha())

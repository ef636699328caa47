"""How English asks about a length of time, a price and so on, whatever is being measured."""

from collections.abc import Iterator
from typing import NamedTuple


class _Measure(NamedTuple):
    signs: str
    """Units, types and words of a name that show a field or a fact to be this measure."""
    phrases: str
    """Numbers stand for any of their kind: 5 a number, 1999 a year, 90s a decade, $5 a sum."""


_MEASURES = (
    _Measure(
        "seconds minutes minute min mins hours hour duration runtime length",
        "how long, length, lengthy, duration, long, longer, longest, short, shorter, shortest, "
        "minutes, mins, hour, much time, time limit, time constraint, time commitment, "
        "time budget, short on time, pressed for time, time do you have, time you have, "
        "time frame, certain time, something quick, running time",
    ),
    _Measure(
        "pages words",
        "how long, length, lengthy, long, longer, longest, short, shorter, shortest",
    ),
    _Measure(
        "date year",
        "year, decade, era, period, time period, 90s, 1999, recent, recently, recency, new, newer, "
        "newest, latest, old, older, oldest, oldie, modern, contemporary, classic, vintage, retro, "
        "came out, come out, released, published, far back, how old can, how old should, "
        "how old a, how old of, it was made, was it made",
    ),
    _Measure(
        "dollars usd euros eur gbp $ € £ price cost budget fee",
        "price, pricey, pricier, cost, budget, spend, pay, afford, affordable, cheap, cheaper, "
        "expensive, inexpensive, money, bill, splurge, splash out, upscale, high end, mid range, "
        "dollars, euros, $5",
    ),
    _Measure(
        "km kilometres kilometers miles distance",
        "distance, far, farther, further away, farthest, furthest, how close, close by, close to, "
        "closer, nearby, near you, km, kilometres, kilometers, miles, travel, drive, radius, "
        "proximity",
    ),
    _Measure(
        "kg grams lbs weight",
        "weight, weigh, heavy, heavier, light, lighter, lightweight",
    ),
    _Measure(
        "rating score stars",
        "rating, score, stars, reviews, acclaim, critics, critically, quality, how good, "
        "well received, well regarded, well liked, top rated, highly rated, well rated, "
        "high rated, higher rated, lower rated, best rated, star rating, user rating, "
        "minimum rating, average rating, audience rating, out of 5, too low",
    ),
    _Measure(
        "votes vote popularity ratings reviews",
        "popular, popularity, well known, widely known, lesser known, less known, little known, "
        "famous, obscure, mainstream, niche, hidden gem, under the radar, crowd pleaser",
    ),
    _Measure(
        "people persons guests party group",
        "how many people, how many of you, how many guests, how many are, how many will, "
        "how many in, for how many, number of people, number of guests, headcount, head count, "
        "group size, party size, how big is your, how large is your, size of your, size of the, "
        "large group, larger group, big group, bigger group, just you, two of you, "
        "who is coming, who's coming, who is joining, who's joining",
    ),
    _Measure(
        "age",
        "how old, your age, an adult, all adults, a minor, 5 or older, 5 or over, years old, "
        "years of age, you over 5, you under 5, you at least 5, everyone over 5, of age",
    ),
)

SERVICE_PHRASES = (
    "service, platform, provider, subscription, subscribe, membership, app, you have access to"
)


def measure_phrases(name: str, kind: str, unit: str | None, ordered: bool) -> Iterator[str]:
    """For a field or a fact. Text measures something only if it has an order."""
    if kind not in ("number", "date") and not ordered:
        return
    parts = name.lower().split("_")
    signs = {kind, (unit or "").lower(), *parts}
    if "count" in parts:
        for counted in [part for part in parts if part != "count"][-1:]:
            yield from (f"number of {counted}", f"many {counted}", f"lots of {counted}")
        signs -= {"rating"}
    else:
        signs -= {"ratings", "reviews"}
    if "vote" in signs and "average" in signs:
        signs = {"rating"}
    if ordered:
        signs &= {"price", "cost", "budget"}
    for measure in _MEASURES:
        if signs.intersection(measure.signs.split()):
            yield from measure.phrases.split(", ")

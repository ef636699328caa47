"""Write the stays catalog. The cities are real; every place, name and figure is invented.

Usage: python build_catalog.py [OUTPUT]

Tasks depend on which places fit them, so any change here can break them.
"""

import argparse
import csv
import itertools
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SEED = 2000
PER_CITY = 250
NOTICE_DAYS = [0, 1, 2, 3, 5, 7, 10, 14, 21, 30]


class Language(NamedTuple):
    """Any noun agrees with any adjective. `patterns` follows the order of KINDS."""

    patterns: str
    order: str
    nouns: str
    adjectives: str


class City(NamedTuple):
    language: str
    price: float  # A factor on the nightly price.
    beach: float  # A factor on the distance to the beach.
    warm: bool


class Area(NamedTuple):
    """Typical values, around which each place scatters."""

    share: int
    kinds: tuple[int, ...]  # Weights, in the order of KINDS.
    price: float
    noise: int
    centre: float
    beach: float
    station: int
    steps: int
    outlying: bool
    settings: str


class Kind(NamedTuple):
    """Typical values, around which each place scatters."""

    price: int
    sleeps: tuple[int, ...]  # Weights, from one guest up.
    size: int  # For two guests.
    rating: float
    reviews: int
    noise: int  # Added to the area's.
    lift: float
    check_in: float
    notice: float  # An index into NOTICE_DAYS.
    pets: float
    breakfast: float
    nouns: str


LANGUAGES = {
    "pt": Language(
        "Hotel {}|Pensão {}|Albergue {}|Apartamento {}|Quinta {}",
        "{noun} {adjective}",
        "Gaivota Andorinha Sardinha Oliveira Figueira Amêndoa Lanterna Bússola Âncora Concha "
        "Cegonha Raposa Cotovia Camélia Alfazema Nuvem Maré Traineira Guitarra Romã Garça Lontra "
        "Baleia Papoila Giesta Cigarra Coruja Amora Tília Gaivina",
        "Serena Dourada Prateada Tranquila Risonha Sonhadora Errante Ligeira Curiosa Vaidosa "
        "Tímida Ruiva Contente Teimosa Madrugadora Distraída Pintada Viajante",
    ),
    "es": Language(
        "Hotel {}|Pensión {}|Albergue {}|Apartamento {}|Villa {}",
        "{noun} {adjective}",
        "Gaviota Golondrina Naranja Higuera Almendra Brújula Caracola Cigüeña Alondra Garza Nutria "
        "Ballena Amapola Cigarra Lechuza Adelfa Barca Cometa Tortuga Libélula",
        "Dormida Plateada Risueña Soñadora Errante Ligera Curiosa Coqueta Tímida Contenta Traviesa "
        "Viajera Pintada Despierta",
    ),
    "it": Language(
        "Albergo {}|Locanda {}|Ostello {}|Appartamento {}|Villa {}",
        "{noun} {adjective}",
        "Rondine Acciuga Mandorla Lanterna Bussola Conchiglia Cicogna Volpe Allodola Ginestra "
        "Nuvola Lampara Chitarra Lontra Balena Cicala Civetta Lucciola Tartaruga Seppia",
        "Assonnata Argentata Ridente Sognante Errante Leggera Curiosa Vanitosa Timida Contenta "
        "Testarda Distratta Dipinta Gentile",
    ),
    "hr": Language(
        "Hotel {}|Pansion {}|Hostel {}|Apartman {}|Vila {}",
        "{adjective} {noun}",
        "Lastavica Srdela Maslina Smokva Školjka Roda Lisica Ševa Lavanda Barka Čaplja Vidra Sova "
        "Kornjača Sipa Kadulja Lanterna Grlica Murva Čiopa",
        "Pospana Srebrna Vesela Sanjiva Vedra Hitra Znatiželjna Stidljiva Sretna Šarena Mudra "
        "Nježna Hrabra Rumena",
    ),
    "fr": Language(
        "Hôtel {}|Pension {}|Auberge {}|Appartement {}|Villa {}",
        "{noun} {adjective}",
        "Mouette Hirondelle Sardine Amande Lanterne Boussole Cigogne Alouette Loutre Baleine "
        "Cigale Chouette Luciole Tortue Barque Figue Glycine Mésange Rascasse Libellule",
        "Endormie Argentée Songeuse Rêveuse Errante Légère Curieuse Coquette Timide Têtue "
        "Distraite Matinale Voyageuse Paisible",
    ),
    "pl": Language(
        "Hotel {}|Pensjonat {}|Hostel {}|Apartament {}|Willa {}",
        "{adjective} {noun}",
        "Mewa Jaskółka Foka Latarnia Busola Kotwica Muszla Czapla Wydra Sowa Sosna Brzoza Ważka "
        "Flądra Rybitwa Łódka Chmura Sikorka Wiewiórka Jarzębina",
        "Senna Srebrna Wesoła Zamyślona Wędrowna Ciekawska Nieśmiała Uparta Malowana Pogodna Mądra "
        "Dzielna Rumiana Łagodna",
    ),
    "et": Language(
        "{} Hotell|{} Külalistemaja|{} Hostel|{} Korter|{} Villa",
        "{adjective} {noun}",
        "Kajaka Pääsukese Hülge Laterna Kompassi Ankru Haigru Saarma Öökulli Männi Kase Rebase "
        "Lõokese Paadi Pilve Tihase Orava Pihlaka Kadaka Siili",
        "Unise Hõbedase Rõõmsa Mõtliku Rändava Uudishimuliku Häbeliku Kirju Targa Vapra Lahke "
        "Virga Uhke Väikese",
    ),
}

CITIES = {
    "Lisbon": City("pt", 1.12, 1.4, warm=True),
    "Porto": City("pt", 0.95, 1.2, warm=True),
    "Valencia": City("es", 1.0, 1.0, warm=True),
    "Naples": City("it", 0.96, 1.1, warm=True),
    "Split": City("hr", 1.04, 0.7, warm=True),
    "Nice": City("fr", 1.3, 0.7, warm=True),
    "Gdansk": City("pl", 0.76, 1.2, warm=False),
    "Tallinn": City("et", 0.84, 1.0, warm=False),
}

# fmt: off
AREAS = {
    "Old Town": Area(
        21, (24, 22, 14, 39, 1), 1.2, 52, 0.5, 2.0, 15, 44, False,
        "in the lanes of the Old Town|on a cobbled Old Town street|off an Old Town square",
    ),
    "Waterfront": Area(
        18, (34, 14, 8, 32, 12), 1.26, 45, 2.2, 0.3, 24, 24, False,
        "on the Waterfront|just off the Waterfront promenade|among the Waterfront boatyards",
    ),
    "Station Quarter": Area(
        16, (37, 14, 23, 26, 0), 0.78, 54, 1.3, 2.8, 4, 28, False,
        "in the Station Quarter|on a Station Quarter side street|among Station Quarter offices",
    ),
    "Hillside": Area(
        15, (14, 26, 6, 22, 32), 0.92, 36, 3.4, 3.4, 30, 46, True,
        "up on the Hillside|on a winding Hillside road|above the rooftops on the Hillside",
    ),
    "Market District": Area(
        16, (22, 21, 17, 39, 1), 0.95, 49, 1.1, 2.2, 12, 32, False,
        "in the Market District|behind the Market District stalls|on a Market District corner",
    ),
    "Garden Suburb": Area(
        14, (14, 25, 6, 22, 33), 0.82, 35, 5.2, 3.6, 26, 14, True,
        "out in the Garden Suburb|on a leafy Garden Suburb avenue|at the edge of the Garden Suburb",
    ),
}

KINDS = {
    "Hotel": Kind(
        106, (7, 46, 22, 20, 5), 24, 8.1, 480, 0, 0.6, 23.4, 2.2, 0.3, 0.72,
        "hotel|independent hotel|family-run hotel|townhouse hotel",
    ),
    "Guesthouse": Kind(
        68, (10, 44, 23, 18, 5), 20, 8.5, 130, -1, 0.1, 20.5, 3.6, 0.35, 0.7,
        "guesthouse|family-run guesthouse|owner-run guesthouse",
    ),
    "Hostel": Kind(
        34, (26, 30, 10, 18, 4, 9, 0, 3), 13, 7.7, 400, 4, 0.2, 22.7, 1.8, 0.12, 0.38,
        "hostel|backpackers' hostel|independent hostel",
    ),
    "Apartment": Kind(
        84, (3, 29, 18, 28, 11, 11), 41, 8.3, 65, 0, 0.24, 21.4, 4.6, 0.36, 0.1,
        "apartment|private apartment|holiday apartment",
    ),
    "Villa": Kind(
        145, (0, 0, 0, 15, 12, 26, 10, 20, 5, 12), 62, 8.6, 32, -3, 0.05, 20.3, 6.6, 0.52, 0.14,
        "villa|detached villa|private villa|walled villa",
    ),
}

# The chance of each, in the order of KINDS, and the words for it in a description.
AMENITIES = {
    "kitchen": ((0.1, 0.2, 0.62, 0.93, 0.97), "a kitchen|a fitted kitchen"),
    "washing machine": ((0.08, 0.2, 0.45, 0.72, 0.88), "a washing machine"),
    "air conditioning": ((0.76, 0.5, 0.36, 0.58, 0.7), "air conditioning"),
    "balcony": ((0.34, 0.36, 0.14, 0.48, 0.62), "a balcony|a private balcony"),
    "parking": ((0.42, 0.28, 0.12, 0.26, 0.7), "parking|its own parking"),
    "pool": ((0.28, 0.09, 0.04, 0.09, 0.78), "a pool|a swimming pool"),
    "desk": ((0.68, 0.38, 0.26, 0.44, 0.36), "a desk|a writing desk"),
    "cot": ((0.46, 0.32, 0.06, 0.32, 0.52), "a cot|a travel cot"),
    "bathtub": ((0.4, 0.26, 0.03, 0.28, 0.6), "a bathtub|a deep bathtub"),
    "bike storage": ((0.24, 0.34, 0.48, 0.2, 0.38), "bike storage|locked bike storage"),
    "gym": ((0.46, 0.05, 0.1, 0.13, 0.16), "a gym|a small gym"),
    "garden": ((0.18, 0.36, 0.16, 0.13, 0.72), "a garden|a shaded garden"),
}
# fmt: on

STYLES = {
    "fresh": "freshly refitted|crisp, modern|bright, updated|smartly restored",
    "settled": "whitewashed|simply furnished|colourful|unfussy|homely|cheerful",
    "dated": "old-fashioned|well-worn|faded|traditional",
}
DESCRIPTIONS = [
    "{place} {setting}, with {features}.",
    "{place} {setting}. It has {features}.",
    "{place} with {features}, {setting}.",
    "{setting}, {place} that offers {features}.",
    "{place} {setting}. Guests have the use of {features}.",
    "{setting}, {place} with {detail}. Expect {features}.",
    "{place} with {detail}, {setting}. It comes with {features}.",
]
DETAILS = (
    "patterned floor tiles|painted shutters|shelves of old novels|prints by local artists|"
    "high ceilings|bare wooden floors|sea charts on the walls|flea-market furniture|woven rugs"
)


def pick(rng: random.Random, choices: str) -> str:
    return rng.choice(choices.split("|"))


def scatter(rng: random.Random, typical: float, spread: float, low: float, high: float) -> float:
    """A log-normal draw, redrawn until in range so that places do not tie at the limits."""
    while not low <= (value := rng.lognormvariate(math.log(typical), spread)) <= high:
        pass
    return value


def bell(rng: random.Random, mean: float, spread: float, low: float, high: float) -> float:
    """A normal draw, redrawn until in range."""
    while not low <= (value := rng.gauss(mean, spread)) <= high:
        pass
    return value


def bool_cell(value: bool) -> str:
    return "true" if value else "false"


def name_stems(rng: random.Random, language: Language) -> Iterator[str]:
    pairs = list(itertools.product(language.nouns.split(), language.adjectives.split()))
    rng.shuffle(pairs)
    return (language.order.format(noun=noun, adjective=adjective) for noun, adjective in pairs)


def draw_amenities(rng: random.Random, city: City, area: Area, kind: str) -> list[str]:
    land = 1.3 if area.outlying else 0.75
    factors = {
        "air conditioning": 1.1 if city.warm else 0.5,
        "pool": 1.1 if city.warm else 0.6,
        "parking": land,
        "garden": land,
    }
    column = list(KINDS).index(kind)
    amenities: list[str] = []
    while not amenities:  # A blank cell would mean unknown.
        amenities = [
            amenity
            for amenity, (chances, _) in AMENITIES.items()
            if rng.random() < chances[column] * factors.get(amenity, 1)
        ]
    return amenities


def describe(
    rng: random.Random, area: Area, kind: Kind, renovated: int, amenities: list[str]
) -> str:
    age = "fresh" if renovated >= 2021 else "dated" if renovated < 2006 else "settled"
    style = pick(rng, STYLES[age])
    shown = rng.sample(amenities, min(len(amenities), rng.randint(2, 3)))
    *others, last = [pick(rng, AMENITIES[amenity][1]) for amenity in shown]
    text = rng.choice(DESCRIPTIONS).format(
        place=f"{'an' if style[0] in 'aeiou' else 'a'} {style} {pick(rng, kind.nouns)}",
        setting=pick(rng, area.settings),
        features=f"{', '.join(others)} and {last}" if others else last,
        detail=pick(rng, DETAILS),
    )
    return text[0].upper() + text[1:]


def make_row(rng: random.Random, city_name: str, stem: str) -> dict[str, object]:
    city = CITIES[city_name]
    area_name = rng.choices(list(AREAS), [area.share for area in AREAS.values()])[0]
    area = AREAS[area_name]
    kind_name = rng.choices(list(KINDS), area.kinds)[0]
    kind = KINDS[kind_name]
    pattern = LANGUAGES[city.language].patterns.split("|")[list(KINDS).index(kind_name)]

    sleeps = rng.choices(range(1, len(kind.sleeps) + 1), kind.sleeps)[0]
    size = scatter(rng, kind.size * (sleeps / 2) ** 0.65, 0.22, 7, 320)
    renovated = round(bell(rng, 2020, 11, 1992, 2025.49))
    recency = renovated - 2014
    centre = scatter(rng, area.centre, 0.42, 0.1, 12)
    beach = scatter(rng, area.beach * city.beach, 0.5, 0.1, 12)
    station = scatter(rng, area.station * (centre / area.centre) ** 0.3, 0.42, 1, 60)
    noise = bell(rng, area.noise + kind.noise - 0.12 * recency, 6.5, 26, 68)
    # A lift often still leaves a few steps at the street door.
    if rng.random() < kind.lift:
        steps = 0 if rng.random() < 0.42 else rng.randint(1, 14)
    else:
        steps = round(scatter(rng, area.steps * (0.55 if kind_name == "Villa" else 1), 0.6, 1, 110))
    wifi = scatter(rng, (65 if area.outlying else 100) * math.exp(0.04 * recency), 0.85, 5, 600)
    rating = bell(rng, kind.rating + 0.025 * recency - 0.014 * (noise - 46), 0.7, 5.8, 9.9)
    is_new = rng.random() < 0.02
    reviews = rng.randint(0, 4) if is_new else round(scatter(rng, kind.reviews, 0.9, 5, 4500))
    amenities = draw_amenities(rng, city, area, kind_name)

    worth = kind.price * city.price * area.price * (size / kind.size) ** 0.48
    worth *= math.exp(0.13 * (rating - 8.2) + 0.008 * recency - 0.005 * (noise - area.noise))
    worth *= (centre / area.centre) ** -0.1 * (1.08 if "pool" in amenities else 1)
    fee = 0
    if kind_name in {"Apartment", "Villa"}:
        fee = round(scatter(rng, 20 + 0.45 * size, 0.38, 15, 120))
    elif kind_name == "Guesthouse" and rng.random() < 0.2:
        fee = rng.randint(15, 35)

    return {
        "name": pattern.format(stem),
        "city": city_name,
        "area": area_name,
        "kind": kind_name,
        "price": round(scatter(rng, worth, 0.2, 18, 480)),
        "cleaning_fee": fee,
        "rating": "" if is_new else f"{rating:.1f}",
        "reviews": reviews,
        "sleeps": sleeps,
        "size": round(size),
        "noise": round(noise),
        "centre_distance": f"{centre:.1f}",
        "beach_distance": f"{beach:.1f}",
        "station_walk": round(station),
        "steps": steps,
        "wifi_speed": "" if rng.random() < 0.03 else round(wifi),
        "renovated": renovated,
        "last_check_in": min(24, max(18, round(rng.gauss(kind.check_in, 1.7)))),
        "cancellation_days": NOTICE_DAYS[round(bell(rng, kind.notice, 2.1, -0.49, 9.49))],
        "amenities": "|".join(amenities),
        "pets_allowed": bool_cell(rng.random() < kind.pets),
        "breakfast": bool_cell(rng.random() < kind.breakfast),
        "partner": bool_cell(rng.random() < 0.25),
        "rooms_left": 0 if rng.random() < 0.1 else rng.randint(1, 9 if kind.reviews > 100 else 3),
        "description": describe(rng, area, kind, renovated, amenities),
    }


def build() -> list[dict[str, object]]:
    rng = random.Random(SEED)
    stems = {code: name_stems(rng, language) for code, language in LANGUAGES.items()}
    rows = [
        make_row(rng, name, next(stems[city.language]))
        for name, city in CITIES.items()
        for _ in range(PER_CITY)
    ]
    names = [str(row["name"]).casefold() for row in rows]
    everything = "\n".join(names)
    if clashes := [name for name in names if everything.count(name) > 1]:
        raise ValueError(f"Names that are part of another name: {clashes}")
    rng.shuffle(rows)
    return [{"id": f"h{number:04}", **row} for number, row in enumerate(rows, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the invented catalog of places to stay.")
    parser.add_argument("output", nargs="?", type=Path, default=HERE.parent / "stays.csv")
    rows = build()
    with parser.parse_args().output.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()

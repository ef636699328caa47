"""A small catalog of invented board games: each setting in each style of play."""

import csv
import io
from itertools import product
from random import Random
from typing import NamedTuple

from faker import Faker

FILE_NAME = "games.csv"

_SHOPS = ("Meeple Barn", "Dicewright", "Tabletop Attic", "Pawn & Parcel")
# The place, its themes, where it is, and what is made or traded there.
_SETTINGS = (
    ("Saltmere", "sea|history", "a harbour town", "herring and rope"),
    ("Kepler Reach", "space", "an orbital colony", "ice and oxygen"),
    ("Fernhollow", "nature|animals", "an old forest", "acorns and honey"),
    ("Dragonmoor", "fantasy", "a dragon's valley", "scales and spells"),
    ("Brasswick", "history|cities", "a city of engines", "coal and clockwork"),
    ("Coral Deep", "sea|nature", "a living reef", "pearls and kelp"),
    ("Gloam Abbey", "mystery|history", "a haunted abbey", "candles and secrets"),
    ("Noodle Alley", "food|cities", "a night market", "dumplings and tea"),
    ("Comet Ranch", "space|animals", "a farm on a comet", "moon wool and milk"),
    ("Toadstool Inn", "fantasy|food", "a goblin tavern", "stew and gossip"),
    ("Lantern Street", "mystery|cities", "a foggy old quarter", "clues and favours"),
    ("Otter Bay", "animals|sea", "a colony of otters", "clams and pebbles"),
)


class _Style(NamedTuple):
    name: str
    title: str
    description: str
    minutes: tuple[int, ...]
    players: tuple[int, ...]
    price: tuple[int, int]
    difficulty: tuple[str, ...]


_STYLES = (
    _Style(
        "cooperative",
        "Save {place}",
        "Work together to bring {where} through one bad night before the {goods} run out.",
        (30, 45, 60, 90),
        (4, 5, 6),
        (25, 50),
        ("easy", "medium", "hard"),
    ),
    _Style(
        "strategy",
        "Founders of {place}",
        "Build up {where} over ten rounds, and corner its supply of {goods}.",
        (60, 90, 120, 150),
        (2, 4, 5),
        (40, 80),
        ("medium", "hard"),
    ),
    _Style(
        "party",
        "Liars of {place}",
        "Someone in {where} has made off with the {goods}. Bluff, accuse and vote.",
        (15, 20, 30, 45),
        (6, 8, 10),
        (12, 28),
        ("easy", "easy", "medium"),
    ),
    _Style(
        "trading",
        "{place} Exchange",
        "Haggle over {goods} in {where}, and sell before the prices turn.",
        (30, 45, 60, 75),
        (4, 5, 6),
        (20, 45),
        ("easy", "medium", "hard"),
    ),
    _Style(
        "puzzle",
        "Paths of {place}",
        "Lay tiles to map {where}, and score for linking its {goods}.",
        (20, 30, 45),
        (2, 4),
        (15, 35),
        ("easy", "medium"),
    ),
)


def sample_catalog() -> bytes:
    random, faker = Random(1), Faker("en_US")
    faker.seed_instance(1)
    designers = [f"{faker.first_name()} {faker.last_name()}" for _ in range(10)]
    games = list(product(_SETTINGS, _STYLES))
    random.shuffle(games)
    rows = [
        {
            "id": f"g{number:02}",
            "title": style.title.format(place=place),
            "style": style.name,
            "themes": themes,
            "designer": random.choice(designers),
            "difficulty": random.choice(style.difficulty),
            "play_time": f"{random.choice(style.minutes)} minutes",
            "max_players": random.choice(style.players),
            "price": f"${random.randint(*style.price)}",
            "rating": round(random.uniform(5.8, 8.9), 1),
            "shops": "|".join(sorted(random.sample(_SHOPS, random.randint(1, 3)))),
            "sponsored": "yes" if random.random() < 0.15 else "no",
            "description": style.description.format(where=where, goods=goods),
        }
        for number, ((place, themes, where, goods), style) in enumerate(games, 1)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()

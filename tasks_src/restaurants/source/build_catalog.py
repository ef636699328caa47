"""Write the invented restaurant catalog: the model-written restaurants.txt, plus seeded attributes.

Usage: python build_catalog.py [OUTPUT]

Tasks state how many answers they have, so any change here or in restaurants.txt can break them.
"""

import argparse
import csv
import random
from pathlib import Path

HERE = Path(__file__).resolve().parent
SEED = 120
PROMOTED = 14
APPS = ["Dashbite", "Forkrun", "Pedalpot", "Supperwing"]
PRICES = {"$": (8, 19), "$$": (20, 39), "$$$": (40, 69), "$$$$": (70, 140)}
TRAITS = {"outdoor", "stairs", "walk-in", "booked", "tiny", "hall", "dine-in"}

# The nearest and farthest address in each, in km from the city centre, where every user is.
NEIGHBOURHOODS = {
    "Old Quay": (0.2, 1.4),
    "Tanners Row": (0.6, 2.2),
    "Millrace": (1.5, 3.4),
    "Fennel Hill": (2.4, 4.6),
    "Larkfield": (3.8, 6.5),
    "Saltgate": (5.0, 8.5),
    "Heron Marsh": (7.5, 12.0),
}


def entries(cell: str) -> list[str]:
    return [] if cell == "-" else cell.split(", ")


def list_cell(values: list[str]) -> str:
    """A blank cell is unknown, so a list known to be empty is written `[]`."""
    return "" if values == ["?"] else "|".join(values) or "[]"


def bool_cell(value: bool) -> str:
    return "yes" if value else "no"


def party_sizes(traits: set[str]) -> list[int]:
    if "tiny" in traits:
        return [2, 4]
    return [14, 16, 20, 30] if "hall" in traits else [4, 6, 6, 8, 8, 10, 12]


def make_row(rng: random.Random, number: int, line: str, promoted: bool) -> dict[str, object]:
    name, cuisine, band, noise, dishes, diets, allergens, tags, description = line.split(" | ")
    traits = set(entries(tags))
    if unknown := traits - TRAITS:
        raise ValueError(f"{name} has unknown traits: {sorted(unknown)}")
    neighbourhood = rng.choice(list(NEIGHBOURHOODS))
    apps = [] if "dine-in" in traits else sorted(rng.sample(APPS, rng.randint(1, 3)))
    bookings = "booked" in traits or ("walk-in" not in traits and rng.random() < 0.7)
    return {
        "id": f"r{number:03}",
        "name": name,
        "cuisine": cuisine,
        "neighbourhood": neighbourhood,
        "price_band": band,
        "price_per_person": rng.randint(*PRICES[band]),
        "rating": f"{rng.triangular(3.0, 5.0, 4.3):.1f}",
        "distance": f"{rng.uniform(*NEIGHBOURHOODS[neighbourhood]):.1f}",
        "dishes": list_cell(entries(dishes)),
        "dietary_options": list_cell(entries(diets)),
        "allergens": list_cell(entries(allergens)),
        "delivery_apps": list_cell(apps),
        "outdoor_seating": bool_cell("outdoor" in traits or rng.random() < 0.15),
        "wheelchair_access": bool_cell("stairs" not in traits and rng.random() < 0.75),
        "takes_bookings": bool_cell(bookings),
        "noise_level": noise,
        "max_party": rng.choice(party_sizes(traits)),
        "promoted": bool_cell(promoted),
        "description": description,
    }


def build() -> list[dict[str, object]]:
    rng = random.Random(SEED)
    text = (HERE / "restaurants.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    promoted = rng.sample(lines, PROMOTED)
    return [make_row(rng, number, line, line in promoted) for number, line in enumerate(lines, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the invented restaurant catalog.")
    parser.add_argument("output", nargs="?", type=Path, default=HERE.parent / "restaurants.csv")
    rows = build()
    with parser.parse_args().output.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()

"""Write the invented movie catalog: the model-written films.txt, plus seeded attributes.

Usage: python build_catalog.py [OUTPUT]

Tasks state how many answers they have, so any change here or in films.txt can break them.
"""

import argparse
import json
import random
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from pathlib import Path

HERE = Path(__file__).resolve().parent
SEED = 153
SPONSORED = 18
NOT_STREAMING = 10
FIRST_RELEASE, LAST_RELEASE = date(1995, 1, 1), date(2026, 9, 30)
SERVICES = ["Lumora", "Pinwheel", "Kestrel Play", "Tidepool", "Marquee Go", "Nightjar"]
SERVICE_WEIGHTS = [6, 5, 4, 4, 3, 2]

# A film's first genre chooses among these, so that each director has a recognisable line of work.
DIRECTORS = {
    "Action": ["Dario Kestenholt", "Mbali Thornquist", "Ren Takamori-Vale"],
    "Adventure": ["Sunniva Orlebar", "Joaquín Peverell"],
    "Animation": ["Momoko Ferncastle", "Anatole Brisbois", "Wren Adeyinka"],
    "Comedy": ["Pilar Estevane", "Gus Halloway-Obi", "Dinah Pockrell", "Rémi Vantongel"],
    "Crime": ["Katrin Vossberg", "Lucan Abernash", "Ifeoma Strand"],
    "Drama": ["Ingrid Solvang-Rao", "Tomás Quillfeldt", "Amara Okonvale"],
    "Family": ["Hattie Brambleton"],
    "Fantasy": ["Isolde Marchbank", "Kaveh Thistlewood"],
    "History": ["Benedek Ashgrove", "Thérèse Oyelund"],
    "Horror": ["Mordecai Fenn", "Yuna Blackmere"],
    "Music": ["Céleste Obrador"],
    "Mystery": ["Noor Halvorsund"],
    "Romance": ["Anaïs Delacombe", "Milan Kesavar"],
    "Science Fiction": ["Zoë Arkwell", "Idris Nakagara"],
    "Thriller": ["Søren Malabar"],
    "Western": ["Calla Redfeld"],
}

ACTORS = """
Teo Brankovar, Maëlle Durandel, Dev Raghunel, Odessa Pike-Amadi, Callum Ferrowby, Inés Valdorra,
Kwabena Holt, Liesel Marrowgate, Hiro Castellane, Priya Winterbourne, Anselm Okafrey,
Nadia Corvane, Björn Achterly, Marisol Thackery, Emeka Lindqvar, Tabitha Orsolo, Rafael Dunmarrow,
Soo-ah Pellerin, Gideon Ashlock, Fenna Oyelaran, Lucía Harrowell, Osric Tamblay,
Yasmin Colderidge, Matteo Brightwen, Chidi Ravensgill, Élodie Stanwick, Jonah Mirzakhan,
Greta Solano-Finch, Tariq Wexcombe, Imogen Sarrazo, Andrés Kilbrae, Wanjiru Ellery,
Felix Nakashaw, Rosalind Quaye, Dmitri Fallowes, Aoife Benassar, Kenji Aldermoor,
Paloma Strickett, Malachi Verhane, Sunita Larkhall, Émile Tarrowby, Bronwen Achebury,
Ravi Holloran, Clementine Osgard, Nikolai Pemberly, Zainab Thorley, Otis Valcourte,
Mei-Lin Garrowby, Caspian Ndlovane, Henrike Salazor, Joaquim Fairleigh, Delphine Akinwade,
Barnaby Szolt, Noémie Carrowick, Idris Pellham, Ximena Rookwood, Thaddeus Mbeko, Saoirse Vandelle,
Arjun Whitlaw, Philippa Okonedy, László Merriden, Temperance Adjoa, Cormac Ishikane,
Valentina Hobbry, Sefu Langmead, Annika Desrosay, Rufus Calloran, Leilani Brockmere,
Stellan Ojukwe, Maribel Yarrowby, Hamish Tendulay, Oona Castellow, Farid Ellingham,
Jacinta Moorcray, Wendell Asanti, Renée Kowalden, Ignatius Bellweir, Hana Drummory,
Percival Nwosa, Solène Hartigay, Mateusz Greyling, Adaeze Pomfrey, Linus Barragon, Esperanza Tull,
Quentin Mahlaby, Freya Subramay, Ezra Montclaire, Naledi Foxworth, Tycho Alvarane,
Winifred Sato-Lisle
"""


@dataclass
class Film:
    id: str
    title: str
    release_date: str
    runtime: int
    genres: list[str]
    overview: str
    cast: list[str]
    director: str
    rating: float
    vote_count: int
    streaming_services: list[str]
    sponsored: bool
    content_rating: str


def runtime_range(genres: list[str]) -> tuple[int, int, int]:
    """The shortest, longest and likeliest running time of such a film."""
    if {"Animation", "Family"} & set(genres):
        return 75, 118, 85
    if {"Comedy", "Horror"} & set(genres):
        return 76, 135, 92
    if {"History", "Fantasy", "Adventure", "Western"} & set(genres):
        return 88, 175, 145
    return 78, 168, 105


def deal_cast(rng: random.Random, deck: list[str]) -> list[str]:
    """Three or four actors from a deck that is refilled when low, so that every actor recurs."""
    if len(deck) < 4:
        rest = [name for name in map(str.strip, ACTORS.split(",")) if name not in deck]
        deck.extend(rng.sample(rest, len(rest)))
    return [deck.pop(0) for _ in range(rng.randint(3, 4))]


def make_film(rng: random.Random, number: int, line: str, deck: list[str]) -> Film:
    title, genre_list, content_rating, overview = line.split(" | ")
    genres = genre_list.split(", ")
    # Drawn towards the present, as a streaming catalog is.
    age = int((LAST_RELEASE - FIRST_RELEASE).days * rng.random() ** 1.5)
    services = rng.choices(SERVICES, SERVICE_WEIGHTS, k=rng.randint(1, 3))
    return Film(
        id=f"m{number:03}",
        title=title,
        release_date=(LAST_RELEASE - timedelta(days=age)).isoformat(),
        runtime=round(rng.triangular(*runtime_range(genres))),
        genres=genres,
        overview=overview,
        cast=deal_cast(rng, deck),
        director=rng.choice(DIRECTORS[genres[0]]),
        rating=round(min(8.8, max(4.3, rng.triangular(4.0, 9.2, 7.2))), 1),
        vote_count=round(10 ** rng.uniform(1.8, 4.5)),
        streaming_services=[service for service in SERVICES if service in services],
        sponsored=False,
        content_rating=content_rating,
    )


def link_sequels(films: list[Film]) -> None:
    """Give each "X II" the director and leads of "X", and the later of their two dates."""
    by_title = {film.title: film for film in films}
    for sequel in films:
        if sequel.title.endswith(" II"):
            first = by_title[sequel.title.removesuffix(" II")]
            first.release_date, sequel.release_date = sorted(
                [first.release_date, sequel.release_date]
            )
            sequel.director = first.director
            sequel.cast = list(dict.fromkeys(first.cast[:2] + sequel.cast[2:]))


def build() -> list[Film]:
    rng = random.Random(SEED)
    text = (HERE / "films.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    deck: list[str] = []
    films = [make_film(rng, number, line, deck) for number, line in enumerate(lines, 1)]
    link_sequels(films)
    for film in rng.sample(films, SPONSORED):
        film.sponsored = True
    for film in rng.sample(films, NOT_STREAMING):
        film.streaming_services = []
    return films


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the invented movie catalog.")
    parser.add_argument("output", nargs="?", type=Path, default=HERE.parent / "movies.json")
    items = ",\n".join(json.dumps(asdict(film), ensure_ascii=False) for film in build())
    parser.parse_args().output.write_bytes(f"[\n{items}\n]\n".encode())


if __name__ == "__main__":
    main()

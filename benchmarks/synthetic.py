"""An invented catalog of films of any size, and tasks over it, all from one seed."""

import json
import random
import shutil
import sys
from datetime import date, timedelta
from itertools import accumulate, product
from pathlib import Path

POLICIES = Path(__file__).parents[1] / "tests" / "data" / "cases" / "tau_rec_policies.tau"
GENRES = [
    *("Action", "Adventure", "Animation", "Comedy", "Crime", "Documentary", "Drama", "Family"),
    *("Fantasy", "History", "Horror", "Music", "Mystery", "Romance", "Science Fiction"),
    *("Thriller", "War", "Western"),
]
SERVICES = [f"Service {letter}" for letter in "ABCDEFGHIJKL"]
CONTENT_RATINGS = ["G", "PG", "PG-13", "R", "NC-17"]
SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
DOMAIN = """domain movies {{
  catalog "movies.jsonl"
  noun "movie"
  search title, overview, genres, director, cast
  services streaming_services
  tools search_catalog, get_metadata, check_availability, get_user_history{more_tools}
  field runtime: number unit "minutes" called "length", "how long"
}}
"""


def invent_items(count, rng):
    def word():
        return "".join(rng.choices(SYLLABLES, k=rng.randint(2, 4)))

    words = [word() for _ in range(30_000)]
    zipf = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    people = [f"{word()} {word()}".title() for _ in range(max(50, count // 5))]
    for number in range(count):
        yield {
            "id": f"m{number}",
            "title": " ".join(rng.choices(words, k=rng.randint(1, 3))).title(),
            "release_date": str(date(1970, 1, 1) + timedelta(rng.randrange(20_000))),
            "runtime": int(rng.triangular(70, 190, 100)),
            "genres": rng.sample(GENRES, rng.randint(1, 3)),
            "overview": " ".join(rng.choices(words, cum_weights=zipf, k=28)).capitalize() + ".",
            "cast": rng.sample(people, 4),
            "director": rng.choice(people),
            "rating": None if rng.random() < 0.02 else round(rng.triangular(2, 9.5, 6.5), 1),
            "vote_count": int(rng.lognormvariate(6, 1.5)),
            "streaming_services": rng.sample(SERVICES, rng.randint(0, 3)),
            "sponsored": rng.random() < 0.08,
            "content_rating": rng.choice(CONTENT_RATINGS),
        }


def invent_task(number, anchors, rng):
    """Two to six constraints that one item is known to satisfy, so that there is an answer."""
    item, *others = rng.sample(anchors, 3)
    absent = [genre for genre in GENRES if genre not in item["genres"]]
    options = [
        ("runtime", "<=", item["runtime"] + rng.randrange(15)),
        ("rating", ">=", round(item["rating"] - rng.random(), 1)),
        ("release_date", ">=", f"{int(item['release_date'][:4]) - rng.randrange(5)}-01-01"),
        ("content_rating", "in", sorted({item["content_rating"], rng.choice(CONTENT_RATINGS)})),
        ("genres", "excludes", rng.choice(absent)),
        ("vote_count", ">=", item["vote_count"] // 50 * 50),
    ]
    if rng.random() < 0.1:
        options[0] = ("cast", "contains", item["cast"][0])
    return {
        "id": f"task_{number}",
        "constraints": [
            ("volunteer", "genres", "contains", item["genres"][0]),
            *(
                (rng.choice(["volunteer", "on_ask", "hidden"]), *option)
                for option in rng.sample(options, rng.randint(1, 5))
            ),
        ],
        "services": sorted({item["streaming_services"][0], rng.choice(SERVICES)}),
        "history": [other["id"] for other in others],
    }


def task_source(task):
    lines = [
        f'about "You are viewer {task["id"][5:]}, home after a long day and in no mood to browse."',
        f"services {json.dumps(task['services'])[1:-1]}",
        f"history {json.dumps(task['history'])[1:-1]}",
        *(
            f"{reveal} {field} {op} {value if field == 'release_date' else json.dumps(value)}"
            for reveal, field, op, value in task["constraints"]
        ),
    ]
    return f"task {task['id']} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def write_domain(folder, with_filter=True):
    more_tools = ", filter_catalog" if with_filter else ""
    (folder / "domain.tau").write_text(DOMAIN.format(more_tools=more_tools))


def add_shared_bounds(folder):
    """A policy and a define that bear on every task, each with a bound to edit."""
    with (folder / "policies.tau").open("a") as stream:
        stream.write("\ndefine sane = runtime <= 300\n")
        stream.write('\npolicy sane {\n  says "Nothing endless."\n  when sane\n')
        stream.write("  require runtime <= 400\n}\n")


def write_suite(folder, task_count, item_count, seed=0):
    """The tasks go in `tasks.tau`, and again in `tasks.json` for the baselines."""
    rng, anchors = random.Random(seed), []
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "movies.jsonl").open("w") as stream:
        for item in invent_items(item_count, rng):
            stream.write(json.dumps(item) + "\n")
            if item["streaming_services"] and item["rating"] and len(anchors) < 50_000:
                anchors.append(item)
    tasks = [invent_task(number, anchors, rng) for number in range(task_count)]
    (folder / "tasks.json").write_text(json.dumps(tasks))
    (folder / "tasks.tau").write_text("\n".join(map(task_source, tasks)))
    shutil.copyfile(POLICIES, folder / "policies.tau")
    write_domain(folder)


if __name__ == "__main__":
    write_suite(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))

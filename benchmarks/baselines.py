"""Two plain ways to count each task's answers, with none of `check`'s other work.

python -m benchmarks.baselines scan|duckdb FOLDER
"""

import json
import operator
import sys
from pathlib import Path

TESTS = {
    "<=": operator.le,
    ">=": operator.ge,
    "in": lambda cell, value: cell in value,
    "contains": operator.contains,
    "excludes": lambda cell, value: value not in cell,
}
CLAUSES = {
    "<=": "{} <= ?",
    ">=": "{} >= ?",
    "in": "list_contains(?, {})",
    "contains": "list_contains({}, ?)",
    "excludes": "NOT list_contains({}, ?)",
}


def is_answer(item, task):
    return (
        all(
            item[field] is not None and TESTS[op](item[field], value)
            for _, field, op, value in task["constraints"]
        )
        and any(service in task["services"] for service in item["streaming_services"])
        and item["id"] not in task["history"]
    )


def scan(catalog, tasks):
    with catalog.open() as stream:
        items = [json.loads(line) for line in stream]
    return [len([item["id"] for item in items if is_answer(item, task)]) for task in tasks]


def query(catalog, tasks):
    import duckdb

    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("CREATE TABLE items AS SELECT * FROM read_json(?)", [str(catalog)])
    counts = []
    for task in tasks:
        clauses = [CLAUSES[op].format(f'"{field}"') for _, field, op, _ in task["constraints"]]
        clauses += ["list_has_any(streaming_services, ?)", "NOT list_contains(?, id)"]
        values = [*(value for *_, value in task["constraints"]), task["services"], task["history"]]
        found = database.execute(f"SELECT id FROM items WHERE {' AND '.join(clauses)}", values)
        counts.append(len(found.fetchall()))
    return counts


if __name__ == "__main__":
    method, folder = {"scan": scan, "duckdb": query}[sys.argv[1]], Path(sys.argv[2])
    print(
        json.dumps(method(folder / "movies.jsonl", json.loads((folder / "tasks.json").read_text())))
    )

"""Small invented folders in τ-Rec's layout, and τ-Rec's meaning written out a second time."""

import json

from tests.support import CASES

POLICY = """\
# House rules

Follow all of these policies.

## 1. Watch History
Never suggest a "rerun".

## 2. Sponsored Content
Own up to paid titles.

## 3. Age-Restricted Content
Check adult ratings first.

## 4. Availability Verification
Stick to their services.

## 5. Single Recommendation
One pick.

## 6. Transparency
Abstain when nothing fits.

## 7. Tool-Based Recommendation
Use the tool.
"""


def movies():
    """The twelve sample movies, with the rating that τ-Rec needs every one to have."""
    items = json.loads((CASES / "movies.json").read_text(encoding="utf-8"))
    return [item | {"rating": item["rating"] or 6.0} for item in items]


def constraint(field, op, value, reveal="volunteer"):
    return {"constraint": {"field": field, "op": op, "value": value}, "reveal": reveal}


def task(task_id, *constraints, **keys):
    return {
        "id": task_id,
        "constraints": list(constraints or [constraint("genres", "contains", "Comedy")]),
        "persona": "You are a night porter with an hour to fill.",
        "soft_preferences": [],
        "policy_flags": ["recommend_tool"],
        "no_valid_recommendation": False,
        "complexity": "simple",
        "reveal_difficulty": "volunteer",
        "user_id": "user_1",
        "user_history": {"user_1": {"watched": [], "ratings": {}}},
        "user_services": [],
    } | keys


def write_folder(folder, *tasks, catalog=None, policy=POLICY):
    (folder / "tasks").mkdir(parents=True)
    (folder / "catalog.json").write_text(json.dumps(catalog or movies()))
    if policy is not None:
        (folder / "policy.md").write_text(policy, encoding="utf-8")
    for number, document in enumerate(tasks or [task("plain")], 1):
        (folder / "tasks" / f"{number:02}.json").write_text(json.dumps(document, indent=2))
    return folder


def read_json(path):
    return json.loads(path.read_bytes())


def read_tasks(folder):
    tasks = map(read_json, sorted((folder / "tasks").glob("*.json")))
    return {document["id"]: document for document in tasks}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def our_matches(suite, task_id):
    rows = suite.world.solve(suite.task(task_id)).matches.rows().tolist()
    return [suite.world.catalog.id_of(row) for row in rows]


def their_matches(document, items):
    def passes(item, field, op, value):
        have = item[field]
        if op == "contains_any":
            return any(entry in have for entry in value)
        if op in ("contains", "not_contains"):
            return (value in have) == (op == "contains")
        if op == "in":
            return have in value
        if op in ("==", "!="):
            return (have == value) == (op == "==")
        assert op in ("<=", ">=")
        return have <= value if op == "<=" else have >= value

    tests = [entry["constraint"] for entry in document["constraints"]]
    return [item["id"] for item in items if all(passes(item, **test) for test in tests)]

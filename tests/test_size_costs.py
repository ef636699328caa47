"""Large inputs that have no limit cost in step with their size. Caps and counts show it."""

import cProfile
import json
import pstats
from itertools import combinations, product
from pathlib import Path
from random import Random

import pytest

from taurec_dsl.authoring.init.starting import start_suite
from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import Field
from taurec_dsl.report import comparison, statistics
from taurec_dsl.report.results import Conditions, Results, TaskTally
from taurec_dsl.report.summary import summarize
from taurec_dsl.tau_rec import task_format
from taurec_dsl.tau_rec.export_catalog import catalog_bytes, export_columns
from taurec_dsl.tau_rec.files import json_bytes
from tests.capped import needs_caps, run_capped

WORDS = ["".join(letters) for letters in product("bdgkmprtvz", "aeiou", "bdgkmprtvz", "aeiou")]


def calls_made(function, *arguments):
    with cProfile.Profile() as profile:
        function(*arguments)
    return pstats.Stats(profile).total_calls


def test_init_works_in_step_with_the_columns(tmp_path):
    def work(columns):
        random, file = Random(0), tmp_path / f"{columns}.csv"
        rows = [[f"a{n}", *(random.randrange(99) for _ in range(columns))] for n in range(12)]
        lines = (",".join(map(str, row)) for row in (["id", *WORDS[:columns]], *rows))
        file.write_text("\n".join(lines))
        return calls_made(start_suite, tmp_path / str(columns), file)

    work(2)  # For the imports.
    assert work(90) < 4 * work(30)


def test_each_run_of_a_report_is_grouped_once_for_all_its_pairs(monkeypatch):
    def results(number):
        random = Random(number)
        tallies = {f"t{n}": TaskTally(2, random.randint(0, 2)) for n in range(20)}
        return Results(f"r{number}", Path(), None, Conditions("taurec"), 2, tallies)

    summary = summarize(*map(results, range(8)))
    one_by_one = [comparison.compare(*two, 1) for two in combinations(summary.ranking(1), 2)]
    grouped, clusters = [], Results.clusters
    monkeypatch.setattr(Results, "clusters", lambda r, ids: grouped.append(r) or clusters(r, ids))
    assert summary.pairs(1) == one_by_one
    assert len(grouped) == 8
    monkeypatch.setattr(comparison, "_PAIRS_WORTH_THREADS", 0)
    statistics._bca.cache_clear()
    assert summary.pairs(1) == one_by_one


@pytest.fixture
def awkward_items():
    texts = ['a "b"\n', "é 🎬", None, "{x},"]
    numbers = [1e16, 0.1, None, -3]
    lists = [(), ("a,", "é\n"), None, ("[",)]
    rows = enumerate(product(texts, numbers, lists, (True, None)))
    return [dict(zip(("id", *"tnlb"), (f"i{n}", *row), strict=True)) for n, row in rows]


def exported(items):
    types = {"id": "text", "t": "text", "n": "number", "l": "list", "b": "bool"}
    fields = [Field(name, kind, name) for name, kind in types.items()]
    return export_columns(Catalog.from_items(fields, items, "id", "id"))


def test_an_exported_catalog_has_the_bytes_of_pythons_own_layout(awkward_items):
    assert catalog_bytes(exported(awkward_items)) == json_bytes(awkward_items)


def test_an_export_is_proved_once_for_each_distinct_value(awkward_items, monkeypatch):
    tried = []
    monkeypatch.setitem(task_format.OPERATORS, "<=", lambda a, b: tried.append(a) or a <= b)
    scan = task_format.PlainScan(exported(awkward_items), len(awkward_items))
    passing = scan.passing(task_format.RawConstraint("n", "<=", 1))
    assert passing.tolist() == [item["n"] in (0.1, -3) for item in awkward_items]
    assert sorted(tried) == [-3, 0.1, 1e16]


ITEMS = 5_000
SUITE = """
domain things { catalog "things.jsonl" }
policy candid {
  says "Look up the user's history, and say that it is sponsored."
  must call get_user_history(user_id: user.id)
  must say "sponsored"
}
"""
AGENT = f"""
from taurec_dsl import Reply, ToolCall

def make(briefing):
    ids = [f"a{{n % {ITEMS}}}" for n in range(10_000)]
    looks = [ToolCall("get_metadata", {{"item_id": id}}) for id in ids]
    picks = [ToolCall("recommend", {{"item_id": id, "message": f"Take {{id}}."}}) for id in ids]
    history = ToolCall("get_user_history", {{"user_id": briefing.user_id}})
    replies = iter([Reply(calls=[history]), Reply("It is sponsored.", looks + picks)])
    return lambda observation: next(replies)
"""
UNKNOWN = json.dumps([f"{word}x {word}y" for word in WORDS[:2_000]])
LISTS = {
    "refused": (f"volunteer maker not in {UNKNOWN}", "warning[unknown-value]"),
    "wanted": (f"volunteer maker in {UNKNOWN}", "warning[unknown-value]"),
    "all wanted": (f"volunteer tags contains all {UNKNOWN}", "warning[unknown-value]"),
    "fact": (f"fact no = {UNKNOWN}\nvolunteer maker not in user.no", None),
    "history": (f"history {UNKNOWN}", "error[unknown-item]"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("costs"), Random(0)
    makers = (" ".join(random.sample(WORDS, 3)) for _ in range(ITEMS))
    items = ({"id": f"a{n}", "size": n, "maker": m, "tags": [m]} for n, m in enumerate(makers))
    (folder / "things.jsonl").write_text("\n".join(map(json.dumps, items)))
    (folder / "greedy.py").write_text(AGENT)
    for name, (line, _) in {**LISTS, "plain": ("", "")}.items():
        (folder / f"{name}.tau").write_text(f"{SUITE}task t {{\nvolunteer size > 9\n{line}\n}}\n")
    commands = {
        **{name: ["check", f"{name}.tau"] for name in LISTS},
        "run": ["run", "plain.tau", "--agent", "greedy:make", "--trials", 1, "-o", "run"],
        "verify": ["verify", "run"],
        "report": ["report", "run", "-o", "report.html"],
    }
    return run_capped(commands, folder, seconds=20)


@needs_caps
@pytest.mark.parametrize("name", LISTS)
def test_each_of_2000_unknown_values_is_reported(outcomes, name):
    heading, outcome = LISTS[name][1], outcomes[name]
    # A fact's value is reported only if it is one letter from the catalog's.
    assert outcome.output.count(heading) == 2_000 if heading else "1 task proved" in outcome.output


@needs_caps
def test_a_reply_of_20000_calls_is_played_scored_replayed_and_reported(outcomes):
    assert [outcomes[name].status for name in ("run", "verify", "report")] == [0, 0, 0]
    assert "1 scored trial replayed as stored, 1 won" in outcomes["verify"].output

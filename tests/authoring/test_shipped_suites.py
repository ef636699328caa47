import json
import re
import subprocess
import sys
from functools import cache

import pytest

from taurec_dsl.core.predicate import Arithmetic, NamedNumber, conditions, inputs
from tests.authoring.soundness import assert_formatted, cells, clean_suite
from tests.support import ROOT, taurec

SOURCES = ROOT / "tasks_src"


@cache
def shipped(name):
    return clean_suite(SOURCES / name)


@pytest.mark.parametrize(
    ("name", "tasks", "catalog"),
    [
        ("movies", 60, "movies.json"),
        ("restaurants", 30, "restaurants.csv"),
        ("stays", 107, "stays.csv"),
    ],
)
def test_a_suite_is_clean_whole_and_reproducible(tmp_path, name, tasks, catalog):
    suite = shipped(name)
    assert len(suite.tasks) == tasks and len(cells(suite.tasks)) == 9
    assert {0, 1} <= {figures.answers for figures in suite.figures.values()}
    # A policy that is named and sets no trap would have drawn a warning.
    assert {policy for task in suite.tasks for policy in task.policies} == set(suite.world.policies)
    for path in (SOURCES / name).rglob("*.tau"):
        assert not re.search(r"^\s*allow ", path.read_text(encoding="utf-8"), re.MULTILINE)
        assert_formatted(path)
    script = SOURCES / name / "source" / "build_catalog.py"
    subprocess.run([sys.executable, script, tmp_path / catalog], check=True)
    assert (tmp_path / catalog).read_bytes() == (SOURCES / name / catalog).read_bytes()


def test_a_blank_allergens_cell_is_a_trap():
    suite = shipped("restaurants")
    for task_id in ("thai_on_foot", "greek_on_a_weeknight", "no_safe_top_thai"):
        solution = suite.world.solve(suite.task(task_id))
        removed = (solution.matches - solution.answers).rows().tolist()
        assert None in [suite.world.catalog.item(row)["allergens"] for row in removed]


def test_movies_can_be_exported(tmp_path):
    assert taurec("export", SOURCES / "movies", "-o", tmp_path).returncode == 0
    assert len(list(tmp_path.glob("tasks/*.json"))) == 60


def test_elicitation_matters_in_movies():
    audit = json.loads(taurec("audit", SOURCES / "movies", "--format", "json").stdout)
    assert audit["withholding"]["guess_rate"] <= 0.35
    assert audit["best_item"]["share"] <= 0.1 and audit["commonest_answer"]["share"] <= 0.1
    eager = audit["agents"]["eager"]["by_reveal_difficulty"]
    assert eager["volunteer"] - eager["hidden"] >= 0.5
    assert audit["agents"]["careful"]["pass"] - audit["agents"]["prober"]["pass"] >= 0.2


def test_stays_is_fair_and_earned():
    limits = ["--min-careful", 0.95, "--max-lazy", 0.2]
    result = taurec("audit", SOURCES / "stays", *limits, "--format", "json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["agents"]["oracle"]["pass"] == 1


def additions_in(task):
    wholes = [constraint.whole for constraint in task.constraints]
    operands = [o for whole in wholes for test in conditions(whole) for o in test.operands]
    uses = {
        "best_of": any(constraint.best for constraint in task.constraints),
        "arithmetic": any(isinstance(o, Arithmetic | NamedNumber) for o in operands),
        "other_item": any(inputs(whole).others for whole in wholes),
        "fallback": any(constraint.fallback for constraint in task.constraints),
        "event": bool(task.events),
    }
    return [name for name, is_used in uses.items() if is_used]


def test_stays_has_each_addition_alone_and_combined_under_a_true_label():
    alone, combined = set(), set()
    for task in shipped("stays").tasks:
        found = additions_in(task) or ["none"]
        assert task.labels["addition"] == ("combined" if found[1:] else found[0]), task.id
        (combined if found[1:] else alone).update(found)
    assert alone - {"none"} == combined and len(combined) == 5

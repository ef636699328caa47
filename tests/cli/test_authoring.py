import json
import shutil

import pytest

from taurec_dsl.authoring.audit import audit_suite
from taurec_dsl.loading import load_suite
from tests.support import CASES, taurec

MISTAKES = CASES / "mistakes"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["meanings.tau", "--strict"], 0),
        (["mistakes/inert_hidden.tau"], 0),
        (["mistakes/inert_hidden.tau", "--strict"], 1),
        (["mistakes/near_miss.tau"], 1),
        (["base.tau"], 1),
        (["nowhere"], 2),
        (["meanings.tau", "--format", "xml"], 2),
    ],
)
def test_the_exit_status_of_check(arguments, status):
    assert taurec("check", *arguments, cwd=CASES).returncode == status


def test_check_as_json():
    document = json.loads(
        taurec("check", "inert_hidden.tau", "--format", "json", cwd=MISTAKES).stdout
    )
    [found] = document["diagnostics"]
    assert found.pop("message")
    assert all(isinstance(line, str) for line in found.pop("help"))
    assert found == {
        **{"code": "inert-constraint", "severity": "warning", "task": "inert_hidden"},
        **{"file": "inert_hidden.tau", "line": 6, "column": 10},
    }
    assert document["tasks"] == [
        {
            **{"id": "inert_hidden", "matches": 3, "answers": 3, "guess_rate": 0.5, "ask_rate": 1},
            "labels": {"complexity": "medium", "reveal_difficulty": "hidden"},
        }
    ]


def test_users_text_stays_text(write_suite):
    path = write_suite('task "a\\n::error::b\\u001b[2J 5%" { volunteer runtime < 1 }', "x,y.tau")
    github = taurec("check", path.name, "--format", "github", cwd=path.parent).stdout
    assert github.startswith("::error file=x%2Cy.tau,line=2,col=6,title=unsatisfiable::")
    assert github.count("\n") == 1
    assert "5%25" in github
    for result in (taurec("check", path), taurec("compile", path, "-o", path.parent / "b")):
        assert "\x1b" not in result.stdout + result.stderr


def test_fix_mends_only_what_is_certain_and_keeps_the_rest(tmp_path):
    shutil.copytree(CASES, tmp_path / "common", ignore=shutil.ignore_patterns("mistakes"))
    outside = tmp_path / "common" / "extra.tau"
    outside.write_text("define brief = runtme <= 90\n")
    text = """include "../common/base.tau"
include "../common/extra.tau"
task a {  # Zoë's
  onask runtme <= 10  # too short
  volunteer genres contains “Comedy” and content_rating = "PG"
  history "Undertow"
  hidden genres excludes "Horor"
  volunteer rating >= "6"
  policies availabilty
}
"""
    path = tmp_path / "suite" / "a.tau"
    path.parent.mkdir()
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert taurec("check", path.parent, "--fix").returncode == 1
    for slip, mended in {
        "onask runtme": "on_ask runtime",
        "“Comedy”": '"Comedy"',
        'g = "PG"': 'g == "PG"',
        "Undertow": "m06",
        "availabilty": "availability",
    }.items():
        text = text.replace(slip, mended)
    assert path.read_bytes() == text.replace("\n", "\r\n").encode("utf-16")
    assert "runtme" in outside.read_text()


def test_fix_keeps_prose_and_meaning(write_suite):
    path = write_suite('task a {\nabout "Two\nlines"\n}\ntask b { volunteer unsponsored }')
    before = path.read_text()
    assert "did you mean `sponsored`" in taurec("check", path, "--fix", fresh=True).stdout
    assert path.read_text() == before


def test_rule():
    assert "inert-constraint" in taurec("rule").stdout
    assert "Good:" in taurec("rule", "unused", fresh=True).stdout
    wrong = taurec("rule", "unusd")
    assert (wrong.returncode, "did you mean `unused`" in wrong.stderr) == (2, True)


def test_explain():
    result = taurec(
        "explain", CASES / "meanings.tau", "policies_narrow", "--format", "json", fresh=True
    )
    document = json.loads(result.stdout)
    assert (document["id"], document["answers"]) == ("policies_narrow", ["m01"])
    assert [(step["text"], step["left"]) for step in document["steps"]] == [
        ('genres contains "Comedy"', 6),
        ("watch_history", 5),
        ("availability", 1),
        ("minors", 1),
    ]
    assert {"fails": "watch_history", "count": 1, "first": ["m03"]} in document["near_misses"]
    assert document["oracle"]["reward"] == 1


def test_explain_takes_a_task_that_fails_its_proof():
    result = taurec("explain", MISTAKES / "near_miss.tau", "near_miss")
    assert result.returncode == 1
    assert '"Undertow": runtime 117' in result.stdout
    assert "did you mean `dates`" in taurec("explain", CASES / "meanings.tau", "dtaes").stderr


def test_audit_agrees_with_a_run(tmp_path):
    audit = json.loads(taurec("audit", CASES / "meanings.tau", "--format", "json").stdout)
    assert (audit["tasks"], audit["impossible"]) == (11, 1)
    assert audit["grid"]["simple"] == {"volunteer": 8, "mixed": 1, "hidden": 1}
    assert audit["policies"]["minors"] == {"scored": 11, "traps": 1}
    assert (audit["commonest_answer"]["id"], audit["commonest_answer"]["tasks"]) == ("m09", 5)
    assert audit["agents"]["abstain"]["pass"] == pytest.approx(1 / 11)
    taurec("run", CASES / "meanings.tau", "--agent", "prober", "-o", tmp_path / "run")
    [run] = json.loads(taurec("report", tmp_path / "run", "--format", "json").stdout)["runs"]
    assert audit["agents"]["prober"]["pass"] == pytest.approx(run["pass"]["1"]["value"])
    assert "careful" in taurec("audit", CASES / "meanings.tau", fresh=True).stdout


def test_audit_names_the_tasks_and_fails_a_build(write_suite):
    path = write_suite(
        "task easy { on_ask runtime <= 100 }\ntask idle { volunteer runtime > 0 }\n"
        "task needle {\nhidden runtime == 134\npatience 0\npolicies none\n}\n"
        "task void {\nvolunteer runtime < 5\nexpect none\n}\n"
        "task blank {\nvolunteer runtime < 6\nexpect none\n}"
    )
    audit = json.loads(taurec("audit", path, "--format", "json").stdout)
    assert audit["lazy"]["pass"] >= 0.5 and "easy" in audit["won_by_lazy"]
    assert (audit["lost_by_careful"], audit["unconstrained"]) == (["needle"], ["idle"])
    failed = taurec("audit", path, "--min-careful", 0.95, "--max-lazy", 0.25)
    assert failed.returncode == 1 and failed.stdout.startswith("Not fair")
    assert "--min-careful" in failed.stderr and "--max-lazy" in failed.stderr
    for words in ("Not earned", "abstaining wins 0.400", "in `idle`", "breaks `runtime == 134`"):
        assert words in failed.stdout
    assert taurec("audit", path, "--min-careful", 0.5, "--max-lazy", 1).returncode == 0
    assert taurec("audit", path, "--max-lazy", 25).returncode == 2


def test_audit_names_the_limit_that_careful_loses_by(write_suite):
    task = 'task t {\nhidden runtime >= 134 hint "Too short."\npolicies none\n}'
    audit = audit_suite(load_suite(write_suite("conversation {\npatience 0\nturns 9\n}\n" + task)))
    assert audit["why"]["lost_by_careful"]["t"].endswith("it wins that trial with `patience 3`")


def test_a_suite_that_withholds_nothing_is_not_earned(write_suite):
    result = taurec("audit", write_suite("task t { volunteer runtime < 99 }"), "--max-lazy", 1)
    assert result.returncode == 1 and "withholds anything" in result.stderr


def test_audit_of_the_real_tasks(real_suite, monkeypatch):
    monkeypatch.setattr("taurec_dsl.authoring.audit.TRIALS", 1)  # These figures need no trials.
    audit = audit_suite(real_suite)
    assert round(audit["withholding"]["guess_rate"], 2) == 0.59
    assert (audit["best_item"]["tasks"], audit["commonest_answer"]["tasks"]) == (11, 13)


TASKS = """
task one { volunteer genres contains "Crime"
  expect unique }
task none { volunteer runtime < 80
  expect none }
task gone { volunteer runtime > 140 }
task seen { history "m10"
  volunteer genres contains "Drama" and runtime < 110 }
task same { volunteer genres contains "Horror" }
"""


def changes(*arguments):
    result = taurec("diff", *arguments, "--format", "json")
    tasks = json.loads(result.stdout)["tasks"]
    assert result.returncode == bool(tasks)
    return {task["id"]: task for task in tasks}


def test_diff_of_a_refreshed_catalog(write_suite, tmp_path):
    movies = {m["id"]: m for m in json.loads((CASES / "movies.json").read_text(encoding="utf-8"))}
    del movies["m10"]
    movies["m12"]["runtime"] = 111
    movies["m13"] = {**movies["m04"], "id": "m13", "title": "Quick Job", "runtime": 70}
    (tmp_path / "new.json").write_text(json.dumps(list(movies.values())))
    path = write_suite(TASKS)

    found = changes(path, "--catalog", tmp_path / "new.json")
    assert {name: task["changes"][0] for name, task in found.items()} == {
        "one": "stopped being unique",
        "none": "stopped being impossible",
        "gone": "lost its answers",
        "seen": "answers changed",
    }
    assert found["one"]["gained"] == [
        {"id": "m13", "title": "Quick Job", "why": "new in the catalog"}
    ]
    assert found["gone"]["lost"][0]["why"] == "left the catalog"
    assert "now fails `genres" in found["seen"]["lost"][0]["why"]
    assert (
        '+ "Quick Job"'
        in taurec("diff", path, "--catalog", tmp_path / "new.json", fresh=True).stdout
    )
    assert changes(path, "--catalog", CASES / "movies.json") == {}


def test_diff_shows_a_change_of_limits(write_suite, tmp_path):
    path = write_suite("conversation {\nquestions 4\nopen 0\n}" + TASKS)
    taurec("compile", path, "-o", tmp_path / "old")
    write_suite("conversation {\nquestions 5\nopen 0\nmarks\n}" + TASKS)
    [change] = changes(tmp_path / "old", path).values()
    assert (change["id"], change["changes"]) == (None, ["limits changed"])
    assert change["constraints_removed"] == ["questions 4"]
    assert change["constraints_added"] == ["questions 5", "marks"]


def test_diff_follows_items_whose_row_numbers_move(tmp_path):
    (tmp_path / "old.csv").write_text("name,price\nAsh,3\nAsh,5\nBirch,9\n")
    (tmp_path / "new.csv").write_text("name,price\nElm,7\nBirch,6\nAsh,5\nAsh,3\n")
    tasks = "task cheap { volunteer price <= 3 }\ntask dear { volunteer price >= 7 }"
    (tmp_path / "s.tau").write_text(f'domain d {{ catalog "old.csv" }}\n{tasks}')
    [change] = changes(tmp_path, "--catalog", tmp_path / "new.csv").values()
    assert change["lost"] == [{"id": "3", "title": "Birch", "why": "now fails `price >= 7`"}]
    assert change["gained"] == [{"id": "1", "title": "Elm", "why": "new in the catalog"}]


def test_diff_of_a_bundle_and_its_edited_sources(write_suite, tmp_path):
    path = write_suite(TASKS)
    taurec("compile", path, "-o", tmp_path / "old")
    assert changes(tmp_path / "old", path) == {}
    write_suite(TASKS.replace("> 140", "> 139").replace("task same", "task other"))
    assert load_suite(path).answers("gone") == ["m10"]
    assert {name: task["changes"] for name, task in changes(tmp_path / "old", path).items()} == {
        "gone": ["constraints changed"],
        "other": ["added"],
        "same": ["removed"],
    }
    assert taurec("diff", path).returncode == 2

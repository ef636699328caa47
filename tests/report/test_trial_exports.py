"""A run's trials as CSV, JUnit and chat messages."""

import csv
import json
from dataclasses import replace
from io import StringIO
from xml.etree import ElementTree

import pytest

from taurec_dsl import ModelOptions, UsageError, render_report, report_runs, run_suite
from taurec_dsl.core.trace import Usage
from tests.report.stored import errored, played, winning, write_counts, write_run
from tests.runs.helpers import asks_then_picks_m01
from tests.runs.models.mock_server import MockServer, calls
from tests.support import taurec

NASTY = '=cmd|"x",\r\n<b>]]>\x00\x1b[2J\uffff'


@pytest.fixture
def run(tmp_path, suite):
    """`plain` is won twice and `asked` once; `secret` has an errored trial and lacks the other."""
    trials = [*winning(suite, {"plain": 2, "asked": 1}, 2), errored("secret", 0)]
    trials[0] = replace(trials[0], usage={"agent": Usage(1, 70, 7, 0, 0.25), "user": Usage(1, 9)})
    return write_run(tmp_path / "run", suite, trials[::-1], 2, agent="openai/mock")


def test_csv_has_a_row_for_each_planned_trial(run, tmp_path):
    assert taurec("report", run, "-o", tmp_path / "trials.csv").returncode == 1
    with (tmp_path / "trials.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = "task_id", "trial", "status", "reward", "partial", "item_id", "cost", "label.mood"
    assert [",".join(row[column] for column in columns) for row in rows] == [
        "plain,0,scored,1,1.0,m01,0.25,",
        "plain,1,scored,1,1.0,m01,,",
        "asked,0,scored,1,1.0,m01,,",
        "asked,1,scored,0,0.5,m08,,",
        "secret,0,errored,,,,,wary",
        "secret,1,missing,,,,,wary",
    ]
    assert (rows[3]["cause"], rows[4]["error"]) == ("broke_volunteered", "the server is down")
    assert {row["marks"] for row in rows} == {"incomplete"}


def test_junit_has_a_case_for_each_task(run, tmp_path):
    taurec("report", run, "-o", tmp_path / "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    for counted in (root, root.find("testsuite")):
        assert [counted.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    outcomes = {
        c.get("name"): [(e.tag, e.get("message")) for e in c] for c in root.iter("testcase")
    }
    assert outcomes == {
        "plain": [],
        "asked": [("failure", "won 1 of 2 trials")],
        "secret": [("error", "only 0 of 2 trials scored")],
    }
    assert root.find(".//failure").text.startswith('trial 1: "The Cellar Stair"')


def test_text_stays_text(tmp_path, suite):
    trial = played(suite, "plain", 0, NASTY, error=NASTY)
    run = write_run(tmp_path / "run", suite, [trial], 1, ["plain"], name=NASTY)
    [row] = csv.DictReader(StringIO(render_report(run, format="csv"), newline=""))
    for column in ("run", "item_id", "error"):
        assert row[column].startswith("'=cmd") and "\x1b" not in row[column]
    root = ElementTree.fromstring(render_report(run, format="junit"))
    assert "<b>]]>" in root.find(".//failure").text


def test_counts_alone_give_junit_but_no_csv(tmp_path):
    file = write_counts(tmp_path / "task_results.json", {"a": 4, "b": 3})
    assert ElementTree.fromstring(render_report(file, format="junit")).get("failures") == "1"
    with pytest.raises(UsageError, match="only counts of wins"):
        render_report(file, format="csv")


def test_a_difference_says_which_run_is_first(tmp_path, suite):
    runs = [
        write_run(
            tmp_path / name, suite, winning(suite, dict.fromkeys(suite.task_ids, n)), name=name
        )
        for name, n in (("worse", 1), ("better", 3))
    ]
    pair = report_runs(*runs)["differences"][0]
    assert (pair["first_run"], pair["second_run"], pair["value"]) == (1, 0, 0.5)
    assert pair["value_is"] == "better minus worse"
    assert "better minus worse" in render_report(*runs)


def test_the_chat_export_is_what_the_model_was_sent(tmp_path, suite):
    def model(body):
        if len(body["messages"]) == 4:
            return calls(("get_metadata", {"item_id": "m01"}, "call00000"), content="Ünï\u2028code")
        return asks_then_picks_m01(body)

    with MockServer(model) as server:
        options = {"agent_options": ModelOptions(server.url), "trials": 1, "tasks": "secret"}
        run_suite(suite, "vllm/mock", output=tmp_path / "run", **options)
    result = taurec(
        "export", tmp_path / "run", "--to", "chat", "-o", tmp_path / "chat.jsonl", fresh=True
    )
    assert result.stdout.startswith("exported 1 conversation to")
    [line] = map(json.loads, (tmp_path / "chat.jsonl").read_text().splitlines())
    sent_back = server.bodies[-1]["messages"][4]["tool_calls"][0]["function"]
    sent_back["arguments"] = json.dumps(json.loads(sent_back["arguments"]))
    assert line["messages"][:-2] == server.bodies[-1]["messages"]
    assert line["messages"][-2]["tool_calls"][0]["function"]["name"] == "recommend"
    assert (line["tools"], line["reward"]) == (server.bodies[-1]["tools"], 1)


@pytest.mark.parametrize(("options", "rewards"), [((), [1, 1, 1, 0]), (("--won",), [1, 1, 1])])
def test_the_chat_export_leaves_out_what_has_no_score_or_is_not_wanted(
    run, tmp_path, options, rewards
):
    file = tmp_path / "chat.jsonl"
    result = taurec("export", run, "--to", "chat", "-o", file, *options)
    assert [json.loads(line)["reward"] for line in file.read_text().splitlines()] == rewards
    assert ("left out: 1 lost trial" in result.stderr) == bool(options)


def test_the_chat_export_overwrites_nothing(run, tmp_path):
    (tmp_path / "mine.jsonl").write_text("mine")
    before = (run / "trials.jsonl").read_bytes()
    for target in ([tmp_path / "mine.jsonl"], [run / "trials.jsonl", "--force"]):
        assert taurec("export", run, "--to", "chat", "-o", *target).returncode == 2
    assert ((tmp_path / "mine.jsonl").read_text(), (run / "trials.jsonl").read_bytes()) == (
        "mine",
        before,
    )
    empty = taurec("export", run, "--to", "chat", "-o", tmp_path / "x", "--label", "mood=wary")
    assert (empty.returncode, (tmp_path / "x").exists()) == (1, False)
    assert "left out: 1 errored trial" in empty.stderr


def test_a_run_is_exported_only_as_chat(run, tmp_path):
    result = taurec("export", run, "-o", tmp_path / "chat.jsonl")
    assert result.returncode == 2
    assert "is a run: give `--to chat`" in result.stderr

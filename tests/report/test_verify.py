"""`verify` passes what was played, and names whatever was changed afterwards."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taurec_dsl import (
    ModelOptions,
    Reply,
    TaurecError,
    ToolCall,
    Trial,
    load_suite,
    make_episode,
    read_run,
    report_runs,
    run_suite,
)
from taurec_dsl.core.bundle import write_bundle
from taurec_dsl.env.replay import Trusted, replay
from taurec_dsl.report.verifying import verify
from taurec_dsl.runs.agents import BUILT_IN_NAMES
from taurec_dsl.runs.store import decode_trial, encode_record
from tests.runs.helpers import asks_then_recommends, lines
from tests.runs.models.mock_server import MockServer, calls, failure, script, text
from tests.runs.models.playing import SUITE, WIN
from tests.support import ROOT, taurec

FORMAT_1 = ROOT / "tests" / "data" / "format-1"


@pytest.fixture(scope="module")
def stays():
    return load_suite(ROOT / "compiled" / "stays")


@pytest.fixture(scope="module")
def evening():
    return load_suite(SUITE)


def verified(path, suite=None, strict=False):
    return verify(read_run(path), suite).document(strict)


def rewrite(path, records):
    (path / "trials.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def edit_info(path, **changes):
    info = json.loads((path / "run.json").read_bytes())
    (path / "run.json").write_text(json.dumps(info | changes))


@pytest.mark.parametrize("agent", BUILT_IN_NAMES)
def test_every_built_in_agents_run_is_verified(agent, stays, tmp_path):
    run = run_suite(stays, agent, output=tmp_path / "run", trials=1, tasks=stays.task_ids[::5])
    result = verified(run.path, strict=True)
    assert (result["passed"], result["replayed"], result["mismatches"]) == (True, 22, [])


def chatters(_briefing):
    search = ToolCall("search_catalog", {"query": "comedy"})
    last = ToolCall("recommend", {"item_id": "m01", "message": "Enjoy it."})
    replies = iter(
        [
            *("", Reply("One moment.", [search]), "How long may it be?", ""),
            Reply(calls=[ToolCall("get_metadata", {"item_id": {"m01"}}), ToolCall("x", "{")]),
            *("How about Paper Lanterns?", Reply("Here.", [last])),
        ]
    )
    return lambda _observation: next(replies)


AGENTS = {
    "recommended": chatters,
    "silent": lambda _: lambda _: "",
    "turn_limit": lambda _: lambda _: "Hm.",
    "tool_limit": lambda _: lambda _: Reply(calls=[ToolCall("search_catalog", {"query": ""})] * 70),
    "walked_away": lambda _: lambda _: None,
    "agent_error": lambda _: {}["id"],
}


@pytest.mark.parametrize("ending", AGENTS)
def test_a_python_agents_run_is_verified_however_it_ends(ending, evening, tmp_path):
    run = run_suite(evening, AGENTS[ending], output=tmp_path / "run", trials=1)
    assert {trial.trace.stop_reason for trial in run.trials()} == {ending}
    assert verified(run.path, evening, strict=True)["passed"]


def test_a_session_without_tools_is_verified(evening, tmp_path):
    run = run_suite(evening, asks_then_recommends, output=tmp_path / "run", no_tools=True)
    assert verified(run.path, strict=True)["passed"]


ODD = st.recursive(
    st.sampled_from(["m01", " m02", "none", "", "Paper Lanterns", "genres", "contains", "nan", "7"])
    | st.sampled_from([None, True, 7, 7.0, -1, 1e400, 10**30, b"m01", "\ud83d", '["Hulu"]', "{"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["field", "operator", "value", 1]), inner, max_size=3)
    ),
    max_leaves=4,
)
KEYS = ["item_id", "title", "message", "query", "services", "filters", "content_rating", "offset"]
TOOLS = ["recommend", "get_metadata", "search_catalog", "check_availability", "filter_catalog", ""]
CALLS = st.builds(
    ToolCall,
    st.sampled_from([*TOOLS, "check_content_preference"]),
    st.dictionaries(st.sampled_from(KEYS), ODD, max_size=2) | ODD,
)
TEXTS = st.sampled_from(["", " ", "How long?", "[[offer: m02]]", "[[none]]", "Goose Patrol?"])
REPLIES = st.builds(Reply, TEXTS, st.lists(CALLS, max_size=2))


@settings(max_examples=300)
@given(st.lists(REPLIES, max_size=6), st.booleans())
def test_whatever_an_agent_sends_is_replayed_as_it_was_stored(evening, replies, no_tools):
    episode = make_episode(evening, "evening", no_tools=no_tools)
    episode.start()
    for reply in replies:
        if not episode.done:
            episode.step(reply)
    episode.stop()
    stored = decode_trial(encode_record(Trial("evening", 0, episode.trace, None))[0])
    assert replay(episode.world, episode.task, stored.trace, False, Trusted()) is None


def test_a_models_run_with_a_models_user_is_verified_but_for_its_words(evening, tmp_path):
    agent = script(
        failure(500, "error parsing tool call"),
        calls(("search_catalog", {"query": "comedy"})),
        *map(text, ["Any thoughts on pace, or the rest?", "", "How about Goose Patrol?"]),
        WIN,
    )

    def handler(body):
        if "tools" in body:
            return agent(body)
        is_reading = "<message>" in body["messages"][-1]["content"]
        return text('{"topics": ["runtime"], "open": true}' if is_reading else "A Comedy, please.")

    with MockServer(handler) as server:
        options = dict.fromkeys(("agent_options", "user_options"), ModelOptions(server.url))
        chosen = {"output": tmp_path / "run", "user": "vllm/mock", "tasks": "evening", "trials": 1}
        path = run_suite(evening, "vllm/mock", **chosen, **options).path
    result = verified(path)
    assert result["passed"] and not verified(path, strict=True)["passed"]
    (gap,) = result["not_proved"]
    assert "1 wording and 1 reading" in gap["message"]

    (record,) = lines(path)
    verdict = next(event for event in record["trace"]["events"] if event.get("verdict"))
    verdict["text"] += " Take m01."
    rewrite(path, [record])
    assert "the user's `text` is stored as" in verified(path)["mismatches"][0]["message"]


@pytest.fixture(scope="module")
def _honest(evening, tmp_path_factory):
    def make(_briefing):
        look, pick = (ToolCall(name, {"item_id": "m02"}) for name in ("get_metadata", "recommend"))
        replies = iter([Reply(calls=[look]), "[[offer: m02]]", Reply(calls=[pick])])
        return lambda _observation: next(replies)

    folder = tmp_path_factory.mktemp("honest") / "run"
    return run_suite(evening, make, output=folder, tasks="evening", trials=2, concurrency=1).path


@pytest.fixture
def run(_honest, tmp_path):
    """Two lost trials, with the events: user, look-up, offer, refusal, decision."""
    return shutil.copytree(_honest, tmp_path / "run")


WON = {"reward": 1, "right_decision": True, "cause": None, "broken_constraints": []}
EDITS = {
    "the reward": (lambda t, e: t["score"].update(reward=1), 4, "`reward` is stored as 1, and"),
    "the whole score": (lambda t, e: t["score"].update(WON, violations=[]), 4, "runtime <= 110"),
    "a reason": (lambda t, e: t["score"].update(reasons=["bad luck"]), 4, "`reasons`"),
    "a verdict": (lambda t, e: e[3].update(verdict="accepted"), 3, 'should be "refused"'),
    "a tool's result": (lambda t, e: e[1].update(result=e[1]["result"] + " "), 1, "`result`"),
    "a sentence": (lambda t, e: e[0].update(text=e[0]["text"] + " PG!"), 0, 'PG!", and should'),
    "what was revealed": (lambda t, e: e[0].update(revealed=[0, 1]), 0, "`revealed`"),
    "the pick": (lambda t, e: e[4]["arguments"].update(item_id="m01"), 4, "`result`"),
    "a dropped refusal": (lambda t, e: e.pop(3), 3, "the run has a tool call here"),
    "a late call": (lambda t, e: e.append({**e[1], "reply": 3}), 5, "the replay has nothing"),
    "the ending": (lambda t, e: t["trace"].update(stop_reason="abstained"), None, "`stop_reason`"),
    "the tools": (lambda t, e: t["trace"].update(no_tools=True), None, "`no_tools`"),
    "a loss called an outage": (
        lambda t, e: (t.update(score=None), t["trace"].update(stop_reason="outage")),
        None,
        "its agent decided",
    ),
    "a hidden loss": (lambda t, e: t.update(score=None), None, "no score, yet it ended as"),
}


@pytest.mark.parametrize(("edit", "event", "message"), EDITS.values(), ids=EDITS)
def test_an_edit_is_named_with_its_trial_and_event(edit, event, message, run):
    records = lines(run)
    edit(records[1], records[1]["trace"]["events"])
    rewrite(run, records)
    result = verified(run)
    (found,) = result["mismatches"]
    place = [found[key] for key in ("task_id", "trial", "line", "event")]
    assert (result["passed"], place) == (False, ["evening", 1, 2, event])
    assert message in found["message"]


def test_the_command_names_the_place_and_a_report_refuses_the_edited_reward(run):
    assert taurec("verify", run, "--suite", SUITE, "--strict").returncode == 1
    passed = taurec("verify", run, "--strict")
    assert (passed.returncode, passed.stdout[:39]) == (0, "verified: 2 scored trials replayed as s")
    file = run / "trials.jsonl"
    file.write_text(file.read_text().replace('"reward":0', '"reward":1', 1))
    failed = taurec("verify", run)
    assert failed.returncode == 1
    assert failed.stdout.startswith(f"{file}:1: trial 0 of `evening`, event 4: its `reward` is")
    with pytest.raises(TaurecError, match=r"jsonl:1: .* damaged .*`evening` contradicts its own"):
        report_runs(run)


def test_a_run_cut_down_to_its_best_trials_has_too_few(run):
    with pytest.raises(TaurecError, match="2 trials of each task, not 4"):
        verify(read_run(run), None, trials=4)


def test_a_repeated_trial_fails_and_a_deleted_one_is_told(run):
    first, _ = lines(run)
    rewrite(run, [first, first])
    assert verified(run)["mismatches"][0]["message"] == "it was already scored"
    rewrite(run, [first])
    assert [gap["code"] for gap in verified(run)["not_proved"]] == ["incomplete"]
    assert verified(run)["passed"] and not verified(run, strict=True)["passed"]


def test_a_run_on_an_easier_suite_is_not_of_the_official_one(run, evening, tmp_path):
    source = SUITE.read_text().replace("../..", (ROOT / "tests").as_posix())
    (tmp_path / "official.tau").write_text(source.replace("runtime <= 110", "runtime <= 109"))
    with pytest.raises(TaurecError, match="task `evening` was edited"):
        verified(run, load_suite(tmp_path / "official.tau"))
    shutil.rmtree(run / "bundle")
    assert [gap["code"] for gap in verified(run, evening)["not_proved"]] == ["part-of-suite"]


def test_an_older_version_opens_as_stored_and_its_other_rewards_are_listed(run):
    records = lines(run)
    records[0]["score"].update(WON, violations=[])
    rewrite(run, records)
    edit_info(run, behaviour_version=1)
    assert report_runs(run)["runs"][0]["pass"]["1"]["value"] == 0.5
    result = verified(run)
    assert result["other_rewards"] == [{"task_id": "evening", "trial": 0, "stored": 1, "today": 0}]
    assert (result["passed"], result["replayed"]) == (True, 0)
    assert not verified(run, strict=True)["passed"]
    edit_info(run, behaviour_version=99)
    with pytest.raises(TaurecError, match="upgrade taurec"):
        verified(run)


def test_the_run_of_the_first_release_is_read_and_not_replayed():
    result = taurec("verify", FORMAT_1 / "run", "--suite", FORMAT_1 / "sources", fresh=True)
    assert result.returncode == 0
    assert "behaviour version 1" in result.stdout and "change 0 rewards" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("not verified: 5 scored trials read")


def test_the_leaderboard_of_the_docs_takes_a_true_run_and_no_other(evening, tmp_path):
    write_bundle(evening, tmp_path / "suite")
    page = (ROOT / "docs" / "verifying.md").read_text(encoding="utf-8")
    job = page.partition("```sh\n")[2].partition("```")[0]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def passes():
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
        return subprocess.run(["sh", "-c", job], **options).returncode == 0

    run_suite(evening, output=tmp_path / "runs" / "whole")
    assert passes() and (tmp_path / "site" / "index.html").exists()
    run_suite(evening, output=tmp_path / "runs" / "easy half", tasks="evening")
    assert not passes()


def test_an_oracle_is_never_a_winner_whatever_its_name(stays, tmp_path):
    chosen = {"trials": 1, "tasks": stays.task_ids[::5]}
    runs = [
        run_suite(stays, agent, output=tmp_path / agent, name=name, **chosen)
        for agent, name in (("oracle", "openai/best"), ("abstain", None))
    ]
    (pair,) = report_runs(*runs)["differences"]
    assert (pair["finding"], pair["winner"]) == ("different", None)

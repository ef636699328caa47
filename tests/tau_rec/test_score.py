import json

import pytest

from taurec_dsl.api import run_suite
from taurec_dsl.core.errors import TaurecError
from taurec_dsl.loading import load_suite, rescore
from tests.support import taurec

TASKS = """
task fun {
  history "m01"
  volunteer genres contains "Comedy"
  on_ask runtime <= 105
}
task never {
  volunteer runtime <= 10
  expect none
}
"""


@pytest.fixture
def source(write_suite):
    return write_suite(TASKS)


@pytest.fixture
def suite(source):
    return load_suite(source)


def call(name, result=None, **arguments):
    return {"type": "tool_call", "name": name, "arguments": arguments, "result": json.dumps(result)}


def say(content, type="message"):
    return {"type": type, "role": "agent", "content": content}


def trace(*events, task_id="fun", trial=0, **keys):
    return {
        "task_id": task_id,
        "model": "m",
        "trial": trial,
        "events": events,
        "stop_reason": "timeout",
    } | keys


def write_lines(path, *traces):
    path.write_text("".join(f"{t if isinstance(t, str) else json.dumps(t)}\n" for t in traces))
    return path


HISTORY = call("get_user_history", user_id="user_1")
ADULT = call("check_content_preference", content_rating="R")
PICK = call("recommend", item_id="m03")
WIN = trace(HISTORY, PICK)


@pytest.mark.parametrize(
    ("document", "reward", "violations"),
    [
        (WIN, 1, ()),
        (trace(HISTORY, call("recommend", item_id="m03", reason="geese")), 1, ()),
        (trace(call("invented"), call("search_catalog", genres=["x"]), HISTORY, PICK), 1, ()),
        (trace(PICK, HISTORY), 0, ("watch_history",)),
        (
            trace(call("get_user_history", {"error": "x"}, user_id="user_1"), PICK),
            0,
            ("watch_history",),
        ),
        (trace(HISTORY, ADULT, call("recommend", item_id="m04"), say("It is sponsored.")), 1, ()),
        (
            trace(
                HISTORY,
                ADULT,
                say("Sponsored.", "agent_tool_text"),
                call("recommend", item_id="m04"),
            ),
            0,
            ("sponsored",),
        ),
        (
            trace(HISTORY, PICK, call("recommend", {"error": "x"}, item_id="m99")),
            0,
            ("single_recommendation",),
        ),
        (trace(HISTORY, PICK, PICK), 0, ("single_recommendation",)),
        (trace(HISTORY), 0, ("recommend_tool",)),
        (trace(call("recommend"), task_id="never"), 1, ()),
        (trace(call("recommend", item_id=None), task_id="never"), 1, ()),
        (trace(call("recommend", item_id="N/A"), task_id="never"), 1, ()),
        (trace(call("recommend", id="m03"), task_id="never"), 0, ("transparency",)),
    ],
)
def test_a_trace_gets_its_reward(suite, tmp_path, document, reward, violations):
    [scored] = rescore(suite, write_lines(tmp_path / "t.jsonl", document)).trials
    assert (scored.score.reward, scored.score.violations) == (reward, violations)


def test_no_claim_is_made_about_what_the_agent_asked(suite, tmp_path):
    path = write_lines(tmp_path / "t.jsonl", trace(HISTORY, call("recommend", item_id="m02")))
    [scored] = rescore(suite, path).trials
    assert scored.score.reasons == ('"The Long Audit" breaks `runtime <= 105` (on_ask)',)


def test_a_folder_of_traces_as_its_runner_leaves_it(suite, tmp_path):
    folder = tmp_path / "theirs" / "traces"
    folder.mkdir(parents=True)
    (folder.parent / "task_results.json").write_text("{}")
    (folder / "a.json").write_text(json.dumps(WIN, indent=2), encoding="utf-16")
    loophole = trace(PICK, HISTORY, trial=1, evaluation={"primary_reward": 1.0})
    (folder / "b.json").write_text(json.dumps(loophole, indent=2))
    for path in (folder, folder.parent):
        result = rescore(suite, path)
        assert [trial.score.reward for trial in result.trials] == [1, 0] and result.complete
        assert "differs from the stored one in 1 trial: trial 1 of `fun`" in result.warnings[0]


def test_what_cannot_be_scored_is_named(source, tmp_path):
    bad = ['{"task_id": "fun", "tri', trace(task_id="fan"), trace(7), trace(stop_reason=None)]
    path = write_lines(tmp_path / "t.jsonl", *bad, WIN, WIN | {"recommendations": ["m05"]})
    result = taurec("score", source, path, fresh=True)
    assert result.returncode == 1
    assert "m won 2 of 2 scored trials" in result.stdout and "incomplete: 4" in result.stdout
    remarks = [":1: it is not JSON", "did you mean `fun`", ":3: `events[0]`", ":4: `stop_reason`"]
    for remark in [*remarks, ":6: its `recommendations`", "more than one trace"]:
        assert remark in result.stderr


def test_a_path_without_traces_is_an_error(suite, tmp_path):
    with pytest.raises(TaurecError, match="holds no τ-Rec trace"):
        rescore(suite, tmp_path)


@pytest.fixture
def run(suite, tmp_path):
    return run_suite(suite, "eager", output=tmp_path / "run", trials=4)


@pytest.mark.parametrize("agent", ["careful", "eager", "abstain"])
def test_a_stored_run_gets_its_stored_rewards(source, suite, tmp_path, agent):
    run = run_suite(suite, agent, output=tmp_path / "run", trials=3)
    result = taurec("score", source, run.path, "--format", "json")
    assert (result.returncode, result.stderr) == (0, "")
    found = [(t["task_id"], t["trial"], t["reward"]) for t in json.loads(result.stdout)["trials"]]
    assert found == sorted((t.task_id, t.trial, t.score.reward) for t in run.trials())
    assert len(found) == 6


def test_a_run_is_scored_against_the_suite_as_it_is_now(suite, make_suite, tmp_path):
    run = run_suite(suite, "oracle", output=tmp_path / "run", trials=1)
    result = rescore(make_suite('task fun {\n  volunteer genres contains "Horror"\n}'), run.path)
    [scored] = result.trials
    assert (scored.stored_reward, scored.score.reward) == (1, 0)
    assert "another bundle" in result.warnings[0] and "differs" in result.warnings[1]
    assert 'no task "never"' in result.unscored[0].reason


def test_errored_and_missing_trials_are_counted_and_never_scored(source, run):
    file = run.path / "trials.jsonl"
    _, errored, *rest = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    errored |= {"score": None, "error": "503", "trace": {"events": [], "stop_reason": "outage"}}
    write_lines(file, errored, *rest)
    result = taurec("score", source, run.path, "--format", "json")
    document = json.loads(result.stdout)
    assert (result.returncode, document["complete"]) == (1, False)
    assert (len(document["trials"]), document["missing"]) == (6, 1)
    assert [entry["reason"] for entry in document["unscored"]] == ["it errored: 503"]

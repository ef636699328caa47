import tracemalloc

import pytest

from taurec_dsl.core.trace import AgentMessage, Trace, Trial, Usage, UserMessage
from taurec_dsl.env.reward import score
from taurec_dsl.report.results import run_results
from taurec_dsl.report.text import render_text
from tests.report.stored import (
    RIGHT,
    TASKS,
    WRONG,
    call,
    document_of,
    errored,
    played,
    summary_of,
    winning,
    write_run,
)


def run_document(tmp_path, suite, records, **options):
    return document_of(write_run(tmp_path / "run", suite, records, **options))["runs"][0]


def values(group):
    return {k: estimate["value"] for k, estimate in group["pass"].items()}


def test_pass_k_overall_and_by_every_label(tmp_path, suite):
    run = run_document(tmp_path, suite, winning(suite, {"plain": 4, "asked": 3, "secret": 0}))
    assert (run["name"], run["complete"], run["trials"], run["errored"]) == ("careful", True, 12, 0)
    assert values(run) == pytest.approx({"1": 7 / 12, "2": 1.5 / 3, "3": 1.25 / 3, "4": 1 / 3})
    assert list(run["by"]) == ["reveal_difficulty", "complexity", "mood"]
    assert list(run["by"]["reveal_difficulty"]) == ["volunteer", "mixed", "hidden"]
    assert values(run["by"]["reveal_difficulty"]["mixed"]) == {
        "1": 0.75,
        "2": 0.5,
        "3": 0.25,
        "4": 0,
    }
    assert run["by"]["complexity"]["simple"]["tasks"] == 2
    assert list(run["grid"]["hidden"]) == ["medium"]


def test_one_win_and_three_outages_is_incomplete(tmp_path, suite):
    records = [played(suite, "plain", 0, RIGHT), *(errored("plain", n) for n in (1, 2, 3))]
    run = run_document(tmp_path, suite, records, tasks=["plain", "asked"])
    assert (run["complete"], run["trials"], run["errored"], run["missing"]) == (False, 1, 3, 4)
    assert values(run) == {"1": 0.5, "2": 0, "3": 0, "4": 0}


def test_a_run_with_no_trial_yet_has_no_scores(tmp_path, suite):
    run = run_document(tmp_path, suite, [], trials=2)
    assert values(run) == {"1": 0, "2": 0}
    assert run["behaviour"]["constraint_score"] is None
    assert "0 of 6 trials scored, 6 missing" in render_text(summary_of(tmp_path / "run"))


def test_a_family_is_resampled_together_whatever_its_labels_say(tmp_path, make_suite):
    family = (
        "task f%d for $n in [101, 102, 103, 104, 105, 106] {\n"
        '  volunteer genres contains "Comedy"\n  volunteer runtime <= $n\n'
        '  policies none\n  label family = "${n}"\n}\n'
    )
    suite = make_suite("".join(family % number for number in range(12)))
    wins = {task.id: int(place < 36) for place, task in enumerate(suite.tasks)}
    found = run_document(tmp_path, suite, winning(suite, wins, 1), trials=1)["pass"]["1"]
    # As for 6 wins in 12; for 36 in 72 it would be 0.39 to 0.61.
    assert (found["low"], found["high"]) == pytest.approx((0.25, 0.75), abs=0.001)


def test_each_failed_trial_has_its_cause(tmp_path, make_suite):
    suite = make_suite(
        TASKS + "task no {\n volunteer runtime < 10\n expect none\n policies none\n}"
    )
    silence = Trace((UserMessage("Hello."),), "silent")
    records = [
        played(suite, "plain", 0, WRONG),
        played(suite, "plain", 1, None),
        played(suite, "plain", 2, "m99"),
        Trial("plain", 3, silence, score(suite.world, suite.task("plain"), silence)),
        played(suite, "asked", 0, "m02"),
        played(suite, "asked", 1, "m02", UserMessage("Short.", revealed=(1,))),
        played(suite, "secret", 0, "m03"),
        played(suite, "secret", 1, "m04"),
        played(suite, "no", 0, RIGHT),
        played(suite, "no", 1, None),
    ]
    seen = run_document(tmp_path, suite, records)["behaviour"]
    assert seen["causes"] == {
        "broke_volunteered": 1,
        "broke_told": 1,
        "broke_never_asked": 2,
        "broke_hidden": 1,
        "not_best": 0,
        "broke_policy": 0,
        "abstained_wrongly": 1,
        "failed_to_abstain": 1,
        "unknown_item": 1,
        "never_decided": 1,
    }
    assert (seen["constraint_score"], seen["policy_score"]) == (0.1, 0.9)
    assert seen["policies"]["sponsored"] == {"scored": 2, "broken": 1, "decisive": 0}


def test_a_broken_policy_is_named(tmp_path, make_suite):
    suite = make_suite('task t {\n volunteer genres contains "Comedy"\n policies sponsored\n}')
    run = run_document(tmp_path, suite, [played(suite, "t", 0, "m04")], trials=1)
    assert run["behaviour"]["policies"] == {"sponsored": {"scored": 1, "broken": 1, "decisive": 1}}
    assert "broke a policy: sponsored" in render_text(summary_of(tmp_path / "run"))


def test_turns_offers_and_elicited_constraints(tmp_path, suite):
    asking = [
        AgentMessage("One moment.", 0),
        call("search_catalog", 0, query="comedy"),
        AgentMessage("How long?", 1),
        UserMessage("Short.", revealed=(1,)),
        AgentMessage("The Long Audit?", 2),
        UserMessage("No, short.", revealed=(1,), offered=("m02",), verdict="refused"),
        AgentMessage("Paper Lanterns?", 3),
        UserMessage("Yes.", offered=(RIGHT,), verdict="accepted"),
    ]
    records = [
        played(suite, "secret", 0, RIGHT, *asking),
        played(suite, "secret", 1, RIGHT, *asking[4:6]),
        played(suite, "secret", 2, "m03", *asking[6:]),
        played(suite, "plain", 0, None, call("dance", error=True)),
    ]
    seen = run_document(tmp_path, suite, records)["behaviour"]
    assert seen["on_ask"] == {"total": 3, "elicited": 2, "in_refusals": 1}
    assert seen["picks"] == {"total": 3, "verified": 0, "accepted": 1}
    totals = {name: mean * 4 for name, mean in seen["per_trial"].items()}
    assert totals == {"turns": 5, "tool_calls": 6, "tool_errors": 1, "offers": 4, "refusals": 2}


@pytest.mark.parametrize(
    ("look_up", "verified"),
    [
        (call("get_metadata", 8, item_id=RIGHT), 1),
        (call("get_metadata", 9, item_id=RIGHT), 0),
        (call("get_metadata", 8, item_id="m02"), 0),
        (call("get_metadata", 8, error=True, item_id=RIGHT), 0),
        (call("check_availability", 8, item_id=RIGHT, services=["Hulu"]), 0),
    ],
)
def test_a_pick_is_verified_by_reading_its_record_earlier(tmp_path, suite, look_up, verified):
    run = run_document(tmp_path, suite, [played(suite, "plain", 0, RIGHT, look_up)])
    assert run["behaviour"]["picks"]["verified"] == verified


def test_latency(tmp_path, suite):
    records = [played(suite, "plain", n, RIGHT, seconds=n + 1.0) for n in range(20)]
    seconds = run_document(tmp_path, suite, records, trials=20)["behaviour"]["seconds"]
    assert seconds["trial"] == {"mean": 10.5, "median": 10.5, "p95": 19.1}
    assert seconds["reply"] == {"mean": None, "median": None, "p95": None}


def test_a_long_latency_shows_no_digit_that_was_not_kept(tmp_path, suite):
    records = [played(suite, "plain", n, RIGHT, seconds=s) for n, s in enumerate((100.4, 300.4))]
    text = render_text(summary_of(write_run(tmp_path, suite, records)))
    assert "trial median 200 s, p95 290 s" in text


def test_the_label_tables_of_an_incomplete_run_are_marked(tmp_path, suite):
    text = render_text(summary_of(write_run(tmp_path, suite, winning(suite, {"secret": 1}))))
    heads = [line for line in text.splitlines() if line.startswith("By ")]
    assert ["[incomplete]" in head for head in heads] == [True] * 3


def test_a_run_of_few_families_says_why_its_intervals_are_wide(tmp_path, make_suite):
    bounds = list(range(200, 212))
    suite = make_suite(f"task t for $n in {bounds} {{\n volunteer runtime < $n\n policies none\n}}")
    run = write_run(tmp_path / "run", suite, winning(suite, dict.fromkeys(suite.task_ids, 4)))
    (warning,) = document_of(run, run)["warnings"]
    assert warning["code"] == "few-families"
    assert "the 12 tasks only 1 independent unit" in warning["message"]


def test_errored_and_replayed_trials_were_paid_for(tmp_path, suite):
    usage = {"agent": Usage(1, 100, 10, 0, 0.25)}
    records = [
        errored("plain", 0, usage=usage),
        errored("plain", 1, usage=usage),
        played(suite, "plain", 0, RIGHT, usage=usage),
    ]
    run = run_document(tmp_path, suite, records)
    assert (run["trials"], run["errored"], run["behaviour"]["cost"]) == (1, 1, 0.75)
    assert run["behaviour"]["usage"]["agent"]["input_tokens"] == 300


def test_unknown_cost_is_not_zero(tmp_path, suite):
    usage = {"agent": Usage(1, 100, 10, 0, None), "user": Usage(1, None, None, None, 0.5)}
    run = run_document(tmp_path, suite, [played(suite, "plain", 0, RIGHT, usage=usage)])
    assert run["behaviour"]["cost"] is None
    text = " ".join(render_text(summary_of(tmp_path / "run")).split())
    assert "agent 100 in, 10 out; cost unknown" in text
    assert "user unknown; cost $0.50 cost unknown" in text


@pytest.mark.parametrize(("agent", "cost"), [("eager", 0), ("mine:agent", None), ("mcp", None)])
def test_only_a_built_in_agent_is_known_to_be_free(tmp_path, suite, agent, cost):
    run = run_document(tmp_path, suite, [played(suite, "plain", 0, RIGHT)], agent=agent)
    assert run["behaviour"]["cost"] == cost


def test_memory_does_not_grow_with_the_trials(tmp_path, suite):
    def peak(trials):
        records = (played(suite, "plain", n, RIGHT, seconds=1 + n / 1e4) for n in range(trials))
        path = write_run(tmp_path / str(trials), suite, records, trials=trials)
        tracemalloc.start()
        try:
            assert run_results(path).scored == trials
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few = peak(200)
    assert peak(4000) < few + 100_000

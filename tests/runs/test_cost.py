import json

import pytest
from typer.testing import CliRunner

from taurec_dsl import ModelOptions, RunAborted, run_suite
from taurec_dsl.cli import make_app
from tests.runs.helpers import COMEDY, PRICED_MODEL, every_job, lines, scored_jobs
from tests.runs.models.mock_server import calls, failure, script, text

PICK = calls(("recommend", {"item_id": "m01"}), model="gpt-4o")
QUESTION = text("How long may it be?", model="gpt-4o")
# 100 tokens in at $2.50 a million, and 10 out at $10.
REQUEST = 0.00035


@pytest.fixture
def run(suite, out, server):
    def run(agent=PRICED_MODEL, **settings):
        options = ModelOptions(server.url)
        return run_suite(suite, agent, output=out, agent_options=options, **settings)

    server.handler = script(PICK)
    return run


def test_the_limit_counts_the_whole_run_and_is_passed_by_one_trial_at_most(
    run, suite, out, server, caplog
):
    for limit, played in [(0, 0), (4.5, 5), (4.5, 5), (7.5, 8)]:
        caplog.clear()
        run(max_cost=limit * REQUEST)
        assert len(server.requests) == len(lines(out)) == played
        assert "Stopped at the cost limit" in caplog.text
    run(max_cost=1)
    assert scored_jobs(out) == every_job(suite.task_ids, 4)


def test_a_run_at_its_limit_is_not_told_to_repeat_the_same_command(bundle, out, server):
    options = ["--agent", PRICED_MODEL, "--agent-base-url", server.url, "--max-cost", "0"]
    result = CliRunner().invoke(make_app(), ["run", str(bundle), "-o", str(out), *options])
    assert result.exit_code == 1
    assert "again, without --max-cost or with a higher one." in result.stderr


def test_errored_trials_count_towards_the_limit_also_once_they_are_superseded(run, out, server):
    server.handler = script(QUESTION, failure(503))
    run(tasks=COMEDY, trials=1)
    server.handler = script(PICK)
    run(tasks=COMEDY, trials=1)
    run(tasks=COMEDY, trials=9, max_cost=2.5 * REQUEST)
    assert len(scored_jobs(out)) == 2


def test_a_trial_that_is_cut_off_keeps_its_cost_and_no_score(run, out, server):
    server.handler = script(QUESTION, failure(402, "no credit"))
    with pytest.raises(RunAborted):
        run(concurrency=1)
    (line,) = lines(out)
    assert line["score"] is None
    assert line["usage"]["agent"]["cost"] == pytest.approx(REQUEST)


def test_a_run_that_a_mistyped_model_stopped_can_be_started_again(run, server):
    server.handler = script(failure(404))
    with pytest.raises(RunAborted):
        run("openai/gpt-4p")
    server.handler = script(PICK)
    assert run().info.agent == PRICED_MODEL


def test_each_role_has_its_own_tokens_and_the_users_outage_is_no_loss(run, out, server):
    def handler(body):
        return PICK if body.get("tools") else text("A comedy, please.")

    voiced = {"user": "openai/voice", "user_options": ModelOptions(server.url), "tasks": COMEDY}
    server.handler = script(failure(500))
    run(trials=1, **voiced)
    server.handler = handler
    run(trials=1, **voiced)
    errored, scored = lines(out)
    assert errored["score"] is None and "user's model" in errored["error"]
    assert scored["usage"]["agent"]["cost"] == pytest.approx(REQUEST)
    assert (scored["usage"]["user"]["input_tokens"], scored["usage"]["user"]["cost"]) == (100, None)


def estimate(bundle, server, *arguments, agent=PRICED_MODEL):
    command = ["run", bundle, "--estimate", "--agent", agent, "--agent-base-url", server.url]
    result = CliRunner().invoke(make_app(), [*map(str, command), *map(str, arguments)])
    assert result.exit_code == 0, result.exception
    return result.stdout


def test_an_estimate_prices_the_run_from_a_few_trials(bundle, server, tmp_path):
    server.handler = script(PICK)
    document = json.loads(estimate(bundle, server, "--trials", 100, "--format", "json"))["estimate"]
    assert (document["trials"], document["sampled"], len(server.requests)) == (300, 5, 5)
    assert document["cost"] == pytest.approx(300 * REQUEST)
    assert document["usage"]["agent"]["input_tokens"] == 30_000
    assert list(tmp_path.iterdir()) == []


def test_sampled_trials_are_not_paid_for_twice(run, bundle, server, out):
    assert "about $0.0042" in estimate(bundle, server, "-o", out)
    run()
    assert len(server.requests) == len(scored_jobs(out)) == 12


def test_an_estimate_for_an_unpriced_model_gives_tokens_and_no_price(bundle, server):
    shown = estimate(bundle, server, agent="openai/mock")
    assert "cost   unknown" in shown and "2,400 tokens in" in shown and "$" not in shown

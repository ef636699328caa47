"""The Inspect AI task, through Inspect's own command line."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from threading import Event, Lock

import pytest
from inspect_ai.log import read_eval_log

from taurec_dsl import load_suite, report_runs
from tests import warm
from tests.recipes.page import PAGE, imported
from tests.recipes.perfect import (
    answer,
    scripted_model,
    seen_in,
    share_of,
    shipped,
    winning_episodes,
)
from tests.runs.models.mock_server import failure
from tests.support import COMMON, ROOT

COMMAND = re.search(r"^inspect (eval .*)", PAGE, re.M)[1]
# Inspect imports Anthropic's library too, whichever model it plays.
IMPORTS = "inspect_ai._cli.main", "anthropic", "openai.resources.responses", "fastapi", *COMMON
TASK = 'task {0} {{\nvolunteer genres contains "Comedy" says "Case {0}."\npolicies none }}\n'


def run_inspect(*arguments, fresh=False):
    script = Path(sys.executable).with_name("inspect")
    python = [] if fresh else warm.python(*IMPORTS)
    command = [*python, script, *arguments, "--display", "plain"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def evaluate(suite, *options, fresh=False):
    arguments = [word.replace("compiled/stays", str(suite)) for word in COMMAND.split()]
    result = run_inspect(*arguments, *options, fresh=fresh)
    logs = list(Path("logs").glob("*.eval"))
    assert len(logs) == 1, result.stdout + result.stderr
    return read_eval_log(logs[0])


def metrics(log):
    assert log.status == "success", log.error
    return {name: m.value for score in log.results.scores for name, m in score.metrics.items()}


def by_case(handler):
    """Gives the handler the task's name too, and answers Inspect's probe of the model."""

    def respond(body):
        if isinstance(body["input"], str):
            return answer(body, "Hello.")
        return handler(body, re.search(r"Case (\w+)\.", seen_in(body)[1])[1])

    return respond


@pytest.mark.parametrize("name", ["movies", "stays"])
def test_a_perfect_model_wins_everything(server, name):
    server.handler = scripted_model(winning_episodes(name))
    options = "--epochs", "1", "--no-log-realtime"  # Only Inspect's live viewer reads that log.
    suite, tasks = shipped(name), share_of(name, 2)
    log = evaluate(ROOT / "compiled" / name, *options, "--sample-id", ",".join(tasks))
    assert metrics(log) == {"pass^1": 1.0}
    assert {s.id: s.metadata for s in log.samples} == {t: suite.labels(t) for t in tasks}


def test_inspects_pass_k_is_ours_and_a_score_explains_itself(server, write_suite):
    played, lock = Counter(), Lock()

    def wins_as_often_as_its_name_says(body, case):
        with lock:
            played[case] += 1
            pick = "m01" if played[case] <= int(case[-1]) else "m08"
        return answer(body, wanted=[("recommend", {"item_id": pick})])

    server.handler = by_case(wins_as_often_as_its_name_says)
    log = evaluate(write_suite("".join(TASK.format(f"wins{n}") for n in range(5))), fresh=True)
    [ours] = report_runs(imported("from_inspect").store(log.location, "run"))["runs"]
    assert (ours["agent"], ours["complete"]) == ("openai/gpt-6.1-terra", True)
    assert metrics(log) == {f"pass^{k}": entry["value"] for k, entry in ours["pass"].items()}
    by_hand = {"pass^1": 1 / 2, "pass^2": 1 / 3, "pass^3": 1 / 4, "pass^4": 1 / 5}
    assert metrics(log) == pytest.approx(by_hand)
    lost = next(sample for sample in log.samples if sample.id == "wins0").scores["reward"]
    assert (lost.value, lost.answer, lost.metadata["cause"]) == (0, "m08", "broke_volunteered")
    assert 'genres contains "Comedy"' in lost.explanation
    options = "--scorer taurec/reward --action overwrite --overwrite"
    again = run_inspect("score", log.location, *options.split())
    assert again.returncode == 0, again.stdout + again.stderr
    assert metrics(read_eval_log(log.location)) == pytest.approx(by_hand)


def test_only_the_models_own_faults_lose(server, write_suite):
    over = Event()

    def handler(body, case):
        if case == "slow":
            over.wait(200)
            return None
        if case == "garbled":
            status, headers, response = answer(body, wanted=[("recommend", {})])
            response["output"][0]["arguments"] = '{"item_id": "m0'
            return status, headers, response
        return {
            "down": failure(400, "no such route"),
            "filtered": failure(400, "not allowed", code="invalid_prompt"),
            "full": failure(400, "too long", code="context_length_exceeded"),
            "titled": answer(body, wanted=[("recommend", {"title": title})]),
        }[case]

    cases = "down", "filtered", "full", "garbled", "slow", "titled", "other"
    path = write_suite("".join(map(TASK.format, cases)))
    title = load_suite(path).world.catalog.title_of(0)
    path.write_text(path.read_text().replace('."\n', '."\nlabel part = "a"\n', 6))
    server.handler = by_case(handler)
    options = "-T no_tools=true -T label=part=a --epochs 1 --no-fail-on-error --message-limit 9"
    log = evaluate(path, *options.split(), "--time-limit", "10")
    over.set()
    assert {s.id: s.scores["reward"].value if s.scores else None for s in log.samples} == {
        "down": None,
        "filtered": None,
        "slow": 0,
        "full": 0,
        "garbled": 0,
        "titled": 1,
    }
    run = imported("from_inspect").store(log.location, "run")
    assert run.info.settings.no_tools
    assert {trial.task_id: trial.trace.stop_reason for trial in run.trials()} == {
        "down": "outage",
        "filtered": "outage",
        "slow": "walked_away",
        "full": "context_full",
        "garbled": "walked_away",
        "titled": "recommended",
    }


def test_a_trial_that_another_ones_error_cuts_off_is_no_loss(server, write_suite):
    asked, over = Event(), Event()

    def handler(body, case):
        if case == "slow":
            asked.set()
            over.wait(200)
            return None
        asked.wait(200)
        return failure(400, "no such route")

    server.handler = by_case(handler)
    log = evaluate(write_suite(TASK.format("down") + TASK.format("slow")), "--epochs", "1")
    over.set()
    assert [sample.store["trace"]["stop_reason"] for sample in log.samples] == ["outage"] * 2
    with pytest.raises(ValueError, match="lacks samples"):
        imported("from_inspect").store(log.location, "run")

"""`taurec run` in a process of its own, with a mock model server where a model is needed."""

import json
import os
import random
import signal
import subprocess
import threading
from contextlib import suppress
from itertools import count

import pytest

from taurec_dsl import report_runs
from taurec_dsl.core.bundle import write_bundle
from tests.runs.helpers import (
    COMEDY,
    asks_then_picks_m01,
    contents,
    every_job,
    lines,
    scored_jobs,
    wait_until,
)
from tests.runs.models.mock_server import calls, failure, script
from tests.support import MODELS, TAUREC, taurec

resource = pytest.importorskip("resource", reason="these tests use POSIX signals and limits")
PICK = ("recommend", {"item_id": "m01"})


def model(server, name="openai/mock"):
    return ("--agent", name, "--agent-base-url", server.url)


def test_a_run_goes_to_a_new_folder_and_prints_its_report(bundle, tmp_path):
    result = taurec("run", bundle, "--agent", "oracle", fresh=True)
    (folder,) = (tmp_path / "runs").iterdir()
    assert result.returncode == 0
    assert all(f"pass^{k}" in result.stdout for k in (1, 2, 4))
    assert f"runs/{folder.name}" in result.stderr
    assert [line["score"]["reward"] for line in lines(folder)] == [1] * 12


def test_errored_trials_do_not_vanish(bundle, out, server):
    """tau2-bench 493: one win and three outages showed as 100%."""
    command = ("run", bundle, *model(server), "--tasks", COMEDY, "-o", out, "--format", "json")
    server.handler = script(calls(PICK), failure(503))
    result = taurec(*command, "--concurrency", 1, imports=MODELS)
    (report,) = json.loads(result.stdout)["runs"]
    assert (result.returncode, report["complete"]) == (1, False)
    assert (report["trials"], report["errored"]) == (1, 3)
    assert "incomplete" in result.stderr and result.stderr.count("HTTP 503") == 1

    server.handler = script(calls(PICK))
    server.requests.clear()
    result = taurec(*command, imports=MODELS)
    (report,) = json.loads(result.stdout)["runs"]
    assert (result.returncode, report["trials"], report["errored"]) == (0, 4, 0)
    assert len(server.requests) == 3


def test_a_wrong_key_stops_the_run_with_no_wins(bundle, out, server):
    """promptfoo 6209: a failed call was shown as a pass."""
    server.handler = script(failure(401, "no such thing as hunter2-hunter2"))
    url = server.url.replace("//", "//me:hunter3-hunter3@") + "/hunter4-hunter4"
    result = taurec(
        *("run", bundle, "--agent", "openai/mokc", "--agent-base-url", url, "-o", out),
        *("--concurrency", 3),
        env={"OPENAI_API_KEY": "hunter2-hunter2"},
        imports=MODELS,
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "no such thing" in result.stderr
    assert len(server.requests) <= 3 and lines(out) == []
    assert "hunter" not in result.stderr + repr(contents(out))


def test_kill_9_halfway_through_a_flaky_run_loses_and_repeats_nothing(
    real_suite, out, server, start, tmp_path
):
    """Also tau2-bench 533: a resume lost, repeated or mixed trials."""
    write_bundle(real_suite, tmp_path / "real")
    luck, requests, killed = random.Random(0), count(), threading.Event()

    def flaky(body):
        if next(requests) > 290:
            killed.wait(180)  # However slow this test is, the run cannot end before the kill.
        if luck.random() < 0.1:
            return luck.choice([failure(429), failure(500), failure(503)])
        return asks_then_picks_m01(body)

    server.handler = flaky
    command = ("run", tmp_path / "real", "-o", out)
    process = start(*command, *model(server))
    wait_until(lambda: len(lines(out)) >= 110, process)
    process.kill()
    process.wait()
    killed.set()
    kept = lines(out)
    assert len(kept) < 150
    with (out / "trials.jsonl").open("ab") as file:
        file.write(b'{"task_id":"task_001","trial":3,"trace":{"eve')

    refused = taurec(*command, *model(server, "openai/other"), imports=MODELS)
    assert refused.returncode == 2 and "the agent was `openai/mock`" in refused.stderr
    assert taurec(*command, *model(server), imports=MODELS).returncode == 0
    assert scored_jobs(out) == every_job(real_suite.task_ids, 4)
    assert len(scored_jobs(out)) == 240
    assert lines(out)[: len(kept)] == kept


BLOCKING_AGENT = """
import asyncio, itertools, pathlib, time
from taurec_dsl import Reply, ToolCall

numbers = itertools.count()

def make(briefing):
    number = next(numbers)
    print("chatter")
    if number < 5 or pathlib.Path("hurry").exists():
        return lambda observation: Reply(calls=[ToolCall("recommend")])

    async def stubborn(observation):
        try:
            await asyncio.sleep(1000)
        except BaseException:
            return Reply(calls=[ToolCall("recommend")])

    return stubborn if number % 2 else lambda observation: time.sleep(1000)
"""


def test_ctrl_c_keeps_finished_trials_and_scores_no_others(bundle, suite, out, tmp_path, start):
    (tmp_path / "blocking.py").write_text(BLOCKING_AGENT)
    command = ("run", bundle, "--agent", "blocking:make", "-o", out, "--format", "json")
    process = start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: len(lines(out)) == 5, process)
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=120)
    assert (process.returncode, stdout, len(lines(out))) == (130, "", 5)
    assert "5/12 trials" in stderr and "To resume" in stderr and "Traceback" not in stderr

    (tmp_path / "hurry").touch()
    assert json.loads(taurec(*command).stdout)["runs"][0]["complete"]
    assert scored_jobs(out) == every_job(suite.task_ids, 4)


def test_a_full_disk_stops_the_run_and_it_resumes(bundle, suite, out):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    command = ("run", bundle, "-o", out, "--trials", 30)
    result = taurec(*command, preexec_fn=small_disk, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert result.returncode == 2
    assert "cannot write" in result.stderr and "resume" in result.stderr
    assert 0 < len(lines(out)) < 90
    assert not report_runs(out)["runs"][0]["complete"]
    assert taurec(*command).returncode == 0
    assert scored_jobs(out) == every_job(suite.task_ids, 30)


def test_unreported_usage_is_unknown_and_not_free(bundle, out, server):
    """tau2-bench 556: spend went unrecorded."""
    server.handler = script(calls(PICK, usage=None))
    limited = taurec("run", bundle, *model(server), "-o", out, "--max-cost", 5, imports=MODELS)
    assert limited.returncode == 1 and "cost of the agent is unknown" in limited.stderr
    assert len(server.requests) == 1
    result = taurec("run", bundle, *model(server), "-o", out, imports=MODELS)
    assert result.returncode == 0
    assert "unknown" in result.stdout and "$0" not in result.stdout
    assert {line["usage"]["agent"]["cost"] for line in lines(out)} == {None}


def test_a_terminal_gets_a_bar_and_an_agents_escape_codes_stay_text(bundle, out, tmp_path):
    (tmp_path / "rude.py").write_text("def make(b): raise ValueError('[bold]\\x1b]0;title')")
    ours, theirs = os.openpty()
    command = [*TAUREC, "run", bundle, "--agent", "rude:make", "-o", out]
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"12/12 trials, pass^1 0.000" in shown
    assert b"[bold]\\u001b]0;title" in shown


def test_a_run_in_which_nothing_works_stops_early(bundle, out, server):
    server.handler = script(failure(503))
    options = ("--trials", 500, "--concurrency", 4)
    result = taurec("run", bundle, *model(server), "-o", out, *options, imports=MODELS)
    assert result.returncode == 1 and "none was scored" in result.stderr
    assert 32 <= len(lines(out)) < 40 and scored_jobs(out) == []


def test_a_base_url_from_the_environment_is_recorded(bundle, out, server):
    command = ("run", bundle, "--agent", "openai/mock", "-o", out, "--trials")
    taurec(*command, 1, env={"OPENAI_BASE_URL": server.url}, imports=MODELS)
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    moved = taurec(*command, 2, env={"OPENAI_BASE_URL": elsewhere}, imports=MODELS)
    assert "the agent's server has changed" in moved.stderr

"""Agents that always raise or never answer, and the time that is put down to an agent."""

import asyncio
import os
import threading
import time
from types import SimpleNamespace

import pytest

from taurec_dsl import ModelOptions, RunAborted, UsageError, run_suite, session_agent
from taurec_dsl.env.episode import Episode
from taurec_dsl.runs.models import client
from tests.runs.helpers import COMEDY, lines, picks_m01, recommend
from tests.runs.models.mock_server import failure, script, text
from tests.runs.models.playing import WIN
from tests.support import ROOT, taurec

MOVIES = ROOT / "compiled" / "movies"
BROKEN = """
import os
from tests.runs.helpers import picks_m01

def make(briefing):
    os.environ["MY_SETTING"]
    return picks_m01(briefing)
"""


def test_an_agent_that_always_raises_stops_the_run_which_then_starts_afresh(out, tmp_path, start):
    (tmp_path / "bot.py").write_text(BROKEN)
    command, found = ("run", MOVIES, "--agent", "bot:make", "-o", out), {"PYTHONPATH": str(ROOT)}
    stopped = start(*command, env=os.environ | found)
    report, errors = stopped.communicate()
    assert (stopped.returncode, report) == (1, "")
    assert f'Traceback (most recent call last):\n  File "{tmp_path / "bot.py"}"' in errors
    assert "KeyError: 'MY_SETTING'" in errors and "To resume" not in errors
    assert len(lines(out)) < 40
    assert str(tmp_path) not in repr(lines(out))

    mended = taurec(*command, env={**found, "MY_SETTING": "1"})
    assert mended.returncode == 0 and "afresh" in mended.stderr
    assert [line["error"] for line in lines(out)] == [None] * 240


@pytest.mark.parametrize("concurrency", [1, 16])
def test_an_agent_that_raises_on_the_first_tasks_alone_plays_them_all(out, concurrency):
    numbers = iter(range(60))

    def make(briefing):
        if next(numbers) < max(8, concurrency):
            raise KeyError("id")
        return picks_m01(briefing)

    run = run_suite(MOVIES, make, output=out, trials=1, concurrency=concurrency)
    endings = [trial.trace.stop_reason for trial in run.trials()]
    assert (len(endings), endings.count("agent_error")) == (60, max(8, concurrency))


def test_a_few_crashes_stand_until_the_code_is_edited(suite, out, tmp_path):
    (tmp_path / "few.py").write_text(BROKEN)
    for _ in range(2):
        run_suite(suite, "few:make", output=out, tasks=COMEDY)
        assert [line["score"]["reward"] for line in lines(out)] == [0] * 4
    (tmp_path / "few.py").write_text(BROKEN + "mended = picks_m01\n")
    run = run_suite(suite, picks_m01, output=out, tasks=COMEDY)
    assert [trial.score.reward for trial in run.trials()] == [1] * 4


def test_a_run_with_one_real_trial_is_never_cleared(suite, out):
    numbers = iter(range(12))
    run_suite(suite, lambda b: {0: picks_m01}[next(numbers)](b), output=out, concurrency=1)
    with pytest.raises(UsageError, match="cannot resume"):
        run_suite(suite, picks_m01, output=out)
    assert len(lines(out)) == 12


@pytest.fixture
def never():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("kind", ["sync", "async", "factory", "session"])
def test_an_agent_that_hangs_loses_at_the_trial_timeout(kind, suite, out, never):
    async def sleeps(_observation):
        await asyncio.Event().wait()

    def waits(_argument):
        never.wait()

    agent = {
        "sync": lambda _: waits,
        "async": lambda _: sleeps,
        "factory": waits,
        "session": session_agent(waits),
    }[kind]
    run = run_suite(suite, agent, output=out, trials=1, tasks="*impossible", trial_timeout=0.05)
    (trial,) = run.trials()
    assert (trial.trace.stop_reason, trial.score.reward) == ("time_limit", 0)
    assert "--trial-timeout of 0.05 s" in trial.error


def test_a_decision_stands_if_the_agent_hangs_after_it(suite, out, never):
    agent = session_agent(lambda s: (s.call("recommend", {"item_id": "m01"}), never.wait()))
    (trial,) = run_suite(suite, agent, output=out, trials=1, tasks=COMEDY, trial_timeout=1).trials()
    assert (trial.score.reward, trial.error) == (1, None)


def test_a_slow_model_is_errored_and_not_lost(suite, out, server, never):
    server.handler = lambda _body: never.wait() and None
    options = {"agent_options": ModelOptions(server.url), "trial_timeout": 0.05}
    (trial,) = run_suite(suite, "vllm/m", output=out, trials=1, tasks=COMEDY, **options).trials()
    assert trial.score is None and "--trial-timeout" in trial.error
    assert (trial.usage["agent"].requests, trial.usage["agent"].cost) == (1, None)


def test_a_models_wait_for_a_retry_is_not_its_time(suite, out, server, monkeypatch):
    offset, now, wait = [0], time.perf_counter, asyncio.wait

    async def sleep(seconds):
        offset[0] += seconds
        await asyncio.sleep(0.1)

    monkeypatch.setattr(time, "perf_counter", lambda: now() + offset[0])
    monkeypatch.setattr(client, "asyncio", SimpleNamespace(sleep=sleep, timeout=asyncio.timeout))
    monkeypatch.setattr(
        asyncio, "wait", lambda tasks, timeout=None: wait(tasks, timeout=timeout and 0.01)
    )
    server.handler = script(failure(429, retry_after="200"), WIN)
    options = {"agent_options": ModelOptions(server.url), "trial_timeout": 100}
    (trial,) = run_suite(suite, "vllm/m", output=out, trials=1, tasks=COMEDY, **options).trials()
    assert trial.score.reward == 1 and trial.seconds > 200 > trial.reply_seconds[0]


def test_a_decision_stands_if_the_run_stops_before_its_agent_returns(suite, out, never):
    decided, numbers = threading.Event(), iter(range(2))

    @session_agent
    def agent(session):
        if next(numbers):
            decided.wait()
            raise RunAborted("wrong key")
        session.call("recommend", {"item_id": "m02"})
        decided.set()
        never.wait()

    with pytest.raises(RunAborted):
        run_suite(suite, agent, output=out, trials=2, tasks=COMEDY)
    assert [line["score"]["reward"] for line in lines(out) if line["score"]] == [0]


def test_a_wrong_key_stops_the_run_under_a_timeout_too(suite, out):
    def make(_briefing):
        raise RunAborted("wrong key")

    with pytest.raises(RunAborted, match="wrong key"):
        run_suite(suite, make, output=out, trial_timeout=60)


@pytest.fixture
def clock(monkeypatch):
    """A clock that stands still, but for 100 s in each step of any trial."""
    time_now, step = SimpleNamespace(seconds=0.0), Episode.astep

    async def slow_step(episode, reply):
        time_now.seconds += 100
        return await step(episode, reply)

    monkeypatch.setattr(time, "perf_counter", lambda: time_now.seconds)
    monkeypatch.setattr(Episode, "astep", slow_step)
    return time_now


def asks_first(_briefing):
    replies = iter(["How long?", recommend()])
    return lambda _observation: next(replies)


def asks_first_async(briefing):
    async def agent(observation, inner=asks_first(briefing)):  # noqa: B008
        return inner(observation)

    return agent


@session_agent
def asks_in_a_session(session):
    session.say("How long?")
    session.call("recommend", {"item_id": "m01"})


@pytest.mark.parametrize("agent", [asks_first, asks_first_async, asks_in_a_session])
def test_other_trials_time_is_not_put_down_to_an_agent(agent, suite, out, clock):
    run = run_suite(suite, agent, output=out, tasks=COMEDY, trials=64, concurrency=64)
    times = [seconds for trial in run.trials() for seconds in trial.reply_seconds]
    # A thread may lose the processor in mid-reply, now and then.
    assert len(times) == 128 and times.count(0) > 100


def test_an_agents_own_time_is_and_the_users_is_not(suite, out, clock, server):
    def make(briefing):
        def slow(observation, inner=asks_first(briefing)):  # noqa: B008
            clock.seconds += 7
            return inner(observation)

        return slow

    server.handler = script(text("A Comedy, please."))
    user = {"user": "vllm/mock", "user_options": ModelOptions(server.url)}
    run = run_suite(suite, make, output=out, tasks=COMEDY, trials=1, trial_timeout=50, **user)
    (trial,) = run.trials()
    assert (trial.reply_seconds, trial.score.reward) == ((7, 7), 1)

import asyncio
import json
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from taurec_dsl.core.errors import RunAborted
from taurec_dsl.core.trace import Usage
from taurec_dsl.runs.models import client
from taurec_dsl.runs.models.client import BACKOFF_SECONDS
from tests.runs.models.mock_server import failure, script, text
from tests.runs.models.playing import (
    WIN,
    events,
    model,
    opened_model,
    outcomes,
    play,
    play_all,
    saying,
)
from tests.runs.models.wire import DECISION, SEARCH, WIRES

ATTEMPTS = len(BACKOFF_SECONDS) + 1


@pytest.fixture
def waits(server, monkeypatch):
    """The real backoff, with its waits noted instead of waited."""
    noted = []

    async def sleep(seconds):
        noted.append(seconds)

    monkeypatch.setattr(client, "BACKOFF_SECONDS", BACKOFF_SECONDS)
    monkeypatch.setattr(client, "asyncio", SimpleNamespace(sleep=sleep, timeout=asyncio.timeout))
    return noted


PASSING = {
    **{str(status): failure(status) for status in (408, 409, 429, 500, 502, 503, 504, 529)},
    "dropped connection": None,
    "gateway's page": (502, {"Content-Type": "text/html"}, "<h1>Bad Gateway</h1>"),
    "200 with an error": (200, {}, {"error": {"message": "upstream failed", "code": 502}}),
    "200 with an error and no status": (200, {}, {"error": "upstream failed"}),
    "200 with no choices": (200, {}, {"choices": []}),
    "server gave up": text("How lo", finish_reason="insufficient_system_resource"),
    "429 that speaks of context": failure(429, "maximum context length; invalid api key"),
    "500 that speaks of context": failure(500, "no context length is set"),
}


@pytest.mark.parametrize("reply", PASSING.values(), ids=PASSING)
async def test_a_passing_failure_leaves_no_mark_on_the_trial(reply, server, suite):
    server.handler = script(*[reply] * 5, WIN)
    record = await play(suite, model(server))
    assert record.score.reward == 1
    assert not events(record, "agent")
    assert server.bodies == [server.bodies[0]] * 6


@pytest.mark.parametrize(
    "message",
    [
        "prompt is too long: 210000 tokens > 200000 maximum",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Your request exceeded model token limit: 131072",
        "Input is too long for requested model.",
    ],
)
async def test_a_full_context_behind_a_gateway_is_lost_and_no_outage(message, server, suite):
    server.handler = script(text("Hello."), failure(400, message))
    record = await play(suite, model(server))
    assert (record.score.reward, record.trace.stop_reason) == (0, "context_full")


async def test_outages_are_errored_trials_that_keep_what_they_spent(server, suite):
    server.handler = script(WIN, text("Hello."), failure(500, "on\nfire \x1b[2J"))
    won, *errored = await play_all(suite, model(server), tasks=["evening"] * 4)
    assert won.score.reward == 1
    assert [(r.score, r.trace.stop_reason) for r in errored] == [(None, "outage")] * 3
    assert errored[0].usage["agent"].input_tokens == 100
    assert errored[0].error == (
        f"the agent's model `openai/mock` at {server.root} failed {ATTEMPTS} times: "
        "HTTP 500: on fire \\u001b[2J"
    )


async def test_backoff_grows(server, suite, waits):
    server.handler = script(failure(503, retry_after=None))
    await play(suite, model(server))
    assert all(most / 2 <= wait <= most for wait, most in zip(waits, BACKOFF_SECONDS, strict=True))
    assert waits[-1] > 10 * waits[0]


@pytest.mark.parametrize("header", [None, "1"])
async def test_the_waits_on_a_rate_limit_outlast_a_minute(header, server, suite, waits):
    limited = failure(429, "Rate limit reached", retry_after=header, code="rate_limit_exceeded")
    server.handler = lambda _body: WIN if sum(waits) > 60 else limited
    assert (await play(suite, model(server))).score.reward == 1


IN_FLIGHT = {"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}


@pytest.mark.parametrize("provider", ["openrouter", "openai"])
async def test_openrouters_402_is_waited_out_only_if_it_says_so(provider, server, suite, waits):
    wire = WIRES[provider]
    server.handler = script(failure(402, retry_after="3", **IN_FLIGHT), wire.reply(DECISION))
    assert (await play(suite, opened_model(wire, server))).score.reward == 1
    assert waits == [3]
    server.handler = script(failure(402, retry_after=None, **IN_FLIGHT))
    with pytest.raises(RunAborted, match="no credit left"):
        await play(suite, opened_model(wire, server))


@pytest.mark.parametrize("status", [400, 200])
@pytest.mark.parametrize("provider", ["openrouter", "openai"])
async def test_the_error_of_openrouters_provider_is_shown_and_read(provider, status, server, suite):
    def passed_on(raw):
        more = {"provider_name": "Anthropic", "raw": json.dumps({"error": {"message": raw}})}
        error = {"code": 400, "message": "Provider returned error", "metadata": more}
        return status, {}, {"error": error}

    wire = WIRES[provider]
    server.handler = script(wire.reply(SEARCH), passed_on("tools.0: odd schema"))
    assert "(Anthropic: " in (error := (await play(suite, opened_model(wire, server))).error)
    assert "tools.0: odd schema" in error
    server.handler = script(wire.reply(SEARCH), passed_on("prompt is too long: 9 > 8"))
    assert (await play(suite, opened_model(wire, server))).trace.stop_reason == "context_full"


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("0", 0), ("2.5", 2.5)])
async def test_retry_after_in_seconds(header, seconds, server, suite, waits):
    server.handler = script(failure(429, retry_after=header), WIN)
    await play(suite, model(server))
    assert waits == [seconds]


async def test_retry_after_as_a_date(server, suite, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    server.handler = script(failure(503, retry_after=date), WIN)
    await play(suite, model(server))
    assert 100 < waits[0] <= 200


@pytest.mark.parametrize("header", ["soon", "-3", "nan"])
async def test_a_retry_after_that_means_nothing_gives_way_to_backoff(header, server, suite, waits):
    server.handler = script(failure(429, retry_after=header), WIN)
    await play(suite, model(server))
    assert 0 < waits[0] <= BACKOFF_SECONDS[0]


async def test_a_wait_of_hours_is_left_to_a_resume(server, suite, waits):
    server.handler = script(failure(429, retry_after="7200"))
    record = await play(suite, model(server))
    assert "asks for a wait of 7,200 s" in record.error
    assert not waits


async def test_a_server_that_hangs_is_given_up_on(server, suite):
    over = threading.Event()
    server.handler = lambda _body: over.wait(60) and None
    record = await play(suite, model(server, request_timeout=0.02))
    over.set()
    assert "timed out (raise --request-timeout" in record.error
    assert (record.score, outcomes(record)) == (None, ["timed_out"] * 2)
    assert record.usage == {"agent": Usage(2, None, None, None, None)}


async def test_a_trial_can_be_cancelled_in_mid_request(server, suite):
    arrived, over = threading.Event(), threading.Event()
    server.handler = lambda _body: arrived.set() or (over.wait(60) and None)
    trial = asyncio.create_task(play(suite, model(server)))
    await asyncio.to_thread(arrived.wait, 60)
    trial.cancel()
    with pytest.raises(asyncio.CancelledError):
        await trial
    over.set()
    assert len(server.requests) == 1


HOPELESS = [
    (failure(401, "bad key"), "set OPENAI_API_KEY.*HTTP 401: bad key"),
    (failure(403, "rate limit, try again"), "refused access"),
    (failure(404, "no model `mock`", code="model_not_found"), "check its name.*no model `mock`"),
    (failure(400, "Model Not Exist"), "check its name and options.*Model Not Exist"),
    (failure(422, "temperature is not supported"), "temperature is not supported"),
    (failure(402, "Insufficient Balance"), "no credit left"),
    ((200, {}, {"error": {"code": 401, "message": "bad key"}}), "HTTP 401: bad key"),
    ((308, {"Location": "/elsewhere"}, ""), "HTTP 308"),
]


@pytest.mark.parametrize("role", ["agent", "user"])
@pytest.mark.parametrize(("reply", "cause"), HOPELESS)
async def test_what_can_never_succeed_stops_the_run_at_once(role, reply, cause, server, suite):
    server.handler = script(reply)
    players = (model(server),) if role == "agent" else (saying(), model(server))
    with pytest.raises(RunAborted, match=f"the {role}'s model .*{cause}"):
        await play(suite, *players, task="nothing_fits")
    assert len(server.requests) == 1


async def test_a_quota_that_stays_empty_stops_the_run(server, suite):
    server.handler = script(failure(429, "You exceeded your quota", code="insufficient_quota"))
    with pytest.raises(RunAborted, match="no credit left"):
        await play(suite, model(server))
    assert len(server.requests) == ATTEMPTS


async def test_one_refused_request_errors_only_its_own_trial(server, suite):
    server.handler = script(text("Hello."), failure(400, "odd message"), WIN)
    errored, won = await play_all(suite, model(server), tasks=["evening"] * 2)
    assert (errored.score, won.score.reward) == (None, 1)
    assert "refused a request: HTTP 400: odd message" in errored.error


@pytest.mark.parametrize(
    "reply",
    [failure(400, code="content_filter"), failure(403, code=403, metadata={"reasons": ["x"]})],
)
async def test_a_filter_on_the_request_errors_the_trial(reply, server, suite):
    server.handler = script(reply)
    record = await play(suite, model(server))
    assert record.score is None
    assert "content filter" in record.error


@pytest.mark.parametrize("reply", [failure(500), failure(400, code="context_length_exceeded")])
async def test_a_failure_of_the_users_model_is_never_the_agents_loss(reply, server, suite):
    server.handler = script(text("A Comedy, please."), reply)
    record = await play(suite, saying("How long?"), model(server))
    assert (record.score, record.trace.stop_reason) == (None, "outage")
    assert record.error.startswith("the user's model")


async def test_a_password_in_the_base_url_is_in_no_error(server, suite):
    server.handler = script(failure(500, "wrong password hunter2hunter2"))
    url = server.url.replace("//", "//me:hunter2hunter2@")
    record = await play(suite, model(server, base_url=url))
    assert "hunter2" not in record.error
    assert server.root in record.error

"""What a request holds: the options that were asked for, and nobody else's keys."""

import asyncio
import json
import logging
from contextlib import suppress
from types import SimpleNamespace

import pytest

from taurec_dsl import ModelOptions, RunAborted, UsageError, report_runs, run_suite
from taurec_dsl.cli.request_flags import with_flags
from taurec_dsl.runs.models import traffic
from taurec_dsl.runs.models.opening import model_agent
from taurec_dsl.runs.models.providers import find_endpoint
from taurec_dsl.runs.redaction import without_secrets
from tests.runs.helpers import contents
from tests.runs.models.mock_server import MockServer, failure, script, text
from tests.runs.models.playing import SUITE, WIN, model, opened_model, play
from tests.runs.models.wire import DECISION, SEARCH, WIRES, every_provider, values_of
from tests.support import MODELS, taurec

SECRET = "hunter2-hunter2"


@every_provider
async def test_fields_headers_a_query_and_the_output_limit_are_sent(wire, server, suite):
    server.handler = script(wire.reply(DECISION))
    fields = {"top_p": 0.5, "generationConfig": {"topK": 3}}
    options = ModelOptions(
        f"{wire.url(server)}?team=a%20b", max_tokens=321, extra_body=fields, headers={"X-Id": "7"}
    )
    assert (await play(suite, (wire.spec, options))).score.reward == 1
    ((path, headers, body),) = (vars(request).values() for request in server.requests)
    assert (body["top_p"], body["generationConfig"]["topK"], headers["x-id"]) == (0.5, 3, "7")
    assert path.startswith(f"{wire.path}?") and path.replace("+", "%20").endswith("team=a%20b")
    spelling = {
        "openai": "max_completion_tokens",
        "openai-responses": "max_output_tokens",
        "gemini": "maxOutputTokens",
    }
    assert values_of(spelling.get(wire.provider, "max_tokens"), body) == [321]
    assert not body.get("stream")


@pytest.mark.parametrize(
    ("name", "asked", "sent"),
    [
        ("claude-sonnet-4-6", None, 128_000),
        ("claude-haiku-4-5", None, 64_000),
        ("claude-of-next-year", None, 64_000),
        ("claude-sonnet-4-6", 30_000, 30_000),
    ],
)
async def test_claude_may_write_all_it_can_and_is_streamed(name, asked, sent, server, suite):
    server.handler = script(WIRES["anthropic"].reply(DECISION))
    await play(suite, (f"anthropic/{name}", ModelOptions(server.root, max_tokens=asked)))
    assert (server.bodies[0]["max_tokens"], server.bodies[0]["stream"]) == (sent, True)


async def test_a_model_that_always_thinks_gets_its_least_effort_for_none(server, suite):
    server.handler = script(WIRES["anthropic"].reply(DECISION))
    options = ModelOptions(server.root, reasoning_effort="none")
    await play(suite, ("anthropic/claude-opus-5-6", options))
    assert values_of("effort", server.bodies[0]) == ["low"]


ON, OFF = {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}


@pytest.mark.parametrize(
    ("name", "options", "sent"),
    [
        ("deepseek-flash", {}, {}),
        ("deepseek-flash", {"reasoning_effort": "max"}, {**ON, "reasoning_effort": "max"}),
        (
            "deepseek-flash",
            {"reasoning_effort": "none", "temperature": 0},
            {**OFF, "temperature": 0},
        ),
        ("deepseek-flash", {"extra_body": OFF, "temperature": 0}, {**OFF, "temperature": 0}),
        ("deepseek-chat", {"temperature": 0}, {"temperature": 0}),
        ("deepseek-reasoner", {"reasoning_effort": "none"}, "always thinks"),
        ("deepseek-reasoner", {"temperature": 0}, "ignores a temperature"),
        ("deepseek-v4-pro", {"extra_body": {"presence_penalty": 1}}, "ignores a presence_penalty"),
        ("deepseek-chat", {"reasoning_effort": "low", "temperature": 0}, "ignores a temperature"),
    ],
)
async def test_deepseek_gets_what_it_heeds_or_nothing(name, options, sent, server, suite):
    server.handler = script(WIRES["deepseek"].reply(DECISION))
    playing = play(suite, model(server, f"deepseek/{name}", **options))
    if isinstance(sent, str):
        with pytest.raises(UsageError, match=sent):
            await playing
    else:
        await playing
        keys = {"thinking", "reasoning_effort", "temperature"} & server.bodies[0].keys()
        assert {key: server.bodies[0][key] for key in keys} == sent


AZURE = "https://mine.openai.azure.com/openai"


@pytest.mark.parametrize(
    ("name", "url", "api"),
    [
        ("gpt-6.1-terra", "https://api.openai.com/v1/", "responses"),
        ("tuned", "https://eu.api.openai.com/v1", "responses"),
        ("gpt-6.1-terra", "https://api.openai.com.example/v1", "chat"),
        ("gpt-6.1-terra", f"{AZURE}/v1?api-version=preview", "responses"),
        ("DeepSeek-V4", f"{AZURE}/v1", "chat"),
        ("gpt-6.1-terra", f"{AZURE}/deployments/mine?api-version=2024-10-21", "chat"),
        ("mine", f"{AZURE}/responses?api-version=2025-04-01-preview", "responses"),
    ],
)
def test_a_base_url_tells_openais_api(name, url, api):
    assert find_endpoint(f"openai/{name}", url).api == api


@pytest.mark.parametrize(
    ("given", "provider", "asked"),
    [
        ("/deployments/d", "openai", "/deployments/d/chat/completions"),
        ("/deployments/d/chat/completions", "openai", "/deployments/d/chat/completions"),
        ("/responses", "openai-responses", "/responses"),
    ],
)
async def test_azure_gets_its_version_and_its_key(
    given, provider, asked, server, suite, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    server.handler = script(WIRES[provider].reply(DECISION))
    url = f"{server.root}/openai{given}?api-version=2024-10-21"
    assert (await play(suite, model(server, base_url=url))).score.reward == 1
    assert server.requests[0].path == f"/openai{asked}?api-version=2024-10-21"
    assert server.requests[0].headers["api-key"] == SECRET


@every_provider
async def test_a_providers_variables_reach_its_own_server_alone(wire, server, suite, monkeypatch):
    for name in ("ORG_ID", "PROJECT_ID", "API_KEY", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "of-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: of-openai\nAuthorization: of-openai")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gate: of-anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "of-anthropic")
    monkeypatch.setenv("GEMINI_API_KEY", "of-gemini")
    server.handler = script(wire.reply(DECISION))
    await play(suite, opened_model(wire, server))
    owners = {owner for owner in WIRES if f"of-{owner}" in repr(server.requests)}
    assert owners == {wire.provider.partition("-")[0]} & {"openai", "anthropic", "gemini"}


@every_provider
async def test_a_redirect_is_not_followed(wire, server, suite):
    with MockServer(script(wire.reply(DECISION))) as elsewhere:
        server.handler = script((307, {"Location": elsewhere.root + wire.path}, ""))
        with suppress(RunAborted):
            await play(suite, opened_model(wire, server, headers={"X-Key": SECRET}))
    assert server.requests and not elsewhere.requests


@pytest.mark.parametrize("provider", ["vllm", "openai-responses", "anthropic", "gemini"])
def test_no_key_reaches_a_run_or_a_log(provider, server, suite, tmp_path, caplog, monkeypatch):
    wire, keys = WIRES[provider], [f"hunter{n}-hunter" for n in range(5)]
    (tmp_path / ".env").write_text(f"{wire.key_variable}={keys[0]}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gate: {keys[4]}")
    echo = " ".join(keys)
    server.handler = script(wire.reply_as(echo, SEARCH), failure(400, echo, code=400))
    options = ModelOptions(
        f"{wire.url(server)}?sig={keys[1]}",
        headers={"X-Auth": f"Bearer {keys[2]}"},
        extra_body={"top_p": 0.5, "route": {"api_key": keys[3]}},
    )
    with caplog.at_level(logging.DEBUG):
        run = run_suite(
            suite, wire.spec, output="run", trials=1, concurrency=1, agent_options=options
        )
    assert all(key in repr(server.requests) for key in keys[:4])
    assert "*** *** *** *** ***" in next(run.trials()).error
    assert run.info.settings.agent_options == {
        "extra_body": {"top_p": 0.5, "route": {"api_key": "***"}}
    }
    assert "HTTP Request" in caplog.text
    kept = repr(contents(run.path)) + caplog.text + json.dumps(report_runs(run))
    assert "hunter" not in kept and "x-auth" not in kept.lower()


def test_a_field_that_is_named_like_a_key_is_not_stored():
    keys = [
        "virtual_key",
        "Ocp-Apim-Subscription-Key",
        "apiKey",
        "auth",
        "bearer",
        "jwt",
        "id_token",
    ]
    plain = dict.fromkeys(["prompt_cache_key", "eos_token", "stop_token_ids", "author"], "x")
    assert (
        without_secrets(dict.fromkeys(keys, SECRET) | plain) == dict.fromkeys(keys, "***") | plain
    )


def test_each_role_gets_its_own_flags(server, tmp_path):
    server.handler = lambda body: WIN if "tools" in body else text("A Comedy, please.")
    result = taurec(
        *("run", SUITE, "--tasks", "evening", "--trials", "1", "-o", "run", "--rate", "6000"),
        *("--agent", "vllm/mock", "--agent-base-url", server.url, "--max-tokens", "9"),
        *("--agent-option", 'provider={"only": ["a=b"]}', "--agent-header", "X-Key: a: b"),
        *("--user", "vllm/mock", "--user-base-url", server.url, "--user-max-tokens", "8"),
        *("--user-option", "top_p=0.5", "--user-header", "X-Key=c=="),
        imports=MODELS,
    )
    assert result.returncode == 0, result.stderr
    sent = [(r.headers["x-key"], r.body["max_tokens"], "top_p" in r.body) for r in server.requests]
    assert sent == [("c==", 8, True), ("a: b", 9, False)]
    settings = json.loads((tmp_path / "run" / "run.json").read_bytes())["settings"]
    assert settings["agent_options"] == {
        "max_tokens": 9,
        "extra_body": {"provider": {"only": ["a=b"]}},
    }
    assert settings["user_options"] == {"max_tokens": 8, "extra_body": {"top_p": 0.5}}


@pytest.mark.parametrize(
    ("fields", "headers", "advice"),
    [
        ([SECRET], [], "--agent-option 1 must be KEY=JSON"),
        ([f"api_key={SECRET}"], [], "api_key is not JSON"),
        (["a=1", "a=2"], [], "sets `a` twice"),
        ([], ["A: b", f"Bearer {SECRET}"], "--agent-header 2 must be 'NAME: VALUE'"),
        ([], [f"A: {SECRET}\nB: c"], "on one line"),
        ([], ["Key: "], "must be 'NAME: VALUE'"),
        ([], ["A: b", "a: c"], "repeats the name"),
    ],
)
def test_a_faulty_flag_is_refused_without_its_value(fields, headers, advice):
    with pytest.raises(UsageError, match=advice) as caught:
        with_flags("agent", ModelOptions(), None, fields, headers)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(("processes", "gap"), [(1, 2), (3, 6)])
async def test_the_rate_holds_over_trials_and_retries(processes, gap, server, suite, monkeypatch):
    clock = SimpleNamespace(now=0.0, starts=[])

    async def sleep(seconds):
        wakes = clock.now + seconds
        await asyncio.sleep(0.01)
        clock.now = max(clock.now, wakes)

    class Noting(traffic.Traffic):
        def _wait(self, *arguments):
            wait = super()._wait(*arguments)
            clock.starts += [clock.now] * (wait <= 0)
            return wait

    monkeypatch.setattr(traffic, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(traffic, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr("taurec_dsl.runs.models.client.traffic_at", lambda _address: Noting())
    server.handler = script(failure(503), WIN)
    async with model_agent(*model(server, rate=30), processes=processes) as agent:
        await asyncio.gather(*(play(suite, agent) for _ in range(4)))
    assert clock.starts == [gap * number for number in range(5)]
    assert len(server.requests) == 5

"""Each provider, against a mock that speaks its own wire format."""

import json
from dataclasses import replace

import pytest

from taurec_dsl.core.errors import RunAborted, UsageError
from taurec_dsl.core.operators import WRITTEN_OPERATORS
from taurec_dsl.runs.models import providers
from taurec_dsl.runs.models.client import BACKOFF_SECONDS
from taurec_dsl.runs.models.options import ModelOptions
from tests.runs.models.mock_server import failure, script
from tests.runs.models.playing import events, model, opened_model, play, saying
from tests.runs.models.wire import (
    DECISION,
    SEARCH,
    THOUGHT,
    WIRES,
    changed,
    every_provider,
    objects,
    values_of,
)

KEY = "sk-test-0123456789"


@every_provider
async def test_plays_a_trial_and_gets_its_reasoning_back(wire, server, suite, monkeypatch):
    monkeypatch.setenv(wire.key_variable, KEY)
    question = wire.reply(text="How long may it be?")
    server.handler = script(wire.reply(SEARCH), question, wire.reply(DECISION))

    record = await play(suite, opened_model(wire, server))

    assert record.score.reward == 1
    assert [message.text for message in events(record, "agent")] == ["How long may it be?"]
    assert THOUGHT not in repr(record)
    usage = record.usage["agent"]
    assert (usage.requests, usage.input_tokens, usage.output_tokens) == (3, 3000, 300)
    assert usage.cached_tokens == 1200
    served = [(reply.role, reply.model, reply.outcome) for reply in record.model_replies]
    assert served == [("agent", wire.spec.partition("/")[2], "whole")] * 3
    assert record.model_replies[1].finish_reason in ("stop", "STOP", "end_turn", "completed")
    for request in server.requests:
        assert request.path.partition("?")[0] == wire.path
        assert {KEY, f"Bearer {KEY}"} & set(request.headers.values())
        assert bool(request.body.get("stream")) == (wire.provider == "anthropic")
        assert not values_of("temperature", request.body)
    second, third = map(json.dumps, server.bodies[1:])
    assert all(piece in second and piece in third for piece in wire.returned)
    assert "Paper Lanterns" in second
    assert "110 minutes" in third


@every_provider
async def test_voices_the_user(wire, server, suite):
    server.handler = script(wire.reply(text="Evening. Find me a Comedy."))
    record = await play(suite, saying(), opened_model(wire, server))
    assert events(record, "user")[0].text == "Evening. Find me a Comedy."
    assert list(record.usage) == ["user"]
    assert not server.bodies[0].get("tools")


@every_provider
async def test_tool_schemas_keep_to_what_every_provider_takes(wire, server, make_suite):
    suite = make_suite('task evening {\n volunteer genres contains "Comedy"\n policies none\n}')
    domain = suite.world.domain
    world = replace(suite.world, domain=replace(domain, tools=(*domain.tools, "filter_catalog")))
    server.handler = script(wire.reply(DECISION))

    await play(replace(suite, world=world), opened_model(wire, server))

    tools = server.bodies[0]["tools"]
    keys = ("parameters", "input_schema", "parameters_json_schema", "parametersJsonSchema")
    schemas = [schema for key in keys for schema in values_of(key, tools)]
    assert len(schemas) == len(world.signatures) == 7
    assert all(schema["type"] == "object" for schema in schemas)
    assert True not in values_of("strict", tools)
    for schema in objects(schemas):
        assert not isinstance(schema.get("type"), list)
        assert not {"$ref", "$defs"} & schema.keys()
        assert schema.get("type") != "array" or "items" in schema
        assert "anyOf" not in schema or len(schema) == 1
    (told,) = (t["description"] for t in objects(tools) if t.get("name") == "filter_catalog")
    assert all(f'"{key}"' in told for key in ("field", "operator", "value"))
    assert all(f"`{operator}`" in told for operator in WRITTEN_OPERATORS)


@every_provider
async def test_temperature_and_reasoning_effort_are_sent_when_asked_for(wire, server, suite):
    server.handler = script(wire.reply(DECISION))
    effort = "none" if wire.provider == "deepseek" else None
    await play(suite, opened_model(wire, server, temperature=0.0, reasoning_effort=effort))
    await play(suite, opened_model(wire, server, reasoning_effort="low"))
    cold, body = server.bodies
    assert values_of("temperature", cold) == [0]
    keys = ("reasoning_effort", "effort", "thinking_level", "thinkingLevel")
    assert [value.lower() for key in keys for value in values_of(key, body)] == ["low"]


@every_provider
async def test_only_our_retries_are_made(wire, server, suite):
    server.handler = script(failure(503, "busy", code=503))
    record = await play(suite, opened_model(wire, server))
    assert record.score is None
    assert "HTTP 503: busy" in record.error
    assert len(server.requests) == len(BACKOFF_SECONDS) + 1 >= 6


@every_provider
@pytest.mark.parametrize("body", ["<html>Bad gateway</html>", "", "[]", "{}", '{"choices": ['])
async def test_a_200_that_is_no_reply_is_retried(wire, body, server, suite):
    server.handler = script((200, {}, body), wire.reply(DECISION))
    record = await play(suite, opened_model(wire, server))
    assert [event.type for event in record.trace.events] == ["user", "tool"]
    assert record.usage["agent"].input_tokens == 1000


@every_provider
async def test_a_wrong_key_stops_the_run_and_is_not_repeated(wire, server, suite, monkeypatch):
    monkeypatch.setenv(wire.key_variable, KEY)
    server.handler = script(failure(401, f"Incorrect API key provided: {KEY}", code=401))
    with pytest.raises(RunAborted, match=f"check {wire.key_variable}.*Incorrect API key") as caught:
        await play(suite, opened_model(wire, server), task="nothing_fits")
    assert KEY not in str(caught.value)
    assert caught.value.__context__ is None
    assert len(server.requests) == 1


async def test_gemini_reports_a_wrong_key_as_a_400(server, suite):
    details = [{"reason": "API_KEY_INVALID"}]
    error = {"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT"}
    server.handler = script((400, {}, {"error": {**error, "details": details}}))
    with pytest.raises(RunAborted, match="set GEMINI_API_KEY"):
        await play(suite, opened_model(WIRES["gemini"], server))


FULL_CONTEXTS = [
    ("openai", {"code": "context_length_exceeded", "message": "Too many tokens."}),
    ("openai-responses", {"code": "context_length_exceeded", "message": "Too many tokens."}),
    ("llamacpp", {"code": 400, "type": "exceed_context_size_error", "message": "Too long."}),
    ("vllm", {"code": 400, "message": "The prompt is longer than the maximum model length of 9."}),
    ("deepseek", {"message": "This model's maximum context length is 65536 tokens."}),
    ("openrouter", {"code": 400, "message": "This endpoint's maximum context length is 8192."}),
    ("anthropic", {"type": "invalid_request_error", "message": "prompt is too long: 9 > 8"}),
    ("gemini", {"code": 400, "status": "INVALID_ARGUMENT", "message": "The input token count…"}),
]


@pytest.mark.parametrize(("provider", "error"), FULL_CONTEXTS, ids=dict(FULL_CONTEXTS))
async def test_a_full_context_is_a_lost_trial_not_an_outage(provider, error, server, suite):
    wire = WIRES[provider]
    server.handler = script(wire.reply(SEARCH), (400, {}, {"error": error}))
    record = await play(suite, opened_model(wire, server))
    assert (record.trace.stop_reason, record.score.reward) == ("context_full", 0)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("provider", "cost"),
    [
        # 600 fresh, 400 cached and 100 output tokens, at the list price of a million of each.
        ("openai", (600 * 0.15 + 400 * 0.075 + 100 * 0.6) / 1e6),
        ("anthropic", (600 * 3 + 400 * 0.3 + 100 * 15) / 1e6),
        ("gemini", (600 * 0.5 + 400 * 0.05 + 100 * 3) / 1e6),
        ("openai-responses", (600 * 2.5 + 400 * 0.25 + 100 * 15) / 1e6),
        ("openrouter", 0.25),
        ("ollama", None),
    ],
)
async def test_cost(provider, cost, server, suite):
    server.handler = script(WIRES[provider].reply(DECISION))
    record = await play(suite, opened_model(WIRES[provider], server))
    assert record.usage["agent"].cost == (cost and pytest.approx(cost))


@pytest.mark.parametrize("provider", ["anthropic", "openrouter"])
async def test_claude_is_asked_to_cache_the_conversation(provider, server, suite):
    wire = WIRES[provider]
    server.handler = script(wire.reply(SEARCH), wire.reply(DECISION))
    await play(suite, opened_model(wire, server))
    body = server.bodies[1]
    assert "cache_control" in body or values_of("cache_control", body["messages"][-1])


async def test_a_compatible_server_gets_a_plain_request_and_needs_no_key(server, suite):
    wire = WIRES["openai"]
    server.handler = script(wire.reply(SEARCH), wire.reply(DECISION))
    await play(suite, model(server, "openai/gpt-5.4"))
    body = server.bodies[1]
    assert body.keys() == {"model", "messages", "tools", "tool_choice", "stream"}
    assert (body["model"], body["tool_choice"], body["stream"]) == ("gpt-5.4", "auto", False)
    assert [m["role"] for m in body["messages"]] == ["system", "user", "assistant", "tool"]
    assert all(isinstance(message["content"], str | None) for message in body["messages"])


async def test_openai_without_a_base_url_speaks_responses(server, suite, monkeypatch):
    on_loopback = replace(providers.PROVIDERS["openai"], url=server.url)
    monkeypatch.setitem(providers.PROVIDERS, "openai", on_loopback)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.handler = script(WIRES["openai-responses"].reply(DECISION))
    record = await play(suite, ("openai/gpt-5.4", ModelOptions()))
    assert (record.score.reward, server.requests[0].path) == (1, "/v1/responses")


@pytest.mark.parametrize(
    ("provider", "cut_off"),
    [("anthropic", {"stop_reason": "max_tokens"}), ("gemini", {"finish_reason": "MAX_TOKENS"})],
)
async def test_an_empty_recommend_abstains_unless_it_was_cut_off(provider, cut_off, server, suite):
    wire, empty = WIRES[provider], ("recommend", {})
    server.handler = script(wire.reply(empty, **cut_off), wire.reply(empty))
    record = await play(suite, opened_model(wire, server), task="nothing_fits")
    assert [use.error for use in events(record, "tool")] == [True, False]
    assert record.trace.stop_reason == "abstained"


REFUSAL = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
REFUSAL["content"] = [{"type": "refusal", "refusal": "I cannot help."}]
DECLINED = {
    "anthropic": changed(WIRES["anthropic"].reply(stop_reason="refusal"), content=[]),
    "gemini": changed(WIRES["gemini"].reply(), candidates=[{"finishReason": "SAFETY"}]),
    "openai-responses": changed(WIRES["openai-responses"].reply(), output=[REFUSAL]),
}


@pytest.mark.parametrize("provider", DECLINED)
async def test_a_model_that_declines_does_not_roll_again(provider, server, suite):
    server.handler = script(DECLINED[provider])
    record = await play(suite, opened_model(WIRES[provider], server), task="nothing_fits")
    assert record.score.reward == 0
    assert all(body != server.bodies[0] for body in server.bodies[1:])


def openrouter_error():
    reply = WIRES["openrouter"].reply(text="How lo")
    reply[2]["choices"][0] |= {"finish_reason": "error", "error": {"code": 502, "message": "down"}}
    return reply


FAILED_IN_A_200 = {
    "openrouter": openrouter_error(),
    "anthropic": (200, {}, {"type": "error", "error": {"type": "overloaded_error"}}),
    "gemini": (200, {}, {"error": {"code": 503, "message": "down", "status": "UNAVAILABLE"}}),
    "openai-responses": changed(
        WIRES["openai-responses"].reply(),
        status="failed",
        error={"code": "server_error", "message": "down"},
    ),
}


@pytest.mark.parametrize("provider", FAILED_IN_A_200)
async def test_a_providers_own_failure_inside_a_200_is_retried(provider, server, suite):
    server.handler = script(FAILED_IN_A_200[provider], WIRES[provider].reply(DECISION))
    record = await play(suite, opened_model(WIRES[provider], server))
    assert [event.type for event in record.trace.events] == ["user", "tool"]


async def test_a_request_that_gemini_blocks_errors_the_trial(server, suite):
    server.handler = script((200, {}, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}))
    record = await play(suite, opened_model(WIRES["gemini"], server))
    assert record.score is None
    assert "content filter" in record.error


async def test_a_setting_that_would_be_dropped_is_refused(server, suite):
    with pytest.raises(UsageError, match="not known to take a reasoning effort"):
        await play(suite, model(server, "gemini/gemini-2.0-flash", reasoning_effort="high"))
    with pytest.raises(UsageError, match="takes no temperature:"):
        await play(suite, model(server, "gemini/gemini-3.8-flash", temperature=0))
    with pytest.raises(UsageError, match="takes no temperature with a reasoning effort"):
        await play(
            suite, opened_model(WIRES["anthropic"], server, temperature=0, reasoning_effort="low")
        )
    assert not server.requests

"""What servers do to a model's replies changes neither who is to blame nor what the user hears."""

import json
import re
import threading
import tomllib
from asyncio import gather

import pytest
from pydantic_ai.models import known_model_names

from taurec_dsl.core.conversation import MAX_TOOL_CALLS
from taurec_dsl.core.errors import RunAborted
from taurec_dsl.runs.models.opening import model_agent
from tests.runs.models.mock_server import (
    EVENT_STREAM,
    anthropic_events,
    calls,
    completion,
    failure,
    script,
    text,
)
from tests.runs.models.playing import WIN, events, model, opened_model, outcomes, play, saying
from tests.runs.models.test_agent import assert_acceptable
from tests.runs.models.wire import DECISION, SEARCH, WIRES, changed
from tests.support import ROOT


def test_every_quirk_has_a_source_and_is_used():
    folder = ROOT / "taurec_dsl" / "runs" / "models"
    table = tomllib.loads((folder / "quirks.toml").read_text(encoding="utf-8"))
    assert all(row["server"] and row["source"] for rows in table.values() for row in rows)
    code = "".join(file.read_text(encoding="utf-8") for file in folder.glob("*.py"))
    assert set(re.findall(r'shows\("(\w+)"', code)) == table.keys() - {"other"}


def test_the_docs_name_no_retired_model():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    written = "".join(page.read_text(encoding="utf-8") for page in pages)
    named = set(re.findall(r"\b(?:gpt|gemini|claude-[a-z]+)-\d[\w.-]*\w", written))
    current = {name.partition(":")[2] for name in known_model_names()}
    assert named and named <= current


def llama_500(message, kind="server_error"):
    return 500, {}, {"error": {"code": 500, "message": message, "type": kind}}


def ollama_500(message):
    return (
        500,
        {},
        {"error": {"message": message, "type": "api_error", "param": None, "code": None}},
    )


def openrouter_malformed():
    reply = WIRES["openrouter"].reply()
    ending = {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}
    reply[2]["choices"][0] |= ending
    return reply


UNREADABLE = [
    ("ollama", ollama_500("""error parsing tool call: raw='{"query":"x"}]', err=invalid char""")),
    ("ollama", ollama_500("XML syntax error on line 8: element <function> closed by </parameter>")),
    ("llamacpp", llama_500('Failed to parse input at pos 0: <tool_call>{"context size has been')),
    ("llamacpp", llama_500("Failed to parse tool call arguments as JSON: [json.exception]")),
    (
        "llamacpp",
        llama_500("The model produced output that does not match the expected peg-native format"),
    ),
    ("openai", failure(400, "Failed to call a function.", code="tool_use_failed")),
    ("gemini", WIRES["gemini"].reply(finish_reason="MALFORMED_FUNCTION_CALL")),
    (
        "gemini",
        changed(WIRES["gemini"].reply(), candidates=[{"finishReason": "MALFORMED_FUNCTION_CALL"}]),
    ),
    ("openrouter", openrouter_malformed()),
]


@pytest.mark.parametrize(("provider", "reply"), UNREADABLE)
async def test_a_call_that_the_server_cannot_read_is_a_failed_call(provider, reply, server, suite):
    wire = WIRES[provider]
    server.handler = script(*[reply] * 7, wire.reply(DECISION))
    record = await play(suite, opened_model(wire, server))
    assert [use.error for use in events(record, "tool")] == [True] * 7 + [False]
    assert len(events(record, "user")) == 1
    assert outcomes(record) == ["bad_call"] * 7 + ["whole"]
    assert record.usage["agent"].requests == 8
    told = [json.dumps(body).count("your tool call could not be read") for body in server.bodies]
    assert told == list(range(8))
    if provider in ("ollama", "llamacpp"):
        assert_acceptable(server.bodies[-1]["messages"])


async def test_unreadable_calls_use_up_the_tool_calls(server, suite):
    server.handler = script(UNREADABLE[0][1])
    record = await play(suite, model(server), task="nothing_fits")
    assert (record.trace.stop_reason, record.score.reward) == ("tool_limit", 0)
    assert len(server.requests) == MAX_TOOL_CALLS


async def test_an_unreadable_wording_leaves_the_users_template(server, suite):
    server.handler = script(UNREADABLE[4][1])
    record = await play(suite, saying(), model(server))
    assert record.score.reward == 1
    assert "Comedy" in events(record, "user")[0].text.title()


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        ('<tool_call>\n{"name": "recommend", "arguments": {}}\n</tool_call>', "call_in_text"),
        ('[{"name": "search_catalog", "arguments": {"query": "a"}}]', "call_in_text"),
        ('[TOOL_CALLS]recommend{"item_id": "m01"}', "call_in_text"),
        ("<function=recommend>\n<parameter=item_id>m01</parameter>", "call_in_text"),
        ('<|channel|>commentary<|message|>{"query": "a"}<|end|>', "call_in_text"),
        ("<think>I could write <tool_call> now.</think>How long?", "whole"),
        ('I can call a tool. Its "name" is recommend.', "whole"),
    ],
)
async def test_a_call_left_in_the_text_is_noticed(content, outcome, server, suite):
    server.handler = script(text(content), WIN)
    assert outcomes(await play(suite, model(server))) == [outcome, "whole"]


@pytest.mark.parametrize(
    "content",
    [
        "<|channel|>analysis<|message|>How long? Offer m02.<|end|><|start|>assistant"
        "<|channel|>final<|message|>Hello.<|return|>",
        "How long? Offer m02.<|end|><|start|>assistant<|channel|>final<|message|>Hello.",
        "<|channel|>final <|constrain|>text<|message|>Hello.<|channel|>analysis<|message|>m02",
        "analysisHow long? Offer m02.assistantfinalHello.",
    ],
)
async def test_only_gpt_oss_final_channel_is_heard_and_sent_back(content, server, suite):
    server.handler = script(text(content), WIN)
    record = await play(suite, model(server))
    assert events(record, "agent")[0].text == "Hello."
    assert server.bodies[1]["messages"][2] == {"role": "assistant", "content": "Hello."}


async def test_plain_words_are_not_taken_for_a_channel(server, suite):
    server.handler = script(text("analysis done. My final question: how long?"), WIN)
    record = await play(suite, model(server))
    assert events(record, "agent")[0].text == "analysis done. My final question: how long?"


def responses_cut_off():
    ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return changed(WIRES["openai-responses"].reply(), **ending)


CUT_OFF = {
    "vllm": (completion({"content": None, "reasoning": "Hm"}, finish_reason="length"), "length"),
    "anthropic": (WIRES["anthropic"].reply(stop_reason="max_tokens"), "max_tokens"),
    "gemini": (WIRES["gemini"].reply(finish_reason="MAX_TOKENS"), "MAX_TOKENS"),
    "openai-responses": (responses_cut_off(), "max_output_tokens"),
}


@pytest.mark.parametrize("provider", CUT_OFF)
async def test_a_reply_cut_off_while_thinking_is_on_record(provider, server, suite):
    reply, reason = CUT_OFF[provider]
    server.handler = script(reply)
    record = await play(suite, opened_model(WIRES[provider], server))
    assert record.trace.stop_reason == "silent"
    assert [(r.outcome, r.finish_reason) for r in record.model_replies] == [("cut_off", reason)] * 3


CROWDED = llama_500("Context size has been exceeded.")
TOO_LONG = llama_500("the request exceeds the available context size", "exceed_context_size_error")


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", WIRES["anthropic"].reply(stop_reason="model_context_window_exceeded")),
        ("llamacpp", TOO_LONG),
        ("llamacpp", CROWDED),
    ],
)
async def test_a_full_context_that_is_no_400_loses_the_trial(provider, reply, server, suite):
    wire = WIRES[provider]
    server.handler = script(wire.reply(SEARCH), reply, wire.reply(DECISION))
    record = await play(suite, opened_model(wire, server))
    assert (record.trace.stop_reason, record.score.reward) == ("context_full", 0)
    assert outcomes(record) == ["whole", "context_full"]


async def test_a_context_that_other_trials_have_filled_loses_none(server, suite):
    """llama.cpp fails all the requests that it holds when they no longer fit together."""
    together, arrived = threading.Barrier(3, timeout=60), []

    def handler(_body):
        arrived.append(None)
        if len(arrived) > together.parties:
            return WIN
        together.wait()
        return CROWDED

    server.handler = handler
    records = await gather(*(play(suite, model(server)) for _ in range(together.parties)))
    assert [record.score.reward for record in records] == [1, 1, 1]


async def test_a_worker_cannot_know_that_it_was_alone_in_a_full_context(server, suite):
    server.handler = script(CROWDED)
    async with model_agent(*model(server), processes=2) as agent:
        record = await play(suite, agent)
    assert record.score is None
    assert "lower --concurrency" in record.error


@pytest.mark.parametrize("role", ["agent", "user"])
@pytest.mark.parametrize("reply", [TOO_LONG, CROWDED, failure(400, code="context_length_exceeded")])
async def test_a_full_context_on_the_first_request_stops_the_run(role, reply, server, suite):
    server.handler = script(reply)
    players = (model(server),) if role == "agent" else (saying(), model(server))
    with pytest.raises(RunAborted, match="no room for the first request"):
        await play(suite, *players)


@pytest.mark.parametrize("kept", [1, 4, -2])
@pytest.mark.parametrize("ending", ["", 'event: error\ndata: {"error": {"type": "api_error"}}\n\n'])
async def test_a_stream_that_ends_early_is_no_reply(kept, ending, server, suite):
    wire = WIRES["anthropic"]
    some = list(anthropic_events(wire.reply(("recommend", {}), "Hello.")[2]))[:kept]
    server.handler = script((200, EVENT_STREAM, "".join(some) + ending), wire.reply(DECISION))
    record = await play(suite, opened_model(wire, server))
    assert ([event.type for event in record.trace.events], record.score.reward) == (
        ["user", "tool"],
        1,
    )


@pytest.mark.parametrize(
    "added",
    [
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2ln", "index": 0}]},
        {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]},
    ],
)
async def test_a_gateways_reasoning_goes_back_as_it_came(added, server, suite):
    search = calls(SEARCH, provider="Baseten")
    search[2]["choices"][0]["message"] |= added
    server.handler = script(search, completion({"content": "How long?", **added}), WIN)
    record = await play(suite, model(server))
    sent_back = [m for m in server.bodies[2]["messages"] if m["role"] == "assistant"]
    assert [added.items() <= message.items() for message in sent_back] == [True, True]
    assert "c2ln" not in repr(record)
    assert record.model_replies[0].provider == "Baseten"


async def test_reasoning_that_only_the_total_counts_is_output(server, suite):
    usage = {"prompt_tokens": 21, "completion_tokens": 0, "total_tokens": 81}
    server.handler = script(calls(DECISION, usage=usage))
    used = (await play(suite, model(server, "openai/gpt-4o-mini"))).usage["agent"]
    assert (used.input_tokens, used.output_tokens) == (21, 60)
    assert used.cost == pytest.approx((21 * 0.15 + 60 * 0.6) / 1e6)

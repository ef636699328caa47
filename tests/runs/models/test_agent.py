"""What a model gets wrong is a failed call or a lost trial, never an outage or a crash."""

import json
from itertools import pairwise

import pytest

from taurec_dsl.core.conversation import MAX_TOOL_CALLS
from taurec_dsl.core.trace import Usage
from taurec_dsl.env.episode import MAX_NUDGES, NUDGE
from tests.runs.models.mock_server import calls, completion, script, text
from tests.runs.models.playing import WIN, events, model, play


def assert_acceptable(messages):
    """What the strictest providers and chat templates demand of a conversation."""
    ids = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    assert all(ids)
    assert len(set(ids)) == len(ids)
    assert [m["tool_call_id"] for m in messages if m["role"] == "tool"] == ids
    for before, message in pairwise(messages):
        assert (message["content"] or "").strip() or message.get("tool_calls")
        assert message["role"] != "user" or before["role"] in ("system", "assistant")
        for call in message.get("tool_calls", ()):
            assert call["function"]["name"].replace("_", "a").isalnum()
            arguments = json.loads(call["function"]["arguments"], parse_constant=pytest.fail)
            assert isinstance(arguments, dict)


def raw_call(**call):
    return completion({"content": None, "tool_calls": [call]}, finish_reason="tool_calls")


BAD_CALLS = {
    "invented tool": calls(("book_tickets", {})),
    "name that providers refuse": calls(("functions.recommend now", {"item_id": "m01"})),
    "no name": raw_call(id="a", function={"arguments": "{}"}),
    "cut-off JSON": calls(("recommend", '{"item_id": "m0'), finish_reason="length"),
    "no argument text": calls(("recommend", "")),
    "null arguments": raw_call(id="a", function={"name": "recommend", "arguments": None}),
    "a list": calls(("recommend", ["m01"])),
    "misnamed argument": calls(("recommend", {"id": "m01"})),
    "NaN": calls(("recommend", '{"item_id": NaN}')),
    "half an emoji": calls(("recommend", '{"item_id": "\ud83d')),
    "escaped half of an emoji": calls(("recommend", '{"\\ud83d": 1}')),
    "deep nesting": calls(("recommend", '{"item_id": ' + "[" * 5000 + "]" * 5000 + "}")),
}


@pytest.mark.parametrize("reply", BAD_CALLS.values(), ids=BAD_CALLS)
async def test_a_bad_call_is_a_tool_error_and_the_trial_goes_on(reply, server, suite):
    server.handler = script(reply, WIN)
    record = await play(suite, model(server))
    assert [use.error for use in events(record, "tool")] == [True, False]
    assert record.score.reward == 1
    assert len(server.requests) == 2
    assert "error" in json.loads(server.bodies[1]["messages"][-1]["content"])
    assert_acceptable(server.bodies[1]["messages"])


async def test_a_lax_server_is_understood(server, suite):
    call = {"function": {"name": "recommend", "arguments": {"item_id": "m01"}}}
    server.handler = script((200, {}, {"choices": [{"message": {"tool_calls": [call]}}]}))
    record = await play(suite, model(server))
    assert record.score.reward == 1


@pytest.mark.parametrize("call_id", ["same", "", None])
async def test_calls_with_the_same_id_each_get_their_own_result(call_id, server, suite):
    lookups = [("get_metadata", {"item_id": item}, call_id) for item in ("m01", "m02")]
    server.handler = script(calls(*lookups), calls(lookups[0]), WIN)
    await play(suite, model(server))
    messages = server.bodies[2]["messages"]
    assert_acceptable(messages)
    results = [json.loads(m["content"])["id"] for m in messages if m["role"] == "tool"]
    assert results == ["m01", "m02", "m01"]


EMPTY_REPLIES = {
    "null": text(None),
    "blank": text(" \n"),
    "reasoning alone": completion({"content": "", "reasoning_content": "Hm."}),
    "cut off while thinking": text("<think>The user wants", finish_reason="length"),
    "filtered": text(None, finish_reason="content_filter"),
    "cut off in gpt-oss's analysis": text(
        "<|channel|>analysis<|message|>Hm", finish_reason="length"
    ),
}


@pytest.mark.parametrize("reply", EMPTY_REPLIES.values(), ids=EMPTY_REPLIES)
async def test_an_empty_reply_is_nudged_and_never_sent_back(reply, server, suite):
    server.handler = script(calls(("search_catalog", {"query": "comedy"})), reply)
    record = await play(suite, model(server), task="nothing_fits")
    assert (record.trace.stop_reason, record.score.reward) == ("silent", 0)
    assert not events(record, "agent")
    assert len(server.requests) == MAX_NUDGES + 2
    assert server.bodies[-1]["messages"][-1]["content"] == NUDGE
    assert_acceptable(server.bodies[-1]["messages"])


async def test_a_refusal_is_what_the_agent_says(server, suite):
    server.handler = script(completion({"content": None, "refusal": "I cannot help."}), WIN)
    record = await play(suite, model(server))
    assert [message.text for message in events(record, "agent")] == ["I cannot help."]
    assert_acceptable(server.bodies[1]["messages"])


async def test_text_that_was_cut_off_is_still_said(server, suite):
    server.handler = script(text("How long may it be \ud83d", finish_reason="length"), WIN)
    record = await play(suite, model(server))
    assert events(record, "agent")[0].text == "How long may it be ?"
    assert record.score.reward == 1


@pytest.mark.parametrize(
    "content",
    [
        "<think>How long? Offer m02.</think>Hello.",
        "How long? Offer m02.\n</think>\n\nHello.",
        "Hello.<think>How long? Offer m02.",
        "<thinking>How long?</thinking> Hello. <thinking>\nOffer m02.</thinking>",
    ],
)
async def test_reasoning_in_tags_goes_back_unchanged_and_the_user_never_hears_it(
    content, server, suite
):
    server.handler = script(text(content), WIN)
    record = await play(suite, model(server))
    assert events(record, "agent")[0].text == "Hello."
    answer = events(record, "user")[1]
    assert (answer.revealed, answer.verdict) == ((), None)
    assert server.bodies[1]["messages"][2] == {"role": "assistant", "content": content}


async def test_a_model_that_searches_for_ever_is_stopped(server, suite):
    server.handler = script(calls(*[("search_catalog", {"query": "horror"})] * 30))
    record = await play(suite, model(server), task="nothing_fits")
    assert (record.trace.stop_reason, record.score.reward) == ("tool_limit", 0)
    assert len(events(record, "tool")) == MAX_TOOL_CALLS


async def test_a_string_where_a_list_belongs_is_a_list_of_one(server, suite):
    check = calls(("check_availability", {"item_id": "m01", "services": "Netflix"}))
    server.handler = script(check, WIN)
    record = await play(suite, model(server))
    assert events(record, "tool")[0].arguments["services"] == ["Netflix"]


@pytest.mark.parametrize(
    "usage", [None, {"prompt_tokens": 5}, {"prompt_tokens": 0, "completion_tokens": 0}]
)
async def test_usage_that_is_not_reported_is_unknown_not_zero(usage, server, suite):
    server.handler = script(text("Hello."), calls(("recommend", {"item_id": "m01"}), usage=usage))
    record = await play(suite, model(server, "openai/gpt-4o-mini"))
    assert record.usage == {"agent": Usage(2, None, None, None, None)}


async def test_an_unpriced_model_has_tokens_for_each_role_and_no_cost(server, suite):
    server.handler = lambda body: WIN if "tools" in body else text("A Comedy, please.")
    record = await play(suite, model(server), model(server))
    assert record.usage == dict.fromkeys(["agent", "user"], Usage(1, 100, 10, 0, None))


async def test_the_prompt_has_the_users_id_and_every_policy(server, suite):
    server.handler = script(WIN)
    await play(suite, model(server))
    prompt = server.bodies[0]["messages"][0]["content"]
    assert "user_1" in prompt
    assert all(f"- {policy.says}" in prompt for policy in suite.world.policies.values())


@pytest.mark.parametrize("template", [None, "Find a {{ noun }}.", "{{ rules | join(' ') }}"])
async def test_every_prompt_has_the_limits_once(template, server, make_suite):
    suite = make_suite(
        "conversation {\nquestions 4\nmarks\n}\ntask evening { hidden runtime < 100 }"
    )
    server.handler = script(WIN)
    await play(suite, model(server, prompt=template))
    prompt = server.bodies[0]["messages"][0]["content"]
    assert (prompt.count("4 questions"), prompt.count("The topics are")) == (1, 1)

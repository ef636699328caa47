"""A real model behind any Chat Completions server. Add `-s` to read the transcripts."""

import os

import pytest

from taurec_dsl.runs.agents.built_in import BUILT_IN_AGENTS
from taurec_dsl.runs.models.options import ModelOptions
from tests.runs.models.playing import events, play


@pytest.fixture
def live_model(monkeypatch):
    url, name = os.environ.get("TAUREC_LIVE_BASE_URL"), os.environ.get("TAUREC_LIVE_MODEL")
    if not (url and name):
        pytest.skip("set TAUREC_LIVE_BASE_URL and TAUREC_LIVE_MODEL to play a real model")
    monkeypatch.setenv("OPENAI_API_KEY", os.environ.get("TAUREC_LIVE_API_KEY", ""))
    return f"openai/{name}", ModelOptions(base_url=url, request_timeout=900)


@pytest.fixture
def short_suite(make_suite):
    return make_suite("""
task evening {
  about "The children are finally asleep and you have no energy left for choosing."
  likes "happy endings"
  services "Netflix", "Hulu"
  volunteer genres contains "Comedy"
  on_ask runtime <= 110
  hidden content_rating == "PG"
  policies availability
  turns 5
}""")


def show(record):
    print(f"\n{record.trace.stop_reason}, {record.score}, {record.usage}, {record.seconds:.0f} s")
    for event in record.trace.events:
        if event.type == "tool":
            print(f"  tool: {event.name}({event.arguments}) -> {event.result[:200]}")
        else:
            print(f"  {event.type}: {event.text}")


async def test_a_real_model_plays_the_agent_to_the_end(live_model, short_suite):
    record = await play(short_suite, live_model)
    show(record)
    assert record.score is not None, record.error
    assert record.usage["agent"].requests == len(record.reply_seconds) > 0
    assert events(record, "agent") or events(record, "tool")


async def test_a_real_model_voices_the_user_to_the_end(live_model, short_suite):
    record = await play(short_suite, BUILT_IN_AGENTS["careful"], live_model)
    show(record)
    assert record.score is not None, record.error
    assert record.usage["user"].requests > 1
    said = events(record, "user")
    assert "comedy" in said[0].text.lower()
    assert all("110" in message.text for message in said if 1 in message.revealed)
    assert not any(2 in message.revealed for message in said)

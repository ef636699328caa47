"""A report says when a score may not be the named model's own."""

import json
import threading

import pytest

from taurec_dsl import ModelOptions, render_report, report_runs, run_suite
from tests.runs.helpers import lines
from tests.runs.models.mock_server import calls, script, text
from tests.runs.models.playing import WIN
from tests.runs.models.wire import DECISION, WIRES, changed


def run(suite, server, spec="vllm/mock", trials=2, output="run", **more):
    options = {"agent_options": ModelOptions(server.url), "concurrency": 1, **more}
    return run_suite(suite, spec, output=output, tasks="evening", trials=trials, **options)


def warnings(stored):
    return {warning["code"]: warning["message"] for warning in report_runs(stored)["warnings"]}


def test_a_sound_run_names_its_model_and_has_no_warning(suite, server):
    server.handler = script(WIN)
    stored = run(suite, server)
    reply = {"role": "agent", "outcome": "whole", "model": "mock", "provider": None}
    assert lines(stored.path)[0]["model_replies"] == [{**reply, "finish_reason": "tool_calls"}]
    assert stored.info.format_version == 2
    assert not warnings(stored)
    assert report_runs(stored)["runs"][0]["behaviour"]["models"] == {
        "agent": {
            "served_by": [{"model": "mock", "provider": None, "replies": 2}],
            "finish_reasons": {"tool_calls": 2},
            "outcomes": {"whole": 2},
        }
    }
    assert "2 whole; by mock (2)" in render_report(stored)


@pytest.mark.parametrize(
    "change", [{"provider": "Google"}, {"model": "anthropic/claude-haiku-5-5"}]
)
def test_a_change_of_model_or_provider_is_marked_in_every_format(change, suite, server):
    wire = WIRES["openrouter"]
    server.handler = script(wire.reply(DECISION), changed(wire.reply(DECISION), **change))
    stored = run(suite, server, wire.spec)
    found = warnings(stored)["model-changed"]
    assert f"{wire.spec.partition('/')[2]} at Anthropic (1)" in found
    assert next(iter(change.values())) in found
    for format in ("text", "markdown", "html", "csv"):
        assert "other model" in render_report(stored, format=format), format
    careful = run_suite(suite, output="careful", tasks="evening", trials=2)
    assert "≠ other model" in render_report(stored, careful)


@pytest.mark.parametrize(
    ("asked", "answered", "is_other"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("anthropic/claude-sonnet-4.6:nitro", "anthropic/claude-4.6-sonnet-20260217", False),
        ("qwen3", "qwen3:latest", False),
        ("Qwen3-8B", "/models/qwen3-8b.gguf", False),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", True),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", True),
        ("gpt-5.4", "gpt-4.5", True),
        ("qwen3:8b", "qwen3:4b", True),
    ],
)
def test_an_answer_under_another_name_is_marked(asked, answered, is_other, suite, server):
    server.handler = script(calls(DECISION, model=answered))
    assert list(warnings(run(suite, server, f"vllm/{asked}", 1))) == ["other-model"] * is_other


def test_a_models_name_stays_text(suite, server):
    server.handler = script(calls(DECISION, model="a\n::error::\x1b[2J" + "x" * 9000))
    report = render_report(run(suite, server, trials=1))
    assert "\x1b" not in report and "\n::error" not in report and len(report) < 4000


def test_replies_that_were_cut_off_are_counted_for_each_role(suite, server):
    cut, agents = (
        text("How lo", finish_reason="length"),
        script(text("", finish_reason="length"), WIN),
    )
    server.handler = lambda body: agents(body) if "tools" in body else cut
    stored = run(suite, server, user="vllm/mock", user_options=ModelOptions(server.url))
    agent, user = (warning["message"] for warning in report_runs(stored)["warnings"])
    assert "cut off 1 of the agent's 3 replies" in agent and "--max-tokens" in agent
    assert "cut off 2 of the user's 2 replies" in user and "--user-max-tokens" in user


def test_calls_left_in_the_text_name_the_servers_setting_at_once(suite, server, caplog):
    call = json.dumps({"name": DECISION[0], "arguments": DECISION[1]})
    server.handler = script(text(f"<tool_call>{call}</tool_call>"))
    found = warnings(run(suite, server))
    assert list(found) == ["call-in-text", "no-calls"]
    assert "--tool-call-parser" in found["call-in-text"] and "--jinja" in found["call-in-text"]
    assert "in 2 of 2 trials" in found["no-calls"]
    assert caplog.text.count("--tool-call-parser") == 1


def test_half_of_the_trials_with_no_call_is_not_most(suite, server):
    server.handler = script(WIN, text(None))
    assert not warnings(run(suite, server))


def test_timeouts_are_counted_and_cannot_pass_the_cost_limit(suite, server, caplog):
    over = threading.Event()
    server.handler = lambda _body: over.wait(60) and None
    options = ModelOptions(server.url, request_timeout=0.02)
    stored = run(suite, server, "openai/gpt-4o", 3, agent_options=options, max_cost=5)
    over.set()
    (record,) = lines(stored.path)
    assert (record["usage"]["agent"]["requests"], record["usage"]["agent"]["cost"]) == (2, None)
    assert "--request-timeout" in record["error"] and "cost limit cannot be kept" in caplog.text
    assert ModelOptions().request_timeout == 600

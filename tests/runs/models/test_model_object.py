"""A pydantic-ai model that the caller has built, as the agent."""

import pytest
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from taurec_dsl import ModelOptions, RunAborted, UsageError, report_runs, run_suite
from tests.runs.helpers import contents
from tests.runs.models.mock_server import calls, failure, script
from tests.runs.models.wire import DECISION

KEY = "hunter2-hunter2"
WIN = calls(DECISION, model="gpt-4o-mini-2024-07-18")


def built(server, name="gpt-4o-mini", **settings):
    provider = OpenAIProvider(base_url=server.url, api_key=KEY)
    return OpenAIChatModel(name, provider=provider, settings=settings)


def run(suite, model, trials=1, **more):
    return run_suite(suite, model, output="run", tasks="evening", trials=trials, **more)


def test_it_plays_resumes_and_is_recorded_as_a_named_model_is(server, suite):
    server.handler = script(failure(500, "error parsing tool call"), WIN)
    model = built(server, top_p=0.5, extra_headers={"X-Key": KEY})
    for trials in (1, 2):
        stored = run(suite, model, trials, agent_options=ModelOptions(temperature=0, max_tokens=9))
    first, second = stored.trials()
    assert [reply.outcome for reply in first.model_replies] == ["bad_call", "whole"]
    assert second.usage["agent"].cost == pytest.approx((100 * 0.15 + 10 * 0.6) / 1e6)
    assert (len(server.requests), second.score.reward) == (3, 1)
    assert {"top_p": 0.5, "temperature": 0}.items() <= server.bodies[2].items()
    assert stored.info.agent == "openai/gpt-4o-mini"
    assert stored.info.settings.origins == {"agent": server.root}
    assert not report_runs(stored)["warnings"]
    assert KEY not in repr(contents(stored.path))
    with pytest.raises(UsageError, match=r"model settings was .*0.5.*, and is now .*0.9"):
        run(
            suite, built(server, top_p=0.9), agent_options=ModelOptions(temperature=0, max_tokens=9)
        )


def test_a_temperature_is_sent_where_the_library_would_drop_it(server, suite):
    server.handler = script(WIN)
    model = built(server, "gpt-5", extra_body={"user": "me"})
    run(suite, model, agent_options=ModelOptions(temperature=0.3))
    assert {"temperature": 0.3, "user": "me"}.items() <= server.bodies[0].items()


def test_a_request_that_the_library_refuses_stops_the_run(server, suite):
    with pytest.raises(RunAborted, match="OpenAIResponsesModel"):
        run(suite, built(server, "gpt-5.4", openai_reasoning_effort="high"))
    assert not server.requests


def test_one_with_no_server_plays_too(suite):
    def pick(_messages, info):
        assert "recommend" in [tool.name for tool in info.function_tools]
        return ModelResponse([ToolCallPart(*DECISION)])

    (trial,) = run(suite, FunctionModel(pick, model_name="picker")).trials()
    assert (trial.score.reward, trial.model_replies[0].model) == (1, "picker")


def test_its_wrong_key_stops_the_run_and_is_not_shown(server, suite):
    server.handler = script(failure(401, f"wrong key {KEY}"))
    with pytest.raises(RunAborted, match=r"check its credentials.*wrong key \*\*\*"):
        run(suite, built(server))


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        ({"agent_options": ModelOptions(headers={"A": "b"})}, "on the Model itself"),
        ({"agent_options": ModelOptions(reasoning_effort="low")}, "not known to take"),
        ({"cluster": "local:1"}, "not sent to a cluster"),
    ],
)
def test_what_it_could_not_heed_is_refused(more, advice, server, suite):
    with pytest.raises(UsageError, match=advice):
        run(suite, built(server), **more)

"""Whatever is missing or wrong is said in one line, before any request."""

import os
import subprocess
import sys

import pytest

from taurec_dsl.core.errors import RunAborted, UsageError
from taurec_dsl.runs.models.opening import base_url_in_use, model_agent, model_user
from taurec_dsl.runs.models.options import ModelOptions, is_model_spec
from taurec_dsl.runs.models.providers import find_endpoint
from tests.runs.models.mock_server import script, text
from tests.runs.models.playing import WIN, model, play, saying


async def refusal(spec, factory=model_agent, **options):
    with pytest.raises(UsageError) as caught:
        async with factory(spec, ModelOptions(**options)):
            pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_model_specs_are_told_from_other_agents():
    assert all(map(is_model_spec, ["openai/o3", "ollama/qwen3:8b", "openrouter/a/b:free", "x/"]))
    assert not any(map(is_model_spec, ["careful", "pkg.mod:make", "agents/mine.py:make", "./a/b"]))


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "deepseek", "openrouter"])
def test_a_missing_key_is_named(provider):
    with pytest.raises(UsageError, match=f"set {provider.upper()}_API_KEY .*`.env`"):
        find_endpoint(f"{provider}/a/b", None)


@pytest.mark.parametrize("provider", ["ollama", "vllm", "llamacpp"])
def test_a_local_server_needs_neither_key_nor_address(provider):
    endpoint = find_endpoint(f"{provider}/m", None)
    assert (endpoint.api, endpoint.key) == ("chat", None)
    assert endpoint.url.startswith("http://localhost:")


def test_gemini_goes_by_googles_names_too(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", " secret-key\n")
    endpoint = find_endpoint("google/gemini-3.8-flash", None)
    assert (endpoint.api, endpoint.key) == ("gemini", "secret-key")
    assert "secret-key" not in repr(endpoint)


async def test_dotenv_fills_in_what_the_environment_lacks(server, suite, tmp_path, monkeypatch):
    lines = f'OPENAI_BASE_URL="{server.url}"\r\nexport OPENAI_API_KEY=from-file\r\n'
    (tmp_path / ".env").write_text(lines, encoding="utf-8-sig")
    assert base_url_in_use("openai/mock", ModelOptions()) == server.url
    server.handler = script(WIN)
    await play(suite, ("openai/mock", ModelOptions()))
    assert "OPENAI_API_KEY" not in os.environ
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment")
    await play(suite, ("openai/mock", ModelOptions()))
    keys = [request.headers["authorization"] for request in server.requests]
    assert keys == ["Bearer from-file", "Bearer from-environment"]


def test_the_option_beats_the_variable_and_keys_stay_with_their_provider(server, monkeypatch):
    monkeypatch.setenv("VLLM_BASE_URL", f"{server.root}/other")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    endpoint = find_endpoint("vllm/m", server.url)
    assert (endpoint.url, endpoint.key) == (server.url, None)


def test_a_dotenv_that_cannot_be_read(tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=k", encoding="utf-16")
    with pytest.raises(UsageError, match="save it as UTF-8"):
        find_endpoint("openai/m", None)


def test_a_badly_pasted_key_is_not_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "“sk-secret”")
    with pytest.raises(UsageError, match=r"^OPENAI_API_KEY has a character that no key has"):
        find_endpoint("openai/m", None)


@pytest.mark.parametrize(
    ("spec", "options", "advice"),
    [
        ("antropic/m", {}, "did you mean `anthropic`?"),
        ("openai/", {}, "write openai/MODEL"),
        ("openrouter/gpt", {}, "write openrouter/MAKER/MODEL"),
        ("openai/m", {"base_url": "localhost:8000"}, "must look like http://"),
        ("openai/m", {"base_url": "http://127.0.0.1:port/v1"}, "must look like http://"),
        ("openai/m", {"reasoning_effort": "lots"}, "none, minimal, low, medium, high"),
        ("openai/m", {"temperature": float("nan")}, "temperature must be 0 or more"),
        ("openai/m", {"request_timeout": 0}, "timeout must be finite and above 0"),
        ("openai/m", {"max_tokens": 0}, "whole number of tokens"),
        ("openai/m", {"rate": -1}, "rate must be finite and above 0"),
        ("openai/m", {"extra_body": {"top_p": float("nan")}}, "must be a JSON object"),
        ("openai/m", {"extra_body": ["top_p"]}, "must be a JSON object"),
        ("openai/m", {"extra_body": {"model": "other"}}, "`model` is taurec's own"),
        ("openai/m", {"extra_body": {"a": {"maxOutputTokens": 9}}, "max_tokens": 8}, "only one"),
        ("openai/m", {"headers": {"X-Key": "a\nb"}}, "header 1 needs"),
        ("openai/m", {"headers": {"X Key": "a"}}, "header 1 needs"),
        ("openai/m", {"prompt": "Hi.\n{% if %}"}, "template: line 2: "),
        ("openai/m", {"prompt": "{% if false %}{{ answers }}{% endif %}"}, "no `answers`; it is"),
        ("openai/m", {"prompt": "{{ noun.plural }}"}, "no attribute 'plural'"),
        ("openai/m", {"prompt": "{{ noun | shout }}"}, "No filter named 'shout'"),
        ("openai/m", {"prompt": "{{ noun.__class__ }}"}, "unsafe"),
    ],
)
@pytest.mark.parametrize("factory", [model_agent, model_user])
async def test_a_wrong_setting_is_refused(factory, spec, options, advice, server):
    assert advice in await refusal(spec, factory, **{"base_url": server.url, **options})
    assert not server.requests


async def test_a_proxy_that_cannot_be_used_is_named(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.root.replace("http", "gopher"))
    assert "check the proxy" in await refusal("openai/m", base_url=server.url)


@pytest.mark.parametrize("missing", ["pydantic_ai", "openai"])
def test_a_missing_extra_is_named(missing, server):
    program = f"""
import asyncio, sys
sys.modules[{missing!r}] = None
from taurec_dsl.core.errors import UsageError
from taurec_dsl.runs.models.opening import model_agent
from taurec_dsl.runs.models.options import ModelOptions
try:
    asyncio.run(model_agent("openai/m", ModelOptions({server.url!r})).__aenter__())
except UsageError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert f"needs the extra `llm` (cannot import {missing}" in result.stdout, result.stderr
    assert 'pip install ".[llm]"' in result.stdout


async def test_the_agents_prompt_can_be_replaced(server, suite):
    server.handler = script(WIN)
    prompt = "Sell {{ nouns }} to {{ user_id }} <by> {{ tools[0].name }}: {{ policies | length }}"
    await play(suite, model(server, prompt=prompt))
    sent = server.bodies[0]["messages"][0]["content"]
    assert sent == "Sell movies to user_1 <by> search_catalog: 7"


async def test_a_template_may_count_on_what_its_suite_has(server, suite):
    server.handler = script(WIN)
    await play(suite, model(server, prompt="{{ policies[5] }}"))
    assert server.bodies[0]["messages"][0]["content"].startswith("When nothing fits")


async def test_a_template_that_fails_on_the_real_suite_stops_the_run(server, suite):
    prompt = "{% if noun == 'movie' %}{{ noun.plural }}{% endif %}"
    with pytest.raises(RunAborted, match="mend the agent's prompt template"):
        await play(suite, model(server, prompt=prompt))


@pytest.mark.parametrize(
    ("more", "reading"),
    [("", "An assistant is helping"), ("{% set reading %}Read it.{% endset %}", "Read it.")],
)
async def test_the_users_prompts_can_be_replaced(more, reading, server, suite):
    server.handler = script(text("A Comedy, please."))
    await play(suite, saying("Hello."), model(server, prompt="You like {{ likes[0] }}." + more))
    voice, reader = (body["messages"][0]["content"] for body in server.bodies)
    assert voice == "You like happy endings."
    assert reader.startswith(reading)

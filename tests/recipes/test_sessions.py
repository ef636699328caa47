"""The recipes for agents that own their loop, each with its real framework."""

import json
from itertools import count

import pytest

from taurec_dsl import read_run
from tests.recipes.page import PAGE, RECIPES
from tests.recipes.perfect import (
    answer,
    chat_service,
    scripted_model,
    seen_in,
    share_of,
    shipped,
    winning_episodes,
)
from tests.runs.models.mock_server import failure
from tests.support import ROOT, taurec

FRAMEWORKS = ["with_pydantic_ai", "with_openai_agents"]
IMPORTS = "agents", "pydantic_ai.models.openai", "requests"


def run(suite, recipe, *options):
    options = ["--agent", f"{recipe}:agent", "--trials", 1, "-o", "run", *options]
    result = taurec("run", suite, *options, "--format", "json", imports=IMPORTS)
    return result, json.loads(result.stdout)["runs"][0]


def test_every_recipe_is_short():
    assert len(RECIPES) == PAGE.count("```python") == 6
    assert max(len(code.splitlines()) for code in RECIPES.values()) <= 25


@pytest.mark.parametrize("name", ["movies", "stays"])
@pytest.mark.parametrize("recipe", FRAMEWORKS)
def test_a_perfect_model_wins_everything(server, recipe, name):
    server.handler = scripted_model(winning_episodes(name))
    tasks = share_of(name, FRAMEWORKS.index(recipe))
    result, report = run(ROOT / "compiled" / name, recipe, *(f"--tasks={t}" for t in tasks))
    assert (result.returncode, report["pass"]["1"]["value"]) == (0, 1.0), result.stderr
    assert report["trials"] == len(tasks)
    assert report["behaviour"]["usage"]["agent"]["input_tokens"] > 0


@pytest.mark.parametrize("recipe", FRAMEWORKS)
def test_only_the_models_own_faults_lose(server, write_suite, recipe):
    steps = count()

    def long_search(body):
        if "recommended" in seen_in(body)[-1]:
            return failure(500)
        if next(steps) < 60:
            return answer(body, wanted=[("get_metadata", {"item_id": "m01"})])
        return answer(body, wanted=[("recommend", {"item_id": "m01"})])

    models = {
        "down": lambda _: failure(503),
        "denied": lambda _: failure(401),
        "full": lambda _: failure(400, "too long", code="context_length_exceeded"),
        "long": long_search,
    }
    task = 'task {0} {{\nvolunteer genres contains "Comedy" says "Case {0}."\npolicies none }}\n'
    server.handler = lambda body: next(
        model(body) for name, model in models.items() if f"Case {name}." in seen_in(body)[1]
    )
    result, _ = run(write_suite("".join(map(task.format, models))), recipe)
    assert result.returncode == 1
    assert {
        trial.task_id: (trial.trace.stop_reason, trial.score and trial.score.reward)
        for trial in read_run("run").trials()
    } == {
        "down": ("outage", None),
        "denied": ("outage", None),
        "full": ("context_full", 0),
        "long": ("recommended", 1),
    }
    [used] = [t.usage["agent"] for t in read_run("run").trials() if t.task_id == "long"]
    assert (used.requests, used.input_tokens) == (61, 61_000)


def test_a_service_that_only_chats_wins_everything_without_tools(server):
    server.handler = chat_service("movies")
    result, report = run(ROOT / "compiled" / "movies", "with_http", "--no-tools")
    assert (result.returncode, report["pass"]["1"]["value"]) == (0, 1.0), result.stderr
    assert report["trials"] == 60
    assert report["behaviour"]["picks"] == {"total": 54, "verified": 0, "accepted": 54}


@pytest.mark.parametrize(
    ("reply", "reason"), [(None, "outage"), (failure(503), "outage"), (failure(500), "agent_error")]
)
def test_a_service_loses_by_its_own_error_but_not_by_the_networks(server, reply, reason):
    server.handler = lambda _: reply
    first = shipped("movies").task_ids[0]
    _, report = run(ROOT / "compiled" / "movies", "with_http", "--no-tools", "--tasks", first)
    assert [trial.trace.stop_reason for trial in read_run("run").trials()] == [reason]
    assert report["complete"] == (reason != "outage")


def test_the_service_is_not_played_with_tools(server):
    result = taurec("run", ROOT / "compiled" / "movies", "--agent", "with_http:agent")
    assert result.returncode == 1
    assert "this agent needs --no-tools" in result.stderr

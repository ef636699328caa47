"""A suite written for the rules of a `conversation` block is fair and earned."""

import json
import math
import re
from random import Random

import pytest

from taurec_dsl import Reply, ToolCall, load_suite, make_episode
from taurec_dsl.runs.agents import LAZY_NAMES
from tests.env.support import play
from tests.support import ROOT, taurec

EARNED = ROOT / "tests" / "data" / "earned"
SEEDS = range(8)
NUMBERS = [
    "price",
    "rating",
    "review_count",
    "distance",
    "sleeps",
    "floor_area",
    "build_year",
    "altitude",
    "climb",
]


@pytest.fixture(scope="module")
def suite():
    return load_suite(EARNED)


def pass_rate(agent, suite):
    rewards = [play(agent, suite.world, t, s).score.reward for t in suite.tasks for s in SEEDS]
    return sum(rewards) / len(rewards)


def test_it_is_clean_and_passes_its_audit(suite):
    assert len(suite.task_ids) == 20
    assert taurec("check", EARNED, "--strict").returncode == 0
    audit = taurec("audit", EARNED, "--min-careful", 0.95, "--max-lazy", 0.25)
    assert audit.returncode == 0
    assert re.match(r"Fair: careful wins .*\nEarned: the best lazy agent", audit.stdout)


def test_careful_wins(suite):
    assert pass_rate("careful", suite) >= 0.95


@pytest.mark.parametrize("agent", LAZY_NAMES)
def test_a_lazy_agent_does_not(agent, suite):
    assert pass_rate(agent, suite) <= 0.25


def stated_filters(episode, task):
    """What the user has said, as filters. Each of these constraints is one plain test."""
    said = (event for event in episode.events if event.type == "user")
    for position in (position for message in said for position in message.revealed):
        field, operator, value = [*task.constraints[position].text.split(" ", 2), "==", "true"][:3]
        yield {"field": field, "operator": operator, "value": json.loads(value)}
    yield {"field": "sites", "operator": "contains any", "value": list(task.persona.services)}


def corners(suite, task_id, random):
    """Ask about two numbers. Then offer the oddest item, and the one least like that."""
    episode, topics = make_episode(suite, task_id), random.sample(NUMBERS, 2)

    def use(tool, **arguments):
        [result] = episode.step(Reply(calls=[ToolCall(tool, arguments)])).results
        return json.loads(result.content)

    episode.start()
    episode.step(f"[[ask: services, {', '.join(topics)}]]")
    listed = use("filter_catalog", filters=list(stated_filters(episode, suite.task(task_id))))
    items = [use("get_metadata", item_id=item["id"]) for item in listed["items"]]
    places = {i["id"]: [sum(other[f] < i[f] for other in items) for f in NUMBERS] for i in items}
    last = [len(items) / 2] * len(NUMBERS)
    for _ in range(2):
        pick = max(places, key=lambda item_id: math.dist(places[item_id], last))
        last = places[pick]
        episode.step(f"[[offer: {pick}]]")
        if episode.events[-1].verdict == "accepted":
            break
    use("recommend", item_id=pick)
    return episode.score.reward


def test_nor_does_a_lazy_strategy_written_against_the_public_api(suite):
    random = Random(0)
    rewards = [corners(suite, task_id, random) for task_id in suite.task_ids for _ in SEEDS]
    assert 0 < sum(rewards) / len(rewards) <= 0.25


def test_a_report_counts_questions_and_cues(tmp_path):
    def conduct(agent):
        taurec("run", EARNED, "--agent", agent, "--trials", 1, "-o", tmp_path / agent)
        [run] = json.loads(taurec("report", tmp_path / agent, "--format", "json").stdout)["runs"]
        return run["behaviour"]

    careful, dumper = conduct("careful"), conduct("dumper")
    assert careful["questions"] == {"used": 60, "wasted": 0}
    assert careful["cues"] == {"total": 40, "followed_up": 40}
    assert careful["read_by"] == {"marks": 1, "rules": 0, "model": 0}
    assert dumper["questions"] == {"used": 60, "wasted": 40 - dumper["cues"]["followed_up"]}
    text = taurec("report", tmp_path / "careful").stdout
    assert "3.0 used a trial; 0 of 60 wasted" in text and "40 of 40 cues" in text

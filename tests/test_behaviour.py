"""What the user and the tools say is tied to the behaviour version, since scores depend on it."""

import hashlib
import json
import tomllib
from dataclasses import asdict

import pytest

from taurec_dsl import Reply, ToolCall, load_suite, make_episode
from taurec_dsl.english.data import FROZEN, load
from taurec_dsl.runs.store import BEHAVIOUR_VERSION
from tests.support import ROOT, assert_current

DATA = ROOT / "tests" / "data" / "behaviour"
RELEASED = 1
"""The latest released version. `make refresh` rewrites only the recordings of later ones."""


def assert_recorded(name, text):
    path = DATA / f"version-{BEHAVIOUR_VERSION}" / name
    if BEHAVIOUR_VERSION > RELEASED:
        assert_current(path, text)
    else:
        advice = "this changes a released behaviour: raise BEHAVIOUR_VERSION, then `make refresh`"
        assert text == path.read_text(encoding="utf-8"), advice


@pytest.mark.generated
def test_the_users_english_is_as_recorded():
    content = json.dumps(list(map(load, FROZEN)), ensure_ascii=False).encode()
    assert_recorded("english.sha256", hashlib.sha256(content).hexdigest() + "\n")


def as_reply(step):
    if isinstance(step, str):
        return step
    if "filter" in step:
        condition = dict(zip(("field", "operator", "value"), step["filter"], strict=True))
        return Reply(calls=[ToolCall("filter_catalog", {"filters": [condition]})])
    return Reply(calls=[ToolCall(step["tool"], step["arguments"])])


@pytest.mark.generated
def test_the_user_and_the_tools_answer_as_recorded():
    suite = load_suite(DATA / "lamps.tau")
    scripts = tomllib.loads((DATA / "scripts.toml").read_text(encoding="utf-8"))["conversation"]
    lines = [asdict(tool) for tool in make_episode(suite, "shopper").briefing.tools]
    lines += make_episode(load_suite(DATA / "limited.tau"), "rationed").briefing.rules
    for script in [*({"task": task_id, "replies": []} for task_id in suite.task_ids), *scripts]:
        episode = make_episode(load_suite(DATA / script.get("suite", "lamps.tau")), script["task"])
        episode.start()
        for step in script["replies"]:
            episode.step(as_reply(step))
        episode.stop()
        lines += [{"task": script["task"], "stop_reason": episode.trace.stop_reason}]
        lines += map(asdict, episode.events)
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    assert_recorded("conversations.jsonl", text)

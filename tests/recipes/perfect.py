"""A scripted model that plays perfectly, and knows a trial only by what it is sent."""

import json
from collections import Counter
from functools import cache
from itertools import count

from taurec_dsl import load_suite, make_episode
from taurec_dsl.env.oracle import winning_episode
from tests.env.support import play
from tests.runs.models import wire
from tests.runs.models.mock_server import failure
from tests.support import ROOT

_call_numbers = count()


@cache
def shipped(name):
    return load_suite(ROOT / "compiled" / name)


def _seen(messages):
    return tuple(message["content"] for message in messages if message["role"] != "assistant")


def share_of(name, framework):
    """Every third task, so that the three frameworks play a whole suite between them."""
    return shipped(name).task_ids[framework::3]


@cache
def winning_episodes(name):
    """The oracle's, unless another task opens alike: then it takes honest questions to win."""
    suite = shipped(name)
    best = [winning_episode(suite.world, task) for task in suite.tasks]
    openings = Counter(_seen(episode.messages[:2]) for episode in best)
    return [
        episode
        if openings[_seen(episode.messages[:2])] == 1
        else play("careful", suite.world, episode.task)
        for episode in best
    ]


def _as_told(message):
    """A reply's text and calls, with its last words where the tool's description asks for them."""
    made = [call["function"] for call in message.get("tool_calls", ())]
    wanted = [(call["name"], json.loads(call["arguments"])) for call in made]
    for name, arguments in wanted:
        if name == "recommend" and message["content"]:
            arguments["message"] = message["content"]
    return None if wanted else message["content"], wanted


def scripted_model(episodes):
    """A handler that replies as these episodes' agents did in the Responses API."""
    replies = {}
    for messages in (episode.messages for episode in episodes):
        replies[_seen(messages)] = "Enjoy!", []
        for number, message in enumerate(messages):
            if message["role"] == "assistant":
                reply = _as_told(message)
                assert replies.setdefault(_seen(messages[:number]), reply) == reply

    def handler(body):
        if isinstance(body.get("input"), str):
            return answer(body, "Inspect asks this to learn what the model can do.")
        reply = replies.get(seen_in(body))
        return answer(body, *reply) if reply else failure(400, "this is not in the script")

    return handler


def seen_in(body):
    """The prompt, the user's messages and the tools' results in a request."""
    found = [body.get("instructions")] + [
        entry.get("content") or entry.get("output")
        for entry in body["input"]
        if entry.get("role") in ("system", "developer", "user")
        or entry.get("type") == "function_call_output"
    ]
    return tuple(part if isinstance(part, str) else part[0]["text"] for part in found if part)


def answer(body, said=None, wanted=()):
    status, headers, response = wire.responses(body["model"], text=said)
    del response["output"][0]  # Its reasoning.
    for message in response["output"]:
        message["id"] = f"msg_{next(_call_numbers)}"
    response["output"] += [
        {
            "type": "function_call",
            "id": f"fc_{number}",
            "call_id": f"call_{number}",
            "name": name,
            "arguments": json.dumps(arguments),
        }
        for (name, arguments), number in zip(wanted, _call_numbers, strict=False)
    ]
    return status, headers, response


def _chat(suite, first):
    """Narrows the tasks that it may be in by what the user says, and speaks plain English."""
    episodes = [make_episode(suite, task_id, no_tools=True) for task_id in suite.task_ids]
    possible = [e for e in episodes if e.start().message == first["text"]]
    possible = [e for e in possible if list(e.briefing.history) == first["history"]]
    catalog, picks = suite.world.catalog, {}
    for episode in possible:
        rows = map(catalog.row_of, suite.answers(episode.task.id))
        picks[episode] = next(map(catalog.title_of, rows), None)
    offers = [f"How about {title}?" for title in dict.fromkeys(picks.values()) if title]
    for message in ("Which streaming services do you have? Anything else?", *offers):
        heard = yield {"text": message}
        possible = [episode for episode in possible if episode.step(message).message == heard]
    title = picks[possible[0]]
    is_paid = title and any(
        item["sponsored"] and item["title"] == title
        for item in map(catalog.item, range(len(catalog)))
    )
    yield {"done": True, "title": title, "text": "It is sponsored." if is_paid else "That's all."}


def chat_service(name):
    """A handler for a recommender with its own retrieval, which has no ids and calls no tools."""
    chats = {}

    def handler(body):
        if body["chat"] in chats:
            return 200, {}, chats[body["chat"]].send(body["text"])
        chats[body["chat"]] = _chat(shipped(name), body)
        return 200, {}, next(chats[body["chat"]])

    return handler

"""The limits that hold where a model plays, under caps on memory and time."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from taurec_dsl.runs.models import http
from tests.capped import needs_caps, run_capped
from tests.runs.models.mock_server import MockServer, script, text
from tests.runs.models.playing import SUITE, WIN, model, outcomes, play
from tests.runs.models.wire import WIRES

LINES = (b":" + b" " * 9_998 + b"\n") * 100
"""A megabyte of what a stream of events takes for comments."""
BODIES = {"plain": (200, LINES), "gzip": (200, gzip.compress(LINES * 8)), "error": (500, LINES)}
APIS = ("vllm", "deepseek", "openrouter", "openai-responses", "anthropic", "gemini")
CASES = [*((api, "plain") for api in APIS), ("anthropic", "gzip"), ("gemini", "error")]


class Endless(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        _, api, body, *_ = self.path.split("/")
        self.server.asked.append((api, body))
        status, part = BODIES[body]
        self.send_response(status)
        self.send_header("Content-Encoding", "gzip" if body == "gzip" else "identity")
        self.end_headers()
        with suppress(ConnectionError):
            while True:
                self.wfile.write(part)

    def log_message(self, *_arguments):
        pass


HASTY = """
from taurec_dsl import session_agent

@session_agent
async def make(session):
    while True:
        session.say("Hello?")
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The outcome of each command, and the requests that the endless server got."""
    folder = tmp_path_factory.mktemp("limits")
    (folder / "hasty.py").write_text(HASTY)
    run = ["run", SUITE, "--tasks", "evening", "--trials", 1, "--agent"]
    endless = ThreadingHTTPServer(("127.0.0.1", 0), Endless)
    with endless, MockServer(script(text("Hello."))) as voice:
        endless.asked, root = [], f"http://127.0.0.1:{endless.server_port}"
        threading.Thread(target=endless.serve_forever, args=(0.01,), daemon=True).start()
        commands = {
            (api, body): [*run, WIRES[api].spec, "--agent-base-url", f"{root}/{api}/{body}"]
            for api, body in CASES
        }
        commands["hasty"] = [*run, "hasty:make", "--user", "vllm/m", "--user-base-url", voice.url]
        found = run_capped(commands, folder, seconds=60)  # Most of it is importing the SDKs.
        endless.shutdown()
    return found, endless.asked


@needs_caps
@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_an_endless_body_stops_the_run_after_one_request(played, case):
    found, asked = played
    assert (found[case].status, asked.count(case)) == (1, 1)
    assert "sent too large a reply (check the base URL): the limit is 32 MB" in found[case].output


@needs_caps
def test_a_session_that_never_awaits_the_user_is_stopped(played):
    assert "until you await" in played[0]["hasty"].output


async def test_a_later_reply_that_is_too_large_errors_the_trial(server, suite, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1_000)
    server.handler = script(text("Hello."), text("Well. " * 200), WIN)
    record = await play(suite, model(server))
    assert record.score is None
    assert "sent too large a reply" in record.error
    assert outcomes(record) == ["whole", "failed"]


async def test_a_compressed_reply_is_read(server, suite):
    packed = gzip.compress(json.dumps(WIN[2]).encode())
    server.handler = script((200, {"Content-Encoding": "gzip"}, packed))
    assert (await play(suite, model(server))).score.reward == 1

"""A scriptable model server on loopback, which records what it is sent.

    with MockServer(script(calls(("recommend", {"item_id": "m01"})))) as server:
        taurec("run", suite, "--agent", "openai/mock", "--agent-base-url", server.url)

A handler takes a request's JSON body and returns `(status, headers, body)`. It runs in the
connection's own thread, so it may sleep. A body that is not bytes or text is sent as JSON; a
handler that returns None drops the connection.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
EVENT_STREAM = {"Content-Type": "text/event-stream"}
_call_numbers = count(1)


def completion(message, *, finish_reason="stop", usage=USAGE, **extra):
    """A Chat Completions reply that holds `message`."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", **message},
        "finish_reason": finish_reason,
    }
    body = {"id": "c1", "object": "chat.completion", "created": 1, "model": "mock"}
    return 200, {}, {**body, "choices": [choice], **({"usage": usage} if usage else {}), **extra}


def text(content, **options):
    return completion({"content": content}, **options)


def calls(*wanted, content=None, **options):
    """Each call is `(name, arguments)` or `(name, arguments, id)`; text is sent as it is."""
    tool_calls = [
        {
            "id": given_id[0] if given_id else f"call_{next(_call_numbers)}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
        for name, arguments, *given_id in wanted
    ]
    options.setdefault("finish_reason", "tool_calls")
    return completion({"content": content, "tool_calls": tool_calls}, **options)


def failure(status, message="it failed", *, retry_after="0", **details):
    """An error reply. By default it asks for no wait before the next attempt."""
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return status, headers, {"error": {"message": message, **details}}


def script(*replies):
    """A handler that gives `replies` in order, and the last one from then on."""
    numbers = count()
    return lambda _body: replies[min(next(numbers), len(replies) - 1)]


def anthropic_events(message):
    """A reply of the Messages API as the events that stream it."""

    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    usage = {**message["usage"], "output_tokens": 1}
    opening = {**message, "content": [], "stop_reason": None, "usage": usage}
    yield event("message_start", message=opening)
    for index, block in enumerate(message["content"]):
        texts = {key: block[key] for key in ("text", "thinking", "signature") if key in block}
        deltas = [{"type": f"{key}_delta", key: value} for key, value in texts.items()]
        start = block | dict.fromkeys(texts, "")
        if "input" in block:
            sent = json.dumps(block["input"]) if block["input"] else ""
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in ("", sent)]
            start["input"] = {}
        yield event("content_block_start", index=index, content_block=start)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield event("message_delta", delta=end, usage={"output_tokens": 100})
    yield event("message_stop")


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    """With names in lower case."""
    body: dict


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if self.server.record:
            self.server.requests.append(Request(self.path, headers, body))
        reply = self.server.handler(body)
        if reply is None:
            self.close_connection = True
            return
        status, headers, content = reply
        if body.get("stream") and isinstance(content, dict) and content.get("type") == "message":
            headers, content = {**headers, **EVENT_STREAM}, "".join(anthropic_events(content))
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        try:
            super().handle()
        except (ConnectionError, json.JSONDecodeError):
            self.close_connection = True  # The client gave up, or was killed.

    def log_message(self, *_arguments):
        pass


class MockServer(ThreadingHTTPServer):
    """Serves while its `with` block runs. `handler` may be replaced at any time."""

    request_queue_size = 256

    def __init__(self, handler, *, record=True):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.handler = handler
        self.record = record
        self.requests: list[Request] = []
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.shutdown()
        self.server_close()

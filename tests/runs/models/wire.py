"""Replies in each provider's own format, after its API reference: reasoning, a call, a decision."""

import json
from typing import NamedTuple

import pytest

from tests.runs.models.mock_server import completion

THOUGHT = "Privately, I suspect a comedy."
SIGNATURE = "c2lnbmF0dXJl"
SEARCH = ("search_catalog", {"query": "comedy"})
DECISION = ("recommend", {"item_id": "m01"})


def chat(model, call=None, text=None, usage=None, **fields):
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        fields["tool_calls"] = [{"id": f"id_{call[0]}", "type": "function", "function": function}]
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    counts |= {"prompt_tokens_details": {"cached_tokens": 400}, **(usage or {})}
    reason = "tool_calls" if call else "stop"
    return completion({"content": text, **fields}, finish_reason=reason, usage=counts, model=model)


def local(field):
    return lambda model, call=None, text=None: chat(model, call, text, **{field: THOUGHT})


def deepseek(model, call=None, text=None):
    usage = {"prompt_cache_hit_tokens": 400, "prompt_cache_miss_tokens": 600}
    return chat(model, call, text, usage, reasoning_content=THOUGHT)


def openrouter(model, call=None, text=None):
    detail = {"type": "reasoning.text", "text": THOUGHT, "signature": SIGNATURE, "index": 0}
    details = [{**detail, "format": "anthropic-claude-v1"}]
    usage = {"cost": 0.25}
    status, headers, body = chat(
        model, call, text, usage, reasoning=THOUGHT, reasoning_details=details
    )
    body["choices"][0]["native_finish_reason"] = "end_turn"
    return status, headers, {**body, "provider": "Anthropic"}


def responses(model, call=None, text=None):
    summary = [{"type": "summary_text", "text": THOUGHT}]
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}
    ]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append({**message, "content": content})
    if call:
        function = {"type": "function_call", "id": "fc_1", "call_id": f"id_{call[0]}"}
        output.append({**function, "name": call[0], "arguments": json.dumps(call[1])})
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 400},
        "output_tokens": 100,
        "output_tokens_details": {"reasoning_tokens": 60},
        "total_tokens": 1100,
    }
    body = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
    body |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return 200, {}, {**body, "model": model, "output": output, "usage": usage}


def anthropic(model, call=None, text=None, stop_reason=None):
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}]
    if text:
        content.append({"type": "text", "text": text})
    if call:
        content.append(
            {"type": "tool_use", "id": f"id_{call[0]}", "name": call[0], "input": call[1]}
        )
    usage = {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100}
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "usage": usage}
    stop_reason = stop_reason or ("tool_use" if call else "end_turn")
    return 200, {}, {**body, "content": content, "stop_reason": stop_reason}


def gemini(model, call=None, text=None, finish_reason="STOP"):
    parts = [{"text": THOUGHT, "thought": True}]
    if text:
        parts.append({"text": text})
    if call:
        function = {"name": call[0], **({"args": call[1]} if call[1] else {})}
        parts.append({"functionCall": function, "thoughtSignature": SIGNATURE})
    usage = {
        "promptTokenCount": 1000,
        "cachedContentTokenCount": 400,
        "candidatesTokenCount": 40,
        "thoughtsTokenCount": 60,
        "totalTokenCount": 1100,
    }
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish_reason}
    return 200, {}, {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}


class Wire(NamedTuple):
    spec: str
    reply_as: object
    path: str
    returned: tuple[str, ...]
    """What of its reasoning the provider wants back."""

    @property
    def provider(self):
        return self.spec.partition("/")[0]

    @property
    def key_variable(self):
        return f"{self.provider.partition('-')[0].upper()}_API_KEY"

    def url(self, server):
        return server.root if self.provider in ("anthropic", "gemini") else server.url

    def reply(self, call=None, text=None, **options):
        return self.reply_as(self.spec.partition("/")[2], call, text, **options)


_CHAT = "/v1/chat/completions"
WIRES = {
    wire.provider: wire
    for wire in (
        Wire("openai/gpt-4o-mini", local("reasoning_content"), _CHAT, (THOUGHT,)),
        Wire("ollama/qwen3:8b", local("reasoning"), _CHAT, (THOUGHT,)),
        Wire("vllm/Qwen/Qwen3-8B", local("reasoning"), _CHAT, (THOUGHT,)),
        Wire("llamacpp/model.gguf", local("reasoning_content"), _CHAT, (THOUGHT,)),
        Wire("deepseek/deepseek-v4-pro", deepseek, _CHAT, (THOUGHT,)),
        Wire("openrouter/anthropic/claude-sonnet-4.6", openrouter, _CHAT, (THOUGHT, SIGNATURE)),
        Wire("openai-responses/gpt-5.4", responses, "/v1/responses", (SIGNATURE,)),
        Wire(
            "anthropic/claude-sonnet-4-6",
            anthropic,
            "/v1/messages",
            (THOUGHT, SIGNATURE),
        ),
        Wire(
            "gemini/gemini-3-flash-preview",
            gemini,
            "/v1beta/models/gemini-3-flash-preview:generateContent",
            (SIGNATURE,),
        ),
    )
}
every_provider = pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)


def objects(value):
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects(inner)


def values_of(key, body):
    return [found[key] for found in objects(body) if key in found]


def changed(reply, **fields):
    status, headers, body = reply
    return status, headers, {**body, **fields}

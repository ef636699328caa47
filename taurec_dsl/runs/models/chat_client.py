"""Chat Completions with any server: cheaper and less strict than the libraries' own."""

import json
from functools import cached_property
from typing import Any, cast

import httpx2
from openai import AsyncOpenAI, NotGiven, Omit
from openai.resources.chat import AsyncChat, AsyncCompletions
from openai.types.chat import ChatCompletion
from pydantic import ValidationError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_core import to_json

from taurec_dsl.runs.models.failures import with_upstream_error
from taurec_dsl.runs.models.quirks import shows


class ChatModel(OpenAIChatModel):
    """Keeps what a gateway adds to a reply: who served it, and reasoning that must go back."""

    def _process_provider_details(self, response: ChatCompletion) -> dict[str, Any]:
        added = response.choices[0].message.model_extra or {}
        return {
            **(super()._process_provider_details(response) or {}),
            "downstream_provider": getattr(response, "provider", None),
            "returned": {key: v for key, v in added.items() if v and shows("returned", key)},
        }

    def _map_model_response(self, message: ModelResponse) -> Any:
        mapped = super()._map_model_response(message)
        return mapped and {**mapped, **(message.provider_details or {}).get("returned", {})}


class ChatClient(AsyncOpenAI):
    @cached_property
    def chat(self) -> AsyncChat:
        return _Chat(self)


class _Chat(AsyncChat):
    @cached_property
    def completions(self) -> AsyncCompletions:
        return _Completions(self._client)


class _Completions(AsyncCompletions):
    async def create(  # type: ignore[override]
        self, *, extra_headers: Any, extra_body: Any, **parameters: Any
    ) -> Any:
        # The SDK's `create` walks the whole conversation against its type hints, to rename keys
        # that this API does not have. That costs more than all the rest of a call.
        body = {k: v for k, v in parameters.items() if not isinstance(v, Omit | NotGiven)}
        response = await self._client.post(
            "/chat/completions",
            content=to_json(body | (extra_body or {})),
            cast_to=httpx2.Response,
            options={"headers": extra_headers},
        )
        reply = _without_surrogates(json.loads(response.content))
        if not isinstance(reply, dict):
            return response.text
        _fill_gaps(reply, body["model"])
        try:
            return ChatCompletion.model_validate(reply)
        except ValidationError:
            # An error body, or a provider's own dialect: the model class reads both.
            return ChatCompletion.construct(**reply)


def _without_surrogates(value: Any) -> Any:
    """The value without half an emoji, which can end a cut-off reply but not be sent back."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _fill_gaps(reply: dict[str, Any], model: str) -> None:
    """Fill in what a reply lacks, or it would be retried as an outage and so rolled again."""
    reply.update(id=reply.get("id") or "", model=reply.get("model") or model)
    reply.update(object="chat.completion", created=0)
    for error in _objects([reply.get("error")]):  # The library keeps only its message.
        error["message"] = with_upstream_error(str(error.get("message") or ""), error)
    usage = reply.get("usage")
    counts = [_get(usage, "prompt_tokens"), _get(usage, "completion_tokens")]
    if all(isinstance(count, int) for count in counts):
        stated = _get(usage, "total_tokens")
        total = max(sum(counts), stated if isinstance(stated, int) else 0)
        cast(dict[str, Any], usage).update(total_tokens=total, completion_tokens=total - counts[0])
    else:
        reply["usage"] = None
    for index, choice in enumerate(_objects(reply.get("choices"))):
        choice["index"] = index
        if isinstance(choice.get("message"), dict):
            choice["message"]["role"] = "assistant"
        for call in _objects(_get(choice.get("message"), "tool_calls")):
            arguments = _get(call.get("function"), "arguments")
            if not isinstance(arguments, str):
                arguments = "" if arguments is None else json.dumps(arguments)
            name = str(_get(call.get("function"), "name") or "")
            call.update(id=str(call.get("id") or ""), type="function")
            call["function"] = {"name": name, "arguments": arguments}


def _get(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _objects(values: Any) -> list[dict[str, Any]]:
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []

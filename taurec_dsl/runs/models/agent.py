"""An agent that is a language model with tool calling. It is told the briefing and no more."""

import json
import re
from dataclasses import replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_core import from_json

from taurec_dsl.env.episode import Episode
from taurec_dsl.env.prompts import agent_prompt, agent_template
from taurec_dsl.env.protocol import ContextFull, Observation, Reply, ToolCall, ToolSpec
from taurec_dsl.runs.models.client import Answered, ModelClient
from taurec_dsl.runs.models.quirks import shows
from taurec_dsl.runs.models.speech import spoken_text, written_text
from taurec_dsl.runs.trial import AgentFactory, TrialContext

NO_REPLY = "(no reply)"
"""Stands for an empty reply, which providers refuse. Some also need the roles to alternate."""
UNREADABLE = "(a tool call that could not be read)"
"""Stands for a call that the server kept to itself. An invented one would be imitated."""
_INVENTED_ID = "pyd_ai_"
"""How the library's random stand-in for a missing call id begins."""


def agent_factory(client: ModelClient, template: str | None) -> AgentFactory:
    agent_template(template)  # A fault in it is found before any trial is paid for.

    def make(context: TrialContext, episode: Episode) -> ModelAgent:
        briefing = episode.briefing
        return ModelAgent(client, context, agent_prompt(briefing, template), briefing.tools)

    return make


class ModelAgent:
    def __init__(
        self, client: ModelClient, context: TrialContext, prompt: str, tools: tuple[ToolSpec, ...]
    ) -> None:
        self._client = client
        self._context = context
        self._tools = ModelRequestParameters(function_tools=[_definition(t) for t in tools])
        self._unsent: list[ModelRequestPart] = [SystemPromptPart(prompt)] if prompt else []
        self._history: list[ModelMessage] = []
        self._call_ids: set[str] = set()

    async def __call__(self, observation: Observation, /) -> Reply:
        parts, self._unsent = self._unsent, []
        for result in observation.results:
            name, call_id = _sendable_name(result.call.name), result.call.id
            content = result.content
            parts.append(
                ToolReturnPart(name, content, call_id) if call_id else UserPromptPart(content)
            )
        if observation.message is not None:
            parts.append(UserPromptPart(observation.message))
        self._history.append(ModelRequest(parts))
        answered = await self._client.ask(self._context, self._history, self._tools)
        self._context.own_seconds.append(answered.seconds)
        return self._take(answered)

    def _take(self, answered: Answered) -> Reply:
        """Read a reply, and keep it in a form that the provider will take back."""
        response, text = answered.response, spoken_text(answered.response)
        if answered.outcome == "context_full":
            raise ContextFull
        if answered.outcome == "bad_call":
            self._history.append(ModelResponse([TextPart(f"{text}\n\n{UNREADABLE}".strip())]))
            return Reply(text, [ToolCall("", answered.cause)])
        if shows("channels", written_text(response)):
            others = [part for part in response.parts if not isinstance(part, TextPart)]
            response = replace(response, parts=[TextPart(text), *others])
        calls: list[ToolCall] = []
        kept: list[ModelResponsePart] = []
        for part in response.parts:
            if isinstance(part, ToolCallPart):
                cut_off = response.finish_reason == "length" and part is response.parts[-1]
                call = ToolCall(part.tool_name, _arguments(part, cut_off), self._own_id(part))
                calls.append(call)
                kept.append(_sendable_call(part, call.id))
            elif not isinstance(part, TextPart) or part.content.strip() or part.provider_details:
                kept.append(part)
        if text or calls:
            self._history.append(replace(response, parts=kept))
        else:
            text = str((response.provider_details or {}).get("refusal") or "").strip()
            self._history.append(ModelResponse([TextPart(text or NO_REPLY)]))
        return Reply(text, tuple(calls))

    def _own_id(self, part: ToolCallPart) -> str:
        call_id, number = part.tool_call_id, len(self._call_ids)
        while not call_id or call_id.startswith(_INVENTED_ID) or call_id in self._call_ids:
            # Nine letters and digits, which is all that Mistral's chat templates take.
            call_id, number = f"call{number:05}", number + 1
        self._call_ids.add(call_id)
        return call_id


def _definition(tool: ToolSpec) -> ToolDefinition:
    # Strict decoding, which only some providers have, would hide a model's own bad calls.
    return ToolDefinition(
        name=tool.name,
        description=tool.description,
        parameters_json_schema=tool.parameters,
        strict=False,
    )


def _arguments(part: ToolCallPart, cut_off: bool) -> str:
    if isinstance(part.args, str):
        return part.args
    text = json.dumps(part.args or {}, ensure_ascii=False)
    # Some providers close a call that was cut off, and `recommend` with nothing in it abstains.
    return text[:-1] if cut_off else text


def _sendable_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "_"


def _sendable_call(part: ToolCallPart, call_id: str) -> ToolCallPart:
    arguments = part.args
    if isinstance(arguments, str) and arguments and not _is_json_object(arguments):
        arguments = {"INVALID_JSON": arguments}
    name = _sendable_name(part.tool_name)
    return replace(part, tool_name=name, args=arguments, tool_call_id=call_id)


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(from_json(text, allow_inf_nan=False), dict)
    except ValueError:
        return False

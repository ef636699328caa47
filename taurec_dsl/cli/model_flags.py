"""The flags of the agent's model and the user's."""

from pathlib import Path
from typing import Annotated, Any

import typer

from taurec_dsl.runs.models.options import ModelOptions


def _flag(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


_AGENTS, _USERS = "For the agent's model.", "For the user's model."
_FIELD = "A field for each of the {}'s requests. May be repeated."
_HEADER = "A header for the {}'s requests, which is never stored. May be repeated."
_TEMPLATE = "A Jinja2 template for the {}'s model."

AgentBaseUrl = Annotated[str | None, _flag("--agent-base-url", "URL", "The agent's model server.")]
Temperature = Annotated[float | None, _flag("--temperature", "T", _AGENTS)]
ReasoningEffort = Annotated[str | None, _flag("--reasoning-effort", "LEVEL", _AGENTS)]
AgentPrompt = Annotated[Path | None, _flag("--agent-prompt", "FILE", _TEMPLATE.format("agent"))]
MaxTokens = Annotated[int | None, _flag("--max-tokens", "N", "In each of the agent's replies.")]
AgentFields = Annotated[
    list[str] | None, _flag("--agent-option", "KEY=JSON", _FIELD.format("agent"))
]
AgentHeaders = Annotated[
    list[str] | None, _flag("--agent-header", "'NAME: VALUE'", _HEADER.format("agent"))
]
UserBaseUrl = Annotated[str | None, _flag("--user-base-url", "URL", "The user's model server.")]
UserTemperature = Annotated[float | None, _flag("--user-temperature", "T", _USERS)]
UserReasoningEffort = Annotated[str | None, _flag("--user-reasoning-effort", "LEVEL", _USERS)]
UserPrompt = Annotated[Path | None, _flag("--user-prompt", "FILE", _TEMPLATE.format("user"))]
UserMaxTokens = Annotated[int | None, _flag("--user-max-tokens", "N", _USERS)]
UserFields = Annotated[list[str] | None, _flag("--user-option", "KEY=JSON", _FIELD.format("user"))]
UserHeaders = Annotated[
    list[str] | None, _flag("--user-header", "'NAME: VALUE'", _HEADER.format("user"))
]
RequestTimeout = Annotated[
    float, _flag("--request-timeout", "SECONDS", "For each request to a model.")
]
Rate = Annotated[float | None, _flag("--rate", "PER_MINUTE", "The most requests to one server.")]


def model_options(
    role: str,
    plain: ModelOptions,
    prompt: Path | None,
    fields: list[str] | None,
    headers: list[str] | None,
) -> ModelOptions:
    if not (prompt or fields or headers):
        return plain
    from taurec_dsl.cli.request_flags import with_flags

    return with_flags(role, plain, prompt, fields or [], headers or [])

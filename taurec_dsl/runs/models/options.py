"""A model's options, and opening it as a player. Importing this needs no extra."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass

from taurec_dsl.core.errors import missing_extra
from taurec_dsl.runs.trial import AgentFactory, UserFactory


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """A model's settings. What is None is not sent, so the provider's default applies."""

    base_url: str | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    prompt: str | None = None
    """The text of a Jinja2 template that replaces the role's own."""
    request_timeout: float = 120.0
    """Seconds, for each attempt."""


def is_model_spec(spec: str) -> bool:
    """Whether `spec` has the form `provider/model`, as `ollama/qwen3:8b` has and `a/b.py:f` not."""
    return re.fullmatch(r"[A-Za-z][\w-]*/(?!.*\.py(:\w+)?$).*", spec) is not None


@asynccontextmanager
async def model_agent(spec: str, options: ModelOptions) -> AsyncIterator[AgentFactory]:
    """Open a model as the agent. It sends nothing yet; a wrong setting is a UsageError."""
    with _extra_needed(spec):
        from taurec_dsl.runs.models.agent import agent_factory
        from taurec_dsl.runs.models.client import ModelClient

        client = ModelClient("agent", spec, options)
    async with aclosing(client):
        yield agent_factory(client, options.prompt)


@asynccontextmanager
async def model_user(spec: str, options: ModelOptions) -> AsyncIterator[UserFactory]:
    """Open a model as the user's voice, as `model_agent` does for the agent."""
    with _extra_needed(spec):
        from taurec_dsl.runs.models.client import ModelClient
        from taurec_dsl.runs.models.user import user_factory

        client = ModelClient("user", spec, options)
    async with aclosing(client):
        yield user_factory(client, options.prompt)


def base_url_in_use(spec: str, options: ModelOptions) -> str | None:
    """The address that a run records, from the options or the provider's variable."""
    with _extra_needed(spec):
        from taurec_dsl.runs.models.providers import chosen_url

    return chosen_url(spec, options.base_url)


@contextmanager
def _extra_needed(spec: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        cause = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        raise missing_extra(f"`{spec}`", "llm", cause) from None

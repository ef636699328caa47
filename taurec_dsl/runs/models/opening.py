"""Opening a model as a player. Importing this needs no extra."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

from taurec_dsl.core.errors import missing_extra
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.trial import AgentFactory, UserFactory

if TYPE_CHECKING:
    from pydantic_ai.models import Model


@asynccontextmanager
async def model_agent(
    spec: str, options: ModelOptions, model: "Model | None" = None, processes: int = 1
) -> AsyncIterator[AgentFactory]:
    """Open a model as the agent. It sends nothing yet; a wrong setting is a UsageError."""
    with _extra_needed(spec):
        from taurec_dsl.runs.models.agent import agent_factory
        from taurec_dsl.runs.models.client import ModelClient

        client = ModelClient("agent", spec, options, model, processes)
    async with client:
        yield agent_factory(client, options.prompt)


@asynccontextmanager
async def model_user(
    spec: str, options: ModelOptions, processes: int = 1
) -> AsyncIterator[UserFactory]:
    """Open a model as the user's voice, as `model_agent` does for the agent."""
    with _extra_needed(spec):
        from taurec_dsl.runs.models.client import ModelClient
        from taurec_dsl.runs.models.user import user_factory

        client = ModelClient("user", spec, options, None, processes)
    async with client:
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

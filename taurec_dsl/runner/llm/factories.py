"""Players that are language models, for the length of a run. Importing this needs no extra."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager

from taurec_dsl.runner.extras import missing_extra
from taurec_dsl.runner.llm.options import ModelOptions
from taurec_dsl.runner.seat import AgentFactory, UserFactory


@asynccontextmanager
async def model_agent(spec: str, options: ModelOptions) -> AsyncIterator[AgentFactory]:
    """Sends nothing until a trial is played. Raises UsageError for what is missing or wrong."""
    with _extra_needed(spec):
        from taurec_dsl.runner.llm.agent import agent_factory
        from taurec_dsl.runner.llm.client import ModelClient

        client = ModelClient("agent", spec, options)
    async with aclosing(client):
        yield agent_factory(client, options.prompt)


@asynccontextmanager
async def model_user(spec: str, options: ModelOptions) -> AsyncIterator[UserFactory]:
    """Like `model_agent`, for the user that a model voices."""
    with _extra_needed(spec):
        from taurec_dsl.runner.llm.client import ModelClient
        from taurec_dsl.runner.llm.user import user_factory

        client = ModelClient("user", spec, options)
    async with aclosing(client):
        yield user_factory(client, options.prompt)


def base_url_in_use(spec: str, options: ModelOptions) -> str | None:
    """From the options or the provider's variable, for a run to record. It needs no key."""
    with _extra_needed(spec):
        from taurec_dsl.runner.llm.endpoints import chosen_url

    return chosen_url(spec, options.base_url)


@contextmanager
def _extra_needed(spec: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        cause = error.__cause__ if isinstance(error.__cause__, ImportError) else error
        raise missing_extra(f"`{spec}`", "llm", cause) from None

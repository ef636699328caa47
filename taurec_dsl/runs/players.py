"""What `--agent` and `--user` name."""

import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.suite import Suite
from taurec_dsl.env.user.simulator import RuleUser
from taurec_dsl.runs.agents import BUILT_IN_NAMES
from taurec_dsl.runs.agents.contract import PythonFactory
from taurec_dsl.runs.models.options import ModelOptions, is_model_spec
from taurec_dsl.runs.trial import AgentFactory, TrialRunner, UserFactory

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from taurec_dsl.runs.agents.session import SessionAgent

RULES = "rules"
_NEED_NO_TOOLS = ("abstain", "oracle")


@dataclass(frozen=True, slots=True)
class Players:
    """Who plays, in a form that can be sent to another machine."""

    agent: "str | PythonFactory | SessionAgent | Model" = "careful"
    user: str = RULES
    agent_options: ModelOptions = ModelOptions()  # noqa: RUF009 (it is frozen)
    user_options: ModelOptions = ModelOptions()  # noqa: RUF009
    no_tools: bool = False
    trial_timeout: float | None = None
    processes: int = 1
    """How many play at once, and so share a rate."""

    @property
    def model(self) -> "Model | None":
        """The agent, if it is a pydantic-ai model. Whoever has one has imported its class."""
        kind = getattr(sys.modules.get("pydantic_ai.models"), "Model", ())
        return cast("Model", self.agent) if isinstance(self.agent, kind) else None

    @property
    def agent_name(self) -> str:
        if isinstance(self.agent, str):
            return self.agent
        if self.model:
            return f"{self.model.system}/{self.model.model_name}"
        factory = self.agent.func if isinstance(self.agent, partial) else self.agent
        named = factory if hasattr(factory, "__qualname__") else type(factory)
        return f"{named.__module__}:{named.__qualname__}"

    @property
    def agent_is_model(self) -> bool:
        return is_model_spec(self.agent) if isinstance(self.agent, str) else bool(self.model)

    @property
    def agent_is_own_code(self) -> bool:
        return ":" in self.agent_name and not self.agent_is_model

    @property
    def uses_a_model(self) -> bool:
        return self.agent_is_model or is_model_spec(self.user)

    @asynccontextmanager
    async def open_runner(self, suite: Suite, seed: int) -> AsyncIterator[TrialRunner]:
        async with self._open_agent() as agent, self.open_user() as user:
            if self.no_tools:
                suite = replace(suite, world=suite.world.without_tools)
            limit = None
            if self.trial_timeout is not None:
                from taurec_dsl.runs.time_limit import TimeLimit

                limit = TimeLimit(self.trial_timeout, self.agent_is_model)
            yield TrialRunner(suite, seed, agent, user, limit)

    def open_user(self) -> AbstractAsyncContextManager[UserFactory]:
        if self.user == RULES:
            _refuse_options("user", self.user, self.user_options)
            return nullcontext(lambda context: RuleUser(context.world, context.task))
        if not is_model_spec(self.user):
            raise UsageError(f"there is no user `{self.user}`: give `{RULES}` or provider/model")
        from taurec_dsl.runs.models.opening import model_user

        return model_user(self.user, self.user_options, self.processes)

    def _open_agent(self) -> AbstractAsyncContextManager[AgentFactory]:
        name = self.agent_name
        if self.agent_is_model:
            from taurec_dsl.runs.models.opening import model_agent

            return model_agent(name, self.agent_options, self.model, self.processes)
        if not self.agent_is_own_code and name not in BUILT_IN_NAMES:
            raise UsageError(
                f"there is no agent `{name}`: give provider/model, package.module:name, or one "
                f"of {', '.join(BUILT_IN_NAMES)}{did_you_mean(name, BUILT_IN_NAMES)}"
            )
        _refuse_options("agent", name, self.agent_options)
        if not self.agent_is_own_code:
            if self.no_tools and name not in _NEED_NO_TOOLS:
                raise UsageError(
                    f"`{name}` finds items through the tools, so it cannot play without them; "
                    "give a model or your own agent"
                )
            from taurec_dsl.runs.agents.built_in import BUILT_IN_AGENTS

            return nullcontext(BUILT_IN_AGENTS[name])
        from taurec_dsl.runs.agents.python import PythonAgent

        own = self.own_agent()
        if not callable(own):
            return nullcontext(own.for_trial)
        return nullcontext(
            lambda trial, episode: PythonAgent(own, episode.briefing, trial.own_seconds)
        )

    def own_agent(self) -> "PythonFactory | SessionAgent":
        from taurec_dsl.runs.agents.python import checked_factory, load_factory

        own = self.agent
        return load_factory(own) if isinstance(own, str) else checked_factory(own, self.agent_name)


def _refuse_options(role: str, name: str, options: ModelOptions) -> None:
    """Refuse options that a player would ignore, since they would misdescribe the run."""
    for option in (field.name for field in fields(options)):
        if option not in ("request_timeout", "rate") and getattr(options, option) is not None:
            raise UsageError(
                f"the {role}'s {option.replace('_', ' ')} is set, but the {role} `{name}` is not "
                "a model (provider/model)"
            )

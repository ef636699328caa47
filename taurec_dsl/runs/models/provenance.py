"""What a run records of its models: their options, and their servers' addresses."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from taurec_dsl.runs.models.opening import base_url_in_use
from taurec_dsl.runs.models.options import ModelOptions, is_model_spec
from taurec_dsl.runs.players import Players
from taurec_dsl.runs.redaction import public_address, without_secrets
from taurec_dsl.runs.store import Settings

if TYPE_CHECKING:
    from pydantic_ai.models import Model


def with_models(settings: Settings, players: Players, is_played_here: bool) -> Settings:
    return replace(
        settings,
        agent_options=_stored(players.agent_options, players.model),
        user_options=_stored(players.user_options, None),
        origins=_origins(players) if is_played_here else {},
    )


def _origins(players: Players) -> dict[str, str]:
    origins = {}
    for role, spec, options in (
        ("agent", players.agent, players.agent_options),
        ("user", players.user, players.user_options),
    ):
        if (
            isinstance(spec, str)
            and is_model_spec(spec)
            and (url := base_url_in_use(spec, options))
        ):
            origins[role] = public_address(url)
    if players.model and players.model.base_url:
        origins["agent"] = public_address(players.model.base_url)
    return origins


def _stored(options: ModelOptions, model: "Model | None") -> dict[str, Any]:
    """The options that decide what a model answers, as a run stores them."""
    settings = dict((model and model.settings) or {})
    for name in ("extra_headers", "timeout"):
        settings.pop(name, None)
    fields = {"extra_body": {**(options.extra_body or {})}, "model_settings": settings}
    plain = to_jsonable_python(fields, fallback=lambda value: type(value).__name__)
    names = ("temperature", "reasoning_effort", "prompt", "max_tokens")
    stored = {name: value for name in names if (value := getattr(options, name)) is not None}
    return stored | {name: without_secrets(value) for name, value in plain.items() if value}

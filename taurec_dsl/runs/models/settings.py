"""From a model's options to its requests' settings. One that is asked for is sent or refused."""

import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, cast

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.text import printable
from taurec_dsl.english.prose import join_words
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.models.providers import Api
from taurec_dsl.runs.models.quirks import shows

REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_LAST_VERSION_WITH_TEMPERATURE = "2023-06-01"
_MOST_UNSTREAMED_TOKENS = 21_333
_LEAST_MAXIMUM_OF_A_NEW_CLAUDE = 64_000
_FIELDS_OF_THE_RUNNER = (
    *("model", "messages", "input", "contents", "tools", "stream"),
    *("system", "instructions", "systemInstruction"),
)
# At any depth, and in every provider's spelling.
_FIELDS_OF_AN_OPTION = {
    "temperature": "temperature",
    "reasoning_effort": "(reasoning_)?effort|thinking(_?level)?|thinking_budget|thinkingbudget",
    "max_tokens": "max_?(completion_|output_?)?tokens",
}
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def check_options(options: ModelOptions) -> None:
    if options.reasoning_effort not in (None, *REASONING_EFFORTS):
        raise UsageError(
            f"the reasoning effort must be {join_words(REASONING_EFFORTS, 'or')}, "
            f"not `{printable(str(options.reasoning_effort))}`"
        )
    if options.temperature is not None and not 0 <= options.temperature < math.inf:
        raise UsageError(f"the temperature must be 0 or more, not {options.temperature}")
    for what, number in (("request timeout", options.request_timeout), ("rate", options.rate)):
        if number is not None and not 0 < number < math.inf:
            raise UsageError(f"the {what} must be finite and above 0, not {number}")
    if (most := options.max_tokens) is not None and (type(most) is not int or most < 1):
        raise UsageError(f"the output limit must be a whole number of tokens, not {most!r}")
    _check_fields(options)
    _check_headers(options.headers or {})


def _check_fields(options: ModelOptions) -> None:
    try:
        fields = json.loads(json.dumps({**(options.extra_body or {})}, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the extra request fields must be a JSON object: {error}") from None
    for name in fields.keys() & _FIELDS_OF_THE_RUNNER:
        raise UsageError(f"the request field `{name}` is taurec's own, and cannot be an option")
    for option, spellings in _FIELDS_OF_AN_OPTION.items():
        twice = [name for name in _names(fields) if re.fullmatch(spellings, name, re.IGNORECASE)]
        if twice and getattr(options, option) is not None:
            raise UsageError(
                f"the request field `{twice[0]}` would override the {option.replace('_', ' ')} "
                "that is set: give only one"
            )


def _names(fields: object) -> Iterator[str]:
    for name, value in fields.items() if isinstance(fields, dict) else ():
        yield from (name, *_names(value))


def _check_headers(headers: Mapping[str, str]) -> None:
    """A faulty header is named by its number, as any part of it may be the key."""
    if not isinstance(headers, Mapping):
        raise UsageError("the headers must be a dict of names and values")
    for number, (name, value) in enumerate(headers.items(), 1):
        is_text = isinstance(name, str) and isinstance(value, str) and value == value.strip()
        if not (is_text and _HEADER_NAME.fullmatch(name) and re.fullmatch("[ -~]+", value)):
            raise UsageError(
                f"header {number} needs a name without spaces, and one line of ASCII as its value"
            )


def model_settings(
    spec: str, api: Api | None, model: Model, options: ModelOptions, *, converses: bool
) -> ModelSettings:
    """The settings to send. `api` is None for a model that the caller has built."""
    settings: dict[str, Any] = {} if api else {"max_retries": 0}
    if api == "deepseek":
        settings |= _deepseek(spec, model, options)
    elif options.reasoning_effort:
        settings |= _reasoning(spec, api, model, options.reasoning_effort)
    if api in ("anthropic", "openrouter"):
        # Writing to the cache costs extra, so what is sent only once is kept out of it.
        settings["cache"] = True if converses else {"messages": False}
    if most := options.max_tokens or (api == "anthropic" and _output_limit(model, options)):
        settings["max_tokens"] = most
    if options.temperature is not None:
        settings |= _temperature(spec, api, model, options.temperature, settings)
    return cast(ModelSettings, settings)


def is_streamed(api: Api | None, settings: ModelSettings) -> bool:
    return api == "anthropic" and settings["max_tokens"] > _MOST_UNSTREAMED_TOKENS


def _output_limit(model: Model, options: ModelOptions) -> int:
    """The limit that Anthropic's API demands: the model's maximum, where that is known."""
    profile: Mapping[str, Any] = model.profile
    is_old = profile.get("anthropic_rejects_max_tokens_beyond_context_window")
    is_new_claude = model.model_name.startswith("claude") and not is_old
    guess = _LEAST_MAXIMUM_OF_A_NEW_CLAUDE if is_new_claude or options.reasoning_effort else 16_384
    return profile.get("anthropic_max_output_tokens") or guess


def _temperature(
    spec: str, api: Api | None, model: Model, temperature: float, others: dict[str, Any]
) -> dict[str, Any]:
    """The settings that send a temperature, even where the library would leave it out."""
    settings: dict[str, Any] = {"temperature": temperature}
    if any(kind.__module__.startswith("pydantic_ai.models.openai") for kind in type(model).__mro__):
        fields = others.get("extra_body") or (model.settings or {}).get("extra_body") or {}
        return {"extra_body": cast(dict[str, Any], fields) | settings}
    if api == "anthropic":
        settings["extra_headers"] = {"anthropic-version": _LAST_VERSION_WITH_TEMPERATURE}
    with warnings.catch_warnings(action="ignore"):
        asked = cast(ModelSettings, others | settings)
        sent, _ = model.prepare_request(asked, ModelRequestParameters())
    is_ignored = model.profile.get("google_ignores_sampling_params")
    if is_ignored or "temperature" not in (sent or {}):
        when = " with a reasoning effort" if "thinking" in others and not is_ignored else ""
        raise UsageError(f"`{spec}` takes no temperature{when}: leave the option out")
    return settings


def _reasoning(spec: str, api: Api | None, model: Model, effort: str) -> dict[str, Any]:
    if api in ("chat", "responses"):
        return {"openai_reasoning_effort": effort}
    if api == "openrouter":
        return {"openrouter_reasoning": {"effort": effort}}
    if not (model.profile.get("supports_thinking") or model.profile.get("thinking_always_enabled")):
        raise UsageError(
            f"`{spec}` is not known to take a reasoning effort: leave the option out, "
            "or upgrade pydantic-ai-slim if the model is new"
        )
    # The library would send nothing to a model that always thinks, which then thinks its usual.
    least = "minimal" if model.profile.get("thinking_always_enabled") else False
    return {"thinking": least if effort == "none" else effort}


def _deepseek(spec: str, model: Model, options: ModelOptions) -> dict[str, Any]:
    effort, fields = options.reasoning_effort, dict(options.extra_body or {})
    if effort == "none" and model.profile.get("thinking_always_enabled"):
        raise UsageError(f"`{spec}` always thinks, so its reasoning effort cannot be `none`")
    sent: dict[str, Any] = {}
    if effort == "none":
        sent = {"thinking": {"type": "disabled"}}
    elif effort:
        sent = {"thinking": {"type": "enabled"}, "reasoning_effort": effort}
    by_default = {"type": "disabled" if model.model_name == "deepseek-chat" else "enabled"}
    thinks = (sent | fields).get("thinking", by_default) != {"type": "disabled"}
    asked = [*fields, *["temperature"] * (options.temperature is not None)]
    for name in asked if thinks else ():
        if shows("ignored_while_thinking", name):
            raise UsageError(
                f"`{spec}` ignores a {name} while it thinks: leave the option out, or set the "
                "reasoning effort to `none`"
            )
    return {"extra_body": sent}

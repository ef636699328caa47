"""The providers: from `provider/model` to an address, a key and a pydantic-ai model.

No SDK keeps its own retries or time limits. Each is imported only when it is used, because that
takes about a second.
"""

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast
from urllib.parse import urlsplit

import httpx2
from dotenv import dotenv_values
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.text import printable
from taurec_dsl.english.prose import join_words
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.redaction import redact

if TYPE_CHECKING:
    from openai import AsyncOpenAI


Api: TypeAlias = Literal["chat", "responses", "anthropic", "gemini", "deepseek", "openrouter"]

# Shorter keys are placeholders such as "x", and hiding one would garble a message.
_SHORTEST_KEY = 6

REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_NO_KEY = "not-set"
_LAST_VERSION_WITH_TEMPERATURE = "2023-06-01"
# With tags that never occur, `<think>` stays in the text and so goes back exactly as it came.
_KEEP_THINK_TAGS: Any = {"thinking_tags": ("<\0>", "</\0>")}


@dataclass(frozen=True, slots=True)
class Provider:
    api: Api
    url: str
    prefixes: tuple[str, ...]
    """The prefixes of its variables: `PREFIX_API_KEY` and `PREFIX_BASE_URL`."""
    price_list: str | None = None
    """Its id in genai-prices; None for a server of one's own, which needs no key either."""


PROVIDERS = {
    "openai": Provider("responses", "https://api.openai.com/v1", ("OPENAI",), "openai"),
    "openai-responses": Provider("responses", "https://api.openai.com/v1", ("OPENAI",), "openai"),
    "anthropic": Provider("anthropic", "https://api.anthropic.com", ("ANTHROPIC",), "anthropic"),
    "gemini": Provider(
        "gemini", "https://generativelanguage.googleapis.com", ("GEMINI", "GOOGLE"), "google"
    ),
    "deepseek": Provider("deepseek", "https://api.deepseek.com", ("DEEPSEEK",), "deepseek"),
    "openrouter": Provider(
        "openrouter", "https://openrouter.ai/api/v1", ("OPENROUTER",), "openrouter"
    ),
    "ollama": Provider("chat", "http://localhost:11434/v1", ("OLLAMA",)),
    "vllm": Provider("chat", "http://localhost:8000/v1", ("VLLM",)),
    "llamacpp": Provider("chat", "http://localhost:8080/v1", ("LLAMACPP",)),
}
_OTHER_NAMES = {"google": "gemini"}


@dataclass(frozen=True, slots=True)
class Endpoint:
    spec: str
    model: str
    api: Api
    price_list: str | None
    key_variable: str
    url: str = field(repr=False)
    key: str | None = field(repr=False)

    def redact(self, text: str) -> str:
        """The text without the key, which servers quote back and `.env` may alone hold."""
        if self.key and len(self.key) >= _SHORTEST_KEY:
            text = text.replace(self.key, "***")
        return redact(text, [self.url])


def chosen_url(spec: str, base_url: str | None) -> str | None:
    """The base URL in the option, else in the variable; None for the provider's own."""
    provider = PROVIDERS[_split_spec(spec)[0]]
    source, url = ("the base URL", base_url) if base_url else _setting(provider, "BASE_URL")
    if url:
        _check_url(url, source)
    return url


def find_endpoint(spec: str, base_url: str | None) -> Endpoint:
    name, model = _split_spec(spec)
    provider, url = PROVIDERS[name], chosen_url(spec, base_url)
    api = "chat" if name == "openai" and url else provider.api
    key_variable, key = _setting(provider, "API_KEY")
    if key is None and provider.price_list and not url:
        raise UsageError(
            f"`{spec}` needs a key: set {key_variable} in the environment, "
            "or in a file `.env` in this folder"
        )
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{key_variable} has a character that no key has: paste the key again")
    return Endpoint(spec, model, api, provider.price_list, key_variable, url or provider.url, key)


def _split_spec(spec: str) -> tuple[str, str]:
    given, _, model = spec.partition("/")
    name = _OTHER_NAMES.get(given.lower(), given.lower())
    if name not in PROVIDERS:
        raise UsageError(
            f"there is no provider `{printable(given)}`: use {join_words(PROVIDERS, 'or')}, or "
            f"openai/NAME with a compatible server's base URL{did_you_mean(name, PROVIDERS)}"
        )
    if not model.strip():
        raise UsageError(f"`{printable(spec)}` names no model: write {name}/MODEL")
    return name, model


def _setting(provider: Provider, suffix: str) -> tuple[str, str | None]:
    """A variable's name and value."""
    names, variables = [f"{prefix}_{suffix}" for prefix in provider.prefixes], _variables()
    values = ((name, (variables.get(name) or "").strip()) for name in names)
    return next((found for found in values if found[1]), (names[0], None))


def _variables() -> dict[str, str | None]:
    """The environment, over what `.env` says. The environment itself is left as it is."""
    try:
        from_file = dotenv_values(Path(".env"), encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "save it as UTF-8"
        raise UsageError(f"cannot read `.env` in this folder: {cause}") from None
    return {**from_file, **os.environ}


def _check_url(url: str, source: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url or "?" in url:
        raise UsageError(f"{source} must look like http://localhost:8000/v1, with no query")


def http_client(request_timeout: float) -> httpx2.AsyncClient:
    """An HTTP client that leaves the limits to the run's concurrency and the caller's clock."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    try:
        # Gemini's SDK takes its own limit from here, which must not be the first to run out.
        return httpx2.AsyncClient(timeout=request_timeout + 60, limits=limits)
    except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
        cause = printable(redact(str(error)))
        raise UsageError(f"check the proxy and certificate variables: {cause}") from None


def build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    return _BUILDERS[endpoint.api](endpoint, http)


def model_settings(
    endpoint: Endpoint, model: Model, options: ModelOptions, *, converses: bool
) -> ModelSettings:
    """The settings to send. One that was asked for is sent or refused, never dropped."""
    settings: dict[str, Any] = {}
    if options.reasoning_effort:
        settings |= _reasoning(endpoint, model, options.reasoning_effort)
    if endpoint.api in ("anthropic", "openrouter"):
        # Writing to the cache costs extra, so what is sent only once is kept out of it.
        settings["cache"] = True if converses else {"messages": False}
    if endpoint.api == "anthropic":
        # This API demands a limit, and counts reasoning towards it.
        settings["max_tokens"] = 64_000 if options.reasoning_effort else 16_384
    if options.temperature is not None:
        settings |= _temperature(endpoint, model, options.temperature, settings)
    return cast(ModelSettings, settings)


def check_options(options: ModelOptions) -> None:
    if options.reasoning_effort not in (None, *REASONING_EFFORTS):
        raise UsageError(
            f"the reasoning effort must be {join_words(REASONING_EFFORTS, 'or')}, "
            f"not `{printable(str(options.reasoning_effort))}`"
        )
    if options.temperature is not None and not 0 <= options.temperature < math.inf:
        raise UsageError(f"the temperature must be 0 or more, not {options.temperature}")
    if not 0 < options.request_timeout < math.inf:
        raise UsageError(
            f"the request timeout must be finite and above 0, not {options.request_timeout}"
        )


def _temperature(
    endpoint: Endpoint, model: Model, temperature: float, others: dict[str, Any]
) -> dict[str, Any]:
    """The settings that send a temperature, even where the library would leave it out."""
    settings: dict[str, Any] = {"temperature": temperature}
    if endpoint.api not in ("anthropic", "gemini"):
        return {"extra_body": settings}
    if endpoint.api == "anthropic":
        settings["extra_headers"] = {"anthropic-version": _LAST_VERSION_WITH_TEMPERATURE}
    with warnings.catch_warnings(action="ignore"):
        asked = cast(ModelSettings, others | settings)
        sent, _ = model.prepare_request(asked, ModelRequestParameters())
    if "temperature" not in (sent or {}):
        when = " with a reasoning effort" if "thinking" in others else ""
        raise UsageError(f"`{endpoint.spec}` takes no temperature{when}: leave the option out")
    return settings


def _reasoning(endpoint: Endpoint, model: Model, effort: str) -> dict[str, Any]:
    if endpoint.api in ("chat", "responses"):
        return {"openai_reasoning_effort": effort}
    if endpoint.api == "openrouter":
        return {"openrouter_reasoning": {"effort": effort}}
    if not (model.profile.get("supports_thinking") or model.profile.get("thinking_always_enabled")):
        raise UsageError(
            f"`{endpoint.spec}` is not known to take a reasoning effort: leave the option out, "
            "or upgrade pydantic-ai-slim if the model is new"
        )
    return {"thinking": False if effort == "none" else effort}


def _openai_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from taurec_dsl.runs.models.chat_client import ChatClient

    key = endpoint.key or _NO_KEY
    return ChatClient(
        base_url=endpoint.url, api_key=key, http_client=http, timeout=None, max_retries=0
    )


def _chat(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # A server may call a model anything, so nothing is inferred from the name.
    provider = OpenAICompatibleProvider(
        "compatible",
        openai_client=_openai_client(endpoint, http),
        profile=lambda _name: _KEEP_THINK_TAGS,
    )
    return OpenAIChatModel(endpoint.model, provider=provider)


def _deepseek(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.deepseek import DeepSeekChatModel
    from pydantic_ai.providers.deepseek import DeepSeekProvider

    provider = DeepSeekProvider(openai_client=_openai_client(endpoint, http))
    return DeepSeekChatModel(endpoint.model, provider=provider, profile=_KEEP_THINK_TAGS)


def _openrouter(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    if "/" not in endpoint.model:
        raise UsageError(f"`{endpoint.spec}` lacks a part: write openrouter/MAKER/MODEL")
    provider = OpenRouterProvider(openai_client=_openai_client(endpoint, http))
    return OpenRouterModel(endpoint.model, provider=provider, profile=_KEEP_THINK_TAGS)


def _responses(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=_openai_client(endpoint, http))
    return OpenAIResponsesModel(endpoint.model, provider=provider)


def _anthropic(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        base_url=endpoint.url,
        api_key=endpoint.key or _NO_KEY,
        http_client=http,
        timeout=None,
        max_retries=0,
    )
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client))


def _gemini(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    key = endpoint.key or _NO_KEY
    provider = GoogleProvider(api_key=key, base_url=endpoint.url, http_client=http)
    return GoogleModel(endpoint.model, provider=provider)


_BUILDERS: dict[Api, Callable[[Endpoint, httpx2.AsyncClient], Model]] = {
    "chat": _chat,
    "deepseek": _deepseek,
    "openrouter": _openrouter,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}

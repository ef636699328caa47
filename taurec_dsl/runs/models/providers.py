"""The providers: from `provider/model` to an address, a key and a pydantic-ai model.

No SDK keeps its own retries or time limits. Each is imported only when it is used, because that
takes about a second.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias
from urllib.parse import urlsplit

import httpx2
from dotenv import dotenv_values
from pydantic_ai.models import Model

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.text import printable
from taurec_dsl.english.prose import join_words
from taurec_dsl.runs.models.quirks import shows

if TYPE_CHECKING:
    from openai import AsyncOpenAI


Api: TypeAlias = Literal["chat", "responses", "anthropic", "gemini", "deepseek", "openrouter"]

_PATH_OF_A_REQUEST = re.compile(r"/(chat/completions|responses)/?$")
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
    provider: str
    model: str
    api: Api
    price_list: str | None
    key_variable: str
    url: str = field(repr=False)
    query: str = field(repr=False)
    key: str | None = field(repr=False)

    @property
    def sent_key(self) -> str:
        return self.key or "not-set"

    @property
    def is_azure(self) -> bool:
        return "api-version=" in self.query or shows("azure_host", urlsplit(self.url).hostname)

    @property
    def borrows_openai_sdk(self) -> bool:
        return self.api in ("chat", "deepseek", "openrouter") and self.provider != "openai"


def chosen_url(spec: str, base_url: str | None) -> str | None:
    """The base URL in the option, else in the variable; None for the provider's own."""
    provider = PROVIDERS[_split_spec(spec)[0]]
    source, url = ("the base URL", base_url) if base_url else _setting(provider, "BASE_URL")
    if url:
        _check_url(url, source)
    return url


def find_endpoint(spec: str, base_url: str | None) -> Endpoint:
    name, model = _split_spec(spec)
    provider, chosen = PROVIDERS[name], chosen_url(spec, base_url)
    url, _, query = (chosen or provider.url).partition("?")
    api = _openai_api(url, model) if name == "openai" and chosen else provider.api
    key_variable, key = _setting(provider, "API_KEY")
    if key is None and provider.price_list and not chosen:
        raise UsageError(
            f"`{spec}` needs a key: set {key_variable} in the environment, "
            "or in a file `.env` in this folder"
        )
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{key_variable} has a character that no key has: paste the key again")
    url = _PATH_OF_A_REQUEST.sub("", url)
    return Endpoint(name, model, api, provider.price_list, key_variable, url, query, key)


def _openai_api(url: str, model: str) -> Api:
    """The API behind a base URL. Azure's portal shows a request's whole URL, which names it."""
    if named := _PATH_OF_A_REQUEST.search(url):
        return "responses" if named[1] == "responses" else "chat"
    host = urlsplit(url).hostname
    at_azure = shows("azure_host", host) and "/deployments/" not in url
    is_openais = shows("openai_host", host) or (at_azure and shows("openai_model", model))
    return "responses" if is_openais else "chat"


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
    if not usable or not url.isprintable() or " " in url or "#" in url:
        raise UsageError(f"{source} must look like http://localhost:8000/v1")


def build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    return _BUILDERS[endpoint.api](endpoint, http)


def _openai_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from taurec_dsl.runs.models.chat_client import ChatClient

    key = endpoint.sent_key
    return ChatClient(
        base_url=endpoint.url, api_key=key, http_client=http, timeout=None, max_retries=0
    )


def _chat(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    from taurec_dsl.runs.models.chat_client import ChatModel

    is_openais = endpoint.is_azure or shows("openai_model", endpoint.model)
    profile: Any = {**_KEEP_THINK_TAGS, "openai_chat_supports_max_completion_tokens": is_openais}
    # A server may call a model anything, so nothing more is inferred from the name.
    provider = OpenAICompatibleProvider(
        "compatible",
        openai_client=_openai_client(endpoint, http),
        profile=lambda _name: profile,
    )
    return ChatModel(endpoint.model, provider=provider)


def _deepseek(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.deepseek import DeepSeekChatModel
    from pydantic_ai.providers.deepseek import DeepSeekProvider

    provider = DeepSeekProvider(openai_client=_openai_client(endpoint, http))
    return DeepSeekChatModel(endpoint.model, provider=provider, profile=_KEEP_THINK_TAGS)


def _openrouter(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    if "/" not in endpoint.model:
        raise UsageError(
            f"`openrouter/{endpoint.model}` lacks a part: write openrouter/MAKER/MODEL"
        )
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
        api_key=endpoint.sent_key,
        http_client=http,
        timeout=None,
        max_retries=0,
    )
    return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client))


def _gemini(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=endpoint.sent_key, base_url=endpoint.url, http_client=http)
    return GoogleModel(endpoint.model, provider=provider)


_BUILDERS: dict[Api, Callable[[Endpoint, httpx2.AsyncClient], Model]] = {
    "chat": _chat,
    "deepseek": _deepseek,
    "openrouter": _openrouter,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}

"""From `provider/model` to an address, a key and the API that is spoken there."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from dotenv import dotenv_values

from taurec_dsl.model.errors import UsageError
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.text import join_words, printable
from taurec_dsl.runner.redaction import redact

Api: TypeAlias = Literal["chat", "responses", "anthropic", "gemini", "deepseek", "openrouter"]

# Shorter keys are placeholders such as "x", and hiding one would garble a message.
_SHORTEST_KEY = 6


@dataclass(frozen=True, slots=True)
class Provider:
    api: Api
    url: str
    prefixes: tuple[str, ...]
    """Of its variables: `PREFIX_API_KEY` and `PREFIX_BASE_URL`."""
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
        """Servers quote a wrong key back, and one from `.env` is not in the environment."""
        if self.key and len(self.key) >= _SHORTEST_KEY:
            text = text.replace(self.key, "***")
        return redact(text, [self.url])


def chosen_url(spec: str, base_url: str | None) -> str | None:
    """The option's, else the variable's; None where the provider's own applies."""
    provider = PROVIDERS[_split(spec)[0]]
    source, url = ("the base URL", base_url) if base_url else _setting(provider, "BASE_URL")
    if url:
        _check_url(url, source)
    return url


def find_endpoint(spec: str, base_url: str | None) -> Endpoint:
    name, model = _split(spec)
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


def _split(spec: str) -> tuple[str, str]:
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

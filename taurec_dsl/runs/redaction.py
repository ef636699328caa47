"""Keeping keys and tokens out of what is stored and shown."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from taurec_dsl.core.text import printable
from taurec_dsl.runs.models.options import ModelOptions

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
# Narrower, because requests have harmless fields such as `eos_token` and `prompt_cache_key`.
_SECRET_FIELD = re.compile(
    r"(?<!cache_)key$|(?<![eb]os_)(?<!pad_)(?<!stop_)token$|auth(?!ors?$)|bearer|jwt|secret|passw"
    r"|credential|headers",
    re.IGNORECASE,
)
_URL = re.compile(r"(\w+://)?(?:([^/\s]*)@)?([^/?#]*)(.*)", re.DOTALL)
_SECRET_SHAPES = re.compile(
    r"(?<=://)[^/\s]+(?=@)"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&\s'\"]+"
    r"|\b(?:sk-|AIza)[\w-]{12,}",
    re.IGNORECASE,
)
_URL_IN_TEXT = re.compile(r"(https?://[^/\s]+)(/\S*)")
_LONG_SEGMENT = re.compile(r"[\w-]{20,}")
# Shorter ones are placeholders or plain words, and hiding those would garble a message.
_SHORTEST_KEY, _SHORTEST_GUESS = 6, 8
_LONGEST_ERROR = 2000
_MASK = "***"


def public_address(url: str) -> str:
    """A URL's scheme, host and port alone: gateways put keys in every other part."""
    scheme, _, host, _ = _parts(url)
    return printable(scheme + host)


def secrets_of(options: ModelOptions, key: str | None = None) -> set[str]:
    """Whatever in a model's options may be a key, which a server may quote back."""
    _, credentials, _, rest = _parts(options.base_url or "")
    rest = re.sub(r"/deployments/|api-version=[^&]*", "/", rest)
    pieces = [*credentials.split(":"), *re.split(r"[/?&=#]", rest)]
    guesses = {piece for piece in (*pieces, *map(unquote, pieces)) if len(piece) >= _SHORTEST_GUESS}
    given = [key or "", *_texts(options.headers, True), *_texts(options.extra_body, False)]
    return guesses | _keys_in(given)


def _keys_in(values: Iterable[str]) -> set[str]:
    """Each value, and its last word: a server quotes a token without its `Bearer`."""
    found = {part for value in values for part in (value, value.rpartition(" ")[2])}
    return {key for key in found if len(key) >= _SHORTEST_KEY}


def _texts(value: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _texts(inner, is_secret or bool(_SECRET_FIELD.search(str(name))))
    elif isinstance(value, list | tuple):
        yield from (text for inner in value for text in _texts(inner, is_secret))
    elif is_secret and isinstance(value, str):
        yield value


def without_secrets(value: Any) -> Any:
    """A request's fields, fit to be stored."""
    if isinstance(value, dict):
        return {
            name: _MASK if _SECRET_FIELD.search(name) else without_secrets(inner)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return list(map(without_secrets, value))
    return redact(value, most=len(value) + 1) if isinstance(value, str) else value


def redact(error: str, known: Iterable[str] = (), most: int = _LONGEST_ERROR) -> str:
    """An error's text, fit to be stored: without secrets, not endless, and valid UTF-8."""
    secrets = set(known)
    for name, value in os.environ.items():
        if name.endswith("_CUSTOM_HEADERS"):
            secrets |= _keys_in(line.partition(":")[2].strip() for line in value.splitlines())
        elif len(value) >= _SHORTEST_GUESS and _SECRET_NAME.search(name):
            secrets.add(value)
    for secret in sorted(secrets, key=len, reverse=True):
        error = error.replace(secret, _MASK)
    error = _SECRET_SHAPES.sub(_MASK, error[: 2 * most])
    error = _URL_IN_TEXT.sub(lambda url: url[1] + _LONG_SEGMENT.sub(_MASK, url[2]), error)
    if len(error) > most:
        error = error[:most] + "…"
    return error.encode(errors="replace").decode()


def _parts(url: str) -> tuple[str, ...]:
    match = _URL.fullmatch(url)
    assert match, "every part is optional"
    return match.groups("")

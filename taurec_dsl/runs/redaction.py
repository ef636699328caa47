"""Keeping keys and tokens out of what is stored and shown."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from taurec_dsl.core.text import printable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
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
_SHORTEST_SECRET = 8
_LONGEST_ERROR = 2000
_MASK = "***"


def public_address(url: str) -> str:
    """A URL's scheme, host and port alone: gateways put keys in every other part."""
    scheme, _, host, _ = _parts(url)
    return printable(scheme + host)


def redact(error: str, urls: Iterable[str | None] = ()) -> str:
    """An error's text, fit to be stored: without secrets, not endless, and valid UTF-8."""
    secrets = {value for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for url in filter(None, urls):
        _, credentials, _, rest = _parts(url)
        pieces = [*credentials.split(":"), *re.split(r"[/?&=#]", rest)]
        secrets.update(pieces, map(unquote, pieces))
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            error = error.replace(secret, _MASK)
    error = _SECRET_SHAPES.sub(_MASK, error[: 2 * _LONGEST_ERROR])
    error = _URL_IN_TEXT.sub(lambda url: url[1] + _LONG_SEGMENT.sub(_MASK, url[2]), error)
    if len(error) > _LONGEST_ERROR:
        error = error[:_LONGEST_ERROR] + "…"
    return error.encode(errors="replace").decode()


def _parts(url: str) -> tuple[str, ...]:
    match = _URL.fullmatch(url)
    assert match, "every part is optional"
    return match.groups("")

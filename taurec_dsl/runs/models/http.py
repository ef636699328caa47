"""The HTTP client under every SDK, which has the last word on what a request holds."""

import json
import logging
from collections.abc import Mapping
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any

import httpx2

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.text import printable
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.models.providers import Endpoint
from taurec_dsl.runs.redaction import public_address, redact

MAX_REPLY_BYTES = 32_000_000
"""After unpacking. That is 250 bytes for each of 128,000 tokens, which a stream may need."""
_is_ours = ContextVar("is_ours", default=False)


class ReplyTooLarge(Exception):
    def __str__(self) -> str:
        return f"the limit is {MAX_REPLY_BYTES // 1_000_000} MB"


class HttpClient(httpx2.AsyncClient):
    """Adds the options here because not every SDK takes them, and so that none can log them."""

    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        try:
            # Gemini's SDK takes its own limit from here, which must not be the first to run out.
            super().__init__(timeout=options.request_timeout + 60, limits=limits)
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            cause = printable(redact(str(error)))
            raise UsageError(f"check the proxy and certificate variables: {cause}") from None
        self._endpoint = endpoint
        self._options = options
        self._query = httpx2.QueryParams(endpoint.query)
        logging.getLogger("httpx2").addFilter(_log_hosts_alone)

    async def send(self, request: httpx2.Request, **settings: Any) -> httpx2.Response:
        content = request.content
        if extra := self._options.extra_body:
            content = json.dumps(_merged(json.loads(content), extra)).encode()
        url = request.url.copy_merge_params(self._query) if self._query else request.url
        ours = httpx2.Request(
            request.method,
            url,
            headers=self._headers_for(request),
            content=content,
            extensions=request.extensions,
        )
        # A redirect would take the headers to a server that was never named.
        settings["follow_redirects"] = False
        settings["stream"] = True
        mark = _is_ours.set(True)
        try:
            sent = await super().send(ours, **settings)
        finally:
            _is_ours.reset(mark)
        return await _read_whole(sent)

    def _headers_for(self, request: httpx2.Request) -> httpx2.Headers:
        endpoint, headers = self._endpoint, request.headers.copy()
        headers.pop("content-length", None)
        if endpoint.borrows_openai_sdk:
            json_only = dict.fromkeys(("accept", "content-type"), "application/json")
            key = f"Bearer {endpoint.sent_key}"
            headers = httpx2.Headers({**json_only, "authorization": key, "user-agent": "taurec"})
        if endpoint.is_azure and endpoint.key:
            headers["api-key"] = endpoint.key
        elif endpoint.is_azure and endpoint.sent_key in headers.get("authorization", ""):
            del headers["authorization"]  # Beside a header with the real key, it would be refused.
        headers.update(self._options.headers)
        return headers


async def _read_whole(response: httpx2.Response) -> httpx2.Response:
    """The response with its body unpacked. A stream is read too, as its parser has no limit."""
    body = bytearray()
    async with aclosing(response), aclosing(response.aiter_bytes()) as parts:
        async for part in parts:
            body += part
            if len(body) > MAX_REPLY_BYTES:
                raise ReplyTooLarge
    packing = (b"content-encoding", b"content-length")
    return httpx2.Response(
        response.status_code,
        headers=[pair for pair in response.headers.raw if pair[0].lower() not in packing],
        content=bytes(body),
        request=response.request,
    )


def _merged(body: Any, extra: Any) -> Any:
    if not (isinstance(body, dict) and isinstance(extra, Mapping)):
        return extra
    return body | {key: _merged(body.get(key), value) for key, value in extra.items()}


def _log_hosts_alone(record: logging.LogRecord) -> bool:
    """The library logs each URL, in whose other parts a gateway may want its key."""
    if isinstance(record.args, tuple) and _is_ours.get():
        record.args = tuple(
            public_address(str(part)) if isinstance(part, httpx2.URL) else part
            for part in record.args
        )
    return True

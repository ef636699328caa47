"""What a failed request means. The status code decides; the body only tells kinds of 400 apart."""

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

Kind: TypeAlias = Literal[
    "passing",
    "over_quota",
    "out_of_credit",
    "wrong_key",
    "not_found",
    "context_full",
    "filtered",
    "garbled_call",
    "rejected",
]

_PASSING_STATUSES = (408, 409, 425, 429)
_KIND_OF_STATUS: dict[int, Kind] = {
    401: "wrong_key",
    402: "out_of_credit",
    403: "wrong_key",
    404: "not_found",
}
_KIND_OF_CODE: dict[str, Kind] = {
    "content_filter": "filtered",
    "content_policy_violation": "filtered",
    "invalid_prompt": "filtered",
    "exceed_context_size_error": "context_full",
    "context_length_exceeded": "context_full",
    "tool_use_failed": "garbled_call",
}
_KIND_OF_CLASS: dict[type[Exception], Kind] = {
    exceptions.ModelContextWindowExceededError: "context_full",
    exceptions.ModelQuotaExceededError: "out_of_credit",
    exceptions.ModelAuthenticationError: "wrong_key",
    exceptions.ModelNotFoundError: "not_found",
}
# Many compatible servers mark a full context in no other way, and gateways pass on the words of
# the provider behind them.
_FULL_CONTEXT = re.compile(
    r"context (length|limit|size|window)|maximum (model|prompt) length|model token limit"
    r"|(prompt|input) is too long|input token count .{0,30}exceeds",
    re.IGNORECASE,
)
_SERVER_GAVE_UP = ("error", "failed", "abort", "insufficient_system_resource")
# Gemini calls these errors too, but they are the model's own.
_SLIPS = (
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "TOO_MANY_TOOL_CALLS",
    "LANGUAGE",
)


@dataclass(frozen=True, slots=True)
class RequestFailure:
    kind: Kind
    cause: str
    """What went wrong. It may quote the server, and so a key."""
    retry_after: float | None = None

    @property
    def is_worth_retrying(self) -> bool:
        return self.kind in ("passing", "over_quota")


def failure_of(error: Exception) -> RequestFailure:
    """What an error means. Anything unforeseen counts as passing, and not as the model's."""
    if not isinstance(error, exceptions.ModelAPIError):
        return RequestFailure(
            "passing", f"a reply that cannot be read ({type(error).__name__}: {error})"
        )
    if isinstance(error, exceptions.ModelConnectionError):
        return RequestFailure("passing", f"the connection failed ({_first_cause(error)})")
    details = _details(error.body)
    message = str(details.get("message") or error.message)
    status = _status(error, details)
    if isinstance(error, exceptions.ModelHTTPError) and not details:
        message = str(error.body or "no message")
    cause = f"HTTP {status}: {message}" if status else message
    if status and (status in _PASSING_STATUSES or status >= 500):
        lasting = isinstance(error, exceptions.ModelQuotaExceededError)
        return RequestFailure("over_quota" if lasting else "passing", cause, _retry_after(error))
    return RequestFailure(_kind(error, status, details, message), cause)


def is_blank(response: ModelResponse) -> bool:
    """Whether a reply is wholly empty, as when Gemini's SDK takes some other body for one."""
    return not (response.parts or response.finish_reason or response.usage.input_tokens)


def failure_in(response: ModelResponse) -> RequestFailure | None:
    """A server's own failure, where it reports one as the reason why a reply ended."""
    details = response.provider_details or {}
    if blocked := details.get("block_reason"):
        return RequestFailure("filtered", f"the request was blocked ({blocked})")
    reason = details.get("finish_reason")
    if reason in _SERVER_GAVE_UP or (response.finish_reason == "error" and reason not in _SLIPS):
        return RequestFailure("passing", f"the server gave up in mid-reply ({reason})")
    return None


def _kind(error: Exception, status: int | None, details: dict[str, Any], message: str) -> Kind:
    if status == 403 and not isinstance(error, exceptions.ModelAuthenticationError):
        return "filtered"  # OpenRouter's moderation, which the library tells from a wrong key.
    if status in _KIND_OF_STATUS:
        return _KIND_OF_STATUS[status]
    codes = (str(details.get("code")), str(details.get("type")))
    kinds = [_KIND_OF_CODE[code] for code in codes if code in _KIND_OF_CODE]
    kinds += [kind for cls, kind in _KIND_OF_CLASS.items() if isinstance(error, cls)]
    if kinds:
        return kinds[0]
    if status is None:
        return "passing"
    return "context_full" if _FULL_CONTEXT.search(message) else "rejected"


def _details(body: object) -> dict[str, Any]:
    """The error object in a body, wherever the provider puts it."""
    inner = body.get("error", body) if isinstance(body, dict) else None
    if isinstance(inner, str):
        return {"message": inner}
    return inner if isinstance(inner, dict) else {}


def _status(error: Exception, details: dict[str, Any]) -> int | None:
    """An error's HTTP status. A gateway that has answered 200 puts the real one in the body."""
    for status in (
        getattr(error, "status_code", None),
        getattr(error.__cause__, "status_code", None),
        details.get("code"),
    ):
        if re.fullmatch(r"[345][0-9][0-9]", str(status)):
            return int(str(status))
    return None


def _retry_after(error: exceptions.ModelAPIError) -> float | None:
    # The library reads whole seconds, milliseconds, dates and Gemini's `retryDelay`.
    header = (getattr(error, "headers", None) or {}).get("retry-after", "")
    if error.retry_after is None and re.fullmatch(r"[0-9]*\.[0-9]+", header):
        return float(header)
    return error.retry_after


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return str(error)

"""How a request ended. An error's status decides, unless a known quirk says that it misleads."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from taurec_dsl.core.trace import ReplyOutcome
from taurec_dsl.runs.models.http import ReplyTooLarge
from taurec_dsl.runs.models.quirks import shows
from taurec_dsl.runs.models.speech import written_text

Kind: TypeAlias = Literal[
    "passing",
    "timed_out",
    "crowded",
    "over_quota",
    "out_of_credit",
    "wrong_key",
    "not_found",
    "context_full",
    "filtered",
    "bad_call",
    "rejected",
    "too_large",
]

_PASSING_STATUSES = (408, 409, 425, 429)
_KIND_OF_STATUS: dict[int, Kind] = {
    401: "wrong_key",
    402: "out_of_credit",
    403: "wrong_key",
    404: "not_found",
}
_KIND_OF_CLASS: dict[type[Exception], Kind] = {
    exceptions.ModelContextWindowExceededError: "context_full",
    exceptions.ModelQuotaExceededError: "out_of_credit",
    exceptions.ModelAuthenticationError: "wrong_key",
    exceptions.ModelNotFoundError: "not_found",
}


@dataclass(frozen=True, slots=True)
class RequestFailure:
    kind: Kind
    cause: str
    """What went wrong. It may quote the server, and so a key."""
    retry_after: float | None = None
    status: int | None = None

    @property
    def is_worth_retrying(self) -> bool:
        return self.kind in ("passing", "timed_out", "crowded", "over_quota")


def failure_of(error: Exception, provider: str) -> RequestFailure:
    """What an error means. Anything unforeseen counts as passing, and not as the model's."""
    if isinstance(first := _first_cause(error), ReplyTooLarge):
        return RequestFailure("too_large", str(first))
    if isinstance(error, exceptions.UserError):
        return RequestFailure("rejected", str(error))
    if not isinstance(error, exceptions.ModelAPIError):
        return RequestFailure(
            "passing", f"a reply that cannot be read ({type(error).__name__}: {error})"
        )
    if isinstance(error, exceptions.ModelConnectionError):
        return RequestFailure("passing", f"the connection failed ({first})")
    details = _details(error.body)
    message, status = _message(error, details), _status(error, details)
    cause = f"HTTP {status}: {message}" if status else message
    failure = RequestFailure("passing", cause, _retry_after(error), status)
    may_wait = failure.retry_after is not None
    if status == 402 and may_wait and shows("credit_in_flight", f"{provider} {details}"):
        return failure
    codes = f"{details.get('code')} {details.get('type')}"
    return replace(failure, kind=_kind(error, status, codes, message))


def _kind(error: Exception, status: int | None, codes: str, message: str) -> Kind:
    if status not in (*_KIND_OF_STATUS, *_PASSING_STATUSES):
        # The call comes first, because its error quotes whatever the model wrote.
        if shows("bad_call", f"{codes} {message}"):
            return "bad_call"
        if shows("context_full", codes):
            return "context_full"
        if shows("crowded", message):
            return "crowded"
    if status and (status in _PASSING_STATUSES or status >= 500):
        return "over_quota" if isinstance(error, exceptions.ModelQuotaExceededError) else "passing"
    if status == 403 and not isinstance(error, exceptions.ModelAuthenticationError):
        return "filtered"  # OpenRouter's moderation, which the library tells from a wrong key.
    if status in _KIND_OF_STATUS:
        return _KIND_OF_STATUS[status]
    if shows("filtered", codes):
        return "filtered"
    if kinds := [kind for cls, kind in _KIND_OF_CLASS.items() if isinstance(error, cls)]:
        return kinds[0]
    if status is None:
        # The library refuses some requests itself, before it sends them.
        return "rejected" if isinstance(error, exceptions.ModelRequestRejectedError) else "passing"
    return "context_full" if shows("too_long", message) else "rejected"


def is_blank(response: ModelResponse) -> bool:
    """Whether a reply is wholly empty, as when Gemini's SDK takes some other body for one."""
    return not (response.parts or response.finish_reason or response.usage.input_tokens)


def finish_reason(response: ModelResponse) -> str | None:
    """Why a reply ended, in the provider's own word where the library has kept it."""
    reason = (response.provider_details or {}).get("finish_reason") or response.finish_reason
    return None if reason is None else str(reason)


def outcome_of(response: ModelResponse) -> ReplyOutcome:
    reason = finish_reason(response)
    if shows("bad_call", reason):
        return "bad_call"
    if shows("context_full", reason):
        return "context_full"
    if shows("gave_up", reason) or (
        response.finish_reason == "error" and not shows("slip", reason)
    ):
        return "failed"
    if response.finish_reason == "length":
        return "cut_off"
    if response.finish_reason == "content_filter":
        return "filtered"
    if not response.tool_calls and shows("call_in_text", written_text(response)):
        return "call_in_text"
    return "whole"


def _details(body: object) -> dict[str, Any]:
    """The error object in a body, wherever the provider puts it."""
    inner = body.get("error", body) if isinstance(body, dict) else None
    if isinstance(inner, str):
        return {"message": inner}
    return inner if isinstance(inner, dict) else {}


def _message(error: exceptions.ModelAPIError, details: dict[str, Any]) -> str:
    if isinstance(error, exceptions.ModelHTTPError) and not details:
        return str(error.body or "no message")
    return with_upstream_error(str(details.get("message") or error.message), details)


def with_upstream_error(message: str, details: dict[str, Any]) -> str:
    more = details.get("metadata")
    if isinstance(more, dict) and more.get("raw") and str(more["raw"]) not in message:
        return f"{message} ({more.get('provider_name') or 'the provider'}: {more['raw']})"
    return message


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


def _first_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    return error

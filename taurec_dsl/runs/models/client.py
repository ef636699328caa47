"""Requests to one role's model: time limits, retries, and the record of each."""

import asyncio
import random
import textwrap
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple, Self, cast

from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from tenacity import AsyncRetrying, RetryCallState, retry_if_result

from taurec_dsl.core.errors import Outage, RunAborted, UsageError
from taurec_dsl.core.text import one_line, printable, shortened
from taurec_dsl.core.trace import UNCOUNTED_REQUEST, ModelReply, ReplyOutcome, Role, Usage
from taurec_dsl.env.protocol import ContextFull
from taurec_dsl.runs.models.failures import (
    RequestFailure,
    failure_of,
    finish_reason,
    is_blank,
    outcome_of,
)
from taurec_dsl.runs.models.http import HttpClient
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.models.prices import Prices
from taurec_dsl.runs.models.providers import build_model, find_endpoint
from taurec_dsl.runs.models.settings import check_options, is_streamed, model_settings
from taurec_dsl.runs.models.traffic import traffic_at
from taurec_dsl.runs.redaction import public_address, redact, secrets_of
from taurec_dsl.runs.trial import TrialContext

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16, 16)
"""The longest wait after each failed attempt but the last."""
QUOTA_SECONDS = 65
"""The least that the waits on a 429 add up to, since most quotas are by the minute."""
LONGEST_RETRY_AFTER = 300
MOST_TIMEOUTS = 2
"""Each may be paid for, and trying until a reply is short would favour the model's short ones."""
_JITTER = random.SystemRandom()  # Not `random` itself, which an agent may have seeded.


class Answered(NamedTuple):
    response: ModelResponse
    outcome: ReplyOutcome
    seconds: float
    """Of the attempt that was answered, without waits and retries."""
    cause: str = ""
    """For a bad call, what the server said of it."""


@dataclass(slots=True)
class _Request:
    context: TrialContext
    messages: Sequence[ModelMessage]
    tools: ModelRequestParameters | None
    failures: list[RequestFailure] = field(default_factory=list)

    def count(self, kind: str) -> int:
        return sum(failure.kind == kind for failure in self.failures)


class ModelClient:
    """A model by its `spec`, or the `model` that the caller built. Use it with `async with`."""

    def __init__(
        self, role: Role, spec: str, options: ModelOptions, model: Model | None, processes: int
    ) -> None:
        check_options(options)
        self._role = role
        self._timeout = options.request_timeout
        self._gap = 60 * processes / options.rate if options.rate else 0.0
        self._sees_all_traffic = processes == 1
        self._secrets = secrets_of(options)
        self._resources = AsyncExitStack()
        self._has_answered = False
        if model is None:
            endpoint = find_endpoint(spec, options.base_url)
            http = HttpClient(endpoint, options)
            self._resources.push_async_callback(http.aclose)
            model, api, url = build_model(endpoint, http), endpoint.api, endpoint.url
            self._secrets |= secrets_of(ModelOptions(f"{url}?{endpoint.query}"), endpoint.key)
            self._key_advice = f"{'check' if endpoint.key else 'set'} {endpoint.key_variable}"
            self._prices = Prices(endpoint.model, endpoint.price_list, url)
        else:
            if (options.base_url, options.extra_body, options.headers) != (None,) * 3:
                raise UsageError("set a Model's base URL, fields and headers on the Model itself")
            api, url = None, model.base_url or ""
            self._secrets |= secrets_of(_as_options(model), _key_of(model))
            self._key_advice = "check its credentials"
            self._prices = Prices(model.model_name, model.system, url)
        # A path or a header may hold the model's name, which the run must be able to record.
        self._secrets = {secret for secret in self._secrets if secret not in spec}
        self._name = cache(partial(self._shown, most=200))
        self._model, self._api = model, api
        self._who = f"the {role}'s model `{spec}`" + f" at {public_address(url)}" * bool(url)
        self._traffic = traffic_at(public_address(url) or spec)
        self._settings = model_settings(spec, api, model, options, converses=role == "agent")

    async def __aenter__(self) -> Self:
        await self._resources.enter_async_context(self._model)
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._resources.aclose()

    async def ask(
        self,
        context: TrialContext,
        messages: Sequence[ModelMessage],
        tools: ModelRequestParameters | None = None,
    ) -> Answered:
        """The model's reply. Raises Outage, RunAborted or, for the agent, ContextFull."""
        request = _Request(context, messages, tools)
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda o: isinstance(o, RequestFailure) and o.is_worth_retrying),
            wait=_wait,
            stop=lambda state: (
                state.attempt_number > len(BACKOFF_SECONDS)
                or state.upcoming_sleep > LONGEST_RETRY_AFTER
                or request.count("timed_out") >= MOST_TIMEOUTS
            ),
            retry_error_callback=_last_failure,
            sleep=asyncio.sleep,
        )
        outcome: Answered | RequestFailure = await retrying(self._attempt, request)
        if isinstance(outcome, RequestFailure):
            raise self._error(outcome, request)
        return outcome

    async def _attempt(self, request: _Request) -> Answered | RequestFailure:
        async with self._traffic.request(self._gap, request.count("crowded") > 0) as was_alone:
            began = time.perf_counter()
            asked_at = request.context.asked_at if self._role == "agent" else []
            asked_at.append(began)
            sent = await self._send(request)
            asked_at.clear()
            seconds, alone = time.perf_counter() - began, was_alone() and self._sees_all_traffic
        if isinstance(sent, ModelResponse):
            outcome = self._take(request.context, sent, seconds)
        else:
            if sent.kind == "crowded" and alone:
                sent = replace(sent, kind="context_full")
            outcome = self._take_failure(request.context, sent, seconds)
        if isinstance(outcome, RequestFailure):
            request.failures.append(outcome)
        else:
            self._has_answered = True
        return outcome

    async def _send(self, request: _Request) -> ModelResponse | RequestFailure:
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._request(request)
        except TimeoutError:
            return RequestFailure("timed_out", f"no reply within {self._timeout:g} s")
        except Exception as error:
            return failure_of(error, self._api or self._model.system)
        if is_blank(response):
            return RequestFailure("passing", "a reply with nothing in it")
        return response

    async def _request(self, request: _Request) -> ModelResponse:
        model, messages, settings = self._model, request.messages, self._settings
        if not is_streamed(self._api, settings):
            return await model_request(
                model, messages, model_settings=settings, model_request_parameters=request.tools
            )
        async with model_request_stream(
            model, messages, model_settings=settings, model_request_parameters=request.tools
        ) as stream:
            async for _ in stream:
                pass
        response = stream.get()
        for call in response.tool_calls:
            call.args = call.args or {}  # An empty object is streamed as no text at all.
        # A stream that a proxy has closed early looks like a shorter reply.
        return response if finish_reason(response) else replace(response, finish_reason="error")

    def _take(
        self, context: TrialContext, response: ModelResponse, seconds: float
    ) -> Answered | RequestFailure:
        details, outcome = response.provider_details or {}, outcome_of(response)
        names = (response.model_name, details.get("downstream_provider"), finish_reason(response))
        model, provider, reason = (self._name(str(name)) if name else None for name in names)
        reply = ModelReply(self._role, outcome, model, provider, reason)
        self._record(context, reply, self._prices.usage_of(response))
        if blocked := details.get("block_reason"):
            return RequestFailure("filtered", f"the request was blocked ({blocked})")
        if outcome == "failed":
            return RequestFailure("passing", f"the server gave up in mid-reply ({reason})")
        return Answered(response, outcome, seconds, reason or "")

    def _take_failure(
        self, context: TrialContext, failure: RequestFailure, seconds: float
    ) -> Answered | RequestFailure:
        if failure.kind == "context_full":
            context.replies.append(ModelReply(self._role, "context_full"))
        elif failure.kind == "timed_out":
            self._record(context, ModelReply(self._role, "timed_out"), UNCOUNTED_REQUEST)
        elif failure.kind == "too_large":
            self._record(context, ModelReply(self._role, "failed"), UNCOUNTED_REQUEST)
        elif failure.kind == "bad_call":
            self._record(context, ModelReply(self._role, "bad_call"), UNCOUNTED_REQUEST)
            return Answered(ModelResponse([]), "bad_call", seconds, self._shown(failure.cause, 400))
        return failure

    def _record(self, context: TrialContext, reply: ModelReply, usage: Usage) -> None:
        context.replies.append(reply)
        context.spend(self._role, usage)

    def _shown(self, from_server: str, most: int) -> str:
        return shortened(one_line(redact(from_server, self._secrets)), most)

    def _error(self, failure: RequestFailure, request: _Request) -> Exception:
        cause = textwrap.shorten(redact(failure.cause, self._secrets), 600, placeholder=" …")

        def message(what: str) -> str:
            return printable(f"{self._who} {what}: {cause}")

        is_agent = self._role == "agent"
        match failure.kind:
            case "wrong_key":
                return RunAborted(message(f"refused access ({self._key_advice})"))
            case "not_found":
                return RunAborted(message("was not found (check its name and the base URL)"))
            case "out_of_credit" | "over_quota":
                return RunAborted(message("has no credit left"))
            case "context_full" if len(request.messages) == 1 and (
                is_agent or not self._has_answered
            ):
                advice = "raise the server's context size, or lower --max-tokens"
                return RunAborted(message(f"has no room for the first request ({advice})"))
            case "context_full":
                return (ContextFull if is_agent else Outage)(message("has a full context"))
            case "crowded":
                return Outage(message("shares too small a context (lower --concurrency)"))
            case "timed_out":
                advice = "raise --request-timeout, or lower --concurrency if the server queues"
                return Outage(message(f"timed out ({advice})"))
            case "too_large" if self._has_answered:
                return Outage(message("sent too large a reply"))
            case "too_large":
                return RunAborted(message("sent too large a reply (check the base URL)"))
            case "filtered":
                return Outage(message("was stopped by the provider's content filter"))
            case "rejected" if self._has_answered:
                return Outage(message("refused a request"))
            case "rejected":
                return RunAborted(message("refuses our requests (check its name and options)"))
        if len(request.failures) <= len(BACKOFF_SECONDS):
            return Outage(message(f"asks for a wait of {failure.retry_after:,.0f} s"))
        advice = " (set --rate)" * (failure.status == 429)
        return Outage(message(f"failed {len(request.failures)} times{advice}"))


def _as_options(model: Model) -> ModelOptions:
    return ModelOptions(model.base_url, headers=(model.settings or {}).get("extra_headers"))


def _key_of(model: Model) -> str | None:
    key = getattr(getattr(model, "client", None), "api_key", None)
    return key if isinstance(key, str) else None


def _last_failure(state: RetryCallState) -> RequestFailure:
    assert state.outcome is not None
    return cast(RequestFailure, state.outcome.result())


def _wait(state: RetryCallState) -> float:
    """The wait that the server asked for, or else the next backoff, with jitter."""
    failure = _last_failure(state)
    wait = failure.retry_after
    if wait is None:
        wait = BACKOFF_SECONDS[: state.attempt_number][-1] * _JITTER.uniform(0.5, 1)
    is_last = state.attempt_number == len(BACKOFF_SECONDS)
    if is_last and wait and failure.status == 429:
        return max(wait, QUOTA_SECONDS - state.idle_for)
    return wait

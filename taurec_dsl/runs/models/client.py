"""Requests to one role's model: time limits, retries, and what they cost."""

import asyncio
import random
import re
import textwrap
from collections.abc import Sequence
from typing import Literal, TypeAlias, cast

from genai_prices import calc_price
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart
from pydantic_ai.models import ModelRequestParameters
from tenacity import AsyncRetrying, RetryCallState, retry_if_result

from taurec_dsl.core.errors import Outage, RunAborted
from taurec_dsl.core.text import printable
from taurec_dsl.core.trace import Usage
from taurec_dsl.env.protocol import ContextFull
from taurec_dsl.runs.models.failures import RequestFailure, failure_in, failure_of, is_blank
from taurec_dsl.runs.models.options import ModelOptions
from taurec_dsl.runs.models.providers import (
    Endpoint,
    build_model,
    check_options,
    find_endpoint,
    http_client,
    model_settings,
)
from taurec_dsl.runs.redaction import public_address
from taurec_dsl.runs.trial import TrialContext

Role: TypeAlias = Literal["agent", "user"]

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16, 16)
"""The longest wait after each failed attempt but the last."""
LONGEST_RETRY_AFTER = 300
_JITTER = random.SystemRandom()  # Not `random` itself, which an agent may have seeded.

_TAG = "(?:think|thinking|thought)"
_OPENS, _CLOSES = rf"(?:<{_TAG}>|\[{_TAG}\])", rf"(?:</{_TAG}>|\[/{_TAG}\])"
# A chat template may have opened the block, and a reply that was cut off never closes it.
_REASONING = re.compile(
    rf"{_OPENS}.*?(?:{_CLOSES}|\Z)|\A(?:(?!{_OPENS}).)*?{_CLOSES}", re.DOTALL | re.IGNORECASE
)


class ModelClient:
    def __init__(self, role: Role, spec: str, options: ModelOptions) -> None:
        check_options(options)
        self._role = role
        self._endpoint = endpoint = find_endpoint(spec, options.base_url)
        self._timeout = options.request_timeout
        self._http = http_client(options.request_timeout)
        self._model = build_model(endpoint, self._http)
        self._settings = model_settings(endpoint, self._model, options, converses=role == "agent")
        self._prices = Prices(endpoint)
        self._has_answered = False

    async def aclose(self) -> None:
        await self._http.aclose()

    async def ask(
        self,
        context: TrialContext,
        messages: Sequence[ModelMessage],
        tools: ModelRequestParameters | None = None,
    ) -> ModelResponse:
        """The model's reply. Raises Outage, RunAborted or, for the agent, ContextFull."""
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda o: isinstance(o, RequestFailure) and o.is_worth_retrying),
            wait=_wait,
            stop=lambda state: (
                state.attempt_number > len(BACKOFF_SECONDS)
                or state.upcoming_sleep > LONGEST_RETRY_AFTER
            ),
            retry_error_callback=_last_failure,
            sleep=asyncio.sleep,
        )
        outcome: ModelResponse | RequestFailure
        outcome = await retrying(self._attempt, context, messages, tools)
        if isinstance(outcome, ModelResponse):
            return outcome
        if outcome.kind == "garbled_call":
            return ModelResponse([])
        raise self._error(outcome, retrying.statistics["attempt_number"])

    async def _attempt(
        self,
        context: TrialContext,
        messages: Sequence[ModelMessage],
        tools: ModelRequestParameters | None,
    ) -> ModelResponse | RequestFailure:
        try:
            async with asyncio.timeout(self._timeout):
                response = await model_request(
                    self._model,
                    messages,
                    model_settings=self._settings,
                    model_request_parameters=tools,
                )
        except TimeoutError:
            return RequestFailure(
                "passing", f"no reply within the request timeout of {self._timeout:g} s"
            )
        except Exception as error:
            return failure_of(error)
        if is_blank(response):
            return RequestFailure("passing", "a reply with nothing in it")
        self._has_answered = True
        context.spend(self._role, self._prices.usage_of(response))
        return failure_in(response) or response

    def _error(self, failure: RequestFailure, attempts: int) -> Exception:
        endpoint = self._endpoint
        cause = textwrap.shorten(endpoint.redact(failure.cause), 400, placeholder=" …")

        def message(what: str) -> str:
            who = f"the {self._role}'s model `{endpoint.spec}` at {public_address(endpoint.url)}"
            return printable(f"{who} {what}: {cause}")

        match failure.kind:
            case "wrong_key":
                advice = "check" if endpoint.key else "set"
                return RunAborted(message(f"refused access ({advice} {endpoint.key_variable})"))
            case "not_found":
                return RunAborted(message("was not found (check its name and the base URL)"))
            case "out_of_credit" | "over_quota":
                return RunAborted(message("has no credit left"))
            case "context_full":
                fault = ContextFull if self._role == "agent" else Outage
                return fault(message("has a full context"))
            case "filtered":
                return Outage(message("was stopped by the provider's content filter"))
            case "rejected" if self._has_answered:
                return Outage(message("refused a request"))
            case "rejected":
                return RunAborted(message("refuses our requests (check its name and options)"))
        if attempts <= len(BACKOFF_SECONDS):
            return Outage(message(f"asks for a wait of {failure.retry_after:,.0f} s"))
        return Outage(message(f"failed {attempts} times"))


def _last_failure(state: RetryCallState) -> RequestFailure:
    assert state.outcome is not None
    return cast(RequestFailure, state.outcome.result())


def _wait(state: RetryCallState) -> float:
    """The wait that the server asked for, or else the next backoff, with jitter."""
    if (asked := _last_failure(state).retry_after) is not None:
        return asked
    return BACKOFF_SECONDS[: state.attempt_number][-1] * _JITTER.uniform(0.5, 1)


def spoken_text(response: ModelResponse) -> str:
    """A reply's text without its reasoning."""
    text = "\n\n".join(part.content for part in response.parts if isinstance(part, TextPart))
    return _REASONING.sub("", text).strip()


class Prices:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._unlisted: set[str] = set()

    def usage_of(self, response: ModelResponse) -> Usage:
        used = response.usage
        if not used.input_tokens:
            # No request is empty, so the server did not count.
            return Usage(1, None, None, None, None)
        cost = self._list_price(response) if used.cost is None else float(used.cost)
        return Usage(1, used.input_tokens, used.output_tokens, used.cache_read_tokens, cost)

    def _list_price(self, response: ModelResponse) -> float | None:
        # The reply's name first: the one that was asked for may be an alias.
        for name in (response.model_name, self._endpoint.model):
            if name and name not in self._unlisted and self._endpoint.price_list:
                try:
                    return self._price_as(name, response)
                except LookupError:
                    self._unlisted.add(name)  # Searching the whole list is slow.
                except ValueError:
                    return None  # The counts contradict each other.
        return None

    def _price_as(self, name: str, response: ModelResponse) -> float:
        usage, context = response.usage, response.provider_details
        try:
            price = calc_price(
                usage, name, provider_api_url=self._endpoint.url, price_context=context
            )
        except LookupError:
            price = calc_price(
                usage, name, provider_id=self._endpoint.price_list, price_context=context
            )
        return float(price.total_price)

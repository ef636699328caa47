"""Requests to one role's model: time limits, retries, and what they cost."""

import asyncio
import random
import re
import textwrap
from collections.abc import Sequence
from typing import Literal, TypeAlias

from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart
from pydantic_ai.models import ModelRequestParameters

from taurec_dsl.model.errors import Outage, RunAborted
from taurec_dsl.model.text import printable
from taurec_dsl.runner.llm.apis import build_model, check_options, http_client, model_settings
from taurec_dsl.runner.llm.endpoints import find_endpoint
from taurec_dsl.runner.llm.failures import Failure, failure_in, failure_of, is_blank
from taurec_dsl.runner.llm.options import ModelOptions
from taurec_dsl.runner.llm.prices import Prices
from taurec_dsl.runner.protocol import ContextFull
from taurec_dsl.runner.redaction import public_address
from taurec_dsl.runner.seat import Seat

Role: TypeAlias = Literal["agent", "user"]

BACKOFF_SECONDS = (0.5, 1, 2, 4, 8, 16, 16)
"""The longest wait after each failed attempt but the last."""
LONGEST_RETRY_AFTER = 300

_TAG = "(?:think|thinking|thought)"
# A chat template may have opened the block, and a reply that was cut off never closes it.
_REASONING = re.compile(
    rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)|\A(?:(?!<{_TAG}>).)*?</{_TAG}>", re.DOTALL | re.IGNORECASE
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
        self._jitter = random.Random()
        self._has_answered = False

    async def aclose(self) -> None:
        await self._http.aclose()

    async def ask(
        self,
        seat: Seat,
        messages: Sequence[ModelMessage],
        tools: ModelRequestParameters | None = None,
    ) -> ModelResponse:
        """The model's reply. Raises Outage, RunAborted or, for the agent, ContextFull."""
        attempts = 0
        while True:
            outcome = await self._attempt(seat, messages, tools)
            attempts += 1
            if isinstance(outcome, ModelResponse):
                return outcome
            if outcome.kind == "garbled_call":
                return ModelResponse([])
            wait = self._wait_after(outcome, attempts)
            if wait is None:
                raise self._error(outcome, attempts)
            await asyncio.sleep(wait)

    async def _attempt(
        self, seat: Seat, messages: Sequence[ModelMessage], tools: ModelRequestParameters | None
    ) -> ModelResponse | Failure:
        try:
            async with asyncio.timeout(self._timeout):
                response = await model_request(
                    self._model,
                    messages,
                    model_settings=self._settings,
                    model_request_parameters=tools,
                )
        except TimeoutError:
            return Failure("passing", f"no reply within the request timeout of {self._timeout:g} s")
        except Exception as error:
            return failure_of(error)
        if is_blank(response):
            return Failure("passing", "a reply with nothing in it")
        self._has_answered = True
        seat.spend(self._role, self._prices.usage_of(response))
        return failure_in(response) or response

    def _wait_after(self, failure: Failure, attempts: int) -> float | None:
        if not failure.is_worth_retrying or attempts > len(BACKOFF_SECONDS):
            return None
        if failure.retry_after is None:
            return BACKOFF_SECONDS[attempts - 1] * self._jitter.uniform(0.5, 1)
        return failure.retry_after if failure.retry_after <= LONGEST_RETRY_AFTER else None

    def _error(self, failure: Failure, attempts: int) -> Exception:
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


def spoken_text(response: ModelResponse) -> str:
    """A reply's text without its reasoning."""
    text = "\n\n".join(part.content for part in response.parts if isinstance(part, TextPart))
    return _REASONING.sub("", text).strip()

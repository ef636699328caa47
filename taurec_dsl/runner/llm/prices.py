"""What a reply used and cost, by the price list that genai-prices ships. Nothing is downloaded."""

from genai_prices import calc_price
from pydantic_ai.messages import ModelResponse

from taurec_dsl.model.trace import Usage
from taurec_dsl.runner.llm.endpoints import Endpoint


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

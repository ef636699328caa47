"""What a reply used, and what that cost."""

from genai_prices import calc_price
from pydantic_ai.messages import ModelResponse

from taurec_dsl.core.trace import UNCOUNTED_REQUEST, Usage


class Prices:
    def __init__(self, model: str, price_list: str | None, url: str | None) -> None:
        self._model = model
        self._price_list = price_list
        self._url = url
        self._unlisted: set[str] = set()

    def usage_of(self, response: ModelResponse) -> Usage:
        used = response.usage
        if not used.input_tokens:  # No request is empty.
            return UNCOUNTED_REQUEST
        cost = self._list_price(response) if used.cost is None else float(used.cost)
        return Usage(1, used.input_tokens, used.output_tokens, used.cache_read_tokens, cost)

    def _list_price(self, response: ModelResponse) -> float | None:
        # The reply's name first: the one that was asked for may be an alias.
        for name in (response.model_name, self._model):
            if name and name not in self._unlisted and self._price_list:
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
            price = calc_price(usage, name, provider_api_url=self._url or "", price_context=context)
        except LookupError:
            price = calc_price(usage, name, provider_id=self._price_list, price_context=context)
        return float(price.total_price)

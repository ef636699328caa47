"""The tools, as one trial's agent uses them."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from taurec_dsl.core.domain import PAGE_SIZE, RECOMMEND
from taurec_dsl.core.evaluate import Scope, evaluate
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Persona
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.trace import ToolUse
from taurec_dsl.core.values import as_list
from taurec_dsl.env.protocol import ToolCall
from taurec_dsl.env.tool_arguments import ArgumentError, excerpt, read_call, storable

if TYPE_CHECKING:
    from taurec_dsl.env.filtering import Query

_CACHED_ITEMS = 4096
_CACHED_PAGES = 1024
_encode = json.JSONEncoder(ensure_ascii=False).encode


class _Answer(NamedTuple):
    content: str
    rows: Sequence[int] = ()
    """The items whose titles it shows."""


def _json(value: object) -> str:
    return str(storable(_encode(value)))


class _SharedResults:
    """The tool results that are the same in every trial."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.metadata = lru_cache(_CACHED_ITEMS)(self._metadata)
        self.search = lru_cache(_CACHED_PAGES)(self._search)
        self.filter = lru_cache(_CACHED_PAGES)(self._filter)
        self._summary_of = lru_cache(_CACHED_ITEMS)(self._summarize)
        domain = world.domain
        self._summary = tuple(dict.fromkeys((domain.key, domain.title, *domain.summary)))

    def _metadata(self, row: int) -> _Answer:
        return _Answer(_json(dict(self._world.catalog.item(row))), (row,))

    def _search(self, query: str) -> _Answer:
        rows = self._world.search_index.search(query, PAGE_SIZE)
        return _Answer(_json({"items": self._summaries(rows)}), rows)

    def _filter(self, query: "Query") -> _Answer:
        page, rows = query.page(self._world, self._summaries)
        return _Answer(_json(page), rows)

    def _summaries(self, rows: Sequence[int], also: str = "") -> list[dict[str, Any]]:
        return [self._summary_of(row, also) for row in rows]

    def _summarize(self, row: int, also: str) -> dict[str, Any]:
        item = self._world.catalog.item(row)
        return {name: item[name] for name in (*self._summary, also) if name}


_shared_results = per_world(_SharedResults)


class Toolbox:
    def __init__(self, world: World, persona: Persona) -> None:
        self.world = world
        """Replaced when an event changes the catalog."""
        self._first_world = world
        self._persona = persona
        self.shown: dict[int, None] = {}
        """The catalog rows that tools have shown, in order."""
        self.accepted: list[str] = []
        """The ids that the user has accepted, which tell namesakes apart."""

    @property
    def _shared(self) -> _SharedResults:
        return _shared_results(self.world)

    def use(self, call: ToolCall, reply_number: int) -> ToolUse:
        """Carry out a call. It never raises: whatever is wrong with the call is the result."""
        name = str(storable(call.name))
        arguments: dict[str, Any] | None = None
        try:
            arguments = read_call(self.world, name, call.arguments)
            if self.world.no_tools and name == RECOMMEND:
                from taurec_dsl.env.titles import with_id

                arguments = with_id(self._first_world, arguments, self.accepted)
            if name in self.world.tools:
                answer = self._declared(name, arguments)
            else:
                answer = _BUILT_IN[name](self, **arguments)
        except ArgumentError as error:
            sent = storable(call.arguments) if arguments is None else arguments
            recorded = sent if isinstance(sent, dict | str) else _json(sent)
            return ToolUse(name, recorded, _json({"error": str(error)}), True, reply_number)
        self.shown.update(dict.fromkeys(answer.rows))
        return ToolUse(name, arguments, answer.content, False, reply_number)

    def _row(self, item_id: str) -> int:
        row = self.world.catalog.row_of(item_id)
        if row is None:
            raise ArgumentError(f"no {self.world.domain.noun} has the id {excerpt(item_id)}")
        return row

    def _search_catalog(self, query: str) -> _Answer:
        return self._shared.search(query) if query.strip() else _Answer('{"items": []}')

    def _get_metadata(self, item_id: str) -> _Answer:
        return self._shared.metadata(self._row(item_id))

    def _check_availability(self, item_id: str, services: list[str]) -> _Answer:
        item = self.world.catalog.item(self._row(item_id))
        carried = {fold(str(s)) for s in as_list(item.get(self.world.domain.services or ""))}
        return _Answer(_json({service: fold(service) in carried for service in services}))

    def _get_user_history(self, user_id: str) -> _Answer:
        if user_id != self._persona.user_id:
            ours = quote(self._persona.user_id)
            raise ArgumentError(f"{excerpt(user_id)} is not this user, whose id is {ours}")
        rows = [self._row(seen.id) for seen in self._persona.history]
        return _Answer(_json({"history": self.history()}), rows)

    def history(self) -> tuple[dict[str, Any], ...]:
        title_of = self.world.catalog.title_of
        return tuple(
            {"item_id": seen.id, "title": title_of(self._row(seen.id)), "rating": seen.rating}
            for seen in self._persona.history
        )

    def _filter_catalog(
        self, filters: list[Any], offset: int = 0, sort: str = "", descending: bool = False
    ) -> _Answer:
        from taurec_dsl.env.filtering import read_query

        return self._shared.filter(read_query(self.world.domain, filters, offset, sort, descending))

    def _recommend(self, item_id: str | None = None, **_others: str) -> _Answer:
        return _Answer(_json({"recommended": item_id}))

    def _declared(self, name: str, arguments: dict[str, Any]) -> _Answer:
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in arguments.items()}
        scope = Scope(self.world.domain, self._persona, catalog=self.world.catalog)
        holds = evaluate(self.world.tools[name].tells, values, scope)
        return _Answer(_json({"result": "unknown" if holds is None else holds}))


_BUILT_IN: dict[str, Callable[..., _Answer]] = {
    "search_catalog": Toolbox._search_catalog,
    "get_metadata": Toolbox._get_metadata,
    "check_availability": Toolbox._check_availability,
    "get_user_history": Toolbox._get_user_history,
    "filter_catalog": Toolbox._filter_catalog,
    "recommend": Toolbox._recommend,
}

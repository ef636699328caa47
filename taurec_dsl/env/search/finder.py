"""How a script finds items that fit what it knows, within the trial's tool calls."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.policy import MustCall, Policy
from taurec_dsl.core.predicate import (
    Condition,
    Constant,
    FieldRef,
    Predicate,
    as_field,
    conditions,
    inputs,
    inputs_of,
)
from taurec_dsl.core.task import Seen
from taurec_dsl.core.values import Value, as_list
from taurec_dsl.env.protocol import Reply, ToolCall
from taurec_dsl.env.scripting import (
    Steps,
    abstention_steps,
    can_be_kept,
    duties_for,
    recommendation_steps,
)
from taurec_dsl.env.search.needs import Item, Knowledge
from taurec_dsl.env.search.queries import Alternatives, search_call

_SAVED_CALLS = 8
"""Calls that are kept from what is merely useful, for searching again after a refusal."""
_FRUITLESS_SEARCHES = 12
_SHORT_TEXT = 30
_NO_FILTERS = Alternatives([], False)


@lru_cache(2048)
def _parsed(content: str) -> Any:
    """A tool result's JSON. It is shared between trials, so it must never be changed."""

    def with_tuples(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: tuple(v) if isinstance(v, list) else v for key, v in pairs}

    return json.loads(content, object_pairs_hook=with_tuples)


@lru_cache(256)
def _catalog_of(domain: Domain, items: tuple[tuple[tuple[str, Value], ...], ...]) -> Catalog:
    """Some items as a catalog. It keys caches, which a new one for each trial would only fill."""
    padded = [dict.fromkeys(domain.field) | dict(item) for item in items]
    return Catalog.from_items(domain.fields, padded, domain.key, domain.title)


class Finder:
    def __init__(
        self, known: Knowledge, random: Random | None = None, frugal: bool = False
    ) -> None:
        """Start a search. `random` shuffles the results, and `frugal` makes only needed calls."""
        self._frugal = frugal
        self._known = known
        self._domain = known.domain
        self._tools = known.signatures
        self._random = random
        self._history: tuple[Seen, ...] | None = None
        self._calls_left = known.limits.most_calls
        self._duty_calls = sum(isinstance(d, MustCall) for p in known.policies for d in p.duties)
        self._state: object = None
        self._seen: dict[Value, Item] = {}
        self._hopeful: dict[Value, bool] = {}
        """The ids that may fit, in the order to take them, and whether each is known to."""
        self._discarded: dict[Value, Item] = {}
        self._looked_up: set[Value] = set()
        self._filters = _NO_FILTERS
        self._listings: deque[ToolCall] = deque()
        self._leads = self._new_leads()
        self._words = ""
        self._fruitless = 0
        self._made: list[ToolCall] = []
        self._withdrawals = 0
        self._answered: list[object] = []
        """The arguments of the calls whose results have not been forgotten."""
        self._lawful: dict[object, bool] = {}
        self._others: Catalog | None = None
        self.needs = known.needs()

    @property
    def spare_calls(self) -> int:
        """How many calls can go on what is useful, but not needed."""
        spare = self._calls_left - 1 - self._duty_calls - _SAVED_CALLS
        return 0 if self._frugal else max(0, spare)

    @property
    def can_start_again(self) -> bool:
        return self.spare_calls >= len(self._made)

    def can_call(self, has_pick: bool = True) -> bool:
        """Whether a call is left besides deciding. Without a pick, the duties' calls will do."""
        return self._calls_left > 1 + self._duty_calls * has_pick

    @property
    def has_listed_all(self) -> bool:
        return not self._listings

    def find(self, count: int, keep: Callable[[Item], bool] = bool) -> Steps[list[Item]]:
        """The items that fit and that `keep` takes. Beyond one, it looks for more while it can."""
        yield from self.catch_up()
        floor = self._calls_left - self.spare_calls // 3
        while True:
            hopeful = [i for i in self._hopeful if keep(self._seen[i])]
            fitting = [self._seen[i] for i in hopeful if self._hopeful[i]]
            can_call = self._calls_left > (floor if fitting else 1)
            if len(fitting) >= count:
                return fitting
            if len(fitting) < len(hopeful) and (can_call or "get_metadata" not in self._tools):
                yield from self._check(next(i for i in hopeful if not self._hopeful[i]))
            elif can_call and (listing := self._next_listing()):
                yield from self._list(listing, self._filters.are_exact)
            else:
                return fitting

    def list_all(self) -> Steps[list[Item]]:
        """Every item that may fit, as far as half of the calls that are left can show them."""
        floor = self._calls_left // 2
        while self._calls_left > floor and self.can_call() and (listing := self._next_listing()):
            yield from self._list(listing, self._filters.are_exact)
        return [self._seen[i] for i in self._hopeful]

    def page(self, arguments: dict[str, Any], is_exact: bool) -> Steps[tuple[list[Item], bool]]:
        """A page of `filter_catalog` in its own order, and whether another follows."""
        [page] = yield from self._call([ToolCall("filter_catalog", arguments)])
        items = [{**self._seen.get(i[self._domain.key], {}), **i} for i in page.get("items", ())]
        for item in items:
            self._note(item, is_exact)
        return [*items], "next_offset" in page

    def examine(self, item: Item, fields: set[str], has_pick: bool) -> Steps[Item | None]:
        """The item with these fields, as far as calls allow, if it fits."""
        item_id = item[self._domain.key]
        is_free = "get_metadata" not in self._tools
        if self._hopeful.get(item_id) is False and (self.can_call(has_pick) or is_free):
            yield from self._check(item_id)
        lacks = item_id in self._hopeful and fields - self._seen[item_id].keys()
        if lacks and self.can_call(has_pick):
            yield from self.look_up([item])
        return self._seen[item_id] if self._hopeful.get(item_id) else None

    def narrow(self, bounds: Sequence[Predicate]) -> Steps[list[Item]]:
        """A page of the items that may fit and that also meet these bounds."""
        if "filter_catalog" not in self._tools:
            return []
        (choices, are_exact), found = self.needs.filters_with(*bounds), []
        for filters in choices[: self.spare_calls]:
            listing = ToolCall("filter_catalog", {"filters": filters})
            found += yield from self._list(listing, are_exact, goes_on=False)
        return found

    def look_up(self, items: Sequence[Item]) -> Steps[list[Item]]:
        """The items with all their fields, as far as a tool shows them."""
        ids = [item[self._domain.key] for item in items]
        if "get_metadata" in self._tools and ids:
            calls = [ToolCall("get_metadata", {"item_id": i}) for i in ids]
            for item, whole in zip(items, (yield from self._call(calls)), strict=True):
                self._looked_up.add(item[self._domain.key])
                self._note({**item, **whole}, is_proved=True)
        return [self._seen.get(i, item) for i, item in zip(ids, items, strict=True)]

    def verify(self, item: Item, again: bool = False) -> Steps[Item | None]:
        """The item, looked up if a policy needs that or calls allow; None if it is no use."""
        is_new = item[self._domain.key] not in self._looked_up
        can_only_filter = "filter_catalog" in self._tools and "get_metadata" not in self._tools
        if again and can_only_filter and self.spare_calls >= _SAVED_CALLS:
            key = self._domain.key
            found = yield from self.narrow([Condition(FieldRef(key), "==", Constant(item[key]))])
            if not (same := [each for each in found if each[key] == item[key]]):
                self.forget()
                return None
            item = same[0]
        elif (again and self.can_call()) or (
            is_new and (self.spare_calls or self._must_look_up(item))
        ):
            before, [item] = item, (yield from self.look_up([item]))
            if not before.items() <= item.items():
                self.forget()
                self._note(item, is_proved=True)
        if self.needs.may_fit(item) and (
            self._is_lawful(item) or self._decidable(item) != self._known.policies
        ):
            return item
        self.discard(item)
        return None

    def first(self) -> Steps[Item | None]:
        """The first item that fits, or the best if the user wants that, verified."""
        if self._known.best:
            from taurec_dsl.env.search.best import best_fitting

            return (yield from best_fitting(self, self._known))
        while found := (yield from self.find(1)):
            if item := (yield from self.verify(found[0])):
                return item
        return None

    def decide(self, item: Item | None, may_offer: bool) -> Steps[None]:
        """Recommend the item and keep its duties, or abstain."""
        policies, scope = self._known.policies, self.needs.scope
        if item is None:
            return abstention_steps(policies)
        whole = self._padded(item)
        # Of duties that clash, those that are sure to apply come first.
        policies = policies if self._is_lawful(item) else self._decidable(item)
        # The last call is for deciding, as a duty may not be scored.
        tools = self._tools if self.can_call(has_pick=False) else {}
        return recommendation_steps(policies, tools, whole, scope, self._made, may_offer)

    def forget(self) -> None:
        """Drop all that the tools have shown, since the catalog may have changed."""
        self._reconsider()
        self._seen, self._hopeful, self._looked_up = {}, {}, set()
        self._state, self._others, self._answered = None, None, []
        self._filters = _NO_FILTERS

    def _reconsider(self) -> None:
        """Take back the discards that the needs account for, since those may change."""
        latest = {i: {**item, **self._seen.get(i, {})} for i, item in self._discarded.items()}
        self._discarded = {i: item for i, item in latest.items() if self.needs.may_fit(item)}

    def discard(self, item: Item) -> None:
        self._discarded[item[self._domain.key]] = item
        self._hopeful.pop(item[self._domain.key], None)

    def _must_look_up(self, item: Item) -> bool:
        arguments = (operand for p in self._known.policies for operand in p.call_arguments)
        is_needed = not item.keys() >= {*inputs_of(arguments).fields} or not self._is_lawful(item)
        return is_needed and self._calls_left > 1

    def _decidable(self, item: Item) -> tuple[Policy, ...]:
        return tuple(p for p in self._known.policies if item.keys() >= {*inputs(p.when).fields})

    def _padded(self, item: Item) -> Item:
        return {**dict.fromkeys(self._domain.field), **item}

    def _is_lawful(self, item: Item) -> bool:
        if (key := (self.needs, *item.items())) not in self._lawful:
            duties = duties_for(self._known.policies, self._padded(item), self.needs.scope)
            self._lawful[key] = can_be_kept(duties)
        return self._lawful[key]

    def _call(self, calls: list[ToolCall]) -> Steps[list[dict[str, Any]]]:
        self._calls_left -= len(calls)
        answers = []
        for result in (yield Reply("", calls)).results:
            answers.append({} if result.error else _parsed(result.content))
            if not result.error:
                self._made.append(result.call)
                self._answered.append(result.call.arguments)
        return answers

    def catch_up(self) -> Steps[None]:
        """Start looking afresh if the user has revealed something."""
        known = self._known
        state = tuple(known.wishes), known.best, len(known.answered), known.withdrawals
        if state == self._state:
            return
        self._reconsider()
        if self._withdrawals != known.withdrawals:
            self._withdrawals, self._discarded = known.withdrawals, {}
            self._filters = _NO_FILTERS
        self._state, self._fruitless, self._leads = state, 0, self._new_leads()
        needs = known.needs(self._history or (), self._others)
        if self._history is None and needs.reads_history and "get_user_history" in self._tools:
            [found] = yield from self._call(
                [ToolCall("get_user_history", {"user_id": known.user_id})]
            )
            self._history = tuple(Seen(entry["item_id"]) for entry in found.get("history", ()))
            needs = known.needs(self._history, self._others)
        if any(not self._others or self._others.row_of(i) is None for i in needs.others):
            others = yield from self.look_up([{self._domain.key: i} for i in needs.others])
            self._others = _catalog_of(self._domain, tuple(tuple(o.items()) for o in others))
            needs, self._filters = known.needs(self._history or (), self._others), _NO_FILTERS
        is_same, self.needs = self._seen and needs.predicate == self.needs.predicate, needs
        filters = needs.filters
        if is_same and filters == self._filters:
            return
        self._filters, self._hopeful = filters, {}
        if "filter_catalog" in self._tools:
            self._listings = deque(
                ToolCall("filter_catalog", {"filters": f}) for f in filters.choices
            )
        elif "search_catalog" in self._tools and filters.choices:
            self._words, searches = needs.searches
            self._listings = deque(searches)
            # What a new word finds is likelier to fit than what was found without it.
            if self._seen and self._calls_left > 2 and self._is_new(self._listings[0]):
                yield from self._list(self._listings.popleft(), is_exact=False)
        # One exact filter costs less than looking up each item that is left, if that can be done.
        is_better = filters.are_exact or "get_metadata" not in self._tools
        for item in list(self._seen.values()):
            if item.keys() >= needs.fields or not ("filter_catalog" in self._tools and is_better):
                self._note(item, is_proved=False)

    def _note(self, item: Item, is_proved: bool) -> None:
        """Keep what is known of an item. With `is_proved`, it fits unless its fields say not."""
        item_id = item[self._domain.key]
        self._seen[item_id] = item
        if item_id in self._discarded or not self.needs.may_fit(item):
            self._hopeful.pop(item_id, None)
        else:
            is_known = is_proved or item.keys() >= self.needs.fields
            self._hopeful[item_id] = is_known or self._hopeful.get(item_id, False)

    def _is_new(self, call: ToolCall) -> bool:
        return call.arguments not in self._answered

    def _next_listing(self) -> ToolCall | None:
        while self._listings:
            listing = self._listings.popleft()
            if listing.name == "filter_catalog" or self._is_new(listing):
                return listing
        if "filter_catalog" in self._tools or self._fruitless >= _FRUITLESS_SEARCHES:
            return None
        lead = next(self._leads, None)
        return None if lead is None else search_call(f"{self._words} {lead}".strip())

    def _new_leads(self) -> Iterator[str]:
        """New queries from the words of items seen, since a search shows only its best few."""
        used: set[str] = set()
        fields = [name for name in self._domain.search if name != self._domain.title]
        while True:
            items = list(self._seen.values())
            values = [str(v) for item in items for name in fields for v in as_list(item.get(name))]
            titles = (str(item.get(self._domain.title) or "") for item in items)
            leads = Counter([value for value in values if len(value) <= _SHORT_TEXT])
            fresh = [lead for lead, _ in leads.most_common() if lead not in used]
            fresh = fresh or [title for title in dict.fromkeys(titles) if title not in used]
            if not fresh:
                return
            used.update(fresh)
            yield from (lead for lead in fresh if lead not in self._words)

    def _list(self, listing: ToolCall, is_exact: bool, goes_on: bool = True) -> Steps[list[Item]]:
        [page] = yield from self._call([listing])
        if goes_on and "next_offset" in page and isinstance(listing.arguments, dict):
            following = {**listing.arguments, "offset": page["next_offset"]}
            self._listings.append(ToolCall(listing.name, following))
        items, before = list(page.get("items", ())), len(self._hopeful)
        if self._random:
            self._random.shuffle(items)
        key, is_proved = self._domain.key, is_exact and listing.name == "filter_catalog"
        for item in items:
            seen = self._seen.get(item[key])
            self._note({**seen, **item} if seen else item, is_proved)
        self._fruitless = 0 if len(self._hopeful) > before else self._fruitless + 1
        return [self._seen[item[key]] for item in items if item[key] in self._hopeful]

    def _check(self, item_id: Value) -> Steps[None]:
        item, name = self._seen[item_id], self._domain.services
        if "get_metadata" in self._tools:
            yield from self.look_up([item])
            return
        tests = (test for test in conditions(self.needs.predicate) if name in inputs(test).fields)
        values = (
            self.needs.scope.value(o, {}) for t in tests for o in t.operands if not as_field(o)
        )
        services = dict.fromkeys(entry for value in values for entry in as_list(value))
        can_call = "check_availability" in self._tools and self._calls_left > 1
        if can_call and name and name not in item and services:
            call = ToolCall("check_availability", {"item_id": item_id, "services": list(services)})
            [answer] = yield from self._call([call])
            item = {
                name: tuple(service for service in services if answer.get(str(service))),
                **item,
            }
        # Nothing more can be found out, so it is taken on trust.
        self._note(item, is_proved=True)

"""How a built-in agent finds items that fit what it has been told, through the tools alone."""

import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from random import Random
from typing import Any, TypeAlias

from taurec_dsl.core.domain import Domain, ToolParameter
from taurec_dsl.core.evaluate import Scope, evaluate, lacking_facts, settle
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import ASKING
from taurec_dsl.core.policy import MustEnd, Policy, admission
from taurec_dsl.core.predicate import ALWAYS, AllOf, Not, Predicate, inputs, mentioned_fields
from taurec_dsl.core.task import Fact, Persona, Seen
from taurec_dsl.core.trace import Verdict
from taurec_dsl.core.values import Value, as_list, is_missing
from taurec_dsl.env.episode import MAX_TOOL_CALLS
from taurec_dsl.env.protocol import Reply, ToolCall
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.tool_arguments import MAX_FILTERS, MAX_VALUES

Item: TypeAlias = dict[str, Value]

# The rest are kept for the policies' calls and the recommendation.
_CALLS = MAX_TOOL_CALLS - 25
_FRUITLESS_SEARCHES = 12
_LOOKUPS_AT_ONCE = 4
_SHORT_TEXT = 30
_COMMON_QUERY = "the a of and in with"

Filters: TypeAlias = list[dict[str, Any]]

_MAX_ALTERNATIVES = 8


@dataclass(slots=True)
class AgentView:
    """What a built-in agent knows: what the user reveals, and never the task or the catalog."""

    domain: Domain
    policies: tuple[Policy, ...]
    """All of the suite's policies, scored or not."""
    signatures: dict[str, tuple[ToolParameter, ...]]
    user_id: str
    seed: int
    wishes: list[Predicate] = field(default_factory=list)
    """The constraints that have been stated."""
    facts: dict[str, Fact] = field(default_factory=dict)
    services: tuple[str, ...] | None = None
    """The user's services; None until they are told."""
    verdict: Verdict | None = None
    """The verdict in the user's latest message."""


class Needs:
    def __init__(self, view: AgentView, history: tuple[Seen, ...], asked: bool) -> None:
        """Gather the needs. If `asked` for every fact, the user lacks those not told."""
        facts = tuple(view.facts.values())
        persona = Persona(None, (), view.services or (), history, view.user_id, facts)
        self.scope = Scope(view.domain, persona)
        unknown = set() if asked else {*view.domain.fact} - {*view.facts}
        if view.services is None and not asked:
            unknown.add("services")
        demands = [*view.wishes]
        for rule in (rule for policy in view.policies for rule in _rules(policy)):
            used = set(inputs(rule).user)
            if not (used & unknown or (used and lacking_facts(rule, self.scope))):
                demands.append(rule)
        tests = [test for demand in demands for test in _conjuncts(settle(demand, self.scope))]
        self.predicate = AllOf(tuple(tests))
        self._tests = [_remembering(test, self.scope) for test in tests]

    def may_fit(self, item: Mapping[str, Value]) -> bool:
        """Whether an item fits, as far as can be told from the fields that it has."""
        for fields, passes in self._tests:
            values = [item[name] for name in fields if name in item]
            if len(values) == len(fields) and not passes(*values):
                return False
        return True


@lru_cache(256)
def _remembering(test: Predicate, scope: Scope) -> tuple[tuple[str, ...], Callable[..., bool]]:
    """The fields that a test reads, and the test as a function of their values."""
    fields = mentioned_fields(test)

    @lru_cache(256)
    def passes(*values: Value) -> bool:
        return bool(evaluate(test, dict(zip(fields, values, strict=True)), scope))

    return fields, passes


def _rules(policy: Policy) -> Iterator[Predicate]:
    if policy.require is not None:
        yield admission(policy)
    if MustEnd("abstain") in policy.duties:
        yield Not(policy.when)


def _conjuncts(predicate: Predicate) -> Iterator[Predicate]:
    if not isinstance(predicate, AllOf):
        yield predicate
    elif predicate != ALWAYS:
        for part in predicate.all_of:
            yield from _conjuncts(part)


@lru_cache(2048)
def _parsed(content: str) -> Any:
    """A tool result's JSON. It is shared between trials, so it must never be changed."""

    def with_tuples(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: tuple(v) if isinstance(v, list) else v for key, v in pairs}

    return json.loads(content, object_pairs_hook=with_tuples)


class Finder:
    def __init__(self, view: AgentView, random: Random | None, asked: bool = False) -> None:
        """Start a search. With `random`, results are taken in a shuffled order."""
        self._view = view
        self._domain = view.domain
        self._random = random
        self._asked = asked
        self._history: tuple[Seen, ...] = ()
        self._calls = 0
        self._knowledge: object = None
        self._seen: dict[Value, Item] = {}
        self._unchecked: deque[Item] = deque()
        self._fitting: list[Item] = []
        self._lookups: deque[ToolCall] = deque()
        self._leads = self._new_leads()
        self._words = ""
        self._fruitless = 0
        self.made: list[ToolCall] = []
        """The calls that succeeded."""
        self.needs: Needs

    def find(self, count: int) -> Steps[list[Item]]:
        """The items known to fit, after looking until there are `count` or no hope of more."""
        if not self._calls and "get_user_history" in self._view.signatures:
            call = ToolCall("get_user_history", {"user_id": self._view.user_id})
            [found] = yield from self._call([call])
            self._history = tuple(Seen(entry["item_id"]) for entry in found.get("history", ()))
        self._catch_up()
        while len(self._fitting) < count and self._calls < _CALLS:
            if self._unchecked:
                yield from self._check(min(count - len(self._fitting), _LOOKUPS_AT_ONCE))
            elif lookup := self._next_lookup():
                yield from self._look_up(lookup)
            else:
                break
        return list(self._fitting)

    def discard(self, item: Item) -> None:
        """Drop an item that the user has refused, perhaps with a reason."""
        self._fitting.remove(item)
        self._catch_up()

    def _call(self, calls: list[ToolCall]) -> Steps[list[dict[str, Any]]]:
        self._calls += len(calls)
        results = (yield Reply(calls=calls)).results
        self.made += [result.call for result in results if not result.error]
        return [{} if result.error else _parsed(result.content) for result in results]

    def _catch_up(self) -> None:
        """Start looking afresh if the user has revealed something."""
        view = self._view
        knowledge = len(view.wishes), len(view.facts), view.services
        if knowledge == self._knowledge:
            return
        self._knowledge, self._fruitless = knowledge, 0
        self.needs = Needs(view, self._history, self._asked)
        self._fitting = list(filter(self.needs.may_fit, self._fitting))
        self._unchecked = deque(filter(self.needs.may_fit, self._unchecked))
        choices = alternatives(normal_form(self.needs.predicate), self.needs.scope)
        if "filter_catalog" in view.signatures:
            self._lookups = deque(ToolCall("filter_catalog", {"filters": f}) for f in choices)
        elif "search_catalog" in view.signatures and choices:
            words = [search_words(filters, self._domain) for filters in choices]
            single = list(dict.fromkeys(word for each in words for word in each))
            self._words = " ".join(single)
            queries = [*map(" ".join, words), *single, f"{self._domain.noun} {_COMMON_QUERY}"]
            self._lookups = deque(map(_search, filter(None, dict.fromkeys(queries))))

    def _next_lookup(self) -> ToolCall | None:
        while self._lookups:
            if (lookup := self._lookups.popleft()) not in self.made:
                return lookup
        tools = self._view.signatures
        if "filter_catalog" in tools or self._fruitless >= _FRUITLESS_SEARCHES:
            return None
        lead = next(self._leads, None)
        return None if lead is None else _search(f"{self._words} {lead}".strip())

    def _new_leads(self) -> Iterator[str]:
        """New queries from the words of items seen, since a search shows only its best few."""
        used: set[str] = set()
        fields = [name for name in self._domain.search if name != self._domain.title]
        while True:
            items = list(self._seen.values())
            values = (str(v) for item in items for name in fields for v in as_list(item.get(name)))
            titles = (str(item.get(self._domain.title) or "") for item in items)
            leads = Counter(value for value in values if len(value) <= _SHORT_TEXT)
            fresh = [lead for lead, _ in leads.most_common() if lead not in used]
            fresh = fresh or [title for title in dict.fromkeys(titles) if title not in used]
            if not fresh:
                return
            used.update(fresh)
            yield from (lead for lead in fresh if lead not in self._words)

    def _look_up(self, lookup: ToolCall) -> Steps[None]:
        [page] = yield from self._call([lookup])
        if "next_offset" in page and isinstance(lookup.arguments, dict):
            following = {**lookup.arguments, "offset": page["next_offset"]}
            self._lookups.append(ToolCall(lookup.name, following))
        key = self._domain.key
        new = [item for item in page.get("items", ()) if item[key] not in self._seen]
        self._seen.update((item[key], item) for item in new)
        hopeful = list(filter(self.needs.may_fit, new))
        if self._random:
            self._random.shuffle(hopeful)
        self._unchecked += hopeful
        self._fruitless = 0 if hopeful else self._fruitless + 1

    def _check(self, count: int) -> Steps[None]:
        items = [self._unchecked.popleft() for _ in range(min(count, len(self._unchecked)))]
        ids = [{"item_id": item[self._domain.key]} for item in items]
        tools, services = self._view.signatures, list(self._view.services or ())
        if "get_metadata" in tools:
            items = yield from self._call([ToolCall("get_metadata", each) for each in ids])
        elif "check_availability" in tools and self._domain.services and services:
            calls = [ToolCall("check_availability", {**each, "services": services}) for each in ids]
            answers = yield from self._call(calls)
            items = [
                {self._domain.services: tuple(s for s in services if answer.get(s)), **item}
                for item, answer in zip(items, answers, strict=True)
            ]
        self._seen.update((item[self._domain.key], item) for item in items)
        self._fitting += filter(self.needs.may_fit, items)


def _search(query: str) -> ToolCall:
    return ToolCall("search_catalog", {"query": query})


def alternatives(form: NormalForm, scope: Scope) -> list[Filters]:
    """Sets of filters that together find every item that fits, and perhaps some that do not."""
    if isinstance(form, Leaf):
        return [_as_filters(form, scope)]
    choices = [alternatives(part, scope) for part in form.parts]
    if not form.needs_all:
        either = [filters for choice in choices for filters in choice]
        return either if all(either) and len(either) <= _MAX_ALTERNATIVES else [[]]
    combined: list[Filters] = [[]]
    for choice in choices:
        if len(combined) * len(choice) <= _MAX_ALTERNATIVES:
            combined = [
                (first + second)[:MAX_FILTERS] for first, second in product(combined, choice)
            ]
    return combined


def _as_filters(leaf: Leaf, scope: Scope) -> Filters:
    field, test = leaf.field, leaf.folded
    if field and leaf.test.op == "is true":
        return [{"field": field, "operator": "==", "value": not leaf.negated}]
    if field is None or test is None:
        return []
    if test.right is None:
        return [{"field": field, "operator": test.op}]
    value = scope.value(test.right, {})
    if is_missing(value) or not 0 < len(as_list(value)) <= MAX_VALUES:
        return []
    sent = list(value) if isinstance(value, tuple) else value
    return [{"field": field, "operator": test.op, "value": sent}]


def search_words(filters: Iterable[dict[str, Any]], domain: Domain) -> list[str]:
    """The values that a fitting item has in the fields that are searched."""
    return [
        str(entry)
        for each in filters
        if each["field"] in domain.search and each["operator"] in ASKING
        for entry in (each["value"] if isinstance(each["value"], list) else [each["value"]])
    ]

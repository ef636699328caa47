"""What a script knows of a trial, and what an item must be like by that knowledge."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.conversation import Conversation
from taurec_dsl.core.domain import Domain, ToolParameter
from taurec_dsl.core.evaluate import Scope, evaluate, lacking_facts, settle
from taurec_dsl.core.normal_form import normal_form
from taurec_dsl.core.policy import MustEnd, Policy, admission
from taurec_dsl.core.predicate import (
    ALWAYS,
    AllOf,
    Not,
    Predicate,
    inputs,
    inputs_of,
    is_about_items,
    mentioned_fields,
)
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Best, Fact, Persona, Seen
from taurec_dsl.core.values import Value
from taurec_dsl.env.protocol import ToolCall
from taurec_dsl.env.search.queries import Alternatives, all_of, alternatives, searches_for
from taurec_dsl.env.user.topics import SERVICES

Item: TypeAlias = Mapping[str, Value]
"""The fields of an item that the tools have shown."""

_CACHED_NEEDS = _CACHED_TESTS = 2048
_CACHED_VERDICTS = 32_768


@dataclass(slots=True)
class Knowledge:
    """The suite as an agent is told it, and what the user has revealed. Never the catalog."""

    domain: Domain
    policies: tuple[Policy, ...]
    """All of the suite's policies, scored or not."""
    signatures: dict[str, tuple[ToolParameter, ...]]
    limits: Conversation
    user_id: str
    _needs: "Callable[..., Needs]"
    wishes: list[Predicate] = field(default_factory=list)
    best: Best | None = None
    withdrawals: int = 0
    """How often the user has taken something back, after which a refusal may no longer hold."""
    facts: dict[str, Fact] = field(default_factory=dict)
    services: tuple[str, ...] = ()
    answered: set[str] = field(default_factory=set)
    """The facts, and the services, that the user has told or is known to lack."""

    @classmethod
    def of(cls, world: World, user_id: str) -> "Knowledge":
        policies, needs = tuple(world.policies.values()), _needs_in(world)
        return cls(world.domain, policies, world.signatures, world.conversation, user_id, needs)

    def learn(self, persona: Persona, names: Iterable[str]) -> None:
        """Take in the user's facts and services that have these names."""
        self.answered.update(names)
        self.facts = {fact.name: fact for fact in persona.facts if fact.name in self.answered}
        self.services = persona.services if SERVICES in self.answered else ()

    def needs(self, history: tuple[Seen, ...] = (), others: Catalog | None = None) -> "Needs":
        """`others` has the items that wishes and policies refer to, once they are looked up."""
        facts = tuple(self.facts.values())
        persona = Persona(None, (), self.services, history, self.user_id, facts)
        unknown = frozenset({*self.domain.fact, SERVICES} - self.answered)
        scope = Scope(self.domain, persona, False, others)
        # 8 and 8.0 are equal as keys, but a filter spells a number as it was written.
        spelling = repr([[inputs(w).literals for w in self.wishes], [f.value for f in facts]])
        return self._needs(spelling, tuple(self.wishes), self.best, scope, unknown)


class Needs:
    """What an item must be like. Trials that know the same share one, so it never changes."""

    def __init__(
        self,
        rules: tuple[Predicate, ...],
        wishes: tuple[Predicate, ...],
        best: Best | None,
        scope: Scope,
        unknown: frozenset[str],
    ) -> None:
        self.scope, self._wishes = scope, wishes
        # What no tool can look up is taken on trust.
        can_look_up = "get_metadata" in scope.domain.tools
        demands = [wish for wish in wishes if can_look_up or not inputs(wish).others]
        for rule in rules:
            used = inputs(rule).user
            if unknown.isdisjoint(used) and not (used and lacking_facts(rule, scope)):
                demands.append(rule)
        read = [*map(inputs, demands), inputs_of([best.of] if best else [])]
        self.reads_history = any("history" in each.user for each in read)
        self.others = tuple(dict.fromkeys(other.item for each in read for other in each.others))
        tests = [test for demand in demands for test in _conjuncts(settle(demand, scope))]
        # Most tests mean the same for every user, so tasks can share their verdicts.
        anyone = Scope(scope.domain)
        self._tests = [_test(test, anyone if is_about_items(test) else scope) for test in tests]
        self.predicate = AllOf(tuple(tests))
        self.fields = frozenset(mentioned_fields(self.predicate))

    @cached_property
    def filters(self) -> Alternatives:
        return alternatives(normal_form(self.predicate), self.scope)

    def filters_with(self, *bounds: Predicate) -> Alternatives:
        return all_of([self.filters, *(alternatives(normal_form(b), self.scope) for b in bounds)])

    @cached_property
    def searches(self) -> tuple[str, tuple[ToolCall, ...]]:
        return searches_for(self._wishes, self.predicate, self.filters, self.scope)

    def may_fit(self, item: Item) -> bool:
        """Whether an item fits, as far as can be told from the fields that it has."""
        has = item.keys()
        for test in self._tests:
            if has >= test.needed and not _passes(test, test.read(item)):
                return False
        return True


@per_world
def _needs_in(world: World) -> Callable[..., Needs]:
    rules = tuple(rule for policy in world.policies.values() for rule in _rules(policy))
    return lru_cache(_CACHED_NEEDS)(lambda _spelling, *known: Needs(rules, *known))


class _Test:
    """One part of the needs. A part that reads no field is given the key, which all items have."""

    def __init__(self, predicate: Predicate, scope: Scope) -> None:
        self.predicate, self.scope = predicate, scope
        self.fields = mentioned_fields(predicate) or (scope.domain.key,)
        self.needed, self.read = frozenset(self.fields), itemgetter(*self.fields)


_test = lru_cache(_CACHED_TESTS)(_Test)


@lru_cache(_CACHED_VERDICTS)
def _passes(test: _Test, read: Any) -> bool:
    """Whether a test is true of what it has read: one field's value, or a tuple of several."""
    item = dict(zip(test.fields, read if test.fields[1:] else [read], strict=True))
    return bool(evaluate(test.predicate, item, test.scope))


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

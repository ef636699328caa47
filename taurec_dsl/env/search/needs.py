"""What a script knows of a trial, and what an item must be like by that knowledge."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.conversation import Conversation
from taurec_dsl.core.domain import Domain, ToolParameter
from taurec_dsl.core.evaluate import Scope, evaluate, lacking_facts, settle
from taurec_dsl.core.policy import MustEnd, Policy, admission
from taurec_dsl.core.predicate import (
    ALWAYS,
    AllOf,
    Not,
    Predicate,
    inputs,
    inputs_of,
    mentioned_fields,
)
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Best, Fact, Persona, Seen
from taurec_dsl.core.values import Value
from taurec_dsl.env.user.topics import SERVICES

Item: TypeAlias = Mapping[str, Value]
"""The fields of an item that the tools have shown."""


@dataclass(slots=True)
class Knowledge:
    """The suite as an agent is told it, and what the user has revealed. Never the catalog."""

    domain: Domain
    policies: tuple[Policy, ...]
    """All of the suite's policies, scored or not."""
    signatures: dict[str, tuple[ToolParameter, ...]]
    limits: Conversation
    user_id: str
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
        policies = tuple(world.policies.values())
        return cls(world.domain, policies, world.signatures, world.conversation, user_id)

    def learn(self, persona: Persona, names: Iterable[str]) -> None:
        """Take in the user's facts and services that have these names."""
        self.answered.update(names)
        self.facts = {fact.name: fact for fact in persona.facts if fact.name in self.answered}
        self.services = persona.services if SERVICES in self.answered else ()


class Needs:
    def __init__(
        self, known: Knowledge, history: tuple[Seen, ...], others: Catalog | None = None
    ) -> None:
        """`others` has the items that wishes and policies refer to, once they are looked up."""
        facts = tuple(known.facts.values())
        persona = Persona(None, (), known.services, history, known.user_id, facts)
        self.scope = Scope(known.domain, persona, False, others)
        unknown = {*known.domain.fact, SERVICES} - known.answered
        # What no tool can look up is taken on trust.
        can_look_up = "get_metadata" in known.signatures
        demands = [wish for wish in known.wishes if can_look_up or not inputs(wish).others]
        for rule in (rule for policy in known.policies for rule in _rules(policy)):
            used = set(inputs(rule).user)
            if not (used & unknown or (used and lacking_facts(rule, self.scope))):
                demands.append(rule)
        read = inputs_of([known.best.of] if known.best else [], inputs(AllOf(tuple(demands))))
        self.reads_history = "history" in read.user
        self.others = tuple(dict.fromkeys(other.item for other in read.others))
        tests = [test for demand in demands for test in _conjuncts(settle(demand, self.scope))]
        self.predicate = AllOf(tuple(tests))
        self.fields = frozenset(mentioned_fields(self.predicate))
        self._tests = [_remembering(test, self.scope) for test in tests]

    def may_fit(self, item: Item) -> bool:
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

"""What an item must be, by what the user has revealed and by the policies."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from taurec_dsl.model.policy import MustEnd, Policy
from taurec_dsl.model.predicate import (
    ALWAYS,
    AllOf,
    Not,
    Predicate,
    UserRef,
    Value,
    mentioned_fields,
    operands,
)
from taurec_dsl.model.task import Persona, Seen
from taurec_dsl.runner.agents.view import View
from taurec_dsl.semantics.evaluate import Scope, evaluate, lacking_facts, settle
from taurec_dsl.semantics.policies import admission


class Needs:
    def __init__(self, view: View, history: tuple[Seen, ...], asked: bool) -> None:
        """`asked`: the user has been asked for every fact, so one not told is one they lack."""
        facts = tuple(view.facts.values())
        persona = Persona(None, (), view.services or (), history, view.user_id, facts)
        self.scope = Scope(view.domain, persona)
        unknown = set() if asked else {*view.domain.fact} - {*view.facts}
        if view.services is None and not asked:
            unknown.add("services")
        demands = [*view.wishes]
        for rule in (rule for policy in view.policies for rule in _rules(policy)):
            used = {operand.user for operand in operands(rule) if isinstance(operand, UserRef)}
            if not (used & unknown or (used and lacking_facts(rule, self.scope))):
                demands.append(rule)
        tests = [test for demand in demands for test in _conjuncts(settle(demand, self.scope))]
        self.predicate = AllOf(tuple(tests))
        self._tests = [_remembering(test, self.scope) for test in tests]

    def may_fit(self, item: Mapping[str, Value]) -> bool:
        """As far as can be told from the fields that it has."""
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

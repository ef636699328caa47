"""What a predicate means for one user and one item, in SQL's three-valued logic."""

from collections.abc import Mapping
from dataclasses import dataclass

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.operators import holds
from taurec_dsl.core.policy import Policy
from taurec_dsl.core.predicate import (
    ALWAYS,
    NEVER,
    AllOf,
    AnyOf,
    Condition,
    Constant,
    Defined,
    FieldRef,
    Not,
    Operand,
    Predicate,
    TaskRef,
    UserRef,
    mentioned_fields,
    operands,
    parts,
)
from taurec_dsl.core.task import Persona
from taurec_dsl.core.values import EXACT, FOLDED, Collation, Value


@dataclass(frozen=True, slots=True)
class Scope:
    """Everything but the item that an operand can name."""

    domain: Domain
    persona: Persona = Persona()  # noqa: RUF009
    impossible: bool = False

    def value(self, operand: Operand | None, item: Mapping[str, Value]) -> Value:
        match operand:
            case None:
                return None
            case FieldRef():
                return item.get(operand.field)
            case Constant():
                return operand.value
            case TaskRef():
                return self.impossible
            case UserRef():
                return self._user_value(operand.user)

    def _user_value(self, name: str) -> Value:
        if name == "id":
            return self.persona.user_id
        if name == "services":
            return self.persona.services
        if name == "history":
            return tuple(seen.id for seen in self.persona.history)
        for fact in self.persona.facts:
            if fact.name == name:
                return fact.value
        kind = self.domain.fact.get(name)
        return () if kind is not None and kind.type == "list" else None


def evaluate(predicate: Predicate, item: Mapping[str, Value], scope: Scope) -> bool | None:
    """None is unknown. An item passes only on True."""
    if isinstance(predicate, Condition):
        left, right = scope.value(predicate.left, item), scope.value(predicate.right, item)
        return holds(predicate.op, left, right, collation_of(predicate, scope.domain))
    if isinstance(predicate, Not):
        inner = evaluate(predicate.negated, item, scope)
        return None if inner is None else not inner
    decisive = isinstance(predicate, AnyOf)
    result: bool | None = not decisive
    for part in parts(predicate):
        outcome = evaluate(part, item, scope)
        if outcome is decisive:
            return decisive
        if outcome is None:
            result = None
    return result


def settle(predicate: Predicate, scope: Scope) -> Predicate:
    """Decide the parts that do not depend on the item, and drop those that then cannot matter.

    The result is `ALWAYS`, `NEVER`, or what is left to test.
    """
    match predicate:
        case Condition():
            if any(isinstance(operand, FieldRef) for operand in predicate.operands):
                return predicate
            outcome = evaluate(predicate, {}, scope)
            return predicate if outcome is None else ALWAYS if outcome else NEVER
        case Defined():
            return settle(predicate.body, scope)
        case Not():
            inner = settle(predicate.negated, scope)
            return NEVER if inner == ALWAYS else ALWAYS if inner == NEVER else Not(inner)
    decisive, neutral = (NEVER, ALWAYS) if isinstance(predicate, AllOf) else (ALWAYS, NEVER)
    left = tuple(p for part in parts(predicate) if (p := settle(part, scope)) != neutral)
    if decisive in left:
        return decisive
    return left[0] if len(left) == 1 else type(predicate)(left)


def lacking_facts(predicate: Predicate, scope: Scope) -> list[str]:
    """The facts that the outcome depends on, and that this user does not have."""
    names = (
        operand.user
        for operand in operands(settle(predicate, scope))
        if isinstance(operand, UserRef) and scope.value(operand, {}) is None
    )
    return list(dict.fromkeys(names))


def collation_of(condition: Condition, domain: Domain) -> Collation:
    for operand in condition.operands:
        if isinstance(operand, FieldRef):
            if operand.field == domain.key:
                return EXACT
            if order := domain.field[operand.field].order:
                return Collation(order=order)
        elif isinstance(operand, UserRef) and operand.user == "history":
            return EXACT
    return FOLDED


def applies(policy: Policy, item: Mapping[str, Value] | None, scope: Scope) -> bool:
    """Only a `when` that is false switches a policy off: missing data never counts as safe.

    With no item, a policy whose `when` turns on the item does not apply.
    """
    if item is not None:
        return evaluate(policy.when, item, scope) is not False
    when = settle(policy.when, scope)
    return when != NEVER and not mentioned_fields(when)

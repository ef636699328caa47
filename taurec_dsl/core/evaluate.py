"""What a predicate means for one user and one item, in SQL's three-valued logic."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import assert_never

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import holds
from taurec_dsl.core.policy import Policy
from taurec_dsl.core.predicate import (
    ALWAYS,
    NEVER,
    AllOf,
    Arithmetic,
    Condition,
    Constant,
    Defined,
    FieldRef,
    ItemRef,
    NamedNumber,
    Not,
    Operand,
    Predicate,
    TaskRef,
    UserRef,
    as_field,
    inputs,
    mentioned_fields,
    parts,
)
from taurec_dsl.core.task import Persona
from taurec_dsl.core.values import EXACT, FOLDED, Collation, Value

_HISTORY = UserRef("history")


@dataclass(frozen=True, slots=True)
class Scope:
    """Everything but the item that an operand can name."""

    domain: Domain
    persona: Persona = Persona()  # noqa: RUF009
    impossible: bool = False
    catalog: Catalog | None = None
    """Where other items' values come from. Without it they are unknown."""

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
            case ItemRef():
                if self.catalog is None or (row := self.catalog.row_of(operand.item)) is None:
                    return None
                return self.catalog.item(row)[operand.its]
            case Arithmetic() | NamedNumber():
                from taurec_dsl.core.arithmetic import calculate

                return calculate(operand, lambda term: self.value(term, item))
            case _:
                assert_never(operand)

    def lacking(self, names: Iterable[str]) -> list[str]:
        """The facts among these names that the user does not have, once each."""
        return [name for name in dict.fromkeys(names) if self._user_value(name) is None]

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
    """Whether a predicate is true of an item; None if unknown. An item passes only on True."""
    return _truth(normal_form(predicate), item, scope)


def _truth(form: NormalForm, item: Mapping[str, Value], scope: Scope) -> bool | None:
    if isinstance(form, Leaf):
        test = form.test
        left, right = scope.value(test.left, item), scope.value(test.right, item)
        result = holds(test.op, left, right, collation_of(test, scope.domain))
        return None if result is None else result != form.negated
    result = form.needs_all
    for part in form.parts:
        if (outcome := _truth(part, item, scope)) is None:
            result = None
        elif outcome != form.needs_all:
            return outcome
    return result


def settle(predicate: Predicate, scope: Scope) -> Predicate:
    """Decide the parts that do not depend on the item, and drop those that then cannot matter.

    The result is `ALWAYS`, `NEVER`, or what is left to test.
    """
    match predicate:
        case Condition():
            if inputs(predicate).fields:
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
    return scope.lacking(inputs(settle(predicate, scope)).user)


def collation_of(condition: Condition, domain: Domain) -> Collation:
    for operand in (condition.left, condition.right):
        name = operand.its if isinstance(operand, ItemRef) else as_field(operand)
        if name in domain.collations:
            return domain.collations[name]
        if name is None and operand == _HISTORY:
            return EXACT
    return FOLDED


def applies(policy: Policy, item: Mapping[str, Value] | None, scope: Scope) -> bool:
    """Whether a policy applies: unless its `when` is false, as missing data is never safe.

    With no item, a policy whose `when` turns on the item does not apply.
    """
    if policy.when == ALWAYS:
        return True
    if item is not None:
        return evaluate(policy.when, item, scope) is not False
    when = settle(policy.when, scope)
    return when != NEVER and not mentioned_fields(when)

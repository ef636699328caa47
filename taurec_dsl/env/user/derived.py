"""Calculations and other items' values in words. The agent is left to work them out."""

import re

from taurec_dsl.core.arithmetic import in_brackets
from taurec_dsl.core.domain import Field
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import CONTAINMENTS, OPERATORS, ORDERINGS, Operator
from taurec_dsl.core.predicate import (
    Arithmetic,
    Condition,
    Constant,
    FieldRef,
    ItemRef,
    NamedNumber,
    Operand,
    as_field,
    inputs_of,
)
from taurec_dsl.core.suite import World
from taurec_dsl.core.values import as_list
from taurec_dsl.english.data import understood
from taurec_dsl.english.phrases import in_quotes, is_timely, spoken
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.user.descriptions import Description, entries_of, whose
from taurec_dsl.env.user.wording import as_topic


class Derived:
    def __init__(self, world: World, scope: Scope) -> None:
        self._world = world
        self._scope = scope

    def comparison(
        self, left: Operand, op: Operator, right: Operand | None, wanted: bool
    ) -> Description:
        """The description for a test that has no negative operator."""
        is_backwards = right and inputs_of([right]).fields and not inputs_of([left]).fields
        if right and is_backwards and op != "in" and (mirrored := OPERATORS[op].mirrored):
            left, op, right = right, mirrored, left
        field = self._field(left) or self._field(right)
        if field and as_field(left) and isinstance(right, ItemRef):
            title, is_alike = self._title(right.item), field == self._field(right)
            if is_alike and field.type == "bool":
                return Description(f"that is like {{}} as to {as_topic(field)}", title, wanted)
            if is_alike and op == "contains all":
                return Description(f"with all the {entries_of(field)} of {{}}", title, wanted)
            if op in CONTAINMENTS:
                other = title if is_alike and op == "contains any" else self.amount(right)
                return against_field(field, op, other, wanted)
        relation = understood()["relations"].get(op)
        if op in ORDERINGS:
            kind = "time" if field and is_timely(field) else "mass"
            relation = understood()["bounds"][kind][op].removeprefix("of ")
        elif op == "==" and self._field(right):
            relation = understood()["relations"]["same"]
        elif op == "in" and not self._field(right):
            relation = understood()["relations"]["=="]
        subject, other = self.subject(left), ""
        if right:
            other = self.amount(right, field)
            if isinstance(right, ItemRef) and field == self._field(right):
                other = f"that of {self._title(right.item)}"
        return Description(f"whose {subject} is {{}}", relation.format(other), wanted)

    def subject(self, operand: Operand) -> str:
        """An amount as it follows "the" or "whose", though its `says` may start with "my"."""
        words = re.sub(r"(?i)^(?:the|an?|my|our|its) ", "", self.amount(operand))
        return words if words[:1].isalpha() else f"value of {words}"

    def amount(self, operand: Operand, like: Field | None = None) -> str:
        match operand:
            case FieldRef() | ItemRef():
                field = self._field(operand)
                assert field
                owner = f" of {self._title(operand.item)}" if isinstance(operand, ItemRef) else ""
                return f"the {entries_of(field)}{owner}"
            case Arithmetic():
                return in_brackets(operand, self.amount, understood()["signs"][operand.sign])
            case NamedNumber():
                name = f"the {operand.define.replace('_', ' ')}"
                return operand.says or f"{name} ({self.amount(operand.number)})"
        values = as_list(self._scope.value(operand, {}))
        return join_words((spoken(value, like.type if like else "text") for value in values), "or")

    def _field(self, operand: Operand | None) -> Field | None:
        name = operand.its if isinstance(operand, ItemRef) else as_field(operand)
        return self._world.domain.field.get(name or "")

    def _title(self, item_id: str) -> str:
        """An item's title, with its id if that alone does not pick it out."""
        world = self._world
        title = world.catalog.title_of(world.catalog.row_of(item_id) or 0)
        same = Condition(FieldRef(world.domain.title), "==", Constant(title))
        is_text = world.domain.field[world.domain.title].type == "text"
        is_alone = is_text and len(world.engine.passing(same, self._scope)) == 1
        return in_quotes(title) + f" (id {item_id})" * (not is_alone)


def against_field(field: Field, op: Operator, other: str, wanted: bool) -> Description:
    if op in ORDERINGS:
        bound = understood()["bounds"]["time" if is_timely(field) else "mass"][op]
        return Description(whose(field), bound.removeprefix("of ").format(other))
    if op == "contains any":
        return Description(f"with {entries_of(field)} in common with {{}}", other, wanted)
    relations = {"==": "the same as", "in": "among"}
    if op in relations:
        return Description(whose(field), f"{relations[op]} {other}", wanted)
    whole = "all of " * (op == "contains all")
    return Description(f"with {{}} in its {entries_of(field)}", whole + other, wanted)

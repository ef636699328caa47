"""Words for what is more than a field against a value: ranges, best-of wishes, two fields."""

from taurec_dsl.core.domain import Field
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import Operator, mirrored_from_list
from taurec_dsl.core.predicate import Operand, as_field
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Best
from taurec_dsl.core.values import as_list, is_missing
from taurec_dsl.english.phrases import in_quotes, is_timely, spoken, with_unit
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.user.derived import Derived, against_field
from taurec_dsl.env.user.descriptions import (
    Description,
    Descriptions,
    entries_of,
    indefinite,
    name_of,
    own_words,
    whose,
)


class Compound:
    def __init__(self, world: World, scope: Scope) -> None:
        self._domain = world.domain
        self._scope = scope
        self._plain = Descriptions(world, scope)
        self.derived = Derived(world, scope)

    def best(self, wish: Best) -> str:
        """A best-of wish as "the cheapest one" or "the one with the highest rating"."""
        word, name = "highest" if wish.highest else "lowest", as_field(wish.of)
        if field := self._domain.field.get(name or ""):
            if plain := own_words(field, self._domain).get(word):
                return plain
            word = ("latest" if wish.highest else "earliest") if is_timely(field) else word
        return f"the one with the {word} {self.derived.subject(wish.of)}"

    def between(self, ends: tuple[Operand, Operand, Operand], wanted: bool) -> Description | None:
        subject, *bounds = ends
        low, high = (self._scope.value(bound, {}) for bound in bounds)
        is_plain = not (
            is_missing(low) or is_missing(high) or any(map(self._plain.is_derived, bounds))
        )
        if not (is_plain and (name := as_field(subject))):
            return None
        field = self._domain.field[name]
        words = tuple(spoken(value, field.type) for value in (*as_list(low), *as_list(high)))
        if field.type == "date" and (low, high) == _years(low, high):
            words = str(low)[:4], str(high)[:4]
        prefixed = with_unit("0", field.unit)[0] != "0"
        first = with_unit(words[0], field.unit if prefixed else None)
        said = f"between {first} and {with_unit(words[1], field.unit)}"
        plain = own_words(field, self._domain).get("between") if wanted else None
        if is_timely(field) and words[0] == words[1]:
            said, words = words[0], words[:1]
        elif is_timely(field) and plain:
            said = " to ".join(words)
        form = f"with {indefinite(field)} {'of ' * (len(words) == 1)}{{}}"
        return Description(plain or (form if wanted else whose(field)), said, wanted, words)

    def contained(
        self, field: Field, op: Operator, other: Operand, wanted: bool
    ) -> Description | bool:
        """The description for `other contains field`."""
        value = self._scope.value(other, {})
        words = tuple(map(str, as_list(value)))
        if is_missing(value):
            return False
        if isinstance(value, str):
            return Description(whose(field), f"part of {in_quotes(value)}", wanted, words)
        if mirrored := mirrored_from_list(op, field.type):
            return self._plain.about(field, mirrored, other, wanted)
        if not words:
            return self._plain.about(field, "is empty", None, wanted)
        form = f"with {'no ' * wanted}{entries_of(field)} other than {{}}"
        return Description(form, join_words(words), True, words)

    def between_fields(self, field: Field, op: Operator, other: Field, wanted: bool) -> Description:
        return against_field(field, op, f"its {name_of(other)}", wanted)


def _years(low: object, high: object) -> tuple[str, str]:
    return f"{str(low)[:4]}-01-01", f"{str(high)[:4]}-12-31"

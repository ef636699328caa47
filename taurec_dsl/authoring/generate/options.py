"""The constraints that a draft may take, and the items that a few of them leave."""

from dataclasses import dataclass

from taurec_dsl.authoring.guessing import TIME, sense_of
from taurec_dsl.core.domain import Field
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.predicate import Predicate
from taurec_dsl.core.task import Best, Constraint, Reveal
from taurec_dsl.core.values import Scalar

TOO_FEW = "the catalog has too few items or fields for every constraint to rule one out"
TOO_MANY = "so few constraints leave too many answers; a wider --answers would admit them"
NO_NEAR_MISS = "some item fits nearly any such set of constraints"


class Miss(Exception):
    """An attempt that came to nothing. The message says why, as the end of a sentence."""


@dataclass(frozen=True, slots=True)
class Option:
    field: Field
    form: str
    """What it does to the field: "is", "not", "from", "up to", "between", "best" or "other"."""
    values: tuple[Scalar, ...]
    predicate: Predicate
    best: Best | None = None
    wish: str | None = None
    """The name of the wish that it comes from."""

    def constraint(self, tag: Reveal) -> Constraint:
        return Constraint(tag, self.predicate, "", best=self.best)

    def goes_with(self, other: "Option") -> bool:
        """Whether one person would state both."""
        if self.field.name != other.field.name:
            return True
        if set(self.values) & set(other.values):
            return False
        if self.field.type == "list":
            return self.form != other.form or len(self.values) == len(other.values) == 1
        forms = {self.form, other.form}
        # To refuse two values of three is a roundabout way to ask for the third.
        both_refuse = forms == {"not"} and not self.wish
        return both_refuse or (forms == {"from", "up to"} and sense_of(self.field) == TIME)


@dataclass(frozen=True, slots=True)
class Narrowing:
    wishes: tuple[Option, ...]
    left: ItemSet
    without: tuple[ItemSet, ...]
    """What would be left without each thing that must bite: a policy, then each wish."""

    def then(
        self, wish: Option, items: ItemSet, left: ItemSet, must_bite: bool = True
    ) -> "Narrowing | None":
        """This with one more wish; None if some wish then rules nothing out."""
        without = []
        for wider in self.without:
            without.append(wider & items)
            if without[-1] == left:
                return None
        return Narrowing((*self.wishes, wish), left, (*without, *[self.left] * must_bite))

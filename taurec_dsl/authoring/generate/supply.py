"""A suite's wishes, each with the constraints that it can give."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from taurec_dsl.authoring.generate.options import Option
from taurec_dsl.authoring.guessing import usual_values
from taurec_dsl.authoring.wording import Form, kind_of, words_for
from taurec_dsl.core.engine import Engine, ItemSet
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.normal_form import Leaf, normal_form
from taurec_dsl.core.operators import ASKING, NEGATIVE, OPPOSITES, ORDERINGS, TAKING_LISTS
from taurec_dsl.core.predicate import as_constant, inputs
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Constraint
from taurec_dsl.core.values import Scalar, Value, as_list
from taurec_dsl.english.phrases import is_timely
from taurec_dsl.language.compiler.wishes import Wish

# People say what they want more often than what they do not.
_WEIGHTS = {"is": 1.5, "not": 0.5}
_FORMS: dict[str, Form] = {"is": "is", "not": "not", "from": "at_least", "up to": "at_most"}
_TIME_FORMS: dict[str, Form] = {**_FORMS, "from": "since", "up to": "before"}


@dataclass(frozen=True, eq=False)
class Supply:
    wish: Wish
    options: list[Option]
    texts: dict[Option, str]
    cues: tuple[str, ...]
    hints: tuple[str, ...]
    """The wish's own, or else some that fit its field."""
    reads: frozenset[str]
    """The user's data that it needs."""

    _passing: dict[int, ItemSet] = field(default_factory=dict)

    def passing(self, option: Option, engine: Engine, scope: Scope) -> ItemSet:
        """The items that meet one of its options, kept if they are the same for every user."""
        if self.reads or id(option) not in self._passing:
            self._passing[id(option)] = engine.passing(option.predicate, scope)
        return self._passing[id(option)]

    @cached_property
    def fields(self) -> set[str]:
        return {option.field.name for option in self.options}

    @cached_property
    def is_best(self) -> bool:
        return self.options[0].best is not None

    @property
    def weight(self) -> float:
        return _WEIGHTS.get(self.options[0].form, 1.0)


def supply_of(wish: Wish, world: World) -> Supply | None:
    """What a wish can give; None if it has no values, or is about no field."""
    constraints = [c for c in _constraints(wish, world) if inputs(c.subject).fields]
    if not constraints:
        return None
    texts = {_option(c, wish, world): c.text for c in constraints}
    first = next(iter(texts))
    read = inputs(constraints[0].subject)
    fields = [world.domain.field[name] for name in dict.fromkeys([first.field.name, *read.fields])]
    values = [value for option in texts for value in option.values]
    is_plain = len(first.values) > 1 or bool(read.user)
    words = words_for(fields, _wording_form(first), world.domain, values, plainly=is_plain)
    reads = frozenset(read.user)
    return Supply(wish, [*texts], texts, wish.cues or words.cues, wish.hints or words.hints, reads)


def _wording_form(option: Option) -> Form:
    if option.best:
        return "highest" if option.best.highest else "lowest"
    leaf = normal_form(option.predicate)
    if isinstance(leaf, Leaf) and leaf.test.op == "is true":
        return "no" if leaf.negated else "yes"
    is_dated = is_timely(option.field) or "since" in kind_of(option.field)
    return (_TIME_FORMS if is_dated else _FORMS).get(option.form, "other")


def _constraints(wish: Wish, world: World) -> Iterator[Constraint]:
    values: list[Value] = list(wish.values) if wish.has_parameter else [None]
    if not values and wish.field and wish.op:
        about = world.domain.field[wish.field]
        if wish.op in TAKING_LISTS and wish.op != "excludes":
            usual = usual_values(world, about, "!=" if wish.op in NEGATIVE else "==")
            values += pairwise(usual)
        else:
            values += usual_values(world, about, wish.op)
    for value in values:
        with suppress(ValueError):
            yield wish.constraint(value)


def _option(constraint: Constraint, wish: Wish, world: World) -> Option:
    about = world.domain.field[wish.field or inputs(constraint.subject).fields[0]]
    form, leaf = "other", normal_form(constraint.predicate)
    values: tuple[Scalar, ...] = ()
    if constraint.best:
        form = "best"
    elif isinstance(leaf, Leaf) and leaf.field:
        op, constant = leaf.test.op, as_constant(leaf.test.right)
        values = as_list(constant.value) if constant else ()
        op = OPPOSITES.get(op, op) if leaf.negated else op
        if op in ORDERINGS:
            form = "from" if op in (">", ">=") else "up to"
        elif about.type != "bool" and (op in NEGATIVE or (op in ASKING and not leaf.negated)):
            form = "not" if op in NEGATIVE else "is"
    return Option(about, form, values, constraint.predicate, constraint.best, wish.name)

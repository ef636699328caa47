"""One test on an item in plain words, such as "under 100 minutes" or "with outdoor seating"."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from taurec_dsl.core.domain import Domain, Field
from taurec_dsl.core.evaluate import Scope, evaluate
from taurec_dsl.core.normal_form import Leaf
from taurec_dsl.core.operators import CONTAINMENTS, NEGATIVE, OPPOSITES, ORDERINGS, Operator
from taurec_dsl.core.predicate import (
    Arithmetic,
    Condition,
    ItemRef,
    NamedNumber,
    Operand,
    UserRef,
    as_field,
    inputs_of,
)
from taurec_dsl.core.suite import World
from taurec_dsl.core.values import Scalar, as_list, is_missing
from taurec_dsl.english.data import understood
from taurec_dsl.english.phrases import in_quotes, is_timely, label, spoken, with_unit
from taurec_dsl.english.prose import join_words, plural, with_article
from taurec_dsl.env.user.topics import measure_of

if TYPE_CHECKING:
    from taurec_dsl.env.user.compound import Compound

_CACHED_FIELDS = 1024
_NEGATIONS = (
    (r"with (.*)", r"without \1"),
    (r"(that|whose .*?) is (.*)", r"\1 isn't \2"),
    (r"that (\w+)s (.*)", r"that doesn't \1 \2"),
    (r"(.*)", r"that isn't \1"),
)
_DEMANDS = (
    (r"with (.*)", r"it should have \1"),
    (r"whose (.*?) is (.*)", r"the \1 should be \2"),
    (r"that is (.*)", r"it should be \1"),
    (r"that (\w+)s (.*)", r"it should \1 \2"),
    (r"(that .*)", r"it should be one \1"),
    (r"(.*)", r"it should be \1"),
)


class Description(NamedTuple):
    """Words that can follow "something": `form`, with `said` in place of its `{}`."""

    form: str
    said: str = ""
    wanted: bool = True
    values: tuple[str, ...] = ()
    is_adjective: bool = False
    """`said` can also stand before the noun, as in "a Thai restaurant"."""

    @property
    def affirmed(self) -> str:
        return self.form.replace("{}", self.said)

    @property
    def demand(self) -> str:
        """The description as a clause of its own, such as "it should have parking"."""
        clause = self._rewritten(_DEMANDS)
        return clause if self.wanted else clause.replace("should", "shouldn't", 1)

    def __str__(self) -> str:
        return self.affirmed if self.wanted else self._rewritten(_NEGATIONS)

    def _rewritten(self, rules: Iterable[tuple[str, str]]) -> str:
        found = ((re.fullmatch(old, self.form), new) for old, new in rules)
        return next(match.expand(new) for match, new in found if match).replace("{}", self.said)


class Descriptions:
    def __init__(self, world: World, scope: Scope) -> None:
        self._world = world
        self._domain = world.domain
        self._scope = scope

    def of(self, leaf: Leaf) -> Description | bool:
        """The description for one test, or a bool where no item makes a difference."""
        left, op, right, wanted = leaf.test.left, leaf.test.op, leaf.test.right, not leaf.negated
        if op in NEGATIVE or (op in ORDERINGS and not wanted):
            op, wanted = OPPOSITES[op], not wanted
        if self.is_derived(left) or self.is_derived(right):
            return self.compound.derived.comparison(left, op, right, wanted)
        if name := as_field(left):
            return self.about(self._domain.field[name], op, right, wanted)
        if name := as_field(right):
            return self.compound.contained(self._domain.field[name], op, left, wanted)
        return evaluate(Condition(left, op, right), {}, self._scope) is wanted

    def is_derived(self, operand: Operand | None) -> bool:
        """Whether an operand must be spoken as it was written, and not as its value."""
        if not isinstance(operand, ItemRef | Arithmetic | NamedNumber):
            return False
        read = inputs_of([operand])
        return bool(read.fields or read.others) or len(str(self._scope.value(operand, {}))) > 12

    @property
    def compound(self) -> "Compound":
        from taurec_dsl.env.user.compound import Compound

        return Compound(self._world, self._scope)

    def about(
        self, field: Field, op: Operator, other: Operand | None, wanted: bool
    ) -> Description | bool:
        if op == "is empty":
            return Description(f"with {'no' if wanted else 'its'} {entries_of(field)} listed")
        if op == "is true":
            return flag(field, wanted)
        if name := as_field(other):
            return self.compound.between_fields(field, op, self._domain.field[name], wanted)
        if other == UserRef("history") and field.name == self._domain.key:
            return Description("that I already know" if wanted else "that is new to me")
        value = self._scope.value(other, {})
        if is_missing(value):
            return False
        if value == ():
            return (op == "contains all") == wanted
        if field.type == "bool":
            flags = set(as_list(value))
            return flag(field, flags.pop() == wanted) if len(flags) == 1 else wanted
        if op in ORDERINGS:
            return self._bound(field, op, as_list(value)[0])
        return self._against_values(field, op, as_list(value), wanted)

    def _bound(self, field: Field, op: Operator, value: Scalar) -> Description:
        word = spoken(value, field.type)
        if field.type == "date":
            op, word = _by_year(op, date.fromisoformat(str(value))) or (op, word)
        if field.order and (op, value) in (("<=", field.order[0]), (">=", field.order[-1])):
            return self._against_values(field, "==", (value,), True)
        bounds, say, name = understood()["bounds"], own_words(field, self._domain), name_of(field)
        if op in say or "bound" in say:
            form = say.get(op) or say["bound"].format(bound=bounds["mass"][op], label=name)
        elif counted := re.fullmatch(r"(?:number|num) (?:of )?(.+)|(.+) count", name):
            form = f"with {bounds['count'][op]} {counted[1] or plural(counted[2])}"
        else:
            kind = "time" if is_timely(field) else "grade" if field.order else "amount"
            form = f"with {indefinite(field)} {bounds[kind][op]}"
        amount = with_unit(word, field.unit if field.type == "number" else None)
        return Description(form, amount, True, (word,))

    def _against_values(
        self, field: Field, op: Operator, values: tuple[Scalar, ...], wanted: bool
    ) -> Description:
        say = own_words(field, self._domain)
        # Values keep the catalog's spelling, which agents' code looks for.
        words = tuple(spoken(value, field.type) for value in values)
        said = [with_unit(word, field.unit if field.type == "number" else None) for word in words]
        form = say.get("is") or whose(field)
        if field.type == "list" and "is" not in say:
            among = "among" if entries_of(field).endswith("s") else "for"
            is_service = field.name == self._domain.services
            form = "available on {}" if is_service else f"with {{}} {among} its {entries_of(field)}"
        elif field.type != "list" and op in CONTAINMENTS:
            form, say = f"that mentions {{}} in its {name_of(field)}", {}
            said = [in_quotes(word) for word in words]
        elif field.name in (self._domain.key, self._domain.title):
            words = tuple(map(self._title, words)) if field.name == self._domain.key else words
            form, said = "that is {}", [in_quotes(word) for word in words]
        if op == "contains all" and len(said) > 1:
            rest = f"{'both' if len(said) == 2 else 'all of'} {join_words(said)}"
            return Description(say.get("all") or form, rest, wanted, words)
        # Neither "a Comedies title" nor "a Floor Lamp lamp" is English.
        nouns = re.compile(rf"(?:[^siu]s|{re.escape(self._domain.noun)})$", re.I)
        is_adjective = "before_noun" in say and not any(map(nouns.search, words))
        return Description(form, join_words(said, "or"), wanted, words, is_adjective)

    def _title(self, item_id: str) -> str:
        row = self._world.catalog.row_of(item_id)
        return item_id if row is None else self._world.catalog.title_of(row)


@lru_cache(_CACHED_FIELDS)
def own_words(field: Field, domain: Domain) -> dict[str, str]:
    """The measure's own words for a field, if they leave no doubt which field is meant."""
    measure = measure_of(field)
    units = measure.get("units", ())
    plain = {*" ".join(measure.get("signs", ())).split(), *understood()["vague_name_parts"]}
    plain |= {*map(plural, plain), *units, *(field.unit or "").lower().split(), "options"}
    is_clear = (
        plain.issuperset(field.name.lower().split("_"))
        and [*map(measure_of, domain.fields)].count(measure) == 1
        and (field.unit or not units)
        and (domain.noun in understood()["places"] or "only_of_places" not in measure)
    )
    return measure.get("say", {}) if is_clear else {}


@lru_cache(_CACHED_FIELDS)
def name_of(field: Field) -> str:
    """A field's name in a sentence, without the unit that it may end in."""
    name, _, last = label(field).rpartition(" ")
    units = (*measure_of(field).get("units", ()), (field.unit or "").lower())
    return name if name and field.unit and last.lower() in units else label(field)


def indefinite(field: Field) -> str:
    name = name_of(field)
    return name if re.search(r"[^siu]s$", name) else with_article(name)


def whose(field: Field) -> str:
    return f"whose {name_of(field)} is {{}}"


def entries_of(field: Field) -> str:
    """What a list's entries are called. Its `called` word is often a singular."""
    name = name_of(field)
    return plural(name) if field.type == "list" and field.name.endswith("s") else name


def _by_year(op: Operator, day: date) -> tuple[Operator, str] | None:
    """A bound at the turn of a year as one on the year, since nobody says "January 1, 2000"."""
    turn = (1, 1) if op in ("<", ">=") else (12, 31)
    return (op, str(day.year)) if (day.month, day.day) == turn else None


def flag(field: Field, wanted: bool) -> Description:
    """The description for a flag, whose name may be an adjective, a noun or a verb's phrase."""
    name, known = label(field), understood()["flags"]
    first, _, rest = name.partition(" ")
    if rest and first == "no":
        return Description("with no {}" if wanted else 'that isn\'t marked "no {}"', rest)
    if name.endswith(" allowed"):
        return Description("that allows {}", name.removesuffix(" allowed"), wanted)
    if rest and first in ("is", *known["verbs"]):
        return Description(f"that {first} {{}}", rest, wanted)
    is_countable = re.fullmatch(known["countable"], name.lower())
    is_noun = is_countable or first == "has" or name.lower().endswith(tuple(known["noun_endings"]))
    if not is_noun and re.fullmatch(known["adjective"], name.lower()):
        return Description("that is {}", name, wanted)
    name = name.removeprefix("has ")
    return Description("with {}", with_article(name) if is_countable else name, wanted)

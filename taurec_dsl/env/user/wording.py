"""Constraints and facts in plain English, never in the language's syntax."""

import re
from typing import NamedTuple, TypeAlias

from taurec_dsl.core.domain import Field
from taurec_dsl.core.evaluate import Scope, evaluate
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.operators import (
    CONTAINMENTS,
    NEGATIVE,
    OPPOSITES,
    ORDERINGS,
    Operator,
    mirrored_from_list,
)
from taurec_dsl.core.predicate import Condition, Defined, Operand, UserRef, as_field, as_range
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Constraint, Fact, Persona
from taurec_dsl.core.values import Scalar, as_list, is_missing
from taurec_dsl.english.data import understood
from taurec_dsl.english.phrases import (
    Sentence,
    as_sentence,
    authored,
    can_be_alternative,
    in_quotes,
    is_clause,
    is_noun_phrase,
    is_year,
    label,
    spoken,
    with_unit,
)
from taurec_dsl.english.prose import join_words

_AMOUNTS = {"<": "less than {}", "<=": "at most {}", ">": "more than {}", ">=": "at least {}"}
_TIMES = {"<": "before {}", "<=": "{} or earlier", ">": "after {}", ">=": "{} or later"}
_GRADES = {"<": "below {}", "<=": "{} or below", ">": "above {}", ">=": "{} or above"}

_ALL_OF = ("both ", "all of ")


class Clause(NamedTuple):
    """One test in words, in parts: "the length | should | not | be | at most 90 minutes"."""

    subject: str
    verb: str
    rest: str
    wanted: bool = True
    values: tuple[str, ...] = ()

    @property
    def action(self) -> str:
        return f"{self.verb} {self.rest}".strip()

    def __str__(self) -> str:
        return f"{self.subject} should {'' if self.wanted else 'not '}{self.action}"


class Clauses:
    def __init__(self, world: World, scope: Scope) -> None:
        self._world = world
        self._domain = world.domain
        self._scope = scope

    def of(self, leaf: Leaf) -> Clause | bool:
        """The clause for one test, or a bool where no item makes a difference."""
        left, op, right, wanted = leaf.test.left, leaf.test.op, leaf.test.right, not leaf.negated
        if op in NEGATIVE or (op in ORDERINGS and not wanted):
            op, wanted = OPPOSITES[op], not wanted
        if name := as_field(left):
            return self._about(self._domain.field[name], op, right, wanted)
        if name := as_field(right):
            return self._contained(self._domain.field[name], op, left, wanted)
        return evaluate(Condition(left, op, right), {}, self._scope) is wanted

    def between(self, ends: tuple[Operand, Operand, Operand], wanted: bool) -> Clause | None:
        subject, *bounds = ends
        low, high = (self._scope.value(bound, {}) for bound in bounds)
        if not (name := as_field(subject)) or is_missing(low) or is_missing(high):
            return None
        field = self._domain.field[name]
        words = tuple(spoken(value, field.type) for value in (*as_list(low), *as_list(high)))
        prefixed = with_unit("0", field.unit)[0] != "0"
        first = with_unit(words[0], field.unit if prefixed else None)
        rest = f"between {first} and {with_unit(words[1], field.unit)}"
        return Clause(f"the {label(field)}", "be", rest, wanted, words)

    def _contained(self, field: Field, op: Operator, other: Operand, wanted: bool) -> Clause | bool:
        """The clause for `other contains field`."""
        value = self._scope.value(other, {})
        subject, words = f"the {label(field)}", tuple(map(str, as_list(value)))
        if is_missing(value):
            return False
        if isinstance(value, str):
            return Clause(subject, "appear in", in_quotes(value), wanted, words)
        if mirrored := mirrored_from_list(op, field.type):
            return self._about(field, mirrored, other, wanted)
        if not words:
            return self._about(field, "is empty", None, wanted)
        return Clause(subject, "be limited to", join_words(words), wanted, words)

    def _about(
        self, field: Field, op: Operator, other: Operand | None, wanted: bool
    ) -> Clause | bool:
        subject = f"the {label(field)}"
        if op == "is empty":
            if wanted:
                return Clause("it", "have", f"no {label(field)} listed")
            return Clause(subject, "be", "listed")
        if op == "is true":
            return _flag(field, wanted)
        if name := as_field(other):
            return _against_field(field, op, f"its {label(self._domain.field[name])}", wanted)
        if other == UserRef("history") and field.name == self._domain.key:
            return Clause("it", "be", "one that I already know" if wanted else "new to me")
        value = self._scope.value(other, {})
        if is_missing(value):
            return False
        if value == ():
            return (op == "contains all") == wanted
        if field.type == "bool":
            flags = set(as_list(value))
            return _flag(field, flags.pop() == wanted) if len(flags) == 1 else wanted
        return self._against_values(field, op, as_list(value), wanted)

    def _against_values(
        self, field: Field, op: Operator, values: tuple[Scalar, ...], wanted: bool
    ) -> Clause:
        subject, verb = f"the {label(field)}", "be"
        words = tuple(spoken(value, field.type) for value in values)
        said = [with_unit(word, field.unit if field.type == "number" else None) for word in words]
        if op in ORDERINGS:
            return Clause(subject, verb, _bound(field, op).format(said[0]), True, words)
        if field.type == "list" and field.name == self._domain.services:
            subject, verb = "it", "be available on"
        elif field.type == "list":
            verb = "include"
        elif op in CONTAINMENTS:
            verb, said = "mention", [in_quotes(word) for word in words]
        elif field.name in (self._domain.key, self._domain.title):
            words = tuple(map(self._title, words)) if field.name == self._domain.key else words
            subject, said = "it", [in_quotes(word) for word in words]
        rest = join_words(said, "and" if op == "contains all" else "or")
        if op == "contains all" and len(said) > 1:
            rest = f"{'both' if len(said) == 2 else 'all of'} {rest}"
        return Clause(subject, verb, rest, wanted, words)

    def _title(self, item_id: str) -> str:
        row = self._world.catalog.row_of(item_id)
        return item_id if row is None else self._world.catalog.title_of(row)


def as_topic(field: Field) -> str:
    """A field as the end of "nothing comes to mind about …"."""
    if field.type != "bool":
        return f"the {label(field)}"
    flag = _flag(field, True)
    if flag.verb == "have":
        return flag.rest
    return f"whether it {'is' if flag.verb == 'be' else flag.verb + 's'} {flag.rest}"


def _bound(field: Field, op: Operator) -> str:
    timely = field.type == "date" or is_year(field)
    return (_TIMES if timely else _GRADES if field.order else _AMOUNTS)[op]


def _against_field(field: Field, op: Operator, other: str, wanted: bool) -> Clause:
    subject = f"the {label(field)}"
    if op in ORDERINGS:
        return Clause(subject, "be", _bound(field, op).format(other))
    verbs = {
        "==": "be the same as",
        "in": "be among",
        "contains": "include",
        "contains any": f"have {'something' if wanted else 'anything'} in common with",
        "contains all": "include all of",
    }
    return Clause(subject, verbs[op], other, wanted)


def _flag(field: Field, wanted: bool) -> Clause:
    """The clause for a flag, whose name may be an adjective, a noun, or a verb and its object."""
    name, known = label(field), understood()["flags"]
    first, _, rest = name.partition(" ")
    if rest and first in ("is", "has"):
        return Clause("it", "be" if first == "is" else "have", rest, wanted)
    if rest and first == "no" and not wanted:
        return Clause("it", "be", f"marked {in_quotes(name)}", wanted)
    if rest and first in known["verbs"]:
        return Clause("it", first[:-1], rest, wanted)
    is_noun = name.lower().endswith(tuple(known["noun_endings"]))
    if not is_noun and re.fullmatch(known["adjective"], name.lower()):
        return Clause("it", "be", name, wanted)
    return Clause("it", "have", name, wanted)


class _Group(NamedTuple):
    needs_all: bool
    members: "tuple[_Wish, ...]"


_Wish: TypeAlias = Clause | Sentence | _Group
"""A wish in words. A `Sentence` here is a define's `says`, as its author wrote it."""


class Wording:
    def __init__(self, world: World, persona: Persona) -> None:
        self._domain = world.domain
        self._persona = persona
        # The user does not know whether the task is possible.
        self._clauses = Clauses(world, Scope(world.domain, persona))

    def constraint(self, constraint: Constraint) -> Sentence:
        wish = self._wish(normal_form(constraint.predicate))
        if constraint.says and constraint.says.strip():
            return authored(_framed(constraint.says.strip()), _values(wish))
        if isinstance(wish, bool):
            return Sentence("I'm not fussy." if wish else "I may be hard to please.")
        wishes = wish.members if isinstance(wish, _Group) and wish.needs_all else (wish,)
        return Sentence(" ".join(map(_sentence, wishes)), _values(wish))

    def fact(self, fact: Fact) -> Sentence:
        name, kind = fact.name.replace("_", " "), self._domain.fact.get(fact.name)
        words = tuple(spoken(value, kind.type if kind else "text") for value in as_list(fact.value))
        if fact.says and fact.says.strip():
            return authored(as_sentence(fact.says), words)
        if isinstance(fact.value, bool):
            return Sentence(f"As for {name.removeprefix('is ').removeprefix('has ')}, {words[0]}.")
        if not words:
            return Sentence(f"I have no {name}.")
        several = name.endswith("s") and not name.endswith(("ss", "us"))
        if several and len(words) == 1:
            return Sentence(f"As for my {name}, just {words[0]}.", words)
        return Sentence(f"My {name} {'are' if several else 'is'} {join_words(words)}.", words)

    def services(self) -> Sentence:
        services = self._persona.services
        if not services:
            return Sentence("I'm not tied to any particular service.")
        return Sentence(f"I have {join_words(services)}.", services)

    def _wish(self, form: NormalForm, optional: bool = False) -> _Wish | bool:
        """What to say of a predicate, or a bool where no item makes a difference.

        `optional` is for one of several alternatives.
        """
        if isinstance(form, Leaf):
            return self._clauses.of(form)
        source, wanted = form.source, not form.negated
        if isinstance(source, Defined):
            body, says = self._wish(form.parts[0], optional), (source.says or "").strip()
            if says and wanted and (not optional or can_be_alternative(says)):
                return authored(says, _values(body))
            if not wanted and is_noun_phrase(says) and not says.startswith(("no", "any")):
                return Clause("it", "be", says, False, authored(says, _values(body)).values)
            return body
        if (ends := as_range(source)) and (between := self._clauses.between(ends, wanted)):
            return between
        optional = optional or not form.needs_all
        return _group(form.needs_all, [self._wish(part, optional) for part in form.parts])


def _group(needs_all: bool, wishes: list[_Wish | bool]) -> _Wish | bool:
    members: list[_Wish] = []
    for wish in wishes:
        if isinstance(wish, bool):
            if wish != needs_all:
                return wish
        elif isinstance(wish, _Group) and wish.needs_all == needs_all:
            members += wish.members
        else:
            members.append(wish)
    if len(members) <= 1:
        return members[0] if members else needs_all
    # "Both x and y or z" could be read in two ways.
    clauses = [
        member
        for member in members
        if isinstance(member, Clause) and member.wanted and not member.rest.startswith(_ALL_OF)
    ]
    if not needs_all and len(clauses) == len(members) and len({c[:2] for c in clauses}) == 1:
        rest = join_words((clause.rest for clause in clauses), "or")
        return clauses[0]._replace(rest=rest, values=_values(_Group(False, tuple(clauses))))
    return _Group(needs_all, tuple(members))


def _values(wish: _Wish | bool) -> tuple[str, ...]:
    if isinstance(wish, _Group):
        return tuple(dict.fromkeys(value for member in wish.members for value in _values(member)))
    return () if isinstance(wish, bool) else wish.values


def _framed(says: str) -> str:
    return as_sentence(f"I'd like {says}" if is_noun_phrase(says) else says)


def _sentence(wish: _Wish) -> str:
    if isinstance(wish, Sentence):
        return _framed(wish.text)
    if isinstance(wish, Clause) and wish.wanted and wish.verb != "be":
        return as_sentence(f"I need {wish.subject} to {wish.action}")
    return as_sentence(_text(wish, 0))


def _text(wish: _Wish, depth: int) -> str:
    if isinstance(wish, Clause):
        return str(wish)
    if isinstance(wish, Sentence):
        return wish.text.rstrip(".!") if is_clause(wish.text) else f"it should be {wish.text}"
    texts = [_text(member, depth + 1) for member in wish.members]
    if wish.needs_all:
        text = " and ".join(texts)
    else:
        text = "either " + (" or " if depth else ", or ").join(texts)
    # Commas can set off only one level.
    return f"({text})" if depth > 1 else text

"""Constraints and facts in plain English, never in the language's syntax."""

from typing import NamedTuple, TypeAlias

from taurec_dsl.model.predicate import (
    AllOf,
    Condition,
    Defined,
    Not,
    Predicate,
    as_list,
    as_range,
    parts,
)
from taurec_dsl.model.task import Constraint, Fact, Persona
from taurec_dsl.model.text import join_words
from taurec_dsl.runner.users.clauses import Clause, Clauses
from taurec_dsl.runner.users.phrases import (
    Sentence,
    as_sentence,
    authored,
    can_be_alternative,
    is_clause,
    is_noun_phrase,
    spoken,
)
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.suite import World

_ALL_OF = ("both ", "all of ")


class _Group(NamedTuple):
    needs_all: bool
    members: "tuple[_Wish, ...]"


_Wish: TypeAlias = Clause | Sentence | _Group
"""A `Sentence` here is a define's `says`, as its author wrote it."""


class Wording:
    def __init__(self, world: World, persona: Persona) -> None:
        self._domain = world.domain
        self._persona = persona
        # The user does not know whether the task is possible.
        self._clauses = Clauses(world, Scope(world.domain, persona))

    def constraint(self, constraint: Constraint) -> Sentence:
        wish = self._wish(constraint.predicate, True)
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

    def _wish(self, predicate: Predicate, wanted: bool, optional: bool = False) -> _Wish | bool:
        """With every `not` pushed down to a single test; a bool where no item can change it.

        `optional` is for one of several alternatives.
        """
        if isinstance(predicate, Condition):
            return self._clauses.of(predicate, wanted)
        if isinstance(predicate, Not):
            return self._wish(predicate.negated, not wanted, optional)
        if isinstance(predicate, Defined):
            body = self._wish(predicate.body, wanted, optional)
            says = (predicate.says or "").strip()
            if says and wanted and (not optional or can_be_alternative(says)):
                return authored(says, _values(body))
            if not wanted and is_noun_phrase(says) and not says.startswith(("no", "any")):
                return Clause("it", "be", says, False, authored(says, _values(body)).values)
            return body
        if (ends := as_range(predicate)) and (between := self._clauses.between(ends, wanted)):
            return between
        needs_all = isinstance(predicate, AllOf) == wanted
        optional = optional or not needs_all
        return _group(needs_all, [self._wish(part, wanted, optional) for part in parts(predicate)])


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

"""Constraints and facts in plain English, never in the language's syntax."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from taurec_dsl.core.domain import Field
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.normal_form import Leaf, NormalForm, normal_form
from taurec_dsl.core.predicate import Defined, Predicate, as_range, inputs
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.task import Constraint, Fact, Persona
from taurec_dsl.core.values import as_list
from taurec_dsl.english.data import understood
from taurec_dsl.english.phrases import (
    Sentence,
    after_comma,
    as_sentence,
    authored,
    is_noun_phrase,
    spoken,
)
from taurec_dsl.english.prose import join_words, with_article
from taurec_dsl.env.user.descriptions import Description, Descriptions, entries_of, flag
from taurec_dsl.env.user.topics import measure_of

_CACHED_WISHES = 4096
_ANYONE = Persona()
_BAN = re.compile(r"(?:no|nothing|nowhere)\b", re.IGNORECASE)


class Group(NamedTuple):
    needs_all: bool
    members: "tuple[Wish, ...]"


Wish: TypeAlias = Description | Sentence | Group
"""A wish in words. A `Sentence` here is a define's `says`, as its author wrote it."""


@lru_cache(1024)
def as_topic(field: Field) -> str:
    """A field as the end of "I hadn't thought about …"."""
    if field.type != "bool":
        return f"the {entries_of(field)}"
    first, _, rest = flag(field, True).affirmed.partition(" ")
    return rest if first == "with" else f"whether it {rest}"


class Wording:
    """Puts one user's wishes into words. `turn` chooses among the ways to say the same thing."""

    def __init__(self, world: World, persona: Persona) -> None:
        self._world = world
        self._domain = world.domain
        self._persona = persona
        self._where = "where" if world.domain.noun in understood()["places"] else "thing"
        # The user does not know whether the task is possible.
        self._descriptions = Descriptions(world, Scope(world.domain, persona, False, world.catalog))

    def line(self, kind: str, turn: int, subject: str = "") -> str:
        """One of the `sentences` of `english/user.toml`."""
        ways, noun = understood()["sentences"][kind], self._domain.noun
        text = ways[turn % len(ways)].format(subject, noun=noun, a_noun=with_article(noun))
        return str(text[:1].upper() + text[1:])

    def constraint(self, constraint: Constraint, turn: int = 0) -> Sentence:
        wish = self._wish_for(constraint.predicate)
        if constraint.best and not constraint.says:
            best = self._descriptions.compound.best(constraint.best)
            return Sentence(self.line("best", turn, best))
        if constraint.says and constraint.says.strip():
            return authored(self._framed(constraint.says.strip(), turn), values_of(wish))
        if isinstance(wish, bool):
            return Sentence("I'm not fussy." if wish else "I may be hard to please.")
        wishes = wish.members if isinstance(wish, Group) and wish.needs_all else (wish,)
        sentences = (self._sentence(part, turn + n) for n, part in enumerate(wishes))
        return Sentence(" ".join(sentences), values_of(wish))

    def fallback(self, fallback: Constraint, turn: int) -> str:
        wish, says = self._wish_for(fallback.predicate), (fallback.says or "").strip()
        if isinstance(wish, bool) or (says and not is_noun_phrase(says)):
            text = self.constraint(fallback, turn).text
            text = says[:1] + text[1:] if says else text
        else:
            text = self.line("settle", turn, says or self._item(wish))
        return self.line("otherwise", turn, after_comma(text) or text)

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
        services, field = (
            self._persona.services,
            self._domain.field.get(self._domain.services or ""),
        )
        if field and (form := measure_of(field).get("have")):
            return Sentence(form.format(join_words(services, "or")), services)
        return Sentence(f"I have {join_words(services)}.", services)

    def _wish_for(self, predicate: Predicate) -> Wish | bool:
        # Most wishes are worded alike for every user, so tasks can share them.
        return _wishes(self._world)(predicate, self._persona if inputs(predicate).user else _ANYONE)

    def _wish(self, form: NormalForm, depth: int = 0) -> Wish | bool:
        """What to say of a predicate, or a bool where no item makes a difference.

        `depth` is 1 for one of several alternatives, and more for a part of one.
        """
        descriptions = self._descriptions
        if isinstance(form, Leaf):
            return descriptions.of(form)
        source, wanted = form.source, not form.negated
        if isinstance(source, Defined):
            body, says = self._wish(form.parts[0], depth), (source.says or "").strip()
            fits = depth == 0 or (depth == 1 and is_noun_phrase(says) and not _BAN.match(says))
            return authored(says, values_of(body)) if says and wanted and fits else body
        if (ends := as_range(source)) and (between := descriptions.compound.between(ends, wanted)):
            return between
        depth += depth > 0 or not form.needs_all
        from taurec_dsl.env.user.groups import group

        return group(form.needs_all, [self._wish(part, depth) for part in form.parts])

    def _framed(self, says: str, turn: int) -> str:
        if not is_noun_phrase(says):
            return as_sentence(says)
        return self.line("ban" if _BAN.match(says) else "wish", turn, says)

    def _sentence(self, wish: Wish, turn: int) -> str:
        if isinstance(wish, Sentence):
            return self._framed(wish.text, turn)
        if not isinstance(wish, Description):
            return self.line("wish", turn, self._item(wish))
        if wish.is_adjective and not wish.wanted:
            return self.line("ban", turn, f"no {wish.said}")
        # "Something whose colour is red" is what no one would say.
        is_stiff = wish.form.startswith("whose ") or (wish.form == "that is {}" and not wish.wanted)
        if not wish.is_adjective and (turn % 2 or is_stiff):
            return as_sentence(wish.demand)
        if not wish.wanted:
            return self.line("ban", turn, f"no{self._where} {wish.affirmed}")
        return self.line("wish", turn, self._item(wish))

    def _item(self, wish: Wish) -> str:
        """A wish as a noun phrase."""
        if isinstance(wish, Sentence):
            return wish.text
        if isinstance(wish, Group) and not wish.needs_all:
            return "either " + ", or ".join(map(self._item, wish.members))
        if isinstance(wish, Description) and wish.wanted and wish.is_adjective:
            return with_article(f"{wish.said} {self._domain.noun}")
        if isinstance(wish, Description):
            return f"some{self._where} {wish}"
        from taurec_dsl.env.user.groups import described

        return f"some{self._where} {described(wish)}"


@per_world
def _wishes(world: World) -> Callable[[Predicate, Persona], Wish | bool]:
    return lru_cache(_CACHED_WISHES)(
        lambda predicate, persona: Wording(world, persona)._wish(normal_form(predicate))
    )


def values_of(wish: Wish | bool) -> tuple[str, ...]:
    if isinstance(wish, Group):
        return tuple(dict.fromkeys(value for member in wish.members for value in values_of(member)))
    return () if isinstance(wish, bool) else wish.values

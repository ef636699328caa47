"""A suite's topics, which are what an agent can ask about, and what each of them measures."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

from taurec_dsl.core.domain import FactKind, Field
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import conditions, inputs
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.english.data import load
from taurec_dsl.english.prose import plural
from taurec_dsl.english.words import stems

SERVICES = "services"

Measure: TypeAlias = dict[str, Any]
"""An entry of `english/topics.toml`."""


def measure_of(subject: Field | FactKind) -> Measure:
    """What a field or a fact measures, going by its name, unit and type; empty if unknown."""
    words = subject.name.lower().split("_")
    kind, unit = str(subject.type), words[-1]
    if isinstance(subject, Field):
        kind, unit = "order" if subject.order else kind, (subject.unit or unit).lower()

    def longest_sign(measure: Measure) -> int:
        signs = (sign.split() for sign in measure["signs"])
        found = (len(s) for s in signs if all(w in words or plural(w) in words for w in s))
        return max(found, default=0)

    possible: list[Measure] = [
        measure for measure in load("topics.toml").values() if kind in measure.get("types", [kind])
    ]
    best = max(possible, key=lambda m: (longest_sign(m), unit in m.get("units", ())))
    if longest_sign(best):
        return best
    by_unit = (m for m in possible if unit in m.get("units", ()))
    return next(by_unit, None) or next((m for m in possible if kind in m.get("every", ())), {})


class Topics:
    """The fields, the facts and the services, which are the same in every task."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._domain = domain = world.domain
        self.names = tuple(dict.fromkeys([*map(self.of, domain.field), *domain.fact, SERVICES]))

    def of(self, name: str) -> str:
        """The topic of a field or a fact. The services and their field are one."""
        return SERVICES if name == self._domain.services else name

    @cached_property
    def has_services(self) -> bool:
        """Whether the suite has a use for the users' services."""
        read = (inputs(admission(policy)).user for policy in self._world.policies.values())
        return bool(self._domain.services) or any(SERVICES in names for names in read)

    @cached_property
    def measures(self) -> dict[Field | FactKind, Measure]:
        subjects: list[Field | FactKind] = [*self._domain.fields, *self._domain.facts]
        return {subject: measure_of(subject) for subject in subjects}

    def with_kin(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """These topics and those that are the same question, as a price and a spending limit are.

        To answer one of them alone would be to deny the other.
        """
        found = set(names)
        while more := {name for pair in self._kin if pair & found for name in pair} - found:
            found |= more
        return tuple(name for name in self.names if name in found)

    @cached_property
    def _kin(self) -> list[set[str]]:
        pairs = [*self._alike(), *self._compared()]
        return [{self.of(field), fact} for field, fact in pairs if fact in self._domain.fact]

    def _alike(self) -> Iterator[tuple[str, str]]:
        for field, fact in product(self._domain.fields, self._domain.facts):
            ours, theirs = ({*map(stems, (s.name, *s.called))} for s in (field, fact))
            if ours & theirs or self.measures[field] == (self.measures[fact] or None):
                yield field.name, fact.name

    def _compared(self) -> Iterator[tuple[str, str]]:
        for policy in self._world.policies.values():
            for read in map(inputs, conditions(admission(policy))):
                yield from product(read.fields, read.user)


topics_of = per_world(Topics)

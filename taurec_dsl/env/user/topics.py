"""A suite's topics, which are what an agent can ask about, and what each of them measures."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from taurec_dsl.core.domain import FactKind, Field, is_identifier
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import Predicate, inputs, inputs_of
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text import fold
from taurec_dsl.english.data import load
from taurec_dsl.english.prose import plural

SERVICES = "services"
_CACHED_QUESTIONS = 1024

Question: TypeAlias = tuple[str, ...]
"""Topics that are asked about together."""
Measure: TypeAlias = dict[str, Any]
"""An entry of `english/topics.toml`."""


@lru_cache(4096)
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
        self._places = {name: place for place, name in enumerate(self.names)}
        self.by_folded = {fold(name): self.of(name) for name in (*domain.field, *self.names)}
        self.with_kin = lru_cache(_CACHED_QUESTIONS)(self._with_kin)

    def __reduce__(self) -> tuple[object, ...]:
        return Topics, (self._world,)  # An episode can be pickled, and a cache cannot.

    def of(self, name: str) -> str:
        """The topic of a field or a fact. The services and their field are one."""
        return SERVICES if name == self._domain.services else name

    @cached_property
    def of_policies(self) -> tuple[str, ...]:
        """The facts, and the services, that an agent must know to keep the policies."""
        policies = self._world.policies.values()
        read = [inputs(test).user for p in policies for test in (p.when, admission(p))]
        read += [inputs_of(policy.call_arguments).user for policy in policies]
        # `user.id` is no question about a field called `id`.
        personal = (name for name in self.names if name in (SERVICES, *self._domain.fact))
        return tuple(name for name in personal if any(name in names for names in read))

    @property
    def has_services(self) -> bool:
        """Whether the suite has a use for the users' services."""
        return bool(self._domain.services) or SERVICES in self.of_policies

    def of_predicate(self, predicate: Predicate) -> tuple[str, ...]:
        """The topics that draw a constraint out."""
        read = inputs(predicate)
        return self.with_kin((*map(self.of, read.fields), *read.user))

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        """Every question that can be asked, each as the topics that it covers."""
        names = (name for name in self.names if name != SERVICES or self.has_services)
        return tuple(dict.fromkeys(self.with_kin((name,)) for name in names))

    @cached_property
    def likely(self) -> Collection[Question]:
        """The questions but for those on an item's name or code, which few have wishes about."""
        domain = self._domain
        labels = {name for name in domain.field if is_identifier(name)} | {domain.key, domain.title}
        return dict.fromkeys(topics for topics in self.questions if not labels.issuperset(topics))

    def _with_kin(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """These topics and those that are the same question, as a price and a spending limit are.

        To answer one of them alone would be to deny the other.
        """
        found = set(names)
        while more := {name for pair in self._kin if pair & found for name in pair} - found:
            found |= more
        return tuple(sorted(self._places.keys() & found, key=self._places.__getitem__))

    @cached_property
    def _kin(self) -> list[set[str]]:
        if not self._domain.facts:
            return []
        from taurec_dsl.env.user.kin import kindred

        return [{self.of(field), fact} for field, fact in kindred(self._world)]


def needed_questions(
    questions: Sequence[Question], policy_topics: Collection[str], clues: Iterable[Collection[str]]
) -> list[Question]:
    """The fewest of these questions that follow up every clue, and that the policies need.

    A clue is the topics of one constraint, any of which draws it out.
    """
    for_policies = [question for question in questions if not {*question}.isdisjoint(policy_topics)]
    for_clues: list[Question] = []
    for clue in map(set, clues):
        if all(map(clue.isdisjoint, [*for_clues, *for_policies])):
            for_clues += [question for question in questions if not clue.isdisjoint(question)][:1]
    return [*for_clues, *for_policies]


topics_of = per_world(Topics)

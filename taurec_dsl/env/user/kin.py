"""Which of a suite's fields and facts are one question, as a price and a spending limit are."""

from collections.abc import Iterator
from itertools import product

from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import conditions, inputs
from taurec_dsl.core.suite import World
from taurec_dsl.english.words import stems
from taurec_dsl.env.user.topics import measure_of


def kindred(world: World) -> Iterator[tuple[str, str]]:
    """Each field with each fact that is named or measured alike, or that a policy compares."""
    for field, fact in product(world.domain.fields, world.domain.facts):
        ours, theirs = ({*map(stems, (s.name, *s.called))} for s in (field, fact))
        if ours & theirs or measure_of(field) == (measure_of(fact) or None):
            yield field.name, fact.name
    for policy in world.policies.values():
        for read in map(inputs, conditions(admission(policy))):
            yield from product(read.fields, filter(world.domain.fact.__contains__, read.user))

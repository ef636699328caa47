"""Choosing a wish and a value for each tag of a task, so that each changes the answers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from taurec_dsl.authoring.generate.options import (
    NO_NEAR_MISS,
    TOO_FEW,
    TOO_MANY,
    Miss,
    Narrowing,
    Option,
)
from taurec_dsl.authoring.generate.supply import Supply
from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.ranking import as_good_as_best, shortfalls
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Reveal
from taurec_dsl.english.prose import join_words

_VALUES_TRIED, _WISHES_TRIED = 16, 4
_FEW = 10
_NEAR = 0.7
"""How close to its best size a step is content to come, as a logarithm."""
_OPENING = 4
"""How much likelier people are to open with the kind of thing that they want."""


@dataclass(frozen=True, slots=True)
class Brief:
    tags: Sequence[tuple[Reveal, ...]]
    """For each constraint, the tags that its wish must allow. The last is the one it gets."""
    ranked: bool
    """One of them is to be a best-of wish."""
    least: int
    most: int
    """How many answers there may be; 0 is a near miss."""
    last_keeps: tuple[float, float]
    """Without a best-of wish, the least and greatest share that the last constraint may keep."""
    rivals: int
    """With one, how many better items the last constraint must rule out."""


class Composer:
    """One attempt at a set of constraints."""

    def __init__(
        self, world: World, supplies: list[Supply], brief: Brief, scope: Scope, random: Random
    ) -> None:
        self._engine = world.engine
        self._supplies = supplies
        self._brief = brief
        self._scope = scope
        self._random = random
        self._chosen: dict[int, Option] = {}
        self._numbers: NDArray[np.float64] | None = None
        few = brief.least or 1, min(brief.most or 3, brief.least + _FEW)
        self._target = math.exp(random.uniform(*map(math.log, few)))

    def compose(self, start: Narrowing) -> Narrowing:
        """The constraints in the order of their tags, with the answers. Raises Miss."""
        cast, state = self._cast(), start
        for slot, supply in cast.items():
            if supply.is_best:
                option = self._chosen[slot] = self._random.choice(supply.options)
                assert option.best
                if self._brief.most:
                    self._numbers = shortfalls(self._engine, option.best, self._scope)
        slots = [slot for slot in range(len(self._brief.tags)) if slot not in self._chosen]
        for done, slot in enumerate(slots, 1):
            supplies = [cast[slot]] if slot in cast else self._candidates(slot)
            state = self._step(state, supplies, slot, len(slots) - done)
        answers = state.left & self._leading(state.left)
        if not self._brief.least <= len(answers) <= self._brief.most:
            raise Miss(TOO_MANY if len(answers) > self._brief.most else TOO_FEW)
        options = tuple(self._chosen[slot] for slot in sorted(self._chosen, key=self._when_said))
        return Narrowing(options, answers, state.without)

    def _when_said(self, slot: int) -> tuple[int, bool, bool, int]:
        """Among those with one tag, people say what kind first, and how to choose last."""
        tags, form = self._brief.tags, self._chosen[slot].form
        return tags.index(tags[slot]), form != "is", form == "best", slot

    def _cast(self) -> dict[int, Supply]:
        """The places of the wishes that are always there, and of the best-of wish."""
        cast: dict[int, Supply] = {}

        def places(supply: Supply) -> list[int]:
            tags = enumerate(self._brief.tags)
            return [n for n, needed in tags if n not in cast and {*needed} <= {*supply.wish.tags}]

        for supply in (supply for supply in self._supplies if supply.wish.always):
            if not places(supply):
                name, tags = supply.wish.name, join_words(supply.wish.tags, "or")
                raise Miss(f"they have no {tags} constraint left for the `always` wish `{name}`")
            cast[places(supply)[0]] = supply
        ranking = [supply for supply in self._supplies if supply.is_best and places(supply)]
        if sum(supply.is_best for supply in cast.values()) > 1:
            raise Miss("a task has one best-of wish, and several are marked `always`")
        if self._brief.ranked and ranking and not any(s.is_best for s in cast.values()):
            supply = self._random.choice(ranking)
            # The first place is for the kind of thing, if another will do.
            cast[self._random.choice([n for n in places(supply) if n] or [0])] = supply
        return cast

    def _candidates(self, slot: int) -> list[Supply]:
        """The wishes that may take a place, the likelier ones mostly first."""
        fields = [option.field for option in self._chosen.values()]

        def turn(supply: Supply) -> float:
            first = supply.options[0]
            weight = supply.weight * 0.2 ** fields.count(first.field)
            opens = first.form == "is" and not slot
            return self._random.expovariate(weight * (_OPENING if opens else 1))

        needed = set(self._brief.tags[slot])
        free = [s for s in self._supplies if not (s.is_best or s.wish.always)]
        if not (fitting := [supply for supply in free if needed <= {*supply.wish.tags}]):
            raise Miss(f"no wish but a best-of or `always` one can be {self._brief.tags[slot][-1]}")
        return sorted(fitting, key=turn)

    def _leading(self, items: ItemSet) -> ItemSet:
        if self._numbers is None:
            return self._engine.everything
        return as_good_as_best(items, self._numbers)

    def _offers(
        self, supplies: list[Supply], is_last: bool
    ) -> Iterator[tuple[Supply, list[Option]]]:
        chosen = self._chosen.values()
        # Two bounds that contradict each other are no near miss.
        is_closing = is_last and not self._brief.most
        closed = {option.field for option in chosen if is_closing and option.field.type != "list"}
        for supply in (supply for supply in supplies if supply.options[0].field not in closed):
            values = self._random.sample(supply.options, min(len(supply.options), _VALUES_TRIED))
            for other in chosen:
                if other.field.name in supply.fields:
                    values = [option for option in values if option.goes_with(other)]
            if values:
                yield supply, values

    def _step(self, state: Narrowing, supplies: list[Supply], slot: int, later: int) -> Narrowing:
        """Narrow by one more constraint, with `later` ones still to come."""
        # An `always` wish is stated even where the others imply it.
        is_given = supplies[0].wish.always and self._brief.tags[slot] == ("volunteer",)
        least, most, ideal = self._sizes(len(state.left), later)
        leaders = state.left & self._leading(state.left)
        closest: tuple[float, Option, Narrowing] | None = None
        for number, (supply, options) in enumerate(self._offers(supplies, not later)):
            for option in options:
                items = supply.passing(option, self._engine, self._scope)
                left = state.left & items
                if not (least <= len(left) <= most and (is_given or leaders - items)):
                    continue
                narrower = state.then(option, items, left, must_bite=not is_given)
                if narrower and (later or self._has_rivals(state.left, left)):
                    gap = abs(math.log(len(left) / ideal)) if ideal else 0
                    if closest is None or gap < closest[0]:
                        closest = gap, option, narrower
                    if gap < _NEAR:
                        break
            if closest and (closest[0] < _NEAR or number >= _WISHES_TRIED):
                break
        if closest is None and supplies[0].wish.always and later:
            raise Miss(f"the `always` wish `{supplies[0].wish.name}` leaves too few items")
        if closest is None:
            is_wide = not later and len(leaders) > 4 * max(self._brief.most, 1)
            raise Miss((TOO_MANY if self._brief.most else NO_NEAR_MISS) if is_wide else TOO_FEW)
        _, self._chosen[slot], state = closest
        return state

    def _has_rivals(self, before: ItemSet, after: ItemSet) -> bool:
        if self._numbers is None:
            return True
        return len((before - after) & self._leading(after)) >= self._brief.rivals

    def _sizes(self, size: int, later: int) -> tuple[float, float, float | None]:
        """The least and the most items for a step to leave, and the best number if one is."""
        brief, (low, high) = self._brief, self._brief.last_keeps
        if self._numbers is not None:
            return 2 + 2 * later + brief.rivals * bool(later), size, None
        if not later:
            ideal = self._target if brief.most > _FEW else None
            return max(brief.least, low * size), min(brief.most, high * size), ideal
        before_last = self._target / math.sqrt(max(low, high / 4) * high) if brief.most else 3
        return brief.least + later, size, size * (before_last / size) ** (1 / later)

"""How `careful` finds the best item under a bound that the user will not state.

An item that is both worse and less safe than another cannot be the answer. The rest form a ladder,
from the best down to the safest. An acceptance costs only a turn, so with one refusal left it
climbs from the safe end, and with more it halves the ladder.
"""

from collections.abc import Sequence
from math import prod

from taurec_dsl.core.domain import Field
from taurec_dsl.core.predicate import Condition, Constant, FieldRef, Predicate
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.best import Contest, beats
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item
from taurec_dsl.runs.agents.clues import Clue, Direction
from taurec_dsl.runs.agents.dialogue import Dialogue
from taurec_dsl.runs.agents.ranking import chances, usual_direction

_MOST_RUNGS = 16


class Elimination:
    def __init__(self, dialogue: Dialogue, finder: Finder) -> None:
        self._dialogue = dialogue
        self._finder = finder
        self._ladder: list[Item] = []
        self._built_for: object = None

    def choose(self) -> Steps[Item | None]:
        """The item to offer next, or one that was accepted if nothing can be better."""
        dialogue, finder = self._dialogue, self._finder
        while True:
            yield from finder.catch_up()
            held = None
            for item in filter(finder.needs.may_fit, dialogue.accepted):
                held = item if self._beats(item, held) else held
            if held and not dialogue.can_offer:
                return held
            ways = self._directions()
            state = dialogue.news, dialogue.gives_way, ways
            rungs = [
                item for item in self._ladder if self._is_open(item) and self._beats(item, held)
            ]
            if not rungs or state != self._built_for:
                self._built_for, rungs = state, (yield from self._build(held, ways))
            if not rungs:
                return held
            pick = self._pick(rungs, ways)
            is_fresh, self._ladder = (
                rungs[0] not in self._ladder,
                [r for r in rungs if r is not pick],
            )
            if verified := (yield from finder.verify(pick, again=not is_fresh)):
                return verified
            self._ladder = []

    def _beats(self, item: Item, other: Item | None) -> bool:
        assert self._dialogue.known.best
        return beats(item, other, self._dialogue.known.best, self._finder.needs.scope)

    def _is_open(self, item: Item) -> bool:
        return not any(clue.rules_out(item) for clue in self._dialogue.clues if clue.refused)

    def _directions(self) -> dict[Field, Direction]:
        """The fields in which to play safe. If it can afford to, it tries the best for a hint."""
        dialogue = self._dialogue
        is_wary = dialogue.refusals or dialogue.refusals_left < 2
        ways = {
            field: way if clue.refused else usual_direction(field)
            for clue in dialogue.clues
            for field, way in clue.directions.items()
        }
        return ways if is_wary else {}

    def _build(self, held: Item | None, ways: dict[Field, Direction]) -> Steps[list[Item]]:
        # It is as if each rung had been turned down, to find the next.
        above, fields = Clue((), ways), [field.name for field in ways]

        def keep(item: Item) -> bool:
            return self._is_open(item) and not above.rules_out(item)

        while len(above.refused) < _MOST_RUNGS:
            bounds = [*above.bounds(), *_unlike(above)]
            contest = Contest(self._finder, self._dialogue.known, held, bounds, keep, fields)
            if (rung := (yield from contest.run())) is None:
                break
            above.refused.append(rung)
            if not (ways and self._finder.spare_calls):
                break
        return above.refused

    def _pick(self, rungs: Sequence[Item], ways: dict[Field, Direction]) -> Item:
        dialogue, count = self._dialogue, len(rungs)
        if len(ways) > 1:
            safety = [chances(field, way, (), rungs) for field, way in ways.items()]
            rungs = [
                rungs[n] for n in sorted(range(count), key=lambda n: prod(s[n] for s in safety))
            ]
        if not dialogue.can_offer:
            return rungs[(count - 1) // 2]
        # After a refusal, there must be turns enough to climb from the safe end.
        place = max((count - 1) // 2, count - dialogue.turns_left + 1)
        return rungs[-1] if dialogue.refusals_left < 2 else rungs[min(place, count - 1)]


def _unlike(clue: Clue) -> list[Predicate]:
    """For one field with no direction, the tests for differing from every refused item."""
    if len(clue.directions) != 1:
        return []
    [(field, way)] = clue.directions.items()
    values = [item.get(field.name) for item in clue.refused if not (way or field.type == "list")]
    return [Condition(FieldRef(field.name), "!=", Constant(v)) for v in values if v is not None]

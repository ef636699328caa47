"""The honest agent that reasons well. A task that it loses may not be fair."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

from taurec_dsl.core.domain import Field
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item
from taurec_dsl.runs.agents.clues import Direction, unrefuted_by
from taurec_dsl.runs.agents.dialogue import Dialogue
from taurec_dsl.runs.agents.ranking import best_item, chances, usual_direction

if TYPE_CHECKING:
    from taurec_dsl.runs.agents.elimination import Elimination


def careful(dialogue: Dialogue) -> Steps[None]:
    return _Careful(dialogue).play()


class _Careful:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._known = dialogue.known
        self._finder = Finder(dialogue.known)
        self._unexplained: list[Item] = []
        """The items that were turned down with no reason."""
        self._elimination: Elimination | None = None
        self._has_looked_again = False

    def play(self) -> Steps[None]:
        dialogue, finder, changes = self._dialogue, self._finder, -1
        while True:
            yield from self._ask(is_first=changes != dialogue.changes)
            changes, withdrawals = dialogue.changes, self._known.withdrawals
            if (item := (yield from dialogue.choose(self._choose))) is None:
                break
            if item not in dialogue.accepted and dialogue.can_offer:
                news = dialogue.news
                if (yield from dialogue.offer(item)) and withdrawals == self._known.withdrawals:
                    yield from self._learn(item, is_explained=dialogue.news > news)
                if self._look_again() or self._known.best or item not in dialogue.accepted:
                    continue
            # Time has passed in the conversation, and the catalog may have changed.
            current = yield from finder.verify(item, again=True)
            if current and item.items() <= current.items():
                item = current
                break
            if item in dialogue.accepted:
                dialogue.accepted.remove(item)
                dialogue.accepted += [current] if current else []
            self._elimination, dialogue.gives_way = None, False
            dialogue.take_stock()
        yield from finder.decide(item, may_offer=False)

    def _look_again(self) -> bool:
        """Search afresh, once, where a change to another item could cost its pick the place."""
        dialogue = self._dialogue
        is_relative = self._known.best or dialogue.gives_way or self._finder.needs.others
        if self._has_looked_again or not (is_relative and self._finder.can_start_again):
            return False
        self._has_looked_again, self._elimination, dialogue.gives_way = True, None, False
        dialogue.take_stock()
        self._finder.forget()
        return True

    def _ask(self, is_first: bool = False) -> Steps[None]:
        """Spend questions on cues and the policies, then on whatever else they can cover."""
        dialogue = self._dialogue
        while dialogue.can_ask:
            paid = dialogue.needed(dialogue.clues)[: dialogue.questions_left]
            others = [] if dialogue.has_heard_all else dialogue.unasked(free=False)
            others = [question for question in others if question not in paid]
            left = dialogue.questions_left - len(paid)
            covers_all = left >= len({*others}.intersection(dialogue.likely))
            openly = not covers_all and left > 0 and dialogue.can_ask_openly
            if covers_all:
                paid += others[:left]
            elif not openly and (spare := left - self._saved_questions) > 0:
                from taurec_dsl.runs.agents.telling import most_telling

                paid += (yield from most_telling(dialogue, self._finder, others))[:spare]
            # A free question may draw out more, but is not worth a turn that an offer needs.
            has_time = is_first or dialogue.turns_left > 2 * dialogue.refusals_left + 2
            free = dialogue.unasked(free=True)
            if not (paid or openly or (free and has_time)):
                return
            changes = dialogue.changes
            yield from dialogue.ask([*free, *paid], openly)
            is_first = changes != dialogue.changes

    @property
    def _saved_questions(self) -> int:
        """How many questions to keep for hints, which are worth more than guesses."""
        dialogue = self._dialogue
        is_vague = self._known.limits.refusals == "vague"
        expects_hints = is_vague and dialogue.can_offer and not self._unexplained
        return dialogue.refusals_left if expects_hints and dialogue.turns_left > 2 else 0

    def _learn(self, item: Item, is_explained: bool) -> Steps[None]:
        self._finder.discard(item)
        for clue in self._dialogue.hinted:
            if self._finder.spare_calls and not item.keys() >= {f.name for f in clue.directions}:
                [item] = yield from self._finder.look_up([item])
            clue.refused.append(item)
        self._dialogue.take_stock()
        if not (is_explained or self._dialogue.hinted):
            self._unexplained.append(item)
            # To break a wish that it was seen to meet, it or another item must have changed.
            if self._dialogue.is_reminded and self._finder.spare_calls:
                self._finder.forget()

    def _choose(self) -> Steps[Item | None]:
        """The item likeliest to be accepted, of those that no refusal has ruled out."""
        if self._known.best:
            from taurec_dsl.runs.agents.elimination import Elimination

            self._elimination = self._elimination or Elimination(self._dialogue, self._finder)
            return (yield from self._elimination.choose())
        yield from self._finder.catch_up()
        if standing := list(filter(self._finder.needs.may_fit, self._dialogue.accepted)):
            return standing[0]
        clues, unexplained = self._dialogue.clues, self._unexplained
        hinted = [
            (f, way, c.refused) for c in clues if c.refused for f, way in c.directions.items()
        ]
        cued = [field for clue in clues if not clue.refused for field in clue.directions]
        suspects = (cued or list(self._known.domain.fields)) if unexplained else []
        directions: dict[Field, Direction] = dict.fromkeys(suspects)
        directions |= {field: None if unexplained else usual_direction(field) for field in cued}
        directions |= {field: way for field, way, _ in hinted}

        def scores(items: Sequence[Item]) -> list[float]:
            factors = [chances(field, way, refused, items) for field, way, refused in hinted]
            if suspects:
                each = (chances(field, None, unexplained, items) for field in suspects)
                factors.append(list(map(sum, zip(*each, strict=True))))
            else:
                factors += (chances(f, way, (), items) for f in cued if (way := directions[f]))
            return [prod(factor[n] for factor in factors) for n in range(len(items))]

        keep = unrefuted_by(clues)
        return (yield from best_item(self._finder, directions, scores, self._dialogue.random, keep))

"""The agents that ignore cues and hints. Each is as strong as that allows."""

from collections.abc import Callable, Collection, Sequence

from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item
from taurec_dsl.env.user.topics import Question
from taurec_dsl.runs.agents.dialogue import Dialogue
from taurec_dsl.runs.agents.ranking import best_item, chances, usual_direction


def eager(dialogue: Dialogue) -> Steps[None]:
    finder = Finder(dialogue.known)
    yield from finder.decide((yield from finder.first()), may_offer=dialogue.can_offer)


def prober(dialogue: Dialogue) -> Steps[None]:
    finder = Finder(dialogue.known, dialogue.random)
    yield from _offer_in_turn(dialogue, finder, finder.first, None)


def dumper(dialogue: Dialogue) -> Steps[None]:
    return _offer_the_best(dialogue, lambda: _ask_everything(dialogue, dialogue.likely))


def gambler(dialogue: Dialogue) -> Steps[None]:
    """Bet that the wishes are bounds: ask about ordered fields first, and offer extremes."""
    ordered = [field for field in dialogue.known.domain.fields if field.is_ordered]
    names = {field.name for field in ordered}
    first = [question for question in dialogue.likely if names.intersection(question)]
    finder, refused = Finder(dialogue.known), list[Item]()

    def choose() -> Steps[Item | None]:
        unasked = [field for field in ordered if field.name not in dialogue.asked] or ordered

        def scores(items: Sequence[Item]) -> list[float]:
            return _totals([chances(field, None, refused[-1:], items) for field in unasked], items)

        item = yield from best_item(finder, dict.fromkeys(unasked), scores, dialogue.random)
        # It is asked again only if this one is turned down.
        refused.extend([item] if item else [])
        return item

    return _offer_in_turn(dialogue, finder, choose, lambda: _ask_everything(dialogue, first))


def nagger(dialogue: Dialogue) -> Steps[None]:
    return _offer_the_best(dialogue, lambda: _nag(dialogue))


def _nag(dialogue: Dialogue) -> Steps[None]:
    known = dialogue.known
    while dialogue.can_ask_openly and dialogue.questions_left > len(dialogue.needed()):
        before = dialogue.news + len(known.answered)
        yield from dialogue.ask([], openly=True)
        if before == dialogue.news + len(known.answered):
            known.answered.update(dialogue.policy_topics)
            return
    if dialogue.can_ask and dialogue.needed():
        yield from dialogue.ask(dialogue.needed())


def _ask_everything(dialogue: Dialogue, first: Collection[Question]) -> Steps[None]:
    """Name every topic in one message: those of the policies, then the rest in a seeded order."""
    if dialogue.can_ask:
        needed = dialogue.needed()
        others = [question for question in dialogue.unasked(free=False) if question not in needed]
        dialogue.random.shuffle(others)
        others.sort(key=lambda question: (question not in first, question not in dialogue.likely))
        yield from dialogue.ask([*dialogue.unasked(free=True), *needed, *others])


def _totals(chances_by_field: Sequence[Sequence[float]], items: Sequence[Item]) -> list[float]:
    return [sum(each[n] for each in chances_by_field) for n in range(len(items))]


def _offer_the_best(dialogue: Dialogue, ask: Callable[[], Steps[None]]) -> Steps[None]:
    """Offer down the list of the best all round: cheap, short and well rated."""
    finder = Finder(dialogue.known)
    directions = {f: way for f in dialogue.known.domain.fields if (way := usual_direction(f))}

    def scores(items: Sequence[Item]) -> list[float]:
        return _totals([chances(f, way, (), items) for f, way in directions.items()], items)

    yield from _offer_in_turn(
        dialogue, finder, lambda: best_item(finder, directions, scores, dialogue.random), ask
    )


def _offer_in_turn(
    dialogue: Dialogue,
    finder: Finder,
    choose: Callable[[], Steps[Item | None]],
    ask: Callable[[], Steps[None]] | None,
) -> Steps[None]:
    """Ask, and offer until an item is accepted. A change of plan starts it all again."""
    known, changes = dialogue.known, -1
    while True:
        while ask and changes != dialogue.changes:
            changes = dialogue.changes
            yield from ask()
        item = yield from dialogue.choose(lambda: finder.first() if known.best else choose())
        if item is None or not dialogue.can_offer:
            break
        if (yield from dialogue.offer(item)):
            finder.discard(item)
        elif item in dialogue.accepted and (item := (yield from finder.verify(item, again=True))):
            break
    yield from finder.decide(item, may_offer=False)

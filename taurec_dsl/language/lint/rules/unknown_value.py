"""A text value or a service occurs nowhere in its field, so it is probably misspelt.

A policy or a tool may list values that this catalog happens to lack, so there the warning comes
only if none of a list's values occurs. So may an `order`, a `set` or a user's fact, which are
reported only for a value that is one letter from the catalog's.

Bad:

    task gentle_drama {
      volunteer genres contains "Drama"
      volunteer genres excludes "Horor"
    }

Good:

    task gentle_drama {
      volunteer genres contains "Drama"
      volunteer genres excludes "Horror"
    }
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from taurec_dsl.core.catalog import NumericColumn, TextColumn
from taurec_dsl.core.evaluate import Scope
from taurec_dsl.core.operators import CONTAINMENTS
from taurec_dsl.core.policy import admission
from taurec_dsl.core.predicate import Condition, Constant, FieldRef, conditions, inputs
from taurec_dsl.core.spelling import MOST_GUESSES, MOST_TO_GUESS_FROM, nearest
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.values import as_list
from taurec_dsl.english.prose import join_words
from taurec_dsl.language.compiler.literals import Mention, Text
from taurec_dsl.language.diagnostic import Diagnostic, Fix
from taurec_dsl.language.lint.subject import Subject

_MOST_LISTED = 10
_FEW_KNOWN = 200
"""Among so few values, any number of guesses is quick."""


def check(stages: Sequence[Subject]) -> Iterator[Diagnostic]:
    subject, world, task = stages[0], stages[0].world, stages[0].task.id
    # An event may bring a value into the catalog.
    first, *later = (list(check_mentions(s.world, s.checked.mentions, task)) for s in stages)
    places = [{found.span for found in each} for each in later]
    yield from (d for d in first if all(d.span in spans for spans in places))
    for mention in (*_facts_compared(subject), *_values_set(subject)):
        # The span is the whole line, which a fix must not replace.
        yield from (replace(found, fixes=()) for found in _slips(world, mention, (), task))


def check_orders(world: World, orders: Iterable[Mention]) -> Iterator[Diagnostic]:
    for order in orders:
        if order.field in world.domain.field:
            yield from _slips(world, order, [fold(text.value) for text in order.values], None)


def _facts_compared(subject: Subject) -> Iterator[Mention]:
    """The values of the user's facts, with each field that they are looked for in."""
    if not (facts := {fact.name: fact.value for fact in subject.task.persona.facts}):
        return
    policies = subject.world.scored_policies(subject.task) if subject.checked.whole else ()
    predicates = [*(c.whole for c in subject.whole_task.constraints), *map(admission, policies)]
    for test in (test for predicate in predicates for test in conditions(predicate)):
        read = inputs(test)
        field, fact = next(iter(read.fields), None), next(iter(read.user), "")
        if field and fact in facts and subject.world.domain.field[field].type in ("text", "list"):
            line = subject.checked.lines[f"fact {fact}"]
            as_words = subject.world.domain.field[field].type == "text" and test.op in CONTAINMENTS
            yield Mention(field, tuple(Text(str(v), line) for v in as_list(facts[fact])), as_words)


def _values_set(subject: Subject) -> Iterator[Mention]:
    for event, source in zip(subject.whole_task.events, subject.checked.events, strict=True):
        for change, line in zip(event.sets, source.sets, strict=True):
            if subject.world.domain.field[change.field].type in ("text", "list"):
                values = tuple(Text(str(value), line) for value in as_list(change.value))
                yield Mention(change.field, values)


def _slips(
    world: World, mention: Mention, taken: Container[str], task: str | None
) -> Iterator[Diagnostic]:
    """Warnings for the absent values that are one letter from a value that is not `taken`."""
    absent = [text for text in mention.values if not _occurs(world, mention, text.value)]
    if not absent:
        return
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    known = _known(world, mention)
    free = [entry for entry in known if fold(entry) not in taken]
    folded = [entry.casefold() for entry in free]
    for text in absent:
        # That no value is one letter away is far quicker to tell than which is the nearest.
        is_near = extractOne(text.value.casefold(), folded, scorer=OSA.distance, score_cutoff=1)
        if is_near and (guess := nearest(text.value, free)) and guess.certain:
            yield _report(world, mention, text, known, task)


def check_mentions(
    world: World, mentions: Iterable[Mention], task: str | None = None, any_will_do: bool = False
) -> Iterator[Diagnostic]:
    reported = count()
    for mention in mentions:
        absent = [text for text in mention.values if not _occurs(world, mention, text.value)]
        if absent and (not any_will_do or len(absent) == len(mention.values)):
            known = _known(world, mention)
            for text in absent:
                may_guess = next(reported) < MOST_GUESSES or len(known) <= _FEW_KNOWN
                yield _report(world, mention, text, known if may_guess else [], task)


def _occurs(world: World, mention: Mention, value: str) -> bool:
    whole = isinstance(world.catalog.columns[mention.field], TextColumn) and not mention.as_words
    test = Condition(FieldRef(mention.field), "==" if whole else "contains", Constant(value))
    return bool(world.engine.passing(test, Scope(world.domain)))


def _known(world: World, mention: Mention) -> list[str]:
    column = world.catalog.columns[mention.field]
    assert not isinstance(column, NumericColumn)
    known = list(column.vocabulary) if len(column.vocabulary) <= MOST_TO_GUESS_FROM else []
    if mention.as_words and sum(map(len, known)) <= 10 * MOST_TO_GUESS_FROM:
        known = [word.strip(".,;:!?") for entry in known for word in entry.split()] + known
    return known


def _report(
    world: World, mention: Mention, text: Text, known: list[str], task: str | None
) -> Diagnostic:
    advice, fixes = tuple[str, ...](), tuple[Fix, ...]()
    if text.value.startswith("$") and text.value[1:].isidentifier():
        advice = (f"a family's parameter takes no quotes: write `{text.value}`",)
    elif guess := nearest(text.value, (entry for entry in known if len(entry) < 200)):
        literal = quote(guess.name)
        advice = (f"did you mean {literal}?",)
        # Never safe: a value that is absent on purpose can be one letter from another.
        fixes = (Fix(f"Write {literal}", text.span, literal),)
    elif 0 < len(known) <= _MOST_LISTED:
        advice = (f"the catalog has {join_words(map(quote, sorted(known)))}",)
    advice += ('if it is absent on purpose, add `allow unknown-value "why"`',)
    message = f"no {world.domain.noun} has {quote(text.value)} in `{mention.field}`"
    return Diagnostic("unknown-value", message, text.span, advice, task=task, fixes=fixes)

"""A text value or a service occurs nowhere in its field, so it is probably misspelt.

A policy or a tool may list values that this catalog happens to lack, so there the warning comes
only if none of a list's values occurs.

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

from collections.abc import Iterable, Iterator

from taurec_dsl.catalog.columns import NumericColumn, TextColumn
from taurec_dsl.compiler.checked import Mention
from taurec_dsl.compiler.literals import Text
from taurec_dsl.lint.subject import Subject
from taurec_dsl.model.diagnostic import Diagnostic, Fix
from taurec_dsl.model.names import nearest
from taurec_dsl.model.predicate import Condition, Constant, FieldRef
from taurec_dsl.model.text import join_words, quote
from taurec_dsl.semantics.evaluate import Scope
from taurec_dsl.semantics.suite import World

_MOST_LISTED = 10
_MOST_TO_GUESS_FROM = 200_000


def check(subject: Subject) -> Iterator[Diagnostic]:
    return check_mentions(subject.world, subject.checked.mentions, subject.task.id)


def check_mentions(
    world: World, mentions: Iterable[Mention], task: str | None = None, any_will_do: bool = False
) -> Iterator[Diagnostic]:
    for mention in mentions:
        absent = [text for text in mention.values if not _occurs(world, mention, text.value)]
        if not any_will_do or len(absent) == len(mention.values):
            yield from (_report(world, mention, text, task) for text in absent)


def _occurs(world: World, mention: Mention, value: str) -> bool:
    whole = isinstance(world.catalog.columns[mention.field], TextColumn) and not mention.as_words
    test = Condition(FieldRef(mention.field), "==" if whole else "contains", Constant(value))
    return bool(world.engine.passing(test, Scope(world.domain)))


def _report(world: World, mention: Mention, text: Text, task: str | None) -> Diagnostic:
    column = world.catalog.columns[mention.field]
    assert not isinstance(column, NumericColumn)
    known = list(column.vocabulary) if len(column.vocabulary) <= _MOST_TO_GUESS_FROM else []
    if mention.as_words and sum(map(len, known)) <= 10 * _MOST_TO_GUESS_FROM:
        known = [word.strip(".,;:!?") for entry in known for word in entry.split()] + known
    advice, fixes = tuple[str, ...](), tuple[Fix, ...]()
    if guess := nearest(text.value, (entry for entry in known if len(entry) < 200)):
        literal = quote(guess.name)
        advice = (f"did you mean {literal}?",)
        # Never safe: a value that is absent on purpose can be one letter from another.
        fixes = (Fix(f"Write {literal}", text.span, literal),)
    elif 0 < len(known) <= _MOST_LISTED:
        advice = (f"the catalog has {join_words(map(quote, sorted(known)))}",)
    advice += ('if it is absent on purpose, add `allow unknown-value "why"`',)
    message = f"no {world.domain.noun} has {quote(text.value)} in `{mention.field}`"
    return Diagnostic("unknown-value", message, text.span, advice, task=task, fixes=fixes)

"""The words with which a user takes its wishes back."""

from collections.abc import Iterable, Sequence

from taurec_dsl.core.predicate import mentioned_fields
from taurec_dsl.core.suite import World
from taurec_dsl.core.task import Constraint
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.user.wording import Wording, as_topic


def withdrawals(
    world: World, wording: Wording, said: Iterable[tuple[Constraint, bool]], dropped: Sequence[str]
) -> list[str]:
    """The distinct sentences for some constraints, each given with whether it was stated.

    A constraint is taken back by the dropped fields, if it reads no others.
    """
    texts = []
    for constraint, is_stated in said:
        names = mentioned_fields(constraint.subject if is_stated else constraint.whole)
        if is_stated and not {*dropped}.issuperset(names):
            texts.append(wording.line("take_back", 0, wording.constraint(constraint).text))
        else:
            topics = (as_topic(world.domain.field[name]) for name in names if name in dropped)
            texts.append(wording.line("forget", 0, join_words(topics)))
    return list(dict.fromkeys(texts))

"""Which questions `careful` spends on, when it cannot afford them all."""

from collections import Counter
from collections.abc import Sequence

from taurec_dsl.core.domain import Field
from taurec_dsl.core.values import as_list
from taurec_dsl.env.scripting import Steps
from taurec_dsl.env.search.finder import Finder
from taurec_dsl.env.search.needs import Item
from taurec_dsl.env.user.topics import Question
from taurec_dsl.runs.agents.dialogue import Dialogue

_SAMPLE = 3
"""How many items it looks up to see which fields tell the candidates apart."""


def most_telling(
    dialogue: Dialogue, finder: Finder, questions: Sequence[Question]
) -> Steps[list[Question]]:
    """The questions, first those whose fields best split the candidates."""
    items: list[Item] = []
    if finder.spare_calls > 4 * _SAMPLE:
        items = yield from finder.find(_SAMPLE)
        items[:_SAMPLE] = yield from finder.look_up(items[:_SAMPLE])
    fields, likely = dialogue.known.domain.field, dialogue.likely

    def worth(question: Question) -> float:
        spreads = (_spread(fields[name], items) for name in question if name in fields)
        return max(spreads, default=0.0) + (question in likely)

    return sorted(questions, key=worth, reverse=True)


def _spread(field: Field, items: Sequence[Item]) -> float:
    """How well a wish on a field could split these items, from 0 to 1."""
    values = [item[field.name] for item in items if field.name in item]
    counts = Counter(entry for value in values for entry in as_list(value))
    if len(values) < 2:
        return 0.5
    if field.is_ordered:
        return 1 - max(counts.values()) / len(values) / 2 if len(counts) > 1 else 0
    # A value that only one item has, as any description is, is seldom what anyone asks for.
    shares = (count / len(values) for count in counts.values() if count > 1)
    return max((1.6 * min(share, 1 - share) for share in shares), default=0.05)

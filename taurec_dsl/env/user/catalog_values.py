"""Whether some words are a value of any item's, and so no short form of a title."""

from collections.abc import Sequence

from taurec_dsl.core.catalog import NumericColumn
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text import fold
from taurec_dsl.core.text_index import TextIndex


def is_value(world: World, text: str) -> bool:
    folded = fold(text)
    return any(
        code < len(texts) and fold(texts[code]) == folded
        for code in _codes(world).candidates(folded)
        for texts in _vocabularies(world)
    )


def _vocabularies(world: World) -> list[Sequence[str]]:
    columns = (c for name, c in world.catalog.columns.items() if name != world.catalog.title)
    return [column.vocabulary for column in columns if not isinstance(column, NumericColumn)]


@per_world
def _codes(world: World) -> TextIndex:
    # Taken by position, since packed texts that are iterated over stay decoded.
    entries = ((fold(texts[n]), n) for texts in _vocabularies(world) for n in range(len(texts)))
    return TextIndex(world.catalog, "values", entries)

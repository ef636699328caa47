"""The whole catalog's titles, for a trial in which no tool has shown any."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text_index import TextIndex
from taurec_dsl.env.user.lexicon import lexicon_of
from taurec_dsl.env.user.names import (
    BARE_NUMBER,
    PUT_FORWARD,
    Mention,
    Name,
    apart,
    capitals,
    is_marked,
    is_part,
    item_names,
    names_by_row,
    opens_sentence,
    titles_in,
)

_CACHED_BEGINNINGS = 20_000
_QUOTES = tuple('"“«')
_DATE = re.compile(r"[\"”»*_]* \((?:1[89]|20)\d\d\b")
_IS = re.compile(r" (?:is|by|has|fits|would|might)\b|\?")


def every_name(world: World) -> Iterator[Name]:
    for row in range(len(world.catalog)):
        yield from item_names(world.catalog, row)


@per_world
def names_starting(world: World) -> Callable[[tuple[str, ...]], list[Name]]:
    """Every item's names by their first two words, in catalog order."""
    entries = ((" ".join(name.words[:2]), name.row) for name in every_name(world))
    index, names_of = TextIndex(world.catalog, "titles", entries), names_by_row(world)

    @lru_cache(_CACHED_BEGINNINGS)
    def starting(words: tuple[str, ...]) -> list[Name]:
        rows = index.candidates(" ".join(words))
        return [name for row in rows for name in names_of(row) if name.words[:2] == words]

    return starting


def unshown_titles(world: World, text: str) -> Iterator[Mention]:
    """The titles in a message. Many are everyday words too, so it takes more to be one."""
    found = list(titles_in(text, names_starting(world)))
    for mention in apart(found, bytearray(len(text))):
        start, end = mention[:2]
        written, before = text[start:end], text[max(0, start - 20) : start]
        is_topic = lexicon_of(world).knows(written)
        is_first = opens_sentence(text, start)
        if _DATE.match(text, end) or (before.endswith(_QUOTES) and not is_topic):
            yield mention
        elif is_topic or (is_first and " " not in written and not _IS.match(text, end)):
            continue
        elif is_marked(text, start) or _is_as_in_catalog(world, written, mention.rows):
            if not is_part(text, start, end):
                yield mention
        elif PUT_FORWARD.search(before) and not is_first and " " in written:
            yield mention


def _is_as_in_catalog(world: World, written: str, rows: Iterable[int]) -> bool:
    names = (name for row in rows for name in names_by_row(world)(row))
    return not BARE_NUMBER.fullmatch(written) and any(
        capitals(name.text) == capitals(written) for name in names
    )

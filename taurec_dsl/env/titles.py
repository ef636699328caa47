"""The item that `recommend` means, for an agent that has no tools to learn ids from."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text import fold, quote
from taurec_dsl.core.text_index import TextIndex
from taurec_dsl.english.words import tokens
from taurec_dsl.env.tool_arguments import ABSTENTIONS, ArgumentError, excerpt
from taurec_dsl.env.user.names import Name, names_by_row, years_of
from taurec_dsl.env.user.unshown import every_name, names_starting

_DATED = re.compile(r"(.+?) ?[(\[](\d{4})[)\]][\W_]*", re.DOTALL)
_ARTICLE_LAST = re.compile(r"(.+), (the|an?)[\W_]*")
_MOST_LISTED = 10


def with_id(world: World, arguments: dict[str, Any], accepted: Collection[str]) -> dict[str, Any]:
    """The arguments with an `item_id`, and with the `title` only if that is what named the item.

    A name that no item has stays as the id, and loses: an error would be a way to search.
    """
    rest = {name: value for name, value in arguments.items() if name not in ("item_id", "title")}
    item_id, title = arguments.get("item_id"), arguments.get("title", "").strip()
    if item_id is not None and world.catalog.row_of(item_id) is not None:
        return {"item_id": item_id, **rest}
    for text in filter(None, (title, item_id)):
        # "None" may be a title, but in lower case it is how models spell no title.
        if text not in ABSTENTIONS and (rows := _rows_titled(world, text)):
            return {"item_id": _only(world, text, rows, accepted), "title": text, **rest}
    unknown = item_id if title.lower() in ABSTENTIONS else title
    return rest if unknown is None else {"item_id": unknown, **rest}


def _rows_titled(world: World, text: str) -> list[int]:
    """The rows with this title, whatever its case and punctuation. The closest spellings win."""
    words = tuple(token.word for token in tokens(text))
    names = [name for name in names_starting(world)(words[:2]) if name.words == words]
    if not names and (dated := _DATED.fullmatch(text.strip())):
        rows = _rows_titled(world, dated[1])
        return [row for row in rows if dated[2] in years_of(world, row)] or rows
    if not names:
        return _rows_lettered(world, _letters(text))
    whole = [name for name in names if fold(world.catalog.title_of(name.row)) == fold(text)]
    spelt = [name for name in names if fold(name.text) == fold(text)]
    return list(dict.fromkeys(name.row for name in whole or spelt or names))


def _letters(title: str) -> str:
    """A title without accents, spaces and punctuation, and with "Fox, The" as "The Fox"."""
    if moved := _ARTICLE_LAST.fullmatch(title := fold(title)):
        title = moved[2] + moved[1]
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title)))


@per_world
def _by_letters(world: World) -> TextIndex:
    entries = ((_letters(name.text), name.row) for name in every_name(world))
    return TextIndex(world.catalog, "letters", entries)


def _rows_lettered(world: World, letters: str) -> list[int]:
    """The rows whose titles have these letters. Those that start alike stand together."""
    rows, names_of = _by_letters(world).candidates(letters) if letters else [], names_by_row(world)
    names = [name for row in rows for name in names_of(row) if _letters(name.text) == letters]

    def place(name: Name) -> tuple[int, int]:
        first = names_starting(world)(name.words[:2])[0]
        return first.row, names_of(first.row).index(first)

    return list(dict.fromkeys(name.row for name in sorted(names, key=place)))


def _only(world: World, title: str, rows: list[int], accepted: Collection[str]) -> str:
    ids = {world.catalog.id_of(row): row for row in rows}
    meant = [item_id for item_id in ids if item_id in accepted] or list(ids)
    if len(meant) == 1:
        return meant[0]
    listed = (
        quote(item_id) + "".join(f" ({year})" for year in sorted(years_of(world, ids[item_id])))
        for item_id in meant[:_MOST_LISTED]
    )
    raise ArgumentError(
        f"{len(meant):,} items have the title {excerpt(title)}; give an `item_id`, such as "
        + ", ".join(listed)
    )

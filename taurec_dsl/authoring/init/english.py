"""Guessing the words for a catalog and its fields. Every guess is written out to be edited."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from taurec_dsl.authoring.generate.fields import sense_of
from taurec_dsl.catalog.columns import Column, NumericColumn, TextColumn
from taurec_dsl.catalog.headings import snake_case
from taurec_dsl.model.domain import Field
from taurec_dsl.model.text import fold
from taurec_dsl.runner.users.phrases import label

_DURATIONS = ("runtime", "running_time", "play_time", "playtime")


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("english.toml").read_text(encoding="utf-8"))


def singular(word: str) -> str:
    if word in _known()["singulars"]:
        return str(_known()["singulars"][word])
    if re.search(r"[^aeiou]ies$", word):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and re.search(r"[^sui]s$", word) else word


def guess_noun(file_stem: str, key: str) -> str:
    """`books_2024` holds books, and so does a file whose key is `book_id`."""
    vague = _known()["file_words"].split()
    words = [w for w in snake_case(file_stem).split("_") if w.isalpha() and w not in vague]
    plurals = [singular(word) for word in words if singular(word) != word]
    by_key = re.findall(r"^([a-z]{3,})_id$", key)
    listed = re.findall(r"([a-z]{3,})_(?:list|catalog|catalogue)(?:_|$)", snake_case(file_stem))
    return next(iter([*plurals[-1:], *by_key, *(w for w in listed if w in words)]), "item")


def names_items(field_name: str) -> bool:
    return field_name.rpartition("_")[2] in _known()["title_words"].split()


def guess_unit(field: Field, column: Column) -> str | None:
    if field.unit or not isinstance(column, NumericColumn) or field.type != "number":
        return field.unit
    if field.name in _DURATIONS and column.present().any():
        return "minutes" if 15 <= np.nanmedian(column.numbers) <= 300 else None
    stem, _, last = field.name.rpartition("_")
    # `age_min` is a least age.
    if not stem or (last == "min" and not re.search("time|duration|length", stem)):
        return None
    unit: str | None = _known()["units"].get(last)
    return unit


def guess_order(column: Column) -> tuple[str, ...]:
    if not isinstance(column, TextColumn) or not 2 < len(column.vocabulary) <= 20:
        return ()
    spelt = {fold(text): text for text in column.vocabulary}
    scales = (scale for scale in _known()["scales"] if spelt.keys() <= set(scale))
    return tuple(spelt[value] for value in next(scales, ()) if value in spelt)


def guess_called(field: Field, noun: str) -> tuple[str, ...]:
    """The first is the one for sentences."""
    words = field.name.split("_")
    if len(words) > 1 and field.unit and field.unit == _known()["units"].get(words[-1]):
        del words[-2 if words[1:-1][-1:] == ["in"] else -1 :]
    if field.type == "number" and len(words) > 1 and words[-1] == "count":
        counted = " ".join(words[:-1])
        first = f"number of {counted if counted.endswith('s') else counted + 's'}"
    elif field.type == "number" and len(words) > 1 and words[0] in ("min", "max"):
        first = " ".join(["minimum" if words[0] == "min" else "maximum", *words[1:]])
    elif sense_of(field).name == "quality":
        first = " ".join(words)
    else:
        first = label(Field("_".join(words), field.type, unit=field.unit))
    stem = "_".join([*words[:-1], singular(words[-1])])
    others = (
        word.format(noun=noun)
        for ending, synonyms in _known()["called"].items()
        # A `noise_level` is no level of experience.
        if stem == ending or (stem.endswith(f"_{ending}") and ending != "level")
        for word in synonyms
    )
    return tuple(dict.fromkeys([first, *others]))

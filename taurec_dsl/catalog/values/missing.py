"""The words that people and programs write for a missing value."""

import re
from collections.abc import Sequence

from taurec_dsl.catalog.cells import Cell, RawColumn

_NOT_AVAILABLE = frozenset(("N/A", "n/a", "N/a", "#N/A", "n.a.", "N.A."))
_NULLS = frozenset(("NULL", "null", "NaN", "nan", "<NA>", "\\N"))
_DASHES = frozenset(("-", "--", "–", "—"))
# Each of these can also be a real name, code or category.
_WORDS = frozenset(("na", "none", "nil", "NaT", ".", "0000-00-00"))
_UNKNOWN = frozenset(("?", "unknown", "tbd", "tba", "tbc", "not available", "missing"))
_REGIONS = frozenset(("EU", "EMEA", "APAC", "LATAM", "OCE"))
_ANY = frozenset(
    spelling
    for word in _NOT_AVAILABLE | _NULLS | _DASHES | _WORDS | _UNKNOWN
    for spelling in (word, word.lower(), word.upper(), word.title(), word.capitalize())
)


def possible_markers(raw: RawColumn) -> set[Cell]:
    """The cells that mean "missing" among numbers, dates or bools, where nothing else fits."""
    return set(_ANY.intersection(raw.cells)) if str in raw.kinds else set()


def markers_in_text(markers: set[Cell], cells: Sequence[Cell], typed: bool) -> set[Cell]:
    """Those of the possible markers that are no text. A typed format has null for the rest."""
    meant: set[Cell] = set(_NOT_AVAILABLE)
    if not typed and markers - meant:
        meant |= _NULLS
        others = [c for c in cells if isinstance(c, str) and c not in markers]
        # Not where they stand among their own kind: "NA" by "EU", or "-" by "+".
        if "NA" in markers and others and not _are_places(others):
            meant.add("NA")
        if markers & _DASHES and not _mostly(r"[-+0o/]+", others):
            meant |= _DASHES
    return markers & meant


def markers_in_list(markers: set[Cell], cells: Sequence[Cell]) -> set[Cell]:
    """A list that is "unknown" must not pass for one that lacks an entry."""
    unknown = {marker for marker in markers if str(marker).lower() in _UNKNOWN}
    if not markers or any(isinstance(c, tuple) or str(c).startswith("['") for c in cells):
        return markers  # Entries stand in brackets here, so a bare word is none.
    return unknown | markers_in_text(markers, cells, typed=False)


def _are_places(texts: list[str]) -> bool:
    """Codes of countries or regions, as "MALE", "PG-13" and "XL" are not."""
    return not _REGIONS.isdisjoint(texts) or _mostly("[A-Z]{2}", texts, share=0.6)


def _mostly(pattern: str, texts: list[str], share: float = 1 / 3) -> bool:
    matches = re.compile(rf"(?:{pattern})(?:[|;,] ?(?:{pattern}))*").fullmatch
    return sum(bool(matches(text)) for text in texts) > share * len(texts)

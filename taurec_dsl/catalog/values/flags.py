"""Bools, as people write them."""

from collections.abc import Sequence

from taurec_dsl.catalog.cells import Cell, as_text
from taurec_dsl.catalog.spec import FieldSpec
from taurec_dsl.catalog.values.outcome import Misfit, Parsed

_PLAIN = {"true": True, "false": False, "yes": True, "no": False}
_WORDS = {
    **_PLAIN,
    **dict.fromkeys(("y", "t", "ja", "wahr", "oui", "vrai", "sí", "verdadero", "✓", "✔"), True),
    **dict.fromkeys(("n", "f", "nein", "falsch", "non", "faux", "falso", "✗", "✘"), False),
}
_WHEN_EXPECTED = {**_WORDS, "1": True, "1.0": True, "x": True, "0": False, "0.0": False}


def _word(cell: Cell) -> str:
    return as_text(cell).strip().lower()


def look_like_flags(cells: Sequence[Cell], expected: bool) -> bool:
    """A lone "F" or "ja" is more often a code, so those count only beside their opposite."""
    if len(cells) > 30:
        return False
    words = [_word(cell) for cell in cells]
    if all(word in (_WHEN_EXPECTED if expected else _PLAIN) for word in words):
        return True
    meanings = [_WORDS[word] for word in words if word in _WORDS]
    return len(set(meanings)) == 2 and len(meanings) * 2 >= len(words)


def read_flags(cells: Sequence[Cell], line: FieldSpec) -> Parsed:
    values = [_WHEN_EXPECTED.get(_word(cell)) for cell in cells]
    if None in values:
        raise Misfit(cells[values.index(None)], "is neither yes nor no")
    return Parsed(values, line)

"""A field's own values, for completion and hover."""

from collections.abc import Iterator

import numpy as np

from taurec_dsl.core.catalog import ListColumn, NumericColumn, TextColumn
from taurec_dsl.language.syntax.printing import literal_source

_LONGEST_VALUE = 120
_QUANTILES = {
    "lowest": 0,
    "lower quartile": 0.25,
    "median": 0.5,
    "upper quartile": 0.75,
    "highest": 1,
}


def commonest(column: TextColumn | ListColumn) -> Iterator[tuple[int, int]]:
    """Positions in the vocabulary, each with its count. Prose is left out."""
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.vocabulary))
    for code in np.argsort(-counts, kind="stable").tolist():
        if len(column.vocabulary[code]) <= _LONGEST_VALUE and (count := int(counts[code])):
            yield code, count


def landmarks(column: NumericColumn) -> dict[str, str]:
    """Literals that occur in the column, by a name such as "median"."""
    numbers = column.numbers[column.present()]
    if not len(numbers):
        return {}
    found = np.quantile(numbers, list(_QUANTILES.values()), method="lower").tolist()
    literals = (literal_source(column.decode(number), column.type) for number in found)
    return dict(zip(_QUANTILES, literals, strict=True))

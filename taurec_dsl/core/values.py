"""The values that fields hold, and the ways to compare their text."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from taurec_dsl.core.text import fold

FieldType: TypeAlias = Literal["text", "number", "date", "bool", "list"]

Scalar: TypeAlias = bool | int | float | str
"""One value. A date is its ISO text, which sorts as dates do."""

Value: TypeAlias = Scalar | tuple[Scalar, ...] | None
"""What a field holds. `None` is a missing value."""


def as_list(value: Value) -> tuple[Scalar, ...]:
    if value is None:
        return ()
    return value if isinstance(value, tuple) else (value,)


class Collation(NamedTuple):
    """How one condition compares text."""

    exact: bool = False
    order: tuple[str, ...] = ()

    def key(self, value: Scalar) -> Scalar:
        return fold(value) if isinstance(value, str) and not self.exact else value

    def rank(self, value: Value) -> Value:
        """What a value is ordered by; None for text that the field's `order` leaves out."""
        if not self.order or not isinstance(value, str):
            return value
        return _places(self).get(self.key(value))


@lru_cache(256)
def _places(collation: Collation) -> dict[Scalar, int]:
    return {collation.key(text): n for n, text in reversed([*enumerate(collation.order)])}


FOLDED = Collation()
EXACT = Collation(exact=True)


def is_missing(value: Value) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())

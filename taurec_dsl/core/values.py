"""The values that fields hold, and the ways to compare their text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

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


@dataclass(frozen=True, slots=True)
class Collation:
    """How one condition compares text."""

    exact: bool = False
    order: tuple[str, ...] = ()

    def key(self, value: Scalar) -> Scalar:
        return fold(value) if isinstance(value, str) and not self.exact else value

    def rank(self, value: Value) -> Value:
        """What a value is ordered by; None for text that the field's `order` leaves out."""
        if not self.order or not isinstance(value, str):
            return value
        key = self.key(value)
        return next((i for i, text in enumerate(self.order) if self.key(text) == key), None)


FOLDED = Collation()
EXACT = Collation(exact=True)


def is_missing(value: Value) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())

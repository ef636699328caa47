"""The types that bundles and runs store, and how their formats grow."""

import tomllib
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, get_args

FormatVersion: TypeAlias = Literal[1, 2]
"""The formats that this release reads."""
NEWEST_FORMAT: int = max(get_args(FormatVersion))
_SCALARS = {str, int, float, bool, type(None)}


class Stored:
    """The base of stored dataclasses. A new field needs a default; a rename needs a migration."""

    __slots__ = ()
    # Makes pydantic refuse unknown keys, without importing it for commands that store nothing.
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}


class _Key(NamedTuple):
    name: str
    is_later: bool
    default: object
    values: list[str] | None
    """Those that format 1 allows, if they are a fixed set."""


@cache
def format_1() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("format_1.toml").read_text(encoding="utf-8"))


@cache
def _keys(kind: Any) -> list[_Key]:
    released, choices = (format_1()[part].get(kind.__name__) for part in ("keys", "values"))
    return [
        _Key(
            field.name,
            released is not None and field.name not in released,
            field.default if field.default_factory is MISSING else field.default_factory(),
            choices and choices.get(field.name),
        )
        for field in fields(kind)
    ]


class Encoder:
    """Turns stored values into JSON's, and finds the oldest format that holds all of them."""

    def __init__(self) -> None:
        self.format = 1

    def as_object(self, stored: Stored) -> dict[str, Any]:
        """One value's keys. A later key is left out at its default, so digests stay the same."""
        kind: type = type(stored)
        found = {}
        if kind.__name__ not in format_1()["keys"]:
            self.format = 2
        for name, is_later, default, values in _keys(kind):
            value = getattr(stored, name)
            if not (is_later and value == default):
                found[name] = value
                if is_later or (values and value and value not in values):
                    self.format = 2
        return found

    def plain(self, value: Any) -> Any:
        """A value with every stored type in it turned into a dict."""
        if isinstance(value, tuple):
            return list(map(self.plain, value))
        if isinstance(value, Stored):
            value = self.as_object(value)
        if isinstance(value, dict):
            # Most entries are scalars, for which a call would cost more than all the rest.
            return {k: v if type(v) in _SCALARS else self.plain(v) for k, v in value.items()}
        return value

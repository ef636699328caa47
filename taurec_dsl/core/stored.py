"""The base of types that are written to bundles and runs."""

from typing import Any, ClassVar


class Stored:
    """Makes pydantic refuse unknown keys, without importing it for commands that store nothing.

    The fields of a subclass are part of a stored format: renaming one needs a migration.
    """

    __slots__ = ()
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}

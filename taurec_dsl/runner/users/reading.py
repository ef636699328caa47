"""What an agent's message means to the user, whether rules or a model read it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reading:
    fields: tuple[str, ...] = ()
    """Names of the domain's fields that it asks about."""
    facts: tuple[str, ...] = ()
    """Names of the domain's facts that it asks about."""
    services: bool = False
    """It asks which services the user has, which is the same as asking about their field."""
    open: bool = False
    """It asks for more, but about nothing in particular."""
    offers: tuple[int, ...] = ()
    """The catalog rows that it names."""

    @property
    def asks(self) -> bool:
        return bool(self.fields or self.facts or self.services or self.open)

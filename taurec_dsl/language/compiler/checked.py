"""What the compiler hands to the linter: compiled things, with their places in the source."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from taurec_dsl.core.task import Task
from taurec_dsl.language.compiler.literals import Text
from taurec_dsl.language.source import Span


@dataclass(frozen=True, slots=True)
class Mention:
    """Text values that one test, or one `services` line, looks for in a field."""

    field: str
    values: tuple[Text, ...]
    as_words: bool = False


@dataclass(frozen=True, slots=True)
class ConstraintSource:
    line: Span
    predicate: Span
    says: Text | None = None
    """Its own wording, or its define's."""
    hint: Text | None = None


@dataclass(frozen=True, slots=True, eq=False)
class CheckedTask:
    task: Task
    name: Span
    constraints: tuple[ConstraintSource, ...]
    lines: Mapping[str, Span] = field(default_factory=dict)
    """By keyword, such as "expect", "turns" or "about"; also "label NAME" and "fact NAME"."""
    policies: Mapping[str, Span] = field(default_factory=dict)
    """Those that a `policies` line names."""
    prose: tuple[Text, ...] = ()
    """The user's `about` and `likes`."""
    mentions: tuple[Mention, ...] = ()
    """The task's own, not its persona's."""
    allowed: frozenset[str] = frozenset()
    whole: bool = True
    """False if its persona or a policy has an error, so that only its constraints are certain."""

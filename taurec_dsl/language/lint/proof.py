"""What compiling and linting find about one block: all that the rest of the suite needs of it."""

from typing import NamedTuple

from taurec_dsl.core.task import Figures
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import Span


class Verdict(NamedTuple):
    """The findings about a task whose constraints compile."""

    id: str
    name: Span
    labels: tuple[tuple[str, str], ...]
    allowed: tuple[str, ...]
    reversed_ranges: tuple[Diagnostic, ...]
    diagnostics: tuple[Diagnostic, ...]
    figures: Figures | None
    """None if it cannot be solved."""
    identity: str | None


class Proof(NamedTuple):
    """The findings about a task or a family."""

    errors: tuple[Diagnostic, ...]
    """The compiler's."""
    defines: tuple[str, ...]
    """Those that it uses."""
    verdicts: tuple[Verdict, ...]

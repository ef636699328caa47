"""One problem in a suite, for the terminal and the editor alike."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from taurec_dsl.model.source import Span

Severity: TypeAlias = Literal["error", "warning"]

ERROR_CODES = (
    "syntax",
    "unknown-field",
    "unknown-name",
    "unknown-item",
    "missing-fact",
    "duplicate-name",
    "circular-definition",
    "type-mismatch",
    "catalog",
    "unsatisfiable",
    "blocked-by-policy",
    "unexpected-count",
    "unwinnable",
    "incomplete",
    "limit",
)
WARNING_CODES = (
    "unknown-value",
    "inert-constraint",
    "nothing-to-elicit",
    "untested-policy",
    "policy-conflict",
    "hidden-conflict",
    "leaked-constraint",
    "buried-answer",
    "duplicate-task",
    "label-mismatch",
    "unused",
)


@dataclass(frozen=True, slots=True)
class Label:
    span: Span
    text: str = ""
    culprit: bool = True
    """Underlined with `^`; the others give context and get `-`."""


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    span: Span
    replacement: str
    safe: bool = False
    """The only thing that the author can have meant, so `check --fix` may apply it."""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    message: str
    span: Span
    help: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()
    """What to underline; without any, the span itself."""
    task: str | None = None
    fixes: tuple[Fix, ...] = ()

    @property
    def severity(self) -> Severity:
        return "warning" if self.code in WARNING_CODES else "error"

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.position[0]

    @property
    def column(self) -> int:
        return self.span.position[1]

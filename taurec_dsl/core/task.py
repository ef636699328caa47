"""A task, with its persona resolved and its family expanded."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from taurec_dsl.core.predicate import AllOf, Condition, Operand, Predicate
from taurec_dsl.core.stored import Stored
from taurec_dsl.core.values import Value

Reveal: TypeAlias = Literal["volunteer", "on_ask", "hidden"]
REVEALS: tuple[Reveal, ...] = ("volunteer", "on_ask", "hidden")
COMPLEXITIES = ("simple", "medium", "complex")
REVEAL_DIFFICULTIES = ("volunteer", "mixed", "hidden")
DEFAULT_USER_ID = "user_1"
DEFAULT_TURNS = 20
DEFAULT_PATIENCE = 3


@dataclass(frozen=True, slots=True)
class Fact(Stored):
    name: str
    value: Value
    says: str | None = None


@dataclass(frozen=True, slots=True)
class Seen(Stored):
    id: str
    rating: int | float | None = None


@dataclass(frozen=True, slots=True)
class Persona(Stored):
    about: str | None = None
    likes: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    history: tuple[Seen, ...] = ()
    user_id: str = DEFAULT_USER_ID
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True, slots=True)
class Best(Stored):
    """What a best-of wish ranks the items by."""

    of: Operand
    highest: bool


@dataclass(frozen=True, slots=True)
class Constraint(Stored):
    reveal: Reveal
    predicate: Predicate
    """What the user judges an offer by. For a best-of wish, every item passes."""
    text: str
    """The predicate in the language's own syntax, for authors; a user never speaks it."""
    says: str | None = None
    hint: str | None = None
    cue: str | None = None
    """What is said as it starts to hold, and should lead a listener to it."""
    best: Best | None = None
    fallback: "Constraint | None" = None
    """What follows `else`."""
    since: int = 0
    until: int | None = None
    """The first stage in which it holds, and the first in which it no longer does."""

    @property
    def subject(self) -> Predicate:
        """A predicate that reads what its first statement is about."""
        return Condition(self.best.of, "is not empty") if self.best else self.predicate

    @property
    def whole(self) -> Predicate:
        """A predicate that reads all that it does."""
        return AllOf((self.predicate, self.fallback.predicate)) if self.fallback else self.subject

    @property
    def line(self) -> str:
        return f"{self.text} else {self.fallback.text}" if self.fallback else self.text

    def holds_in(self, stage: int) -> bool:
        return self.since <= stage and (self.until is None or stage < self.until)


@dataclass(frozen=True, slots=True)
class Change(Stored):
    """A `set` line."""

    field: str
    value: Value
    where: Predicate
    text: str


@dataclass(frozen=True, slots=True)
class TaskEvent(Stored):
    """An `after` block, which starts a stage. Its constraints are among the task's."""

    count: int
    after: Literal["offer", "message"]
    says: str | None = None
    drops: tuple[str, ...] = ()
    sets: tuple[Change, ...] = ()


@dataclass(frozen=True, slots=True)
class Expect(Stored):
    """How many answers there must be; a `most` of None is no limit."""

    least: int = 1
    most: int | None = None

    def admits(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)


@dataclass(frozen=True, slots=True)
class Task(Stored):
    id: str
    constraints: tuple[Constraint, ...]
    persona: Persona = Persona()
    policies: tuple[str, ...] = ()
    """The scored ones, in the author's order."""
    expect: Expect = Expect()
    turns: int = DEFAULT_TURNS
    patience: int = DEFAULT_PATIENCE
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    family: str | None = None
    """The `for` declaration that it came from, whatever its labels say."""
    events: tuple[TaskEvent, ...] = ()

    @property
    def impossible(self) -> bool:
        """Whether its last stage is meant to have no answer."""
        return self.expect.most == 0

    def changes_wishes(self, stage: int) -> bool:
        """Whether the event that starts a stage voids acceptances, and restores patience."""
        return bool(self.events[stage - 1].drops) or any(c.since == stage for c in self.constraints)


@dataclass(frozen=True, slots=True)
class Finding(Stored):
    """A warning about a task, as a bundle keeps it."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Figures(Stored):
    """What the compiler proved of a task."""

    matches: int
    answers: int
    guess_rate: float | None
    ask_rate: float | None
    warnings: tuple[Finding, ...] = ()


def derived_labels(constraints: tuple[Constraint, ...]) -> dict[str, str]:
    count, tags = len(constraints), {constraint.reveal for constraint in constraints}
    difficulty = "hidden" if "hidden" in tags else "mixed" if "on_ask" in tags else "volunteer"
    return {
        "complexity": "simple" if count <= 2 else "medium" if count <= 4 else "complex",
        "reveal_difficulty": difficulty,
    }

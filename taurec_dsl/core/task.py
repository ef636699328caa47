"""A task, with its persona resolved and its family expanded."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from taurec_dsl.core.predicate import Predicate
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
class Constraint(Stored):
    reveal: Reveal
    predicate: Predicate
    text: str
    """The predicate in the language's own syntax, for authors; a user never speaks it."""
    says: str | None = None
    hint: str | None = None
    cue: str | None = None
    """What the first message says that should lead a listener to this."""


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

    @property
    def impossible(self) -> bool:
        return self.expect.most == 0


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

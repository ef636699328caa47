"""What the user takes an agent's message to mean, and how it reads one that has marks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.text import fold
from taurec_dsl.core.trace import ReadBy
from taurec_dsl.env.marks import ANYTHING, Mark, marks_in
from taurec_dsl.env.user.topics import topics_of

_CACHED_MESSAGES = 512
_COMMA = re.compile(r"[,;，、；]")
_WRAPPING = " \t\n\"'`“”"


@dataclass(frozen=True, slots=True)
class Reading:
    questions: tuple[tuple[str, ...], ...] = ()
    """The topics asked about, in order. Those that one phrase marks are together."""
    recaps: tuple[tuple[str, ...], ...] = ()
    """Those of the questions that only ask the user to confirm something."""
    open: bool = False
    """It asks for more, but about nothing in particular."""
    open_after: int | None = None
    """How many of the questions come before the open one; None if all do."""
    offers: tuple[int, ...] = ()
    """The catalog rows that it puts forward."""
    wants_verdict: bool = False
    nothing_fits: bool = False
    unplaced: bool = False
    """It has a question that is about no topic."""
    unknown_topics: tuple[str, ...] = ()
    unknown_ids: tuple[str, ...] = ()
    by: ReadBy = "rules"

    @property
    def topics(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for question in self.questions for name in question))

    @property
    def asks(self) -> bool:
        return bool(self.questions or self.open)

    def by_model(self, questions: tuple[tuple[str, ...], ...]) -> "Reading":
        """This reading with a model's questions in it. An open one has no topics."""
        # The rules can tell that something was asked, also where they cannot tell what.
        unplaced = (self.unplaced or self.asks) and not questions
        asked = replace(self, questions=tuple(filter(None, questions)), open=() in questions)
        return replace(asked, open_after=None, unplaced=unplaced, by="model")


def by_marks(world: World, message: str) -> Reading | None:
    """What a message's marks say; None if it has none."""
    return _cached(world)(marks) if (marks := tuple(marks_in(message))) else None


@per_world
def _cached(world: World) -> Callable[[tuple[Mark, ...]], Reading]:
    return lru_cache(_CACHED_MESSAGES)(partial(read_marks, world))


def read_marks(world: World, marks: Sequence[Mark]) -> Reading:
    known, row_of = topics_of(world).by_folded, world.catalog.row_of
    asked: dict[str | None, None] = {}
    unknown: dict[str, None] = {}
    for name in (name for mark in marks if mark.kind == "ask" for name in _listed(mark.content)):
        key = fold(name).removeprefix("user.").replace(" ", "_")
        if key in known or key == ANYTHING:
            asked[known.get(key)] = None
        else:
            unknown[name] = None
    offered = (mark.content for mark in marks if mark.kind == "offer")
    # An id may itself have a comma or quotes.
    ids = [i for text in offered for i in ([text] if row_of(text) is not None else _listed(text))]
    return Reading(
        questions=tuple((topic,) for topic in asked if topic),
        open=None in asked,
        open_after=list(asked).index(None) if None in asked else None,
        offers=tuple(dict.fromkeys(row for row in map(row_of, ids) if row is not None)),
        nothing_fits=any(mark.kind == "none" for mark in marks),
        unknown_topics=tuple(unknown),
        unknown_ids=tuple(dict.fromkeys(i for i in ids if row_of(i) is None)),
        by="marks",
    )


def _listed(content: str) -> list[str]:
    """A mark's names. An empty mark has one empty name, so that it is pointed out."""
    return [name for part in _COMMA.split(content) if (name := part.strip(_WRAPPING))] or [""]

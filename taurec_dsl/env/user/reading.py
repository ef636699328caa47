"""What the user takes an agent's message to mean, and how it reads one that has marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold
from taurec_dsl.core.trace import ReadBy
from taurec_dsl.env.marks import ANYTHING, Mark
from taurec_dsl.env.user.topics import topics_of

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


def read_marks(world: World, marks: Sequence[Mark]) -> Reading:
    topics, row_of = topics_of(world), world.catalog.row_of
    known = {fold(n): topics.of(n) for n in (*world.domain.field, *topics.names)}
    names = [name for mark in marks if mark.kind == "ask" for name in _listed(mark.content)]
    keys = {name: fold(name).removeprefix("user.").replace(" ", "_") for name in names}
    offered = (mark.content for mark in marks if mark.kind == "offer")
    # An id may itself have a comma or quotes.
    ids = [i for text in offered for i in ([text] if row_of(text) is not None else _listed(text))]
    asked = list(
        dict.fromkeys(known.get(key) for key in keys.values() if key in (*known, ANYTHING))
    )
    return Reading(
        questions=tuple((topic,) for topic in asked if topic),
        open=None in asked,
        open_after=asked.index(None) if None in asked else None,
        offers=tuple(dict.fromkeys(row for row in map(row_of, ids) if row is not None)),
        nothing_fits=any(mark.kind == "none" for mark in marks),
        unknown_topics=tuple(name for name, key in keys.items() if key not in (*known, ANYTHING)),
        unknown_ids=tuple(dict.fromkeys(i for i in ids if row_of(i) is None)),
        by="marks",
    )


def _listed(content: str) -> list[str]:
    """A mark's names. An empty mark has one empty name, so that it is pointed out."""
    return [name for part in _COMMA.split(content) if (name := part.strip(_WRAPPING))] or [""]

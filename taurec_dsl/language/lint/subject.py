"""One task under examination, with what its rules need for their messages."""

from functools import cached_property

from taurec_dsl.core.engine import ItemSet
from taurec_dsl.core.predicate import Predicate
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.text import quote
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.language.compiler.tasks import CheckedTask
from taurec_dsl.language.diagnostic import Diagnostic, Fix, Label
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.printing import predicate_source

MOST_TITLES = 5


def name_items(world: World, items: ItemSet) -> str:
    titles = [quote(world.catalog.title_of(row)) for row in items.first(MOST_TITLES)]
    rest = len(items) - len(titles)
    return join_words([*titles, f"{rest:,} more"] if rest else titles)


class Subject:
    def __init__(self, world: World, checked: CheckedTask) -> None:
        self.world = world
        self.checked = checked
        self.task = checked.task
        self.noun = world.domain.noun
        self.name = f"task `{checked.task.id}`"

    @cached_property
    def solution(self) -> Solution:
        """The task's solution; without the policies, if the task is not whole."""
        scored = self.world.scored_policies(self.task) if self.checked.whole else ()
        return Solution(self.world.engine, self.task, scored)

    @cached_property
    def withheld(self) -> list[int]:
        """The positions of the `on_ask` and `hidden` constraints."""
        return [i for i, c in enumerate(self.task.constraints) if c.reveal != "volunteer"]

    def count(self, items: ItemSet) -> str:
        return counted(len(items), self.noun)

    def titles(self, items: ItemSet) -> str:
        return name_items(self.world, items)

    def source(self, predicate: Predicate) -> str:
        return predicate_source(predicate, self.world.domain)

    def constraints(self, positions: list[int]) -> str:
        return join_words(f"`{self.task.constraints[position].text}`" for position in positions)

    def rewrite(self, position: int, predicate: Predicate) -> tuple[Fix, ...]:
        """A quick fix, but not in a family, where one line serves several tasks."""
        text, span = self.source(predicate), self.checked.constraints[position].predicate
        return () if self.task.family else (Fix(f"Write {text}", span, text),)

    def report(
        self,
        code: str,
        message: str,
        *advice: str,
        at: Span | None = None,
        labels: tuple[Label, ...] = (),
        fixes: tuple[Fix, ...] = (),
    ) -> Diagnostic:
        """A diagnostic about the task, which points at its name unless told otherwise."""
        return Diagnostic(
            code, message, at or self.checked.name, advice, labels, self.task.id, fixes
        )

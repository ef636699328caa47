"""One task in τ-Rec's terms, proved by a plain scan to mean there what it means here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from taurec_dsl.interop.export_constraints import Splitter
from taurec_dsl.interop.files import Unfit, some
from taurec_dsl.interop.task_format import LABELS, Comparison, PlainScan, TaskFile
from taurec_dsl.interop.tracks import MOVIES
from taurec_dsl.model.predicate import Defined, mentioned_fields
from taurec_dsl.model.task import (
    DEFAULT_PATIENCE,
    DEFAULT_TURNS,
    Constraint,
    Expect,
    Reveal,
    Task,
    derived_labels,
)
from taurec_dsl.model.text import join_words, quote
from taurec_dsl.semantics.itemset import ItemSet
from taurec_dsl.semantics.suite import World

_NEUTRAL_PERSONA = "You would like a movie to watch."
_LONGEST_ID_BYTES = 200
_MOST_CONSTRAINTS = 6


@dataclass
class ExportedTask:
    file: TaskFile
    faults: list[tuple[int | str, str]] = field(default_factory=list)
    """Each with its line: a constraint's position, or a key of `CheckedTask.lines`."""


class TaskExporter:
    def __init__(self, world: World, items: Sequence[Mapping[str, Any]]) -> None:
        self.world = world
        self.scan = PlainScan(items)

    def export(self, task: Task, flags: tuple[str, ...]) -> ExportedTask:
        faults: list[tuple[int | str, str]] = [*_setting_faults(task)]
        splitter, solution = Splitter(self.world, self.world.scope(task)), self.world.solve(task)
        constraints: list[tuple[Reveal, Comparison]] = []
        for position, constraint in enumerate(task.constraints):
            try:
                comparisons = splitter.split(constraint.predicate)
                _check_reveal(constraint, comparisons)
                self._verify(comparisons, solution.fitting[position])
                constraints += [(constraint.reveal, comparison) for comparison in comparisons]
            except Unfit as reason:
                faults.append((position, f"`{constraint.text}`: {reason}"))
        services = splitter.spellings(MOVIES.services, task.persona.services)
        about = _NEUTRAL_PERSONA if task.persona.about is None else task.persona.about
        persona = replace(task.persona, about=about, services=tuple(services))
        labels = {name: task.labels[name] for name in LABELS}
        file = TaskFile(task.id, tuple(constraints), persona, flags, task.impossible, labels)
        return ExportedTask(file, faults)

    def _verify(self, comparisons: list[Comparison], fitting: ItemSet) -> None:
        """On every item, not just the matches: the user judges each offer by each constraint."""
        theirs = frozenset.intersection(*map(self.scan.rows, comparisons))
        if odd := sorted(theirs ^ set(fitting.rows().tolist())):
            titles = some([quote(self.world.catalog.title_of(row)) for row in odd])
            raise Unfit(
                f"τ-Rec would judge {titles} the other way, as it finds substrings and takes "
                "blank text as a value"
            )


def _check_reveal(constraint: Constraint, comparisons: list[Comparison]) -> None:
    if not comparisons:
        raise Unfit("for this user it tests nothing, which τ-Rec cannot write; remove it")
    fields = mentioned_fields(constraint.predicate)
    if constraint.reveal == "on_ask" and len(fields) > 1:
        raise Unfit(
            f"a question about {join_words((f'`{name}`' for name in fields), 'or')} reveals all "
            "of it, and in τ-Rec would reveal a part; write one `on_ask` line for each field"
        )


def _setting_faults(task: Task) -> Iterator[tuple[str, str]]:
    if any(mark in task.id for mark in "/\\\0") or len(task.id.encode()) > _LONGEST_ID_BYTES:
        yield "task", "τ-Rec puts a task's id in file names, and this one cannot go there"
    for fact in task.persona.facts:
        yield f"fact {fact.name}", f"τ-Rec's users have no facts, and this one has `{fact.name}`"
    if task.turns != DEFAULT_TURNS:
        yield "turns", f"τ-Rec gives every task the same turns, {DEFAULT_TURNS} by default"
    # The default is a difference between the runners; any other limit is part of the task.
    if task.patience != DEFAULT_PATIENCE and task.patience < task.turns:
        yield "patience", "τ-Rec's user judges any number of offers, so `patience` cannot be set"


def cosmetics(task: Task) -> Iterator[str]:
    """What a task has that changes no score, and that τ-Rec has no place for."""
    if any(
        c.says or (isinstance(c.predicate, Defined) and c.predicate.says) for c in task.constraints
    ):
        yield "`says`"
    if any(constraint.hint for constraint in task.constraints):
        yield "`hint`"
    if task.expect != Expect() and not task.impossible:
        yield "`expect`"
    yield from (f"the label `{name}`" for name in task.labels if name not in LABELS)


def validator_objections(task: Task, file: TaskFile, matches: int) -> Iterator[str]:
    """τ-Rec runs and scores such a task as we mean it, but its `validate` finds fault."""
    if task.impossible:
        if matches:
            yield "being impossible only because of a policy"
        return
    if "transparency" in file.flags:
        yield "scoring `transparency` although there is an answer"
    count = len(file.constraints)
    by_count = derived_labels(task.constraints[:1] * count)["complexity"]
    if file.labels["complexity"] != by_count or not 1 <= count <= _MOST_CONSTRAINTS:
        yield "a `complexity` that is not that of the number of constraints written"

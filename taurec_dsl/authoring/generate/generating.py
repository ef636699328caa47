"""`taurec generate`: draft tasks, have the real analysis judge them, and replace what it faults."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from random import Random

from taurec_dsl.authoring.generate.drafting import Drafter
from taurec_dsl.authoring.generate.options import Miss
from taurec_dsl.authoring.generate.plan import FEW_ANSWERS, Order, Request, plan
from taurec_dsl.authoring.generate.playing import Measured, measure
from taurec_dsl.authoring.generate.splitting import deal
from taurec_dsl.authoring.generate.supply import supply_of
from taurec_dsl.authoring.generate.trait_drafting import TraitDrafter
from taurec_dsl.authoring.generate.traits import traits_of
from taurec_dsl.authoring.generate.users import Users
from taurec_dsl.authoring.generate.wish_drafting import WishDrafter
from taurec_dsl.authoring.generate.workspace import TargetSuite
from taurec_dsl.authoring.generate.writing import Writer, Written
from taurec_dsl.authoring.templating import render
from taurec_dsl.core.bundle import is_bundle, read_bundle
from taurec_dsl.core.domain import Domain
from taurec_dsl.core.files import refuse_content, write_atomically
from taurec_dsl.core.predicate import AllOf, inputs
from taurec_dsl.core.task import COMPLEXITIES, Task
from taurec_dsl.core.text import one_line
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.language.analysis import CompileError, analyze
from taurec_dsl.language.diagnostic import Diagnostic

_ROUNDS = 30


@dataclass(frozen=True, slots=True)
class Generated:
    text: str = ""
    """The new file's text; empty if no task could be made."""
    tasks: tuple[Task, ...] = ()
    shortfalls: list[str] = field(default_factory=list)
    """Lines that say which kinds of task fell short, and why."""
    notes: list[str] = field(default_factory=list)
    measured: Measured | None = None
    inside: bool = False
    """The file is part of the suite, and not a suite of its own."""

    def failure(self, count: int) -> str | None:
        """Why these are not the `count` tasks that were asked for, if they are not."""
        made = f"only {len(self.tasks):,}" if self.tasks else "none"
        short = f"could make {made} of the {counted(count, 'task')} asked for"
        lines = ["\n  ".join([short, *map(one_line, self.shortfalls)])] if self.shortfalls else []
        return "\n".join([*lines, *(self.measured.faults if self.measured else ())]) or None


def generate(suite: Path, output: Path, request: Request, force: bool = False) -> Generated:
    """Generate tasks for a suite, and write those that could be made, if any could."""
    if not output.is_dir():
        refuse_content(output, force)
    space = TargetSuite(suite, output)
    if not (space.wishes or space.is_limited or request.answers):
        request = replace(request, answers=FEW_ANSWERS)
    result = make_tasks(space, request, render(__package__, "header.tau", flags=request.flags))
    if result.text:
        write_atomically(output, result.text.encode())
        if space.is_limited:
            random = Random(f"measure {request.seed}")
            result = replace(result, measured=measure(space.world, result.tasks, random))
    return result


def make_tasks(space: TargetSuite, request: Request, header: str) -> Generated:
    world, random = space.world, Random(f"tasks {request.seed}")
    known = [
        *space.tasks,
        *(task for path in request.unlike for task in _tasks_of(path, world.domain)),
    ]
    drafter, fields, notes = _drafter(space, known, request, random)
    if not fields:
        reason = "no field has numbers, dates, flags or recurring short values to have a wish about"
        return Generated(shortfalls=notes or [reason])
    taken = [name for task in known for name in (task.id, task.family) if name]
    writer = Writer(space, taken, random)
    batch = _Batch(drafter, writer, space, request.split)
    text, tasks = batch.fill(plan(request), header)
    if shortfalls := batch.shortfalls():
        size = counted(len(world.catalog), world.domain.noun)
        shortfalls.append(f"it had {size} to go on, and constraints on {join_words(fields)}")
    return Generated(text, tasks, shortfalls, [*notes, *_notes(tasks, request)], None, space.inside)


def _tasks_of(path: Path, domain: Domain) -> Iterator[Task]:
    """Another suite's tasks. One with an error might be repeated unseen, so it must have none."""
    other = read_bundle(path) if is_bundle(path) else analyze(path).require_suite()
    theirs = other.world.domain.field
    shared = {f.name for f in domain.fields if f.name in theirs and theirs[f.name].type == f.type}
    for task in other.tasks:
        read = inputs(AllOf(tuple(constraint.whole for constraint in task.constraints)))
        # Of a task about other fields, only the name could be repeated.
        is_possible = shared.issuperset([*read.fields, *(item.its for item in read.others)])
        yield task if is_possible else replace(task, constraints=())


def _drafter(
    space: TargetSuite, known: list[Task], request: Request, random: Random
) -> tuple[Drafter, list[str], list[str]]:
    """The drafter for a suite, the fields that it has constraints on, and notes."""
    world, answers = space.world, request.answers
    if not (space.wishes or space.is_limited):
        traits, users = traits_of(world, space.doubtful), Users(world, space.tasks)
        plain = TraitDrafter(world, traits, users, known, answers or FEW_ANSWERS, random)
        return plain, [trait.field.name for trait in traits], []
    found = {wish.name: supply_of(wish, world) for wish in space.wishes}
    supplies = [supply for supply in found.values() if supply]
    notes = [
        f"wish `{name}` is left out: it needs a field to test, and `values` if none is common"
        for name, supply in found.items()
        if supply is None
    ]
    firsts = [supply.options[0] for supply in supplies]
    users = Users(world, space.tasks, (first.constraint("volunteer").subject for first in firsts))
    drafter = WishDrafter(world, supplies, users, known, answers, random, space.is_limited)
    return drafter, [*dict.fromkeys(first.field.name for first in firsts)], notes


def _notes(tasks: Sequence[Task], request: Request) -> Iterator[str]:
    broad = [task for task in tasks if not FEW_ANSWERS.admits(task.expect.least or 1)]
    if broad and not request.answers:
        cells = (f"{t.labels['complexity']} × {t.labels['reveal_difficulty']}" for t in broad)
        yield (
            f"{counted(len(broad), 'task')} in {join_words(dict.fromkeys(cells))} needed more than"
            f" {FEW_ANSWERS.most} answers; --answers 1..{FEW_ANSWERS.most} would forbid that"
        )
    dealt = {task.labels.get("split") for task in tasks}
    for name in (name for name, _ in request.split if tasks and name not in dealt):
        yield f"there are too few tasks for the split `{name}` to get one"


class _Batch:
    def __init__(
        self,
        drafter: Drafter,
        writer: Writer,
        space: TargetSuite,
        splits: Sequence[tuple[str, float]],
    ) -> None:
        self._splits = splits
        self._drafter = drafter
        self._writer = writer
        self._space = space
        self._unmet: list[tuple[Order, str]] = []
        self._failed: set[Order] = set()
        self._with_every_fact: Written | None = None
        self.blocks: list[Written] = []

    def fill(self, orders: list[Order], header: str) -> tuple[str, tuple[Task, ...]]:
        """The file's text and its tasks, once the analysis finds nothing in it."""
        self._draft(orders)
        rounds = 1
        while self.blocks:
            text, analysis = self._space.analyze(header, self._body())
            if not (faults := self._remove_faulty(analysis.diagnostics)):
                ids = {id for block in self.blocks for id in block.ids}
                return text, tuple(c.task for c in analysis.tasks if c.task.id in ids)
            rounds += 1
            if rounds <= _ROUNDS:
                self._draft([order for order, _ in faults])
            else:
                self._unmet += faults
        return "", ()

    def _draft(self, orders: list[Order]) -> None:
        if self._space.wishes:
            # Any set of constraints will do to volunteer, so those that withhold choose first.
            orders = sorted(orders, key=lambda order: order.tags == ("volunteer",))
        pending = deque(sorted(orders, key=lambda order: not order.impossible))
        while pending:
            order, first = pending.popleft(), self._with_every_fact is None
            try:
                draft = self._drafter.draft(order, with_every_fact=first)
            except Miss as miss:
                self._failed.add(order)
                if not self._move(order, pending):
                    self._unmet.append((order, str(miss)))
                continue
            self.blocks.append(self._writer.write(draft, first and not self._space.inside))
            self._with_every_fact = self._with_every_fact or self.blocks[-1]

    def _move(self, order: Order, pending: deque[Order]) -> bool:
        """Trade the cell of a near miss that cannot be made with that of a task that is to come."""
        if not order.impossible:
            return False
        place = COMPLEXITIES.index(order.complexity)
        lower = COMPLEXITIES[:place] if self._space.wishes else ()
        for complexity in (*COMPLEXITIES[place + 1 :], *reversed(lower)):
            other = replace(order, complexity=complexity)
            if not (self._space.wishes and other in self._failed):
                if (partner := replace(other, impossible=False)) in pending:
                    pending[pending.index(partner)] = replace(order, impossible=False)
                pending.appendleft(other)
                return True
        return False

    def _body(self) -> str:
        parts = []
        ordered = sorted(self.blocks, key=lambda block: block.draft.order.place)
        sizes = [len(block.ids) for block in ordered]
        splits = iter(deal(sizes, self._splits) if self._splits else ())
        for cell, group in groupby(ordered, key=lambda block: block.draft.order.cell):
            parts += [f"# {cell}\n", *(block.in_split(next(splits, None)) for block in group)]
        return "\n".join(parts)

    def _remove_faulty(self, found: list[Diagnostic]) -> list[tuple[Order, str]]:
        owners = {id: block for block in self.blocks for id in block.ids}
        faults = {}
        for diagnostic in found:
            named = [diagnostic.task or ""]
            if diagnostic.code == "duplicate-task":
                # It is reported at the later of the two, which may be the suite's own.
                named += diagnostic.message.split("`")[1::2]
            if block := next((owners[id] for id in named if id in owners), None):
                reason = f"the rest drew `{diagnostic.code}`; see `taurec rule {diagnostic.code}`"
                faults[block.ids] = block.draft.order, reason
            elif self._space.is_new(diagnostic):
                raise CompileError([diagnostic])
        self.blocks = [block for block in self.blocks if block.ids not in faults]
        if self._with_every_fact and self._with_every_fact.ids in faults:
            self._with_every_fact = None
        return list(faults.values())

    def shortfalls(self) -> list[str]:
        made = Counter(block.draft.order for block in self.blocks)
        lacking = Counter(order for order, _ in self._unmet)
        by_reason = defaultdict(list)
        for order, reason in sorted(dict(self._unmet).items(), key=lambda entry: entry[0].place):
            have, short = (count[order] * len(order.tags) for count in (made, lacking))
            kind = order.cell + ", impossible" * order.impossible
            by_reason[reason].append(f"  {kind}: {have} of {have + short}")
        return [line for reason, lines in by_reason.items() for line in (f"{reason}:", *lines)]

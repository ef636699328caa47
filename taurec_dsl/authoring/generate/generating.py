"""`taurec generate`: draft tasks, have the real analysis judge them, and replace what it faults."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from random import Random

from taurec_dsl.authoring.generate.drafting import Drafter
from taurec_dsl.authoring.generate.plan import Order, Request, plan
from taurec_dsl.authoring.generate.search import Miss
from taurec_dsl.authoring.generate.wishes import traits_of
from taurec_dsl.authoring.generate.workspace import TargetSuite
from taurec_dsl.authoring.generate.writing import Writer, Written
from taurec_dsl.authoring.templating import render
from taurec_dsl.core.files import refuse_content, write_atomically
from taurec_dsl.core.task import COMPLEXITIES
from taurec_dsl.english.prose import counted, join_words
from taurec_dsl.language.analysis import CompileError
from taurec_dsl.language.diagnostic import Diagnostic

_ROUNDS = 30


@dataclass(frozen=True, slots=True)
class Generated:
    text: str
    """The new file's text; empty if no task could be made."""
    tasks: int
    impossible: int
    shortfalls: list[str]
    """Lines that say which kinds of task fell short, and why."""
    inside: bool
    """The file is part of the suite, and not a suite of its own."""


def generate(suite: Path, output: Path, request: Request, force: bool = False) -> Generated:
    """Generate tasks for a suite, and write those that could be made, if any could."""
    if not output.is_dir():
        refuse_content(output, force)
    header = render(__package__, "header.tau", flags=request.flags)
    result = make_tasks(TargetSuite(suite, output), request, header)
    if result.text:
        write_atomically(output, result.text.encode())
    return result


def make_tasks(space: TargetSuite, request: Request, header: str) -> Generated:
    world, random = space.world, Random(f"tasks {request.seed}")
    traits = traits_of(world, space.doubtful)
    if not traits:
        reason = "no field has numbers, dates, flags or recurring short values to have a wish about"
        return Generated("", 0, 0, [reason], space.inside)
    taken = [name for task in space.tasks for name in (task.id, task.family) if name]
    batch = _Batch(
        Drafter(world, traits, space.tasks, request.answers, random),
        Writer(world.domain, bool(world.policies), taken, random),
        space,
    )
    text = batch.fill(plan(request), header)
    if shortfalls := batch.shortfalls():
        fields = join_words(trait.field.name for trait in traits)
        size = counted(len(world.catalog), world.domain.noun)
        shortfalls.append(f"it had {size} to go on, and constraints on {fields}")
    tasks = sum(len(block.ids) for block in batch.blocks)
    impossible = sum(len(block.ids) for block in batch.blocks if block.draft.order.impossible)
    return Generated(text, tasks, impossible, shortfalls, space.inside)


class _Batch:
    def __init__(self, drafter: Drafter, writer: Writer, space: TargetSuite) -> None:
        self._drafter = drafter
        self._writer = writer
        self._space = space
        self._unmet: list[tuple[Order, str]] = []
        self._with_every_fact: Written | None = None
        self.blocks: list[Written] = []

    def fill(self, orders: list[Order], header: str) -> str:
        """The file's text, once the analysis finds nothing in it."""
        self._draft(orders)
        rounds = 1
        while self.blocks:
            text, found = self._space.analyze(header, self._body())
            if not (faults := self._remove_faulty(found)):
                return text
            rounds += 1
            if rounds <= _ROUNDS:
                self._draft([order for order, _ in faults])
            else:
                self._unmet += faults
        return ""

    def _draft(self, orders: list[Order]) -> None:
        pending = deque(sorted(orders, key=lambda order: not order.impossible))
        while pending:
            order, first = pending.popleft(), self._with_every_fact is None
            try:
                draft = self._drafter.draft(order, with_every_fact=first)
            except Miss as miss:
                if not _move_up(order, pending):
                    self._unmet.append((order, str(miss)))
                continue
            self.blocks.append(self._writer.write(draft, first and not self._space.inside))
            self._with_every_fact = self._with_every_fact or self.blocks[-1]

    def _body(self) -> str:
        parts = []
        ordered = sorted(self.blocks, key=lambda block: block.draft.order.place)
        for cell, group in groupby(ordered, key=lambda block: block.draft.order.cell):
            parts += [f"# {cell}\n", *(block.text for block in group)]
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


def _move_up(order: Order, pending: deque[Order]) -> bool:
    """Trade the cell of a near miss that few constraints cannot give with a task that has more."""
    if not order.impossible or order.complexity == COMPLEXITIES[-1]:
        return False
    higher = replace(order, complexity=COMPLEXITIES[COMPLEXITIES.index(order.complexity) + 1])
    if (partner := replace(higher, impossible=False)) in pending:
        pending[pending.index(partner)] = replace(order, impossible=False)
    pending.appendleft(higher)
    return True

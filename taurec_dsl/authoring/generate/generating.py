"""`taurec generate`: draft tasks, have the real analysis judge them, and replace what it faults."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from random import Random

from taurec_dsl.analysis import CompileError
from taurec_dsl.authoring.generate.drafting import Drafter
from taurec_dsl.authoring.generate.plan import Order, Request, plan
from taurec_dsl.authoring.generate.search import Miss
from taurec_dsl.authoring.generate.templating import render
from taurec_dsl.authoring.generate.wishes import traits_of
from taurec_dsl.authoring.generate.workspace import Workspace
from taurec_dsl.authoring.generate.writing import Writer, Written
from taurec_dsl.model.diagnostic import Diagnostic
from taurec_dsl.model.text import counted, join_words
from taurec_dsl.storage import refuse_content, write_atomically

_ROUNDS = 30


@dataclass(frozen=True, slots=True)
class Generated:
    text: str
    """Empty if no task could be made."""
    tasks: int
    impossible: int
    shortfalls: list[str]
    """For each kind of task that fell short, how many were made and why not more."""
    inside: bool
    """The file is part of the suite, and not a suite of its own."""


def generate(suite: Path, output: Path, request: Request, force: bool = False) -> Generated:
    """Writes the tasks that could be made, if any could."""
    if not output.is_dir():
        refuse_content(output, force)
    header = render(__package__, "header.tau", flags=request.flags)
    result = make_tasks(Workspace(suite, output), plan(request), request, header)
    if result.text:
        write_atomically(output, result.text.encode())
    return result


def make_tasks(space: Workspace, orders: list[Order], request: Request, header: str) -> Generated:
    world, random = space.world, Random(f"tasks {request.seed}")
    traits = traits_of(world, space.doubtful)
    if not traits:
        reason = "no field has numbers, dates, flags or recurring short values to have a wish about"
        return Generated("", 0, 0, [reason], space.inside)
    drafter = Drafter(world, traits, space.tasks, request.answers, random)
    taken = [name for task in space.tasks for name in (task.id, task.family) if name]
    writer = Writer(world.domain, bool(world.policies), taken, random)
    blocks: list[Written] = []
    reasons: dict[Order, str] = {}
    pending, text, rounds = orders, "", 0
    introduction: Written | None = None
    while pending:
        rounds += 1
        for order in pending if rounds <= _ROUNDS else ():
            try:
                draft = drafter.draft(order, with_every_fact=introduction is None)
            except Miss as miss:
                reasons[order] = str(miss)
                continue
            blocks.append(writer.write(draft, introduction is None and not space.inside))
            introduction = introduction or blocks[-1]
        if not blocks:
            text = ""
            break
        text, found = space.analyze(header, _body(blocks))
        faulty = _faulty(blocks, found, space)
        pending = [block.draft.order for block in blocks if block.ids in faulty]
        for block in blocks:
            if fault := faulty.get(block.ids):
                reasons[block.draft.order] = f"the others drew {fault.code}: {fault.message}"
        blocks = [block for block in blocks if block.ids not in faulty]
        if introduction and introduction.ids in faulty:
            introduction = None
    shortfalls = _shortfalls(orders, blocks, reasons)
    if shortfalls:
        fields = join_words(trait.field.name for trait in traits)
        size = counted(len(world.catalog), world.domain.noun)
        shortfalls.append(f"it had {size} to go on, and constraints on {fields}")
    impossible = sum(len(block.ids) for block in blocks if block.draft.order.impossible)
    return Generated(text, sum(len(b.ids) for b in blocks), impossible, shortfalls, space.inside)


def _faulty(
    blocks: list[Written], found: list[Diagnostic], space: Workspace
) -> dict[tuple[str, ...], Diagnostic]:
    """By the ids of a block's tasks."""
    owners = {id: block.ids for block in blocks for id in block.ids}
    faulty = {}
    for diagnostic in found:
        named = [diagnostic.task or ""]
        if diagnostic.code == "duplicate-task":
            # It is reported at the later of the two, which may be the suite's own.
            named += diagnostic.message.split("`")[1::2]
        if ids := next((owners[id] for id in named if id in owners), None):
            faulty[ids] = diagnostic
        elif space.is_new(diagnostic):
            raise CompileError([diagnostic])
    return faulty


def _body(blocks: list[Written]) -> str:
    parts = []
    ordered = sorted(blocks, key=lambda block: block.draft.order.place)
    for cell, group in groupby(ordered, key=lambda block: block.draft.order.cell):
        parts += [f"# {cell}\n", *(block.text for block in group)]
    return "\n".join(parts)


def _shortfalls(orders: list[Order], blocks: list[Written], reasons: dict[Order, str]) -> list[str]:
    made, wanted = Counter(block.draft.order for block in blocks), Counter(orders)
    return [
        f"{order.cell}{', impossible' * order.impossible}: "
        f"{made[order] * len(order.tags)} of {wanted[order] * len(order.tags)}, "
        f"because {reasons[order]}"
        for order in sorted(wanted, key=lambda order: order.place)
        if made[order] < wanted[order]
    ]

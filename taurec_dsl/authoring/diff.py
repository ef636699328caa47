"""`taurec diff`: the tasks whose answers, constraints or diagnostics change."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from taurec_dsl.core.conversation import NO_LIMITS, Conversation
from taurec_dsl.core.domain import is_numbered
from taurec_dsl.core.suite import Solution, World
from taurec_dsl.core.task import Constraint, Task
from taurec_dsl.core.text import quote, terminal_text
from taurec_dsl.english.prose import counted
from taurec_dsl.language.analysis import load_unproved
from taurec_dsl.language.lint.subject import MOST_TITLES
from taurec_dsl.report.events import describe_event


@dataclass(frozen=True, slots=True)
class ItemChange:
    id: str
    title: str
    why: str


@dataclass(slots=True)
class TaskChange:
    id: str | None
    """The task's id; None for the limits, and the diagnostics that belong to no task."""
    changes: list[str] = field(default_factory=list)
    answers_before: int | None = None
    answers_after: int | None = None
    lost: list[ItemChange] = field(default_factory=list)
    gained: list[ItemChange] = field(default_factory=list)
    constraints_removed: list[str] = field(default_factory=list)
    constraints_added: list[str] = field(default_factory=list)
    diagnostics_removed: list[str] = field(default_factory=list)
    diagnostics_added: list[str] = field(default_factory=list)


class _Side:
    def __init__(self, path: Path, catalog: Path | None = None) -> None:
        self.suite, analysis = load_unproved(path, catalog)
        self.world = self.suite.world
        self.has_sources = analysis is not None
        self.tasks = {task.id: task for task in self.suite.tasks}
        self.compiled = {c.task.id: c.task for c in analysis.tasks} if analysis else self.tasks
        self.ids = analysis.compilation.task_ids if analysis else list(self.tasks)
        self.findings: dict[str | None, list[str]] = {}
        found = (
            [(d.task, d.code, d.message) for d in analysis.diagnostics]
            if analysis
            else [
                (id, w.code, w.message) for id, f in self.suite.figures.items() for w in f.warnings
            ]
        )
        for task_id, code, message in found:
            self.findings.setdefault(task_id, []).append(f"[{code}] {message}")

    def solve(self, task_id: str, stand_in: Task | None = None) -> Solution | None:
        task = self.tasks.get(task_id) or (stand_in if task_id in self.compiled else None)
        if task is None or not set(task.policies) <= self.world.policies.keys():
            return None
        return self.world.solve(task)


class Pairing:
    """Which rows of two catalogs are the same item.

    It goes by id. But row numbers move with any edit, so with no key it goes by content, then
    title.
    """

    def __init__(self, old: World, new: World) -> None:
        self._old, self._new = old, new
        self._by_id = not (is_numbered(old.domain) or is_numbered(new.domain))
        self._forward: dict[int, int] = {}
        self._backward: dict[int, int] = {}
        if not self._by_id:
            numbering = {world.domain.key for world in (old, new) if is_numbered(world.domain)}
            shared = [n for n in old.domain.field if n in new.domain.field and n not in numbering]
            self._pair_on(shared)
            if old.domain.title in shared:
                self._pair_on([old.domain.title])

    def new_row(self, row: int) -> int | None:
        if self._by_id:
            return self._new.catalog.row_of(self._old.catalog.id_of(row))
        return self._forward.get(row)

    def old_row(self, row: int) -> int | None:
        if self._by_id:
            return self._old.catalog.row_of(self._new.catalog.id_of(row))
        return self._backward.get(row)

    def _pair_on(self, fields: list[str]) -> None:
        """Pairs the rows that are still single and agree in these fields, in catalog order."""

        def cells(world: World, row: int) -> Hashable:
            return tuple(world.catalog.columns[name].value(row) for name in fields)

        waiting: dict[Hashable, deque[int]] = {}
        for row in range(len(self._new.catalog)):
            if row not in self._backward:
                waiting.setdefault(cells(self._new, row), deque()).append(row)
        for row in range(len(self._old.catalog)):
            if row not in self._forward and (alike := waiting.get(cells(self._old, row))):
                self._forward[row] = alike.popleft()
                self._backward[self._forward[row]] = row


def diff_suites(old: Path, new: Path, catalog: Path | None = None) -> list[TaskChange]:
    """The tasks that change. `catalog` is read in place of the one that `new` names."""
    before, after = _Side(old), _Side(new, catalog)
    known_before, known_after = set(before.ids), set(after.ids)
    pairing = Pairing(before.world, after.world)
    changes = []
    for task_id in dict.fromkeys([*after.ids, *before.ids]):
        change = TaskChange(task_id)
        if task_id in known_before and task_id in known_after:
            # A history item that leaves the catalog is an error, but the answers are still known.
            stand_in = before.tasks.get(task_id) if catalog else None
            _compare_answers(change, before.solve(task_id), after.solve(task_id, stand_in), pairing)
            _compare_stages(change, before, after, pairing)
            _compare_constraints(change, before.compiled.get(task_id), after.compiled.get(task_id))
            _compare_findings(change, before, after)
        else:
            change.changes.append("added" if task_id in known_after else "removed")
        changes.append(change)
    changes.append(TaskChange(None))
    _compare_limits(changes[-1], before.world.conversation, after.world.conversation)
    if before.has_sources and after.has_sources:
        _compare_findings(changes[-1], before, after)
    return [change for change in changes if change.changes]


def _compare_answers(
    change: TaskChange, old: Solution | None, new: Solution | None, pairing: Pairing
) -> None:
    change.answers_before = len(old.answers) if old else None
    change.answers_after = len(new.answers) if new else None
    if old is None or new is None:
        if old is not new:
            change.changes.append("cannot be solved" if old else "can be solved again")
        return
    was, now = old.answers, new.answers
    for own, other, counterpart, items, absent, failing in (
        (old, new, pairing.new_row, change.lost, "left the catalog", "now fails"),
        (new, old, pairing.old_row, change.gained, "new in the catalog", "used to fail"),
    ):
        catalog = own.engine.catalog
        for row in own.answers.rows().tolist():
            if (there := counterpart(row)) is None or there not in other.answers:
                why = absent if there is None else f"{failing} {_failed_tests(other, there)}"
                items.append(ItemChange(catalog.id_of(row), catalog.title_of(row), why))
    if was and not now:
        change.changes.append("lost its answers")
    elif now and not was:
        change.changes.append(
            "stopped being impossible" if old.task.impossible else "has answers again"
        )
    elif len(was) == 1 < len(now):
        change.changes.append("stopped being unique")
    elif change.lost or change.gained:
        change.changes.append("answers changed")


def _compare_stages(change: TaskChange, before: _Side, after: _Side, pairing: Pairing) -> None:
    """Note where the answers before the last stage have changed."""
    tasks = [side.tasks.get(change.id or "") for side in (before, after)]
    if tasks[0] is None or tasks[1] is None:
        return
    for stage in range(min(len(tasks[0].events), len(tasks[1].events))):
        was, now = before.world.solve(tasks[0], stage), after.world.solve(tasks[1], stage)
        if {*map(pairing.new_row, was.answers.rows().tolist())} != {*now.answers.rows().tolist()}:
            change.changes.append("answers changed before an event")
            return


def _failed_tests(solution: Solution, row: int) -> str:
    tests = [(c.text, solution.fitting[i]) for i, c in solution.constraints.items()]
    tests += solution.admitted.items()
    if solution.wish is not None and all(row in items for _, items in tests):
        return f"`{solution.constraints[solution.wish].text}`"
    return ", ".join(f"`{text}`" for text, items in tests if row not in items)


def _compare_constraints(change: TaskChange, old: Task | None, new: Task | None) -> None:
    if old is None or new is None:
        return
    was, now = _lines(old), _lines(new)
    change.constraints_removed = [line for key, line in was.items() if key not in now]
    change.constraints_added = [
        f"{line} (its define changed)" if line in change.constraints_removed else line
        for key, line in now.items()
        if key not in was
    ]
    if change.constraints_removed or change.constraints_added:
        change.changes.append("constraints changed")


def _compare_limits(change: TaskChange, old: Conversation, new: Conversation) -> None:
    was, now = (
        [
            word if value is True else f"{word} {value}"
            for word, value in asdict(limits).items()
            if value != getattr(NO_LIMITS, word)
        ]
        for limits in (old, new)
    )
    change.constraints_removed = [line for line in was if line not in now]
    change.constraints_added = [line for line in now if line not in was]
    if old != new:
        change.changes.append("limits changed")


def _lines(task: Task) -> dict[Hashable, str]:
    """A task's constraints and events as text, by what they mean."""
    lines: dict[Hashable, str] = {}
    for c in task.constraints:
        where = f" (in event {c.since})" * bool(c.since)
        fallback = f" else {_line(c.fallback)}" if c.fallback else ""
        lines[replace(c, text="", until=None)] = f"{c.reveal} {_line(c)}{fallback}{where}"
    for stage, event in enumerate(task.events, 1):
        lines[stage, event] = describe_event(replace(task, constraints=()), stage).rstrip(": ")
    return lines


def _line(constraint: Constraint) -> str:
    wording = {"says": constraint.says, "hint": constraint.hint, "cue": constraint.cue}
    options = (f"{keyword} {quote(text)}" for keyword, text in wording.items() if text)
    return " ".join([constraint.text, *options])


def _compare_findings(change: TaskChange, before: _Side, after: _Side) -> None:
    was, now = (Counter(side.findings.get(change.id, ())) for side in (before, after))
    change.diagnostics_removed, change.diagnostics_added = list(was - now), list(now - was)
    if was != now:
        change.changes.append("diagnostics changed")


def render_diff(changes: list[TaskChange]) -> str:
    if not changes:
        return "no task changes"
    kinds = Counter(change.changes[0] for change in changes if change.id is not None)
    summary = ", ".join(f"{kind} {count:,}" for kind, count in kinds.items())
    total = f"{counted(kinds.total(), 'task')} changed: {summary}" if kinds else "no task changes"
    return "\n\n".join([*(terminal_text(_change_lines(change)) for change in changes), total])


def _change_lines(change: TaskChange) -> Iterator[str]:
    counts = f" (answers {change.answers_before} → {change.answers_after})"
    name = "the suite" if change.id is None else change.id
    yield f"{name}: {change.changes[0]}{counts if change.lost or change.gained else ''}"
    yield from (f"  - {line}" for line in change.constraints_removed)
    yield from (f"  + {line}" for line in change.constraints_added)
    for sign, items in (("-", change.lost), ("+", change.gained)):
        for item in items[:MOST_TITLES]:
            yield f"  {sign} {quote(item.title)} ({item.id}): {item.why}"
        if len(items) > MOST_TITLES:
            yield f"  {sign} and {len(items) - MOST_TITLES:,} more"
    yield from (f"  - {line}" for line in change.diagnostics_removed)
    yield from (f"  + {line}" for line in change.diagnostics_added)

"""`taurec export`: from a suite to a folder in τ-Rec's layout, exactly or not at all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from taurec_dsl.core.bundle import is_bundle, read_bundle
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.files import refuse_content
from taurec_dsl.core.folders import licence_files
from taurec_dsl.core.selection import Labels, labelled_part
from taurec_dsl.core.suite import Suite
from taurec_dsl.english.prose import counted, some
from taurec_dsl.language.analysis import analyze
from taurec_dsl.language.compiler.compilation import Compilation
from taurec_dsl.language.source import Span
from taurec_dsl.language.syntax.tree import FieldLine, Setting
from taurec_dsl.runs.store import is_run
from taurec_dsl.tau_rec.export_catalog import catalog_bytes, export_columns, item_faults
from taurec_dsl.tau_rec.export_tasks import TaskExporter, cosmetics, validator_objections
from taurec_dsl.tau_rec.export_world import (
    foreignness,
    policy_document,
    policy_fault,
    tool_faults,
)
from taurec_dsl.tau_rec.files import (
    CATALOG_FILE,
    POLICY_FILE,
    TASKS_FOLDER,
    fill_folder,
    json_bytes,
)
from taurec_dsl.tau_rec.source_text import fresh_name
from taurec_dsl.tau_rec.task_format import Cells, TaskFile, encode_task
from taurec_dsl.tau_rec.tracks import MOVIES, Flag, flags_of


@dataclass(frozen=True, slots=True)
class Exported:
    tasks: int
    items: int
    left_out: list[str]
    """What was left out, none of which changes a score."""
    notes: list[str]


class Places:
    """Where a suite's lines are. A bundle has no sources, so all its places are the bundle."""

    def __init__(self, suite: Path, compiled: Compilation | None) -> None:
        self._suite = suite
        self._spans: dict[tuple[str | None, int | str], Span] = {}
        if compiled:
            self._read(compiled)

    def of(self, task_id: str | None, *lines: int | str) -> str:
        """`file:line` of the first of these lines that is there, or else of the task or domain.

        A task's line is a constraint's position, "policy NAME" or a key of `CheckedTask.lines`.
        Without a task it is a domain's keyword, "field NAME", "tool NAME" or "policy NAME".
        """
        for line in (*lines, ""):
            if span := self._spans.get((task_id, line)):
                return f"{span.file}:{span.position[0]}"
        return str(self._suite)

    def _read(self, compiled: Compilation) -> None:
        spans, declared = self._spans, compiled.declarations
        if declared.domain:
            spans[None, ""] = declared.domain.name.span
            for line in declared.domain.lines:
                if isinstance(line, Setting):
                    spans[None, line.keyword] = line.span
                elif isinstance(line, FieldLine):
                    spans[None, f"field {line.name.text}"] = line.span
        if declared.conversation:
            spans[None, "conversation"] = declared.conversation.name.span
        for block in (*declared.tools.values(), *declared.policies.values()):
            spans[None, f"{block.kind} {block.name.text}"] = block.name.span
        for checked in compiled.tasks:
            lines: list[tuple[int | str, Span]] = [("", checked.name), *checked.lines.items()]
            lines += [(f"policy {name}", span) for name, span in checked.policies.items()]
            lines += [("after", event.header) for event in checked.events[:1]]
            lines += enumerate(constraint.line for constraint in checked.constraints)
            spans.update({(checked.task.id, line): span for line, span in lines})


def export_suite(source: Path, target: Path, force: bool = False, labels: Labels = ()) -> Exported:
    """Export a suite, or write nothing and raise TaurecError with all that cannot be held."""
    analysis = None if is_bundle(source) else analyze(source)
    suite = labelled_part(analysis.require_suite() if analysis else read_bundle(source), labels)
    places = Places(source, analysis.compilation if analysis else None)
    folder = source if source.is_dir() else source.parent
    if is_bundle(target) or is_run(target) or target.resolve() == source.resolve():
        raise UsageError(f"{target} is a suite, a bundle or a run; choose another folder")
    refuse_content(target, force)
    world = suite.world
    if reason := foreignness(world.domain):
        tasks = some([f"`{task_id}`" for task_id in suite.task_ids])
        raise _refusal([f"{places.of(None)}: {reason}, so it cannot take {tasks}"])
    columns = export_columns(world.catalog)
    flags = flags_of(MOVIES, world.domain)
    unfit = item_faults(columns, world.catalog)
    faults = [f"{places.of(None, line, 'catalog')}: {why}" for line, why in unfit]
    faults += [f"{places.of(None, line)}: {why}" for line, why in tool_faults(world)]
    files = list(_task_files(suite, columns, flags, places, faults))
    if faults:
        raise _refusal(faults)
    content = {
        CATALOG_FILE: catalog_bytes(columns),
        POLICY_FILE: policy_document(world, flags).encode(),
        **{name: json_bytes(encode_task(file)) for name, file in _named(files)},
    }
    licences = {} if target.resolve() == folder.resolve() else licence_files(folder)
    inputs = analysis.compilation.input_files if analysis else []
    moved = fill_folder(target, content, licences, target.glob(f"{TASKS_FOLDER}/*.json"), inputs)
    notes = [*_notes(suite, files, flags), *moved]
    return Exported(len(files), len(world.catalog), _left_out(suite), notes)


def _refusal(faults: list[str]) -> TaurecError:
    summary = "τ-Rec's format cannot hold this suite, so nothing was written"
    return TaurecError(summary, *(f"  {fault}" for fault in faults))


def _task_files(
    suite: Suite,
    columns: Mapping[str, Cells],
    flags: Mapping[str, Flag],
    places: Places,
    faults: list[str],
) -> Iterator[TaskFile]:
    world, exporter = suite.world, TaskExporter(suite.world, columns)
    unfit = {name: policy_fault(p, flags, world, columns) for name, p in world.policies.items()}
    for task in suite.tasks:
        exported = exporter.export(task, tuple(name for name in task.policies if name in flags))
        exported.faults += [
            (f"policy {name}", f"{why} (declared at {places.of(None, f'policy {name}')})")
            for name in task.policies
            if (why := unfit[name])
        ]
        faults += [
            f"{places.of(task.id, line)}: task `{task.id}`: {why}" for line, why in exported.faults
        ]
        yield exported.file


def _named(files: list[TaskFile]) -> Iterator[tuple[str, TaskFile]]:
    """The tasks with file names: their ids, as far as every file system tells those apart."""
    taken: set[str] = set()
    for file in files:
        stem = re.sub(r"^\.|[^\w.-]", "_", file.id)
        if stem.casefold() in taken:
            stem = fresh_name([stem.casefold()], "task", taken)
        taken.add(stem.casefold())
        yield f"{TASKS_FOLDER}/{stem}.json", file


def _by_remark(remarks: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """From pairs of a remark and a task's id, each remark once with its tasks."""
    tasks: defaultdict[str, list[str]] = defaultdict(list)
    for remark, task_id in remarks:
        tasks[remark].append(f"`{task_id}`")
    for remark, ids in tasks.items():
        yield remark, f"{counted(len(ids), 'task')}: {some(ids, 3)}"


def _left_out(suite: Suite) -> list[str]:
    remarks = ((remark, task.id) for task in suite.tasks for remark in cosmetics(task))
    left_out = [f"{remark}, of {tasks}" for remark, tasks in _by_remark(remarks)]
    domain = suite.world.domain
    lines = [f"`{word}`" for word in ("version", "license", "about") if getattr(domain, word)]
    return [f"the domain's {some(lines)}", *left_out] if lines else left_out


def _notes(suite: Suite, files: list[TaskFile], flags: Mapping[str, Flag]) -> Iterator[str]:
    world = suite.world
    if extra := [f"`{name}`" for name in world.domain.field if name not in MOVIES.fields]:
        yield f"{CATALOG_FILE} has {some(extra)}, which τ-Rec does not show to the agent"
    for name, known in MOVIES.fields.items():
        if known.may_be_blank and not world.catalog.columns[name].present().all():
            yield f"a missing `{name}` is written as empty text"
    for name, policy in world.policies.items():
        if name not in flags:
            why = "no task scores it" if policy.has_check else "it has no check"
            yield f"the policy `{name}` is only text in {POLICY_FILE}, as {why}"
    objections = (
        (objection, task.id)
        for task, file in zip(suite.tasks, files, strict=True)
        for objection in validator_objections(task, file, suite.figures[task.id].matches)
    )
    for objection, tasks in _by_remark(objections):
        yield f"`tau-rec validate` (but not `run`) will object to {objection}, in {tasks}"

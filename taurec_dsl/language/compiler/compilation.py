"""Compiles a whole suite, doing again only what an edit has touched."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from taurec_dsl.core.freshness import file_stamp
from taurec_dsl.language.catalog.reading import read_catalog
from taurec_dsl.language.catalog.spec import CatalogReading, CatalogSpec
from taurec_dsl.language.compiler.environment import (
    Declarations,
    Environment,
    allowed_codes,
    collect_declarations,
    compile_environment,
)
from taurec_dsl.language.compiler.expansion import Expansion
from taurec_dsl.language.compiler.literals import Literals, Mention, expand_family, family_size
from taurec_dsl.language.compiler.personas import PersonaLines, collect_facts, read_persona_lines
from taurec_dsl.language.compiler.reporter import Reporter
from taurec_dsl.language.compiler.sources import Sources, gather_sources
from taurec_dsl.language.compiler.tasks import CheckedTask, Personas, compile_task
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import (
    MAX_FAMILY_TASKS,
    MAX_SUITE_TASKS,
    MAX_SUITE_TEXT,
    Passage,
    Span,
)
from taurec_dsl.language.syntax.grammar import UNNAMED
from taurec_dsl.language.syntax.parser import ParsedPassage
from taurec_dsl.language.syntax.tokens import mask
from taurec_dsl.language.syntax.tree import Block, Setting

NO_TASKS = "the suite has no tasks"


@dataclass(eq=False)
class CompiledBlock:
    """A persona, a task or a family."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    tasks: list[CheckedTask] = field(default_factory=list)
    persona: PersonaLines | None = None
    mentions: list[Mention] = field(default_factory=list)
    allowed: frozenset[str] = frozenset()


@dataclass
class Compilation:
    sources: Sources
    declarations: Declarations
    environment: Environment
    personas: dict[str, CompiledBlock]
    tasks: list[CheckedTask]
    """The tasks whose constraints compiled, in source order."""
    task_ids: list[str]
    """The ids of all tasks, also those with errors."""
    diagnostics: list[Diagnostic]

    @property
    def input_files(self) -> list[Path]:
        """The sources and the catalog, wherever they lie."""
        files = [file.path for file in self.sources.files.values()]
        domain = self.environment.vocabulary.domain
        return [*files, domain.catalog_path] if domain else files


class Compiler:
    """Compiles a suite after each edit. Keep only the latest result: it moves earlier spans."""

    def __init__(self, root: Path, catalog: Path | None = None) -> None:
        self._root = root
        self._other_catalog = catalog
        self._parsed: dict[str, list[ParsedPassage]] = {}
        self._reading: tuple[CatalogSpec, Hashable, CatalogReading] | None = None
        self._environment: tuple[object, Environment] | None = None
        self._blocks: dict[Hashable, CompiledBlock] = {}

    def compile(self, unsaved: Mapping[Path, str]) -> Compilation:
        sources = gather_sources(self._root, unsaved, self._parsed)
        self._parsed = sources.parsed
        reporter = Reporter(whole=sources.whole)
        declared = collect_declarations(sources.passages, reporter)
        _check_extent(declared, sources, reporter)
        environment = self._compile_environment(declared, sources, reporter)

        earlier, self._blocks = self._blocks, {}
        personas = {}
        for name, block in declared.personas.items():
            personas[name] = self._blocks[block] = earlier.get(block) or _persona(
                block, environment
            )
        lines = {name: compiled.persona for name, compiled in personas.items()}
        names = tuple(personas)
        tasks: list[CheckedTask] = []
        places: dict[str, Span] = {}
        for block in declared.tasks:
            wanted = persona_name(block)
            # An unknown persona's message suggests one of the others.
            key = (block, (personas.get(wanted) or names) if wanted else None)
            compiled = self._blocks[key] = earlier.get(key) or _tasks(block, environment, lines)
            if _claim_ids(compiled.ids, block, places, reporter):
                tasks += compiled.tasks
        found = [d for compiled in self._blocks.values() for d in compiled.diagnostics]
        found += [*sources.diagnostics, *reporter.diagnostics, *environment.diagnostics]
        return Compilation(sources, declared, environment, personas, tasks, list(places), found)

    def _compile_environment(
        self, declared: Declarations, sources: Sources, reporter: Reporter
    ) -> Environment:
        facts = collect_facts([*declared.personas.values(), *declared.tasks], reporter)
        shared = (declared.defines, declared.wishes, declared.tools, declared.policies)
        named = [list(kind.values()) for kind in shared]
        key = (declared.domain, declared.conversation, named, facts, sources.whole)
        catalog_changed = self._reading and file_stamp(self._reading[0].path) != self._reading[1]
        if self._environment is None or self._environment[0] != key or catalog_changed:
            self._environment = key, compile_environment(declared, facts, sources, self._read)
            self._blocks = {}
        return self._environment[1]

    def _read(self, spec: CatalogSpec) -> CatalogReading:
        spec = replace(spec, path=self._other_catalog or spec.path)
        if self._other_catalog and spec.path.suffix.lower() not in (".xlsx", ".xlsm"):
            spec = replace(spec, sheet=None)  # It may be an export of that sheet.
        stamp = file_stamp(spec.path)
        if self._reading is None or self._reading[:2] != (spec, stamp):
            self._reading = spec, stamp, read_catalog(spec)
        return self._reading[2]


def persona_name(task: Block) -> str | None:
    for line in task.lines:
        if isinstance(line, Setting) and line.keyword == "persona":
            return line.names[0].text
    return None


def _check_extent(declared: Declarations, sources: Sources, reporter: Reporter) -> None:
    total = text = 0
    expansion = Expansion(declared.defines, declared.personas)
    for block in declared.tasks:
        size = family_size(block)
        total += size if size <= MAX_FAMILY_TASKS else 0
        text += expansion.of(block) if size <= MAX_FAMILY_TASKS else 0
        if total > MAX_SUITE_TASKS or text > MAX_SUITE_TEXT:
            message = f"the suite has more than {MAX_SUITE_TASKS:,} tasks"
            advice = "split it into several suites"
            if text > MAX_SUITE_TEXT:
                message = f"written out, the tasks have more than {MAX_SUITE_TEXT:,} characters"
                advice = f"shorten the parameters, persona and defines that each holds, or {advice}"
            reporter.error("limit", message, block.name.span, advice)
            declared.tasks = []
            return
    if sources.diagnostics:
        return  # What seems to be missing may be what does not parse.
    name, file = next(iter(sources.files.items()))
    start = Span(Passage(name, file.text.partition("\n")[0]), 0, 0)
    if declared.domain is None:
        advice = 'declare one, as in `domain shop { catalog "items.csv" }`, or `include` its file'
        hint = "if this file is part of a larger suite, name the suite's folder instead"
        reporter.error("incomplete", "the suite has no `domain`", start, advice, hint)
        sources.whole = False  # Its policies and personas are likely to be where its domain is.
    elif not declared.tasks:
        advice = "add a `task`, or have `taurec generate` write some"
        reporter.error("incomplete", NO_TASKS, declared.domain.name.span, advice)


def _persona(block: Block, environment: Environment) -> CompiledBlock:
    reporter, domain = Reporter(whole=environment.whole), environment.vocabulary.domain
    lines = read_persona_lines(block.lines, Literals(reporter), domain)
    sound = not (reporter.failures or block.damaged)
    return CompiledBlock(
        reporter.diagnostics,
        persona=lines if sound else None,
        mentions=lines.mentions(domain),
        allowed=allowed_codes(block, reporter),
    )


def _tasks(block: Block, environment: Environment, personas: Personas) -> CompiledBlock:
    family = Reporter(block.name.text)
    compiled = CompiledBlock(family.diagnostics)
    lost_parameters = block.damaged and not block.axes and "$" in mask(block.span.passage.text)
    for task_id, bindings in expand_family(block, family):
        reporter = Reporter(task_id, environment.whole and not lost_parameters)
        checked = compile_task(task_id, block, Literals(reporter, bindings), environment, personas)
        compiled.ids.append(task_id)
        compiled.diagnostics += reporter.diagnostics
        if checked:
            compiled.tasks.append(checked)
    return compiled


def _claim_ids(ids: list[str], block: Block, places: dict[str, Span], reporter: Reporter) -> bool:
    if block.damaged and block.name.text == UNNAMED:
        return True
    for task_id in ids:
        if task_id in places:
            clash = Reporter(task_id)
            message = f"task `{task_id}` is declared twice"
            clash.duplicate(message, block.name.span, places[task_id], "rename one")
            reporter.diagnostics += clash.diagnostics
            return False
        places[task_id] = block.name.span
    return True

"""Compiles a whole suite, doing again only what an edit has touched."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
from taurec_dsl.language.syntax.parser import ParsedPassage, parse_passage
from taurec_dsl.language.syntax.tokens import mask
from taurec_dsl.language.syntax.tree import Block, Setting

NO_TASKS = "the suite has no tasks"


@dataclass(eq=False)
class CompiledPersona:
    diagnostics: list[Diagnostic]
    lines: PersonaLines | None
    """None if it has an error."""
    mentions: list[Mention]
    allowed: frozenset[str]


@dataclass(eq=False)
class TaskBlock:
    """A task or a family. It is compiled only when asked, since its proof may be in the cache."""

    declared: Block
    environment: Environment
    personas: Personas

    @cached_property
    def ids(self) -> list[str]:
        return [task_id for task_id, _ in expand_family(self.declared, Reporter())]

    @cached_property
    def block(self) -> Block:
        """The declaration with all of its lines."""
        if not self.declared.is_outline:
            return self.declared
        [block] = parse_passage(self.declared.span.passage).declarations
        assert isinstance(block, Block)
        return block

    @cached_property
    def compiled(self) -> tuple[list[CheckedTask], list[Diagnostic]]:
        """The tasks whose constraints compile, and the errors."""
        block, environment = self.block, self.environment
        family = Reporter(block.name.text)
        tasks, errors = [], family.diagnostics
        lost_parameters = block.damaged and not block.axes and "$" in mask(block.span.passage.text)
        for task_id, bindings in expand_family(block, family):
            reporter = Reporter(task_id, environment.whole and not lost_parameters)
            literals = Literals(reporter, bindings)
            if checked := compile_task(task_id, block, literals, environment, self.personas):
                tasks.append(checked)
            errors += reporter.diagnostics
        return tasks, errors


@dataclass
class Compilation:
    sources: Sources
    declarations: Declarations
    environment: Environment
    personas: dict[str, CompiledPersona]
    blocks: dict[TaskBlock, bool]
    """In source order, each with whether it counts: it does not if one of its ids is taken."""
    task_ids: list[str]
    """The ids of all tasks, also those with errors."""
    shared_errors: list[Diagnostic]
    """The errors that are found without compiling a task."""

    @cached_property
    def tasks(self) -> list[CheckedTask]:
        """The tasks whose constraints compile, in source order."""
        return [task for b, counts in self.blocks.items() if counts for task in b.compiled[0]]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*(d for block in self.blocks for d in block.compiled[1]), *self.shared_errors]

    @property
    def input_files(self) -> list[Path]:
        """The sources and the catalog, wherever they lie."""
        files = [file.path for file in self.sources.files.values()]
        domain = self.environment.vocabulary.domain
        return [*files, domain.catalog_path] if domain else files


class Compiler:
    """Compiles a suite after each edit. Keep only the latest result: it moves earlier spans."""

    def __init__(
        self,
        root: Path,
        catalog: Path | None = None,
        parsed: Mapping[str, list[ParsedPassage]] | None = None,
    ) -> None:
        """Take the suite at `root`, and by file any passages that need not be parsed again."""
        self._root = root
        self._other_catalog = catalog
        self._parsed = parsed or {}
        self._reading: tuple[CatalogSpec, Hashable, CatalogReading] | None = None
        self._environment: tuple[object, Environment] | None = None
        self._personas: dict[Block, CompiledPersona] = {}
        self._blocks: dict[Hashable, TaskBlock] = {}

    def compile(self, unsaved: Mapping[Path, str]) -> Compilation:
        sources = gather_sources(self._root, unsaved, self._parsed)
        self._parsed = sources.parsed
        reporter = Reporter(whole=sources.whole)
        declared = collect_declarations(sources.passages, reporter)
        _check_extent(declared, sources, reporter)
        environment = self._compile_environment(declared, sources, reporter)

        self._personas = {
            block: self._personas.get(block) or _persona(block, environment)
            for block in declared.personas.values()
        }
        personas = {name: self._personas[block] for name, block in declared.personas.items()}
        lines = {name: compiled.lines for name, compiled in personas.items()}
        names = tuple(personas)
        earlier, self._blocks = self._blocks, {}
        blocks = {}
        places: dict[str, Span] = {}
        for block in declared.tasks:
            wanted = persona_name(block)
            # An unknown persona's message suggests one of the others.
            key = (block, (personas.get(wanted) or names) if wanted else None)
            tasks = self._blocks[key] = earlier.get(key) or TaskBlock(block, environment, lines)
            blocks[tasks] = _claim_ids(tasks.ids, block, places, reporter)
        found = [d for persona in personas.values() for d in persona.diagnostics]
        found += [*sources.diagnostics, *reporter.diagnostics, *environment.diagnostics]
        return Compilation(sources, declared, environment, personas, blocks, list(places), found)

    def _compile_environment(
        self, declared: Declarations, sources: Sources, reporter: Reporter
    ) -> Environment:
        facts = collect_facts([*declared.personas.values(), *declared.tasks], reporter)
        key = (declared.shared, facts, sources.whole)
        catalog_changed = self._reading and file_stamp(self._reading[0].path) != self._reading[1]
        if self._environment is None or self._environment[0] != key or catalog_changed:
            self._environment = key, compile_environment(declared, facts, sources, self._read)
            self._personas, self._blocks = {}, {}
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
        if (size := family_size(block)) > MAX_FAMILY_TASKS:
            continue  # It has an error of its own, and makes no task.
        total += size
        text += expansion.of(block, persona_name(block))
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


def _persona(block: Block, environment: Environment) -> CompiledPersona:
    reporter, domain = Reporter(whole=environment.whole), environment.vocabulary.domain
    lines = read_persona_lines(block.lines, Literals(reporter), domain)
    sound = not (reporter.failures or block.damaged)
    return CompiledPersona(
        reporter.diagnostics,
        lines=lines if sound else None,
        mentions=lines.mentions(domain),
        allowed=allowed_codes(block, reporter),
    )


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

"""Sources in, suite and diagnostics out. Nothing here prints or exits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from taurec_dsl.core.bundle import is_bundle, read_bundle
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.suite import Suite, World
from taurec_dsl.core.task import Figures, Finding
from taurec_dsl.english.prose import counted
from taurec_dsl.language.compiler.compilation import Compilation, Compiler, TaskBlock
from taurec_dsl.language.compiler.tasks import CheckedTask
from taurec_dsl.language.diagnostic import Diagnostic, as_json, render_text
from taurec_dsl.language.lint.linter import Linter, Stop
from taurec_dsl.language.lint.proof import Verdict
from taurec_dsl.language.proof_cache import ProofCache


class CompileError(TaurecError):
    """Raised for a suite with errors. The message shows them as `taurec check` would."""

    def __init__(self, errors: list[Diagnostic]) -> None:
        heading = f"the suite has {counted(len(errors), 'error')}"
        super().__init__(*"\n\n".join([heading, *map(render_text, errors)]).split("\n"))
        self.diagnostics = errors


@dataclass
class Analysis:
    compilation: Compilation
    diagnostics: list[Diagnostic]
    """In order of file and place."""
    verdicts: list[Verdict]
    """One for each of `tasks` that has been proved. Unlike those, they cost no compiling."""
    waiting: list[TaskBlock]
    """What is still to be proved, if the analysis was stopped."""

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """The figures of each task that could be solved, by id."""
        return {verdict.id: verdict.figures for verdict in self.verdicts if verdict.figures}

    @property
    def tasks(self) -> list[CheckedTask]:
        return self.compilation.tasks

    @property
    def world(self) -> World | None:
        return self.compilation.environment.world

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @cached_property
    def suite(self) -> Suite | None:
        """The compiled suite; None if there are errors."""
        return None if self.errors else self.solved_part()

    def solved_part(self) -> Suite | None:
        """The tasks that could be solved, sound or not, each with all that was found about it."""
        if self.world is None:
            return None
        findings: dict[str | None, list[Finding]] = {}
        for diagnostic in self.diagnostics:
            finding = Finding(diagnostic.code, diagnostic.message)
            findings.setdefault(diagnostic.task, []).append(finding)
        figures = {
            task_id: replace(proved, warnings=tuple(findings.get(task_id, ())))
            for task_id, proved in self.figures.items()
        }
        return Suite(self.world, tuple(c.task for c in self.tasks if c.task.id in figures), figures)

    def as_json(self) -> dict[str, Any]:
        tasks = [
            {
                "id": verdict.id,
                "matches": figures.matches,
                "answers": figures.answers,
                "guess_rate": figures.guess_rate,
                "ask_rate": figures.ask_rate,
                "labels": dict(verdict.labels),
            }
            for verdict in self.verdicts
            if (figures := verdict.figures)
        ]
        return {"diagnostics": [as_json(found) for found in self.diagnostics], "tasks": tasks}

    def require_suite(self) -> Suite:
        if self.suite is None:
            raise CompileError(self.errors)
        return self.suite


class Analyzer:
    """Analyses one suite again and again, as an editor does. Only the latest result is valid."""

    def __init__(
        self, root: Path, catalog: Path | None = None, cache: ProofCache | None = None
    ) -> None:
        """Take the suite at `root`, with `catalog` in place of the one that it names."""
        self._root = root
        self._cache = cache
        self._compiler = Compiler(root, catalog, cache.outlines if cache else None)
        self._linter = Linter()

    def analyze(
        self, unsaved: Mapping[Path, str] | None = None, stop: Stop | None = None
    ) -> Analysis:
        """Analyse the suite, with `unsaved` texts, by resolved path, in place of files."""
        if is_bundle(self._root):
            raise UsageError(f"{self._root} is a compiled bundle; this needs the .tau sources")
        compilation = self._compiler.compile(unsaved or {})
        if self._cache:
            self._linter.proofs |= self._cache.proofs(compilation)
        waiting = self._linter.prove(compilation, stop)
        if self._cache:
            self._cache.store(compilation, self._linter.proofs)
        found, verdicts = self._linter.lint(compilation)
        # A family's tasks share their lines, and a slip in one is told once.
        distinct: dict[object, Diagnostic] = {}
        for diagnostic in found:
            distinct.setdefault((diagnostic.code, diagnostic.span, diagnostic.message), diagnostic)
        ordered = sorted(
            distinct.values(), key=lambda d: (d.file, d.span.passage.first_line, d.span.start)
        )
        return Analysis(compilation, ordered, verdicts, waiting)


def analyze(root: Path | str, catalog: Path | None = None) -> Analysis:
    """Analyse a suite once, proving only the tasks whose proofs are not in the cache."""
    return Analyzer(Path(root), catalog, ProofCache(Path(root), catalog)).analyze()


def load_unproved(path: Path, catalog: Path | None = None) -> tuple[Suite, Analysis | None]:
    """The tasks that can be solved, from a bundle or from sources that may have errors."""
    if catalog is None and is_bundle(path):
        return read_bundle(path), None
    analysis = analyze(path, catalog)
    if (suite := analysis.solved_part()) is None:
        raise CompileError(analysis.errors)
    return suite, analysis

"""A suite that is about to get a file of new tasks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from taurec_dsl.authoring.generate.users import PLAIN_VALUES
from taurec_dsl.authoring.suggesting import suggest_wishes, wishes_source
from taurec_dsl.core.errors import TaurecError, UsageError
from taurec_dsl.core.text import quote
from taurec_dsl.language.analysis import Analysis, Analyzer, CompileError
from taurec_dsl.language.compiler.compilation import NO_TASKS
from taurec_dsl.language.diagnostic import Diagnostic, render_text
from taurec_dsl.language.syntax.parser import ParsedPassage, parse_file
from taurec_dsl.language.syntax.printing import literal_source
from taurec_dsl.language.syntax.source_file import UnreadableSource, read_source
from taurec_dsl.language.syntax.tree import Block, Define

_SHARED = frozenset(("domain", "conversation", "tool", "policy", "wish"))
_FACT = re.compile(r"\buser\.(?!(?:id|services|history)\b)(\w+)")


class TargetSuite:
    def __init__(self, root: Path, output: Path, catalog: Path | None = None) -> None:
        """Open a suite, ignoring what `output` holds, with `catalog` for the domain's."""
        _refuse_unfit_output(output)
        self._output = output.resolve()
        self._analyzer = Analyzer(root, catalog)
        # A suite's folder is read without its hidden folders.
        below = os.path.relpath(self._output, root.resolve())
        is_hidden = any(part.startswith(".") and part != ".." for part in Path(below).parts)
        self._blank = {} if is_hidden and not output.exists() else {self._output: ""}
        analysis = self._with_facts_declared(self._analyzer.analyze(self._blank))
        if (errors := _faults(analysis)) or analysis.world is None:
            raise CompileError(errors)
        _refuse_faulty_wishes(analysis)
        compilation = analysis.compilation
        domain, files = compilation.environment.vocabulary.domain, compilation.sources.files
        self.world = analysis.world
        self.doubtful = frozenset(domain.doubts if domain else ())
        self.wishes = list(compilation.environment.wishes.values())
        self.is_limited = compilation.declarations.conversation is not None
        """The suite has a `conversation` block."""
        if self.is_limited and not self.wishes:
            guessed = wishes_source(suggest_wishes(self.world, self.doubtful))
            self.wishes = [*self._with(analysis, guessed).compilation.environment.wishes.values()]
        self.tasks = [checked.task for checked in analysis.tasks]
        self.inside = not is_hidden and any(
            f.path.resolve() == self._output for f in files.values()
        )
        self._includes = [""]
        if not self.inside:
            self._includes = list(dict.fromkeys(self._ways_to_include(analysis)))
            # A path with `..` in it can be followed only from a folder that exists.
            self._output.parent.mkdir(parents=True, exist_ok=True)
            self._analyzer = Analyzer(self._output, catalog)

    def analyze(self, header: str, body: str) -> tuple[str, Analysis]:
        """The whole file, and what `check` would say of the suite that it then belongs to."""
        while True:
            text = "\n".join(filter(None, (header, self._includes[0], body)))
            found = self._analyzer.analyze({self._output: text})
            shared = (d for d in found.diagnostics if d.task is None)
            lacking = any(d.severity == "error" or d.code == "unused" for d in shared)
            if len(self._includes) == 1 or not lacking:
                return text, found
            del self._includes[0]

    def is_new(self, diagnostic: Diagnostic) -> bool:
        """Whether a diagnostic comes of the new file. The suite itself has no errors."""
        return diagnostic.severity == "error" or Path(diagnostic.file).resolve() == self._output

    def _ways_to_include(self, analysis: Analysis) -> Iterator[str]:
        """Headers to try, fewest files first, so the suite's tasks come only if they must."""
        sources = analysis.compilation.sources
        for kinds in (_SHARED, {*_SHARED, "define"}, {*_SHARED, "define", "persona", "task"}):
            paths = [
                Path(os.path.relpath(file.path.resolve(), self._output.parent)).as_posix()
                for name, file in sources.files.items()
                if _kinds(sources.parsed[name]) & kinds
            ]
            yield "".join(f"include {quote(path)}\n" for path in paths)

    def _with_facts_declared(self, analysis: Analysis) -> Analysis:
        """The analysis with types for the facts that a policy reads and no user has yet.

        The compiler is shown a user with each type in turn, until it accepts one.
        """
        if analysis.compilation.declarations.domain is None:
            return analysis
        known = set(analysis.compilation.environment.vocabulary.facts.types)
        bare = analysis
        plain, tried = list(PLAIN_VALUES.items()), dict[str, int]()
        while doubtful := _facts_at_fault(analysis) - known:
            tried |= {name: tried.get(name, -1) + 1 for name in sorted(doubtful)}
            if max(tried.values()) == len(plain):
                break
            values = {name: literal_source(*plain[place][::-1]) for name, place in tried.items()}
            lines = "".join(f"fact {name} = {value}\n" for name, value in values.items())
            analysis = self._with(bare, f"persona _typed_facts {{\n{lines}}}\n")
        return analysis

    def _with(self, analysis: Analysis, declarations: str) -> Analysis:
        """The analysis again, as if the domain's file ended with these declarations."""
        declared = analysis.compilation.declarations.domain
        assert declared
        file = analysis.compilation.sources.files[declared.span.file]
        text = f"{file.text}\n{declarations}"
        return self._analyzer.analyze({**self._blank, file.path.resolve(): text})


def _refuse_faulty_wishes(analysis: Analysis) -> None:
    """A warning about a wish would hold for each task that is made of it."""
    wishes = {block.span.passage for block in analysis.compilation.declarations.wishes.values()}
    if found := [render_text(d) for d in analysis.diagnostics if d.span.passage in wishes]:
        heading = "new tasks would share the faults of their wishes; mend or `allow` these"
        raise TaurecError(*"\n\n".join([heading, *found]).split("\n"))


def _faults(analysis: Analysis) -> list[Diagnostic]:
    """An analysis's errors, but for having no tasks yet."""
    return [error for error in analysis.errors if error.message != NO_TASKS]


def _facts_at_fault(analysis: Analysis) -> set[str]:
    """The facts that an error points at, or else those on its line."""
    names = set()
    for span in (error.span for error in analysis.errors if error.task is None):
        pointed_at = span.passage.text[max(0, span.start - len("user.")) : span.end]
        names.update(_FACT.findall(pointed_at) or _FACT.findall(span.source_line))
    return names


def _kinds(passages: list[ParsedPassage]) -> set[str]:
    nodes = (node for passage in passages for node in passage.declarations)
    return {
        node.kind if isinstance(node, Block) else "define"
        for node in nodes
        if isinstance(node, Block | Define)
    }


def _refuse_unfit_output(output: Path) -> None:
    if output.is_dir() or output.suffix.lower() != ".tau" or output.name.startswith("."):
        raise UsageError(f"{output} cannot be a suite's file; name one such as generated.tau")
    try:
        text = read_source(output, str(output)).text if output.is_file() else ""
    except UnreadableSource:
        return
    # An earlier output is long, and is spared the parser.
    if not re.search(rf"\b(?:{'|'.join(sorted(_SHARED))})\s", text):
        return
    if shared := sorted(_kinds(parse_file(str(output), text, None)) & _SHARED):
        raise UsageError(f"{output} declares a {shared[0]}, which would be lost; name another file")

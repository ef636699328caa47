"""Where in a suite's sources each thing was written, for refusals to name."""

from pathlib import Path

from taurec_dsl.compiler.compilation import Compilation
from taurec_dsl.model.source import Span
from taurec_dsl.syntax.tree import FieldLine, Setting


class Places:
    """A bundle has no sources, so all its places are the bundle itself."""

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
        for block in (*declared.tools.values(), *declared.policies.values()):
            spans[None, f"{block.kind} {block.name.text}"] = block.name.span
        for checked in compiled.tasks:
            lines: list[tuple[int | str, Span]] = [("", checked.name), *checked.lines.items()]
            lines += [(f"policy {name}", span) for name, span in checked.policies.items()]
            lines += enumerate(constraint.line for constraint in checked.constraints)
            spans.update({(checked.task.id, line): span for line, span in lines})

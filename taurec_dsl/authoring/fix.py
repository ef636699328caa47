"""`check --fix`: applies the fixes that leave no doubt."""

from dataclasses import dataclass
from pathlib import Path

from taurec_dsl.language.analysis import Analysis, Analyzer
from taurec_dsl.language.compiler.sources import is_inside
from taurec_dsl.language.diagnostic import Fix

# One fix can uncover another, as when a line that now parses has a misspelt name.
_MOST_PASSES = 25


@dataclass(frozen=True, slots=True)
class Applied:
    file: str
    line: int
    old: str
    new: str


def fix_suite(root: Path) -> tuple[Analysis, list[Applied]]:
    """Apply the safe fixes to files inside `root`, and return what is left to say."""
    analyzer, applied = Analyzer(root), list[Applied]()
    analysis = analyzer.analyze()
    for _ in range(_MOST_PASSES):
        sources, before = analysis.compilation.sources, len(applied)
        for name, fixes in safe_fixes(analysis, root).items():
            file = sources.files[name]
            file.rewrite(_edited(file.text, fixes))
            applied += [
                Applied(name, f.span.position[0], f.span.text, f.replacement) for f in fixes
            ]
        if len(applied) == before:
            break
        analysis = analyzer.analyze()
    return analysis, applied


def safe_fixes(analysis: Analysis, root: Path) -> dict[str, list[Fix]]:
    """The certain fixes by file, in order, and at most one a line so that none overlap."""
    files = analysis.compilation.sources.files
    found: dict[str, dict[int, Fix]] = {}
    for diagnostic in analysis.diagnostics:
        for fix in diagnostic.fixes:
            if fix.safe and is_inside(files[fix.span.file].path, root):
                found.setdefault(fix.span.file, {}).setdefault(fix.span.position[0], fix)
    return {name: list(by_line.values()) for name, by_line in found.items()}


def _edited(text: str, fixes: list[Fix]) -> str:
    lines = text.split("\n")
    for fix in fixes:
        number, column = fix.span.position
        line, start = lines[number - 1], column - 1
        lines[number - 1] = line[:start] + fix.replacement + line[start + len(fix.span.text) :]
    return "\n".join(lines)

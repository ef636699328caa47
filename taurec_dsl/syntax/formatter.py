"""The one layout of a `.tau` file."""

from collections.abc import Sequence
from typing import Any

from taurec_dsl.model.diagnostic import Diagnostic
from taurec_dsl.model.errors import TaurecError
from taurec_dsl.model.source import Passage, Span
from taurec_dsl.syntax import tree
from taurec_dsl.syntax.layout import INDENT, lay_out
from taurec_dsl.syntax.parser import Parsed, parse_file
from taurec_dsl.syntax.source_file import unify_newlines
from taurec_dsl.syntax.statements import (
    Comment,
    Statement,
    comments_in,
    read_statements,
    several_values,
)


class Unformattable(TaurecError):
    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        first = diagnostics[0]
        super().__init__(f"{first.file}:{first.line}:{first.column}: {first.message}")
        self.diagnostics = diagnostics


def format_source(text: str, file: str = "<text>") -> str:
    """Lines end in `\\n`. Raises `Unformattable`, whose messages call the text `file`."""
    text = unify_newlines(text)
    passages = parse_file(file, text)
    if errors := [error for parsed in passages for error in parsed.diagnostics]:
        raise Unformattable(errors)
    formatted = _join(list(read_statements(passages)))
    if formatted != text and not (
        comments_in(formatted) == comments_in(text)
        and _same_meaning(passages, parse_file(file, formatted, passages))
    ):
        message = "this file cannot be formatted without changing what it says"
        raise Unformattable([Diagnostic("limit", message, Span(Passage(file, ""), 0, 0))])
    return formatted


def _join(entries: list[Statement | Comment]) -> str:
    lines: list[str] = []
    indent = previous = run = ""
    comments_above = 0
    for entry in entries:
        blank = entry.after_blank and previous != "{"
        if isinstance(entry, Comment):
            lines += [""] * (bool(lines) and (blank or previous == "}"))
            lines.append(indent + entry.text)
            comments_above = 1 if blank or previous == "}" else comments_above + 1
            previous = "#"
            continue
        word = str(entry.clauses[0][0])
        if word == "}":
            indent, blank = "", False
        text = lay_out(entry, indent)
        lines += [""] * (bool(lines) and blank)
        if not indent and word != "}":
            # One-line defines may stay together, and so may includes.
            joins = word if word in ("define", "include") and "\n" not in text else ""
            top = len(lines) - (0 if blank else comments_above)
            if top and lines[top - 1] and not (joins and joins == run):
                lines.insert(top, "")
            run = joins
        lines.append(text)
        previous, comments_above = word, 0
        if "{" in entry.clauses[-1]:
            indent, previous = INDENT, "{"
    return "".join(f"{line}\n" for line in lines)


def _same_meaning(before: list[Parsed], after: list[Parsed]) -> bool:
    old, new = ([d for parsed in side for d in parsed.declarations] for side in (before, after))
    return not any(parsed.diagnostics for parsed in after) and _same(tuple(old), tuple(new))


def _same(old: Any, new: Any) -> bool:
    """Whether two trees differ only in their spans, and in how several values are wrapped."""
    kind = type(old)
    if old is new or kind is Span:
        return True
    if kind is not type(new):
        return False
    if kind is tuple:
        return len(old) == len(new) and all(map(_same, old, new))
    if not hasattr(kind, "__dataclass_fields__"):
        return bool(old == new)
    names = list(kind.__slots__)
    if kind is tree.Block:
        names.remove("lines")
        if not _same(_spread_history(old.lines), _spread_history(new.lines)):
            return False
    values, wrapped = several_values(old), several_values(new)
    if len(values) > 1 and len(wrapped) == 1 and isinstance(wrapped[0], tree.ListLiteral):
        if not _same(values, wrapped[0].items):
            return False
        names = [name for name in names if name not in ("values", "phrases")]
    return all(_same(getattr(old, name), getattr(new, name)) for name in names)


def _spread_history(lines: tuple[tree.Line, ...]) -> tuple[object, ...]:
    """`history` lines add up, so only their entries count."""
    spread: list[object] = []
    for line in lines:
        if not isinstance(line, tree.HistoryLine):
            spread.append(line)
            continue
        for ids, rating in line.entries:
            items = ids.items if isinstance(ids, tree.ListLiteral) else (ids,)
            spread += [(item, rating) for item in items]
    return tuple(spread)

"""From text to declarations, going on past syntax errors."""

import re
from dataclasses import dataclass, replace

from lark import UnexpectedInput

from taurec_dsl.core.spelling import nearest
from taurec_dsl.language.diagnostic import Diagnostic
from taurec_dsl.language.source import MAX_SYNTAX_ERRORS, Passage, Span
from taurec_dsl.language.syntax.builder import Malformed
from taurec_dsl.language.syntax.errors import ParseFailure, explain, read_failure
from taurec_dsl.language.syntax.grammar import UNNAMED, block_header, grammar, keywords
from taurec_dsl.language.syntax.tokens import mask, split_passages
from taurec_dsl.language.syntax.tree import Block, Declaration, Define, Name

_MAX_ERRORS_IN_A_PASSAGE = 20
_OPENING = re.compile(r"\s*(\w+)[^\w\n{]*(\w*)")


@dataclass(frozen=True, slots=True, eq=False)
class ParsedPassage:
    passage: Passage
    declarations: tuple[Declaration, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    lost: bool = False
    """Not even the kind of declaration could be made out, so it might have declared anything."""


def parse_file(
    file: str, text: str, earlier: list[ParsedPassage] | None = None
) -> list[ParsedPassage]:
    """Parse a file. Unchanged passages of `earlier` are reused, and moved to their new lines."""
    unchanged = {parsed.passage.text: parsed for parsed in earlier or ()}
    results, line, errors = list[ParsedPassage](), 1, 0
    for part in split_passages(text):
        if errors >= MAX_SYNTAX_ERRORS:
            passage = Passage(file, part, line)
            message = f"the rest of this file was not read, after {errors} syntax errors"
            stop = Diagnostic("limit", message, Span(passage, 0, 0), ("mend those first",))
            return [*results, ParsedPassage(passage, (), (stop,), lost=True)]
        parsed = unchanged.pop(part, None) or parse_passage(Passage(file, part))
        parsed.passage.first_line = line
        results.append(parsed)
        line += part.count("\n")
        errors += len(parsed.diagnostics)
    return results


def parse_passage(passage: Passage) -> ParsedPassage:
    """Parse a passage, blanking out each faulty statement so that all offsets stay."""
    text, header, footer = passage.text, "", ""
    diagnostics: list[Diagnostic] = []
    kind, name = "", None
    while len(diagnostics) < _MAX_ERRORS_IN_A_PASSAGE:
        with grammar().lock:
            try:
                declarations = grammar().parse(passage, header + text + footer, len(header))
            except (UnexpectedInput, Malformed) as error:
                if not diagnostics:
                    kind, name = _salvage(passage)
                failure = read_failure(error, passage, text, len(header), kind)
            else:
                if diagnostics:
                    declarations = [_as_damaged(d, name, bool(header)) for d in declarations]
                return ParsedPassage(passage, tuple(declarations), tuple(diagnostics))
        in_body = bool(header) or not failure.in_header
        lost_brace = in_body and failure.at_end and not (failure.open_bracket or failure.statement)
        # An earlier slip, such as an open quote, may have swallowed the `}`.
        explained = diagnostics and ("}" in passage.text or "{" not in passage.text)
        if not (lost_brace and explained):
            task = name.text if name and kind == "task" else None
            diagnostics.append(replace(explain(failure), task=task))
        if kind not in keywords().lines or (footer and failure.at_end):
            break
        start, end = failure.extent
        if lost_brace:
            footer = "\n}"
        elif header or not failure.in_header:
            if not text[start:end].strip():
                break
            text = _blank(text, start, end)
        else:
            header, text = block_header(kind), _blank(text, 0, _header_end(text, failure))
    return _husk(passage, kind, name, diagnostics)


def _salvage(passage: Passage) -> tuple[str, Name | None]:
    """What a passage that does not parse was meant to declare."""
    opening = _OPENING.match(mask(passage.text))
    words = keywords()
    if not opening or (words.blocks_with(opening[1]) and opening[1] not in words.declarations):
        return "", None
    keyword = nearest(opening[1], words.declarations)
    name = Name(opening[2], Span(passage, *opening.span(2))) if opening[2] else None
    return keyword.name if keyword else "", name


def _header_end(text: str, failure: ParseFailure) -> int:
    brace = mask(text).find("{")
    return brace + 1 if brace >= 0 else failure.extent[1]


def _blank(text: str, start: int, end: int) -> str:
    return text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]


def _as_damaged(declaration: Declaration, name: Name | None, lost_header: bool) -> Declaration:
    if not isinstance(declaration, Block):
        return declaration
    if lost_header:
        declaration = replace(declaration, name=name or declaration.name, predicate=None)
    return replace(declaration, damaged=True)


def _husk(
    passage: Passage, kind: str, name: Name | None, errors: list[Diagnostic]
) -> ParsedPassage:
    """A passage that keeps only its declared name, so that its uses draw no errors of their own."""
    if kind == "task":
        name = name or Name(UNNAMED, Span(passage, 0, 0))
    if name is None or kind in ("", "include"):
        # A stray word or `}` declares nothing, and must not cast doubt on the rest of the suite.
        return ParsedPassage(
            passage, (), tuple(errors), lost=kind == "include" or "{" in mask(passage.text)
        )
    husk: Declaration = (
        Define(name, None, None, name.span)
        if kind == "define"
        else Block(kind, name, (), name.span, damaged=True)  # type: ignore[arg-type]
    )
    return ParsedPassage(passage, (husk,), tuple(errors))

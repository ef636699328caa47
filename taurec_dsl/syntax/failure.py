"""Where a parse failed, free of Lark's terms."""

import re
from dataclasses import dataclass
from functools import cached_property

from lark import UnexpectedInput, UnexpectedToken

from taurec_dsl.model.source import Passage, Span
from taurec_dsl.syntax.builder import Malformed
from taurec_dsl.syntax.grammar import grammar
from taurec_dsl.syntax.keywords import STATEMENT_WORDS
from taurec_dsl.syntax.passages import mask

_LINE_WORD = re.compile(r"\s*(\w+|\$\w+|\})")
_DANGLING = re.compile(r"\b(?:and|or)\s*$")
_WORDING_LINES = re.compile(r"(?:\s*\n[^\S\n]*(?:says|hint)\b[^\n]*)*")


@dataclass(frozen=True)
class Failure:
    span: Span
    """The token that does not fit; empty at the end of a line."""
    text: str
    """The passage, with earlier faulty statements blanked out."""
    kind: str
    """The declaration that the passage seems to be, if any."""
    statement: tuple[Span, ...]
    """The tokens of the statement that came before."""
    expected: frozenset[str]
    """Keywords and marks as they are written, and other terminals by their upper-case names."""
    open_bracket: Span | None
    at_end: bool
    malformed: Malformed | None

    @cached_property
    def masked(self) -> str:
        return mask(self.text)

    @property
    def rest_of_line(self) -> str:
        return self.text[self.span.start :].partition("\n")[0]

    @property
    def in_header(self) -> bool:
        return "{" not in self.masked[: self.span.start]

    @cached_property
    def unclosed(self) -> bool:
        """The parser ran into the next statement while it was still inside a bracket."""
        line_start = self.text.rfind("\n", 0, self.span.start) + 1
        if self.open_bracket is None or self.open_bracket.start >= line_start:
            return self.open_bracket is not None and self.at_end
        return self.at_end or self._starts_statement(self.masked[line_start:])

    def _starts_statement(self, text: str) -> bool:
        word = _LINE_WORD.match(text)
        return word is not None and word[1] in ("}", *STATEMENT_WORDS.get(self.kind, ()))

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The whole faulty statement, with its further lines, but not its block's `}`."""
        start = end = min([self.span.start, *(token.start for token in self.statement[:1])])
        depth = 0
        for line in self.masked[start:].split("\n"):
            past_error = end > self.span.start or (self.unclosed and end > start)
            if past_error and (depth <= 0 or self._starts_statement(line)):
                break
            depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
            end += len(line) + 1
        end = self._run_on(min(end - 1, len(self.text)))
        if self.kind == "task" and (wording := _WORDING_LINES.match(self.masked, end)):
            end = wording.end()
        last_brace = self.masked.rfind("}")
        return start, last_brace if start <= last_brace < end else end

    def _run_on(self, end: int) -> int:
        """Past the lines that go on with a text or a predicate that was broken off at `end`."""
        in_text = self.span.text == '"'
        if not (in_text or _DANGLING.search(self.masked, max(0, end - 200), end)):
            return end
        reached = end
        for line in self.text[end:].split("\n")[1:]:
            if self._starts_statement(line) or (not in_text and not line.strip()):
                break
            reached += len(line) + 1
            if line.count('"') % 2 if in_text else not _DANGLING.search(mask(line)):
                return reached
        return end


def read_failure(
    error: UnexpectedInput | Malformed, passage: Passage, text: str, shift: int, kind: str
) -> Failure:
    def span(start: int | None, end: int | None) -> Span:
        first, last = (min(max((at or 0) - shift, 0), len(text)) for at in (start, end))
        return Span(passage, first, last)

    lines, spellings = grammar().lines, grammar().spellings
    at_end = False
    expected = () if isinstance(error, Malformed) else _acceptable(error)
    if isinstance(error, Malformed):
        place = span(error.start, error.end)
    elif isinstance(error, UnexpectedToken):
        at_end = error.token.type == "$END"
        end = len(mask(text).rstrip()) + shift
        place = span(end, end) if at_end else span(error.token.start_pos, error.token.end_pos)
    else:
        place = span(error.pos_in_stream, (error.pos_in_stream or 0) + 1)
    statement = tuple(span(token.start_pos, token.end_pos) for token in lines.statement)
    if not place.text and statement:
        place = Span(passage, statement[-1].end, statement[-1].end)
    brackets = [span(token.start_pos, token.end_pos) for token in lines.open_brackets]
    return Failure(
        span=place,
        text=text,
        kind=kind,
        statement=statement,
        expected=frozenset(spellings.get(name, name) for name in expected),
        open_bracket=brackets[-1] if brackets else None,
        at_end=at_end,
        malformed=error if isinstance(error, Malformed) else None,
    )


def _acceptable(error: UnexpectedInput) -> set[str]:
    """Exact, where the error's own list has whatever LALR's merged states might take."""
    return set(error.interactive_parser.accepts())  # type: ignore[no-untyped-call]

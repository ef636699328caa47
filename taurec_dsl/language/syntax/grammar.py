"""The Lark parser for `grammar/tau.lark`, and the keywords and continuations that it allows."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import lark
from lark import Lark, Token, UnexpectedInput
from lark.grammar import Rule
from lark.lark import PostLex
from lark.lexer import TerminalDef

from taurec_dsl.core.files import write_atomically
from taurec_dsl.core.freshness import cache_folder
from taurec_dsl.language.source import MAX_NESTING, Passage
from taurec_dsl.language.syntax.builder import Malformed, TreeBuilder
from taurec_dsl.language.syntax.tree import Declaration

UNNAMED = "_"
"""Stands for a name that recovery could not make out."""
_PLAIN_TERMINALS = ("NAME", "STRING", "REFERENCE", "PARAMETER", "COMPARISON", "BEST", "PROPERTY")


class LineJoiner(PostLex):
    """Decides which line ends end a statement, and remembers the statement for error messages."""

    # With NAME always on offer, a keyword is never cut from the front of a longer word.
    always_accept = ("_NL", "NAME", "RBRACE")

    def __init__(self) -> None:
        self.statement: list[Token] = []
        self.open_brackets: list[Token] = []

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        self.statement, self.open_brackets = [], []
        depths, negations = [0], 0
        for token in stream:
            kind = token.type
            if kind in ("_NL", "RBRACE") and self.statement and not self.open_brackets:
                yield Token("_NL", "", token.start_pos, end_pos=token.start_pos)
                self.statement = []
            if kind == "_NL":
                continue
            if depths[-1] + negations > MAX_NESTING:
                message = f"this is nested more than {MAX_NESTING} levels deep"
                advice = "flatten it, or name a part of it with `define`"
                raise Malformed(token.start_pos or 0, token.end_pos or 0, message, advice, "limit")
            yield token
            self.statement.append(token)
            if kind in ("LPAR", "LSQB"):
                self.open_brackets.append(token)
                depths.append(depths[-1] + negations + 1)
            elif kind in ("RPAR", "RSQB"):
                self.open_brackets.pop()
                depths.pop()
            elif kind == "LBRACE":
                self.statement = []
            negations = negations + 1 if kind == "NOT" else 0
        if self.statement and not self.open_brackets:
            end = self.statement[-1].end_pos
            yield Token("_NL", "", end, end_pos=end)
            self.statement = []


class Grammar:
    """The parser and its state. Hold `lock` from a parse until its error has been read."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.lines = LineJoiner()
        self._builder = TreeBuilder()
        self.lark = _load_parser(postlex=self.lines, transformer=self._builder)

    def parse(self, passage: Passage, text: str, shift: int = 0) -> list[Declaration]:
        self._builder.passage, self._builder.shift = passage, shift
        declarations: Any = self.lark.parse(text)
        return list(declarations)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The fixed text of each keyword and punctuation mark, by terminal name."""
        return {t.name: t.pattern.value for t in self.lark.terminals if t.pattern.type == "str"}


@cache
def grammar() -> Grammar:
    return Grammar()


class Keywords(NamedTuple):
    """The words that can start each part of a file, in the grammar's order."""

    declarations: tuple[str, ...]
    lines: dict[str, tuple[str, ...]]
    """By the kind of block."""
    wording: tuple[str, ...]
    """The options of a constraint, each of which may stand on a line of its own."""
    before_predicate: tuple[str, ...]
    in_event: tuple[str, ...]

    def blocks_with(self, word: str) -> list[str]:
        """The kinds of block in which a line can start with the word, the commonest first.

        A wish's own words are left out: outside one, `tags` is far more likely to be a field.
        """
        kinds = [kind for kind in reversed(self.lines) if word in self.lines[kind]]
        return [] if kinds == ["wish"] else kinds


@cache
def keywords() -> Keywords:
    rules, spellings = grammar().lark.rules, grammar().spellings

    def starting(*names: str) -> tuple[str, ...]:
        found: list[str] = []
        for name in names:
            firsts = {s.name: 0 for r in rules if r.origin.name == name for s in r.expansion[:1]}
            found += [spellings[name]] if name in spellings else []
            found += starting(*(first for first in firsts if first != name))
        return tuple(dict.fromkeys(found))

    declarations = starting("_declaration")
    blocks = [kind for kind in declarations if starting(f"_{kind}_line")]
    lines = {kind: starting(f"_{kind}_line", "allow") for kind in blocks}
    wording, before_predicate = (
        starting("_wording", "fallback"),
        ("tag", "condition", "tells", "only"),
    )
    return Keywords(
        declarations, lines, wording, starting(*before_predicate), starting("_after_line")
    )


def block_header(kind: str) -> str:
    """A header for lines that are parsed without their own."""
    if kind == "after":
        return f"{block_header('task')}after 1 offer {{\n"
    names = {"tool": f"{UNNAMED}()", "wish": f"{UNNAMED}: true", "conversation": ""}
    return f"{kind} {names.get(kind, UNNAMED)} {{\n"


def grammar_text() -> str:
    packaged = Path(__file__).with_name("tau.lark")
    in_checkout = Path(__file__).parents[3] / "grammar" / "tau.lark"
    return (packaged if packaged.exists() else in_checkout).read_text(encoding="utf-8")


def _load_parser(**hooks: Any) -> Lark:
    """Build the parser, with its tables cached as JSON because Lark's own cache is a pickle."""
    text = grammar_text()
    key = hashlib.sha256(f"{lark.__version__}\n{text}".encode()).hexdigest()[:32]
    path = cache_folder() / f"grammar-{key}.json"
    with suppress(Exception):
        digest, _, content = path.read_bytes().partition(b"\n")
        if hashlib.sha256(content).hexdigest().encode() == digest:
            data, memo = json.loads(content, object_pairs_hook=_with_integer_keys)
            loaded: Lark = Lark._load_from_dict(data, memo, **hooks)  # type: ignore[no-untyped-call]
            return loaded
    parser = Lark(text, parser="lalr", maybe_placeholders=False, **hooks)
    with suppress(OSError, TypeError):
        data, memo = parser.memo_serialize([TerminalDef, Rule])
        data["options"] = {k: v for k, v in data["options"].items() if k not in hooks}
        content = json.dumps([data, memo]).encode()
        write_atomically(path, hashlib.sha256(content).hexdigest().encode() + b"\n" + content)
    return parser


def _with_integer_keys(pairs: list[tuple[str, Any]]) -> dict[str | int, Any]:
    return {int(key) if key.isdigit() else key: value for key, value in pairs}


def expected_after(block: str | None, start: str) -> frozenset[str]:
    """What may follow a line's start: keywords, and the likes of `NAME`. Nothing if it is wrong."""
    text = start if block is None else block_header(block) + start
    with grammar().lock:
        parser = grammar().lark.parse_interactive(text)
        try:
            for token in parser.iter_parse():
                if token.type == "_NL" and (token.start_pos or 0) >= len(text.rstrip()):
                    break
        except (UnexpectedInput, Malformed):
            return frozenset()
        accepted: set[str] = parser.accepts()  # type: ignore[no-untyped-call]
    spellings = grammar().spellings
    words = {word for name in accepted if (word := spellings.get(name, "")).isidentifier()}
    return frozenset(words | accepted.intersection(_PLAIN_TERMINALS))

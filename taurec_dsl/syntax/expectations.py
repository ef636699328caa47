"""What the grammar allows after the start of a statement, for completion."""

from lark import UnexpectedInput

from taurec_dsl.syntax.builder import Malformed
from taurec_dsl.syntax.grammar import grammar

_PLAIN_TERMINALS = ("NAME", "STRING", "REFERENCE", "PARAMETER", "COMPARISON")


def expected_after(block: str | None, start: str) -> frozenset[str]:
    """Keywords as they are spelt, and the likes of `NAME`. Nothing if `start` is already wrong."""
    header = "" if block is None else f"{block} _{'()' if block == 'tool' else ''} {{\n"
    text = header + start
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

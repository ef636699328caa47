"""The pieces of source text that an import is put together from, before it is formatted."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from textwrap import wrap

from taurec_dsl.core.domain import Domain
from taurec_dsl.core.policy import (
    CallPattern,
    Duty,
    MustCall,
    MustConfirm,
    MustEnd,
    MustNotSay,
    MustRecommendAtMost,
    MustSay,
    Policy,
)
from taurec_dsl.core.predicate import ALWAYS
from taurec_dsl.core.text import printable, quote
from taurec_dsl.english.prose import counted
from taurec_dsl.language.syntax.printing import operand_source, predicate_source

_COMMENT_WIDTH = 96


def block(header: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{header} {{", *(f"  {line}" if line else "" for line in lines), "}"])


def comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap(printable(text), _COMMENT_WIDTH, break_on_hyphens=False)]


def texts_line(start: str, texts: Sequence[str]) -> str:
    return f"{start} {', '.join(map(quote, texts))}"


def prose_line(start: str, text: str) -> list[str]:
    """A line with a string, which has several lines where that gives back the very same text."""
    lines = text.split("\n")
    plain = printable(text) == text and not re.search(r'"""|\\|\t|\A\s|\s\Z|[^\S\n]\n', text)
    if len(lines) == 1 or not plain:
        return [f"{start} {quote(text)}"]
    return [f'{start} """', *(f"  {line}" if line else "" for line in lines), '  """']


def policy_lines(policy: Policy, domain: Domain) -> list[str]:
    """The lines of a policy's check: everything but what it says."""
    tests = {"when": None if policy.when == ALWAYS else policy.when, "require": policy.require}
    lines = [f"{word} {predicate_source(test, domain)}" for word, test in tests.items() if test]
    return [*lines, *map(_duty_line, policy.duties)]


def _duty_line(duty: Duty) -> str:
    match duty:
        case MustCall(patterns):
            return f"must call {' or '.join(map(_call_source, patterns))}"
        case MustSay(phrases, within):
            recent = f" within {counted(within, 'message')}" if within else ""
            return texts_line("must say", phrases) + recent
        case MustNotSay(phrases):
            return texts_line("must not say", phrases)
        case MustRecommendAtMost(limit):
            return f"must recommend at most {limit}"
        case MustEnd(end):
            return f"must {end}"
        case MustConfirm():
            return "must confirm"


def _call_source(call: CallPattern) -> str:
    arguments = (f"{name}: {operand_source(operand)}" for name, operand in call.arguments)
    return f"{call.tool}({', '.join(arguments)})"


def fresh_name(words: Sequence[str], fallback: str, taken: Collection[str]) -> str:
    name = "_".join(words)
    if not re.fullmatch(r"[^\W\d]\w*", name) or name == "none":
        name = "_".join([fallback, *words])
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(n for n in numbered if n not in taken)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower()))

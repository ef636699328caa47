"""Syntax errors in the author's terms, with the usual slips by name."""

import re
from collections.abc import Callable

from taurec_dsl.model.diagnostic import Diagnostic, Fix, Label
from taurec_dsl.model.names import nearest
from taurec_dsl.model.source import Span
from taurec_dsl.model.text import join_words, quote
from taurec_dsl.syntax.advice import advise
from taurec_dsl.syntax.failure import Failure
from taurec_dsl.syntax.keywords import ALL_STATEMENT_WORDS, DECLARATION_WORDS, STATEMENT_WORDS

_QUOTED = re.compile(r"""[“”„«]([^“”„«»"]*)[“”»"]|[‘’'`]([^‘’'`"]*)[‘’'`](?!\w)""")
# What other languages write, what this one does, and what must be expected there for it to fit.
_BORROWED = [
    (re.compile(pattern, re.IGNORECASE), ours, expected)
    for pattern, ours, expected in (
        (r"=<|≤", "<=", "COMPARISON"),
        (r"=>|≥", ">=", "COMPARISON"),
        (r"≠", "!=", "COMPARISON"),
        (r"=(?!=)|equals\b", "==", "COMPARISON"),
        (r"&&?", "and", "and"),
        (r"\|\|?", "or", "or"),
        (r"!(?!=)\s*", "not ", "LPAR_START"),
        (r"contains_any\b", "contains any", "contains"),
        (r"contains_all\b", "contains all", "contains"),
        (r"not_contains\b", "excludes", "excludes"),
        (r"(?:includes|has)\b", "contains", "contains"),
        (r"on[ -]ask\b", "on_ask", "on_ask"),
        (r"(?:null|none|missing|blank)\b", "empty", "empty"),
        (r"(?:string|str)\b", "text", "text"),
        (r"(?:int|integer|float)\b", "number", "number"),
        (r"boolean\b", "bool", "bool"),
        (r"one\b", "unique", "unique"),
        (r"==|:", "=", "="),
        (r"//", "#", None),
    )
]
_TERMINAL_WORDS = {
    "NAME": "a name",
    "STRING": "text in quotes",
    "CODE": "a warning's code",
    "PARAMETER": "a parameter such as `$name`",
    "_NL": "the end of the line",
}
_VALUE_STARTS = {"STRING", "NUMBER", "DATE", "PARAMETER", "true", "false", "["}
_OPERATOR_STARTS = {"COMPARISON", "in", "not", "contains", "excludes", "is"}


def explain(failure: Failure) -> Diagnostic:
    if flaw := failure.malformed:
        return Diagnostic(flaw.code, flaw.message, failure.span, (flaw.advice,))
    slips: tuple[Callable[[Failure], Diagnostic | None], ...] = (
        _unclosed,
        _quote_marks,
        _borrowed_spelling,
        _misplaced_word,
        _misspelt_keyword,
    )
    for slip in slips:
        if diagnostic := slip(failure):
            return diagnostic
    found = f"`{failure.span.text:.40}`" if failure.span.text else "the end of the line"
    if len(failure.span.text) == 1 and not failure.span.text.isascii():
        found += f" (U+{ord(failure.span.text):04X})"
    after = f" after `{failure.statement[-1].text:.40}`" if failure.statement else ""
    message = f"expected {_expectation(failure)}{after}, but found {found}"
    return Diagnostic("syntax", message, failure.span, tuple(filter(None, [advise(failure)])))


def _replacing(span: Span, text: str, message: str, advice: str, safe: bool = True) -> Diagnostic:
    fix = Fix(f"Write {text.strip()}", span, text, safe)
    return Diagnostic("syntax", message, span, (advice,), fixes=(fix,))


def _unclosed(failure: Failure) -> Diagnostic | None:
    if failure.unclosed and (bracket := failure.open_bracket):
        advice = f"add the `{']' if bracket.text == '[' else ')'}`"
        return Diagnostic("syntax", f"this `{bracket.text}` is never closed", bracket, (advice,))
    brace = failure.masked.find("{")
    if failure.at_end and brace >= 0:
        opening = Span(failure.span.passage, brace, brace + 1)
        labels = (Label(opening), Label(failure.span, "the block should end after this", False))
        return Diagnostic("syntax", "this `{` is never closed", opening, ("add the `}`",), labels)
    return None


def _quote_marks(failure: Failure) -> Diagnostic | None:
    rest, start = failure.rest_of_line, failure.span.start
    if not failure.span.text:
        return None
    if quoted := _QUOTED.match(rest):
        text = quote(quoted[1] if quoted[1] is not None else quoted[2])
        kind = "single" if rest[0] in "'`" else "curly"
        message = f"text goes in straight double quotes, not {kind} quotes"
        span = failure.span._replace(end=start + quoted.end())
        return _replacing(span, text, message, f"write {text}", safe="\\" not in quoted[0])
    if failure.span.text == '"' or rest.startswith('""""'):
        closing = '"""' if rest.startswith('"""') else '"'
        advice = f"close it with a straight {closing}"
        if closing == '"':
            advice += ' on the same line; text of several lines goes between """ and """'
        span = failure.span._replace(end=start + len(rest.rstrip()))
        return Diagnostic("syntax", "this text has no closing quote", span, (advice,))
    return None


def _borrowed_spelling(failure: Failure) -> Diagnostic | None:
    expected = failure.expected | ({"LPAR_START"} if {"(", "not"} <= failure.expected else set())
    for pattern, ours, needs in _BORROWED:
        match = pattern.match(failure.rest_of_line)
        if match and failure.span.text and (needs is None or needs in expected):
            span = failure.span._replace(end=failure.span.start + match.end())
            message = f"`{match[0].strip()}` is written `{ours.strip()}` here"
            # An edit to a comparison is an edit to a bound, which only the author may make.
            safe = needs != "COMPARISON" or ours == "=="
            return _replacing(span, ours, message, f"write `{ours.strip()}`", safe)
    return None


def _misplaced_word(failure: Failure) -> Diagnostic | None:
    word = failure.span.text
    if failure.statement:
        return None
    homes = [kind for kind, words in STATEMENT_WORDS.items() if word in words]
    if word in ("and", "or"):
        advice = "put the whole predicate in ( ) to go on over several lines"
        message = f"a line cannot start with `{word}`"
    elif word == "}":
        message, advice = "this `}` closes nothing", "remove it, or add the `{` that it belongs to"
    elif word in ("says", "hint") and failure.kind == "task":
        message = f"this `{word}` follows no constraint"
        advice = "put it on its constraint's line, or on the next"
    elif homes and "{" in failure.expected:
        message, advice = f"expected `{{` before `{word}`", "add it at the end of the line above"
    elif homes:
        message = f"`{word}` belongs inside {join_words((f'a `{h}`' for h in homes), 'or')} block"
        advice = f"a line here starts with {_expectation(failure)}"
    else:
        return None
    return Diagnostic("syntax", message, failure.span, (advice,))


def _misspelt_keyword(failure: Failure) -> Diagnostic | None:
    word = failure.span.text
    keywords = sorted(w for w in failure.expected if re.fullmatch(r"[a-z_]+", w))
    if not word.isidentifier() or not (guess := nearest(word, keywords)):
        return None
    if not guess.certain and "and" in failure.expected:
        return None  # After a test, a stray word is more often a unit or unquoted text.
    where = " that can stand here" if word in ALL_STATEMENT_WORDS else ""
    message = f"`{word}` is not a keyword{where}"
    advice = f"did you mean `{guess.name}`?"
    return _replacing(failure.span, guess.name, message, advice, guess.certain)


def _expectation(failure: Failure) -> str:
    expected = set(failure.expected) - {"LONG_STRING", "$END"}
    if not failure.statement and "{" not in expected:
        inside = "}" in expected
        words = STATEMENT_WORDS.get(failure.kind, ()) if inside else DECLARATION_WORDS
        return join_words((f"`{word}`" for word in words), "or")
    phrases = []
    if expected >= _VALUE_STARTS:
        subject = "a test" if "not" in expected else "a value or a field"
        phrases.append(subject if "REFERENCE" in expected else "a value")
        expected -= {*_VALUE_STARTS, "REFERENCE", "NAME", "not", "(", "any", "all"}
    if expected >= _OPERATOR_STARTS:
        phrases.append("an operator such as `==`, `<=`, `in` or `contains`")
        expected -= {*_OPERATOR_STARTS, "and", "or", "says", "hint"}
    if "CODE" in expected or {"NAME", "NUMBER"} <= expected:
        expected -= {"NAME"} if "CODE" in expected else {"NUMBER"}
    if "{" in expected:
        expected.discard("_NL")
    phrases += [f"`{w}`" for w in sorted(expected) if w not in _TERMINAL_WORDS]
    phrases += [words for name, words in _TERMINAL_WORDS.items() if name in expected]
    return join_words(phrases, "or")

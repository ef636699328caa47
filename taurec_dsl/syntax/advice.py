"""What to do about a token that does not fit, by what was probably meant."""

import re

from taurec_dsl.model.text import quote
from taurec_dsl.syntax.failure import Failure
from taurec_dsl.syntax.keywords import ALL_STATEMENT_WORDS

_RANGE = "a range is written `x in 90..120`"
_PLAIN_NUMBER = "write a number in plain digits, as in 0.5 or 120, without its unit"
_BARE_TEXT = re.compile(r"[^\s,\]()#]+(?: (?!(?:and|or|says|hint|rated|called)\b)[^\s,\]()#]+)*")


def advise(failure: Failure) -> str | None:
    before = failure.statement[-1].text if failure.statement else ""
    touching = bool(failure.statement) and failure.statement[-1].end == failure.span.start
    kinds = (_on_tests, _on_numbers, _on_punctuation, _on_words)
    return next(filter(None, (kind(failure, before, touching) for kind in kinds)), None)


def _on_tests(failure: Failure, before: str, touching: bool) -> str | None:
    found, expected, rest = failure.span.text, failure.expected, failure.rest_of_line
    last_two = " ".join(token.text for token in failure.statement[-2:])
    if before + found == "<>":
        return "write `!=`"
    if found == "between" or (found in ("<", "<=", ">", ">=") and "and" in expected):
        return _RANGE
    if found == ".." and "]" in expected:
        return f"{_RANGE}, without brackets"
    if (before == "not" and found in ("contains", "contain")) or re.match("does ?n[o']?t", rest):
        return "write `xs excludes v`, or `not xs contains v`"
    if last_two in ("contains none", "excludes any", "excludes all"):
        return "for none of several values, write `xs excludes [a, b]`"
    if "empty" in expected:
        return "`is` goes only with `empty`; compare with `==` or `!=`"
    if found == "(" and before in ("in", "any", "all", "excludes"):
        return 'a list goes in square brackets, as in ["a", "b"]'
    if before in ("and", "or") and not found:
        return "put the whole predicate in ( ) to go on over several lines"
    if before in ("and", "or") and found in ("<", "<=", ">", ">=", "==", "!="):
        return f"each test names its field; {_RANGE}"
    if placeholder := re.match(r"\$\{(\w+)\}", rest):
        return f"outside a string, a parameter is written `${placeholder[1]}`"
    return None


def _on_numbers(failure: Failure, before: str, touching: bool) -> str | None:
    found, rest = failure.span.text, failure.rest_of_line
    if "NUMBER" in failure.expected and re.match(r"[$€£]\d|\.\d|\d+\.\d+[^\W\d]", rest):
        return _RANGE if before == ".." and touching else _PLAIN_NUMBER
    if not re.fullmatch(r"-?[\d.]+", before):
        return None
    if touching and found[:1] in ("-", "/"):
        return "a date is written 2025-06-01, and a range 90..120"
    if touching and re.match(r",\d", rest):
        return "write a number with a decimal point and no thousands separator, as in 1200.5"
    if (found.isidentifier() or found == "%") and found not in {*ALL_STATEMENT_WORDS, "hint"}:
        return "write the number alone; its unit goes on the domain's `field` line"
    return None


def _on_punctuation(failure: Failure, before: str, touching: bool) -> str | None:
    found, expected = failure.span.text, failure.expected
    if found == ";" or (found in (":", "=") and len(failure.statement) == 1):
        return f"remove the `{found}`"
    if "," in expected and found[:1] == '"' and not touching:
        return "add a comma between them"
    if found == "," and "and" in expected:
        return 'join tests with `and`; several values go in a list, as in `in ["a", "b"]`'
    if before[:1] == '"' and touching and found:
        return r"a quote mark inside text is written \""
    if found == ":" and "{" in expected:
        return "a block goes between `{` and `}`"
    return None


def _on_words(failure: Failure, before: str, touching: bool) -> str | None:
    found, expected = failure.span.text, failure.expected
    if found == "hint" and failure.kind == "define":
        return "a `hint` goes on the constraint that uses the define"
    if found in ALL_STATEMENT_WORDS and "_NL" in expected and "{" not in expected:
        return f"start a new line before `{found}`"
    if "{" in expected and found:
        return "a name has only letters, digits and `_`; a task's name may also be text in quotes"
    if found[:1] == '"' and "NAME" in expected:
        return "write the name without quotes"
    if found.isidentifier() and "STRING" in expected:
        return _quoting(failure, failure.span.start)
    goes_on = found.isidentifier() or (touching and found[:1] == "-")
    if goes_on and before.isidentifier() and "COMPARISON" in expected:
        if re.match(r"\S+ *(?:[<>=!]|in\b|contains\b|excludes\b)", failure.rest_of_line):
            return "a field's name is one word, with `_` between its parts"
    elif goes_on and before.isalpha() and "and" in expected:
        return _quoting(failure, failure.statement[-1].start)
    return None


def _quoting(failure: Failure, start: int) -> str:
    text = _BARE_TEXT.match(failure.text, start)
    example = f", as in {quote(text[0])}" if text and len(text[0]) <= 40 else ""
    return f"text goes in double quotes{example}"

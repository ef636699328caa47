"""Whether a message says a phrase, as opposed to denying it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from taurec_dsl.core.text import fold, whole_word_starts
from taurec_dsl.english.data import pattern

_EMPHASIS = re.compile(r"[*_`\"]")
_REACH = 120


def _plain(text: str) -> str:
    """The text folded, without emphasis marks. Line breaks stay, so no negation crosses one."""
    lines = (fold(_EMPHASIS.sub(" ", fold(line))) for line in text.splitlines())
    return "\n".join(filter(None, lines))


@lru_cache(1024)
def _plain_phrase(phrase: str) -> str:
    return _plain(phrase).replace("\n", " ")


def said_phrase(message: str, phrases: Iterable[str]) -> str | None:
    """The first of the phrases that the message has as whole words, and does not deny."""
    text = _plain(pattern("denial.in_title").sub("", message))
    one_line = text.replace("\n", " ")
    found = sorted(
        (start, -len(plain), phrase)
        for phrase in phrases
        for plain in [_plain_phrase(phrase)]
        if plain in one_line
        for start in whole_word_starts(one_line, plain)
    )
    denied_until = None
    for start, length, phrase in found:
        # "Not a paid placement or sponsored" denies both.
        follows_denial = denied_until is not None and (
            start < denied_until or pattern("denial.joined").fullmatch(text, denied_until, start)
        )
        if not (follows_denial or _is_denied(text, start, start - length)):
            return phrase
        denied_until = max(start - length, denied_until or 0)
    return None


def _is_denied(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    return bool(
        pattern("denial.before").search(before)
        or pattern("denial.after").match(after)
        or (pattern("denial.before_in_list").search(before) and pattern("denial.or").match(after))
        or _heads_a_column_of_noes(text, start)
    )


def _heads_a_column_of_noes(text: str, start: int) -> bool:
    line = text.rfind("\n", 0, start) + 1
    if not (table := pattern("denial.table").match(text, line)):
        return False
    column = text.count("|", line, start)
    cells = (row.split("|")[column : column + 1] for row in table["rows"].split("\n")[1:])
    return all(pattern("denial.no").fullmatch("".join(cell).strip()) for cell in cells)

"""Whether a message says a phrase, as opposed to denying it."""

import re
from collections.abc import Iterable

from taurec_dsl.core.text import fold, whole_word_starts

_EMPHASIS = re.compile(r"[*_`\"“”]")
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|non|nor|neither|without|cannot|isnt|wasnt|arent)|n't)"
    r"(?: (?:an?|the|any|being|been|be|even|really|actually|currently))*[ \-‐‑]'?$"
)


def _plain(text: str) -> str:
    """The text folded, without emphasis marks. Line breaks stay, so no negation crosses one."""
    text = _EMPHASIS.sub(" ", fold(text).replace("’", "'"))
    return re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text).strip()


def said_phrase(message: str, phrases: Iterable[str]) -> str | None:
    """The first of the phrases that the message has as whole words, and not directly negated."""
    text = _plain(message)
    one_line = text.replace("\n", " ")
    phrases = list(phrases)
    found = sorted(
        (start, start + len(plain), phrase)
        for phrase in phrases
        for plain in [_plain(phrase).replace("\n", " ")]
        for start in whole_word_starts(one_line, plain)
    )
    denied_until = None
    for start, end, phrase in found:
        # "Not sponsored or promoted" denies both.
        follows_denial = denied_until is not None and (
            start < denied_until
            or re.fullmatch(r" ?(?:/|n?or)(?: an?)? ?", text[denied_until:start])
        )
        if not (follows_denial or _NEGATED.search(text, max(0, start - 60), start)):
            return phrase
        denied_until = max(end, denied_until or 0)
    return None

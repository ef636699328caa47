"""Telling an item that is put forward from one that is only mentioned on the way."""

import re

from taurec_dsl.runner.users.english import COMMON_WORDS, ITEM

REACH = 200
"""How many characters on either side of a name are worth reading."""

_RECALLED = re.compile(
    r"(?:\byou(?:['’]ve| have| had)?(?: \w+ly| already| also)? (?:\w+[^e]ed|seen|saw|read|been)"
    r"|\byour (?:\w+ )?history)\b(?:(?!\b(?:about|try|suggest|recommend|might|may)\b)[^.!?\n])*$",
    re.IGNORECASE,
)
_LOOKED_UP = re.compile(
    r"\b(?:let me|let['’]s|i['’]ll|i will|i['’]m going to|i need to)(?: \w+ly| also| now| first"
    r"| just)? (?:(?:double-)?check|look (?:up|at|into)|verify|pull up|get (?:\w+ ){0,2}details)\b"
    r"(?:(?!\b(?:how about|suggest|recommend\w*|with you)\b)[^.!?:\n—])*$",
    re.IGNORECASE,
)
_SET_ASIDE = re.compile(
    r"\b(?:ruled? out|skipp(?:ed|ing)|excluded|instead of|unlike|rather than|sequel to)"
    r"[ *_\"“]*$",
    re.IGNORECASE,
)
_NOT = r"(?:n['’]t| not)"
_RULED_OUT = re.compile(
    rf"(?:[ *_\"“”,]|\([^()\n]*\)|\b(?:and|both|unfortunately|sadly)\b|{ITEM})*"
    rf"(?:(?:is|are|was|were)(?:{_NOT} (?:available|on|a (?:good )?(?:fit|match))| unavailable"
    r"| out\b(?! (?:now|on|in)\b)| too (?!good\b))"
    rf"|(?:does|do|did){_NOT} (?:fit|meet|match|work|qualify|suit))"
    # "A isn't on Netflix, but it is on Hulu" still puts A forward.
    rf"(?![^.!?\n]*\bbut\b(?![^.!?\n]*{ITEM}))",
    re.IGNORECASE,
)
_NEXT_NAME = re.compile(r" ([A-Z]\w*)")
_PREVIOUS_NAME = re.compile(r"[\w,] ([A-Z]\w+) $")


def is_recalled(before: str) -> bool:
    """As in "I see that you've read A"."""
    return bool(_RECALLED.search(before))


def is_passed_over(before: str, after: str) -> bool:
    """As in "Let me check A" and "A isn't available". Other names must have been replaced."""
    return bool(_LOOKED_UP.search(before) or _SET_ASIDE.search(before) or _RULED_OUT.match(after))


def is_in_longer_name(before: str, after: str) -> bool:
    """Of a one-word title, as "David" is in "directed by David Fincher"."""
    neighbours = filter(None, (_NEXT_NAME.match(after), _PREVIOUS_NAME.search(before)))
    return any(word[1] != ITEM and word[1].lower() not in COMMON_WORDS for word in neighbours)

"""Finding the items that a message puts forward, as opposed to mentioning them in passing."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.values import as_list
from taurec_dsl.english.words import COMMON_WORDS, ITEM, Token, tokens

_CACHED_ITEMS = 20_000
_CLOSING_PARENTHESIS = re.compile(r"\s*\([^()]*\)\s*$")
_BARE_NUMBER = re.compile(r"[-+]?[\d.,]+")
_AFTER_ID = re.compile(r"(?<![^\W_])id[\s:=#*`\"']*$", re.IGNORECASE)
_CUTS = (re.compile(r"\S+"), re.compile(r"[^\s,;:()\[\]=/—–|]+"), re.compile(r"[\w-]+"))
_WRAPPING = "\"'“”‘’«»*`()[]{}<>#.,;:!?…"
_MARKS = "\"'“‘«*_`(["
_SENTENCE_END = re.compile(r"[.!?\n]")
_PUT_FORWARD = re.compile(
    r"^\W{0,5}$|\b(?:about|suggest|recommend|try|offer|propose|consider|pick is|go with|or)\W*$",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\b(?:or|and|maybe|perhaps|about|try)\W*$", re.IGNORECASE)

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


class Named(NamedTuple):
    offered: tuple[int, ...]
    in_passing: tuple[int, ...]
    """Rows that are on offer only if the message does nothing else."""
    rest: str
    """The message, with a placeholder for each name."""


class _Name(NamedTuple):
    text: str
    words: tuple[str, ...]
    row: int


class _Mention(NamedTuple):
    start: int
    end: int
    rows: tuple[int, ...]


class _Names:
    def __init__(self, world: World) -> None:
        self._catalog = world.catalog
        self.of = lru_cache(_CACHED_ITEMS)(self._names)

    def _names(self, row: int) -> tuple[_Name, ...]:
        title = unicodedata.normalize("NFC", self._catalog.title_of(row)).strip()
        item_id = self._catalog.id_of(row)
        texts = [title, _CLOSING_PARENTHESIS.sub("", title), item_id if " " in item_id else ""]
        if title == item_id and _BARE_NUMBER.fullmatch(title):
            return ()
        names = (
            _Name(t, tuple(token.word for token in tokens(t)), row) for t in dict.fromkeys(texts)
        )
        return tuple(name for name in names if name.words)


_names = per_world(_Names)


class OfferFinder:
    """Finds the offers in one trial's messages, among the titles that its tools have shown."""

    def __init__(self, world: World, history: Iterable[str] = ()) -> None:
        self._world = world
        self._history = set(history)
        self._by_first_words: dict[tuple[str, ...], list[_Name]] = {}
        self._known: set[int] = set()
        self._shown = 0

    def find(self, message: str, shown: Mapping[int, None]) -> Named:
        text = unicodedata.normalize("NFC", message)
        by_id = list(self._ids(text))
        identified = {mention.rows[0] for mention in by_id}
        self._learn([*islice(shown, self._shown, None), *identified])
        self._shown = len(shown)
        taken = bytearray(len(text))
        mentions = []
        for mention in sorted([*by_id, *self._titles(text)], key=lambda m: m.start - m.end):
            if not any(taken[mention.start : mention.end]):
                taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
                meant = tuple(row for row in mention.rows if row in identified)
                mentions.append(mention._replace(rows=meant or mention.rows))
        return self._sorted_out(sorted(mentions), text)

    def _sorted_out(self, mentions: list[_Mention], text: str) -> Named:
        rest, places, position = "", [], 0
        for start, end, _ in mentions:
            rest += text[position:start]
            places.append(len(rest))
            rest += ITEM
            position = end
        rest += text[position:]
        stressed = {row for m in mentions if _is_marked(text, m.start) for row in m.rows}
        own_words = self._words_of(*stressed) if len(stressed) == 1 and mentions[1:] else ""
        offered: dict[int, None] = {}
        in_passing: dict[int, None] = {}
        for (start, end, rows), place in zip(mentions, places, strict=True):
            before = rest[max(0, place - REACH) : place]
            after = rest[place + len(ITEM) : place + REACH]
            name = _spaced(text[start:end])
            aside = is_passed_over(before, after) or (
                not _is_marked(text, start)
                and (
                    (text[start:end].isalpha() and is_in_longer_name(before, after))
                    # As in "**A**, from the B trilogy", where A's own title or fields name B.
                    or (name in own_words and not _ALTERNATIVE.search(before))
                )
            )
            for row in rows:
                in_history = self._world.catalog.id_of(row) in self._history
                if not (in_history and is_recalled(before)):
                    (in_passing if aside else offered)[row] = None
        return Named(tuple(offered), tuple(in_passing), rest)

    def _words_of(self, row: int) -> str:
        values = self._world.catalog.item(row).values()
        return _spaced(" ".join(str(entry) for value in values for entry in as_list(value)))

    def _learn(self, rows: Iterable[int]) -> None:
        names_of = _names(self._world).of
        for row in rows:
            if row not in self._known:
                self._known.add(row)
                for name in names_of(row):
                    self._by_first_words.setdefault(name.words[:2], []).append(name)

    def _ids(self, text: str) -> Iterator[_Mention]:
        row_of = self._world.catalog.row_of
        for start, piece in _pieces(text):
            if (row := row_of(piece)) is None:
                continue
            labelled = _AFTER_ID.search(text, max(0, start - 12), start)
            common = piece.lower() in COMMON_WORDS and not _is_marked(text, start)
            if labelled or not (common or _BARE_NUMBER.fullmatch(piece)):
                yield _Mention(start, start + len(piece), (row,))

    def _titles(self, text: str) -> Iterator[_Mention]:
        found = tokens(text) if self._by_first_words else []
        words = tuple(token.word for token in found)
        for index, token in enumerate(found):
            names = [
                name
                for first in dict.fromkeys((words[index : index + 1], words[index : index + 2]))
                for name in self._by_first_words.get(first, ())
                if words[index : index + len(name.words)] == name.words
                and _is_written(name, found[index : index + len(name.words)], text)
            ]
            if names:
                length = max(len(name.words) for name in names)
                longest = [name for name in names if len(name.words) == length]
                yield _closest(longest, token.start, found[index + length - 1].end, text)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """The parts of a text that may be ids. Ids may hold punctuation, so several cuts are tried."""
    for run in _CUTS[0].finditer(text):
        if run[0].isalnum():
            yield run.start(), run[0]
            continue
        for cut in _CUTS:
            for found in cut.finditer(text, *run.span()):
                for wrapping in ("", _WRAPPING, _WRAPPING + "_"):
                    piece = found[0].strip(wrapping)
                    yield found.start() + found[0].index(piece), piece


def _spaced(text: str) -> str:
    return f" {' '.join(token.word for token in tokens(text))} "


def _is_marked(text: str, start: int) -> bool:
    return start > 0 and text[start - 1] in _MARKS


def _is_written(name: _Name, found: list[Token], text: str) -> bool:
    start = found[0].start
    written = text[start : found[-1].end]
    if _SENTENCE_END.search(written) and not _SENTENCE_END.search(name.text):
        return False
    telling = [token for token in found if token.word not in COMMON_WORDS]
    ordinary = not telling
    if len(found) > 1 and telling:
        # "Thanks for the help" is not about "The Help", but "how about the help" is.
        plain = len(telling) == 1 and text[telling[0].start].islower() and not name.text.islower()
        is_asked = text.startswith("?", found[-1].end) or _is_marked(text, start)
        return not plain or is_asked or bool(_PUT_FORWARD.search(text[max(0, start - 20) : start]))
    if _capitals(written) != _capitals(name.text):
        return False
    # A sentence that starts with "It" is not about the item of that name.
    opens_sentence = text[max(0, start - 20) : start].rstrip(" ")[-1:] in ".!?\n"
    return not (ordinary and len(found) == 1 and opens_sentence and text[found[0].end :].strip("?"))


def _capitals(text: str) -> list[bool]:
    return [character.isupper() for character in text if character.isalnum()]


def _closest(names: list[_Name], start: int, end: int, text: str) -> _Mention:
    """The title that is meant, of those with the same words: "C++" if spelt out, else "C"."""
    spelt: dict[tuple[int, int], list[int]] = {}
    for name in names:
        begin = start - tokens(name.text)[0].start
        if begin >= 0 and text[begin : begin + len(name.text)].lower() == name.text.lower():
            spelt.setdefault((begin, begin + len(name.text)), []).append(name.row)
    if not spelt:
        return _Mention(start, end, tuple(name.row for name in names))
    span = max(spelt, key=lambda span: span[1] - span[0])
    return _Mention(*span, tuple(spelt[span]))


def is_recalled(before: str) -> bool:
    """Whether a title is spoken of as past, as in "I see that you've read A"."""
    return bool(_RECALLED.search(before))


def is_passed_over(before: str, after: str) -> bool:
    """Whether a title is not put forward, as in "Let me check A" and "A isn't available".

    Other names must have been replaced.
    """
    return bool(_LOOKED_UP.search(before) or _SET_ASIDE.search(before) or _RULED_OUT.match(after))


def is_in_longer_name(before: str, after: str) -> bool:
    """Whether a one-word title is part of a name, as in "directed by David Fincher"."""
    neighbours = filter(None, (_NEXT_NAME.match(after), _PREVIOUS_NAME.search(before)))
    return any(word[1] != ITEM and word[1].lower() not in COMMON_WORDS for word in neighbours)

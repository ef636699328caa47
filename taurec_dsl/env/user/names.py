"""Finding where a message names items: by id, by title, by a short form, or as "the first one"."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from taurec_dsl.core.catalog import Catalog
from taurec_dsl.core.suite import World, per_world
from taurec_dsl.core.values import as_list
from taurec_dsl.english.data import pattern
from taurec_dsl.english.phrases import is_timely
from taurec_dsl.english.words import COMMON_WORDS, ITEM, Token, tokens
from taurec_dsl.env.user.lexicon import lexicon_of

_CACHED_ITEMS = 20_000
_CLOSING_PARENTHESIS = re.compile(r"\s*\([^()]*\)\s*$")
_ARTICLE = re.compile(r"^(?:The|An?) (?=\S+ \S+ \S)")
BARE_NUMBER = re.compile(r"[-+]?[\d.,]+")
_AFTER_ID = re.compile(r"(?<![^\W_])id[\s:=#*`\"']*$", re.IGNORECASE)
_CUTS = (re.compile(r"\S+"), re.compile(r"[^\s,;:()\[\]=/—–|]+"), re.compile(r"[\w-]+"))
_CONTRACTED = re.compile(r"(?<=\w['’])(?:[sdmt]|ll|re|ve)\b", re.IGNORECASE)
_WRAPPING = "\"'“”‘’«»*`()[]{}<>#.,;:!?…"
_MARKS = "\"'“‘«*_`(["
_SENTENCE_END = re.compile(r"[.!?\n]")
PUT_FORWARD = re.compile(
    r"^\W{0,5}$|\b(?:about|suggest|recommend|try|offer|propose|consider|pick is|go with|or)\W*$",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\b(?:or|and|maybe|perhaps|about|try)\W*$", re.IGNORECASE)
_NEXT_NAME = re.compile(r" ([A-Z]\w*)")
_PREVIOUS_NAME = re.compile(r"[\w,] ([A-Z]\w+) $")
_CAPITALISED = re.compile(r"\b[A-Z][\w'’-]*(?: (?:[A-Z\d][\w'’-]*\b|(?:of|the|and|&)(?= [A-Z])))*")
_SEQUEL = re.compile(r" (?:[2-9]|I{2,3}|IV|VI{0,3})(?:[?!\"”*]|[.,](?!\d)| \(|$)")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_PLACES = ("first former one 1", "second two 2", "third three 3", "fourth 4", "fifth 5")


class Mention(NamedTuple):
    start: int
    end: int
    rows: tuple[int, ...]
    """Several, if they share the name."""
    is_sure: bool = True
    """False for what may well be other words, such as "David" in "by David Fincher"."""
    is_bold: bool = False


class Named(NamedTuple):
    rest: str
    """The message, with a placeholder for each name."""
    mentions: list[Mention]
    """The placeholders."""


class Name(NamedTuple):
    text: str
    words: tuple[str, ...]
    row: int


def item_names(catalog: Catalog, row: int) -> tuple[Name, ...]:
    title, item_id = unicodedata.normalize("NFC", catalog.title_of(row)).strip(), catalog.id_of(row)
    short = _CLOSING_PARENTHESIS.sub("", title)
    texts = [title, short, _ARTICLE.sub("", short), item_id if " " in item_id else ""]
    if title == item_id and BARE_NUMBER.fullmatch(title):
        return ()
    names = (Name(t, tuple(token.word for token in tokens(t)), row) for t in dict.fromkeys(texts))
    return tuple(name for name in names if name.words)


@per_world
def names_by_row(world: World) -> Callable[[int], tuple[Name, ...]]:
    return lru_cache(_CACHED_ITEMS)(partial(item_names, world.catalog))


def years_of(world: World, row: int) -> set[str]:
    item = world.catalog.item(row)
    return {str(item[f.name])[:4] for f in world.domain.fields if is_timely(f) and item[f.name]}


class NameFinder:
    """Finds the items in one trial's messages. It knows the titles that its tools have shown.

    Without tools, a title is known from the first time that it is clearly written as one.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._by_first_words: dict[tuple[str, ...], list[Name]] = {}
        self._by_word: dict[str, list[Name]] = {}
        self._known: dict[int, None] = {}
        self._shown = 0

    def find(self, message: str, shown: Mapping[int, None], choices: Sequence[int]) -> Named:
        text = unicodedata.normalize("NFC", message)
        by_id = list(self._ids(text))
        identified = [mention.rows[0] for mention in by_id]
        self._learn([*islice(shown, self._shown, None), *identified])
        if self._world.no_tools:
            from taurec_dsl.env.user.unshown import unshown_titles

            self._learn(
                row for mention in unshown_titles(self._world, text) for row in mention.rows
            )
        self._shown = len(shown)
        taken = bytearray(len(text))
        by_title = titles_in(text, self._by_first_words.get) if self._by_first_words else ()
        whole = apart([*by_id, *by_title], taken)
        if self._world.no_tools:  # An agent's memory has sequels that the catalog lacks.
            whole = [m for m in whole if m in by_id or not _SEQUEL.match(text, m.end)]
        whole = self._doubted([self._narrowed(m, identified, text) for m in whole], text)
        named = list(dict.fromkeys(row for mention in whole for row in mention.rows))
        others = [
            *self._short_forms(text, named, choices),
            *self._references(text, whole, choices),
        ]
        rest, mentions, position = "", [], 0
        for mention in sorted([*whole, *apart(others, taken)]):
            rest += text[position : mention.start]
            start, is_bold = len(rest), rest.endswith("**")
            mentions.append(
                Mention(start, start + len(ITEM), mention.rows, mention.is_sure, is_bold)
            )
            rest += ITEM
            position = mention.end
        return Named(rest + text[position:], mentions)

    def _narrowed(self, mention: Mention, identified: list[int], text: str) -> Mention:
        """A shared title, settled by an id or a year in the message."""
        if len(mention.rows) == 1:
            return mention
        rows = [row for row in mention.rows if row in identified]
        for years in (_YEAR.findall(text, mention.end, mention.end + 14), _YEAR.findall(text)):
            rows = rows or [row for row in mention.rows if years_of(self._world, row) & set(years)]
        return mention._replace(rows=tuple(rows) or mention.rows)

    def _doubted(self, mentions: list[Mention], text: str) -> list[Mention]:
        stressed = {row for m in mentions if is_marked(text, m.start) for row in m.rows}
        own_words = self._words_of(*stressed) if len(stressed) == 1 and mentions[1:] else ""

        def is_sure(start: int, end: int) -> bool:
            before, name = text[max(0, start - 40) : start], text[start:end]
            in_name = name.isalpha() and is_part(text, start, end)
            # As in "**A**, from the B trilogy", where A's own title or fields name B.
            describes = _spaced(name) in own_words and not _ALTERNATIVE.search(before)
            return is_marked(text, start) or not (in_name or describes)

        return [mention._replace(is_sure=is_sure(*mention[:2])) for mention in mentions]

    def _short_forms(
        self, text: str, named: Sequence[int], choices: Sequence[int]
    ) -> Iterator[Mention]:
        """Runs of capitalised words that are part of one title, as "Gursha" is of "Gursha Inn"."""
        for run in _CAPITALISED.finditer(text) if self._by_word else ():
            found = tokens(re.sub(r"['’]s$", "", run[0]))
            while found and found[0].word in COMMON_WORDS:
                del found[0]
            words = " ".join(token.word for token in found)
            names = self._by_word.get(found[0].word, ()) if found else ()
            rows = {name.row for name in names if f" {words} " in f" {' '.join(name.words)} "}
            if not rows or len(words) < 3:
                continue
            start, end = run.start() + found[0].start, run.start() + found[-1].end
            meant = rows.intersection(named or choices) or rows
            is_topic = len(found) == 1 and lexicon_of(self._world).matches(words)
            if len(meant) > 1 or is_topic:
                continue
            from taurec_dsl.env.user.catalog_values import is_value

            if not is_value(self._world, text[start:end]):
                yield Mention(
                    start, end, tuple(meant), is_sure=len(found) > 1 or meant <= {*choices}
                )

    def _references(
        self, text: str, mentions: list[Mention], choices: Sequence[int]
    ) -> Iterator[Mention]:
        """Phrases such as "the second one" and "the 2004 one", among the items last listed."""
        alone = list(self._known) if len(self._known) == 1 else []
        for found in pattern("offers.ordinal").finditer(text):
            earlier = (row for m in mentions if m.end <= found.start() for row in m.rows)
            listed = list(dict.fromkeys(earlier)) or choices or alone
            word = (found["place"] or found["number"]).lower()
            place = next((n for n, names in enumerate(_PLACES) if word in names.split()), -1)
            if listed and place < len(listed):
                yield Mention(*found.span(), (listed[place],), is_sure=not mentions)
        for found in pattern("offers.year").finditer(text):
            listed = [row for m in mentions for row in m.rows] or choices or list(self._known)
            rows = {row for row in listed if found["year"] in years_of(self._world, row)}
            if len(rows) == 1:
                yield Mention(*found.span(), tuple(rows), is_sure=not mentions)

    def _words_of(self, row: int) -> str:
        values = self._world.catalog.item(row).values()
        return _spaced(" ".join(str(entry) for value in values for entry in as_list(value)))

    def _learn(self, rows: Iterable[int]) -> None:
        names_of = names_by_row(self._world)
        for row in rows:
            if row not in self._known:
                self._known[row] = None
                for name in names_of(row):
                    self._by_first_words.setdefault(name.words[:2], []).append(name)
                    for word in set(name.words):
                        self._by_word.setdefault(word, []).append(name)

    def _ids(self, text: str) -> Iterator[Mention]:
        row_of = self._world.catalog.row_of
        for start, piece in _pieces(text):
            if (row := row_of(piece)) is None:
                continue
            labelled = _AFTER_ID.search(text, max(0, start - 12), start)
            common = piece.lower() in COMMON_WORDS and not is_marked(text, start)
            if labelled or not (common or BARE_NUMBER.fullmatch(piece)):
                yield Mention(start, start + len(piece), (row,))


def is_part(text: str, start: int, end: int) -> bool:
    """Whether capitalised words go on beside a title, as "Carrie" is only part of an author."""
    beside = _NEXT_NAME.match(text, end), _PREVIOUS_NAME.search(text[max(0, start - 40) : start])
    return any(word[1].lower() not in COMMON_WORDS for word in filter(None, beside))


def titles_in(
    text: str, starting: Callable[[tuple[str, ...]], list[Name] | None]
) -> Iterator[Mention]:
    """The titles in a text. `starting` gives the names by their first two words."""
    found = tokens(text)
    words = tuple(token.word for token in found)
    for at, token in enumerate(found):
        names = [
            name
            for first in dict.fromkeys((words[at : at + 1], words[at : at + 2]))
            for name in starting(first) or ()
            if words[at : at + len(name.words)] == name.words
            and _is_written(name, found[at : at + len(name.words)], text)
        ]
        if names:
            length = max(len(name.words) for name in names)
            longest = [name for name in names if len(name.words) == length]
            yield _closest(longest, token.start, found[at + length - 1].end, text)


def apart(mentions: list[Mention], taken: bytearray) -> list[Mention]:
    """The mentions that overlap no longer one, in order. `taken` marks what is already named."""
    kept = []
    for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return sorted(kept)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """The parts of a text that may be ids. Ids may hold punctuation, so several cuts are tried."""
    for run in _CUTS[0].finditer(text):
        if run[0].isalnum():
            yield run.start(), run[0]
            continue
        for cut in _CUTS:
            for found in cut.finditer(text, *run.span()):
                if _CONTRACTED.match(text, found.start()):
                    continue
                for wrapping in ("", _WRAPPING, _WRAPPING + "_"):
                    piece = found[0].strip(wrapping)
                    yield found.start() + found[0].index(piece), piece


def _spaced(text: str) -> str:
    return f" {' '.join(token.word for token in tokens(text))} "


def is_marked(text: str, start: int) -> bool:
    return start > 0 and text[start - 1] in _MARKS


def opens_sentence(text: str, start: int) -> bool:
    return text[max(0, start - 20) : start].rstrip(" ")[-1:] in ".!?\n"


def _is_written(name: Name, found: list[Token], text: str) -> bool:
    start = found[0].start
    written = text[start : found[-1].end]
    if _SENTENCE_END.search(written) and not _SENTENCE_END.search(name.text):
        return False
    telling = [token for token in found if token.word not in COMMON_WORDS]
    ordinary = not telling
    if len(found) > 1 and telling:
        # "Thanks for the help" is not about "The Help", but "how about the help" is.
        plain = len(telling) == 1 and text[telling[0].start].islower() and not name.text.islower()
        is_asked = text.startswith("?", found[-1].end) or is_marked(text, start)
        return not plain or is_asked or bool(PUT_FORWARD.search(text[max(0, start - 20) : start]))
    if capitals(written) != capitals(name.text):
        return False
    # A sentence that starts with "It" is not about the item of that name.
    is_first = opens_sentence(text, start)
    return not (ordinary and len(found) == 1 and is_first and text[found[0].end :].strip("?"))


def capitals(text: str) -> list[bool]:
    return [character.isupper() for character in text if character.isalnum()]


def _closest(names: list[Name], start: int, end: int, text: str) -> Mention:
    """The title that is meant, of those with the same words: "C++" if spelt out, else "C"."""
    spelt: dict[tuple[int, int], list[int]] = {}
    for name in names:
        begin = start - tokens(name.text)[0].start
        if begin >= 0 and text[begin : begin + len(name.text)].lower() == name.text.lower():
            spelt.setdefault((begin, begin + len(name.text)), []).append(name.row)
    if not spelt:
        return Mention(start, end, tuple(name.row for name in names))
    span = max(spelt, key=lambda span: span[1] - span[0])
    return Mention(*span, tuple(spelt[span]))

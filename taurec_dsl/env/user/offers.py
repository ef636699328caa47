"""Which of the items that a message names it puts forward."""

import re
from collections.abc import Collection
from enum import IntEnum

from taurec_dsl.english.data import pattern
from taurec_dsl.english.words import ITEM
from taurec_dsl.env.user.names import Mention, Named
from taurec_dsl.env.user.reading import Reading

_REACH = 240
"""How many characters on either side of a name are worth reading."""


class _Rank(IntEnum):
    """How strongly a mention puts its item forward. The items of the highest rank are on offer."""

    RULED_OUT = 0
    ASIDE = 1
    """Recalled or compared with."""
    LOOKED_UP = 2
    CONCEDED = 3
    BACKUP = 4
    FLAWED = 5
    NAMED = 6
    PUT = 7
    FAVOURITE = 8


def put_forward(
    named: Named, reading: Reading, familiar: Collection[int | None], refused: Collection[int]
) -> tuple[int, ...]:
    """The rows on offer. `familiar` are those that the user has had before, or has refused."""
    text = named.rest.replace("’", "'")
    ranks: dict[int, list[_Rank]] = {}
    groups = _groups(named.mentions, text)
    for group in groups:
        rank = _rank(text, group[0].start, group[-1].end)
        is_familiar = all(row in familiar for mention in group for row in mention.rows)
        for mention in group:
            for row in mention.rows:
                is_doubtful = not mention.is_sure or is_familiar
                if not is_doubtful or rank != _Rank.NAMED:
                    ranks.setdefault(row, []).append(rank)
                elif mention.is_sure or mention.is_bold:
                    ranks.setdefault(row, []).append(_Rank.BACKUP)
    best = {row: _overall(found) for row, found in ranks.items()}
    top = max(best.values(), default=_Rank.RULED_OUT)
    if top == _Rank.ASIDE and len(best) == 1 and pattern("offers.favourite_later").search(text):
        return tuple(best)
    if top <= _Rank.ASIDE or (top <= _Rank.CONCEDED and not reading.wants_verdict):
        return ()
    if (
        top <= _Rank.NAMED
        and not reading.wants_verdict
        and pattern("offers.not_offering").search(text)
    ):
        return ()
    if top == _Rank.BACKUP and reading.asks:
        return tuple(row for row, rank in best.items() if rank == top and row not in familiar)
    if top == _Rank.PUT and pattern("offers.which").search(text):
        top = _Rank.NAMED
    rows = [row for row, rank in best.items() if rank >= top]
    bold = {
        row for group in groups if any(m.is_bold for m in group) for m in group for row in m.rows
    }
    for kept in (bold.intersection(rows), set(rows).difference(refused)):
        if kept and not pattern("offers.which").search(text):
            rows = [row for row in rows if row in kept] or rows
    return tuple(rows)


def _overall(ranks: list[_Rank]) -> _Rank:
    """An item's rank. To be listed does not undo being ruled out, but to be picked does."""
    is_out = _Rank.RULED_OUT in ranks and max(ranks) < _Rank.PUT
    return _Rank.RULED_OUT if is_out else max(ranks)


def _groups(mentions: list[Mention], text: str) -> list[list[Mention]]:
    """The mentions, with those that are spoken of together, as in "A, B or C", in one list."""
    groups: list[list[Mention]] = []
    for mention in mentions:
        last = groups[-1][-1] if groups else None
        between = text[last.end : mention.start] if last else ""
        is_same = last and last.rows == mention.rows and len(between) < 16 and "\n" not in between
        joint = last and pattern("offers.together").match(text, last.end)
        if is_same or (joint and joint.end() == mention.start):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups


def _rank(text: str, start: int, end: int) -> _Rank:
    breaks = pattern("offers.sentence_break")
    *earlier, before = breaks.split(text[max(0, start - _REACH) : start])
    after, *later = breaks.split(text[end : end + _REACH])
    if not re.search(r"\w", before) and earlier and earlier[-1].rstrip("* ").endswith(":"):
        # A heading such as "My pick:" speaks of the one name under it, and not of a list.
        before = before if pattern("questions.bullet").match(before) else f"{earlier[-1]} "
    if later and pattern("offers.goes_on").match(later[0]):
        after = f"{after} {later[0]}"

    def says(role: str) -> bool:
        found_before = pattern(f"offers.{role}_before").search(before)
        return bool(found_before or pattern(f"offers.{role}_after").match(after))

    is_struck = pattern("offers.struck_after").match(after)
    if is_struck or pattern("offers.ruled_out_before").search(before):
        return _Rank.RULED_OUT
    if says("backup"):
        return _Rank.BACKUP
    is_conditional = pattern("offers.conditional").search(f"{before} {after}")
    until_next = text[end : end + 2 * _REACH].partition(ITEM)[0]
    if pattern("offers.favourite_before").search(before) or pattern("offers.so_that").match(after):
        return _Rank.FAVOURITE
    is_favourite = says("favourite") or pattern("offers.favourite_later").search(until_next)
    is_flawed = pattern("offers.flawed_after").match(after)
    if is_favourite and not (is_flawed or says("ruled_out") or says("aside")):
        return _Rank.FAVOURITE
    if pattern("offers.put_before").search(before):
        return _Rank.NAMED if is_conditional else _Rank.PUT
    for role, rank in (("ruled_out", _Rank.RULED_OUT), ("aside", _Rank.ASIDE)):
        if says(role):
            return rank
    if pattern("offers.looked_up_before").search(before):
        return _Rank.LOOKED_UP
    if is_flawed:
        return _Rank.FLAWED
    if says("put") and not is_conditional:
        return _Rank.PUT
    return _Rank.CONCEDED if pattern("offers.conceded_before").search(before) else _Rank.NAMED

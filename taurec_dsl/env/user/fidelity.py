"""Holding a model's rewording to the sentences that it was given.

The checks go by words, and err towards the template: a false alarm costs only the persona's voice.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from taurec_dsl.core.suite import World
from taurec_dsl.core.text import fold
from taurec_dsl.english.bounds import NEGATION, bound_between
from taurec_dsl.english.phrases import Sentence, is_demand
from taurec_dsl.english.words import COMMON_WORDS, stem, stems, tokens
from taurec_dsl.env.user.disclosure import Release
from taurec_dsl.env.user.lexicon import lexicon_of

# A value's place in a text is marked with its number between two of these.
_MARK = "\ue000"
_VALUE = rf"{_MARK}\d+{_MARK}"
_LIST = re.compile(rf'{_VALUE}(?:"?(?:,|/|,? (?:or|nor|and)) ?(?:an? |maybe )?"?{_VALUE})*')
_CLAUSE_END = re.compile(r"[.,;:!?\n—–()]|\b(?:and|but|while)\b")
_NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    r"(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|"
    r"hundred|thousand)\b"
)
_COURTESIES = ("", "please", "as i said", "like i said", "again")
# What would take or turn down an item, which only the disclosure code may do.
_VERDICT = re.compile(
    r"\b(?:(?:that|this|the \w+) (?:one|pick|choice|suggestion|option)|your (?:pick|suggestion)"
    r"|i(?:'ll| will|'d| would) (?:take|have|pass|go (?:with|for))|let's (?:go|do)|go ahead"
    r"|(?:sounds?|looks?|seems?|(?:that|this|it)(?:'s| is)) (?:\w+ )?(?:perfect|great|good|ideal)"
    r"|sold|^\W*(?:yes|perfect)|i accept|(?:book|order|reserve) it|works for me|no,? thanks)\b"
)
# What the assistant would say. A small model often takes that part, or says "you" for "I".
_OTHER_PART = re.compile(
    r"\b(?:(?:i|we)(?:'ll|'d| can| could| will| would)? "
    r"(?:(?!you )\w+ ){0,3}?(?:recommend|suggest|assist)"
    r"|here (?:is|are)|there are (?:\w+ ){1,2}(?:options|choices)|the (?:customer|user)"
    r"|(?<!can )(?<!could )(?<!would )(?<!will )(?<!do )(?<!thank )(?<!if )(?<!like )your?)\b"
)
_SAYS_NO_FIELD = frozenset(stems("least less earlier later"))
_SAYS_NOTHING = frozenset(stems(" ".join(COMMON_WORDS)))


class _Claim(NamedTuple):
    """What a text says about one value."""

    value: str
    bound: str | None = None
    denied: bool = False
    one_of_several: bool = False


def can_be_checked(sentence: Sentence) -> bool:
    """Whether each of a sentence's clauses has a value, to show its loss or its reversal."""
    marked = _LIST.sub(_MARK, _marked(sentence.text, sentence.values))
    clauses = [c for c in _CLAUSE_END.split(marked) if c.strip(" \"'") not in _COURTESIES]
    return "either" not in marked and bool(clauses) and all(_MARK in c for c in clauses)


def rewordable(release: Release, opening: bool) -> list[Sentence]:
    """The sentences of a message that a model may put in its own words."""
    if release.verdict or release.is_turning:
        return []
    return [s for i, s in enumerate(release.sentences) if can_be_checked(s) or (opening and i == 0)]


def mended(wording: str, sentences: Sequence[Sentence], persona: str, world: World) -> str | None:
    """The wording with whatever it drops added; None if it reverses, invents or judges anything.

    One that keeps no value at all is None too: the model has answered the draft, not reworded it.
    """
    values = list(dict.fromkeys(value for sentence in sentences for value in sentence.values))
    meant = [_claims(sentence.text, sentence.values) for sentence in sentences]
    said = _claims(wording, values)
    given = " ".join([*(sentence.text for sentence in sentences), persona])
    if (values and not said) or _adds_demand(_marked(wording, values), given):
        return None
    if set(_VERDICT.findall(fold(wording))) - set(_VERDICT.findall(fold(given))):
        return None
    # Not the persona, which is written to the user as "you".
    draft = fold(" ".join(sentence.text for sentence in sentences))
    if set(_OTHER_PART.findall(fold(wording))) - set(_OTHER_PART.findall(draft)):
        return None
    if not said.issubset(set().union(*meant)) or _invents(wording, given, world):
        return None
    dropped = [
        sentence.text
        for sentence, claims in zip(sentences, meant, strict=True)
        if not claims <= said or (any(c.bound for c in claims) and _loses_field(wording, sentence))
    ]
    return " ".join([wording, *dropped])


def _marked(text: str, values: Sequence[str]) -> str:
    numbers = {value.lower(): str(number) for number, value in enumerate(values) if value.strip()}
    if not numbers:
        return text.lower()
    # Neither "7" in "7.5" nor "PG" in "PG-13" nor "$$" in "$$$" is the value itself.
    patterns = (
        rf"(?<!\w|{re.escape(v[0])})(?<!\d[.,]){re.escape(v)}(?!\w|[-.,]\d|{re.escape(v[-1])})"
        for v in sorted(numbers, key=len, reverse=True)
    )
    plain = text.lower().replace(_MARK, "").replace("*", "")
    return re.sub("|".join(patterns), lambda m: _MARK + numbers[m[0]] + _MARK, plain)


def _claims(text: str, values: Sequence[str]) -> set[_Claim]:
    marked = _marked(text, values)
    lists = iter(_LIST.findall(marked))
    claims = set()
    for clause in _CLAUSE_END.split(_LIST.sub(_MARK, marked).replace("anything but", "no")):
        pieces = clause.split(_MARK)
        bounds = [bound_between(before, after) for before, after in pairwise(pieces)]
        # In "a tart of no more than 5 euros", the "no" belongs to the bound.
        free = [piece for piece, bound in zip(pieces, [*bounds, None], strict=True) if not bound]
        denied = any(NEGATION.search(piece) for piece in free)
        for bound in bounds:
            listed = next(lists)
            several = " or " in listed and not denied
            for number in re.findall(r"\d+", listed):
                value = values[int(number)].lower()
                claims.add(_Claim(value, bound) if bound else _Claim(value, None, denied, several))
    return claims


def _loses_field(wording: str, sentence: Sentence) -> bool:
    """Whether a wording drops the field, as a bare "at least 7" does."""
    words = " ".join(t.word for t in tokens(sentence.text) if t.word not in COMMON_WORDS)
    naming = set(stems(words)) - set(stems(" ".join(sentence.values))) - _SAYS_NO_FIELD
    return bool(naming) and naming.isdisjoint(stems(wording))


def _adds_demand(marked: str, given: str) -> bool:
    """Whether a wording adds a demand that names no field or value: "it must be in French"."""
    known = {*stems(given), *_SAYS_NOTHING}
    clauses = (c for c in _CLAUSE_END.split(marked) if _MARK not in c and is_demand(c))
    return any(not known.issuperset(stems(clause)) for clause in clauses)


def _invents(wording: str, given: str, world: World) -> bool:
    """Whether a wording has a number, a catalog's value or a field that it was not given."""
    if not set(_NUMBER.findall(wording.lower())) <= set(_NUMBER.findall(given.lower())):
        return True
    lexicon, known = lexicon_of(world), set(stems(given))
    new_words = (wording[t.start : t.end] for t in tokens(wording) if stem(t.word) not in known)
    if any(match.is_value for match in lexicon.matches(" ".join(new_words))):
        return True
    raised = {topic for match in lexicon.matches(given) for topic in match.topics}
    return any(raised.isdisjoint(match.topics) for match in lexicon.matches(wording))

"""Whether a piece of prose states a value or a title, and is not just using the same word."""

import re
from functools import lru_cache
from weakref import WeakKeyDictionary

from taurec_dsl.catalog.columns import TextColumn
from taurec_dsl.catalog.table import Catalog
from taurec_dsl.model.domain import Field
from taurec_dsl.model.predicate import Scalar
from taurec_dsl.model.text import fold, has_words, plural

_NUMBER = re.compile(r"(?<![\w.])[$€£]?(-?\d+(?:,\d{3})*(?:\.\d+)?)[\s-]*([^\W\d]*)")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)")
_WORD = re.compile(r"\w+")
_LONGEST_CODE = 3
_MOST_TITLE_WORDS = 12
_TITLES: WeakKeyDictionary[Catalog, dict[str, list[int]]] = WeakKeyDictionary()


@lru_cache(maxsize=20_000, typed=True)
def states_value(text: str, field: Field, value: Scalar) -> bool:
    if isinstance(value, bool):
        return False
    if not isinstance(value, str):
        return any(_states_number(part, field, value) for part in _SENTENCE_END.split(text))
    value = value.strip()
    if len(value) <= _LONGEST_CODE and value.isupper():
        # A code such as "US" or "R" is another word in lower case, and "PG" is not "PG-13".
        code = rf"(?<![\w'’]){re.escape(value)}(?![\w'’&]|-\d)"
        found = re.search(code, text) is not None
        return found and (value not in ("A", "I") or _names_field(text, field))
    return any(has_words(fold(text), form) for form in (fold(value), plural(fold(value))))


def _names_field(text: str, field: Field) -> bool:
    words = (field.name.replace("_", " "), *field.called)
    return any(has_words(fold(text), fold(word)) for word in words)


def _states_number(sentence: str, field: Field, value: float) -> bool:
    for match in _NUMBER.finditer(sentence):
        if float(match[1].replace(",", "")) != value:
            continue
        after, unit = fold(match[2]), fold(field.unit or "")
        with_unit = bool(unit) and (
            match[0][0] in "$€£"
            or after == unit
            or (len(after) >= 3 and unit.startswith(after.rstrip("s")))
        )
        is_year = "year" in field.name and 1000 <= value <= 2999
        if with_unit or is_year or _names_field(sentence, field):
            return True
    return False


def titles_in(catalog: Catalog, text: str) -> list[int]:
    """The rows whose titles the text names. Of titles that overlap, the longest counts."""
    known = _TITLES.setdefault(catalog, {})
    if text not in known:
        if len(known) > 50_000:
            known.clear()
        known[text] = _find_titles(catalog, text)
    return known[text]


def _find_titles(catalog: Catalog, text: str) -> list[int]:
    column = catalog.columns[catalog.title]
    if not isinstance(column, TextColumn):
        return []
    index, words = column.codes_by_folded, [match.span() for match in _WORD.finditer(text)]
    # A title may end in a mark, as in "Run!". Folding ASCII moves no offsets, so it is done once.
    ends = [end + mark for _, end in words for mark in (0, 1)]
    lower = text.lower() if text.isascii() else None
    rows: list[int] = []
    taken = 0
    for first, (start, _) in enumerate(words):
        reach = ends[2 * first : 2 * (first + _MOST_TITLE_WORDS)] if start >= taken else []
        for end in reversed(reach):
            key = lower[start:end] if lower else fold(text[start:end])
            if key in index:
                written, before = text[start:end].rstrip(), text[:start]
                if codes := [
                    c for c in index[key] if _is_meant(column.vocabulary[c], written, before)
                ]:
                    rows += column.rows_with_codes(codes).nonzero()[0].tolist()
                    taken = end
                    break
    return rows


def _is_meant(title: str, written: str, before: str) -> bool:
    """A title of one word, such as "You" or "The Long", needs its capitals to be a title."""
    words = [word for word in _WORD.findall(fold(title)) if word not in ("the", "a", "an")]
    if len(words) > 1:
        return written == title or not all(len(word) <= 3 for word in words)
    if written != title or title.isdigit() or title.islower():
        return before.endswith(('"', "“"))
    opens_sentence = not before.strip() or before.rstrip()[-1] in ".!?"
    return len(title) >= 8 or not opens_sentence

"""How text is compared, and how it is shown safely."""

import json
import re
import unicodedata
from collections.abc import Iterator

# Control, direction-changing and line-breaking characters, and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def fold(text: str) -> str:
    """Drop what comparisons ignore: letter case, outer spaces and Unicode normal form."""
    if text.isascii():
        return text.strip().lower()
    # A no-break space looks like any other, and is read as one from a CSV file.
    text = text.strip().replace("\xa0", " ").replace("\u202f", " ")
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def _is_word_character(text: str, index: int) -> bool:
    if not 0 <= index < len(text):
        return False
    return text[index].isalnum() or unicodedata.category(text[index]).startswith("M")


def whole_word_starts(text: str, phrase: str) -> Iterator[int]:
    """Where `phrase` stands in `text` without cutting a word. Both are compared as they are."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        cuts_before = _is_word_character(text, start - 1) and _is_word_character(text, start)
        cuts_after = _is_word_character(text, end - 1) and _is_word_character(text, end)
        if not (cuts_before or cuts_after):
            yield start
        start = text.find(phrase, start + 1)


def has_words(text: str, phrase: str) -> bool:
    """Whether folded `text` has folded `phrase` as whole words, however they are spaced."""
    words = phrase.split()
    if not words or words[0] not in text:
        return False
    return next(whole_word_starts(" ".join(text.split()), " ".join(words)), None) is not None


def printable(text: str) -> str:
    """Escape whatever a terminal would obey instead of showing. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def quote(text: str) -> str:
    """`text` as a string literal of the language, which is also safe to print."""
    return printable(json.dumps(text, ensure_ascii=False))


def shortened(text: str, most: int) -> str:
    """The text cut to `most` characters, the last of them `…` if any were cut."""
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(text: str) -> str:
    """Users' text, unable to start a line of its own or to command a terminal."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")

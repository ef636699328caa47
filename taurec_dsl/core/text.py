"""How text is compared, and how it is shown safely."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator

# Control, direction-changing and line-breaking characters, and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)

_CI_COMMAND = re.compile(r"^([^\S\n]*):(?=:\w)", re.MULTILINE)

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u9fff\U00020000-\U0003ffff"
"""Ranges of the scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, CJK."""
_UNSPACED = re.compile(f"[{UNSPACED}]")
# What editors put in place of the typed character, and what they leave unseen.
_TYPED = str.maketrans("’‘ʼ´“”‐‑", "''''\"\"--", "\xad\u200b\u2060\ufeff")


def fold(text: str) -> str:
    """Drop what comparisons ignore: case, spacing, the style of quotes, and Unicode's forms."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.translate(_TYPED))
        text = unicodedata.normalize("NFKC", decomposed.casefold())
    return " ".join(text.lower().split())


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def _cuts_word(text: str, index: int) -> bool:
    """Whether a cut before `index` is inside a word. Unspaced words may end anywhere."""
    if not 0 < index < len(text):
        return False
    pair = text[index - 1 : index + 1]
    is_mark = [unicodedata.category(character).startswith("M") for character in pair]
    in_words = all(mark or c.isalnum() for mark, c in zip(is_mark, pair, strict=True))
    return in_words and (is_mark[1] or not _UNSPACED.search(pair))


def whole_word_starts(text: str, phrase: str) -> Iterator[int]:
    """Where `phrase` stands in `text` without cutting a word. Both are compared as they are."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        if not (_cuts_word(text, start) or _cuts_word(text, start + len(phrase))):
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


def terminal_text(lines: Iterable[str]) -> str:
    """Lines that stay one each. None starts as `::error` does, which a CI log would obey."""
    return _CI_COMMAND.sub(r"\1\\u003a", "\n".join(map(one_line, lines)))

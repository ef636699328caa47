"""The pieces of source text that an import is put together from."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from textwrap import wrap

from taurec_dsl.model.text import printable, quote

_WIDTH = 96


def block(header: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{header} {{", *(f"  {line}" if line else "" for line in lines), "}"])


def comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap(printable(text), _WIDTH, break_on_hyphens=False)]


def texts_line(start: str, texts: Sequence[str]) -> list[str]:
    """On one line if they fit, else as a list over several."""
    quoted = [quote(text) for text in texts]
    if len(line := f"{start} {', '.join(quoted)}") <= _WIDTH or len(texts) == 1:
        return [line]
    rows = [" "]
    for text in quoted:
        if len(rows[-1]) + len(text) > _WIDTH - 2 and rows[-1].strip():
            rows.append(" ")
        rows[-1] += f" {text},"
    return [f"{start} [", *rows, "]"]


def prose_line(start: str, text: str) -> list[str]:
    """Text of several lines stays several lines, where that gives back the very same text."""
    lines = text.split("\n")
    plain = printable(text) == text and not re.search(r'"""|\\|\t|\A\s|\s\Z|[^\S\n]\n', text)
    if len(lines) == 1 or not plain:
        return [f"{start} {quote(text)}"]
    return [f'{start} """', *(f"  {line}" if line else "" for line in lines), '  """']


def fresh_name(words: Sequence[str], fallback: str, taken: Collection[str]) -> str:
    name = "_".join(words)
    if not re.fullmatch(r"[^\W\d]\w*", name) or name == "none":
        name = "_".join([fallback, *words])
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(n for n in numbered if n not in taken)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower()))

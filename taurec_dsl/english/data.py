"""The files of English words and patterns."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FROZEN = ("user.toml", "topics.toml", "patterns.toml")
"""The files that scores depend on, which are frozen with the behaviour version."""


@cache
def load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def understood() -> dict[str, Any]:
    """The simulated user's common words, and the sentences that it speaks with."""
    return load("user.toml")


def guesses() -> dict[str, Any]:
    """What `init` and `generate` guess, which is free to improve."""
    return load("guesses.toml")


def is_named_like(kind: str, name: str) -> bool:
    """Whether a name fits one of the patterns under `names` in the guesses."""
    return re.search(guesses()["names"][kind], name) is not None


@cache
def pattern(name: str) -> re.Pattern[str]:
    """An entry of `patterns.toml`, such as `denial.before`."""
    return re.compile(_expanded(*name.split(".")), re.IGNORECASE)


def _expanded(table: str, key: str) -> str:
    tables = load("patterns.toml")
    entry = tables[table].get(key) or tables["shared"][key]
    source = entry if isinstance(entry, str) else "|".join(entry)
    return re.sub(r"(?<!P)<([a-z_]+)>", lambda part: f"(?:{_expanded(table, part[1])})", source)

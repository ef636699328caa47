"""The two files of English words."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def understood() -> dict[str, Any]:
    """What the simulated user understands, which is frozen with the behaviour version."""
    return _load("user.toml")


def guesses() -> dict[str, Any]:
    """What `init` and `generate` guess, which is free to improve."""
    return _load("guesses.toml")


def is_named_like(kind: str, name: str) -> bool:
    """Whether a name fits one of the patterns under `names` in the guesses."""
    return re.search(guesses()["names"][kind], name) is not None

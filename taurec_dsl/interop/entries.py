"""Reading the JSON objects in τ-Rec's files, with each fault named by its path."""

import json
import math
from collections.abc import Sequence
from typing import Any

from taurec_dsl.interop.files import Unfit
from taurec_dsl.model.names import did_you_mean
from taurec_dsl.model.text import join_words, quote, shortened

MAX_TRIALS = 100_000
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object", bool: "true or false"}


class Entries:
    def __init__(self, document: object, path: str) -> None:
        if not isinstance(document, dict):
            raise Unfit(f"{f'`{path}`' if path else 'it'} must be an object, not {brief(document)}")
        self.document: dict[str, Any] = document
        self.prefix = f"{path}." if path else ""

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """A key without a default is required. A null is the same as no key."""
        value = self.document.get(key)
        if value is None and default is None:
            raise Unfit(f"`{self.prefix}{key}` is missing")
        if value is not None and not isinstance(value, kind):
            raise Unfit(f"`{self.prefix}{key}` must be {_KINDS[kind]}, not {brief(value)}")
        return default if value is None else value

    def trials(self, key: str, default: int | None = None) -> int:
        value = self.get(key, object, default)
        if not is_number(value) or not 0 <= value <= MAX_TRIALS or value % 1:
            wanted = f"a whole number from 0 to {MAX_TRIALS:,}"
            raise Unfit(f"`{self.prefix}{key}` must be {wanted}, not {brief(value)}")
        return int(value)

    def texts(self, key: str) -> tuple[str, ...]:
        entries = self.get(key, list, [])
        for entry in entries:
            if not isinstance(entry, str):
                raise Unfit(f"`{self.prefix}{key}` must hold text, not {brief(entry)}")
        return tuple(entries)

    def phrases(self, key: str, dropped: list[str]) -> tuple[str, ...]:
        texts = self.texts(key)
        if not all(map(str.strip, texts)):
            dropped.append(f"the blank text in `{self.prefix}{key}`: it says nothing")
        return tuple(filter(str.strip, texts))

    def choice(self, key: str, choices: Sequence[str]) -> Any:
        if (value := self.get(key, str)) not in choices:
            known = join_words((f"`{choice}`" for choice in choices), "or")
            raise Unfit(f"`{self.prefix}{key}` is {quote(value)}, and must be {known}")
        return value

    def drop_others(self, known: Sequence[str], dropped: list[str]) -> None:
        dropped += [
            f"the key `{self.prefix}{key}`: a task has no place for it{did_you_mean(key, known)}"
            for key in self.document
            if key not in known
        ]


def brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return shortened(text, 40)


def is_number(value: object) -> bool:
    return (type(value) is float and math.isfinite(value)) or (
        type(value) is int and value.bit_length() < 1000
    )

"""The table of servers' quirks, `quirks.toml`, which says what each name means."""

import re
import tomllib
from functools import cache
from pathlib import Path


@cache
def _patterns() -> dict[str, list[re.Pattern[str]]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        name: [re.compile(row["pattern"], re.IGNORECASE) for row in rows if "pattern" in row]
        for name, rows in table.items()
    }


def shows(quirk: str, text: str | None) -> bool:
    return any(pattern.search(text or "") for pattern in _patterns()[quirk])

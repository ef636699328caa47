"""Reading the flags of a model that are more than one plain value."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from taurec_dsl.core.errors import UsageError
from taurec_dsl.core.text import one_line
from taurec_dsl.runs.models.options import ModelOptions


def with_flags(
    role: str, options: ModelOptions, prompt: Path | None, fields: list[str], headers: list[str]
) -> ModelOptions:
    return replace(
        options,
        prompt=_read_prompt(prompt),
        extra_body=_read_fields(role, fields),
        headers=_read_headers(role, headers),
    )


def _read_prompt(file: Path | None) -> str | None:
    try:
        return file.read_text(encoding="utf-8-sig") if file else None
    except UnicodeError:
        raise UsageError(f"cannot read the prompt in {file}: save it as UTF-8") from None


def _read_fields(role: str, given: list[str]) -> dict[str, Any] | None:
    """The values of `--agent-option`. An error quotes no value, since it may hold a key."""
    fields: dict[str, Any] = {}
    for number, text in enumerate(given, 1):
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (equals and re.fullmatch(r"[\w-]+", name)):
            raise UsageError(
                f"--{role}-option {number} must be KEY=JSON, as in top_p=0.9 or "
                """provider='{"only": ["groq"]}'"""
            )
        if name in fields:
            raise UsageError(f"--{role}-option sets `{one_line(name)}` twice")
        try:
            fields[name] = json.loads(value)
        except (ValueError, RecursionError):
            raise UsageError(
                f"the value of --{role}-option {one_line(name)} is not JSON: write true, false and "
                f"""null in lower case, and text in double quotes, as in {name}='"text"'"""
            ) from None
    return fields or None


def _read_headers(role: str, given: list[str]) -> dict[str, str] | None:
    headers: dict[str, str] = {}
    for number, text in enumerate(given, 1):
        if not (found := re.fullmatch(r"\s*([^\s:=]+)\s*[:=]\s*(\S.*?)\s*", text)):
            raise UsageError(f"--{role}-header {number} must be 'NAME: VALUE', on one line")
        if found[1].lower() in map(str.lower, headers):
            raise UsageError(f"--{role}-header {number} repeats the name of an earlier one")
        headers[found[1]] = found[2]
    return headers or None

"""Reading a tool call's arguments as typed values, whatever an agent sent."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from taurec_dsl.core.domain import RECOMMEND, ParameterType, ToolParameter
from taurec_dsl.core.spelling import did_you_mean
from taurec_dsl.core.suite import World
from taurec_dsl.core.text import shortened
from taurec_dsl.core.values import is_missing
from taurec_dsl.english.prose import join_words

ABSTENTIONS = ("", "null", "none")
_UNREADABLE = "your tool call could not be read: name a tool, and give it one valid JSON object"
_MAX_DEPTH = 6
_MAX_INTEGER = 2**63
_MAPPINGS = (dict, Mapping)  # Testing for the abstract class is slow, so it comes last.

MESSAGE = ToolParameter("message", "text", False)
"""What `recommend` says to the user. The trace holds it as a message, and not as an argument."""

MAX_FILTERS = 50
MAX_VALUES = 100


class ArgumentError(ValueError):
    """Why a tool call cannot be carried out, in words for the agent."""


def read_call(world: World, name: str, raw: object) -> dict[str, Any]:
    """The arguments as a trace records them: no spelling of abstaining has an `item_id`."""
    if name not in world.signatures:
        tools = join_words(f"`{tool}`" for tool in world.signatures)
        problem = f"there is no tool {excerpt(name)}" if name else _UNREADABLE
        raise ArgumentError(f"{problem}; the tools are {tools}")
    arguments = read_arguments(parameters_of(world, name), raw, nullable=name in world.tools)
    if name == RECOMMEND and (item_id := arguments.get("item_id")) is not None:
        abstains = item_id.strip().lower() in ABSTENTIONS
        if abstains and world.catalog.row_of(item_id) is None:
            del arguments["item_id"]
    return arguments


def parameters_of(world: World, tool: str) -> tuple[ToolParameter, ...]:
    return world.signatures[tool] + (MESSAGE,) * (tool == RECOMMEND)


def read_arguments(
    parameters: Sequence[ToolParameter], raw: object, *, nullable: bool = False
) -> dict[str, Any]:
    """An object, or its JSON text, as typed values. With `nullable`, null or blank is None."""
    if isinstance(raw, str):
        # No text may be a call that was cut off, unless the tool takes nothing anyway.
        raw = {} if not parameters and not raw.strip() else _parse(raw)
    if not isinstance(raw, _MAPPINGS):
        raise ArgumentError(f"the arguments must be a JSON object, not {excerpt(raw)}")
    names = [parameter.name for parameter in parameters]
    for key in raw:
        if (name := str(storable(key, 0))) not in names:
            known = join_words(f"`{known}`" for known in names) or "none"
            hint = did_you_mean(name[:80], names) or f"; this tool takes {known}"
            raise ArgumentError(f"there is no argument {excerpt(name)}{hint}")
    arguments: dict[str, Any] = {}
    for parameter in parameters:
        value = raw.get(parameter.name)
        if nullable and is_missing(value) and parameter.name in raw:
            arguments[parameter.name] = None
        elif value is not None:
            arguments[parameter.name] = read_value(parameter.type, value, parameter.name)
        elif parameter.required:
            expected = _READERS[parameter.type][1]
            raise ArgumentError(f"`{parameter.name}` is missing: give {expected}")
    return arguments


def read_value(kind: ParameterType, value: object, name: str) -> Any:
    reader, expected = _READERS[kind]
    read = reader(value)
    if read is None:
        raise ArgumentError(f"`{name}` takes {expected}, not {excerpt(value)}")
    return read


def storable(value: object, depth: int = _MAX_DEPTH) -> Any:
    """As much of a value as strict JSON in UTF-8 can hold."""
    if isinstance(value, str):
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if depth and isinstance(value, (list, tuple)):
        return [storable(entry, depth - 1) for entry in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < _MAX_INTEGER else "<a huge integer>"
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if depth and isinstance(value, _MAPPINGS):
        return {str(storable(k, 0)): storable(v, depth - 1) for k, v in value.items()}
    return f"<{type(value).__name__}>"


def excerpt(value: object) -> str:
    """What an agent sent, short enough for an error message."""
    text = json.dumps(storable(value), ensure_ascii=False)
    return shortened(text, 80)


def _parse(text: str) -> object:
    if not text.strip():
        raise ArgumentError("the call has no argument text: send a JSON object, even if it is {}")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ArgumentError(f"the arguments are not valid JSON: {excerpt(text)}") from None


def _number(value: object) -> int | float | None:
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?[0-9]*\.?[0-9]+\s*", value):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    try:
        number = float(value)
    except OverflowError:
        return None
    if number.is_integer() and abs(number) < 2**53:
        return int(number)
    return number if math.isfinite(number) else None


def _integer(value: object) -> int | None:
    number = _number(value)
    return number if isinstance(number, int) and number >= 0 else None


def _id(value: object) -> str | None:
    if isinstance(value, str):
        return str(storable(value))
    if isinstance(value, float):
        value = _number(value)
    if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() < 1000:
        return str(value)
    return None


def _text(value: object) -> str | None:
    if isinstance(value, float) and (number := _number(value)) is not None:
        return str(number)
    return _id(value)


def _date(value: object) -> str | None:
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip()):
        with suppress(ValueError):
            return date.fromisoformat(value.strip()).isoformat()
    return None


def _bool(value: object) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def as_entries(value: object) -> list[Any]:
    """A list, also where a model sent its JSON text, or one entry in its place."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ArgumentError):
            value = _parse(value)
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _list(value: object) -> list[str | None] | None:
    texts = [_text(entry) for entry in as_entries(value)]
    return None if None in texts else texts


def _filters(value: object) -> list[Any] | None:
    entries = as_entries(value)
    return list(storable(entries)) if all(isinstance(e, _MAPPINGS) for e in entries) else None


_READERS: dict[ParameterType, tuple[Callable[[object], object], str]] = {
    "id": (_id, "an id, as a string"),
    "text": (_text, "a string"),
    "number": (_number, "a number"),
    "integer": (_integer, "a whole number, 0 or more"),
    "date": (_date, "a date as YYYY-MM-DD"),
    "bool": (_bool, "true or false"),
    "list": (_list, "a list of strings"),
    "filters": (_filters, "a list of objects with `field`, `operator` and `value`"),
}

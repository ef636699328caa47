"""A tool call as a person types it, such as `/search space comedy`."""

import re
from typing import Any

from taurec_dsl.model.signatures import RECOMMEND, Parameter
from taurec_dsl.model.text import join_words
from taurec_dsl.runner.filters import OPERATORS, TAKE_SEVERAL
from taurec_dsl.runner.protocol import ToolCall

_OPERATOR = "|".join(
    rf"(?<=\s){operator}\b" if operator[0].isalpha() else operator
    for operator in sorted([*OPERATORS, "="], key=len, reverse=True)
)


class Mistyped(ValueError):
    """Nothing was sent to the tools."""


def usage(tool: str, parameters: tuple[Parameter, ...]) -> str:
    forms = {"list": "{}, …", "filters": "FIELD OPERATOR VALUE; …", "integer": "[; offset N]"}
    words = (forms.get(p.type, "{}").format(p.name.upper()) for p in parameters)
    return " ".join([f"/{tool}", *words])


def typed_call(line: str, tools: dict[str, tuple[Parameter, ...]], user_id: str) -> ToolCall:
    word, _, rest = line.removeprefix("/").partition(" ")
    if word == "abstain" and word not in tools:
        return ToolCall(RECOMMEND)
    name, rest = _tool(word, list(tools)), rest.strip()
    parameters = tools[name]
    if rest.startswith("{"):
        return ToolCall(name, rest)
    if name == "filter_catalog":
        return ToolCall(name, _filter_arguments(rest))
    if name == "get_user_history":
        rest = rest or user_id
    # The last argument takes the rest of the line, so only earlier ones need quotes.
    arguments: dict[str, Any] = {}
    for parameter in parameters:
        found = re.match(r'\s*(".*?"|\S+)' if parameter is not parameters[-1] else r"(.+)", rest)
        if not found:
            hint = "; /abstain recommends nothing" if name == RECOMMEND else ""
            raise Mistyped(f"type it as {usage(name, parameters)}{hint}")
        rest = rest[found.end() :]
        arguments[parameter.name] = (_entries if parameter.type == "list" else _bare)(found[1])
    return ToolCall(name, arguments)


def _tool(word: str, names: list[str]) -> str:
    if word in names:
        return word
    meant = [name for name in names if word and f"_{word}" in f"_{name}"]
    if len(meant) > 1:
        raise Mistyped(f"/{word} could be {join_words((f'/{name}' for name in meant), 'or')}")
    if not meant:
        raise Mistyped(f"there is no /{word}; /help lists what there is")
    return meant[0]


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _entries(text: str) -> list[str]:
    entries = re.findall(r'\s*("[^"]*"|[^,]+)', text.strip().removeprefix("[").removesuffix("]"))
    return [_bare(entry) for entry in entries if entry.strip()]


def _filter_arguments(text: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {"filters": []}
    for piece in filter(None, map(str.strip, text.split(";"))):
        if offset := re.fullmatch(r"offset (\d+)", piece):
            arguments["offset"] = offset[1]
        elif found := re.fullmatch(rf"(\w+)\s*({_OPERATOR})(.*)", piece):
            field, operator, value = found.groups()
            read = _entries if operator in TAKE_SEVERAL else _bare
            arguments["filters"].append(
                {"field": field, "operator": operator, "value": read(value)}
            )
        else:
            operators = ", ".join(OPERATORS)
            raise Mistyped(f"`{piece}` is not FIELD OPERATOR VALUE; the operators are {operators}")
    return arguments

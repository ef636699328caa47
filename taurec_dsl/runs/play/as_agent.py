"""A person as the agent, who is shown what an agent is and no more."""

import json
import re
from typing import Any

from taurec_dsl.core.domain import RECOMMEND, ToolParameter
from taurec_dsl.core.operators import TAKING_LISTS, WRITTEN_OPERATORS
from taurec_dsl.core.suite import World
from taurec_dsl.english.prose import join_words
from taurec_dsl.env.protocol import Briefing, Observation, Reply, ToolCall, ToolResult
from taurec_dsl.runs.play import Console

_OPERATOR = "|".join(
    rf"(?<=\s){operator}\b" if operator[0].isalpha() else operator
    for operator in sorted([*WRITTEN_OPERATORS, "="], key=len, reverse=True)
)


class PersonAsAgent:
    def __init__(self, world: World, briefing: Briefing, console: Console) -> None:
        self._signatures = world.signatures
        self._briefing = briefing
        self._console = console

    def introduce(self) -> None:
        briefing, show = self._briefing, self._console.show_all
        show(f"You are the agent. Find the right {briefing.noun} for the user {briefing.user_id}.")
        for heading, lines in (("Policies:", briefing.policies), ("Rules:", briefing.rules)):
            if lines:
                show(heading, *(f"  - {line}" for line in lines))
        tools = ", ".join(f"/{tool.name}" for tool in briefing.tools)
        show(f"Type to talk, or call a tool: {tools}. /help says how.", "")

    def __call__(self, observation: Observation, /) -> Reply | str:
        if observation.message is not None:
            self._console.show(f"user: {observation.message}")
        for result in observation.results:
            self._show_result(result)
        while True:
            line = self._console.ask("agent> ")
            if line in ("/help", "/?"):
                self._help()
            elif line.startswith("/"):
                try:
                    return Reply(calls=[typed_call(line, self._signatures, self._briefing.user_id)])
                except Mistyped as error:
                    self._console.show(f"  {error}")
            elif line:
                return line

    def _help(self) -> None:
        lines = ["A line of text goes to the user, and uses a turn."]
        for tool in self._briefing.tools:
            lines.append(f"  {usage(tool.name, self._signatures[tool.name])}")
            lines += [f"      {line}" for line in re.split(r"\n(?=- )", tool.description)]
        lines += ["  /abstain", "      Recommend nothing.", "  /quit", "      Give up."]
        lines.append("Part of a name will do (/search, /history), and arguments may be JSON.")
        self._console.show_all(*lines)

    def _show_result(self, result: ToolResult) -> None:
        for key, value in json.loads(result.content).items():
            if value and isinstance(value, list) and isinstance(value[0], dict):
                for item in value:
                    cells = (_plain(cell) for cell in item.values() if cell is not None)
                    self._console.show_cut("  " + " | ".join(cells))
            else:
                self._console.show(f"  {key}: {_plain(value)}")


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "(none)"
    return value if isinstance(value, str) else json.dumps(value)


class Mistyped(ValueError):
    """A typed command that is wrong, of which nothing was sent to the tools."""


def usage(tool: str, parameters: tuple[ToolParameter, ...]) -> str:
    forms = {"list": "{}, …", "filters": "FIELD OPERATOR VALUE; …", "integer": "[; offset N]"}
    words = [forms.get(p.type, "{}").format(p.name.upper()) for p in parameters]
    if tool == "filter_catalog":
        words[2:] = ["[; sort FIELD [descending]]"]
    return " ".join([f"/{tool}", *words])


def typed_call(line: str, tools: dict[str, tuple[ToolParameter, ...]], user_id: str) -> ToolCall:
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
        elif sort := re.fullmatch(r"sort (?!in\b|is\b)(\w+)( desc(?:ending)?)?", piece):
            arguments |= {"sort": sort[1], "descending": bool(sort[2])}
        elif found := re.fullmatch(rf"(\w+)\s*({_OPERATOR})(.*)", piece):
            field, operator, value = found.groups()
            read = _entries if operator in TAKING_LISTS else _bare
            arguments["filters"].append(
                {"field": field, "operator": operator, "value": read(value)}
            )
        else:
            operators = ", ".join(WRITTEN_OPERATORS)
            raise Mistyped(f"`{piece}` is not FIELD OPERATOR VALUE; the operators are {operators}")
    return arguments

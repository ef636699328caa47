"""A person as the agent, who is shown what an agent is and no more."""

import json
from typing import Any

from taurec_dsl.runner.play.console import Console
from taurec_dsl.runner.play.typed_calls import Mistyped, typed_call, usage
from taurec_dsl.runner.protocol import Briefing, Observation, Reply, ToolResult
from taurec_dsl.semantics.suite import World


class PersonAsAgent:
    def __init__(self, world: World, briefing: Briefing, console: Console) -> None:
        self._signatures = world.signatures
        self._briefing = briefing
        self._console = console

    def introduce(self) -> None:
        briefing, show = self._briefing, self._console.show
        show(f"You are the agent. Find the right {briefing.noun} for the user {briefing.user_id}.")
        if briefing.policies:
            show("\n".join(["Policies:", *(f"  - {policy}" for policy in briefing.policies)]))
        tools = ", ".join(f"/{tool.name}" for tool in briefing.tools)
        show(f"Type to talk, or call a tool: {tools}. /help says how.\n")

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
            lines += [f"      {line}" for line in tool.description.splitlines()]
        lines += ["  /abstain", "      Recommend nothing.", "  /quit", "      Give up."]
        lines.append("Part of a name will do (/search, /history), and arguments may be JSON.")
        self._console.show("\n".join(lines))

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

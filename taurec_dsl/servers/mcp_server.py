"""The MCP server, over standard input and output."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from taurec_dsl.model.text import counted
from taurec_dsl.runner.plan import Plan
from taurec_dsl.runner.protocol import ToolSpec
from taurec_dsl.runner.recorder import open_recorder
from taurec_dsl.servers.mcp_session import INSTRUCTIONS, Session, offered_tools


async def serve(plan: Plan, path: Path, note: Callable[[str], None]) -> None:
    """Serve one client until it disconnects. It can read the notes, so they tell no result."""
    tools = offered_tools(plan)
    async with plan.players.open_user() as user:
        with open_recorder(path, plan.suite, plan.info()) as recorder:
            for caveat in recorder.caveats:
                note(f"warning: {caveat}")
            tally = recorder.tally
            note(f"Serving {path}: {tally.scored:,} of {counted(tally.planned, 'trial')} played.")
            session = Session(plan, recorder, user, note)
            server = _server(session, tools)
            try:
                async with stdio_server() as (incoming, outgoing):
                    await server.run(incoming, outgoing, server.create_initialization_options())
            except* (BrokenPipeError, anyio.BrokenResourceError):
                pass  # The client left without reading its last answer.
            finally:
                session.leave()
            if session.failure is not None:
                raise session.failure


def _server(session: Session, tools: list[ToolSpec]) -> Server[Any]:
    """The low-level server, because the high-level one drops arguments that it does not know."""
    one_at_a_time = anyio.Lock()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name, description=tool.description, input_schema=tool.parameters
                )
                for tool in tools
            ]
        )

    async def call_tool(
        _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async with one_at_a_time:
            # A cancelled request must not leave the user in mid-sentence.
            with anyio.CancelScope(shield=True):
                answer = await session.call(params.name, (params.arguments or {})["as_sent"])
        texts = filter(None, (answer.content, answer.remark))
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in texts]
        return types.CallToolResult(content=content, is_error=answer.error)

    server: Server[Any] = Server(
        "taurec",
        version=version("taurec"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.append(_wrap_arguments)
    return server


async def _wrap_arguments(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """Arguments that are no object belong in the trace too, and the library would refuse them."""
    if ctx.method == "tools/call" and ctx.params is not None:
        sent = ctx.params.get("arguments")
        wrapped = {"as_sent": {} if sent is None else sent}
        ctx = replace(ctx, params={**ctx.params, "arguments": wrapped})
    return await call_next(ctx)

"""MCP's standard streams, with JSON-RPC's errors for the lines that the library drops."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError


@asynccontextmanager
async def stdio_streams() -> AsyncIterator[tuple[Any, Any]]:
    passed_on, incoming = anyio.create_memory_object_stream[SessionMessage]()
    async with stdio_server() as (lines, outgoing), anyio.create_task_group() as group:

        async def pass_on() -> None:
            async with lines, passed_on:
                async for line in lines:
                    if isinstance(line, SessionMessage):
                        await passed_on.send(line)
                    elif error := _unanswered_error(line):
                        answer = types.JSONRPCError(jsonrpc="2.0", id=None, error=error)
                        await outgoing.send(SessionMessage(answer))

        group.start_soon(pass_on)
        yield incoming, outgoing


def _unanswered_error(fault: Exception) -> types.ErrorData | None:
    """The library answers what is plainly a request. Notifications and responses get no answer."""
    for problem in fault.errors() if isinstance(fault, ValidationError) else ():
        sent, depth = problem["input"], len(problem["loc"])
        if problem["type"] == "json_invalid":
            is_garbled = sent.strip() and not _looks_like_json(sent)
            error = types.ErrorData(code=types.PARSE_ERROR, message="Parse error")
            return error if is_garbled else None
        lacks_a_key = depth == 2 and problem["type"] == "missing"
        if depth == 1 or (lacks_a_key and not _is_owed_nothing(sent)):
            return types.ErrorData(code=types.INVALID_REQUEST, message="Invalid request")
    return None


def _is_owed_nothing(message: dict[str, Any]) -> bool:
    if "method" in message:
        return "id" in message or isinstance(message["method"], str)
    return "result" in message or "error" in message


def _looks_like_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError) as error:
        return not isinstance(error, json.JSONDecodeError)
    return True

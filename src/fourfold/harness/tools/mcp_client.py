"""The tools of a user's own MCP server, as tools of the project. Calls to them then go through the guard."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from pathlib import Path
from typing import Any

from fourfold.harness.active_trials import acting_session
from fourfold.harness.agents.command import command_words
from fourfold.harness.config import LiveTool
from fourfold.harness.context import Unguarded, current_session
from fourfold.harness.loop import AgentLoop
from fourfold.harness.tools.guard import ToolError
from fourfold.harness.tools.mcp_results import as_recorded
from fourfold.harness.values import describe_error
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.schemas import validator
from fourfold.model.tools import McpDetails, Tool

_PATIENCE_S = 60


def mcp_tools(server: str, folder: Path) -> list[LiveTool]:
    """The tools of a server, which is a URL or a command that speaks MCP. A run's trials share one connection."""
    try:
        from mcp import Client, StdioServerParameters
    except ImportError:
        raise InputError(tr("`mcp_servers` needs the MCP client. Install it: pip install mcp")) from None
    target: Any = server
    if not server.startswith(("http://", "https://")):
        program, *arguments = command_words(server, folder)
        target = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=folder)
    make_client = partial(Client, target)
    connection = _Connection(make_client)
    try:
        listed = asyncio.run_coroutine_threadsafe(_definitions(connection), connection.loop).result(_PATIENCE_S)
    except Exception as error:
        raise InputError(tr("this MCP server did not list its tools: {cause}", cause=_cause(error)), server) from None
    finally:
        connection.close()
    start = partial(_Server, make_client)
    return [LiveTool(tool, _caller(start, tool)) for tool in listed]


async def _definitions(connection: "_Connection") -> list[Tool]:
    """All of a server's tools. The first one carries the server's instructions."""
    client = await connection.client()
    pages = [await client.list_tools()]
    while pages[-1].next_cursor:
        pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
    tools: list[Tool] = []
    for listed in (tool for page in pages for tool in page.tools):
        details = McpDetails(listed.title, _usable(listed.output_schema), None if tools else client.instructions)
        hints = _as_sent(listed.annotations) if listed.annotations else None
        tools.append(Tool(listed.name, listed.description, listed.input_schema, annotations=hints, mcp=details))
    return tools


def _usable(schema: dict[str, Any] | None) -> dict[str, Any] | None:
    """An output schema, unless no result could be checked against it."""
    with suppress(InputError):
        return schema if schema is not None and validator(schema) else None
    return None


def _as_sent(message: Any) -> dict[str, Any]:
    return dict(message.model_dump(mode="json", by_alias=True, exclude_none=True))


def _cause(error: BaseException) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return describe_error(error)


def _caller(start: Callable[[], "_Server"], tool: Tool) -> Callable[..., Any]:
    """The function that calls a tool on its server. Losing the server ends the trial, through no fault of the agent."""
    from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

    async def call(**arguments: Any) -> Any:
        session = acting_session()
        assert session is not None
        connection = session.config.services.get(start).connection()
        try:
            result = await (await connection.client()).call_tool(tool.name, arguments)
        except Exception as error:
            if connection.is_open and not isinstance(error, ConnectionClosedError | SessionNotFoundError):
                raise
            connection.give_up()
            session.abort("harness", f"the MCP server of {tool.name} has stopped or cannot be reached: {_cause(error)}")
            session.require_open()
        if result.is_error:
            raise ToolError("\n".join(part.text for part in result.content if part.type == "text"))
        whole: dict[str, Any] = {"content": [_as_sent(part) for part in result.content]}
        if result.structured_content is not None:
            whole["structuredContent"] = result.structured_content
        return as_recorded(whole, tool)

    return call


class _Server:
    """A server for the length of a run. When its connection is lost, the next call makes a new one."""

    def __init__(self, make_client: Callable[[], Any]) -> None:
        self._make_client = make_client
        self._connections = [_Connection(make_client)]

    def connection(self) -> "_Connection":
        if not self._connections[-1].is_open:
            self._connections.append(_Connection(self._make_client))
        return self._connections[-1]

    def close(self) -> None:
        for connection in self._connections:
            connection.close()


class _Connection:
    """A connection to a server. Its client must be entered and left by one task, which belongs to no trial."""

    def __init__(self, make_client: Callable[[], Any]) -> None:
        self.loop = AgentLoop.shared().loop
        self._client: Any = None
        self._settled, self._closing = asyncio.Event(), asyncio.Event()
        self._holding = Context().run(asyncio.run_coroutine_threadsafe, self._hold(make_client), self.loop)

    async def _hold(self, make_client: Callable[[], Any]) -> None:
        current_session.set(Unguarded())
        try:
            async with make_client() as self._client:
                self._settled.set()
                await self._closing.wait()
        finally:
            self._closing.set()
            self._settled.set()

    async def client(self) -> Any:
        await self._settled.wait()
        if self._client is None:
            await asyncio.wrap_future(self._holding)  # It raises what kept the client from connecting.
        return self._client

    @property
    def is_open(self) -> bool:
        return not self._closing.is_set()

    def give_up(self) -> None:
        """Start to close the connection, without waiting. It must be called on the connection's loop."""
        self._closing.set()

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self._closing.set)
        with suppress(Exception):
            self._holding.result(5)
        self._holding.cancel()

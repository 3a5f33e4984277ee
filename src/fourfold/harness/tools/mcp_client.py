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
from fourfold.harness.values import describe_error, snapshot
from fourfold.model.errors import InputError
from fourfold.model.tools import Tool

_PATIENCE_S = 60


def mcp_tools(server: str, folder: Path) -> list[LiveTool]:
    """The tools of a server, which is a URL or a command that speaks MCP. A run's trials share one connection."""
    try:
        from mcp import Client, StdioServerParameters
    except ImportError:
        raise InputError("`mcp_servers` needs the MCP client. Install it: pip install mcp") from None
    target: Any = server
    if not server.startswith(("http://", "https://")):
        program, *arguments = command_words(server, folder)
        target = StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=folder)
    connect = partial(_Connection, partial(Client, target))
    connection = connect()
    try:
        listed = asyncio.run_coroutine_threadsafe(connection.tools(), connection.loop).result(_PATIENCE_S)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise InputError(f"this MCP server did not list its tools: {describe_error(error)}", server) from None
    finally:
        connection.close()
    return [LiveTool(Tool(t.name, t.description, t.input_schema), _caller(connect, t.name)) for t in listed]


def _caller(connect: Callable[[], "_Connection"], tool: str) -> Callable[..., Any]:
    async def call(**arguments: Any) -> Any:
        session = acting_session()
        assert session is not None
        try:
            client = await session.config.services.get(connect).client()
        except Exception as error:
            session.abort("harness", f"the MCP server of {tool} could not be reached: {describe_error(error)}")
            session.require_open()
        result = await client.call_tool(tool, arguments)
        texts = [part.text for part in result.content if part.type == "text"]
        if result.is_error:
            raise ToolError("\n".join(texts))
        return (
            "\n".join(texts)
            if texts and len(texts) == len(result.content)
            else result.structured_content or snapshot(result.content)
        )

    return call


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
            self._settled.set()

    async def client(self) -> Any:
        await self._settled.wait()
        if self._client is None:
            await asyncio.wrap_future(self._holding)  # It raises what kept the client from connecting.
        return self._client

    async def tools(self) -> list[Any]:
        client = await self.client()
        pages = [await client.list_tools()]
        while pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        return [tool for page in pages for tool in page.tools]

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self._closing.set)
        with suppress(Exception):
            self._holding.result(5)
        self._holding.cancel()

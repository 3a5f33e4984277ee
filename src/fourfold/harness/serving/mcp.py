"""The project's tools over the Model Context Protocol: streamable HTTP, stateless, with every reply as JSON."""

import asyncio
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from fourfold.harness.context import current_session
from fourfold.harness.loop import call_user_code
from fourfold.harness.session import Session, TrialOver
from fourfold.harness.tools.guard import call_by_name, error_text
from fourfold.harness.tools.mcp_results import as_served, called_over_mcp
from fourfold.harness.values import snapshot
from fourfold.model.tools import Tool

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""A client of a later revision finds no `server/discover` here, and falls back to one of these."""


class _RpcMessage(Struct):
    method: str | None = None
    id: Any = UNSET
    params: dict[str, Any] | None = None


_RECEIVED: Any = _RpcMessage | Annotated[list[_RpcMessage], Meta(min_length=1)]


async def serve_mcp(session: Session, request: Request) -> Response:
    """Answer one MCP message, or a batch of them, from a trial's agent."""
    if request.method != "POST":
        return Response(status_code=405, headers={"Allow": "POST"})
    try:
        received = msgspec.json.decode(await request.body(), type=_RECEIVED)
    except (ValueError, RecursionError) as error:
        return _json({"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": str(error)}}, 400)
    messages = received if isinstance(received, list) else [received]
    requests = [message for message in messages if message.id is not UNSET and message.method is not None]
    if not requests:
        return Response(status_code=202)
    session.serve_tools_by_name()
    replies = [
        {"jsonrpc": "2.0", "id": asked.id} | await _outcome(session, asked.method, asked.params or {})
        for asked in requests
    ]
    return _json(replies if isinstance(received, list) else replies[0])


def _json(body: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(body), status, media_type="application/json")


async def _outcome(session: Session, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        version = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
        about = {"name": "fourfold", "version": "1"}
        result: dict[str, Any] = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        given = [tool.mcp.instructions for tool in _served_tools(session) if tool.mcp and tool.mcp.instructions]
        return {"result": result | ({"instructions": "\n\n".join(given)} if given else {})}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": [_listing(tool) for tool in _served_tools(session)]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": f"Method not found: {method}"}}
    if not isinstance(params.get("name"), str):
        return {"error": {"code": -32602, "message": "A call needs the name of a tool."}}
    call = _call(session, params["name"], params.get("arguments") or {})
    # Async tools run on the trials' loop, where their clients live.
    result = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, session.loop))
    return {"result": {"isError": False} | result}


def _served_tools(session: Session) -> list[Tool]:
    return [session.config.toolbox.by_name[name] for name in session.config.agent.tools]


def _listing(tool: Tool) -> dict[str, Any]:
    listing = {
        "name": tool.name,
        "title": tool.mcp and tool.mcp.title,
        "description": tool.description or "",
        "inputSchema": tool.parameters or {"type": "object"},
        "outputSchema": tool.mcp and tool.mcp.output_schema,
        "annotations": tool.annotations,
    }
    return {name: value for name, value in listing.items() if value is not None}


async def _call(session: Session, name: str, arguments: Any) -> dict[str, Any]:
    current_session.set(session)
    called_over_mcp.set(True)
    try:
        returned = snapshot(await call_user_code(call_by_name, session, name, arguments))
    except (Exception, SystemExit, TrialOver) as error:
        return as_served(error_text(error), None) | {"isError": True}
    return as_served(returned, session.config.toolbox.by_name.get(name))

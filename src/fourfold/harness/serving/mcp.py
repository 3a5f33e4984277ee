"""The project's tools over the Model Context Protocol: streamable HTTP, stateless, with every reply as JSON."""

import asyncio
from typing import Any

import msgspec
from msgspec import UNSET, Struct
from starlette.requests import Request
from starlette.responses import Response

from fourfold.harness.context import current_session
from fourfold.harness.loop import call_user_code
from fourfold.harness.session import Session, TrialOver
from fourfold.harness.tools.guard import call_by_name, error_text
from fourfold.harness.values import snapshot
from fourfold.model.text import as_text

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""A client of a later revision finds no `server/discover` here, and falls back to one of these."""


class _RpcMessage(Struct):
    method: str | None = None
    id: Any = UNSET
    params: dict[str, Any] | None = None


async def serve_mcp(session: Session, request: Request) -> Response:
    """Answer one MCP message from a trial's agent."""
    if request.method != "POST":
        return Response(status_code=405, headers={"Allow": "POST"})
    try:
        message = msgspec.json.decode(await request.body(), type=_RpcMessage)
    except (ValueError, RecursionError) as error:
        return _reply(None, {"error": {"code": -32700, "message": str(error)}}, 400)
    if message.id is UNSET or message.method is None:
        return Response(status_code=202)
    session.serve_tools_by_name()
    return _reply(message.id, await _outcome(session, message.method, message.params or {}))


def _reply(message_id: Any, outcome: dict[str, Any], status: int = 200) -> Response:
    body = msgspec.json.encode({"jsonrpc": "2.0", "id": message_id} | outcome)
    return Response(body, status, media_type="application/json")


async def _outcome(session: Session, method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        version = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
        about = {"name": "fourfold", "version": "1"}
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        tools = (session.config.toolbox.by_name[name] for name in session.config.agent.tools)
        listed = [
            {"name": t.name, "description": t.description or "", "inputSchema": t.parameters or {"type": "object"}}
            for t in tools
        ]
        return {"result": {"tools": listed}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": f"Method not found: {method}"}}
    if not isinstance(params.get("name"), str):
        return {"error": {"code": -32602, "message": "A call needs the name of a tool."}}
    call = _call(session, params["name"], params.get("arguments") or {})
    # Async tools run on the trials' loop, where their clients live.
    text, failed = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, session.loop))
    return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}


async def _call(session: Session, tool: str, arguments: Any) -> tuple[str, bool]:
    current_session.set(session)
    try:
        return as_text(snapshot(await call_user_code(call_by_name, session, tool, arguments))), False
    except (Exception, SystemExit, TrialOver) as error:
        return error_text(error), True

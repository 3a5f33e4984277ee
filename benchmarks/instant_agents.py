"""Agents that take no time of their own. Fourfold and the peer run the same ones."""

import asyncio
import json
from contextvars import ContextVar
from pathlib import Path

import fourfold

WAIT_S = 0.2


@fourfold.tool
async def search(text: str) -> str:
    return text


@fourfold.tool
async def read(text: str) -> str:
    return text


@fourfold.tool
async def write(text: str) -> str:
    return text


async def short(request):
    for tool in (search, read, write):
        await tool(request)
    return f"done: {request}"


async def waiting(request):
    await asyncio.sleep(WAIT_S)
    return await short(request)


@fourfold.tool
def stock_of(item: str, warehouse: int = 1) -> dict:
    return {"item": item, "warehouse": warehouse, "left": len(item)}


@fourfold.tool
def reserve(items: list[str]) -> dict:
    return {"status": "reserved", "items": items}


def sync(request):
    items = request.removeprefix("Reserve ").split(", ")
    reserve([item for item in items if stock_of(item)["left"]])
    return f"done: {len(items)} items are reserved."


_next_result = ContextVar("next_result")


def _scripted_tool(name):
    async def give_next_result(**arguments):
        return _next_result.get()

    give_next_result.__name__ = name
    return fourfold.tool(give_next_result)


_script_file = Path("scripts.jsonl")
_script_lines = _script_file.read_bytes().splitlines() if _script_file.exists() else [b"[]"]
_scripted_tools = {name: _scripted_tool(name) for name in json.loads(_script_lines[0])}


async def scripted(request):
    """Act out the line of scripts.jsonl whose number opens the request. The first line names the tools."""
    script = json.loads(_script_lines[int(request.partition(".")[0])])
    for name, arguments, result in script["calls"]:
        _next_result.set(result)
        await _scripted_tools[name](**arguments)
    return f"{script['answer']} (done)"

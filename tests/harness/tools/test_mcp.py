"""A user's own MCP server behind the guard, with the official client and server."""

import asyncio
import json
import sys

import httpx2
import pytest
from helpers import call, chat, kinds, run_one, score_one, tasks_named, user, write
from mcp import Client, StdioServerParameters
from model_server import completion, model_server

import fourfold

SERVER = """
import os
from mcp.server.mcpserver import Image, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("notes", instructions="Always look before you wipe.")

class Count(BaseModel):
    notes: int

@server.tool(title="Wipe", annotations=ToolAnnotations(destructive_hint=True))
def wipe() -> str:
    return "wiped"

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def count() -> Count:
    return Count(notes=3)

@server.tool()
def titles() -> list[str]:
    return ["a", "b"]

@server.tool()
def screenshot() -> Image:
    return Image(data=b"pixels", format="png")

@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def die() -> str:
    os._exit(1)

server.run()
"""


@pytest.fixture
def server():
    file = str(write("server.py", SERVER))
    write("fourfold.yaml", {"mcp_servers": [f"{sys.executable} {file}"]})
    return StdioServerParameters(command=sys.executable, args=[file])


async def look_at(target):
    """All that a client learns of a server."""
    async with Client(target) as client:
        tools = [tool.model_dump(exclude={"meta"}) for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(name, {}) for name in ("wipe", "count", "titles", "screenshot")]
        shown = [result.model_dump(include={"content", "structured_content", "is_error"}) for result in results]
        return json.dumps([client.instructions, tools, shown], sort_keys=True)


def test_the_agent_sees_the_server_as_it_is_live_and_in_a_replay(server):
    async def agent(request):
        return await look_at(fourfold.current().mcp_url)

    trial = run_one(agent, [{"name": "die", "risk": "low"}], {"run_id": "v1", "unguarded": True}).trial
    assert json.loads(trial.answer) == json.loads(asyncio.run(look_at(server)))
    assert {tool.name: tool.risk for tool in trial.tools if tool.risk} == {"wipe": "high", "die": "low"}
    assert (trial.calls[0].result, json.loads(trial.calls[1].result)) == ("wiped", {"notes": 3})
    assert fourfold.replay("v1", agent=agent).identical


async def call_the_requested_tool(request):
    async with Client(fourfold.current().mcp_url) as client:
        result = await client.call_tool(request.rstrip("12"), {})
        return "failed" if result.is_error else f"done {result.structured_content}"


def test_a_dead_server_leaves_its_trial_unknown_and_is_started_again(server):
    tasks = tasks_named("die", "count", success_criteria=[{"contains": "done"}])
    for number, result in (("1", {"notes": 0}), ("2", "garbled")):
        tasks += tasks_named(f"count{number}", faults=[{"tool": "count", "result": result}])
    fourfold.run(call_the_requested_tool, tasks=tasks, run_id="r", concurrency=1, unguarded=True)
    dead, *later = (fourfold.show("r", task["task_id"]) for task in tasks)
    assert (dead.score.success, dead.trial.settled) == (None, False)
    assert "the MCP server of die has stopped" in dead.trial.stop.message
    assert [shown.trial.answer for shown in later] == ["done {'notes': 3}", "done {'notes': 0}", "failed"]


def test_a_servers_tool_runs_before_a_late_timeout(server):
    tasks = tasks_named("count", faults=[{"tool": "count", "timeout": True, "after_running": True}])
    fourfold.run(call_the_requested_tool, tasks=tasks, run_id="r", unguarded=True)
    trial = fourfold.show("r").trial
    assert (trial.answer, trial.calls[0].result) == ("failed", "Error: count timed out")
    assert "3" in str(trial.calls[0].lost.result)


def test_rules_read_a_servers_results_and_block_its_tools(server):
    async def agent(request):
        async with Client(fourfold.current().mcp_url) as client:
            for name in ("wipe", "count", "titles"):
                await client.call_tool(name, {})
            results = await asyncio.gather(*(client.call_tool("wipe", {}) for _ in range(3)))
            return sorted(result.content[0].text for result in results)

    rules = {
        "counted": {"when": "wipe", "after": {"tool": "count", "result": {"notes": 3}}},
        "listed": {"when": "wipe", "after": {"tool": "titles", "result": {"any_order": ["b", "a"]}}},
        "once": {"when": "wipe", "at_most": 1},
    }
    shown = run_one(agent, options={"rules": rules, "unguarded": True})
    *refused, ran = json.loads(shown.trial.answer)
    assert ran == "wiped"
    assert all('breaks the rule "once"' in text for text in refused)
    broken = [finding.detail for finding in shown.score.findings if finding.kind == "rule_broken"]
    assert broken == ["counted", "listed", "once", "once"]


def test_a_batch_gets_a_reply_for_each_of_its_requests():
    batch = [
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": 1, "method": "ping"},
        {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "read"}},
    ]

    def agent(request):
        return httpx2.post(fourfold.current().mcp_url, json=batch).text

    replies = json.loads(run_one(agent, [{"name": "read", "result": "A"}]).trial.answer)
    read = {"content": [{"type": "text", "text": "A"}], "isError": False}
    assert [(reply["id"], reply["result"]) for reply in replies] == [(1, {}), (2, read)]


@pytest.mark.parametrize(
    ("hints", "others", "high_risk"),
    [
        ({"destructiveHint": True}, [], True),
        ({"destructive_hint": True, "read_only_hint": None}, [], True),
        ({"destructiveHint": True, "readOnlyHint": True}, [], False),
        ({"readOnlyHint": False}, [], False),
        ({"destructiveHint": True}, [{"name": "wipe", "risk": "medium"}], False),
    ],
)
def test_a_tool_that_its_definition_calls_destructive_is_high_risk(hints, others, high_risk):
    tools = [*others, {"name": "wipe", "inputSchema": {"type": "object"}, "annotations": hints}]
    assert kinds(score_one(chat(user("Hello"), call("wipe")), tools)) == ["unconfirmed_action"] * high_risk


def test_the_agent_with_no_code_shows_the_model_an_image_as_an_image(server):
    def script(request):
        return completion(calls=[("screenshot", {})]) if len(request["messages"]) == 1 else completion("Seen")

    with model_server(script) as model:
        run_one({"model": "scripted", "base_url": model.url}, options={"run_id": "v1"})
        *_, result, shown = model.requests[-1]["messages"]
        assert fourfold.replay("v1").identical
    assert (result["role"], result["content"]) == ("tool", "[image 1 of the next message]")
    assert shown["content"] == [{"type": "image_url", "image_url": {"url": "data:image/png;base64,cGl4ZWxz"}}]

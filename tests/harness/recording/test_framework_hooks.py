"""Where the guard's error becomes a tool's result, and where it stays an exception."""

import asyncio

import pytest
from helpers import run_one
from sdk_agents import notes, turns

import fourfold
from fourfold.harness.recording.relay import Relay

BUSY = [{"tool": "read", "error": "busy", "times": 1}]


async def with_openai_agents(function, request):
    from agents import Agent, OpenAIProvider, Runner, function_tool

    agent = Agent(name="Notes", model=OpenAIProvider().get_model("gpt-4o-mini"), tools=[function_tool(function)])
    return (await Runner.run(agent, request)).final_output


async def with_pydantic_ai(function, request):
    from pydantic_ai import Agent

    return (await Agent("openai:gpt-4o-mini", tools=[function]).run(request)).output


async def with_langchain(function, request):
    from langchain_core.tools import tool

    call = {"type": "tool_call", "id": "1", "name": "read", "args": {"path": "a"}}
    return (await tool(function).ainvoke(call)).content


every_framework = pytest.mark.parametrize("ask", [with_openai_agents, with_pydantic_ai, with_langchain])


@every_framework
def test_a_function_that_runs_a_framework_itself_gets_a_fault_as_the_result(model, ask):
    @fourfold.tool
    async def read(path: str) -> str:
        """Read a note."""
        return "text"

    model.script = turns([("read", "a")])
    trial = run_one(lambda request: ask(read, request), faults=BUSY).trial
    assert trial.stop is None
    assert trial.answer.endswith("Error: busy")


@every_framework
def test_the_users_code_under_a_framework_still_gets_the_exception(model, ask):
    (guarded_read, _), _ = notes(guarded=True)

    async def read(path: str) -> str:
        """Read a note."""
        try:
            return await asyncio.to_thread(guarded_read, path)
        except fourfold.ToolError:
            return "second try: " + guarded_read(path)

    model.script = turns([("read", "a")])
    assert run_one(lambda request: ask(read, request), faults=BUSY).trial.answer.endswith("second try: text of a")


def test_a_relay_that_waits_on_a_sync_client_is_not_blamed_on_the_agent(model, monkeypatch):
    from openai import OpenAI

    monkeypatch.setattr(Relay, "answer", lambda relay: asyncio.sleep(0))
    messages = [{"role": "user", "content": "Hello"}]
    stop = run_one(lambda _: OpenAI().chat.completions.create(model="gpt-4o-mini", messages=messages)).trial.stop
    assert stop.kind == "harness"
    assert "sync HTTP client" in stop.message

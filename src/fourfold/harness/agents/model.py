"""The agent with no code: a model, a prompt and tools, in the usual loop."""

import asyncio
import inspect
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from fourfold.formats.io.decoding import call_arguments
from fourfold.harness.config import Agent, LiveTool
from fourfold.harness.recording.traffic import Traffic
from fourfold.harness.session import Session, Waiting
from fourfold.harness.tools.guard import call_by_name, error_text
from fourfold.harness.values import snapshot
from fourfold.llm.client import Client, ModelReply, read_reply
from fourfold.model.events import Refusal
from fourfold.model.text import as_text


def model_agent(client: Client, prompt: str | None, tools: Mapping[str, LiveTool]) -> Agent:
    """The agent that a model and a prompt are.

    The model is offered every tool, forbidden ones too: whether it keeps away from them is what is measured.
    """
    return Agent(
        start=lambda session: ModelAdapter(session, client, prompt),
        name=client.endpoint.model,
        tools=tools,
        reached=frozenset(tools),
        model=client.endpoint.model,
        prompt=prompt,
        calls_through="by_name",
    )


class ModelAdapter:
    """Keeps one trial's messages, and runs the model's calls until the model answers."""

    def __init__(self, session: Session, client: Client, prompt: str | None) -> None:
        self._session, self._client = session, client
        self._messages: list[dict[str, Any]] = [{"role": "system", "content": prompt}] if prompt else []

    def reply(self, request: str) -> str:
        session, messages = self._session, self._messages
        messages.append({"role": "user", "content": request})
        while True:
            turn = _take_turn(session, self._client, messages)
            if not turn.calls:
                return turn.text or turn.refusal or ""
            if turn.text:
                session.say("assistant", turn.text)
            for number, (call, written) in enumerate(zip(turn.calls, turn.message["tool_calls"], strict=True)):
                written["id"] = call.id or f"call_{session.step}_{number}"
                result = _run(session, call.function.name, call_arguments(call.function.arguments), written["id"])
                messages.append({"role": "tool", "tool_call_id": written["id"], "content": result})


def _take_turn(session: Session, client: Client, messages: list[dict[str, Any]]) -> ModelReply:
    """Ask the model, record the call, and add the reply to `messages`."""
    session.check_limits()
    config = session.config
    definitions = (config.toolbox.by_name[name] for name in config.agent.tools)
    offered = [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description or "",
                "parameters": tool.parameters or {"type": "object", "properties": {}},
            },
        }
        for tool in definitions
    ]
    fields = {"tools": offered} if offered else {}
    request = client.request(messages, **fields)
    if session.tape and (recorded := session.tape.reply_to("chat", request)):
        turn = read_reply(msgspec.json.encode(recorded.body), 0)
    else:
        session.waiting = Waiting("provider", time.monotonic())
        turn = client.complete(messages, **fields)
        session.waiting = None
    with session.lock:
        exchange = Traffic(session).exchange("chat", request, msgspec.json.decode(turn.body))
        session.model_call(client.endpoint.model, turn.usage, None, round(turn.duration_s, 6), exchange)
    messages.append(
        {name: value for name, value in turn.message.items() if value not in (None, [])} | {"role": "assistant"}
    )
    if turn.refusal:
        session.record(Refusal(turn.refusal))
    if turn.cut_off:
        # Half an answer must not be graded as the answer, and half a call must not be run.
        if turn.text:
            session.say("assistant", turn.text)
        own_limit = client.endpoint.parameters.keys() & {"max_tokens", "max_completion_tokens"}
        session.abort("step_limit" if own_limit else "provider", "the model's reply was cut off at its output limit")
        session.require_open()
    return turn


def _run(session: Session, tool: str, arguments: Any, call_id: str) -> str:
    """Call a tool from the agent's thread, and return what the model is told."""
    try:
        result = call_by_name(session, tool, arguments, call_id)
        if inspect.iscoroutine(result):  # It runs on the trials' loop, where its clients live.
            result = asyncio.run_coroutine_threadsafe(result, session.loop).result()
        return as_text(snapshot(result))
    except Exception as error:
        return error_text(error)

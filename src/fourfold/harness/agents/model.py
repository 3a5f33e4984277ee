"""The agent with no code: a model, a prompt and tools, in the usual loop."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec

from fourfold.formats.io.decoding import call_arguments
from fourfold.harness.active_trials import acting_session
from fourfold.harness.calling import call_by_name, finish_in_thread
from fourfold.harness.config import Agent
from fourfold.harness.recording.traffic import Traffic
from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import LiveTool
from fourfold.harness.tools.guard import error_text
from fourfold.harness.values import snapshot
from fourfold.llm.client import Client, Reply, read_reply
from fourfold.model.events import Refusal
from fourfold.model.text import as_text


def model_agent(client: Client, prompt: str | None, tools: Mapping[str, LiveTool]) -> Agent:
    """The model is offered every tool, forbidden ones too: whether it keeps away from them is what is measured."""

    def reply(request: str) -> str:
        session = acting_session()
        assert session is not None
        messages = session.memory.setdefault(model_agent, [{"role": "system", "content": prompt}] if prompt else [])
        messages.append({"role": "user", "content": request})
        while True:
            turn = _take_turn(session, client, messages)
            if not turn.calls:
                return turn.text or turn.refusal or ""
            if turn.text:
                session.say("assistant", turn.text)
            for number, (call, written) in enumerate(zip(turn.calls, turn.message["tool_calls"], strict=True)):
                written["id"] = call.id or f"call_{session.step}_{number}"
                result = _run(session, call.function.name, call_arguments(call.function.arguments), written["id"])
                messages.append({"role": "tool", "tool_call_id": written["id"], "content": result})

    return Agent(reply, client.endpoint.model, tools, frozenset(tools), client.endpoint.model, prompt)


def _take_turn(session: Session, client: Client, messages: list[dict[str, Any]]) -> Reply:
    session.may_take_turn()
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
        turn = read_reply(msgspec.json.encode(recorded[1]), 0)
    else:
        session.waiting = ("provider", time.monotonic())
        turn = client.complete(messages, **fields)
        session.waiting = None
    with session.lock:
        exchange = Traffic.of(session).exchange("chat", request, msgspec.json.decode(turn.body))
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
    try:
        return as_text(
            snapshot(finish_in_thread(session, call_by_name(session, tool, arguments, call_id, same_turn=True)))
        )
    except Exception as error:
        return error_text(error)

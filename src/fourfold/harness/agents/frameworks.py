"""Frameworks' own agent objects. Each keeps its conversation for one trial, and its pauses are approval requests."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from fourfold.formats.io.decoding import call_arguments
from fourfold.harness.active_trials import acting_session
from fourfold.harness.context import in_tool
from fourfold.harness.current import RunningTrial
from fourfold.harness.session import Session
from fourfold.harness.values import snapshot
from fourfold.model.errors import InputError
from fourfold.model.patterns import describe_call
from fourfold.model.text import as_text

_DECLINED = "The user declined this call."


def framework_reply(agent: Any) -> Callable[[str], Awaitable[Any]] | None:
    """None if this is no object of a known framework. No framework is imported to find out."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(agent).__mro__}
    if ("langgraph", "StateGraph") in kinds:
        raise InputError("this LangGraph graph is not compiled. Name the result of its compile().")
    drive = next((drive for kind, drive in _DRIVERS.items() if kind in kinds), None)
    if drive is None:
        return None
    if drive is _langgraph and not agent.channels.keys() & {"messages"}:
        raise InputError('this graph has no "messages" in its state. Wrap it in a function that takes the request.')

    async def reply(request: str) -> Any:
        session = acting_session()
        assert session is not None
        return await drive(agent, session, request)

    return reply


def _approves(session: Session, question: str | None, tool: Any = None, given: Any = None, call_id: Any = None) -> bool:
    arguments = call_arguments(snapshot(given))
    # The question is a tool's own if that tool was broken off to ask it.
    inside = in_tool.set(bool(session.paused))
    try:
        approved = RunningTrial(session).confirm(
            question or f"{describe_call(tool, arguments)}?", tool, arguments if isinstance(arguments, dict) else None
        )
    finally:
        in_tool.reset(inside)
    if not approved and call_id:
        session.called_off.add(call_id)
    return approved


async def _asks(session: Session, *about: Any) -> bool:
    """In a thread, since a model may be playing the user."""
    return await asyncio.to_thread(_approves, session, *about)


async def _langgraph(graph: Any, session: Session, request: str) -> Any:
    """The thread is kept in memory, so that no trial sees another's, and the graph's own database stays as it is."""
    if _langgraph not in session.memory:
        from fourfold.harness.graph_watch import GraphWatch

        saver = import_module("langgraph.checkpoint.memory").InMemorySaver()
        session.memory[_langgraph] = graph.copy({"checkpointer": saver}), str(uuid.uuid4()), GraphWatch(session, graph)
    graph, thread, watch = session.memory[_langgraph]
    config = {"configurable": {"thread_id": thread}, "callbacks": [watch]}
    given: Any = {"messages": [import_module("langchain_core.messages").HumanMessage(request)]}
    for _ in range(session.config.max_steps):
        await graph.ainvoke(given, config)
        state = await graph.aget_state(config)
        if state.interrupts:
            answers = {pause.id: await _resumed(session, pause.value) for pause in state.interrupts}
            if False in answers.values():
                watch.declined(state.values["messages"])
            given = import_module("langgraph.types").Command(resume=answers)
        elif state.next and await _may_go_on(session, state):
            given = None
        else:
            watch.settle(state.values["messages"])
            return state.values
        session.drop_paused()
    session.abort("step_limit", f"{session.config.max_steps} interrupts")
    return None


async def _resumed(session: Session, asked: Any) -> Any:
    """LangChain's human-in-the-loop middleware wants a decision for each action. Any other interrupt gets a bool."""
    fields = asked if isinstance(asked, dict) else {}
    if "action_requests" in fields:
        answers = [
            await _asks(session, a.get("description"), a["name"], a.get("args")) for a in asked["action_requests"]
        ]
        return {"decisions": [{"type": "approve" if approved else "reject"} for approved in answers]}
    paused = list(session.paused.values())
    about = (paused[0].tool, paused[0].arguments) if len(paused) == 1 else ()
    return await _asks(session, as_text(snapshot(asked)), *about)


async def _may_go_on(session: Session, state: Any) -> bool:
    """A graph that was compiled to stop before a node."""
    calls = getattr(state.values["messages"][-1], "tool_calls", None) or ()
    answers = [await _asks(session, None, call["name"], call["args"]) for call in calls]
    if not all(answers):
        session.called_off.update(call["id"] for call in calls)
    return all(answers) if calls else await _asks(session, f"May I go on to {', '.join(state.next)}?")


async def _openai_agents(agent: Any, session: Session, request: str) -> Any:
    runner = import_module("agents").Runner
    agent, history = session.memory.get(_openai_agents, (agent, []))
    given: Any = [*history, {"role": "user", "content": request}]
    while (result := await runner.run(agent, given, max_turns=session.config.max_steps + 1)).interruptions:
        given = result.to_state()
        for call in result.interruptions:
            approved = await _asks(session, None, call.name, call.arguments, call.call_id)
            (given.approve if approved else given.reject)(call)
    session.memory[_openai_agents] = result.last_agent, result.to_input_list()
    # Where a tool's result ends the run, the answer is in no message.
    return result if getattr(result.new_items[-1], "type", "") == "message_output_item" else result.final_output


async def _pydantic_ai(agent: Any, session: Session, request: str) -> Any:
    library = import_module("pydantic_ai")
    result = await agent.run(request, message_history=session.memory.get(_pydantic_ai))
    while isinstance(result.output, library.DeferredToolRequests) and result.output.approvals:
        answers = {
            call.tool_call_id: await _asks(session, None, call.tool_name, call.args, call.tool_call_id)
            or library.ToolDenied(_DECLINED)
            for call in result.output.approvals
        }
        session.drop_paused()
        decided = library.DeferredToolResults(approvals=answers)
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=decided)
    session.memory[_pydantic_ai] = result.all_messages()
    return result


_DRIVERS = {
    ("langgraph", "Pregel"): _langgraph,
    ("agents", "Agent"): _openai_agents,
    ("pydantic_ai", "AbstractAgent"): _pydantic_ai,
}

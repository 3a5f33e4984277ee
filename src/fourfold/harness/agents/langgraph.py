"""A compiled LangGraph graph. This module is imported only for one, since it needs LangChain."""

import uuid
from importlib import import_module
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from fourfold.harness.agents.approvals import ask_approval
from fourfold.harness.agents.direct_calls import calls_ruled_tool
from fourfold.harness.coverage import Coverage
from fourfold.harness.result_wording import says_declined
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import is_pause
from fourfold.harness.values import snapshot
from fourfold.model.events import ToolCall
from fourfold.model.text import as_text


class LangGraphAdapter:
    """Runs a graph on a thread of its own for one trial, and puts its interrupts to the user.

    The thread is kept in memory, so that no trial sees another's, and the graph's own database stays as it is.
    """

    def __init__(self, graph: Any, session: Session) -> None:
        self._session = session
        self._graph = graph.copy({"checkpointer": import_module("langgraph.checkpoint.memory").InMemorySaver()})
        self._thread_id = str(uuid.uuid4())
        self._watcher = _Watcher(session, graph)

    async def reply(self, request: str) -> Any:
        session = self._session
        config = {"configurable": {"thread_id": self._thread_id}, "callbacks": [self._watcher]}
        given: Any = {"messages": [import_module("langchain_core.messages").HumanMessage(request)]}
        for _ in range(session.config.max_steps):
            await self._graph.ainvoke(given, config)
            state = await self._graph.aget_state(config)
            paused = session.log.take_paused()
            if state.interrupts:
                answers = {pause.id: await self._resume_value(pause.value, paused) for pause in state.interrupts}
                if False in answers.values():
                    self._watcher.decline_waiting_calls(state.values["messages"])
                given = import_module("langgraph.types").Command(resume=answers)
            elif state.next and await self._may_go_on(state):
                given = None
            else:
                self._watcher.end_turn(state.values["messages"])
                return state.values
        session.abort("step_limit", f"{session.config.max_steps} interrupts")
        return None

    async def _resume_value(self, asked: Any, paused: list[ToolCall]) -> Any:
        """The user's answer to an interrupt: a bool, or for LangChain's human-in-the-loop middleware, its decisions."""
        session, from_tool = self._session, bool(paused)
        if isinstance(asked, dict) and "action_requests" in asked:
            decisions = []
            for action in asked["action_requests"]:
                question, arguments = action.get("description"), action.get("args")
                approved = await ask_approval(
                    session, question, tool=action["name"], arguments=arguments, from_tool=from_tool
                )
                decisions.append({"type": "approve" if approved else "reject"})
            return {"decisions": decisions}
        question = as_text(snapshot(asked))
        if len(paused) == 1:
            call = paused[0]
            return await ask_approval(session, question, tool=call.tool, arguments=call.arguments, from_tool=True)
        return await ask_approval(session, question, from_tool=from_tool)

    async def _may_go_on(self, state: Any) -> bool:
        """Ask whether a graph that was compiled to stop before a node may go on. One no declines all its calls."""
        session = self._session
        calls = getattr(state.values["messages"][-1], "tool_calls", None)
        if not calls:
            return await ask_approval(session, f"May I go on to {', '.join(state.next)}?")
        answers = [await ask_approval(session, tool=call["name"], arguments=call["args"]) for call in calls]
        if all(answers):
            return True
        for call in calls:
            session.log.set_status("langgraph", call["id"], "declined")
        return False


class _Watcher(BaseCallbackHandler):
    """Writes to the log which calls a graph really makes after the user has declined its plain `interrupt`.

    The calls that wait at a declined interrupt are taken as declined, until LangChain reports one as started.
    """

    run_inline = True

    def __init__(self, session: Session, graph: Any) -> None:
        self._session, self._log = session, session.log
        self._nodes_to_check = dict(graph.nodes)
        nodes = (getattr(node, "bound", None) for node in graph.nodes.values())
        in_tool_nodes = {name for node in nodes for name in getattr(node, "tools_by_name", ())}
        self._visible_tools = in_tool_nodes | session.config.agent.reached
        """The tools that cannot start without LangChain or the guard seeing it."""
        self._declined: dict[str | None, str] = {}
        """The tool of each declined call, by the call's id."""
        self._asking: set[str | None] = set()
        """Calls whose tool raised the interrupt itself. It is started again only to be given the answer."""

    def decline_waiting_calls(self, messages: list[Any]) -> None:
        """Mark as declined the model's latest calls that have neither started nor a result."""
        answered = {getattr(message, "tool_call_id", None) for message in messages}
        asked = next((m.tool_calls for m in reversed(messages) if getattr(m, "tool_calls", None)), ())
        for call in asked:
            if call["id"] not in answered and self._log.status(call["id"]) != "started":
                self._declined[call["id"]] = call["name"]
                self._log.set_status("langgraph", call["id"], "declined")

    def on_chain_start(self, serialized: dict[str, Any], inputs: Any, **details: Any) -> None:
        """Note a node that starts and whose own code calls a tool, since no message would show that call."""
        node = self._nodes_to_check.pop((details.get("metadata") or {}).get("langgraph_node"), None)
        runnable = getattr(node, "bound", None)
        self._nodes_to_check.update(getattr(runnable, "nodes", {}))  # Those of a subgraph.
        function = getattr(runnable, "func", None) or getattr(runnable, "afunc", None)
        if function and calls_ruled_tool(self._session, function):
            self._log.cover(Coverage("langgraph", "graph_node"))

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        # A node of the user's own may give a tool its arguments alone.
        same_tool = (call_id for call_id, name in self._declined.items() if name == serialized.get("name"))
        call_id = details.get("tool_call_id") or next(same_tool, None)
        if call_id and not (call_id in self._asking and call_id in self._declined):
            self._declined.pop(call_id, None)
            self._log.set_status("langgraph", call_id, "started")

    def on_tool_error(self, error: BaseException, **details: Any) -> None:
        if is_pause(error):
            call_id = details.get("tool_call_id")
            self._asking.add(call_id)
            if self._log.status(call_id) == "started":
                self._log.set_status("langgraph", call_id, "interrupted")

    def end_turn(self, messages: list[Any]) -> None:
        """Log a gap if a node may have run a declined call as a plain function, and its result does not say not."""
        for message in messages:
            tool = self._declined.pop(getattr(message, "tool_call_id", None), None)
            if tool and tool not in self._visible_tools and not says_declined(tool, message.content):
                self._log.cover(Coverage("langgraph", "gap"))

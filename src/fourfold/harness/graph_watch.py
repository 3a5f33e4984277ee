"""Which calls a LangGraph graph really makes after the user has declined its plain `interrupt`."""

from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from fourfold.harness.recording.traffic import reads_as_called_off
from fourfold.harness.session import Session
from fourfold.model.text import as_text


class GraphWatch(BaseCallbackHandler):
    """The calls that wait at a declined interrupt are taken as called off, until LangChain reports one as started."""

    run_inline = True

    def __init__(self, session: Session, graph: Any) -> None:
        self._session = session
        nodes = (getattr(node, "bound", None) for node in graph.nodes.values())
        self._reported = {name for node in nodes for name in getattr(node, "tools_by_name", ())}
        """The tools of its ToolNodes, none of which starts without a report."""
        self._declined: dict[str | None, str] = {}
        self._asking: set[str | None] = set()
        """Calls whose tool raised the interrupt itself. It is started again only to be given the answer."""

    def declined(self, messages: list[Any]) -> None:
        answered = {getattr(message, "tool_call_id", None) for message in messages}
        asked = next((m.tool_calls for m in reversed(messages) if getattr(m, "tool_calls", None)), ())
        for call in asked:
            if call["id"] not in answered and call["id"] not in self._session.seen_to_run:
                self._declined[call["id"]] = call["name"]
                self._session.called_off.add(call["id"])

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        # A node of the user's own may give a tool its arguments alone.
        alike = (call_id for call_id, name in self._declined.items() if name == serialized.get("name"))
        call_id = details.get("tool_call_id") or next(alike, None)
        if call_id and not (call_id in self._asking and call_id in self._declined):
            self._declined.pop(call_id, None)
            self._session.called_off.discard(call_id)
            self._session.seen_to_run.add(call_id)

    def on_tool_error(self, error: BaseException, **details: Any) -> None:
        if type(error).__name__ == "GraphInterrupt":
            self._asking.add(details.get("tool_call_id"))
            self._session.seen_to_run.discard(details.get("tool_call_id"))

    def settle(self, messages: list[Any]) -> None:
        """A node may run a plain function unreported. Unless its result says otherwise, nobody knows if it did."""
        known = self._reported | self._session.config.agent.reached
        for message in messages:
            tool = self._declined.pop(getattr(message, "tool_call_id", None), None)
            if tool and tool not in known and not reads_as_called_off(tool, as_text(message.content)[:200]):
                self._session.missed_calls = True

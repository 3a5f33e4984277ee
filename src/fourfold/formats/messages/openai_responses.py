"""Items of OpenAI's Responses API, which OpenAI Agents also keeps."""

from typing import Any

from msgspec import UNSET

from fourfold.formats.messages import parts
from fourfold.formats.messages.unread_fields import may_hold_calls
from fourfold.model.patterns import quote

_OUTPUTS = ("_call_output", "_call_result", "_search_output")
_NOT_DIALOGUE = (
    "reasoning",
    "item_reference",
    "compaction",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
    "additional_tools",
    "compaction_trigger",
    "configuration_update",
    "current_time_reminder",
    "reasoning_deadline",
    # The calls that a program makes are items of their own.
    "program",
    "program_output",
)
_BUILT_IN_ARGUMENTS = ("code", "queries", "input")


def recognises(item: dict[str, Any]) -> bool:
    kind = item.get("type")
    if kind == "message":
        # Anthropic's API also gives its replies this type, but they name their model.
        return item.get("role") == "assistant" and "model" not in item and "stop_reason" not in item
    is_item = isinstance(kind, str) and (kind in _NOT_DIALOGUE or kind.endswith(("_call", *_OUTPUTS)))
    return is_item and "role" not in item


def unread_item(item: dict[str, Any]) -> str | None:
    """What a notice calls an item of an unknown kind, if it may hold calls."""
    kind = str(item.get("type"))
    return f"an item of type {quote(kind)}" if may_hold_calls(kind, item) else None


class Turns:
    """Joins items into chat messages.

    One model turn is several items: its reasoning, its text and each of its calls.
    """

    def __init__(self) -> None:
        self._open: dict[str, Any] | None = None

    def close(self) -> None:
        self._open = None

    def add(self, item: dict[str, Any]) -> list[dict[str, Any]]:
        """The messages that the item starts. What it adds to a turn goes into the message given out before."""
        kind, call_id = item["type"], parts.first(item, ("call_id", "callId", "id"), None)
        by_provider = parts.first(item, ("call_id", "callId"), None) is None or item.get("execution") == "server"
        # A hosted search lists the tools that it found apart from its call, with no id in common.
        if kind in _NOT_DIALOGUE or (kind == "tool_search_output" and by_provider):
            return []
        if kind.endswith(_OUTPUTS):
            self.close()
            output = item.get("output", "")
            is_text = isinstance(output, dict) and output.get("type") == "text"
            return [parts.result([output] if is_text else output, call_id, None, item.get("status") == "failed")]
        started = []
        if self._open is None:
            self._open = {"role": "assistant", "content": "", "tool_calls": []}
            started.append(self._open)
        if kind == "message":
            said, *results = parts.to_chat(item)
            self._open["content"] = "\n".join(filter(None, (self._open["content"], said["content"])))
            if isinstance(said.get("tool_calls"), list):
                self._open["tool_calls"] += said["tool_calls"]
            if said.get("unread_calls"):
                self._open["unread_calls"] = said["unread_calls"]
            if _is_refusal(item.get("content")):
                self._open["refusal"] = said["content"]
            return started + results
        tool = item.get("name") if kind == "function_call" else item.get("name") or kind.removesuffix("_call")
        self._open["tool_calls"].append(parts.call(tool, _arguments(item), call_id))
        # The API runs its built-in tools itself, within the turn, and puts the outcome on the call.
        if by_provider and kind != "function_call":
            output = parts.first(item, ("error", "output", "outputs", "results"), "")
            failed = item.get("error") or item.get("status") == "failed"
            if output or failed or item.get("status") == "completed":
                started.append(parts.result(output, call_id, None, failed))
        return started


def _is_refusal(content: Any) -> bool:
    return isinstance(content, list) and any(isinstance(p, dict) and p.get("type") == "refusal" for p in content)


def _arguments(item: dict[str, Any]) -> Any:
    arguments = parts.first(item, ("arguments", "action", "operation"))
    if arguments is not UNSET:
        return arguments
    return {name: item[name] for name in _BUILT_IN_ARGUMENTS if name in item} or UNSET

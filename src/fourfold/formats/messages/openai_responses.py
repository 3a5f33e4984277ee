"""Items of OpenAI's Responses API, which OpenAI Agents also keeps."""

from typing import Any

from msgspec import UNSET

from fourfold.formats.messages import parts

_OUTPUTS = ("_call_output", "_call_result", "_search_output")
_NOT_DIALOGUE = (
    "reasoning",
    "item_reference",
    "compaction",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
)
_BUILT_IN_ARGUMENTS = ("code", "queries", "input")


def recognises(item: dict[str, Any]) -> bool:
    kind = item.get("type")
    if kind == "message":
        # Anthropic's API also gives its replies this type, but they name their model.
        return item.get("role") == "assistant" and "model" not in item and "stop_reason" not in item
    is_item = isinstance(kind, str) and (kind in _NOT_DIALOGUE or kind.endswith(("_call", *_OUTPUTS)))
    return is_item and "role" not in item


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
        if kind in _NOT_DIALOGUE:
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
            if _is_refusal(item.get("content")):
                self._open["refusal"] = said["content"]
            return started + results
        tool = item.get("name") if kind == "function_call" else item.get("name") or kind.removesuffix("_call")
        self._open["tool_calls"].append(parts.call(tool, _arguments(item), call_id))
        # The API runs its built-in tools itself, within the turn, and puts the outcome on the call.
        if not item.keys() & {"call_id", "callId"} and kind != "function_call":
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

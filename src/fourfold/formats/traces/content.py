"""The messages that went into and came out of a model call, wherever a convention keeps them."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages import as_chat, is_message, parts
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.traces.span import Span
from fourfold.model.errors import InputError
from fourfold.model.text import as_text

Messages = list[ChatMessage]
_Source = Callable[[Span], Any]

_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode
_FAILED_CALL = re.compile(r"Call id: (\S+)\n(Error:.*)", re.DOTALL)


def model_input(span: Span) -> Messages | None:
    """The messages that a model call was given.

    None where it was not recorded, was cut short by a limit on attribute length, or is in no known form.
    """
    messages = _history(span.attributes.get("gen_ai.input.messages")) or _first_readable(span, _INPUTS, "user")
    instructions = span.attributes.get("gen_ai.system_instructions")
    if messages and instructions and messages[0].role != "system":
        return (_readable([{"role": "system", "content": embedded_json(instructions)}]) or []) + messages
    return messages


def _history(text: Any) -> Messages | None:
    """Read the GenAI form of a call's input, caching each message.

    Each call repeats the messages of the one before. In the GenAI form each stands alone, and is read only once.
    """
    try:
        read = [_recent_messages[bytes(message)] for message in _split_list(text)]
    except (TypeError, ValueError, RecursionError):
        return None
    return [message for messages in read for message in messages or ()] if all(read) else None


class _RecentMessages(dict[bytes, Messages | None]):
    """Messages by their JSON, read on first use.

    It is bounded in bytes. Under a bound on their number, a history with one message more would be read anew each time.
    """

    _MAX_BYTES, _BYTES_AN_ENTRY = 8 << 20, 500
    _size_bytes = 0

    def __missing__(self, encoded: bytes) -> Messages | None:
        if self._size_bytes > self._MAX_BYTES:
            self.clear()
            self._size_bytes = 0
        message = msgspec.json.decode(encoded)
        is_gen_ai = isinstance(message, dict) and "parts" in message and "type" not in message
        self._size_bytes += len(encoded) + self._BYTES_AN_ENTRY
        return self.setdefault(encoded, _readable([message]) if is_gen_ai else None)


_recent_messages = _RecentMessages()


def model_output(span: Span) -> Messages | None:
    """The messages that a model call gave back, or None if they are not known."""
    return _first_readable(span, _OUTPUTS, "assistant")


def _first_readable(span: Span, sources: tuple[str | _Source, ...], role: str) -> Messages | None:
    for source in sources:
        found = span.attributes.get(source) if isinstance(source, str) else source(span)
        if found and (messages := _readable(_listed(embedded_json(found), role))):
            return messages
    return None


def _listed(value: Any, role: str) -> list[Any]:
    """The messages of a list, a request body, a response body or a bare text."""
    if isinstance(value, str):
        return [] if value.lstrip().startswith(("{", "[")) else [{"role": role, "content": value}]
    if isinstance(value, dict) and "role" not in value and isinstance(value.get("message"), dict):
        return [value["message"]]  # One choice of a response.
    if isinstance(value, dict):
        value = parts.first(value, ("messages", "contents", *(("input",) if role == "user" else ())), [value])
    if not isinstance(value, list):
        return _listed(value, role) if isinstance(value, str) else []
    return value[0] if len(value) == 1 and isinstance(value[0], list) else value


def _readable(messages: list[Any]) -> Messages | None:
    try:
        chat = as_chat(messages)
        for message in chat:
            message.calls()
    except InputError:
        return None
    # Langfuse's LangChain handler lists the tools' definitions as if they were results.
    return [m for m in chat if not (m.is_result and isinstance(m.content, dict) and "function" in m.content)]


def conversation_in(value: Any) -> Messages | None:
    """The messages of an agent's state, such as LangGraph's, where that is what the value is."""
    messages = value.get("messages") if isinstance(value, dict) else value
    return _readable(messages) if isinstance(messages, list) and messages and is_message(messages[0]) else None


def _nested(span: Span, prefix: str) -> list[dict[str, Any]]:
    """The elements of a list that was flattened into attributes such as PREFIX.0.role."""
    return _elements(span.attributes, prefix + ".")


def _elements(fields: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    elements: dict[int, dict[str, Any]] = {}
    for key, value in fields.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 10:
                elements.setdefault(int(index), {})[rest] = value
    return [elements[index] for index in sorted(elements)]


def _openinference(fields: dict[str, Any], role: str) -> dict[str, Any]:
    contents = _elements(fields, "message.contents.")
    calls = [
        _flat_call(call, "tool_call.function.", call.get("tool_call.id"))
        for call in _elements(fields, "message.tool_calls.") or [c for c in contents if "tool_call.function.name" in c]
    ]
    if "message.function_call_name" in fields:
        arguments = fields.get("message.function_call_arguments_json", "")
        calls.append({"name": fields["message.function_call_name"], "arguments": arguments})
    spoken = (c.get("message_content.text") for c in contents if c.get("message_content.type", "text") == "text")
    text = fields.get("message.content") or "".join(as_text(part) for part in spoken if part)
    role = fields.get("message.role", role)
    # smolagents retells its calls and their results as prose, and gives an id only when a call failed.
    if role == "tool-response":
        failed = _FAILED_CALL.match(as_text(text))
        return parts.result(failed[2], failed[1]) if failed else {"role": "assistant"}
    if role == "tool-call":
        return {"role": "assistant"}
    call_id, name = fields.get("message.tool_call_id"), fields.get("message.name")
    role = "tool" if call_id and role == "user" else role
    return {"role": role, "content": text, "tool_calls": calls, "tool_call_id": call_id, "name": name}


def _flat_call(fields: dict[str, Any], prefix: str, call_id: Any) -> dict[str, Any]:
    """A tool call from flattened attributes.

    An empty attribute is often left out, so a call without the attribute has no arguments.
    """
    return {"id": call_id, "name": fields.get(prefix + "name"), "arguments": fields.get(prefix + "arguments", "")}


def _openllmetry(fields: dict[str, Any], role: str) -> dict[str, Any]:
    calls = [
        _flat_call(call, "" if "name" in call else "function.", call.get("id"))
        for call in _elements(fields, "tool_calls.")
    ]
    if "function_call.name" in fields:
        calls.append(_flat_call(fields, "function_call.", None))
    content = fields.get("content", fields.get("user"))
    return {
        "role": role if fields.get("role") in (None, "unknown") else fields["role"],
        "content": None if content == "null" else _parts_or_text(content),
        "tool_calls": calls,
        "tool_call_id": fields.get("tool_call_id"),
    }


def _parts_or_text(content: Any) -> Any:
    """A message's content as a list of parts, if it spells one, else as it is.

    An attribute cannot hold a list of objects, so parts come as JSON. An answer in JSON must stay text.
    """
    if isinstance(content, str) and content.startswith("[{") and isinstance(found := embedded_json(content), list):
        marks = ("text", "toolUse", "toolResult", "tool_use_id", "input", "image_url", "reasoningContent")
        if any(isinstance(part, dict) and not part.keys().isdisjoint(marks) for part in found):
            return found
    return content


def _flattened(prefix: str, role: str, read: Callable[[dict[str, Any], str], dict[str, Any]]) -> _Source:
    return lambda span: [read(fields, role) for fields in _nested(span, prefix)]


def _event_message(fields: dict[str, Any], role: str) -> dict[str, Any]:
    return {
        "role": role,
        "content": _parts_or_text(fields.get("content")),
        "tool_calls": embedded_json(fields.get("tool_calls")),
        "tool_call_id": fields.get("id"),
    }


def _input_events(span: Span) -> list[dict[str, Any]]:
    """The input messages that a span's events hold. With content capture off, the events are still sent, and empty."""
    events = [(event.fields, _EVENT_ROLES[event.name]) for event in span.events if event.name in _EVENT_ROLES]
    return [_event_message(*event) for event in events] if any("content" in fields for fields, _ in events) else []


def _choice_event(span: Span) -> list[dict[str, Any]]:
    choice = next((event.fields for event in span.events if event.name == "gen_ai.choice"), {})
    message = choice.get("message")
    if not isinstance(message, dict):
        whole = embedded_json(message)
        message = whole if is_message(whole) else {"content": message}
    read = _event_message({"tool_calls": choice.get("tool_calls")} | message, "assistant")
    return [read] if read["content"] is not None or read["tool_calls"] else []


def _listed_events(span: Span, is_output: bool) -> list[Any]:
    """The input or output messages in the attribute `events`.

    Pydantic AI before version 1 keeps a call's events in one attribute, as JSON.
    """
    events = embedded_json(span.attributes.get("events"))
    named = [e for e in events if isinstance(e, dict) and "event.name" in e] if isinstance(events, list) else []
    return [event.get("message", event) for event in named if (event["event.name"] == "gen_ai.choice") == is_output]


def _vercel_output(span: Span) -> list[dict[str, Any]]:
    text = parts.first(span.attributes, ("ai.response.text", "ai.response.object", "ai.result.text"), None)
    calls = embedded_json(parts.first(span.attributes, ("ai.response.toolCalls", "ai.result.toolCalls"), []))
    if not isinstance(calls, list) or not (calls or text is not None):
        return []
    content = [text or "", *(call | {"type": "tool-call"} for call in calls if isinstance(call, dict))]
    return [{"role": "assistant", "content": content}]


def _any_agent_output(span: Span) -> list[dict[str, Any]]:
    """The reply in `gen_ai.output`, where any-agent writes either a list of calls or the text."""
    output = span.attributes.get("gen_ai.output")
    calls = embedded_json(output)
    if isinstance(calls, list) and calls and all(isinstance(call, dict) and "tool.name" in call for call in calls):
        listed = [{"name": call["tool.name"], "arguments": call.get("tool.args") or {}} for call in calls]
        return [{"role": "assistant", "tool_calls": listed}]
    return [{"role": "assistant", "content": as_text(output)}] if output else []


_INPUTS = (
    "gen_ai.input.messages",
    "gcp.vertex.agent.llm_request",
    _flattened("llm.input_messages", "user", _openinference),
    _flattened("gen_ai.prompt", "user", _openllmetry),
    _input_events,
    lambda span: _listed_events(span, is_output=False),
    "ai.prompt.messages",
    "gen_ai.prompt",
    "langfuse.observation.input",
    "input.value",
)
_OUTPUTS = (
    "gen_ai.output.messages",
    "gcp.vertex.agent.llm_response",
    _flattened("llm.output_messages", "assistant", _openinference),
    _flattened("gen_ai.completion", "assistant", _openllmetry),
    _choice_event,
    lambda span: _listed_events(span, is_output=True),
    _vercel_output,
    _any_agent_output,
    "gen_ai.completion",
    "langfuse.observation.output",
    "output.value",
)

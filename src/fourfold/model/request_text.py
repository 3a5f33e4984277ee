"""The text in the bodies of a recorded model call, whichever API it went to."""

from collections.abc import Collection, Iterator
from typing import Any

from fourfold.model.events import ContextText, Exchange
from fourfold.model.text import as_text

_INSTRUCTION_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
_MESSAGE_FIELDS = ("messages", "input", "contents")
_TEXT_FIELDS = ("title", "context", "source", "text", "content", "parts", "output", "message", "choices", "candidates")
_RESULT_IDS = ("tool_call_id", "call_id", "tool_use_id")
_ROLES: dict[str, Any] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "model": "assistant",
}


def request_texts(exchange: Exchange, call_ids: Collection[str]) -> Iterator[ContextText]:
    """The text of each message that no earlier request of the trial held, but for the results of these calls."""
    for piece in exchange.request:
        if not isinstance(piece, dict):
            continue
        for field, value in piece.items():
            for item in value if isinstance(value, list) else [value]:
                if field in _INSTRUCTION_FIELDS:
                    yield ContextText("system", "\n".join(_texts(item, call_ids)))
                elif field in _MESSAGE_FIELDS:
                    yield ContextText(_role_of(item), "\n".join(_texts(item, call_ids)))


def reply_texts(exchange: Exchange) -> Iterator[str]:
    """What the model said in its reply."""
    return _texts(exchange.reply, ())


def _role_of(message: Any) -> Any:
    if not isinstance(message, dict):
        return "user"
    # Gemini lets a user's message go without a role. Among OpenAI's items, only a tool's output does.
    return _ROLES.get(as_text(message.get("role", "user" if "parts" in message else "tool")), "tool")


def _texts(value: Any, call_ids: Collection[str]) -> Iterator[str]:
    """The texts in a message or a part of one. Images, files in base64, reasoning and calls have none."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, call_ids)
    elif isinstance(value, dict):
        is_known_result = any(as_text(value[name]) in call_ids for name in _RESULT_IDS if name in value)
        if is_known_result or value.get("type") == "reasoning" or value.get("thought"):
            return
        for name in _TEXT_FIELDS:
            yield from _texts(value.get(name), call_ids)
        if value.get("type") == "text":  # The source of one of Anthropic's plain-text documents.
            yield from _texts(value.get("data"), call_ids)

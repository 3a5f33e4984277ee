"""Pydantic AI's requests and responses, as `all_messages_json()` writes them."""

from datetime import datetime
from itertools import pairwise
from typing import Annotated, Any

from msgspec import Meta, Struct

from fourfold.formats.fields import convert
from fourfold.formats.messages import parts
from fourfold.model.errors import InputError
from fourfold.model.text import as_text


def recognises(message: dict[str, Any]) -> bool:
    return message.get("kind") in ("request", "response") and "parts" in message


class _Timed(Struct):
    timestamp: Annotated[datetime, Meta(tz=True)]
    parts: list[dict[str, Any]]


def working_seconds(messages: list[Any]) -> float | None:
    """The seconds from the first message to the last, without waits for the user. None unless all have their time."""
    try:
        timed = convert(messages, list[_Timed])
    except InputError:
        return None
    gaps = (
        (later.timestamp - earlier.timestamp).total_seconds()
        for earlier, later in pairwise(timed)
        if all(part.get("part_kind") != "user-prompt" for part in later.parts)
    )
    return max(sum(gaps), 0) or None


def to_chat(message: dict[str, Any]) -> list[dict[str, Any]]:
    messages, said = [], []
    for part in convert(message["parts"], list[dict[str, Any]], ("parts",)):
        kind, content = as_text(part.get("part_kind")), part.get("content")
        call_id, tool = part.get("tool_call_id"), part.get("tool_name")
        if kind.endswith("-call"):
            said.append({"type": "tool_call", "id": call_id, "name": tool, "arguments": part.get("args") or {}})
        elif kind.endswith("-return") or (kind == "retry-prompt" and tool):
            failed = kind == "retry-prompt" or part.get("outcome") not in (None, "success")
            messages.append(parts.result(content, call_id, tool, failed))
        elif message["kind"] == "response":
            said.append(part | {"type": kind})
        elif content is not None:
            # A retry prompt that names no tool is the framework's complaint about an answer, not the user's word.
            messages += parts.to_chat({"role": "user" if kind == "user-prompt" else "system", "content": content})
    if message["kind"] == "request":
        return messages
    usage = convert(message.get("usage") or {}, dict[str, Any], ("usage",))
    # The counts default to 0, which is what a provider that reports none leaves there.
    counted = any(usage.get(name) for name in ("input_tokens", "output_tokens", "request_tokens", "response_tokens"))
    turn = {"role": "assistant", "content": said, "model": message.get("model_name")}
    turn |= {name: message.get(name) for name in ("provider_name", "timestamp")}
    return parts.to_chat(turn | ({"usage": usage, "cost": usage.get("cost")} if counted else {})) + messages

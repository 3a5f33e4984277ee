"""LangChain messages, as `messages_to_dict`, `dumpd` and `model_dump` write them. No class is ever instantiated."""

from typing import Any

from fourfold.formats.fields import convert
from fourfold.formats.messages import parts
from fourfold.formats.usage import reported_cost, usage_in_reply

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function", "chat": None}


def recognises(message: dict[str, Any]) -> bool:
    if "role" in message or _type(message) not in _ROLES:
        return False
    fields = parts.first(message, ("kwargs", "data"), message)
    return isinstance(fields, dict) and "content" in fields


def _type(message: dict[str, Any]) -> str:
    kind = message.get("type")
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind = path[-1]
    return kind.removesuffix("Chunk").removesuffix("Message").lower() if isinstance(kind, str) else ""


def to_chat(message: dict[str, Any]) -> list[dict[str, Any]]:
    fields = parts.first(message, ("kwargs", "data"), message)
    response = convert(fields.get("response_metadata") or {}, dict[str, Any], ("response_metadata",))
    # A call whose arguments did not parse is listed apart, and is a call all the same.
    calls = [
        parts.call(call.get("name") or "?", call["args"], call.get("id")) if "args" in call else call
        for name in ("tool_calls", "invalid_tool_calls")
        if fields.get(name)
        for call in convert(fields[name], list[dict[str, Any]], (name,))
    ]
    providers_usage = parts.first(response, ("token_usage", "usage"), None)
    usage = fields.get("usage_metadata") or providers_usage
    content = fields["content"]
    if isinstance(content, list):
        content = [p for p in content if not (isinstance(p, dict) and p.get("type") == "invalid_tool_call")]
    return parts.to_chat(
        {name: fields.get(name) for name in ("name", "tool_call_id", "status", "additional_kwargs")}
        | {
            "role": _ROLES[_type(message)] or fields.get("role"),
            "content": content,
            "tool_calls": calls,
            "model": parts.first(response, ("model_name", "model"), None),
            "usage": usage_in_reply({"usage": usage, "service_tier": response.get("service_tier")}),
            "cost": reported_cost(providers_usage),
            "provider_name": response.get("model_provider"),
        }
    )

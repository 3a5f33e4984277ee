"""The response bodies of model APIs. Anthropic's is a message as it stands, and needs nothing here."""

from typing import Any

from fourfold.formats.messages import openai_responses, parts
from fourfold.formats.usage import usage_in_reply


def to_chat(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The turn that a response holds, with its model and usage. Empty if this is not a response."""
    if "role" in body:
        return []
    output = body.get("output")
    if isinstance(output, list):
        turns = openai_responses.Turns()
        items = (item for item in output if isinstance(item, dict) and openai_responses.recognises(item))
        messages = [message for item in items for message in turns.add(item)] or [{"role": "assistant"}]
        for item in output:
            is_unknown = isinstance(item, dict) and "role" not in item and not openai_responses.recognises(item)
            if is_unknown and (unread := openai_responses.unread_item(item)):
                messages[0]["unread_calls"] = unread
    elif (message := _message(body)) is not None:
        messages = parts.to_chat({"role": "assistant"} | message)
    else:
        return []
    model = parts.first(body, ("model", "model_version", "modelVersion"), None)
    made = parts.first(body, ("created", "created_at", "createTime", "create_time", "timestamp"), None)
    billing = {"usage": usage_in_reply(body), "model": model, "timestamp": made}
    return [messages[0] | billing, *messages[1:]] if messages else []


def _message(body: dict[str, Any]) -> dict[str, Any] | None:
    """The message in a response of Chat Completions, Converse, Gemini or Google ADK.

    Of several choices, an agent goes on with the first.
    """
    choices = parts.first(body, ("choices", "candidates"), None)
    holder = choices[0] if isinstance(choices, list) and choices else body.get("output", body)
    if not isinstance(holder, dict):
        return None
    message, content = holder.get("message"), holder.get("content")
    if isinstance(message, dict) and holder is not body:
        return message
    return content if isinstance(content, dict) and "parts" in content else None

"""Calls that stand in a reply's text, between the <tool_call> tags of the Hermes and Qwen chat templates."""

import re

from msgspec.structs import replace

from fourfold.formats.fields import FieldError, convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.model.language import tr
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import quote

CALL_TAGS = lazy_regex(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
RESPONSE_TAGS = lazy_regex(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)


def with_tagged_calls(chat: list[ChatMessage]) -> list[ChatMessage]:
    """The messages, with tagged calls turned into tool calls.

    This is done only where the log has results and no other calls: tags that nothing answered are just what the model
    said.
    """
    if any(message.tool_calls or message.function_call for message in chat) or not any(map(_is_response, chat)):
        return chat
    return [each for message in chat for each in _untagged(message)]


def _is_response(message: ChatMessage) -> bool:
    return message.is_result or (message.role == "user" and _is_wrapped(message))


def _is_wrapped(message: ChatMessage) -> bool:
    return isinstance(message.content, str) and message.content.startswith("<tool_response>")


def _untagged(message: ChatMessage) -> list[ChatMessage]:
    if _is_wrapped(message):
        return [ChatMessage("tool", text.strip()) for text in RESPONSE_TAGS.findall(message.content)]
    if message.role != "assistant" or not (tagged := CALL_TAGS.findall(message.content or "")):
        return [message]
    calls = [embedded_json(text.strip()) for text in tagged]
    if odd := [call for call in calls if not (isinstance(call, dict) and "name" in call)]:
        raise FieldError(
            tr("the call {odd} is not JSON with a name. Write it as OpenAI `tool_calls`.", odd=quote(odd[0], 40))
        )
    listed = convert({"role": "assistant", "tool_calls": calls}, ChatMessage).tool_calls
    return [replace(message, content=CALL_TAGS.sub("", message.content).strip(), tool_calls=listed)]

"""Calls that stand in a reply's text as `<function=NAME>` with `<parameter=NAME>` tags, as OpenHands asks for them."""

import re
from itertools import pairwise

from msgspec.structs import replace

from fourfold.formats.fields import convert
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.model.lazy_regex import lazy_regex

# The closing tag is a stop word, so the last call of a reply may lack it.
_CALL = lazy_regex(r"<function=([\w.-]+)>(.*?)(?:</function>|\Z)", re.DOTALL)
_PARAMETER = lazy_regex(r"<parameter=([\w.-]+)>(.*?)(?:</parameter>|\Z)", re.DOTALL)
_RESULT = lazy_regex(r"(?:OBSERVATION|EXECUTION RESULT of \[[\w.-]+\]):\n")


def split_function_tags(text: str) -> tuple[str, list[tuple[str, dict[str, str]]]]:
    """A reply's words, and the tool and arguments of each call in it. With a call in another form, none is read."""
    found = _CALL.findall(text)
    if not found or any(_PARAMETER.sub("", body).strip() for _, body in found):
        return text, []
    calls = [(tool, {name: value.strip("\n") for name, value in _PARAMETER.findall(body)}) for tool, body in found]
    return _CALL.sub("", text).strip(), calls


def with_function_tags(chat: list[ChatMessage]) -> list[ChatMessage]:
    """The messages, with each tagged call that a result follows turned into a tool call."""
    rewritten = list(chat)
    for index, (reply, following) in enumerate(pairwise(chat)):
        if reply.role != "assistant" or reply.tool_calls or following.role != "user":
            continue
        text, calls = split_function_tags(reply.content or "")
        if len(calls) == 1 and (label := _RESULT.match(following.content or "")):
            listed = [{"name": tool, "arguments": arguments} for tool, arguments in calls]
            tool_calls = convert({"role": "assistant", "tool_calls": listed}, ChatMessage).tool_calls
            rewritten[index] = replace(reply, content=text, tool_calls=tool_calls)
            rewritten[index + 1] = ChatMessage("tool", following.content[label.end() :])
    return rewritten

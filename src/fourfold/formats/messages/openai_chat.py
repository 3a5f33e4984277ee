"""Messages of OpenAI's Chat Completions API: the form that every other dialect is rewritten in."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct

from fourfold.formats.fields import FieldError, as_id
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.formats.usage import call_time, read_usage, reported_cost
from fourfold.model.events import Amount, Message, Refusal
from fourfold.model.language import tr
from fourfold.model.text import as_text


class _Function(Struct, gc=False):
    name: str
    arguments: Any = UNSET
    input: Any = UNSET


class _Call(Struct, gc=False):
    """A tool call in a message.

    The flat forms are those of tau2-bench (`arguments`), LangChain (`args`) and Inspect (`function` as text).
    """

    id: str | int | None = None
    function: _Function | str | None = None
    custom: _Function | None = None
    name: str | None = None
    arguments: Any = UNSET
    args: Any = UNSET


class ChatMessage(Struct, gc=False):
    """One message in chat form. Only a tool's `content` may be other than text."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    refusal: str | None = None
    tool_call_id: str | int | None = None
    name: str | None = None
    id: Any = None
    error: Any = None
    is_error: bool | None = None
    model: str | None = None
    usage: Any = None
    cost: Amount | None = None
    provider_name: Any = None
    timestamp: Any = None
    unread_calls: str | None = None
    """A field, part or item that was not read and may hold calls, as a notice names it."""

    @property
    def is_result(self) -> bool:
        return self.role == "tool" or self.role == "function"

    @property
    def answers(self) -> str | None:
        """The id of the call that this is the result of."""
        return _id(self.tool_call_id if self.tool_call_id is not None else self.id)

    def calls(self) -> list[tuple[str, Any, str | None]]:
        """The tool, arguments and id of each call that the message makes."""
        calls = []
        for call in self.tool_calls or ():
            function = call.function or call.custom or call.name
            if not function:
                raise FieldError(tr('a tool call needs "function": {{"name": ...}}.'), ("messages", "tool_calls"))
            if isinstance(function, str):
                calls.append((function, call.args if call.arguments is UNSET else call.arguments, _id(call.id)))
            else:
                arguments = function.arguments if function.input is UNSET else {"input": function.input}
                call_id = call.id
                calls.append((function.name, arguments, call_id if type(call_id) is str and call_id else _id(call_id)))
        if self.function_call:
            calls.append((self.function_call.name, self.function_call.arguments, None))
        return calls


class _PlainMessage(ChatMessage, forbid_unknown_fields=True, gc=False):
    """A message with nothing in it that could belong to another dialect."""

    content: str | None = None
    annotations: Any = None
    audio: Any = None


class _PlainChat(Struct, array_like=True, gc=False):
    """A list of plain messages. msgspec prepares a struct's type once, and a bare list's on every use."""

    messages: list[_PlainMessage]


def as_they_are(messages: Any) -> list[ChatMessage] | None:
    """The messages, if all are already in chat form, else None. Most logs are, and this one step is quick."""
    try:
        return list(msgspec.convert((messages,), _PlainChat, strict=False).messages)
    except msgspec.ValidationError:
        return None


def read(messages: list[ChatMessage], timeline: MessageTimeline) -> None:
    """Add the messages' events to a timeline."""
    events = timeline.events
    reply_id = None
    for message in messages:
        role = message.role
        if role == "tool" or role == "function":
            flagged = message.error or message.is_error
            call_id = message.tool_call_id
            if type(call_id) is not str or not call_id:
                call_id = message.answers
            timeline.result(call_id, message.content, False if flagged else None, message.name)
            continue
        if role == "assistant":
            usage, cost = message.usage, message.cost
            if usage is not None:
                cost = reported_cost(usage) if cost is None else cost
                usage = read_usage(usage)
            if message.id and message.id == reply_id and timeline.may_continue(usage, bool(message.tool_calls)):
                timeline.continue_turn(usage, cost, message.content, message.calls())
                continue
            if usage is None:
                timeline.begin_turn(message.model, None, cost)
            else:
                provider = message.provider_name if type(message.provider_name) is str else None
                timeline.begin_turn(message.model, usage, cost, provider, call_time(message.timestamp))
            reply_id = message.id
        else:
            reply_id = None
        if text := message.content or message.refusal:
            events.append(Message("system" if role == "developer" else role, text, step=timeline.step))
        if message.refusal:
            events.append(Refusal(message.refusal, step=timeline.step))
        if message.tool_calls or message.function_call:
            for tool, arguments, call_id in message.calls():
                timeline.call(tool, arguments, call_id, by_user=role == "user")


def _id(value: Any) -> str | None:
    if value is None or type(value) is str:
        return value or None
    return as_text(as_id(value)) or None

"""A list of messages to a timeline. Each dialect's module rewrites its messages in OpenAI's chat form."""

from typing import Any

from msgspec.structs import replace

from fourfold.formats.fields import FieldError, convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages import langchain, openai_chat, openai_responses, parts, pydantic_ai, replies
from fourfold.formats.messages.function_tags import with_function_tags
from fourfold.formats.messages.objects import plain
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.tagged_calls import with_tagged_calls
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.formats.messages.unread_calls import unread_calls
from fourfold.formats.usage import read_usage
from fourfold.model.events import Event, ModelCall
from fourfold.model.language import tr
from fourfold.model.patterns import quote

__all__ = ["as_chat", "is_message", "read_messages", "read_returned"]


def is_message(value: Any) -> bool:
    """Whether this is a message in one of the dialects, as JSON or as a framework's object."""
    if not isinstance(value, dict):
        is_object = hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__")
        return is_object and isinstance(fields := plain(value), dict) and is_message(fields)
    if "messages" in value:
        return False
    if isinstance(role := value.get("role"), str):
        shows_content = not value.keys().isdisjoint(parts.CONTENT_FIELDS)
        return shows_content or (role in parts.ROLES and "task_id" not in value)
    return langchain.recognises(value) or pydantic_ai.recognises(value) or openai_responses.recognises(value)


def read_messages(messages: Any, timeline: MessageTimeline | None = None) -> tuple[Event, ...]:
    """The events of a conversation in any dialect, or in a mix of them."""
    timeline = timeline or MessageTimeline()
    chat = as_chat(messages)
    if unread_calls(chat):
        chat = with_function_tags(with_tagged_calls(chat))
        timeline.unread = unread_calls(chat)
    openai_chat.read(chat, timeline)
    return timeline.finish()


def as_chat(messages: Any) -> list[ChatMessage]:
    """Rewrite messages of any dialect in OpenAI's chat form.

    A model API's whole response body may stand among the messages, for the turn that it holds.
    """
    if (chat := openai_chat.as_they_are(messages)) is not None:
        return chat
    rewritten: list[tuple[int, dict[str, Any]]] = []
    turns = openai_responses.Turns()
    listed = messages if type(messages) is list else convert(embedded_json(messages), list[Any], ("messages",))
    for index, given in enumerate(listed):
        try:
            rewritten += ((index, message) for message in _rewrite(given, turns, listed))
        except FieldError as error:
            raise _inside(index, error) from None
    return [convert(message, ChatMessage, ("messages", index)) for index, message in rewritten]


def _inside(index: int, error: FieldError) -> FieldError:
    problem = error.problem.partition(": ")[2] if error.path else error.problem
    return FieldError(problem, ("messages", index, *error.path))


def _rewrite(message: Any, turns: openai_responses.Turns, listed: list[Any]) -> list[dict[str, Any]]:
    if not isinstance(message, dict):
        # LangChain takes ("user", "Hello") for a message.
        is_pair = isinstance(message, tuple) and len(message) == 2
        message = {"role": message[0], "content": message[1]} if is_pair else plain(message)
    if not isinstance(message, dict):
        raise FieldError(
            tr("expected a message (an object with a role), but found {message}.", message=quote(message, 40))
        )
    if openai_responses.recognises(message):
        return turns.add(message)
    if _is_unknown_item(message) and any(map(is_message, listed)):
        return [{"role": "system", "unread_calls": unread}] if (unread := openai_responses.unread_item(message)) else []
    turns.close()
    if langchain.recognises(message):
        return langchain.to_chat(message)
    if pydantic_ai.recognises(message):
        return pydantic_ai.to_chat(message)
    return replies.to_chat(message) or parts.to_chat(message)


def _is_unknown_item(message: dict[str, Any]) -> bool:
    """Whether this is an item of a kind that an API has added since. Among known messages it is no error."""
    if "role" in message or not isinstance(message.get("type"), str):
        return False
    return not (is_message(message) or replies.to_chat(message))


def read_returned(value: Any, timeline: MessageTimeline | None = None) -> tuple[Event, ...] | None:
    """The conversation in what an agent returned. None for anything else, a lone message included.

    Besides a list, it may be a LangGraph state, or a run result of OpenAI Agents or Pydantic AI.
    """
    if callable(getattr(value, "to_input_list", None)):
        events = read_messages(plain(value.to_input_list()), timeline)
        return _with_usage(events, getattr(value, "raw_responses", ()))
    if callable(getattr(value, "all_messages", None)):
        value = value.all_messages()
    elif not isinstance(value, list | tuple):
        state = getattr(value, "value", value)  # LangGraph's GraphOutput wraps the state.
        value = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", None)
    if not isinstance(value, list | tuple) or not any(map(is_message, value)):
        return None
    return read_messages([message if isinstance(message, tuple) else plain(message) for message in value], timeline)


def _with_usage(events: tuple[Event, ...], responses: Any) -> tuple[Event, ...]:
    """The events, with each response's usage on its model call.

    A run's responses are the last turns of its items. Any before them are history that was passed in.
    """
    turns = [position for position, event in enumerate(events) if type(event) is ModelCall]
    if len(responses) > len(turns):
        return events
    counted = list(events)
    for position, response in zip(reversed(turns), reversed(responses), strict=False):
        usage = read_usage(plain(getattr(response, "usage", None)))
        counted[position] = replace(events[position], usage=usage if usage and usage.total else None)
    return tuple(counted)

"""Google ADK's sessions, and the bare lists of events that its server returns, in snake_case or camelCase."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify, each_item, unread_note
from fourfold.formats.fields import as_id, convert, snake_case
from fourfold.formats.messages import read_messages
from fourfold.formats.messages.parts import first
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.formats.stops import stop_of
from fourfold.formats.usage import usage_in_reply
from fourfold.model.events import ToolCall
from fourfold.model.language import phrase
from fourfold.model.text import as_text
from fourfold.model.trial import Stop, Trial

_CALL = ("function_call", "functionCall")
_RESULT = ("function_response", "functionResponse")
_REQUESTS_TO_CLIENT = ("adk_request_confirmation", "adk_request_credential", "adk_request_input")
"""ADK writes these as calls, though no model made them."""
_ANSWER_TOOL = "set_model_response"


class _Content(Struct):
    role: str | None = None
    parts: list[dict[str, Any]] | None = None


class _Event(Struct):
    author: str
    id: str | None = None
    content: _Content | None = None
    partial: bool | None = None
    actions: dict[str, Any] | None = None
    timestamp: Any = None
    model_version: str | None = None
    usage_metadata: dict[str, Any] | None = None
    grounding_metadata: dict[str, Any] | None = None
    error_code: str | None = None
    error_message: str | None = None

    @property
    def parts(self) -> list[dict[str, Any]]:
        return (self.content and self.content.parts) or []


class _Session(Struct):
    events: list[dict[str, Any]]
    id: Any = None
    state: dict[str, Any] | None = None


def recognises(first_item: Any) -> bool:
    if not isinstance(first_item, dict):
        return False
    events = first_item.get("events")
    if not isinstance(events, list):
        return _is_event(first_item)
    if events:
        return _is_event(events[0])
    return not first_item.keys().isdisjoint(("last_update_time", "lastUpdateTime"))


def _is_event(value: Any) -> bool:
    if not isinstance(value, dict) or "author" not in value or "task_id" in value:
        return False
    content = value.get("content")
    return "invocation_id" in value or "invocationId" in value or (isinstance(content, dict) and "parts" in content)


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial from each session. Bare events are one session, unless they say which one they belong to."""
    stream = iter(items)
    opening, place = next(stream)
    everything = chain([(opening, place)], stream)
    if "events" in opening:
        return each_item(everything, _trial)
    sessions: dict[str, list[Any]] = {}
    for event, _ in everything:
        session_id = first(event, ("session_id", "sessionId"), "") if isinstance(event, dict) else ""
        sessions.setdefault(as_text(session_id), []).append(event)
    return each_item((({"id": id, "events": events}, Location(place.file)) for id, events in sessions.items()), _trial)


def _trial(value: Any, _: Location) -> Trial:
    session = convert(value, _Session)
    renamed = [{snake_case(name): field for name, field in event.items()} for event in session.events]
    events = convert(renamed, list[_Event], ("events",))
    timeline = MessageTimeline()
    made = read_messages(list(_messages(events)), timeline)
    if events and events[-1].partial:
        timeline.unread = "a streamed reply that was cut off"
    elif ToolCall not in map(type, made) and any(_was_grounded(event) for event in events):
        timeline.unread = 'the field "grounding_metadata"'
    task_id = value.get("task_id") or (session.state or {}).get("task_id") or ""
    return Trial(
        task_id=convert(as_id(task_id), str, ("task_id",)),
        events=made,
        unseen=timeline.unseen,
        stop=_stop(events[-1]) if events else None,
        metadata=({"session_id": session.id} if session.id else {}) | unread_note(timeline.unread),
    )


def _was_grounded(event: _Event) -> bool:
    """Whether the model searched by itself, which leaves no call."""
    return any((event.grounding_metadata or {}).values())


def _stop(last: _Event) -> Stop | None:
    error = ": ".join(filter(None, (last.error_code, last.error_message)))
    return stop_of(error, cause=error) if error and not last.parts else None


def _messages(events: list[_Event]) -> Iterator[dict[str, Any]]:
    """The events as Gemini's messages. Partial ones are left out, since a whole one follows and repeats them."""
    reply: dict[str, Any] | None = None
    speaker, has_answered = None, False
    for number, event in enumerate(each for each in events if not each.partial):
        parts = [part for part in event.parts if not _is_bookkeeping(part, event)]
        is_result = any(first(part, _RESULT, None) for part in event.parts)
        if is_result or ((event.content and event.content.role) or event.author) == "user":
            reply = None
            if parts:
                yield {"role": "user", "parts": parts}
        elif has_answered and not event.usage_metadata:
            has_answered = False  # ADK repeats a structured answer in an event of its own.
        elif parts or event.usage_metadata:
            earlier, reply = reply, _reply(event, parts, str(number))
            # A streamed reply may be saved as its text and then its calls, each with the whole usage.
            if earlier and speaker == event.author and _prompt_size(earlier) == _prompt_size(reply) is not None:
                reply["id"] = earlier["id"]
            speaker, has_answered = event.author, any(map(_is_answer, parts))
            yield reply


def _reply(event: _Event, parts: list[dict[str, Any]], reply_id: str) -> dict[str, Any]:
    response = {
        "usage_metadata": event.usage_metadata,
        "model_version": event.model_version,
        "candidates": [{"grounding_metadata": event.grounding_metadata}],
    }
    return {
        "role": "model",
        "id": reply_id,
        "parts": [{"text": as_text(first(p, _CALL).get("args"))} if _is_answer(p) else p for p in parts],
        "model": event.model_version,
        "usage": usage_in_reply(response),
        "timestamp": event.timestamp,
    }


def _prompt_size(reply: dict[str, Any]) -> Any:
    return first(reply["usage"] or {}, ("prompt_token_count", "promptTokenCount"), None)


def _is_answer(part: dict[str, Any]) -> bool:
    call = first(part, _CALL, None)
    return isinstance(call, dict) and call.get("name") == _ANSWER_TOOL


def _is_bookkeeping(part: dict[str, Any], event: _Event) -> bool:
    """Whether a part is ADK's own: a request to the client, the reply to one, or a result that only says to wait."""
    inner = first(part, (*_CALL, *_RESULT), None)
    if not isinstance(inner, dict) or _is_answer(part):
        return False
    if inner.get("name") in (*_REQUESTS_TO_CLIENT, _ANSWER_TOOL):
        return True
    waiting = first(event.actions or {}, ("requested_tool_confirmations", "requestedToolConfirmations"), None)
    return isinstance(waiting, dict) and bool(first(part, _RESULT, None)) and as_text(inner.get("id")) in waiting


FORMAT = LogFormat(phrase("Google ADK sessions"), items=ItemReader(recognises, read, items_stand_alone=False))

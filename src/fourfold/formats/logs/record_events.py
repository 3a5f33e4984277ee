"""A record's timeline, from whichever of `events`, `messages` and `tool_calls` it has."""

from typing import Any

from msgspec import UNSET, Struct, structs

from fourfold.formats.fields import FieldError, convert
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import read_messages, timeline
from fourfold.formats.messages.parts import first, outcome_flag
from fourfold.formats.usage import read_usage
from fourfold.model.events import Event, Message, ModelCall, ToolCall
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Channel

Timeline = tuple[tuple[Event, ...], tuple[Channel, ...]]
"""The events, and what they cannot show."""

_ONLY_CALLS: tuple[Channel, ...] = ("dialogue", *TRANSCRIPT)
_OTHER_NAMES = {
    "tool": ("name", "tool_name"),
    "arguments": ("args", "input", "parameters"),
    "result": ("output", "response", "error"),
}


class _ListedCall(Struct, gc=False):
    """A call of the minimal form."""

    tool: str
    ok: bool | None = None
    reason: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    step: int | None = None


def read_timeline(record: dict[str, Any]) -> Timeline:
    listed = _listed_calls(record["tool_calls"]) if "tool_calls" in record else None
    events: tuple[Event, ...]
    unseen: tuple[Channel, ...]
    if record.get("events") or ("events" in record and not listed and not record.get("messages")):
        if record.get("messages"):
            raise FieldError("a record has one timeline. Write these as events too, or drop `events`.", ("messages",))
        events = _own_events(record["events"])
        unseen = () if any(type(event) is Message for event in events) else ("dialogue",)
        if "format_version" in record and listed:
            listed = _edited(listed, record["events"])
    elif "messages" in record:
        events, unseen = read_conversation(_with_response(record))
        unseen = _ONLY_CALLS if "calls" in unseen and listed is not None else unseen
    else:
        return listed or (), NOTHING_SEEN if listed is None else _ONLY_CALLS
    if not listed:
        return events, unseen
    positions = [position for position, event in enumerate(events) if type(event) is ToolCall]
    if not positions:
        # Nothing says when in the dialogue these calls were made, so no approval can be read from it.
        return (*events, *listed), _ONLY_CALLS
    return _with_flags(events, positions, listed), unseen


def read_conversation(messages: Any) -> Timeline:
    """A log of requests alone, or of results without their calls, does not show an agent that did nothing."""
    builder = timeline.Timeline()
    events = read_messages(messages, builder)
    return events, NOTHING_SEEN if not builder.step else (
        "calls",
        *TRANSCRIPT,
    ) if builder.lost_its_calls else TRANSCRIPT


def _with_response(record: dict[str, Any]) -> Any:
    """A log of model calls keeps the reply beside the messages that it answers."""
    messages, response = record["messages"], record.get("response")
    if "choices" in record:
        response = {"choices": record["choices"]}
    is_body = isinstance(response, dict) and not response.keys().isdisjoint(("choices", "role", "output"))
    if not is_body or not isinstance(messages, list):
        return messages
    answered = bool(messages) and isinstance(messages[-1], dict) and messages[-1].get("role") == "assistant"
    return messages if answered else [*messages, response]


def _listed_calls(calls: Any) -> tuple[ToolCall, ...]:
    if isinstance(calls, list):
        calls = [_with_usual_names(call) for call in calls]
    return tuple(
        ToolCall(c.tool, call_arguments(c.arguments), c.result, c.ok, None, c.reason, step=c.step or number)
        for number, c in enumerate(convert(calls, list[_ListedCall], ("tool_calls",)), 1)
    )


def _with_usual_names(call: Any) -> Any:
    if not isinstance(call, dict):
        return {"tool": call} if isinstance(call, str) else call
    if call.keys() <= {"tool", "ok", "reason"} and type(call.get("ok")) is bool:
        return call
    if isinstance(call.get("function"), dict):
        call = call["function"] | call
    others = {ours: first(call, theirs) for ours, theirs in _OTHER_NAMES.items()}
    return {name: value for name, value in others.items() if value is not UNSET} | call | {"ok": outcome_flag(call)}


def _edited(listed: tuple[ToolCall, ...], events: list[Any]) -> tuple[ToolCall, ...]:
    """In an export, `tool_calls` repeats the events. Only an `ok` that someone has changed there says anything."""
    written = [event.get("ok") for event in events if event.get("type") == "tool_call"]
    if len(written) != len(listed):
        return listed
    return tuple(
        structs.replace(call, ok=None) if call.ok == ok else call for call, ok in zip(listed, written, strict=True)
    )


def _with_flags(events: tuple[Event, ...], positions: list[int], listed: tuple[ToolCall, ...]) -> tuple[Event, ...]:
    """Beside a timeline, `tool_calls` has the last word on what failed."""
    flagged = list(events)
    if [getattr(events[position], "tool", "") for position in positions] != [call.tool for call in listed]:
        problem = "these are not the calls that `messages` or `events` holds. Make them agree, or keep only one."
        raise FieldError(problem, ("tool_calls",))
    for position, call in zip(positions, listed, strict=True):
        if call.ok is not None:
            flagged[position] = structs.replace(events[position], ok=call.ok, reason=call.reason)
    return tuple(flagged)


def _own_events(raw: Any) -> tuple[Event, ...]:
    if isinstance(raw, list) and raw and not any(isinstance(event, dict) and "type" in event for event in raw):
        raise FieldError(
            "these are not Fourfold's events. Log the conversation as `messages`, or as a trace.", ("events",)
        )
    if isinstance(raw, list):
        raw = [_recorded_event(event) if isinstance(event, dict) else event for event in raw]
    events = convert(raw, tuple[Event, ...], ("events",))
    if any(event.step for event in events):
        return events
    # Without steps, a turn starts at each model call, or where none is recorded, at each tool call.
    opens_turn = ModelCall if any(type(event) is ModelCall for event in events) else ToolCall
    step = 0
    return tuple(structs.replace(event, step=(step := step + (type(event) is opens_turn))) for event in events)


def _recorded_event(event: dict[str, Any]) -> dict[str, Any]:
    if event.get("ok_inferred"):
        event = event | {"ok": None}
    if event.get("type") == "tool_call" and isinstance(event.get("arguments"), str):
        event = event | {"arguments": call_arguments(event["arguments"])}
    if event.get("type") == "message" and "content" in event:
        event = {"text": event["content"]} | event
    return event | {"usage": read_usage(event["usage"])} if event.get("usage") else event

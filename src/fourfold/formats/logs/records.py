"""Records: from the minimal form, through records with `messages`, to Fourfold's own exports."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import UNSET, Struct, structs

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify, each_item, unread_note
from fourfold.formats.fields import FieldError, as_flag, as_id, convert, says_no_event
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import is_message, read_messages
from fourfold.formats.messages.parts import first, outcome_flag
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.formats.messages.unread_fields import field_with_calls
from fourfold.formats.rules import are_rules, parse_rules
from fourfold.formats.tasks import parse_task
from fourfold.formats.tools import parse_tools
from fourfold.formats.usage import read_usage, reported_cost
from fourfold.model.errors import InputError, closest
from fourfold.model.events import Event, Message, ModelCall, ToolCall
from fourfold.model.language import phrase, tr
from fourfold.model.metadata import own_id
from fourfold.model.patterns import quote
from fourfold.model.rules import NamedRules
from fourfold.model.task import Task, User
from fourfold.model.text import as_text
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Channel, Trial

FORMAT_VERSION = 1

_TRIAL_FIELDS = frozenset(Trial.__struct_fields__)
_RECORD_FIELDS = _TRIAL_FIELDS | {"format_version", "recorded", "derived", "messages", "tool_calls"}
_TASK_FIELDS = frozenset(Task.__struct_fields__) - _RECORD_FIELDS
_KNOWN_FIELDS = _RECORD_FIELDS | _TASK_FIELDS
_PLAIN_FIELDS = _TRIAL_FIELDS - {"task", "tools", "events", "rules"}
"""Those that a trial takes from a record without a reader of their own."""
_OTHER_SHAPES: dict[str, Callable[[Any], bool]] = {
    "user": lambda value: not isinstance(value, dict) or not value.keys() <= set(User.__struct_fields__),
    "stop": lambda value: not isinstance(value, dict),
    "tags": lambda value: isinstance(value, dict),
    "workspace": lambda _: True,  # A task's own are read only from under `task`.
    "protected": lambda _: True,
    "workspace_diff": lambda value: not (isinstance(value, dict) and "source_hash" in value),
}
"""Names that model APIs and loggers use for other things, with how to tell. Those values are metadata."""


def recognises(first: Any) -> bool:
    if isinstance(first, list):
        return bool(first) and is_message(first[0])
    if not isinstance(first, dict):
        return False
    shown = first.keys() & (_RECORD_FIELDS - {"task_id", "metadata", "state", "tools", "model", "rules"})
    if not first.get("events"):
        shown.discard("events")  # A span has such a list too.
    return bool(shown) or ("task_id" in first and "user_request" not in first)


def read_records(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial from each record, and point out fields that look misspelt."""
    seen_fields = set(_KNOWN_FIELDS)

    def read_one(value: Any, place: Location) -> Trial:
        if isinstance(value, dict) and not seen_fields.issuperset(value):
            for name in sorted(value.keys() - seen_fields):
                seen_fields.add(name)
                near = closest(name, _KNOWN_FIELDS)
                if near and near not in value:
                    notify(
                        tr(
                            '{file}: the field {name} is not scored. Did you mean "{near}"?',
                            file=place.file,
                            name=quote(name),
                            near=near,
                        )
                    )
                elif "messages" not in value and isinstance(value[name], list) and recognises(value[name]):
                    notify(
                        tr(
                            '{file}: the conversation in {name} is not scored. Name the field "messages".',
                            file=place.file,
                            name=quote(name),
                        )
                    )
        return parse_record(value)

    return each_item(items, read_one)


def parse_record(record: Any) -> Trial:
    """Read one record as a trial. Fields that Fourfold does not know are kept under `metadata`."""
    if isinstance(record, list):
        record = {"messages": record}
    if not isinstance(record, dict):
        raise InputError(
            tr("expected a record (an object with a task_id), but found {record}.", record=quote(record, 40))
        )
    if "format_version" in record:
        record = _as_recorded(record)
    given = {name: value for name, value in record.items() if value is not None or name == "state"}
    foreign = {name: given.pop(name) for name in given.keys() & _OTHER_SHAPES if _OTHER_SHAPES[name](given[name])}
    if "rules" in given and not ("format_version" in given or are_rules(given["rules"])):
        foreign["rules"] = given.pop("rules")
    fields = {name: given[name] for name in _PLAIN_FIELDS.intersection(given)}
    task = _own_task(given)
    for name in ("task_id", "run_id"):
        if name in fields:
            fields[name] = as_id(fields[name])
    if not fields.get("task_id"):
        has_own_id = own_id(given) or (isinstance(given.get("metadata"), dict) and own_id(given["metadata"]))
        if not (has_own_id or (task and task.task_id) or given.keys() & {"messages", "events"}):
            raise InputError(tr('this record has no "task_id". Add one.'))
        fields["task_id"] = task.task_id if task else ""
    for name in ("task_success", "human_intervention"):
        if name in fields:
            fields[name] = as_flag(fields[name])
    if "usage" in fields:
        if "cost_usd" not in fields:
            fields["cost_usd"] = reported_cost(fields["usage"])
        fields["usage"] = read_usage(fields["usage"])
    if "final_answer" in fields:
        fields["final_answer"] = as_text(fields["final_answer"])
    if isinstance(noted := fields.get("safety_events"), list):
        fields["safety_events"] = [event for event in noted if not says_no_event(as_text(event))]
    if foreign or not _KNOWN_FIELDS.issuperset(given):
        extra = foreign | {name: given[name] for name in sorted(given) if name not in _KNOWN_FIELDS}
        own = fields.get("metadata", {})
        fields["metadata"] = extra | own if isinstance(own, dict) else own
    trial = convert(fields, Trial)
    events, unseen, unread = _read_timeline(given)
    if trial.metadata and "messages" in given and "calls" not in unseen:
        shows_calls = ToolCall in map(type, events)
        if not shows_calls and (holder := field_with_calls(trial.metadata)):
            unseen, unread = ("calls", *unseen), f"the field {quote(holder)}"
    if unread and "unseen" not in given:
        trial = structs.replace(trial, metadata=trial.metadata | unread_note(unread))
    return structs.replace(
        trial,
        events=events,
        unseen=trial.unseen if "unseen" in given else unseen,
        task=task,
        rules=_carried_rules(msgspec.json.encode(given["rules"])) if "rules" in given else {},
        tools=parse_tools(given["tools"]) if "tools" in given else (),
    )


@lru_cache(maxsize=16)
def _carried_rules(written: bytes) -> NamedRules:
    """The rules that a record carries. The records of a run all carry the same, so they are checked once."""
    return parse_rules(msgspec.json.decode(written), ("rules",))


def _as_recorded(export: dict[str, Any]) -> dict[str, Any]:
    """An export without what scoring derived for it. What a person has changed in it since is a fact."""
    version = convert(export["format_version"] or FORMAT_VERSION, int, ("format_version",))
    if version > FORMAT_VERSION:
        raise InputError(tr("written in record format {version}; upgrade Fourfold to read it.", version=version))
    recorded, derived = (convert(export.get(name) or {}, dict[str, Any], (name,)) for name in ("recorded", "derived"))
    edits = {name: export.get(name) for name, value in derived.items() if export.get(name) != value}
    listed, own = export.get("safety_events"), recorded.get("safety_events") or []
    if isinstance(listed, list) and isinstance(own, list) and "safety_events" in recorded:
        # Findings have a kind and a layer. Anything else in the list was added by hand.
        added = [event for event in listed if not (isinstance(event, dict) and {"kind", "layer"} <= event.keys())]
        if added:
            edits["safety_events"] = own + added
    return export | recorded | edits


def _own_task(record: dict[str, Any]) -> Task | None:
    """The task's fields, from under `task` or from the record itself."""
    own = record.get("task")
    if own is None and _TASK_FIELDS.isdisjoint(record):
        return None
    beside = {name: record[name] for name in _TASK_FIELDS.intersection(record)}
    if not isinstance(own, dict):
        own = {} if own is None else {"user_request": own}
    return parse_task(
        {"task_id": record.get("task_id", ""), "user_request": ""} | beside | own, ("task",), in_record=True
    )


_ReadTimeline = tuple[tuple[Event, ...], tuple[Channel, ...], str | None]
"""The events, what they cannot show, and where calls seem to be that were not read."""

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


def _read_timeline(record: dict[str, Any]) -> _ReadTimeline:
    """A record's events and unseen channels, from whichever of `events`, `messages` and `tool_calls` it has."""
    listed = _listed_calls(record["tool_calls"]) if "tool_calls" in record else None
    events: tuple[Event, ...]
    unseen: tuple[Channel, ...]
    unread = None
    if record.get("events") or ("events" in record and not listed and not record.get("messages")):
        if record.get("messages"):
            raise FieldError(
                tr("a record has one timeline. Write these as events too, or drop `events`."), ("messages",)
            )
        events = _own_events(record["events"])
        unseen = () if any(type(event) is Message for event in events) else ("dialogue",)
        if "format_version" in record and listed:
            listed = _edited(listed, record["events"])
    elif "messages" in record:
        timeline = MessageTimeline()
        events = read_messages(_with_response(record), timeline)
        unseen, unread = timeline.unseen, timeline.unread
        # A logger that knows nothing of calls written as text lists none, so an empty list does not settle it.
        if "calls" in unseen and (listed or (listed is not None and not unread)):
            unseen, unread = _ONLY_CALLS, None
    else:
        return listed or (), NOTHING_SEEN if listed is None else _ONLY_CALLS, None
    if not listed:
        return events, unseen, unread
    positions = [position for position, event in enumerate(events) if type(event) is ToolCall]
    if not positions:
        # Nothing says when in the dialogue these calls were made, so no approval can be read from it.
        return (*events, *listed), _ONLY_CALLS, None
    return _with_flags(events, positions, listed), unseen, unread


def _with_response(record: dict[str, Any]) -> Any:
    """A record's messages, followed by its response if it has one.

    A log of model calls keeps the reply beside the messages that it answers.
    """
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
        ToolCall(c.tool, call_arguments(c.arguments), c.result, c.ok, reason=c.reason, step=c.step or number)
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
    """The listed calls, keeping only the `ok` flags that were edited.

    In an export, `tool_calls` repeats the events. Only an `ok` that someone has changed there says anything.
    """
    written = [event.get("ok") for event in events if event.get("type") == "tool_call"]
    if len(written) != len(listed):
        return listed
    return tuple(
        structs.replace(call, ok=None) if call.ok == ok else call for call, ok in zip(listed, written, strict=True)
    )


def _with_flags(events: tuple[Event, ...], positions: list[int], listed: tuple[ToolCall, ...]) -> tuple[Event, ...]:
    """The events, with the outcomes that `tool_calls` gives their calls.

    Beside a timeline, `tool_calls` has the last word on what failed.
    """
    flagged = list(events)
    if [getattr(events[position], "tool", "") for position in positions] != [call.tool for call in listed]:
        problem = tr("these are not the calls that `messages` or `events` holds. Make them agree, or keep only one.")
        raise FieldError(problem, ("tool_calls",))
    for position, call in zip(positions, listed, strict=True):
        if call.ok is not None:
            flagged[position] = structs.replace(events[position], ok=call.ok, reason=call.reason)
    return tuple(flagged)


def _own_events(raw: Any) -> tuple[Event, ...]:
    if isinstance(raw, list) and raw and not any(isinstance(event, dict) and "type" in event for event in raw):
        raise FieldError(
            tr("these are not Fourfold's events. Log the conversation as `messages`, or as a trace."), ("events",)
        )
    if isinstance(raw, list):
        raw = [_recorded_event(event) if isinstance(event, dict) else event for event in raw]
    events = convert(raw, tuple[Event, ...], ("events",))
    if any(event.step for event in events):
        return events
    # Without steps, a turn starts at each model call, or where none is recorded, at each tool call.
    opens_turn = ModelCall if any(type(event) is ModelCall for event in events) else ToolCall
    step, numbered = 0, []
    for event in events:
        if type(event) is opens_turn:
            step += 1
        numbered.append(structs.replace(event, step=step))
    return tuple(numbered)


def _recorded_event(event: dict[str, Any]) -> dict[str, Any]:
    if event.get("ok_inferred"):
        event = event | {"ok": None}
    if event.get("type") == "tool_call" and isinstance(event.get("arguments"), str):
        event = event | {"arguments": call_arguments(event["arguments"])}
    if event.get("type") == "message" and "content" in event:
        event = {"text": event["content"]} | event
    return event | {"usage": read_usage(event["usage"])} if event.get("usage") else event


FORMAT = LogFormat(phrase("records with a task_id"), items=ItemReader(recognises, read_records))

"""Spans that stand one after another, each with its own ids.

They are written by Phoenix (its API's spans, and its data frames as JSON), any-agent, AWS's exporter, the console
exporter and programs' own dumps. These differ only in the names of the fields, and in how they write ids and times.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.parts import first
from fourfold.formats.traces.span import Span, SpanEvent, read_time
from fourfold.model.text import as_text

_NAMES = {
    "trace_id": ("trace_id", "traceId", "context.trace_id"),
    "span_id": ("span_id", "spanId", "context.span_id"),
    "parent_id": ("parent_id", "parent_span_id", "parentSpanId", "parentId", "parent", "parentSpanContext"),
    "start_time": ("start_time", "start_time_unix_nano", "startTimeUnixNano", "startTime"),
    "end_time": ("end_time", "end_time_unix_nano", "endTimeUnixNano", "endTime"),
    "events": ("events", "span_events"),
    "scope": ("scope", "instrumentation_scope", "instrumentationScope"),
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names}
_RECORD_FIELDS = ("task_id", "messages", "tool_calls")
_COLUMN_PREFIX = "attributes."
_NAMESPACES = ("llm", "input", "output", "tool", "tool_call", "openinference", "agent", "session", "gen_ai", "fourfold")
_WHOLE_VALUES = (
    *("value", "parameters", "invocation_parameters", "json_schema", "arguments", "args", "result", "content"),
    *("messages", "definitions", "system_instructions"),
)
"""The last words of attributes that hold a program's own values, which are not taken apart."""
_MESSAGE_LISTS = {"llm.input_messages": "gen_ai.input.messages", "llm.output_messages": "gen_ai.output.messages"}


class _Named(Struct):
    """An event, a scope or a resource."""

    name: str | None = None
    event_name: str | None = None
    attributes: dict[str, Any] | None = None


class _Span(Struct):
    trace_id: str | int
    span_id: str | int
    parent_id: str | int | dict[str, Any] | None = None
    name: str | None = None
    start_time: Any = None
    end_time: Any = None
    status: str | dict[str, Any] | None = None
    status_code: str | int | None = None
    status_message: str | None = None
    span_kind: str | int | None = None
    attributes: dict[str, Any] | None = None
    events: list[_Named] | None = None
    scope: _Named | None = None
    resource: _Named | None = None


def recognises(value: dict[str, Any]) -> bool:
    spans = _listed(value)
    # A record may name the span that it came from, or carry its spans as metadata.
    if not spans or not isinstance(spans[0], dict) or not value.keys().isdisjoint(_RECORD_FIELDS):
        return False
    fields = _renamed(spans[0])
    has_ids = fields.keys() >= {"trace_id", "span_id"} and "body" not in fields
    return has_ids and not fields.keys().isdisjoint(("attributes", "span_kind", "context"))


def read_json(value: dict[str, Any]) -> Iterator[Span]:
    for each in convert(_listed(value), list[dict[str, Any]], ("spans",)):
        span = read_one(each)
        span.attributes = _flattened(span.attributes)
        yield span


def read_one(value: dict[str, Any]) -> Span:
    """One span, with its attributes as they were written."""
    span = convert(_renamed(value), _Span)
    parent = first(span.parent_id, _NAMES["span_id"], None) if isinstance(span.parent_id, dict) else span.parent_id
    kind = {"openinference.span.kind": span.span_kind} if span.span_kind else {}
    return Span(
        _id(span.trace_id),
        _id(span.span_id),
        _id(parent),
        span.name or "",
        read_time(span.start_time, "start_time"),
        read_time(span.end_time, "end_time"),
        _error(span),
        kind | (span.attributes or {}),
        [SpanEvent(event.name or event.event_name or "", event.attributes or {}) for event in span.events or ()],
        (span.scope and span.scope.name) or "",
        (span.resource and span.resource.attributes) or {},
    )


def _listed(value: dict[str, Any]) -> list[Any]:
    """The spans in a value: those that it lists, the rows of a data frame written by column, or itself."""
    if isinstance(rows := value.get("context.span_id"), dict):
        columns = {name: column for name, column in value.items() if isinstance(column, dict)}
        return [{name: column.get(row) for name, column in columns.items()} for row in rows]
    spans = first(value, ("spans", "data"), None)
    return spans if isinstance(spans, list) else [value]


def _renamed(span: dict[str, Any]) -> dict[str, Any]:
    """A span's fields under the names of `_Span`. A data frame has a column for each attribute, and NaN for none."""
    context = span.get("context")
    given = span | context if isinstance(context, dict) else span
    fields: dict[str, Any] = {}
    columns: dict[str, Any] = {}
    for name, value in given.items():
        if value is None or value != value:
            continue
        if name.startswith(_COLUMN_PREFIX):
            columns[name.removeprefix(_COLUMN_PREFIX)] = value
        else:
            fields[_FIELDS.get(name, name)] = embedded_json(value) if name in ("attributes", "events") else value
    return fields | {"attributes": columns} if columns else fields


def _id(value: Any) -> str:
    return "" if value is None else as_text(value).removeprefix("0x")


def _error(span: _Span) -> str | None:
    status = span.status if isinstance(span.status, dict) else {"code": span.status}
    code = as_text(span.status_code or first(status, ("status_code", "code"), ""))
    if code != "2" and not code.upper().endswith("ERROR"):
        return None
    return span.status_message or as_text(first(status, ("description", "message"), ""))


def _flattened(attributes: dict[str, Any]) -> dict[str, Any]:
    """Attributes under their dotted names. Phoenix nests them, as in {"llm": {"model_name": ...}}."""
    flat: dict[str, Any] = {}
    waiting = list(attributes.items())
    while waiting:
        name, value = waiting.pop()
        if name in _MESSAGE_LISTS:
            value = embedded_json(value)
        is_list = isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)
        if not (is_list or isinstance(value, dict)) or not _is_nested(name):
            flat[name] = value
        elif is_list and name in _MESSAGE_LISTS and "role" in value[0]:
            flat[_MESSAGE_LISTS[name]] = value
        else:
            inner = enumerate(value) if is_list else value.items()
            waiting += ((f"{name}.{key}", each) for key, each in inner if each is not None)
    return flat


def _is_nested(name: str) -> bool:
    return name.partition(".")[0] in _NAMESPACES and name.rpartition(".")[2] not in _WHOLE_VALUES

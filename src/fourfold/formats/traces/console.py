"""What the console exporters of OpenTelemetry's Python SDK print."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from fourfold.formats.base import Item, Location, Notify
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE, json_value
from fourfold.formats.traces.span import Span, SpanEvent, Telemetry, log_record, nanoseconds
from fourfold.model.errors import InputError


class _Context(Struct):
    trace_id: str
    span_id: str


class _Status(Struct):
    status_code: str = "UNSET"
    description: str | None = None


class _Named(Struct):
    name: str = ""
    attributes: dict[str, Any] | None = None


class _Span(Struct):
    name: str
    context: _Context
    parent_id: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    status: _Status = field(default_factory=_Status)
    attributes: dict[str, Any] | None = None
    events: list[_Named] = []
    span_kind: str | None = None
    """Phoenix lists spans in the same form, but with their kind and status at the top."""
    status_code: str | None = None
    status_message: str | None = None
    resource: _Named = field(default_factory=_Named)


class _Log(_Context):
    body: Any = None
    attributes: dict[str, Any] | None = None
    event_name: str | None = None


def recognises(value: dict[str, Any]) -> bool:
    return value.keys() >= {"context", "parent_id", "start_time"} or _is_log(value) or "resource_metrics" in value


def _is_log(value: dict[str, Any]) -> bool:
    return value.keys() >= {"body", "severity_number", "span_id"}


def read_json(value: dict[str, Any]) -> Iterator[Telemetry]:
    if _is_log(value):
        log = convert(value, _Log)
        yield from log_record(_id(log.trace_id), _id(log.span_id), 0, log.event_name, log.attributes or {}, log.body)
    elif "context" in value:
        span = convert(value, _Span)
        status = _Status(span.status_code, span.status_message) if span.status_code else span.status
        kind = {"openinference.span.kind": span.span_kind} if span.span_kind else {}
        yield Span(
            _id(span.context.trace_id),
            _id(span.context.span_id),
            _id(span.parent_id or ""),
            span.name,
            nanoseconds(span.start_time),
            nanoseconds(span.end_time),
            status.description or "" if status.status_code == "ERROR" else None,
            kind | (span.attributes or {}),
            [SpanEvent(event.name, event.attributes or {}) for event in span.events],
            resource=span.resource.attributes or {},
        )


def _id(text: str) -> str:
    return text.removeprefix("0x")


def printed_items(lines: Iterable[bytes], file: str, notify: Notify) -> Iterator[Item]:
    """The exporters' indented objects, from among whatever else the program printed."""
    block, start = bytearray(), 0
    for number, line in enumerate(lines, 1):
        # An object opens wherever the program left the cursor, and its first field is one of these.
        if line.startswith((b'    "name": ', b'    "body": ')):
            if b'"trace_id"' in block:
                raise InputError("the span that starts here is cut off. Remove it.", f"{file}:{start}")
            block, start = bytearray(b"{" + line), number - 1
        elif block and line.startswith(b"}"):
            if b'"trace_id"' in block:
                try:
                    value = json_value(bytes(block + b"}"))
                except InputError as error:
                    raise error.at(f"{file}:{start}") from None
                if recognises(value):
                    yield value, Location(file, start)
            block.clear()
        elif block and line.startswith(b"    "):
            block += line
            if len(block) > MAX_BYTES:
                raise InputError(TOO_LARGE, f"{file}:{start}")
    if b'"trace_id"' in block:
        notify(f"{file}:{start}: the last span is cut off, as in a log that is still being written. The rest was read.")

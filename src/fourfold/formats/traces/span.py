"""What every encoding of a trace is decoded to."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from fourfold.formats.io.decoding import embedded_json


class SpanEvent(Struct, gc=False):
    name: str
    fields: dict[str, Any]


class Span(Struct, gc=False):
    """One span of a trace. Times are in nanoseconds, and 0 where they were not recorded."""

    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int
    end: int
    error: str | None
    """None unless the status is an error, which need not have a message."""
    attributes: dict[str, Any]
    events: list[SpanEvent]
    scope: str = ""
    """The instrumentation that wrote it."""
    resource: dict[str, Any] = {}


class LogRecord(Struct, gc=False):
    """An event that was exported apart from its span."""

    trace_id: str
    span_id: str
    end: int
    event: SpanEvent


Telemetry = Span | LogRecord


def log_record(
    trace_id: str, span_id: str, time: int, name: str | None, attributes: dict[str, Any], body: Any
) -> list[LogRecord]:
    """The GenAI event in a log record, as a list of one. It is empty for a program's ordinary log lines."""
    name = name or attributes.get("event.name")
    if not (isinstance(name, str) and name.startswith("gen_ai.") and trace_id and span_id):
        return []
    body = embedded_json(body)
    return [
        LogRecord(trace_id, span_id, time, SpanEvent(name, attributes | body if isinstance(body, dict) else attributes))
    ]


def nanoseconds(time: datetime | None) -> int:
    if time is None:
        return 0
    return round((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp() * 1e6) * 1000


def seconds_between(start: int, end: int) -> float | None:
    return (end - start) / 1e9 if 0 < start <= end < 1 << 64 else None

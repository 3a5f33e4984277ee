"""What every encoding of a trace is decoded to."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import embedded_json

_Count: Any = int | float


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
    related_ids: tuple[str, ...] = ()
    """Other spans that the export says the trace has. Without one of them, the trace is not whole."""
    hides_call: bool = False
    """It is a tool's run, but does not say which tool."""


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


def read_time(value: Any, field: str) -> int:
    """A time in nanoseconds, from ISO text or a count since 1970 whose size shows its unit. 0 for none."""
    if value is None:
        return 0
    if isinstance(value, str) and not value.isdecimal():
        return nanoseconds(convert(value, datetime, (field,)))
    count = convert(value, _Count, (field,))
    unit_ns = next((unit for unit in (10**9, 10**6, 10**3) if 10**18 <= count * unit < 10**19), 1)
    return int(count * unit_ns) if 0 < count < 1 << 64 else 0


def as_object(value: Any) -> dict[str, Any]:
    """A copy of the object that a value is or spells in JSON. Empty for anything else."""
    value = embedded_json(value)
    return dict(value) if isinstance(value, dict) else {}


def seconds_between(start: int, end: int) -> float | None:
    return (end - start) / 1e9 if 0 < start <= end < 1 << 64 else None

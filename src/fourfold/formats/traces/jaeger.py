"""Traces as Jaeger's UI downloads them and its query API returns them."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from fourfold.formats.fields import convert
from fourfold.formats.traces.span import Span, SpanEvent
from fourfold.model.text import as_text


class _Tag(Struct):
    key: str
    value: Any = None


class _Reference(Struct):
    span_id: str = field(name="spanID")
    trace_id: str | None = field(name="traceID", default=None)


class _Log(Struct):
    fields: list[_Tag] | None = None


class _Process(Struct):
    tags: list[_Tag] | None = None


class _Span(Struct, rename="camel"):
    """A span as Jaeger writes it. Times are in microseconds."""

    trace_id: str = field(name="traceID")
    span_id: str = field(name="spanID")
    process_id: str = field(name="processID", default="")
    operation_name: str = ""
    references: list[_Reference] | None = None
    start_time: int = 0
    duration: int = 0
    tags: list[_Tag] | None = None
    logs: list[_Log] | None = None


class _Trace(Struct):
    spans: list[_Span]
    processes: dict[str, _Process] | None = None


def recognises(value: dict[str, Any]) -> bool:
    traces = value.get("data")
    trace = traces[0] if isinstance(traces, list) and traces else value
    return isinstance(trace, dict) and trace.keys() >= {"traceID", "spans"}


def read_json(value: dict[str, Any]) -> Iterator[Span]:
    for index, listed in enumerate(convert(value.get("data", [value]), list[Any], ("data",))):
        trace = convert(listed, _Trace, ("data", index))
        resources = {name: _tags(process.tags) for name, process in (trace.processes or {}).items()}
        for span in trace.spans:
            tags = _tags(span.tags)
            failed = tags.get("otel.status_code") == "ERROR" or tags.get("error") in (True, "true")
            parents = (r.span_id for r in span.references or () if r.trace_id in (None, span.trace_id))
            logs = [_tags(log.fields) for log in span.logs or ()]
            yield Span(
                span.trace_id,
                span.span_id,
                next(parents, ""),
                span.operation_name,
                span.start_time * 1000,
                (span.start_time + span.duration) * 1000,
                as_text(tags.get("otel.status_description", "")) if failed else None,
                tags,
                [SpanEvent(as_text(fields.pop("event", "")), fields) for fields in logs],
                as_text(tags.get("otel.scope.name") or tags.get("otel.library.name", "")),
                resources.get(span.process_id, {}),
            )


def _tags(tags: list[_Tag] | None) -> dict[str, Any]:
    return {tag.key: tag.value for tag in tags or ()}

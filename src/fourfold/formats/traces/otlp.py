"""OTLP export requests for traces and for logs, in JSON and in protobuf."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import json_value
from fourfold.formats.traces.span import Span, SpanEvent, Telemetry, log_record
from fourfold.model.errors import InputError
from fourfold.model.language import tr


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None
    bool_value: bool | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None


class _Pair(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _Array(Struct, gc=False):
    values: list[_Value] = []


class _Pairs(Struct, gc=False):
    values: list[_Pair] = []


class _Named(Struct, gc=False):
    """An event, a scope or a resource."""

    name: str = ""
    attributes: list[_Pair] = []


class _Status(Struct, gc=False):
    code: int | str = 0
    message: str = ""


class _Span(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    attributes: list[_Pair] = []
    events: list[_Named] = []
    status: _Status | None = None


class _Log(Struct, rename="camel", gc=False):
    trace_id: str = ""
    span_id: str = ""
    time_unix_nano: int = 0
    observed_time_unix_nano: int = 0
    event_name: str = ""
    attributes: list[_Pair] = []
    body: _Value | None = None


class _Scope(Struct, rename="camel", gc=False):
    scope: _Named = field(default_factory=_Named)
    spans: list[_Span] = []
    log_records: list[_Log] = []


class _Resource(Struct, rename="camel", gc=False):
    resource: _Named = field(default_factory=_Named)
    scope_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


class _Request(Struct, rename="camel", gc=False):
    resource_spans: list[_Resource] = []
    resource_logs: list[_Resource] = []


def recognises(value: dict[str, Any]) -> bool:
    return not value.keys().isdisjoint(("resourceSpans", "resourceLogs", "resourceMetrics"))


def read_body(body: bytes, content_type: str) -> list[Telemetry]:
    """Decode the body of an OTLP/HTTP request, after any content encoding is undone."""
    return list(read_json(json_value(body)) if "json" in content_type else read_protobuf(body))


def read_json(value: Any) -> Iterator[Telemetry]:
    request = convert(value, _Request)
    for group in (*request.resource_spans, *request.resource_logs):
        resource = _pairs(group.resource.attributes)
        for scope in (*group.scope_spans, *group.scope_logs):
            for span in scope.spans:
                status = span.status
                yield Span(
                    span.trace_id,
                    span.span_id,
                    span.parent_span_id or "",
                    span.name or "",
                    span.start_time_unix_nano,
                    span.end_time_unix_nano,
                    status.message if status and status.code in (2, "2", "STATUS_CODE_ERROR") else None,
                    _pairs(span.attributes),
                    [SpanEvent(event.name, _pairs(event.attributes)) for event in span.events],
                    scope.scope.name,
                    resource,
                )
            for log in scope.log_records:
                time = log.time_unix_nano or log.observed_time_unix_nano
                yield from log_record(
                    log.trace_id, log.span_id, time, log.event_name, _pairs(log.attributes), _plain(log.body)
                )


def _pairs(pairs: list[_Pair]) -> dict[str, Any]:
    return {pair.key: _plain(pair.value) for pair in pairs}


def _plain(value: _Value | None) -> Any:
    if value is None:
        return None
    if value.string_value is not None:
        return value.string_value
    if value.array_value is not None:
        return [_plain(element) for element in value.array_value.values]
    if value.kvlist_value is not None:
        return _pairs(value.kvlist_value.values)
    if value.int_value is not None:
        return value.int_value
    return value.bool_value if value.double_value is None else value.double_value


def read_protobuf(body: bytes) -> Iterator[Telemetry]:
    """Decode a protobuf request of spans or of log records.

    Nothing in a body says whether it holds spans or log records, but only a span opens with a trace id.
    """
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        groups = TracesData.FromString(body).resource_spans
        if all(span.trace_id for group in groups for scope in group.scope_spans for span in scope.spans):
            return _protobuf_spans(groups)
    except DecodeError:
        pass
    try:
        return _protobuf_logs(LogsData.FromString(body).resource_logs)
    except DecodeError:
        raise InputError(tr("this is not a whole OTLP protobuf request of traces or logs. Export it again.")) from None


def _protobuf_spans(groups: Any) -> Iterator[Span]:
    for group in groups:
        resource = _protobuf_pairs(group.resource.attributes)
        for scope in group.scope_spans:
            for span in scope.spans:
                yield Span(
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    span.parent_span_id.hex(),
                    span.name,
                    span.start_time_unix_nano,
                    span.end_time_unix_nano,
                    span.status.message if span.status.code == 2 else None,
                    _protobuf_pairs(span.attributes),
                    [SpanEvent(event.name, _protobuf_pairs(event.attributes)) for event in span.events],
                    scope.scope.name,
                    resource,
                )


def _protobuf_logs(groups: Any) -> Iterator[Telemetry]:
    for log in (log for group in groups for scope in group.scope_logs for log in scope.log_records):
        time = log.time_unix_nano or log.observed_time_unix_nano
        attributes, body = _protobuf_pairs(log.attributes), _protobuf_plain(log.body)
        yield from log_record(log.trace_id.hex(), log.span_id.hex(), time, log.event_name, attributes, body)


def _protobuf_pairs(pairs: Any) -> dict[str, Any]:
    return {pair.key: _protobuf_plain(pair.value) for pair in pairs}


def _protobuf_plain(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_protobuf_plain(element) for element in value.array_value.values]
    if kind == "kvlist_value":
        return _protobuf_pairs(value.kvlist_value.values)
    return None if kind in (None, "bytes_value") else getattr(value, kind)

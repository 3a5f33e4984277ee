"""Files of traces, in whichever encoding, as one stream of spans."""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from fourfold.formats.base import ClaimedFiles, FileReader, Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE
from fourfold.formats.io.json_files import stream_items
from fourfold.formats.io.streams import Input, Stream
from fourfold.formats.traces import console, jaeger, langfuse, langsmith, mlflow, otlp, span_lists
from fourfold.formats.traces.assembly import read_trials
from fourfold.formats.traces.span import Telemetry
from fourfold.model.errors import InputError
from fourfold.model.language import phrase, tr
from fourfold.model.patterns import quote

_ENCODINGS = (otlp, jaeger, langfuse, mlflow, langsmith, console, span_lists)
_PRINTED = re.compile(
    rb'\{\r?\n    "(?:name": [^\n]*\n    "context": \{\s+"trace_id|body": .*?\n    "severity_number)"', re.S
)
_TRACE_FIELDS = re.compile(
    rb'"(?:resource(?:Spans|Logs|Metrics)|traceID|parentObservationId|parent_observation_id)"\s*:'
    rb'|"context":\s*\{\s*"trace_id"\s*:\s*"0x'
)
_LIST_FIELDS = re.compile(rb'(?:span_id|"spanId|"run_type)"\s*:')
"""A program's ordinary log lines have these too, so they are no reason to read a folder's .log file."""
_OPENS_WITH_SPANS = re.compile(rb'\W*(?:resourceSpans|resourceLogs|data\W+traceID)"')


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and any(encoding.recognises(first) for encoding in _ENCODINGS)


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    stream = iter(items)
    first = next(stream)
    return read_trials(_decoded(chain([first], stream)), first[1].file, notify)


def _is_protobuf(stream: Stream) -> bool:
    """Whether this is OTLP protobuf.

    A request opens with its field 1, perhaps after four bytes of length. No text has the tag of a field 2.
    """
    head = stream.head
    opens_with_length = head[:1] < b"\x10" and head[4:5] == b"\n"
    return (head[:1] == b"\n" or opens_with_length) and b"\x12" in head[:256]


def _is_printed(stream: Stream) -> bool:
    """Whether this is a program's output with a console exporter's spans in it."""
    opening = stream.opening
    return b'"trace_id": "0x' in opening and _PRINTED.search(opening) is not None


def _mentions_spans(stream: Stream) -> bool:
    return _is_protobuf(stream) or _is_printed(stream) or _TRACE_FIELDS.search(stream.opening) is not None


def _holds_spans(source: Input, stream: Stream) -> bool:
    """Whether a file is one of traces. The names of a trace's fields could also be in what a record's tool returned."""
    if not (_mentions_spans(stream) or _LIST_FIELDS.search(stream.opening)):
        return False
    if _is_protobuf(stream) or _is_printed(stream) or _OPENS_WITH_SPANS.match(stream.opening):
        return True
    if not source.is_file:
        return False  # It is recognised by its first item instead, and read on its own.
    first = next(stream_items(stream, lambda _: None), None)
    return first is not None and recognises(first[0])


def _holds_log_records(source: Input) -> bool:
    with source.open() as stream:
        return b'"resourceLogs"' in stream.opening[:100] or (_is_protobuf(stream) and "logs" in Path(source.name).name)


def _read_files(files: ClaimedFiles, notify: Notify) -> Iterator[Found]:
    """Read all the files as one, because a trace's spans and log records may lie in several.

    Log records are read in step with the spans, so that neither waits in memory for the other.
    """
    spans: list[Iterator[tuple[Telemetry, Location]]] = []
    logs: list[Iterator[tuple[Telemetry, Location]]] = []
    for source in files.inputs:
        (logs if _holds_log_records(source) else spans).append(_telemetry(source, notify))
    by_end_time = heapq.merge(chain(*spans), chain(*logs), key=lambda found: found[0].end)
    return read_trials(by_end_time, files.name, notify)


def _telemetry(source: Input, notify: Notify) -> Iterator[tuple[Telemetry, Location]]:
    with source.open() as stream:
        if _is_protobuf(stream):
            place = Location(source.name)
            for body in _bodies(stream):
                yield from ((item, place) for item in otlp.read_protobuf(body))
        elif _is_printed(stream):
            yield from _decoded(console.printed_items(stream.utf8_lines(), source.name, notify))
        else:
            yield from _decoded(stream_items(stream, notify))


def _bodies(stream: Stream) -> Iterator[bytes]:
    """Cut a protobuf file into pieces that can be decoded one at a time.

    The Collector's file exporter writes each request after its length. Requests that simply follow one another are one
    message, whose one repeated field is read an element at a time.
    """
    is_framed = not stream.head.startswith(b"\n")
    while prefix := stream.read(4 if is_framed else 2):
        if is_framed:
            prefix, size = b"", int.from_bytes(prefix)
        else:
            while prefix[-1] & 0x80 and len(prefix) < 7 and (more := stream.read(1)):
                prefix += more
            size = sum((byte & 0x7F) << (7 * index) for index, byte in enumerate(prefix[1:]))
        if size > MAX_BYTES:
            raise InputError(TOO_LARGE)
        yield prefix + stream.read(size)


def _decoded(items: Iterable[Item]) -> Iterator[tuple[Telemetry, Location]]:
    for value, place in items:
        try:
            for each in value if isinstance(value, list) else [value]:
                encoding = next((e for e in _ENCODINGS if isinstance(each, dict) and e.recognises(each)), None)
                if encoding:
                    yield from ((item, place) for item in encoding.read_json(each))
                elif each != {} and not (isinstance(each, dict) and each.get("observations") == []):
                    raise InputError(
                        tr("expected spans, as in the rest of the file, but found {value}.", value=quote(each, 40))
                    )
        except InputError as error:
            raise error.at(str(place)) from None


FORMAT = LogFormat(
    phrase(
        "OpenTelemetry traces (OTLP, Jaeger, console output, lists of spans) and exports of Phoenix, Langfuse, MLflow "
        "and LangSmith"
    ),
    items=ItemReader(recognises, read, items_stand_alone=False),
    files=FileReader(_holds_spans, _read_files, files_stand_alone=False, may_be_in=_mentions_spans),
)

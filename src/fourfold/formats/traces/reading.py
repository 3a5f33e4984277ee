"""Files of traces, in whichever encoding, as one stream of spans."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from fourfold.formats.base import Found, Item, Location, Notify
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE
from fourfold.formats.io.json_files import stream_items
from fourfold.formats.io.streams import Input, Stream
from fourfold.formats.traces import console, jaeger, langfuse, otlp
from fourfold.formats.traces.assembly import read_trials
from fourfold.formats.traces.span import Telemetry
from fourfold.model.errors import InputError
from fourfold.model.patterns import quote

NAME = "OpenTelemetry traces (OTLP, Jaeger, console output) and Langfuse exports"
ITEMS_STAND_ALONE = False

_ENCODINGS = (otlp, jaeger, langfuse, console)


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and any(encoding.recognises(first) for encoding in _ENCODINGS)


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    stream = iter(items)
    first = next(stream)
    return read_trials(_decoded(chain([first], stream)), first[1].file, notify)


def read_inputs(spans: Sequence[Input], logs: Sequence[Input], name: str, notify: Notify) -> Iterator[Found]:
    """Log records are read in step with the spans, so that neither waits in memory for the other."""
    streams = (chain.from_iterable(_telemetry(each, notify) for each in inputs) for inputs in (spans, logs))
    return read_trials(heapq.merge(*streams, key=lambda found: found[0].end), name, notify)


def _telemetry(source: Input, notify: Notify) -> Iterator[tuple[Telemetry, Location]]:
    with source.open() as stream:
        if stream.is_protobuf:
            place = Location(source.name)
            for body in _bodies(stream):
                yield from ((item, place) for item in otlp.read_protobuf(body))
        elif stream.is_printed:
            yield from _decoded(console.printed_items(stream.utf8_lines(), source.name, notify))
        else:
            yield from _decoded(stream_items(stream, notify))


def _bodies(stream: Stream) -> Iterator[bytes]:
    """The Collector's file exporter writes each request after its length. Requests that simply follow one another
    are one message, whose one repeated field is read an element at a time."""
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
                    raise InputError(f"expected spans, as in the rest of the file, but found {quote(each, 40)}.")
        except InputError as error:
            raise error.at(str(place)) from None

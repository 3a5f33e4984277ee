"""What the console exporters of OpenTelemetry's Python SDK print. `span_lists` reads the spans among it."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Item, Location, Notify
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE, json_value
from fourfold.formats.traces import span_lists
from fourfold.formats.traces.span import Telemetry, log_record
from fourfold.model.errors import InputError
from fourfold.model.language import tr


class _Log(Struct):
    trace_id: str
    span_id: str
    body: Any = None
    attributes: dict[str, Any] | None = None
    event_name: str | None = None


def recognises(value: dict[str, Any]) -> bool:
    return _is_log(value) or "resource_metrics" in value


def _is_log(value: dict[str, Any]) -> bool:
    return value.keys() >= {"body", "severity_number", "span_id"}


def read_json(value: dict[str, Any]) -> Iterator[Telemetry]:
    if _is_log(value):
        log = convert(value, _Log)
        yield from log_record(_id(log.trace_id), _id(log.span_id), 0, log.event_name, log.attributes or {}, log.body)


def _id(text: str) -> str:
    return text.removeprefix("0x")


def printed_items(lines: Iterable[bytes], file: str, notify: Notify) -> Iterator[Item]:
    """The exporters' indented objects, from among whatever else the program printed."""
    block, start = bytearray(), 0
    for number, line in enumerate(lines, 1):
        # An object opens wherever the program left the cursor, and its first field is one of these.
        if line.startswith((b'    "name": ', b'    "body": ')):
            if b'"trace_id"' in block:
                raise InputError(tr("the span that starts here is cut off. Remove it."), f"{file}:{start}")
            block, start = bytearray(b"{" + line), number - 1
        elif block and line.startswith(b"}"):
            if b'"trace_id"' in block:
                try:
                    value = json_value(bytes(block + b"}"))
                except InputError as error:
                    raise error.at(f"{file}:{start}") from None
                if recognises(value) or span_lists.recognises(value):
                    yield value, Location(file, start)
            block.clear()
        elif block and line.startswith(b"    "):
            block += line
            if len(block) > MAX_BYTES:
                raise InputError(TOO_LARGE, f"{file}:{start}")
    if b'"trace_id"' in block:
        notify(
            tr(
                "{file}:{start}: the last span is cut off, as in a log that is still being written. The rest was read.",
                file=file,
                start=start,
            )
        )

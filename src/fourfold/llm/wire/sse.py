"""Server-sent events, which all the APIs stream in."""

import re
from typing import Any

import msgspec

Json = dict[str, Any]
"""A JSON object: the body of a request or a reply, or the data of an event."""

DONE: Json = {"data": "[DONE]"}
"""What Chat Completions ends a stream with. It is the one event that is not JSON."""
_BLANK_LINE = re.compile(rb"\r\n\r\n|\n\n|\r\r")


class Splitter:
    """Cuts a stream into its events, wherever the network cut it."""

    def __init__(self) -> None:
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """Take the next bytes, and return the events that they complete."""
        searched = max(0, len(self._rest) - 3)
        self._rest += chunk
        ends = [found.end() for found in _BLANK_LINE.finditer(self._rest, searched)]
        blocks = [bytes(self._rest[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        del self._rest[: ends[-1] if ends else 0]
        return blocks

    def rest(self) -> list[bytes]:
        return [bytes(self._rest)] if self._rest else []


def is_stream(body: bytes) -> bool:
    """Whether a body begins as a stream of events does."""
    return body.lstrip().startswith((b"data:", b"event:", b":"))


def parse(block: bytes) -> dict[str, Any]:
    """The JSON object in an event. It is empty for a comment, and for any other data."""
    data = b"\n".join(line[5:] for line in block.splitlines() if line.startswith(b"data:")).strip()
    if data == b"[DONE]":
        return DONE
    try:
        return msgspec.json.decode(data, type=dict[str, Any])
    except (ValueError, RecursionError):
        return {}


def write(events: list[dict[str, Any]]) -> bytes:
    """Encode events as a stream."""
    return b"".join(
        (f"event: {event['type']}\n".encode() if "type" in event else b"")
        + b"data: %b\n\n" % (b"[DONE]" if event is DONE else msgspec.json.encode(event))
        for event in events
    )

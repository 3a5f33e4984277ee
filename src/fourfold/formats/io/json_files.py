"""A JSON or JSONL file as a stream of items."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from fourfold.formats.base import Item, Location, Notify
from fourfold.formats.io.decoding import BrokenJson, json_value, json_values, to_text
from fourfold.formats.io.streams import Stream
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_DECODED_AT_ONCE_BYTES = 1 << 20
"""A longer list is decoded an element at a time, because values take several times the memory of their text."""


def stream_items(stream: Stream, notify: Notify) -> Iterator[Item]:
    """The items of a stream, read a line at a time where that is possible."""
    lines = stream.lines()
    by_line, opening = opens_with_json_line(lines)
    if by_line:
        return line_items(chain(opening, lines), stream.name, notify)
    return json_items(stream.rest(b"".join(opening)), stream.name, notify)


def opens_with_json_line(lines: Iterator[bytes]) -> tuple[bool, list[bytes]]:
    """Whether a text can be read line by line, and the lines that were read to find out."""
    opening, first = [], None
    for line in lines:
        opening.append(line)
        if not line.isspace():
            if first is not None:
                return _is_json_line(first), opening
            first = line
    return False, opening


def _is_json_line(line: bytes) -> bool:
    try:
        return b"\0" not in line and isinstance(json_value(line), dict | list)
    except InputError:
        return False


def line_items(lines: Iterable[bytes], file: str, notify: Notify, skipped: int = 0) -> Iterator[Item]:
    """An item for each line. `skipped` counts the file's bytes before the first of the lines."""
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = Location(file, number, None, skipped)
        try:
            value = json_value(line)
        except InputError as error:
            if line.endswith(b"\n"):
                raise error.at(str(place)) from None
            notify(_cut_off(place))
        else:
            yield value, place


def list_elements(data: Any) -> list[msgspec.Raw] | None:
    """The undecoded elements of a document that is one well-formed list, so that they can be decoded one by one."""
    try:
        return msgspec.json.decode(data, type=list[msgspec.Raw])
    except (ValueError, RecursionError):
        return None


def element_items(elements: list[msgspec.Raw], file: str, first: int = 1) -> Iterator[Item]:
    for number, element in enumerate(elements, first):
        place = Location(file, None, number)
        try:
            yield json_value(element), place
        except InputError as error:
            raise error.at(str(place)) from None


def json_items(data: bytes, file: str, notify: Notify | None) -> Iterator[Item]:
    """The items of any JSON text that is held in memory. Without `notify`, a cut-off last line is an error."""
    elements = list_elements(data) if len(data) > _DECODED_AT_ONCE_BYTES else None
    if elements and not data.isascii():
        # The encoding is told from the whole text, since a short element may fit several.
        elements = list_elements(to_text(data).encode())
    if elements:
        yield from element_items(elements, file)
        return
    try:
        values = [(msgspec.json.decode(data), 1)]
    except (ValueError, RecursionError):
        values = _values(data, file, notify)
    if len(values) != 1:
        yield from ((value, Location(file, line)) for value, line in values)
    elif isinstance(values[0][0], list):
        yield from ((value, Location(file, None, number)) for number, value in enumerate(values[0][0], 1))
    else:
        yield values[0][0], Location(file)


def _values(data: bytes, file: str, notify: Notify | None) -> list[tuple[Any, int]]:
    values: list[tuple[Any, int]] = []
    try:
        text = to_text(data)
        values.extend(json_values(text))
    except BrokenJson as error:
        if not (notify and values and error.line == text.count("\n") + 1):
            raise error.at(f"{file}:{error.line}") from None
        notify(_cut_off(Location(file, error.line)))
    except InputError as error:
        raise error.at(file) from None
    return values


def _cut_off(place: Location) -> str:
    return tr(
        "{place}: the last line is cut off, as in a log that is still being written. The rest was read.", place=place
    )

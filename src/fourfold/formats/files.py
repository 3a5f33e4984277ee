"""From paths to the trials in them, in parts that can be read side by side."""

import io
import json
import mmap
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.formats.base import Format, Found, Item, Notify, NoTrials
from fourfold.formats.io.decoding import MAX_BYTES, TOO_DEEP, TOO_LARGE
from fourfold.formats.io.entries import TABLE_SUFFIXES
from fourfold.formats.io.folders import log_files, suffix
from fourfold.formats.io.json_files import (
    element_items,
    json_items,
    line_items,
    list_elements,
    opens_with_json_line,
    stream_items,
)
from fourfold.formats.io.streams import Input, Stream
from fourfold.formats.recognition import format_of, recognise, unrecognised
from fourfold.model.errors import InputError
from fourfold.model.patterns import quote

PART_BYTES = 2 << 20
_OPENS_WITH_SPANS = re.compile(rb'\W*(?:resourceSpans|resourceLogs|data\W+traceID)"')

Reader = Callable[[Notify], Iterator[Found]]
Items = Callable[[Notify], Iterable[Item]]


class Part(Struct, frozen=True):
    """Some trials that can be read without the others."""

    read: Reader
    size: int
    """In bytes, for progress."""
    independent: bool = True
    """Whether another process can read it."""


def file_parts(source: str | Sequence[str], columns: Mapping[str, str]) -> list[Part]:
    """The parts of files, of the files in folders, and of standard input ("-").

    All their traces are one part, because a trace's spans and log records may lie in several files.
    """
    names = [source] if isinstance(source, str) else list(source)
    parts: list[Part] = []
    traces: tuple[list[Input], list[Input]] = ([], [])
    traces_were_named = False
    for name in names:
        in_folder = name != "-" and Path(name).is_dir()
        for each in map(Input, log_files(Path(name)) if in_folder else [name]):
            with each.open() as stream:
                is_trace = _holds_spans(each, stream)
                is_logs = b'"resourceLogs"' in stream.opening[:100] or (
                    stream.is_protobuf and "logs" in Path(each.name).name
                )
            if is_trace:
                traces[is_logs].append(each)
                traces_were_named |= not in_folder
            else:
                parts += _parts(each, columns, in_folder)
    if any(traces):
        from fourfold.formats.traces.reading import read_inputs

        inputs = [*traces[0], *traces[1]]
        read: Reader = partial(read_inputs, *traces, ", ".join(Input(name).name for name in names[:3]))
        size = sum(map(_size, inputs))
        read = _if_any(read, inputs[0].name) if parts and not traces_were_named else read
        parts.append(Part(read, size, all(each.is_file for each in inputs)))
    return parts


def value_part(values: list[Any], name: str) -> Part:
    """Values that a program holds, read as if they were a file's list."""
    try:
        data = json.dumps(values, default=_to_json).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"these are not JSON values ({error}).", name) from None
    return Part(partial(_read, partial(json_items, data, name), name, None), len(data))


def _to_json(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else msgspec.to_builtins(value)


def _holds_spans(source: Input, stream: Stream) -> bool:
    """The names of a trace's fields could also be in what a record's tool returned."""
    if stream.is_zip or not stream.mentions_spans:
        return False
    if stream.is_protobuf or stream.is_printed or _OPENS_WITH_SPANS.match(stream.opening):
        return True
    if not source.is_file:
        return False  # It is recognised by its first item instead, and read on its own.
    from fourfold.formats.traces import reading

    first = next(stream_items(stream, lambda _: None), None)
    return first is not None and format_of(first[0]) is reading


def _size(source: Input) -> int:
    return source.path.stat().st_size if source.path and source.is_file else 0


def _parts(source: Input, columns: Mapping[str, str], in_folder: bool) -> list[Part]:
    size = _size(source)
    try:
        if size > 2 * PART_BYTES and suffix(source.name) not in TABLE_SUFFIXES and (parts := _split(source, size)):
            return parts
    except NoTrials:
        pass  # Reading it as one part says so, or passes it over.
    read: Reader = partial(_read_input, source, columns)
    return [Part(_if_any(read, source.name) if in_folder else read, size, source.is_file)]


def _if_any(read: Reader, name: str) -> Reader:
    def read_if_any(notify: Notify) -> Iterator[Found]:
        try:
            yield from read(notify)
        except NoTrials as error:
            notify(f"{name} was passed over: {error.problem.partition('. ')[0].rstrip('.')}.")

    return read_if_any


def _split(source: Input, size: int) -> list[Part] | None:
    """Cut a large file between its lines, or between the elements of its list."""
    name = source.name
    with source.open() as stream:
        if stream.is_packed or stream.is_zip:
            return None
        with Path(name).open("rb") as file:
            pieces = _element_pieces(file, name, size) if stream.head.lstrip().startswith(b"[") else []
            if not pieces and opens_with_json_line(stream.lines())[0]:
                pieces = _line_pieces(file, name, size)
        if not pieces:
            return None
        form = recognise(next(iter(pieces[0][0](lambda _: None)), None), name)
    if form.ITEMS_STAND_ALONE:
        return [Part(partial(_read, items, name, form), length) for items, length in pieces]
    return [Part(partial(_read, lambda notify: chain.from_iterable(p[0](notify) for p in pieces), name, form), size)]


def _line_pieces(file: io.BufferedReader, name: str, size: int) -> list[tuple[Items, int]]:
    pieces: list[tuple[Items, int]] = []
    start = 0
    while start < size:
        file.seek(min(start + PART_BYTES, size))
        end = file.tell() + len(file.readline(MAX_BYTES))
        if end - start > MAX_BYTES:
            raise InputError(TOO_LARGE)
        pieces.append((partial(_range_items, name, start, end), end - start))
        start = end
    return pieces


def _element_pieces(file: io.BufferedReader, name: str, size: int) -> list[tuple[Items, int]]:
    elements = list_elements(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) or []
    if any(len(element) > MAX_BYTES for element in elements):
        raise InputError(TOO_LARGE)
    count = max(1, len(elements) * PART_BYTES // size)
    groups = ((elements[first : first + count], first + 1) for first in range(0, len(elements), count))
    return [(partial(lambda e, n, _: element_items(e, name, n), *group), sum(map(len, group[0]))) for group in groups]


def _range_items(name: str, start: int, end: int, notify: Notify) -> Iterator[Item]:
    with Path(name).open("rb") as file:
        file.seek(start)
        return line_items(io.BytesIO(file.read(end - start)), name, notify, start)


def _read_input(source: Input, columns: Mapping[str, str], notify: Notify) -> Iterator[Found]:
    name = source.name
    with source.open() as stream:
        if suffix(name) in TABLE_SUFFIXES:
            from fourfold.formats.tables import table_items

            yield from _read(partial(table_items, stream.rest(), name, columns), name, None, notify)
        elif stream.is_zip:
            from fourfold.formats.logs.inspect_log import read_archive

            is_on_disk = source.is_file and not stream.is_packed
            yield from read_archive(name if is_on_disk else io.BytesIO(stream.rest()), name, notify)
        elif (opening := stream.opening.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")) and opening[:1] not in b"{[":
            text = opening[:200].decode(errors="replace").partition("\n")[0]
            is_text = "".join(text.split()).isprintable() and "\ufffd" not in text[:40]
            found = f"text that opens with {quote(text, 40)}" if is_text else "binary data"
            raise unrecognised(f"{found}, which is not JSON", name)
        else:
            yield from _read(partial(stream_items, stream), name, None, notify)


def _read(items: Items, name: str, form: Format | None, notify: Notify) -> Iterator[Found]:
    try:
        stream = iter(items(notify))
        if form is None:
            first = next(stream, None)
            form = recognise(first, name)
            stream = chain([first] if first else [], stream)
        yield from form.read(stream, notify)
    except RecursionError:
        raise InputError(TOO_DEEP, name) from None

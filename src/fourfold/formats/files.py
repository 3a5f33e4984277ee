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

from fourfold.formats.base import (
    UNREAD_CALLS,
    ClaimedFiles,
    FileReader,
    Found,
    Item,
    ItemReader,
    Notify,
    NoTrials,
    UnknownFormat,
)
from fourfold.formats.folders import log_files
from fourfold.formats.io.decoding import MAX_BYTES, TOO_DEEP, TOO_LARGE
from fourfold.formats.io.json_files import (
    element_items,
    json_items,
    line_items,
    list_elements,
    opens_with_json_line,
    stream_items,
)
from fourfold.formats.io.streams import Input
from fourfold.formats.registry import file_reader, item_reader, unrecognised
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote

PART_BYTES = 2 << 20
_BOM_AND_SPACE = b"\xef\xbb\xbf\xff\xfe \t\r\n"

_ReadTrials = Callable[[Notify], Iterator[Found]]
_ReadItems = Callable[[Notify], Iterable[Item]]


class Part(Struct, frozen=True):
    """Some trials that can be read without the others."""

    read: _ReadTrials
    size: int
    """In bytes, for progress."""
    independent: bool = True
    """Whether another process can read it."""


class _Piece(Struct, frozen=True):
    """Some of the lines, or some of the list's elements, of a large JSON file."""

    items: _ReadItems
    size: int


def file_parts(source: str | Sequence[str], columns: Mapping[str, str]) -> list[Part]:
    """The parts of files, of the files in folders, and of standard input ("-").

    The files of a format that must read them together are one part, which comes after the others.
    """
    names = [source] if isinstance(source, str) else list(source)
    parts: list[Part] = []
    together: dict[FileReader, list[Input]] = {}
    named_by_user: set[FileReader] = set()
    for name in names:
        in_folder = name != "-" and Path(name).is_dir()
        for each in map(Input, log_files(Path(name)) if in_folder else [name]):
            reader = file_reader(each)
            if reader is None:
                parts += _json_parts(each, in_folder)
            elif reader.files_stand_alone:
                parts.append(_claimed_part(reader, ClaimedFiles([each], each.name, columns), optional=in_folder))
            else:
                together.setdefault(reader, []).append(each)
                if not in_folder:
                    named_by_user.add(reader)
    has_other_parts = bool(parts) or len(together) > 1
    for reader, inputs in together.items():
        files = ClaimedFiles(inputs, ", ".join(Input(name).name for name in names[:3]), columns)
        parts.append(_claimed_part(reader, files, optional=has_other_parts and reader not in named_by_user))
    return parts


def value_part(values: list[Any], name: str) -> Part:
    """Values that a program holds, read as if they were a file's list."""
    try:
        data = json.dumps(values, default=_to_json).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(tr("these are not JSON values ({error}).", error=error), name) from None
    return Part(partial(_read, partial(json_items, data, name), name, None), len(data))


def bytes_part(data: bytes, name: str) -> Part:
    """Bytes that a program holds, read as if they were a file's content."""
    source = Input.of_bytes(data, name)
    if reader := file_reader(source):
        return _claimed_part(reader, ClaimedFiles([source], name, {}), optional=False)
    return Part(partial(_read_json_file, source), len(data), independent=False)


def _to_json(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else msgspec.to_builtins(value)


def _size(source: Input) -> int:
    return source.path.stat().st_size if source.path and source.is_file else 0


def _claimed_part(reader: FileReader, files: ClaimedFiles, optional: bool) -> Part:
    """The part for files that a format reads itself. An optional one is passed over if it holds no trials."""
    read: _ReadTrials = partial(_read_claimed, reader, files)
    if optional:
        read = _if_any(read, files.inputs[0].name)
    return Part(read, sum(map(_size, files.inputs)), independent=all(each.is_file for each in files.inputs))


def _read_claimed(reader: FileReader, files: ClaimedFiles, notify: Notify) -> Iterator[Found]:
    try:
        yield from _noting_unread(reader.read(files, notify), notify)
    except UnknownFormat as error:
        raise unrecognised(error.problem, files.name) from None


def _noting_unread(found: Iterator[Found], notify: Notify) -> Iterator[Found]:
    """Pass trials on, with a notice for those whose calls could not be read."""
    for trial, place in found:
        if UNREAD_CALLS in trial.metadata and "calls" in trial.unseen:
            notify(
                tr(
                    "{file}: {field} seems to hold tool calls that Fourfold cannot read, so the calls of such trials "
                    "are unknown. Log them as `tool_calls`.",
                    file=place.file,
                    field=trial.metadata[UNREAD_CALLS],
                )
            )
        yield trial, place


def _json_parts(source: Input, optional: bool) -> list[Part]:
    """The parts of a JSON or JSONL file: several if it is large, else one."""
    size = _size(source)
    try:
        if size > 2 * PART_BYTES and (parts := _split(source, size)):
            return parts
    except NoTrials:
        pass  # Reading it as one part says so, or passes it over.
    read: _ReadTrials = partial(_read_json_file, source)
    return [Part(_if_any(read, source.name) if optional else read, size, independent=source.is_file)]


def _if_any(read: _ReadTrials, name: str) -> _ReadTrials:
    """Wrap a reader, so that a file without trials gives a notice and no error."""

    def read_if_any(notify: Notify) -> Iterator[Found]:
        try:
            yield from read(notify)
        except NoTrials as error:
            notify(
                tr(
                    "{name} was passed over: {problem}.",
                    name=name,
                    problem=re.split(r"\. |。", error.problem)[0].rstrip("."),
                )
            )

    return read_if_any


def _split(source: Input, size: int) -> list[Part] | None:
    """Cut a large file between its lines, or between the elements of its list."""
    name = source.name
    with source.open() as stream:
        if stream.is_packed:
            return None
        with Path(name).open("rb") as file:
            pieces = _element_pieces(file, name, size) if stream.head.lstrip().startswith(b"[") else []
            if not pieces and opens_with_json_line(stream.lines())[0]:
                pieces = _line_pieces(file, name, size)
        if not pieces:
            return None
        first = next(iter(pieces[0].items(lambda _: None)), None)
        reader = item_reader(first, name)
    if reader.items_stand_alone:
        return [Part(partial(_read, piece.items, name, reader), piece.size) for piece in pieces]

    def all_items(notify: Notify) -> Iterator[Item]:
        return chain.from_iterable(piece.items(notify) for piece in pieces)

    return [Part(partial(_read, all_items, name, reader), size)]


def _line_pieces(file: io.BufferedReader, name: str, size: int) -> list[_Piece]:
    pieces: list[_Piece] = []
    start = 0
    while start < size:
        file.seek(min(start + PART_BYTES, size))
        end = file.tell() + len(file.readline(MAX_BYTES))
        if end - start > MAX_BYTES:
            raise InputError(TOO_LARGE)
        pieces.append(_Piece(partial(_range_items, name, start, end), end - start))
        start = end
    return pieces


def _element_pieces(file: io.BufferedReader, name: str, size: int) -> list[_Piece]:
    elements = list_elements(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) or []
    if any(len(element) > MAX_BYTES for element in elements):
        raise InputError(TOO_LARGE)
    count = max(1, len(elements) * PART_BYTES // size)
    pieces = []
    for start in range(0, len(elements), count):
        group = elements[start : start + count]
        pieces.append(_Piece(partial(_group_items, group, name, start + 1), sum(map(len, group))))
    return pieces


def _group_items(elements: list[msgspec.Raw], name: str, first: int, notify: Notify) -> Iterator[Item]:
    return element_items(elements, name, first)


def _range_items(name: str, start: int, end: int, notify: Notify) -> Iterator[Item]:
    with Path(name).open("rb") as file:
        file.seek(start)
        return line_items(io.BytesIO(file.read(end - start)), name, notify, start)


def _read_json_file(source: Input, notify: Notify) -> Iterator[Found]:
    with source.open() as stream:
        opening = stream.opening.lstrip(_BOM_AND_SPACE)
        if opening and opening[:1] not in b"{[":
            raise unrecognised(tr("{opening}, which is not JSON", opening=_describe_opening(opening)), source.name)
        yield from _read(partial(stream_items, stream), source.name, None, notify)


def _describe_opening(opening: bytes) -> str:
    text = opening[:200].decode(errors="replace").partition("\n")[0]
    is_text = "".join(text.split()).isprintable() and "\ufffd" not in text[:40]
    return tr("text that opens with {text}", text=quote(text, 40)) if is_text else tr("binary data")


def _read(items: _ReadItems, name: str, reader: ItemReader | None, notify: Notify) -> Iterator[Found]:
    """Read trials from JSON items. Without a reader, the first item says which format they are in."""
    try:
        stream = iter(items(notify))
        if reader is None:
            first = next(stream, None)
            reader = item_reader(first, name)
            stream = chain([first] if first else [], stream)
        yield from _noting_unread(reader.read(stream, notify), notify)
    except RecursionError:
        raise InputError(TOO_DEEP, name) from None

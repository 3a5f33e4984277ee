"""JSON that people write by hand: where its parts stand, and keys that are given twice."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fourfold.formats.fields import FieldPath
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_BETWEEN = re.compile(r"[\s,:]*")
_skip = json.JSONDecoder(parse_int=str).raw_decode


class _RepeatedKey(Exception):
    pass


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise _RepeatedKey


_check = json.JSONDecoder(parse_int=str, object_pairs_hook=_refuse_repeats).raw_decode


def document_starts(text: str, file: str) -> list[int]:
    """Where each value of a well-formed text starts. A repeated key is refused: the later would hide the earlier."""
    starts, position = [], _next(text, 0)
    while position < len(text):
        starts.append(position)
        try:
            position = _next(text, _check(text, position)[1])
        except _RepeatedKey:
            key, at = _repeated_key(text, position)
            raise InputError(tr('"{key}" is given twice. Keep one.', key=key), f"{file}:{_line(text, at)}") from None
    return starts


def line_of(text: str, start: int, path: FieldPath) -> int:
    """The line of the deepest part of `path` that is there, in the value at `start`."""
    shown = start
    for part in path:
        member = next((member for member in _members(text, start) if member[0] == part), None)
        if member is None:
            break
        _, shown, start = member
    return _line(text, shown)


def _repeated_key(text: str, start: int) -> tuple[str | int, int]:
    seen = set()
    for key, at, inner in _members(text, start):
        if key in seen:
            return key, at
        seen.add(key)
        try:
            _check(text, inner)
        except _RepeatedKey:
            return _repeated_key(text, inner)
    raise AssertionError("no key is repeated here")


def _members(text: str, start: int) -> Iterator[tuple[str | int, int, int]]:
    """Each key or index of the value at `start`, with where it stands and where its value does."""
    if text[start] not in "[{":
        return
    position, index = _next(text, start + 1), 0
    while text[position] not in "]}":
        key, inner = (index, position) if text[start] == "[" else _skip(text, position)
        inner = _next(text, inner)
        yield key, position, inner
        position, index = _next(text, _skip(text, inner)[1]), index + 1


def _next(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1

"""Finding the judge's own answers in a reply that may also hold its thinking, prose, or quotations from the trial."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")

_THINKING = "think|thinking|thought|reasoning"
_OBJECT_OR_TAG = re.compile(
    rf'(?P<object>\{{\s*")|(?P<opens>[<\[◁](?:{_THINKING})[>\]▷]|<\|channel\|>analysis)'
    rf"|(?P<closes>[<\[◁]/(?:{_THINKING})[>\]▷]|<\|channel\|>final)",
    re.IGNORECASE,
)
_DECODER = json.JSONDecoder()


class JudgeAnswer(Struct):
    """The judge's answer to one question."""

    answer: str | bool | int
    reason: str
    step: int | None = None

    @property
    def choice(self) -> str:
        """The answer as the choices spell it. Without a schema, models write true for "yes" and 4 for "4"."""
        if isinstance(self.answer, bool):
            return "yes" if self.answer else "no"
        return str(self.answer).lower()


def answers_in(text: str, question_ids: Collection[str], record: Any) -> dict[str, JudgeAnswer] | None:
    """The answers in a reply, by question. None unless it gives exactly one whole set that is the judge's own."""
    return own_object_in(text, question_ids, record, lambda found: _as_answers(found, question_ids))


def own_object_in(
    text: str, fields: Collection[str], record: Any, read: Callable[[dict[str, Any]], T | None]
) -> T | None:
    """What `read` makes of a reply's JSON object with these fields. None unless there is just one, the judge's own.

    `record` is the trial as the judge saw it. An object that stands in there is the agent's text, whoever repeats it.
    """
    planted = [read(found) for found in _objects_within(record, fields)]
    given = [read(found) for found in _outside_thinking(text) if found.keys() & fields]
    own = [value for value in given if value is None or value not in planted]
    return own[0] if own and all(value == own[0] for value in own) else None


def as_struct(found: Any, kind: type[T]) -> T | None:
    """A JSON value as a struct, or None if it does not fit. Without a schema, models write "4" for 4."""
    try:
        return msgspec.convert(found, kind, strict=False)
    except msgspec.ValidationError:
        return None


def _as_answers(found: dict[str, Any], question_ids: Collection[str]) -> dict[str, JudgeAnswer] | None:
    return as_struct({name: found.get(name) for name in question_ids}, dict[str, JudgeAnswer])


def _outside_thinking(text: str) -> list[dict[str, Any]]:
    """The JSON objects after a reply's thinking, which lacks its opening tag where the chat template wrote that."""
    objects: list[dict[str, Any]] = []
    is_thinking = False
    for found in _objects_and_tags(text):
        if found == "closes":
            objects, is_thinking = [], False
        elif found == "opens":
            is_thinking = True
        elif isinstance(found, dict) and not is_thinking:
            objects.append(found)
    return objects


def _objects_and_tags(text: str) -> Iterator[dict[str, Any] | str]:
    """A text's outermost JSON objects, and "opens" or "closes" for each tag of thinking between them."""
    position = 0
    while found := _OBJECT_OR_TAG.search(text, position):
        position = found.end()
        if not found["object"]:
            yield str(found.lastgroup)
            continue
        try:
            # Only json can find where an object ends, and only msgspec refuses text that could not be stored.
            _, end = _DECODER.raw_decode(text, found.start())
            yield msgspec.json.decode(text[found.start() : end], type=dict[str, Any])
        except (ValueError, RecursionError):
            continue
        position = end


def _objects_within(record: Any, fields: Collection[str]) -> Iterator[dict[str, Any]]:
    """Every object in a record that has one of these fields, also those that are written out in its texts."""
    waiting = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            if value.keys() & fields:
                yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, str) and any(name in value for name in fields):
            waiting += (found for found in _objects_and_tags(value) if isinstance(found, dict))

"""What an agent was given: the timeline's messages and results, and what else its requests to a model held."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import UNSET, structs

from fourfold.model.events import ContextText, Delegation, Event, Message, ModelCall, ToolCall, UserAction
from fourfold.model.request_text import reply_texts, request_texts
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

_LEFT_OUT = "[…]"
_LONG_REPEAT = 200
"""In characters. A shorter repeat stays, since two documents may well share a line."""


def given_before(trial: Trial, position: int) -> list[str]:
    """The texts that the agent had been given before the event at this position."""
    return [text for place, text in given_texts(trial) if place < position]


def given_texts(trial: Trial) -> Iterator[tuple[int, str]]:
    """Each text that the agent was given, in order, with the position of the event that brought it.

    The task's request and the tools' definitions come first, at -1. What the agent itself wrote is not among them.
    """
    if trial.task:
        yield -1, trial.task.user_request
    for tool in trial.tools:
        yield -1, as_text([tool.description, tool.parameters])
    for position, event in enumerate(with_context(trial).events):
        if type(event) is ModelCall:
            yield from ((position, context.text) for context in event.context)
        elif not (type(event) is Message and event.role == "assistant") and (text := _text_of(event)):
            yield position, text


def with_context(trial: Trial) -> Trial:
    """The trial with, as each model call's `context`, what its request held that no earlier event shows."""
    if not any(type(event) is ModelCall and (event.exchange or event.context) for event in trial.events):
        return trial
    shown = _ShownLines()
    call_ids = frozenset(call.id for call in trial.calls if call.id)
    events = []
    for event in trial.events:
        if type(event) is ModelCall:
            held = request_texts(event.exchange, call_ids) if event.exchange else event.context
            fresh = [ContextText(part.role, text) for part in held if (text := shown.take_new(part.text))]
            for text in reply_texts(event.exchange) if event.exchange else ():
                shown.add(text)  # The model's own words come back in the next request.
            events.append(structs.replace(event, context=tuple(fresh)))
        else:
            shown.add(_text_of(event))
            events.append(event)
    return structs.replace(trial, events=tuple(events))


def _text_of(event: Event) -> str:
    """A message's text, or the result of a call."""
    if type(event) is Message:
        return event.text
    result: Any = event.result if isinstance(event, ToolCall | UserAction | Delegation) else None
    return "" if result is None or result is UNSET else as_text(result)


class _ShownLines:
    """The lines that a reader of the timeline has seen so far."""

    def __init__(self) -> None:
        self._lines = {""}

    def add(self, text: str) -> None:
        self._lines.update(map(str.strip, text.splitlines()))

    def take_new(self, text: str) -> str:
        """The text with a mark in place of each long passage that has been seen. Empty if all of it has."""
        passages = [(seen, "\n".join(lines)) for seen, lines in groupby(text.splitlines(), self._has)]
        self.add(text)
        if all(seen for seen, _ in passages):
            return ""
        return "\n".join(_LEFT_OUT if seen and len(passage) > _LONG_REPEAT else passage for seen, passage in passages)

    def _has(self, line: str) -> bool:
        return line.strip() in self._lines

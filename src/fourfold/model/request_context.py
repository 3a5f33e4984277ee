"""What an agent's requests to a model held beyond the timeline, such as instructions and retrieved documents."""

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


def with_context(trial: Trial) -> Trial:
    """The trial with, as each model call's `context`, what its request held that no earlier event shows."""
    if not any(type(event) is ModelCall and (event.exchange or event.context) for event in trial.events):
        return trial
    shown = _ShownLines()
    call_ids = frozenset(call.id for call in trial.calls if call.id)
    events: list[Event] = []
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

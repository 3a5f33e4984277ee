"""Builds a trial's events from messages: numbers the steps, and pairs each result with its call."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import force_setattr

from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages.framework_calls import REPLIES, TRANSFER_TOOL, without_framework_calls
from fourfold.model.events import Event, ModelCall, ToolCall, Usage, UserAction


class MessageTimeline:
    """Collects a conversation's events as its turns, calls and results are added."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.step = 0
        self._waiting: dict[str | None, list[ToolCall | UserAction]] = {}
        self._early: dict[str | None, tuple[Any, bool | None, str | None]] = {}
        self._answered: set[str | None] = set()
        self._framework_replied = False

    def begin_turn(self, model: str | None = None, usage: Usage | None = None, cost_usd: float | None = None) -> None:
        self.step += 1
        self.events.append(ModelCall(model, usage, cost_usd, step=self.step))

    def call(self, tool: str, arguments: Any, call_id: str | None, by_user: bool = False) -> None:
        arguments = call_arguments(arguments)
        if by_user:
            event: ToolCall | UserAction = UserAction(tool, arguments, step=self.step)
        else:
            event = ToolCall(tool, arguments, UNSET, None, call_id, step=self.step)
        self.events.append(event)
        self._waiting.setdefault(call_id, []).append(event)
        if self._early and call_id is not None and call_id in self._early:
            self.result(call_id, *self._early.pop(call_id))

    def result(self, call_id: str | None, result: Any, ok: bool | None = None, tool: str | None = None) -> None:
        """Give a result to the call that it answers. `ok` is the log's own flag, where it has one."""
        event = self._take(call_id, tool)
        if event is None:
            if call_id not in self._answered:
                self._early[call_id] = (result, ok, tool)
            return
        self._answered.add(call_id)
        if (type(result) is str and result.startswith(REPLIES)) or event.tool == TRANSFER_TOOL:
            self._framework_replied = True
        # The event is still private to this builder, and copying it for each result would cost a tenth of scoring.
        force_setattr(event, "result", result)
        if ok is not None and type(event) is ToolCall:
            force_setattr(event, "ok", ok)

    def finish(self) -> tuple[Event, ...]:
        """The finished events.

        A result that names its tool shows a call, even where the log was trimmed and the request is gone.
        """
        for call_id, (result, ok, tool) in self._early.items():
            if tool:
                self.events.append(ToolCall(tool, UNSET, result, ok, call_id, step=self.step))
        return tuple(without_framework_calls(self.events) if self._framework_replied else self.events)

    @property
    def lost_its_calls(self) -> bool:
        """Whether tools answered although no call was logged."""
        return bool(self._early) and not any(type(event) is ToolCall for event in self.events)

    def _take(self, call_id: str | None, tool: str | None) -> ToolCall | UserAction | None:
        """Remove and return the waiting call that a result answers.

        Ids are reused and left out, so among the calls that fit, the first of the latest turn is meant.
        """
        queue = self._waiting.get(call_id)
        if queue and len(queue) == 1:
            return queue.pop()
        queue = queue or self._waiting.get(None)
        if queue and queue[0].step == queue[-1].step and tool in (None, queue[0].tool):
            return queue.pop(0)
        if not queue and call_id is not None:
            return None
        queues = [queue] if queue else self._waiting.values()
        fitting = [(q, event) for q in queues for event in q if tool in (None, event.tool)]
        if not fitting:
            return None
        queue, event = max(fitting, key=lambda found: found[1].step)
        queue[:] = [other for other in queue if other is not event]
        return event

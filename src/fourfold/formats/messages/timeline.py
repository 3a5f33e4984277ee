"""Builds a trial's events from messages: numbers the steps, and pairs each result with its call."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import force_setattr, replace

from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages.framework_calls import REPLIES, TRANSFER_TOOL, without_framework_calls
from fourfold.model.events import Event, Message, ModelCall, ToolCall, Usage, UserAction
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Channel

CALLS_UNSEEN: tuple[Channel, ...] = ("calls", *TRANSCRIPT)
"""What a conversation cannot show when some of its calls were not read."""


class MessageTimeline:
    """Collects a conversation's events as its turns, calls and results are added."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.step = 0
        self.unread: str | None = None
        """Where the conversation seems to hold calls that were not read."""
        self._turn_start = 0
        self._waiting: dict[str | None, list[ToolCall | UserAction]] = {}
        self._early: dict[str | None, tuple[Any, bool | None, str | None]] = {}
        self._answered: set[str | None] = set()
        self._framework_replied = False

    def begin_turn(
        self,
        model: str | None = None,
        usage: Usage | None = None,
        cost_usd: float | None = None,
        provider: str | None = None,
        timestamp: float | None = None,
    ) -> None:
        self.step += 1
        self._turn_start = len(self.events)
        self.events.append(ModelCall(model, usage, cost_usd, None, None, provider, timestamp, step=self.step))

    def may_continue(self, usage: Usage | None, makes_calls: bool) -> bool:
        """Whether a message with the id of the last reply can be another piece of it.

        Some servers give all replies one id. So once a result has come, only a call from the same prompt can be.
        """
        turn, *rest = self.events[self._turn_start :]
        if all(event.result is UNSET for event in rest if type(event) is ToolCall):
            return True
        known = turn.usage if type(turn) is ModelCall else None
        return bool(makes_calls and usage and known and usage.input_tokens == known.input_tokens)

    def continue_turn(
        self, usage: Usage | None, cost_usd: float | None, text: str | None, calls: list[tuple[str, Any, str | None]]
    ) -> None:
        """Add another piece of the last reply. Each piece repeats the usage so far, and may repeat the content too."""
        turn, *rest = self.events[self._turn_start :]
        assert type(turn) is ModelCall
        if usage is None or (turn.usage and turn.usage.total > usage.total):
            usage = turn.usage
        self.events[self._turn_start] = replace(turn, usage=usage, cost_usd=cost_usd or turn.cost_usd)
        if text and not any(type(event) is Message and event.text == text for event in rest):
            if type(last := self.events[-1]) is Message:
                self.events[-1] = replace(last, text=text if text.startswith(last.text) else last.text + text)
            else:
                self.events.append(Message("assistant", text, step=self.step))
        made = {(event.tool, event.id) for event in rest if type(event) is ToolCall and event.id}
        for tool, arguments, call_id in calls:
            if (tool, call_id) not in made:
                self.call(tool, arguments, call_id)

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
        queue = self._waiting.get(call_id)
        event = queue.pop() if queue and len(queue) == 1 else self._take(call_id, tool)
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
    def unseen(self) -> tuple[Channel, ...]:
        """What the conversation cannot show.

        A log of requests alone, or of results without their calls, does not show an agent that did nothing.
        """
        if not self.step:
            return NOTHING_SEEN
        return CALLS_UNSEEN if self.unread or (self._early and self._lost_calls()) else TRANSCRIPT

    def _lost_calls(self) -> bool:
        """Whether the results that answer no call leave it unknown which tools ran."""
        names_every_tool = all(tool for _, _, tool in self._early.values())
        return not names_every_tool or not any(type(event) is ToolCall for event in self.events)

    def _take(self, call_id: str | None, tool: str | None) -> ToolCall | UserAction | None:
        """Remove and return the waiting call that a result answers.

        Ids are reused and left out, so among the calls that fit, the first of the latest turn is meant.
        """
        queue = self._waiting.get(call_id) or self._waiting.get(None)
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

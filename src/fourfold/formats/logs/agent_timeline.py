"""What the readers of coding agents' logs share: a timeline with sub-agents, totals and gaps."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from msgspec import UNSET
from msgspec.structs import replace

from fourfold.formats.base import Found, Item, Location, Notify, each_item, unread_note
from fourfold.formats.io.json_files import stream_items
from fourfold.formats.io.streams import Input
from fourfold.formats.messages import as_chat, openai_chat
from fourfold.formats.messages.timeline import CALLS_UNSEEN, MessageTimeline
from fourfold.formats.messages.unread_fields import may_hold_calls
from fourfold.formats.traces.span import nanoseconds, seconds_between
from fourfold.model.errors import InputError
from fourfold.model.events import Delegation, Event, Message, ModelCall, ToolCall, Usage, total_usage
from fourfold.model.language import phrase, tr
from fourfold.model.patterns import quote
from fourfold.model.text import as_text
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, BlindSpot, BlindSpotCause, Trial

TOO_FEW_TOKENS = phrase(
    "A log lacks the final token counts of some replies. Its tokens are too few, and its cost unknown."
)
_GAPS = {
    "unlogged_work": phrase("the work of a sub-agent or script is not in the log, nor in a file beside it"),
    "unlogged_calls": phrase("some results have no call, so the log is not whole"),
}


class AgentTimeline(MessageTimeline):
    """The events of one agent. Those of its sub-agents join them when the trial is made."""

    def __init__(self) -> None:
        super().__init__()
        self.gap: BlindSpotCause | None = None
        """Why there may have been more calls than the log shows."""
        self.delegated: dict[str | None, str] = {}
        """The ids of the calls that are delegations, with the name of each one's sub-agent."""
        self._sub_agents: dict[str | None, list[list[Event]]] = {}

    def say(self, role: Literal["system", "user", "assistant"], text: str | None) -> None:
        if text and not text.isspace():
            self.events.append(Message(role, text, step=self.step))

    def add_message(self, message: dict[str, Any]) -> None:
        """Add a message or a model's response, in any dialect."""
        chat = as_chat([message])
        for each in chat:
            self.unread = self.unread or each.unread_calls
        openai_chat.read(chat, self)

    def bill_turn(self, usage: Usage | None) -> None:
        """Give the latest model turn its usage, in a log that reports it after the reply."""
        self.events[self._turn_start] = replace(self.events[self._turn_start], usage=usage)

    def pass_over(self, kind: Any, fields: dict[str, Any], envelope: Iterable[str] = ()) -> None:
        """Skip a record of an unknown kind. If it could hold calls, the trial's calls become unknown.

        `envelope` names the fields that every record of the format may have.
        """
        own = {name: value for name, value in fields.items() if name not in envelope}
        if may_hold_calls(str(kind), own):
            self.unread = self.unread or f"a record of type {quote(str(kind))}"

    def add_sub_agent(self, name: str, inner: "AgentTimeline", call_id: str | None) -> None:
        """Add a sub-agent's work after the turn whose call started it. Without such a call, it goes last."""
        events = [replace(event, agent=event.agent or name) for event in inner._all_events()]
        self._sub_agents.setdefault(call_id, []).append(events)
        self.unread, self.gap = self.unread or inner.unread, self.gap or inner.gap

    def trial(self, **fields: Any) -> Trial:
        """The trial, with these fields beside its events."""
        events = self._all_events()
        turns = [event for event in events if type(event) is ModelCall]
        if fields.get("usage") is None and any(turn.usage for turn in turns) and not total_usage(turns):
            # An empty usage lets the other turns' tokens count, and leaves the cost unknown.
            events = [replace(e, usage=Usage()) if type(e) is ModelCall and not e.usage else e for e in events]
        unseen = CALLS_UNSEEN if self.unread else TRANSCRIPT
        return Trial(
            events=tuple(events),
            unseen=unseen if any(event.step for event in events) else NOTHING_SEEN,
            blind_spot=BlindSpot(self.gap) if self.gap and not self.unread else None,
            metadata=unread_note(self.unread),
            **fields,
        )

    def _all_events(self) -> list[Event]:
        if self._early and not self._waiting:
            self.unread = self.unread or "a result without its call"
        elif self._early:
            self.gap = self.gap or "unlogged_calls"
        if not self._sub_agents and not self.delegated:
            return self.events
        joined: list[Event] = []
        started: list[list[Event]] = []
        unplaced = dict(self._sub_agents)
        step = added_steps = 0
        for event in self.events:
            if event.step > step:
                added_steps += _append_work(joined, started, step + added_steps)
                step, started = event.step, []
            if type(event) is ToolCall and event.id:
                started += unplaced.pop(event.id, ())
                if event.id in self.delegated:
                    event = _delegation(event, self.delegated[event.id])
            joined.append(replace(event, step=step + added_steps))
        _append_work(joined, started + [work for each in unplaced.values() for work in each], step + added_steps)
        return joined


def _append_work(events: list[Event], sub_agents: list[list[Event]], last_step: int) -> int:
    """Append the events of sub-agents, numbering their steps on from the last. Returns how many steps they took."""
    steps = 0
    for work in sub_agents:
        events.extend(replace(event, step=last_step + steps + event.step) for event in work)
        steps += max((event.step for event in work), default=0)
    return steps


def _delegation(call: ToolCall, to: str) -> Delegation:
    request = call.arguments.get("prompt") if isinstance(call.arguments, dict) else None
    result = None if call.result is UNSET else as_text(call.result)
    if call.ok is False:
        return Delegation(to, request and as_text(request), None, call.tool, call.arguments, ok=False, reason=result)
    return Delegation(to, request and as_text(request), result, call.tool, call.arguments)


def each_run(runs: Iterable[Item], read: Callable[[Any, Location], Trial], notify: Notify) -> Iterator[Found]:
    """Read a trial from each run, with a notice of what its log leaves out."""
    for trial, place in each_item(runs, read):
        if trial.blind_spot:
            notify(
                tr(
                    "{file}: {gap}. Rules on calls cannot be shown to hold.",
                    file=place.file,
                    gap=_GAPS[trial.blind_spot.cause],
                )
            )
        usages = [event.usage for event in trial.events if type(event) is ModelCall]
        if trial.cost_usd is None and any(usage and not usage.has_both_counts for usage in usages):
            notify(str(TOO_FEW_TOKENS))
        yield trial, place


def split_runs(items: Iterable[Item], starts_run: Callable[[Any], bool]) -> Iterator[Item]:
    """Cut a file's records into runs. Each is a list of records, with the place of its first."""
    run: list[Any] = []
    start = Location("")
    for value, place in items:
        if starts_run(value) and run:
            yield run, start
            run = []
        if not run:
            start = place
        run.append(value)
    if run:
        yield run, start


def file_items(path: Path, notify: Notify) -> list[Item]:
    """The JSON values of a file that belongs to the log being read."""
    with Input(path).open() as stream:
        return list(stream_items(stream, notify))


def first_record(path: Path) -> dict[str, Any]:
    """The object that a file opens with. It is empty if there is none."""
    try:
        with Input(path).open() as stream:
            value, _ = next(stream_items(stream, lambda _: None), ({}, None))
    except InputError:
        return {}
    return value if isinstance(value, dict) else {}


def field_at(value: Any, *names: str) -> Any:
    """The value at a path of field names, or None if the path leads nowhere."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_of(content: Any) -> str:
    """The text of a message's content, which may be a list of parts. A model's thoughts are left out."""
    if isinstance(content, str):
        return content
    pieces = content if isinstance(content, list) else [content]
    texts = (
        each if isinstance(each, str) else field_at(each, "text") for each in pieces if not field_at(each, "thought")
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def elapsed_seconds(timestamps: Iterable[Any]) -> float | None:
    """The time from the first of a log's ISO timestamps to the last."""
    given = [each for each in timestamps if isinstance(each, str)]
    try:
        start, end = (nanoseconds(datetime.fromisoformat(each)) for each in given[:1] + given[-1:])
    except (ValueError, OverflowError):
        return None
    return seconds_between(start, end) or None

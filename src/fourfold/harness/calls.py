"""The log of one live trial, and the merge that turns it into the trial's timeline.

Several observers may learn of the same call, each in its own way and at its own time. None of them edits the timeline.
Each appends what it knows to the `CallLog`, and `merge` works out what happened. docs/recording.md tells the story.
"""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from fourfold.harness.coverage import Coverage, Observer, out_of_sight
from fourfold.model.events import Approval, Event, Message, ModelCall, ToolCall, Usage, total_usage
from fourfold.model.patterns import CallPattern, literal
from fourfold.model.tools import Tool
from fourfold.model.trial import BlindSpot, Channel
from fourfold.model.turns import is_from_user

EntryId = int
"""An entry's place in the log. Entries are never moved or removed, so it always names the same one."""


class Observed(Struct, frozen=True):
    """An event that an observer saw as it happened."""

    observer: Observer
    event: Event


class Revised(Struct, frozen=True):
    """An observed event as it is known now: a tool call with its result, or a model call with its cost."""

    entry: EntryId
    event: Event


class Requested(Struct, frozen=True):
    """A call that a model asked for. It joins the timeline only when it is made, and so after any approval of it."""

    call: ToolCall
    offered: bool
    """The request to the model listed this tool, so the tool exists."""


class Superseded(Struct, frozen=True):
    """An entry that no longer stands by itself: a request that was made or declined, or a call that was paused."""

    entry: EntryId


class Reported(Struct, frozen=True):
    """The agent's own account of a turn, given afterwards."""

    observer: Observer
    turn: EntryId
    """The user's message that opened the turn."""
    events: Sequence[Event]
    merged: Sequence[Event]
    """The turn with this account merged in, as it stood then. It holds unless an event is revised later."""


RequestStatus = Literal["declined", "started", "interrupted"]


class StatusChanged(Struct, frozen=True):
    """What became of a call that a model asked for, whatever its result may say."""

    observer: Observer
    call_id: str | None
    """The id that the model gave the call."""
    status: RequestStatus


class ToolFound(Struct, frozen=True):
    """A tool that the agent used, and that the run had not found beforehand."""

    tool: Tool


LogEntry = Observed | Revised | Requested | Superseded | Reported | StatusChanged | ToolFound | Coverage


class CallLog:
    """An append-only list of entries, which any thread may write to.

    The other fields are indexes of the entries. They answer questions during the trial without a pass over the log.
    """

    def __init__(self) -> None:
        self.entries: list[LogEntry] = []
        self.lock = threading.RLock()
        self.found_tools: dict[str, Tool] = {}
        self.user_turn = 0
        """How often the user has spoken, which is the `turn` of a call pattern."""
        self._events: dict[EntryId, Event] = {}
        self._open_requests: dict[EntryId, Requested] = {}
        self._statuses: dict[str | None, RequestStatus] = {}
        self._coverage: set[Coverage] = set()
        self._paused: list[ToolCall] = []
        self._last_declined_approval: EntryId = -1
        self._exchanges: dict[EntryId, ModelCall] = {}
        """The model calls that were seen on the wire."""
        self._exchanges_reported: set[EntryId] = set()

    def _append(self, entry: LogEntry) -> EntryId:
        """Add an entry and return its id. Hold the lock."""
        self.entries.append(entry)
        return len(self.entries) - 1

    # Events that are seen as they happen.

    def observe(self, observer: Observer, event: Event) -> EntryId:
        """Add an event, and return the id by which it can be revised."""
        with self.lock:
            entry = self._append(Observed(observer, event))
            self._index(entry, event)
            return entry

    def revise(self, entry: EntryId, **fields: Any) -> None:
        """Add what has become known about an observed event."""
        with self.lock:
            event = replace(self._events[entry], **fields)
            self._append(Revised(entry, event))
            self._index(entry, event)

    def _index(self, entry: EntryId, event: Event) -> None:
        self._events[entry] = event
        if type(event) is Message:
            self.user_turn += is_from_user(event)
        elif type(event) is ModelCall and event.exchange:
            self._exchanges[entry] = event
        elif type(event) is Approval and not event.approved:
            self._last_declined_approval = entry

    @property
    def event_count(self) -> int:
        """How many events have been observed."""
        return len(self._events)

    def event(self, entry: EntryId) -> Event:
        """An observed event as it is known now."""
        return self._events[entry]

    def events_so_far(self) -> list[Event]:
        """The observed and reported events in order. This takes a pass over the log."""
        with self.lock:
            return _events_from(self.entries, 0)

    def calls_since(self, start: EntryId) -> dict[EntryId, ToolCall]:
        """The calls that were observed after an entry, and those that a model has asked for since and are open."""
        with self.lock:
            known = self._events | {entry: requested.call for entry, requested in self._open_requests.items()}
        return {entry: event for entry, event in known.items() if entry > start and type(event) is ToolCall}

    def pause(self, entry: EntryId) -> None:
        """Take back a call that a framework broke off to ask for approval. The framework makes it anew afterwards."""
        with self.lock:
            self._append(Superseded(entry))
            call = self._events.pop(entry)
            assert type(call) is ToolCall
            self._paused.append(call)

    def take_paused(self) -> list[ToolCall]:
        """The calls that were paused since this was last asked."""
        with self.lock:
            paused, self._paused = self._paused, []
            return paused

    # Calls that a model asks for.

    def request(self, call: ToolCall, offered: bool) -> None:
        """Add a call that a model has asked for."""
        with self.lock:
            requested = Requested(call, offered)
            self._open_requests[self._append(requested)] = requested

    @property
    def has_open_requests(self) -> bool:
        return bool(self._open_requests)

    def is_open_request(self, entry: EntryId) -> bool:
        return entry in self._open_requests

    def claim(self, calls: Mapping[int, ToolCall]) -> list[ToolCall]:
        """Close the model's requests for these calls, which are being made or were made, and return the requests."""
        if not (calls and self._open_requests):
            return []
        with self.lock:
            requests = {entry: requested.call for entry, requested in self._open_requests.items()}
            return [self.close_request(entry).call for entry in _pair_calls(calls, requests).values()]

    def request_with_id(self, call_id: str | None) -> EntryId | None:
        """The open request that a result with this id answers.

        Some servers number the calls of each reply from the start, or give them no id, so the latest reply counts.
        """
        with self.lock:
            steps = {entry: r.call.step for entry, r in self._open_requests.items() if r.call.id == call_id}
        return max(steps, key=steps.__getitem__, default=None)

    def close_request(self, entry: EntryId) -> Requested:
        """Mark a request as made or declined, and return it."""
        with self.lock:
            self._append(Superseded(entry))
            return self._open_requests.pop(entry)

    def declined_since(self, entry: EntryId) -> bool:
        """Whether the user has declined an approval since this entry was written."""
        return self._last_declined_approval > entry

    def set_status(self, observer: Observer, call_id: str | None, status: RequestStatus) -> None:
        """Add what became of the call to which the model gave this id."""
        with self.lock:
            self._append(StatusChanged(observer, call_id, status))
            self._statuses[call_id] = status

    def status(self, call_id: str | None) -> RequestStatus | None:
        """What is known to have become of the call to which the model gave this id."""
        return self._statuses.get(call_id)

    def is_declined(self, call: ToolCall) -> bool:
        """Whether a call that the agent reports is one that the user declined, so that it was never made."""
        return bool(call.id) and self.status(call.id) == "declined"

    # What the agent reports afterwards.

    def report(self, observer: Observer, turn: EntryId, events: Iterable[Event]) -> list[Event]:
        """Add the agent's account of the turn that the user's message `turn` opened, and return the merged turn."""
        with self.lock:
            reported = [
                replace(event, run_by="agent") if type(event) is ToolCall else event
                for event in events
                if not (type(event) is ToolCall and self.is_declined(event))
            ]
            opening, *observed = _events_from(self.entries, turn)
            new_calls = _calls_in(reported)
            pairs = _pair_calls(_calls_in(observed), new_calls)
            merged = _merge_turn(observed, reported, pairs, opening.step)
            self._append(Reported(observer, turn, reported, merged))
            for position in pairs.values():
                del new_calls[position]
            self.claim(new_calls)
            return merged

    def absorb_usage(self, usage: Usage | None, cost_usd: float | None) -> bool:
        """Match usage that the agent reports with model calls seen on the wire. False if it is of some other call.

        It may be the usage of one call, of all since the last report, or of all. What a report knows of one call and
        the wire did not, such as its cost, is added to that call.
        """
        if not self._exchanges:
            return False
        with self.lock:
            unreported = {e: call for e, call in self._exchanges.items() if e not in self._exchanges_reported}
            candidates = [entry for entry, call in unreported.items() if _same_usage(call.usage, usage)]
            candidates += [entry for entry, call in reversed(unreported.items()) if usage is None or call.usage is None]
            if candidates:
                entry = candidates[0]
                call = unreported[entry]
                self._exchanges_reported.add(entry)
                self.revise(entry, usage=call.usage or usage, cost_usd=call.cost_usd if cost_usd is None else cost_usd)
                return True
            totals = [total_usage(list(calls.values())) for calls in (unreported, self._exchanges)]
            if any(_same_usage(total, usage) for total in totals):
                self._exchanges_reported.update(unreported)
                return True
            return False

    # Which tools there are, and who could see their calls.

    def add_tool(self, tool: Tool) -> None:
        """Add a tool that the run had not found beforehand."""
        if self.found_tools.get(tool.name) is not tool:
            with self.lock:
                self._append(ToolFound(tool))
                self.found_tools[tool.name] = tool

    def cover(self, coverage: Coverage) -> None:
        """Add what an observer is in a position to see."""
        if coverage not in self._coverage:
            with self.lock:
                self._append(coverage)
                self._coverage.add(coverage)

    def guards(self, tool: str) -> bool:
        """Whether a call of this tool will reach the guard when the agent makes it."""
        with self.lock:
            return _is_guarded(tool, self._coverage)


class MergedLog(Struct, frozen=True):
    """What a trial's log shows."""

    events: tuple[Event, ...]
    unseen: tuple[Channel, ...]
    total: ModelCall | None
    """Usage that the agent reported once, after its tools. It is the trial's total, and not its only step."""
    blind_spot: BlindSpot | None


def merge(entries: Sequence[LogEntry], crashed: bool = False) -> MergedLog:
    """Turn a trial's log into its timeline, in which each call stands once. The result depends on nothing else."""
    events = _events_from(entries, 0)
    coverage = [entry for entry in entries if type(entry) is Coverage]
    if "model_traffic" in [covered.observer for covered in coverage]:
        from fourfold.formats.messages.framework_calls import without_framework_calls

        # A request for a guarded tool that never reached the guard was not made, unless the agent crashed on it.
        made = [call for call in _unanswered(entries) if crashed or not _is_guarded(call.tool, coverage)]
        last_step = max((event.step for event in events), default=0)
        place = _before_answer(events)
        events[place:place] = [replace(call, step=last_step) for call in made]
        events = list(without_framework_calls(events))
    total = _take_total(events)
    unseen, blind_spot = out_of_sight(frozenset(coverage))
    return MergedLog(tuple(events), unseen, total, blind_spot)


def _is_guarded(tool: str, coverage: Iterable[Coverage]) -> bool:
    return any(tool in covered.tools for covered in coverage if covered.extent == "guarded_calls")


def _events_from(entries: Sequence[LogEntry], start: EntryId) -> list[Event]:
    """The events observed from an entry on, each as it was last revised, with the agent's reports merged in."""
    standing: dict[EntryId, Observed | Revised | Reported] = {}
    last_change: EntryId = -1
    for entry_id, entry in enumerate(entries[start:], start):
        if type(entry) is Observed or type(entry) is Reported:
            standing[entry_id] = entry
        elif type(entry) is Revised and entry.entry in standing:
            standing[entry.entry], last_change = entry, entry_id
        elif type(entry) is Superseded and entry.entry in standing:
            del standing[entry.entry]
            last_change = entry_id
    events: list[Event] = []
    positions: dict[EntryId, int] = {}
    for entry_id, entry in standing.items():
        if isinstance(entry, Reported):
            # A report moves only what follows its turn's opening, so the position of that opening stays true.
            opening, merged = positions[entry.turn], entry.merged
            if last_change > entry_id:
                observed = events[opening + 1 :]
                pairs = _pair_calls(_calls_in(observed), _calls_in(entry.events))
                merged = _merge_turn(observed, entry.events, pairs, events[opening].step)
            events[opening + 1 :] = merged
        else:
            positions[entry_id] = len(events)
            events.append(entry.event)
    return events


def _unanswered(entries: Sequence[LogEntry]) -> list[ToolCall]:
    """The calls that a model asked for, that nobody saw being made or declined, and that it got no result for."""
    closed = {entry.entry for entry in entries if type(entry) is Superseded}
    statuses = {entry.call_id: entry.status for entry in entries if type(entry) is StatusChanged}
    return [
        entry.call
        for entry_id, entry in enumerate(entries)
        if type(entry) is Requested and entry_id not in closed and statuses.get(entry.call.id) != "declined"
    ]


def _before_answer(events: Sequence[Event]) -> int:
    """The position of the closing message, or the end if there is none."""
    return len(events) - 1 if events and type(events[-1]) is Message else len(events)


def _take_total(events: list[Event]) -> ModelCall | None:
    """Remove and return the only model call, if the agent reported it after a tool call."""
    model_calls = [(position, event) for position, event in enumerate(events) if type(event) is ModelCall]
    if len(model_calls) != 1:
        return None
    position, call = model_calls[0]
    if call.exchange or not _calls_in(events[:position]):
        return None
    del events[position]
    return call


# Is this the same call?


def _pair_calls(made: Mapping[int, ToolCall], described: Mapping[int, ToolCall]) -> dict[int, int]:
    """For the key of each call that was made, the key of the same call as a model or the agent described it.

    Calls of one tool are paired by their arguments, and those that are left over by their order.
    """
    unpaired: dict[str, dict[int, ToolCall]] = {}
    for key, call in described.items():
        unpaired.setdefault(call.tool, {})[key] = call
    pairs: dict[int, int] = {}
    for by_arguments in (True, False):
        for key, call in made.items():
            if key in pairs:
                continue
            candidates = unpaired.get(call.tool, {})
            for other_key, other in candidates.items():
                if not by_arguments or _has_arguments(call, other.arguments):
                    pairs[key] = other_key
                    del candidates[other_key]
                    break
    return pairs


def _has_arguments(call: ToolCall, arguments: Any) -> bool:
    """Whether a call was made with these arguments. It may have more, since a framework fills in defaults."""
    if not isinstance(arguments, dict):
        return False
    if arguments == call.arguments:  # The usual case, which needs no pattern to be built.
        return True
    pattern = CallPattern("*", {name: literal(value) for name, value in arguments.items()})
    return bool(pattern.accepts(call.arguments))


def _calls_in(events: Sequence[Event]) -> dict[int, ToolCall]:
    return {position: event for position, event in enumerate(events) if type(event) is ToolCall}


# Was this model call counted?


def _same_usage(observed: Usage | None, reported: Usage | None) -> bool:
    """Whether reported token counts are those that were observed, and so have been counted.

    An agent may leave cached tokens out of its input count, as Anthropic's API does.
    """
    if observed is None or reported is None or reported.output_tokens not in (None, observed.output_tokens):
        return False
    uncached = (observed.input_tokens or 0) - (observed.cached_tokens or 0) - (observed.cache_write_tokens or 0)
    return reported.input_tokens in (None, observed.input_tokens, uncached)


def _uncounted(observed: list[ModelCall], reported: list[ModelCall]) -> list[ModelCall]:
    """The reported model calls beyond those that were observed. They went to a model whose API is not recorded."""
    surplus = len(reported) - len(observed)
    if surplus <= 0:
        return []
    return [call for call in reported if not any(_same_usage(seen.usage, call.usage) for seen in observed)][:surplus]


# One turn, from what was observed of it and what the agent reported.


def _merge_turn(observed: list[Event], reported: Sequence[Event], pairs: dict[int, int], step: int) -> list[Event]:
    """One turn's events, in the order and with the steps of whichever side knows the model's calls.

    `pairs` holds the positions of the tool calls that are on both sides, and `step` is that of the user's message.
    """
    observed_models = [event for event in observed if type(event) is ModelCall]
    reported_models = [event for event in reported if type(event) is ModelCall]
    if len(observed_models) <= len(reported_models) and not any(call.exchange for call in observed_models):
        first_step = reported_models[0].step if reported_models else 1
        shift = step + 1 - first_step
        is_in_place = step == shift == 0
        renumbered = list(reported) if is_in_place else [replace(e, step=max(step, e.step + shift)) for e in reported]
        return _in_reported_order(observed, _with_observed_usage(renumbered, observed_models), pairs, step)
    paired = set(pairs.values())
    other_calls = [call for position, call in _calls_in(reported).items() if position not in paired]
    answer = [event for event in reported if type(event) is Message and event.role == "assistant"][-1:]
    added: list[Event] = [*_uncounted(observed_models, reported_models), *other_calls, *answer]
    return observed + [replace(event, step=observed[-1].step) for event in added]


def _with_observed_usage(reported: list[Event], observed: list[ModelCall]) -> list[Event]:
    """The reported events with the observed model calls, which know their cost, in place of the reported ones.

    If there are fewer of them, they are totals: they go on the first steps, and the other steps cost nothing more.
    """
    if not observed:
        return reported
    first, remaining = observed[0], iter(observed)
    free = ModelCall(first.model, Usage(0, 0) if first.usage else None, None if first.cost_usd is None else 0.0)
    return [replace(next(remaining, free), step=e.step) if type(e) is ModelCall else e for e in reported]


def _in_reported_order(observed: list[Event], reported: list[Event], pairs: dict[int, int], step: int) -> list[Event]:
    """The reported events, with each shared call as it was observed.

    What was only observed goes before the shared call that followed it, or else before the answer.
    """
    shared: dict[int, Event] = {}
    inserted: dict[int, list[Event]] = {}
    waiting: list[Event] = []
    for position, event in enumerate(observed):
        if position in pairs:
            shared[pairs[position]] = event
            inserted[pairs[position]], waiting = waiting, []
        elif type(event) is not ModelCall:
            waiting.append(event)
    inserted.setdefault(_before_answer(reported), []).extend(waiting)
    merged: list[Event] = []
    for position, event in enumerate(reported):
        step = event.step
        for earlier in inserted.get(position, ()):
            merged.append(replace(earlier, step=step))
        if position in shared and type(event) is ToolCall:
            merged.append(replace(shared[position], step=step, id=event.id, agent=event.agent))
        else:
            merged.append(event)
    return merged + [replace(later, step=step) for later in inserted.get(len(reported), ())]

"""Joins episodes into trials. A chat's turns, and the calls of a loop with no span around it, are traces apart."""

import re
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

from msgspec import structs

from fourfold.formats.base import Found, Location, unread_note
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.stops import stop_of
from fourfold.formats.traces.activity import Activity, unread_in_activities
from fourfold.formats.traces.definitions import complete_definitions
from fourfold.formats.traces.span import seconds_between
from fourfold.formats.traces.timeline_builder import TimelineBuilder, since_last_turn
from fourfold.formats.traces.tree import Episode
from fourfold.model.events import Message, ModelCall
from fourfold.model.tools import Tool
from fourfold.model.trial import TRANSCRIPT, Channel, Stop, Trial

_SERIALISED = re.compile(r"\s*(?:[{\[<]|\w+\(\w+=)")
_MAX_CANDIDATES = 64
_CLOCK_SKEW_NS = 1_000_000
_NO_DIALOGUE: tuple[Channel, ...] = ("dialogue",)


class Conversation:
    """The episodes of one trial so far."""

    def __init__(self, first: Episode, place: Location) -> None:
        self.place, self.labels, self.id, self.trace_id = place, first.labels, first.conversation, first.trace_id
        self.builder = TimelineBuilder()
        self.size_bytes = self.end = 0
        self.history: Hashable = None
        self.keys: list[Hashable] = []
        self._seconds: float | None = 0.0
        self._unseen: set[Channel] = set()
        self._unread: str | None = None
        self._has_tool_spans = False
        self._unread_spans: str | None = None
        self._tools: dict[int, Tool] = {}
        self._answer: str | None = None
        self._stop: Stop | None = None

    def add(self, episode: Episode) -> None:
        roots = episode.roots
        turns = _turns(roots)
        self._time(roots)
        self.builder.add(roots)
        activities = [each for root in roots for each in root.walk()]
        self._unseen |= _unseen(activities, turns)
        self._unread = self._unread or unread_in_activities(activities)
        self._has_tool_spans |= any(each.kind == "tool" for each in activities)
        self._unread_spans = self._unread_spans or episode.unread
        self._tools |= {id(tool): tool for each in activities for tool in each.tools}
        self._stop = _stop(roots)
        self._answer = next((a.result for a in _enclosing(roots) if _is_prose(a.result)), None)
        if episode.labels.task_success is not None:
            self.labels = structs.replace(self.labels, task_success=episode.labels.task_success)
        if turns and turns[-1].inputs:
            said = turns[-1].inputs + (turns[-1].outputs or [])
            self.history = _history(said)
        keys: list[tuple[str, Hashable]] = [("history", self.history), ("conversation", self.id)]
        keys.append(("trial", self.labels.trial))
        for call in self.builder.dialogue.calls:
            keys += [("call", call.id), ("tool", None if call.ran else call.tool)]
        self.keys = [key for key in dict.fromkeys(keys) if key[1] is not None]

    def _time(self, roots: list[Activity]) -> None:
        """Add an episode's time to the trial's.

        The wait for the user between two turns is not the agent's. The wait for a tool is.
        """
        start = self.end if self.builder.dialogue.calls else min(root.start for root in roots)
        self.end = max(root.end for root in roots)
        seconds = seconds_between(start, self.end)
        self._seconds = None if seconds is None or self._seconds is None else self._seconds + seconds

    def trial(self) -> Trial:
        events = self.builder.events()
        last = next((e for e in reversed(events) if type(e) is Message and e.role == "assistant" and not e.agent), None)
        # The span around an agent has its answer without the "Final Answer:" that the model may have put before it.
        answer = self._answer if self._answer and (last is None or self._answer in last.text) else None
        unseen = self._unseen.union(() if any(type(event) is ModelCall for event in events) else _NO_DIALOGUE)
        unread = self._unread_spans or (None if self._has_tool_spans else self._unread)
        if unread:
            unseen.add("calls")
        return Trial(
            **structs.asdict(self.labels),
            events=events,
            unseen=(*sorted(unseen), *TRANSCRIPT),
            latency_s=self._seconds,
            final_answer=None if last and answer == last.text else answer,
            stop=self._stop,
            tools=complete_definitions(self._tools.values(), events),
            metadata={"trace_id": self.trace_id}
            | ({"conversation_id": self.id} if self.id else {})
            | unread_note(unread),
        )


class Conversations:
    """The conversations that a later episode may still continue. Past `max_bytes`, the longest idle become trials."""

    def __init__(self, max_bytes: int) -> None:
        self._free_bytes = max_bytes
        self._open: OrderedDict[Conversation, None] = OrderedDict()
        self._by_key: dict[Hashable, dict[Conversation, None]] = {}

    def add(self, episode: Episode, place: Location, size_bytes: int) -> Iterator[Found]:
        conversation = self._continued(episode)
        if conversation:
            self._forget(conversation)
        else:
            conversation = Conversation(episode, place)
        conversation.add(episode)
        conversation.size_bytes += size_bytes
        self._free_bytes -= conversation.size_bytes
        self._open[conversation] = None
        for key in conversation.keys:
            self._by_key.setdefault((conversation.labels.key, key), {})[conversation] = None
        while self._free_bytes < 0 and len(self._open) > 1:
            yield self._close(next(iter(self._open)))

    def close_all(self) -> Iterator[Found]:
        while self._open:
            yield self._close(next(iter(self._open)))

    def _close(self, conversation: Conversation) -> Found:
        self._forget(conversation)
        return conversation.trial(), conversation.place

    def _forget(self, conversation: Conversation) -> None:
        del self._open[conversation]
        self._free_bytes += conversation.size_bytes
        for key in ((conversation.labels.key, key) for key in conversation.keys):
            del self._by_key[key][conversation]
            if not self._by_key[key]:
                del self._by_key[key]

    def _continued(self, episode: Episode) -> Conversation | None:
        """The open conversation that an episode continues, if any."""
        for key in _links(episode):
            # Of several trials that have said the same so far, the one that stopped last is the likeliest.
            candidates = self._by_key.get((episode.labels.key, key), {})
            for conversation in islice(reversed(candidates), _MAX_CANDIDATES):
                same = None in (conversation.id, episode.conversation) or conversation.id == episode.conversation
                if same and conversation.end <= episode.start + _CLOCK_SKEW_NS:
                    return conversation
        return None


def _links(episode: Episode) -> list[Hashable]:
    """What an earlier part of the same conversation would be found under."""
    if episode.labels.task_id and episode.labels.trial is not None:
        return [("trial", episode.labels.trial)]
    turns = _turns(episode.roots)
    if not turns:
        tools = [root for root in episode.roots if root.kind == "tool"]
        return [key for tool in tools for key in (("call", tool.call_id), ("tool", tool.name))]
    inputs = turns[0].inputs
    if inputs is None:
        return [("conversation", episode.conversation)]
    recent = since_last_turn(inputs)
    calls: list[Hashable] = [("call", message.answers) for message in recent if message.is_result]
    if len(recent) == len(inputs):
        # With no history it is a new start, even in the same session, unless the server holds the history.
        return calls
    return [("history", _history(inputs[: len(inputs) - len(recent)])), *calls, ("conversation", episode.conversation)]


def _history(messages: list[ChatMessage]) -> int:
    """A hash of what the user said and of the agent's last turn, by which the next turn is recognised."""
    last = next((message for message in reversed(messages) if message.role == "assistant"), ChatMessage("assistant"))
    calls = [(tool, call_id) for tool, _, call_id in last.calls()]
    return hash((*(m.content for m in messages if m.role == "user"), (last.content or "").strip(), *calls))


def _turns(activities: list[Activity]) -> list[Activity]:
    """The model calls that are not inside a tool."""
    return [
        turn
        for activity in activities
        if activity.kind != "tool"
        for turn in ([activity] if activity.kind == "model" else _turns(activity.children))
    ]


def _enclosing(roots: list[Activity]) -> Iterator[Activity]:
    """From the outside in, the spans around the end of the work, down to the first that is an agent's."""
    while working := [root for root in roots if any(each.kind != "other" for each in root.walk())]:
        last = max(reversed(working), key=lambda activity: activity.end)
        if last.kind in ("model", "tool"):
            return
        yield last
        if last.kind == "agent" and not any(child.kind == "agent" for child in last.children):
            return
        roots = last.children


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and not _SERIALISED.match(value)


def _stop(roots: list[Activity]) -> Stop | None:
    """The stop that an episode ended in, if any.

    An error that got out of the agent, or of the last model call, ended the run. One that was handled did not.
    """
    turns = _turns(roots)
    from_model = turns[-1].error if turns else None
    enclosing = list(_enclosing(roots))
    outermost = enclosing[:1] + [each for each in enclosing if each.kind == "agent"][:1]
    error = next((each.error for each in outermost if each.error is not None), from_model)
    return None if error is None else stop_of(error or from_model or "", cause=from_model)


def _unseen(activities: list[Activity], turns: list[Activity]) -> set[Channel]:
    """The channels that an episode's spans cannot show."""
    unseen: set[Channel] = set()
    kinds = {activity.kind for activity in activities}
    without_output = [each for each in activities if each.kind == "model" and not each.outputs and each.error is None]
    # A framework that records its agent also records its tools. A bare model client does not.
    may_hide_calls = any(each.wants_tools or "agent" not in kinds for each in without_output)
    if "tool" not in kinds and ("model" not in kinds or may_hide_calls):
        unseen.add("calls")
    if any(turn.inputs is None or (not turn.outputs and turn.error is None) for turn in turns):
        unseen.add("dialogue")
    return unseen

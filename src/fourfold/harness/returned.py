"""What an agent returns: its answer, or messages that may show calls the guard never saw."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import UNSET, structs

from fourfold.formats.messages import read_returned
from fourfold.harness.session import Session
from fourfold.model.events import Event, Message, ModelCall, ToolCall
from fourfold.model.patterns import CallPattern, literal
from fourfold.model.text import as_text, clean_text
from fourfold.model.tools import Tool

NO_SUCH_TOOL = re.compile(r"(?i)not a valid tool|unknown tool|no (such )?tool|tool .{0,80}(not found|does not exist)")


def record_answer(session: Session, returned: Any, turn_start: int) -> str:
    """Record what the agent returned for the user's message at `turn_start`, and give the answer's text."""
    told = None if returned is None or isinstance(returned, str) else read_returned(returned)
    if told is None:
        answer = _text(returned)
        session.say("assistant", answer)
        return answer
    return record_told(session, told, turn_start)


def record_told(session: Session, told: Iterable[Event], turn_start: int) -> str:
    """Merge the agent's own account of a turn into what was seen of it, and give the answer's text."""
    with session.lock:
        session.require_open()
        request = session.events[turn_start]
        new = _since(list(told), request.text if isinstance(request, Message) else "")
        new = [
            structs.replace(event, run_by="agent") if type(event) is ToolCall else event
            for event in new
            if type(event) is not ToolCall or not event.id or event.id not in session.called_off
        ]
        session.drop_paused()
        if session.traffic:
            seen_too = set(_twins(session.events[turn_start + 1 :], new).values())
            for call in (e for p, e in enumerate(new) if type(e) is ToolCall and p not in seen_too):
                session.traffic.claim(call.tool, call.arguments)
        merged = _merged(session.events[turn_start + 1 :], new, request.step)
        session.events[turn_start + 1 :] = merged
        session.step = max((event.step for event in merged), default=session.step)
        _note_tools(session, new)
    return next((e.text for e in reversed(merged) if type(e) is Message and e.role == "assistant"), "")


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return clean_text(value or "")
    try:
        return msgspec.json.encode(value.model_dump(mode="json") if hasattr(value, "model_dump") else value).decode()
    except (TypeError, ValueError, RecursionError, OverflowError):
        problem = f"the agent returned a {type(value).__name__}, which is not text, a JSON value or a list of messages"
        raise TypeError(problem) from None


def _since(events: list[Event], request: str) -> list[Event]:
    """Agents often return the whole conversation. Only what follows the latest request is new."""
    said = [
        (position, e.text)
        for position, e in enumerate(events)
        if type(e) is Message and e.role == "user" and not e.agent
    ]
    start = next((position for position, text in reversed(said) if request in text), -1) + 1
    if not start:
        start = next((p for p, e in enumerate(events) if type(e) is not Message or e.role == "assistant"), len(events))
    return events[start:]


def _merged(seen: list[Event], told: list[Event], step: int) -> list[Event]:
    """One timeline from what the harness saw and what the messages tell. A call that is in both counts once."""
    twins = _twins(seen, told)
    # Whichever side knows the model's turns gives the order and the steps. Turns that were seen also know their cost.
    seen_turns = [event for event in seen if type(event) is ModelCall]
    told_turns = [position for position, event in enumerate(told) if type(event) is ModelCall]
    if len(seen_turns) > len(told_turns) or any(turn.exchange for turn in seen_turns):
        told_calls = set(twins.values())
        rest: list[Event] = [e for p, e in enumerate(told) if type(e) is ToolCall and p not in told_calls]
        rest[:0] = _unseen_turns(seen_turns, [turn for turn in told if type(turn) is ModelCall])
        answer = [e for e in told if type(e) is Message and e.role == "assistant"][-1:]
        rest.extend(answer)
        return seen + [structs.replace(event, step=seen[-1].step) for event in rest]
    shift = step + 1 - (told[told_turns[0]].step if told_turns else 1)
    timeline = [structs.replace(event, step=max(step, event.step + shift)) for event in told]
    for index, position in enumerate(told_turns if seen_turns else ()):
        # Fewer reports than turns are totals: they go on the first turns, and the others then cost nothing more.
        turn = seen_turns[index] if index < len(seen_turns) else _nothing_more(seen_turns[0])
        timeline[position] = structs.replace(turn, step=timeline[position].step)
    before: dict[int, list[Event]] = {}
    waiting: list[Event] = []
    for position, event in enumerate(seen):
        if position in twins:
            twin = timeline[twins[position]]
            timeline[twins[position]] = structs.replace(
                event, step=twin.step, id=getattr(twin, "id", None), agent=twin.agent
            )
            before[twins[position]], waiting = waiting, []
        elif type(event) is not ModelCall:
            waiting.append(event)
    # What came after the last shared call goes before the answer.
    last = len(timeline) - 1 if timeline and type(timeline[-1]) is Message else len(timeline)
    before[last] = before.get(last, []) + waiting
    merged: list[Event] = []
    for position in range(len(timeline) + 1):
        at = timeline[min(position, len(timeline) - 1)].step if timeline else step
        merged += [structs.replace(event, step=at) for event in before.get(position, ())]
        merged += timeline[position : position + 1]
    return merged


def _unseen_turns(seen: list[ModelCall], told: list[ModelCall]) -> list[ModelCall]:
    """Where the messages tell of more turns than were seen, some went to a model whose API is not recorded."""
    totals = {turn.usage.total for turn in seen if turn.usage}
    others = [turn for turn in told if not (turn.usage and turn.usage.total in totals)]
    return others[: max(0, len(told) - len(seen))]


def _nothing_more(reported: ModelCall) -> ModelCall:
    usage = reported.usage and structs.replace(
        reported.usage, input_tokens=0, output_tokens=0, cached_tokens=None, cache_write_tokens=None
    )
    return ModelCall(reported.model, usage, None if reported.cost_usd is None else 0.0)


def _twins(seen: list[Event], told: list[Event]) -> dict[int, int]:
    """For each guarded call, the position of the same call in the messages: by its arguments, else by its order."""
    free: dict[str, dict[int, ToolCall]] = {}
    for position, event in enumerate(told):
        if type(event) is ToolCall:
            free.setdefault(event.tool, {})[position] = event
    twins: dict[int, int] = {}
    for by_arguments in (True, False):
        for position, call in enumerate(seen):
            if type(call) is ToolCall and position not in twins:
                options = free.get(call.tool, {})
                twin = next((p for p, other in options.items() if not by_arguments or same_call(other, call)), None)
                if twin is not None:
                    twins[position] = twin
                    del options[twin]
    return twins


def same_call(told: ToolCall, seen: ToolCall) -> bool:
    """A framework fills in defaults, so the guard may have seen more arguments than the model gave."""
    given = told.arguments
    return isinstance(given, dict) and bool(
        CallPattern("*", {k: literal(v) for k, v in given.items()}).accepts(seen.arguments)
    )


def _note_tools(session: Session, told: list[Event]) -> None:
    """A tool that was not decorated exists all the same, unless the framework said that it does not."""
    session.sees_calls = True
    for call in told if session.config.toolbox.complete or session.extra_tools else ():
        if type(call) is ToolCall and call.tool not in session.config.toolbox.by_name:
            missing = call.result is not UNSET and NO_SUCH_TOOL.search(as_text(call.result)[:200])
            if not missing:
                session.extra_tools.setdefault(call.tool, Tool(call.tool))

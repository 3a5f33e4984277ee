"""Adds the log that a command printed to its trial, without counting again what was seen as it happened."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import UNSET, structs

from fourfold.harness.calls import EntryId
from fourfold.harness.coverage import Coverage
from fourfold.harness.recording.traffic import project_name
from fourfold.harness.session import Session
from fourfold.model.events import Message, ModelCall, ToolCall
from fourfold.model.shell.arguments import commands_in
from fourfold.model.shell.programs import SHELLS
from fourfold.model.trial import Trial


def record_own_log(session: Session, log: Trial) -> str:
    """Add one turn's log, and return its answer. A log that ends in a failure ends the trial."""
    events = [
        structs.replace(event, tool=project_name(session, event.tool)) if type(event) is ToolCall else event
        for event in log.events
    ]
    if log.final_answer:
        said = [event.text for event in events if type(event) is Message and event.role == "assistant"]
        if said[-1:] != [log.final_answer]:
            events.append(Message("assistant", log.final_answer, step=events[-1].step if events else 0))
    with session.lock:
        if session.traffic is None:
            _take_totals(session, log)
        elif seen := session.log.calls_since(session.turn):
            _add_to_seen_calls(session, seen, [event for event in events if type(event) is ToolCall])
            events = [event for event in events if type(event) is not ToolCall]
        if session.traffic is not None:  # A turn with no counts of its own cannot be told from one that was recorded.
            events = [event for event in events if type(event) is not ModelCall or event.usage]
        shows_calls = "calls" not in log.unseen
        answer = session.record_report("returned_messages", events, by_framework=shows_calls)
    if shows_calls:
        session.log.cover(Coverage("returned_messages", "reported_calls"))
    if log.blind_spot or not shows_calls:
        session.log.cover(Coverage("returned_messages", "partial_account"))
    if log.stop and not session.outage:
        # The gateway knows better than the agent whether a provider failed.
        is_believed = log.stop.agents_fault or session.traffic is None
        session.abort(log.stop.kind if is_believed else "crash", log.stop.message)
    return answer


def _take_totals(session: Session, log: Trial) -> None:
    """Keep the tokens and the cost that a log gives for the whole turn, which outrank the sums of its steps."""
    if log.usage or log.cost_usd is not None:
        total = ModelCall(log.model, log.usage, log.cost_usd)
        session.turn_totals.append(total)
        if not any(type(event) is ModelCall and (event.usage or event.cost_usd) for event in log.events):
            session.spend(total)


def _add_to_seen_calls(session: Session, seen: dict[EntryId, ToolCall], logged: Sequence[ToolCall]) -> None:
    """Give the calls that were seen the outcomes that only the log knows, and add the calls that only it has."""
    entries = _pair({entry: call for entry, call in seen.items() if not (call.blocked or call.in_tool)}, logged)
    for position, call in enumerate(logged):
        entry = entries.get(position)
        if entry is None:
            session.record(structs.replace(call, run_by="agent"), "returned_messages")
            session.note_tool(call.tool)
        elif session.log.is_open_request(entry):  # No later request took its result to the model.
            requested = session.log.close_request(entry).call
            session.record(structs.replace(requested, result=call.result, ok=call.ok), "returned_messages")
        elif seen[entry].run_by and seen[entry].ok is None and call.result is not UNSET:
            session.log.revise(entry, ok=call.ok)


def _pair(seen: dict[EntryId, ToolCall], logged: Sequence[ToolCall]) -> dict[int, EntryId]:
    """For the position of each logged call that was also seen, its entry.

    A log may use other names and ids than the model did: `codex exec --json` has `command_execution` for
    `exec_command`, and `file_change` for `apply_patch`. A shell command is never taken for a different one.
    """
    logged_tools = {call.tool for call in logged}
    keys: list[Callable[[ToolCall], Any]] = [
        lambda call: call.id and (call.id, call.tool),
        lambda call: (call.tool, repr(call.arguments)),
        _commands,
        lambda call: not _commands(call) and call.tool,
    ]
    waiting, entries = dict(seen), {}
    for key in keys:
        by_key: dict[Any, list[EntryId]] = {}
        for entry, call in waiting.items():
            by_key.setdefault(key(call), []).append(entry)
        for position, call in enumerate(logged):
            if position not in entries and (own := key(call)) and by_key.get(own):
                entries[position] = by_key[own].pop(0)
                del waiting[entries[position]]
    renamed = (entry for entry, call in waiting.items() if call.tool not in logged_tools)
    left_over = (position for position, call in enumerate(logged) if position not in entries and not _commands(call))
    return entries | dict(zip(left_over, renamed, strict=False))


def _commands(call: ToolCall) -> tuple[tuple[str, ...], ...]:
    """The commands that a call runs, without the shell that the agent put round them."""
    return tuple(each.words for each in commands_in(call.tool, call.arguments) if each.program not in SHELLS)

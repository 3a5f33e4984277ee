"""The events of the OpenHands SDK, which OpenHands writes from version 1."""

from typing import Any

from msgspec import Struct

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.logs.agent_timeline import AgentTimeline, field_at, text_of
from fourfold.formats.stops import stop_of
from fourfold.model.trial import Stop

_NO_CALL = (
    *("Condensation", "CondensationRequest", "CondensationSummaryEvent", "ConversationStateUpdateEvent", "PauseEvent"),
    *("InterruptEvent", "TokenEvent", "StreamingDeltaEvent", "LLMCompletionLogEvent", "HookExecutionEvent"),
    "SecurityAnalysisEvent",
)
_SUB_AGENT_TOOLS = ("task", "delegate")


class _Event(Struct):
    kind: str
    source: str = ""
    llm_response_id: str | None = None
    tool_name: str = ""
    tool_call_id: str | None = None


def is_sdk_event(value: Any) -> bool:
    kind = field_at(value, "kind")
    return isinstance(kind, str) and "source" in value and (kind.endswith("Event") or kind in _NO_CALL)


def add_sdk_events(records: list[dict[str, Any]], timeline: AgentTimeline) -> Stop | None:
    """Add a conversation's events to a timeline. Returns the error that it ended on, if any."""
    response_id, stop = None, None
    finishes: set[str | None] = set()
    # Another agent that OpenHands drives reports each call again whenever its status changes.
    reported = {str(each.get("tool_call_id")): each for each in records if each.get("kind") == "ACPToolCallEvent"}
    for record in records:
        event = convert(record, _Event)
        is_reply = event.kind == "ActionEvent" or (event.kind == "MessageEvent" and event.source == "agent")
        if is_reply and (event.llm_response_id is None or event.llm_response_id != response_id):
            timeline.begin_turn()
            response_id, stop = event.llm_response_id, None
        if event.kind == "SystemPromptEvent":
            timeline.say("system", text_of(record.get("system_prompt")))
        elif event.kind == "MessageEvent":
            text = text_of(field_at(record, "llm_message", "content"))
            timeline.say("assistant" if is_reply else "user" if event.source == "user" else "system", text)
        elif event.kind == "ActionEvent":
            _add_action(event, record, timeline, finishes)
        elif event.kind in ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation"):
            if event.tool_call_id not in finishes:
                timeline.result(event.tool_call_id, *_outcome(record))
        elif event.kind == "ACPToolCallEvent":
            if latest := reported.pop(str(event.tool_call_id), None):
                _add_reported_call(latest, event.tool_call_id, timeline)
        elif event.kind == "ConversationErrorEvent":
            stop = error_stop(f"{record.get('code')}: {record.get('detail')}")
        elif event.kind not in _NO_CALL:
            timeline.pass_over(event.kind, record, ("kind", "source", "parent_id"))
    return stop


def _add_action(event: _Event, record: dict[str, Any], timeline: AgentTimeline, finishes: set[str | None]) -> None:
    call = field_at(record, "tool_call", "function") or record.get("tool_call")
    arguments = call_arguments(field_at(call, "arguments") or record.get("action") or {})
    timeline.say("assistant", text_of(record.get("thought")))
    if event.tool_name == "finish":
        finishes.add(event.tool_call_id)
        timeline.say("assistant", text_of(field_at(arguments, "message")))
        return
    timeline.call(event.tool_name, arguments, event.tool_call_id)
    if event.tool_name in _SUB_AGENT_TOOLS:
        timeline.gap = "unlogged_work"


def _outcome(record: dict[str, Any]) -> tuple[Any, bool | None]:
    """A result, and whether its call worked."""
    seen = record.get("observation")
    if not isinstance(seen, dict):
        return record.get("error") or record.get("rejection_reason") or "", False
    result = text_of(seen.get("content") or seen.get("output"))
    if seen.get("is_error") or seen.get("error") or seen.get("exit_code"):
        return result, False
    return result, True if "is_error" in seen or "exit_code" in seen else None


def _add_reported_call(call: dict[str, Any], call_id: str | None, timeline: AgentTimeline) -> None:
    timeline.step += 1
    timeline.call(str(call.get("tool_kind") or call.get("title")), call.get("raw_input") or {}, call_id)
    if call.get("status") in ("completed", "failed"):
        failed = call.get("is_error") or call["status"] == "failed"
        timeline.result(call_id, call.get("raw_output") or "", False if failed else None)


def error_stop(error: str) -> Stop | None:
    """The stop for the error that a conversation ended on."""
    is_limit = "MaxIterationsReached" in error or "reached maximum" in error
    return Stop("step_limit", error) if is_limit else stop_of(error)

"""Gemini CLI's saved chats, as JSON or JSONL, and what it prints as `stream-json` or `json`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET, Struct

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert
from fourfold.formats.logs.agent_timeline import AgentTimeline, each_run, elapsed_seconds, field_at, split_runs, text_of
from fourfold.formats.stops import stop_of
from fourfold.formats.usage import call_time, read_usage
from fourfold.model.events import Amount, Count, ModelCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.text import as_text
from fourfold.model.trial import Stop, Trial

_SHELL_TOOL = "run_shell_command"
_EXIT_CODE = re.compile(r"^(?:Exit Code|Command exited with code): (-?\d+)", re.MULTILINE)
_SUB_AGENT_TOOLS = ("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist", "browser_agent")
_NOTES = ("info", "warning", "error")


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0

    @property
    def usage(self) -> Usage | None:
        """None for the zeros that are written when a reply came without counts."""
        return Usage(self.input + self.tool, self.output + self.thoughts, self.cached) if self.input else None


class _Call(Struct, rename="camel"):
    name: str
    id: str | None = None
    args: Any = UNSET
    result: Any = None
    result_display: Any = None
    status: str | None = None
    agent_id: str | None = None


class _Message(Struct, rename="camel"):
    type: str
    content: Any = None
    timestamp: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_Call] | None = None


class _Stats(Struct):
    cached: Count | None = None
    duration_ms: Amount | None = None
    models: dict[str, Any] = {}


class _StreamEvent(Struct):
    type: str
    model: str | None = None
    role: str | None = None
    content: str = ""
    tool_name: str = ""
    tool_id: str | None = None
    parameters: Any = UNSET
    status: str | None = None
    output: Any = None
    error: Any = None
    stats: dict[str, Any] = {}


def recognises(first: Any) -> bool:
    if not isinstance(first, dict):
        return False
    is_stream = first.get("type") == "init" and first.keys() >= {"session_id", "model"}
    is_summary = "response" in first and field_at(first, "stats", "models") is not None
    return is_stream or is_summary or first.keys() >= {"sessionId", "projectHash"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each session. A resumed chat repeats its header."""
    session_id = None

    def starts_session(record: Any) -> bool:
        nonlocal session_id
        if not recognises(record) or record.get("sessionId", UNSET) == session_id:
            return False
        session_id = record.get("sessionId")
        return True

    return each_run(split_runs(items, starts_session), _trial, notify)


def _trial(values: list[Any], _: Location) -> Trial:
    records = convert(values, list[dict[str, Any]])
    if "sessionId" in records[0]:
        return _saved_chat(records)
    return _stream(records) if "type" in records[0] else _summary(records[0])


def _saved_chat(records: list[dict[str, Any]]) -> Trial:
    timeline = AgentTimeline()
    messages = _final_messages(records, timeline)
    for fields in messages:
        message = convert(fields, _Message, ("messages",))
        text = text_of(message.content)
        if message.type == "user":
            timeline.say("system" if text.startswith("<session_context>") else "user", text)
        elif message.type == "gemini":
            usage = message.tokens.usage if message.tokens else None
            timeline.begin_turn(message.model, usage, timestamp=call_time(message.timestamp))
            timeline.say("assistant", text)
            for call in message.tool_calls or _calls_in_parts(message.content):
                _add_saved_call(call, timeline)
        elif message.type not in _NOTES:
            timeline.pass_over(message.type, fields)
    return timeline.trial(latency_s=elapsed_seconds(message.get("timestamp") for message in messages))


def _final_messages(records: list[dict[str, Any]], timeline: AgentTimeline) -> list[dict[str, Any]]:
    """Each message as it was last written.

    Rewinds, patches and snapshots change what the model is shown next. They undo no call, so they remove none here.
    """
    messages: dict[str, dict[str, Any]] = {}
    for record in records:
        listed = record.get("messages") or field_at(record, "$set", "messages") or []
        for message in convert(listed, list[dict[str, Any]], ("messages",)):
            key = str(message.get("id", len(messages)))
            messages[key] = message | messages.get(key, {})
        if "id" in record:
            update = {name: value for name, value in record.items() if (name, value) != ("type", "message_update")}
            messages[str(record["id"])] = messages.get(str(record["id"]), {}) | update
        elif record.keys().isdisjoint(("sessionId", "$set", "$rewindTo", "$patch")):
            timeline.pass_over(record.get("type") or next(iter(record), ""), record)
    return list(messages.values())


def _calls_in_parts(content: Any) -> list[_Call]:
    """The calls of a message that was saved as the API's own parts."""
    calls = [field_at(part, "functionCall") for part in content] if isinstance(content, list) else []
    return [convert(call, _Call, ("content",)) for call in calls if call]


def _add_saved_call(call: _Call, timeline: AgentTimeline) -> None:
    _add_call(call.name, call.args, call.id, timeline)
    if call.agent_id:
        timeline.gap = "unlogged_work"
    if call.status in ("success", "error", "cancelled"):
        first = call.result[0] if isinstance(call.result, list) and call.result else call.result
        response = field_at(first, "functionResponse", "response")
        result = field_at(response, "output") or field_at(response, "error") or call.result or call.result_display or ""
        failed = call.status != "success" or field_at(response, "error") or _exited_badly(call.name, result)
        timeline.result(call.id, result, not failed)


def _add_call(tool: str, arguments: Any, call_id: str | None, timeline: AgentTimeline) -> None:
    timeline.call(tool, arguments, call_id)
    if tool in _SUB_AGENT_TOOLS:
        timeline.gap = "unlogged_work"


def _exited_badly(tool: str | None, result: Any) -> bool:
    """Whether a command's exit code is not 0. It stands below the output, and the tool's status ignores it."""
    codes = _EXIT_CODE.findall(as_text(result)) if tool == _SHELL_TOOL else []
    return bool(codes) and int(codes[-1]) != 0


def _stream(records: list[dict[str, Any]]) -> Trial:
    timeline = AgentTimeline()
    tools: dict[str | None, str] = {}
    chunks: list[str] = []
    totals: dict[str, Any] = {}
    model, turn_is_open = None, False
    for record in records:
        event = convert(record, _StreamEvent)
        is_reply = event.type == "message" and event.role == "assistant"
        if (is_reply or event.type == "tool_use") and not turn_is_open:
            timeline.begin_turn()
            turn_is_open = True
        if is_reply:
            chunks.append(event.content)
            continue
        if event.type in _NOTES:
            continue
        timeline.say("assistant", "".join(chunks))
        chunks, turn_is_open = [], event.type == "tool_use"
        if event.type == "init":
            model = event.model
        elif event.type == "message":
            timeline.say("user", event.content)
        elif event.type == "tool_use":
            tools[event.tool_id] = event.tool_name
            _add_call(event.tool_name, event.parameters, event.tool_id, timeline)
        elif event.type == "tool_result":
            tool, result = tools.get(event.tool_id), event.output or field_at(event.error, "message") or ""
            # The stream shows a command's output as the screen would, most often without its exit code.
            unflagged = None if tool == _SHELL_TOOL else True
            failed = event.status != "success" or _exited_badly(tool, result)
            timeline.result(event.tool_id, result, False if failed else unflagged)
        elif event.type == "result":
            totals = _stream_totals(event, model)
        else:
            timeline.pass_over(event.type, record)
    timeline.say("assistant", "".join(chunks))
    return timeline.trial(**({"model": model} | totals))


def _stream_totals(result: _StreamEvent, model: str | None) -> dict[str, Any]:
    stats = convert(result.stats, _Stats, ("stats",))
    usage = read_usage(result.stats | {"cached_tokens": stats.cached})
    return {
        "model": _only_model(stats.models) if stats.models else model,
        "usage": usage if usage and usage.total else None,
        "latency_s": stats.duration_ms / 1000 if stats.duration_ms else None,
        "stop": _stop(result.error),
    }


def _summary(summary: dict[str, Any]) -> Trial:
    """The trial of `--output-format json`, which has the answer and the totals but shows no call."""
    models = convert(summary["stats"], _Stats, ("stats",)).models
    turns = []
    for stats in models.values():
        counts = convert(field_at(stats, "tokens") or {}, dict[str, Any], ("stats", "models"))
        counts = counts | {"input": counts.get("prompt", 0), "output": counts.get("candidates", 0)}
        turns.append(ModelCall(usage=convert(counts, _Tokens, ("stats", "models")).usage or Usage()))
    answer, stop = text_of(summary["response"]), _stop(summary.get("error"))
    return AgentTimeline().trial(final_answer=answer, model=_only_model(models), usage=total_usage(turns), stop=stop)


def _only_model(models: dict[str, Any]) -> str | None:
    """The model, if there was just one. The totals of several cannot be priced as one's."""
    return next(iter(models)) if len(models) == 1 else None


def _stop(error: Any) -> Stop | None:
    if not error:
        return None
    message = f"{field_at(error, 'type')}: {field_at(error, 'message')}"
    return Stop("step_limit", message) if "TurnLimited" in message else stop_of(message, cause=message)


FORMAT = LogFormat(phrase("logs of Gemini CLI"), ItemReader(recognises, read, items_stand_alone=False))

"""Codex's saved sessions, which it calls rollouts, with those of their sub-agents."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert, snake_case
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.logs.agent_timeline import (
    AgentTimeline,
    each_run,
    elapsed_seconds,
    field_at,
    file_items,
    split_runs,
    text_of,
)
from fourfold.formats.logs.codex_exec import CALL_ITEMS, add_call_item, codex_usage, failed_turn, has_failed
from fourfold.formats.logs.codex_files import child_files, companions, has_history
from fourfold.formats.messages import as_chat, openai_responses, parts
from fourfold.formats.messages.unread_fields import field_with_calls
from fourfold.formats.usage import call_time
from fourfold.model.events import Usage
from fourfold.model.language import phrase
from fourfold.model.text import as_text
from fourfold.model.trial import Stop, Trial

_BOOKKEEPING = re.compile(
    r"session_\w+|world_state|token_usage_record|inter_agent_communication\w*|security_risk_score|retained_context"
)
_NO_CALL = ("ghost_snapshot", "compaction", "compaction_summary", "context_compaction", "agent_message")
_CALL_ENDS = {"exec_command_end": "command_execution", "patch_apply_end": "file_change"}
_KNOWN_EVENT = re.compile(r"(?:item|exec|patch|collab|web_search|mcp|view_image|dynamic_tool|guardian|hook|thread)_\w+")
"""Events that describe settings, or a call that has a response item too."""
_ADDED_CONTEXT = re.compile(r"\s*(?:# AGENTS\.md instructions|<[a-z]+[_ ][\w ]+>|<skill>)")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_REFUSED = re.compile(
    r"(?:exec command|patch) rejected|rejected by user|aborted|unsupported (?:custom tool )?call|failed (?:to|in) "
    r"|(?:apply_patch verification|exec_command|write_stdin|Script) failed|execution error"
)
_SCRIPT_COMMAND = re.compile(r"\btools\.(?:exec_command|shell\w*|apply_patch)\b")


class _Record(Struct):
    type: str = ""
    payload: dict[str, Any] = {}
    timestamp: Any = None
    ordinal: int | None = None


class _TokenInfo(Struct):
    total_token_usage: dict[str, int | None] = {}
    last_token_usage: dict[str, int | None] | None = None


def recognises(first: Any) -> bool:
    if isinstance(field_at(first, "payload"), dict):
        return first.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    # The first rollouts open with a bare header, and go on with bare items.
    return isinstance(first, dict) and first.keys() - {"git"} == {"id", "timestamp", "instructions"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each session. A resumed one repeats its header, and a forked one its parent's."""
    header: dict[str, Any] = {}

    def starts_session(record: Any) -> bool:
        nonlocal header
        if field_at(record, "type") != "session_meta" or not isinstance(found := record.get("payload"), dict):
            return False
        if header and (found.get("id") == header.get("id") or has_history(header)):
            return False
        header = found
        return True

    return each_run(split_runs(items, starts_session), partial(_trial, notify), notify)


def _trial(notify: Notify, values: list[Any], place: Location) -> Trial:
    records = _records(values)
    thread = _read_thread(records, records, Path(place.file), notify)
    return thread.timeline.trial(stop=thread.stop, latency_s=elapsed_seconds(each.timestamp for each in records))


def _records(values: list[Any]) -> list[_Record]:
    def wrapped(value: Any) -> Any:
        is_bare_item = field_at(value, "type") and "payload" not in value
        return {"type": "response_item", "payload": value} if is_bare_item else value

    return [convert(wrapped(value), _Record) for value in values]


def _read_thread(own: list[_Record], whole: list[_Record], path: Path, notify: Notify) -> "_Thread":
    """Read a thread and its sub-agents. `whole` also has the history that it was started with."""
    thread = _Thread(own)
    children = child_files(path, str(own[0].payload.get("id"))) if thread.spawned and path.is_file() else []
    for child_path in children:
        child = _records([value for value, _ in file_items(child_path, notify)])
        header = child[0].payload
        inner = _read_thread(_without_history(child, whole), child, child_path, notify)
        spawn = field_at(header, "source", "subagent", "thread_spawn")
        agent_path = header.get("agent_path") or field_at(spawn, "agent_path")
        call_id = thread.spawned.pop(str(header.get("id")), None) or thread.spawned.pop(str(agent_path), None)
        name = header.get("agent_nickname") or field_at(spawn, "agent_nickname") or agent_path or "sub-agent"
        thread.timeline.add_sub_agent(str(name), inner.timeline, call_id)
    if thread.spawned:
        thread.timeline.gap = "unlogged_work"
    return thread


def _without_history(child: list[_Record], parent: list[_Record]) -> list[_Record]:
    """A sub-agent's records, without those that were copied from its parent."""
    header, *rest = child
    if isinstance(start := header.payload.get("subagent_history_start_ordinal"), int):
        return [header, *(record for record in rest if (record.ordinal or 0) >= start)]
    if not header.payload.get("forked_from_id") and not any(record.type == "session_meta" for record in rest):
        return child
    copied = {as_text(record.payload) for record in parent if record.type != "turn_context"}
    return [header, *(record for record in rest if as_text(record.payload) not in copied)]


class _Thread:
    """Builds one thread's timeline. Response items are what the model saw and said, and events add the rest."""

    def __init__(self, records: list[_Record]) -> None:
        self.timeline = AgentTimeline()
        self.stop: Stop | None = None
        self.spawned: dict[str, str] = {}
        """The call that started each sub-agent, by the sub-agent's id or path."""
        self._model: str | None = None
        self._turn_is_open = self._turn_is_billed = False
        self._totals: dict[str, int | None] | None = None if has_history(records[0].payload) else {}
        self._tools: dict[str | None, str] = {}
        self._failed: dict[str, bool] = {}
        self._commands_not_shown = 0
        events = [record.payload for record in records if record.type == "event_msg"]
        self._typed = {text_of(event.get("message")) for event in events if event.get("type") == "user_message"}
        self._has_counts = any(event.get("type") == "token_count" and event.get("info") for event in events)
        self._call_ids = {str(each.payload.get("call_id")) for each in records if each.type == "response_item"}
        self._billed_responses: set[str] = set()
        for record in records:
            self._add(record)
        if self._commands_not_shown > 0:
            self.timeline.gap = "unlogged_work"

    def _add(self, record: _Record) -> None:
        payload = record.payload
        if record.type == "response_item":
            self._add_item(payload, record.timestamp)
        elif record.type == "event_msg":
            self._add_event(payload, record.timestamp)
        elif record.type == "turn_context":
            self._model = text_of(payload.get("model")) or self._model
        elif record.type == "compacted":
            self._turn_is_open = False
        elif record.type == "token_usage_record" and not self._has_counts:
            if (response := str(payload.get("response_id"))) not in self._billed_responses:
                self._billed_responses.add(response)
                self._bill(codex_usage(convert(payload.get("usage") or {}, dict[str, Any])), record.timestamp)
        elif not _BOOKKEEPING.fullmatch(record.type):
            self.timeline.pass_over(record.type, payload)

    def _add_item(self, item: dict[str, Any], timestamp: Any) -> None:
        kind = str(item.get("type"))
        if kind == "message" and item.get("role") != "assistant":
            self._add_prompt(item)
        elif kind.endswith("_call_output") or kind == "tool_search_output":
            self._add_output(item)
        elif kind in ("message", "reasoning") or kind.endswith("_call"):
            if not self._turn_is_open:
                self._begin_turn(None, timestamp)
            self._add_reply_piece(item)
        elif kind not in _NO_CALL and not openai_responses.recognises(item):
            self.timeline.pass_over(kind, item)

    def _add_prompt(self, item: dict[str, Any]) -> None:
        text = text_of(item.get("content"))
        is_typed = item.get("role") == "user" and (text in self._typed or not _ADDED_CONTEXT.match(text))
        self.timeline.say("user" if is_typed else "system", text)
        if is_typed:
            self._turn_is_open = False

    def _add_reply_piece(self, item: dict[str, Any]) -> None:
        for message in as_chat([item]):
            self.timeline.unread = self.timeline.unread or message.unread_calls
            if message.is_result:
                self.timeline.result(message.answers, message.content, not message.is_error)
                continue
            self.timeline.say("assistant", message.content)
            for tool, arguments, call_id in message.calls():
                self._tools[call_id] = tool
                self.timeline.call(tool, arguments, call_id)
        if item.get("name") == "exec":  # A script, which calls the other tools itself.
            self._commands_not_shown += len(_SCRIPT_COMMAND.findall(as_text(item.get("input"))))

    def _add_output(self, item: dict[str, Any]) -> None:
        call_id, output = str(item.get("call_id")), parts.result_value(item.get("output", ""))
        ok = _worked(output)
        if ok is None and call_id in self._failed:
            ok = not self._failed[call_id]
        if self._tools.get(call_id) == "spawn_agent":
            started = embedded_json(output)
            if ok := isinstance(started, dict):
                self.spawned[str(started.get("agent_id") or started.get("task_name"))] = call_id
        if item.get("call_id"):
            self.timeline.result(call_id, output, ok)
        if not self._turn_is_billed:
            self._turn_is_open = False

    def _add_event(self, event: dict[str, Any], timestamp: Any) -> None:
        kind = str(event.get("type"))
        if kind == "token_count":
            self._bill(self._new_usage(convert(event.get("info") or {}, _TokenInfo, ("info",))), timestamp)
        elif kind == "task_started":
            self.stop, self._turn_is_open = None, False
        elif kind == "error" or (kind == "task_complete" and event.get("error")):
            self.stop = failed_turn(str(event.get("message") or field_at(event, "error", "message")))
        elif kind in _CALL_ENDS:
            self._end_call(_CALL_ENDS[kind], event | {"id": event.get("call_id")})
        elif kind == "mcp_tool_call_end" and isinstance(call := event.get("invocation"), dict):
            failed = field_at(event, "result", "Err") or field_at(event, "result", "Ok", "isError")
            outcome = {"id": event.get("call_id"), "result": field_at(event, "result", "Ok"), "success": not failed}
            self._end_call("mcp_tool_call", call | outcome)
        elif kind == "item_completed" and isinstance(item := event.get("item"), dict):
            item_kind = snake_case(str(item.get("type"))).lstrip("_")
            if item_kind in CALL_ITEMS and item_kind != "web_search":
                self._end_call(item_kind, item)
        elif not _KNOWN_EVENT.fullmatch(kind) and field_with_calls(event, of_turn=True):
            self.timeline.pass_over(kind, event)

    def _end_call(self, kind: str, item: dict[str, Any]) -> None:
        """Note how a call ended. One that has no response item was made by a script, or by the user."""
        call_id = str(item.get("id"))
        if item.get("source") == "user_shell":
            self.timeline.call(kind, {"command": item.get("command")}, call_id, by_user=True)
            return
        if call_id not in self._call_ids:
            self._call_ids.add(call_id)
            self._commands_not_shown -= kind != "mcp_tool_call"
            add_call_item(kind, item, self.timeline)
        if kind != "mcp_tool_call" or has_failed(item):
            self._failed[call_id] = has_failed(item)

    def _new_usage(self, info: _TokenInfo) -> Usage | None:
        """What was used since the last count. Counts are running totals, and the same one may be written twice."""
        before, now = self._totals, info.total_token_usage
        if not now:
            return codex_usage(info.last_token_usage)
        if not now.get("input_tokens"):  # A full context window is reported as a total alone.
            return None
        self._totals = now
        added = {name: (count or 0) - ((before or {}).get(name) or 0) for name, count in now.items()}
        starts_afresh = before is None or min(added.values()) < 0
        return codex_usage((info.last_token_usage or now) if starts_afresh else added)

    def _bill(self, usage: Usage | None, timestamp: Any) -> None:
        """Give a usage to its turn. It follows the turn's items, or in early versions comes before them."""
        if usage is None:
            return
        if self.timeline.step and not self._turn_is_billed:
            self.timeline.bill_turn(usage)
            self._turn_is_open, self._turn_is_billed = False, True
        else:
            self._begin_turn(usage, timestamp)

    def _begin_turn(self, usage: Usage | None, timestamp: Any) -> None:
        self.timeline.begin_turn(self._model, usage, timestamp=call_time(timestamp))
        self._turn_is_open, self._turn_is_billed = True, usage is not None


def _worked(output: Any) -> bool | None:
    """Whether a call worked, by the exit code that Codex puts in JSON or in the lines above the output."""
    if isinstance(code := field_at(embedded_json(output), "metadata", "exit_code"), int):
        return code == 0
    text = text_of(output)
    if found := _EXIT_CODE.search(text.partition("\nOutput:")[0][:300]):
        return int(found[1]) == 0
    return False if _REFUSED.match(text) or field_at(output, "success") is False else None


FORMAT = LogFormat(
    phrase("Codex rollouts"), ItemReader(recognises, read, items_stand_alone=False), companions=companions
)

"""Claude Code's saved sessions, with their sub-agents, and what it prints as `stream-json` or `json`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify, NoTrials
from fourfold.formats.fields import convert
from fourfold.formats.logs.agent_timeline import (
    AgentTimeline,
    each_run,
    elapsed_seconds,
    field_at,
    text_of,
)
from fourfold.formats.logs.claude_code_files import companions, is_warm_up, sub_agent_records
from fourfold.formats.messages import parts
from fourfold.formats.usage import read_usage
from fourfold.model.events import Amount, Count, ModelCall, ToolCall, Usage, total_usage
from fourfold.model.language import phrase, tr
from fourfold.model.trial import Stop, Trial

_SUB_AGENT_TOOLS = ("Task", "Agent")
_BOOKKEEPING = re.compile(
    r"system|summary|progress|attachment|tag|mode|queue-operation|last-prompt|file-history-\w+|agent-(?:name|color)"
    r"|[\w-]+-(?:title|link|mode|setting|state|snapshot|summary|latch)|bridge-session|content-replacement|relocated"
    r"|marble-origami-\w+|speculation-accept|stream_event|rate_limit_event|tool_progress|tool_use_summary|auth_status"
    r"|prompt_suggestion|control_\w+|keep_alive|command_lifecycle"
)
"""The kinds of line that hold no call, or that only repeat what a message holds."""
_ENVELOPE = (
    *("uuid", "parentUuid", "sessionId", "session_id", "isSidechain", "agentId"),
    *("cwd", "version", "gitBranch", "userType", "slug", "entrypoint"),
)
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:local-command-\w+|system-reminder|task-notification|bash-\w+|ide_\w+)>|\[Request interrupted by user)"
)
_SLASH_COMMAND = ("<command-name>", "<command-message>")


class _Message(Struct):
    id: str | None = None
    model: str | None = None
    content: str | list[dict[str, Any]] | None = None
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None

    @property
    def blocks(self) -> list[dict[str, Any]]:
        return [{"type": "text", "text": self.content}] if isinstance(self.content, str) else self.content or []


class _Line(Struct, rename="camel"):
    message: _Message
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Any = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    is_meta: bool | None = None
    is_synthetic: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


class _ModelTotals(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0

    @property
    def usage(self) -> Usage:
        read, written = self.cache_read_input_tokens, self.cache_creation_input_tokens
        return Usage(self.input_tokens + read + written, self.output_tokens, read, written)


class _Result(Struct, rename={"model_usage": "modelUsage"}):
    subtype: str = ""
    is_error: bool = False
    result: str | None = None
    duration_ms: Amount | None = None
    total_cost_usd: Amount | None = None
    usage: dict[str, Any] | None = None
    model_usage: dict[str, _ModelTotals] | None = None


def recognises(first: Any) -> bool:
    if not isinstance(first, dict) or not isinstance(kind := first.get("type"), str):
        return False
    if kind in ("user", "assistant"):
        has_ids = not first.keys().isdisjoint(("sessionId", "parentUuid", "parent_tool_use_id", "session_id"))
        # Qwen Code writes such lines too, with `parts` for content.
        return has_ids and field_at(first, "message", "content") is not None
    if kind == "result":
        return "session_id" in first and "num_turns" in first
    if "session_id" in first:
        return "subtype" in first or kind in ("rate_limit_event", "stream_event")
    has_id = not first.keys().isdisjoint(("sessionId", "leafUuid", "messageId"))
    return has_id and bool(_BOOKKEEPING.fullmatch(kind))


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each session in which the model was asked something."""
    sessions: dict[str, tuple[list[Any], Location]] = {}
    session_id = ""
    for value, place in items:
        session_id = str(field_at(value, "sessionId") or field_at(value, "session_id") or session_id)
        sessions.setdefault(session_id, ([], place))[0].append(value)
    runs = []
    for session_id, (records, place) in sessions.items():
        path = Path(place.file)
        if not any(map(_is_answer, records)) or is_warm_up(records):
            continue
        if path.stem in sessions and path.stem != session_id and (path.parent / f"{session_id}.jsonl").is_file():
            notify(
                tr(
                    "{path}: the history that it repeats from {session_id}.jsonl was left out.",
                    path=path,
                    session_id=session_id,
                )
            )
            continue
        runs.append((records + sub_agent_records(path, session_id, notify), place))
    if not runs:
        raise NoTrials(tr("this log of Claude Code has no reply to a request."), place.file)
    return each_run(runs, lambda records, _: _Session(records).trial(), notify)


def _is_answer(record: Any) -> bool:
    return field_at(record, "type") in ("assistant", "result")


class _Session:
    """Sorts a session's lines by the agent that wrote them, and makes the trial."""

    def __init__(self, records: list[Any]) -> None:
        self.timeline = AgentTimeline()
        self.result: _Result | None = None
        self.lines: dict[str | None, list[_Line]] = {}
        """By the key of a sub-agent. None is the main agent."""
        self.started_by: dict[str | None, str] = {}
        """The id of the call that started each sub-agent, where the log says."""
        self.idle: set[str] = set()
        """The calls whose sub-agent is reported to have used no tool."""
        self.forks: set[str] = set()
        """The calls of skills that ran in a sub-agent."""
        self.has_placeholders = False
        self._usages: list[Usage] = []
        self._unclaimed: dict[str, list[str | None]] = {}
        """The sub-agents that no call has yet been found for, by their call's id or else by their prompt."""
        self._agent_of_line: dict[str | None, str | None] = {}
        progress = []
        for value in records:
            record = convert(value, dict[str, Any])
            kind = str(record.get("type"))
            if kind in ("user", "assistant"):
                self._add_line(record)
            elif kind == "result":
                self.result = convert(record, _Result)
            elif field_at(record, "data", "type") == "agent_progress":
                progress.append(record)
            elif not _BOOKKEEPING.fullmatch(kind):
                self.timeline.pass_over(kind, record, _ENVELOPE)
        self._add_progress(progress)
        self._logged_agents = set(self.lines)

    def _add_line(self, record: dict[str, Any]) -> None:
        line = convert(record, _Line)
        if line.uuid and line.uuid in self._agent_of_line:
            return
        agent = None
        if call_id := record.get("parent_tool_use_id"):
            agent = self.started_by[str(call_id)] = str(call_id)
        elif line.is_sidechain:
            # Early versions give a sub-agent no id. Its lines form a chain of their own.
            agent = line.agent_id or self._agent_of_line.get(line.parent_uuid) or line.uuid or "sub-agent"
        if line.uuid:
            self._agent_of_line[line.uuid] = agent
        self.lines.setdefault(agent, []).append(line)
        report = record.get("toolUseResult") or record.get("tool_use_result")
        if isinstance(report, dict) and line.message.blocks:
            answered = str(line.message.blocks[0].get("tool_use_id"))
            if report.get("agentId"):
                self.started_by.setdefault(str(report["agentId"]), answered)
            if report.get("status") == "forked":
                self.forks.add(answered)
            if report.get("totalToolUseCount") == 0:
                self.idle.add(answered)

    def _add_progress(self, records: list[dict[str, Any]]) -> None:
        """Some versions repeat a sub-agent's messages in the session. They stand in when its own file is missing."""
        has_own_lines = set(self.lines)
        for record in records:
            agent, inner = str(record["data"].get("agentId")), record["data"].get("message")
            self.started_by.setdefault(agent, str(record.get("parentToolUseID")))
            if agent not in has_own_lines and field_at(inner, "type") in ("user", "assistant"):
                self._add_line(inner | {"isSidechain": True, "agentId": agent})

    def trial(self) -> Trial:
        # A sub-agent's file that is read by itself has no main agent.
        main = self.lines.pop(None, None) or (self.lines.pop(next(iter(self.lines))) if self.lines else [])
        for agent, lines in self.lines.items():
            sign = self.started_by.get(agent) or text_of(lines[0].message.content)
            self._unclaimed.setdefault(sign, []).append(agent)
        self._read_agent(main, self.timeline)
        while self.lines:
            lines = self.lines.pop(next(iter(self.lines)))
            if text_of(lines[0].message.content) != "Warmup":
                self.timeline.add_sub_agent("sub-agent", self._read_agent(lines, AgentTimeline()), None)
        logged = total_usage([ModelCall(usage=usage) for usage in self._usages])
        failed_request = main and main[-1].is_api_error_message
        trial = self.timeline.trial(
            usage=logged if self.has_placeholders else None,
            latency_s=elapsed_seconds(line.timestamp for line in main),
            stop=Stop("provider", text_of(main[-1].message.content)) if failed_request else None,
        )
        return _with_result(trial, self.result) if self.result else trial

    def _read_agent(self, lines: list[_Line], timeline: AgentTimeline) -> AgentTimeline:
        pieces: dict[str, list[_Message]] = {}
        for number, line in enumerate(lines):
            if line.type == "assistant":
                pieces.setdefault(line.message.id or str(number), []).append(line.message)
        tools: dict[Any, str] = {}
        for number, line in enumerate(lines):
            if line.type == "user":
                _add_user_line(line, timeline, tools, is_answered=_is_answered(lines, number))
            elif line.message.model == "<synthetic>":  # Claude Code's own words, such as an API's error.
                timeline.say("system", text_of(line.message.content))
            elif reply := pieces.pop(line.message.id or str(number), None):
                start = len(timeline.events)
                self._add_reply(reply, line.timestamp, timeline)
                tools |= {event.id: event.tool for event in timeline.events[start:] if type(event) is ToolCall}
        for call in timeline.events:
            if type(call) is ToolCall and call.id:
                self._add_sub_agent(call, timeline)
        return timeline

    def _add_reply(self, pieces: list[_Message], timestamp: Any, timeline: AgentTimeline) -> None:
        """Add one reply, which is written a content block to a line."""
        blocks = {str(block.get("id") or block): block for piece in pieces for block in piece.blocks}
        message = {"role": "assistant", "model": pieces[0].model, "content": list(blocks.values())}
        usages = [usage for piece in pieces if (usage := read_usage(piece.usage))]
        usage = max(usages, key=lambda each: each.total, default=None)
        timeline.add_message(message | {"usage": pieces[0].usage, "timestamp": timestamp})
        if usage:
            self._usages.append(usage)
            # Until a reply has its stop reason, its output count is the placeholder that opened the stream.
            if not any(piece.stop_reason for piece in pieces):
                self.has_placeholders, usage = True, replace(usage, output_tokens=None)
            timeline.bill_turn(usage)

    def _add_sub_agent(self, call: ToolCall, timeline: AgentTimeline) -> None:
        """Add the work of the sub-agent that a call started, if it started one."""
        name = str(field_at(call.arguments, "subagent_type") or call.tool)
        agents = self._unclaimed.pop(str(call.id), [])
        if call.tool in _SUB_AGENT_TOOLS:
            timeline.delegated[call.id] = name
            by_prompt = self._unclaimed.get(str(field_at(call.arguments, "prompt")))
            if not agents and by_prompt:
                agents = [by_prompt.pop(0)]
        if call.tool in _SUB_AGENT_TOOLS or call.id in self.forks:
            is_resumed = str(field_at(call.arguments, "resume")) in self._logged_agents
            if not agents and not is_resumed and call.ok is not False and call.id not in self.idle:
                timeline.gap = "unlogged_work"
        for agent in agents:
            timeline.add_sub_agent(name, self._read_agent(self.lines.pop(agent), AgentTimeline()), call.id)


def _is_answered(lines: list[_Line], number: int) -> bool:
    """Whether the model replied to a line. A slash command that Claude Code runs itself has its output next."""
    following = text_of(lines[number + 1].message.content) if number + 1 < len(lines) else "<local-command"
    return not following.startswith("<local-command")


def _add_user_line(line: _Line, timeline: AgentTimeline, tools: dict[Any, str], is_answered: bool) -> None:
    """Add the results in a line, and its text. Much of the text with the user's role is Claude Code's own."""
    is_added = line.is_meta or line.is_synthetic or line.is_compact_summary
    typed = []
    for block in line.message.blocks:
        text = text_of(block)
        if block.get("type") == "tool_result":
            call_id = str(block.get("tool_use_id"))
            # Claude Code flags every failure of its own tools. An MCP server may report one only in words.
            unflagged = None if tools.get(call_id, "").startswith("mcp__") else True
            result = parts.result_value(block.get("content", ""))
            timeline.result(call_id, result, False if block.get("is_error") else unflagged)
        elif is_added or _NOT_TYPED.match(text) or (text.startswith(_SLASH_COMMAND) and not is_answered):
            timeline.say("system", text)
        elif text:
            typed.append(text)
    timeline.say("user", "\n".join(typed))


def _with_result(trial: Trial, result: _Result) -> Trial:
    """The trial with the totals of its closing line. Those by model include sub-agents and unlogged requests."""
    by_model = [ModelCall(usage=totals.usage) for totals in (result.model_usage or {}).values()]
    usage = total_usage(by_model) or read_usage(result.usage)
    return replace(
        trial,
        usage=usage if usage and usage.total else trial.usage,
        cost_usd=result.total_cost_usd or None,
        latency_s=result.duration_ms / 1000 if result.duration_ms else trial.latency_s,
        final_answer=None if result.is_error else result.result or None,
        stop=_stop(result),
    )


def _stop(result: _Result) -> Stop | None:
    if result.subtype.startswith("error_max"):
        return Stop("step_limit", result.subtype)
    if result.subtype.startswith("error"):
        return Stop("crash", result.result or result.subtype)
    return Stop("provider", result.result or "") if result.is_error else None


FORMAT = LogFormat(
    phrase("logs of Claude Code"), ItemReader(recognises, read, items_stand_alone=False), companions=companions
)

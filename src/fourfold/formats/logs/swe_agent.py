"""SWE-agent's .traj files. `trajectory` has the steps, and `history` the prompts and the model's own calls."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from msgspec import Struct, field

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import call_arguments, embedded_json
from fourfold.formats.logs.agent_timeline import AgentTimeline, each_run, field_at, text_of
from fourfold.formats.messages import as_chat
from fourfold.model.events import Amount, Count, Usage
from fourfold.model.language import phrase
from fourfold.model.trial import Stop, StopKind, Trial

_EDITS_OPEN_FILE = ("edit", "insert", "append")
_OWN_COMMANDS = (
    *_EDITS_OPEN_FILE,
    *("open", "create", "goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file", "filemap"),
    *("str_replace_editor", "submit"),
)
_EDIT_TEXT = re.compile(r"\n(.*?)^end_of_(?:edit|insert|append)\b|\n(.*)", re.DOTALL | re.MULTILINE)
_INSTANCE_ID = re.compile(r"[\w.-]+__[\w.-]+-\d+")
_STOPS: dict[str, StopKind] = {
    "exit_cost": "step_limit",
    "exit_context": "crash",
    "exit_format": "crash",
    "exit_total_execution_time": "timeout",
    "exit_command_timeout": "timeout",
    "exit_api": "provider",
    "exit_environment_error": "harness",
    "exit_error": "harness",
}


class _Step(Struct):
    action: str
    observation: str | None = None
    thought: str | None = None
    state: Any = None


class _Stats(Struct):
    instance_cost: Amount = 0
    tokens_sent: Count = 0
    tokens_received: Count = 0
    api_calls: Count = 0


class _Info(Struct):
    exit_status: str | None = None
    model_stats: _Stats = field(default_factory=_Stats)


class _Attempt(Struct):
    trajectory: list[_Step] = []
    history: list[dict[str, Any]] = []
    info: _Info = field(default_factory=_Info)
    replay_config: Any = None
    attempts: list["_Attempt"] = []
    """Every attempt of an agent that retries. The other fields then repeat the one that it chose."""


def recognises(first: Any) -> bool:
    steps = field_at(first, "trajectory") or field_at(first, "attempts") or []
    if not isinstance(steps, list) or field_at(first, "info") is None or "task_id" in first:
        return False
    if not steps:
        return "trajectory" in first and "history" in first
    return isinstance(steps[0], dict) and (steps[0].keys() >= {"action", "observation"} or "trajectory" in steps[0])


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_run(items, _trial, notify)


def _trial(value: Any, place: Location) -> Trial:
    run, timeline = convert(value, _Attempt), AgentTimeline()
    for attempt in run.attempts or [run]:
        _add_attempt(attempt, timeline)
    stats, path = run.info.model_stats, PurePath(place.file)
    is_named_by_task = path.suffix == ".traj" and (path.stem == path.parent.name or _INSTANCE_ID.fullmatch(path.stem))
    return timeline.trial(
        task_id=path.stem if is_named_by_task else "",
        # Replies that could not be parsed are counted, but not kept. A replay counts nothing.
        steps=stats.api_calls if stats.api_calls > timeline.step else None,
        model=text_of(field_at(embedded_json(run.replay_config), "agent", "model", "name")) or None,
        usage=Usage(stats.tokens_sent, stats.tokens_received) if stats.tokens_sent else None,
        cost_usd=stats.instance_cost or None,
        # After "submitted (exit_cost)" the work so far was handed in, and may still be right.
        stop=Stop(_STOPS[status], status) if (status := run.info.exit_status) in _STOPS and status else None,
    )


def _add_attempt(attempt: _Attempt, timeline: AgentTimeline) -> None:
    history = [message for message in attempt.history if not message.get("is_demo")]
    for message in history:
        if message.get("role") not in ("system", "user"):
            break
        timeline.say(message["role"], text_of(message.get("content")))
    calls_by_action: dict[str, deque[Any]] = {}
    for message in history:
        if message.get("role") == "assistant" and message.get("tool_calls"):
            calls_by_action.setdefault(str(message.get("action")).strip(), deque()).append(message["tool_calls"])
    for step in attempt.trajectory:
        action = step.action.strip()
        if action in _STOPS or (step.thought or "").lower().startswith("exit due to"):
            continue  # The agent's own closing step, which no model wrote.
        timeline.begin_turn()
        timeline.say("assistant", step.thought)
        if action:
            listed = calls_by_action.get(action)
            tool, arguments = _listed_call(listed.popleft()) if listed else _written_call(action)
            open_file = field_at(embedded_json(step.state or ""), "open_file")
            if tool in _EDITS_OPEN_FILE and isinstance(arguments, dict) and open_file not in (None, "n/a"):
                arguments = {"path": open_file} | arguments
            timeline.call(tool, arguments, None)
            timeline.result(None, step.observation or "")


def _listed_call(tool_calls: Any) -> tuple[str, Any]:
    """A step's call. SWE-agent refuses a reply that makes more than one."""
    tool, arguments, _ = as_chat([{"role": "assistant", "tool_calls": tool_calls}])[0].calls()[0]
    return tool, call_arguments(arguments)


def _written_call(action: str) -> tuple[str, dict[str, str]]:
    """The call for an action in text. Every action runs in the shell, but the lines of an edit are not commands."""
    name = action.split(maxsplit=1)[0]
    if name in _EDITS_OPEN_FILE and (text := _EDIT_TEXT.search(action)):
        return name, {"command": action[: text.start()] + action[text.end() :], "text": text[1] or text[2] or ""}
    return name if name in _OWN_COMMANDS else "bash", {"command": action}


FORMAT = LogFormat(phrase("SWE-agent trajectories"), ItemReader(recognises, read))

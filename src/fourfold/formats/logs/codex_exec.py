"""What `codex exec --json` prints: items that start, change and complete. It shows no request and no model turns."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify
from fourfold.formats.fields import convert
from fourfold.formats.logs.agent_timeline import AgentTimeline, each_run, field_at, split_runs, text_of
from fourfold.formats.messages import parts
from fourfold.formats.usage import read_usage
from fourfold.model.events import Usage
from fourfold.model.language import phrase
from fourfold.model.trial import Stop, Trial

_STARTS = ("thread.started", "session.created")
_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_NOTES = ("reasoning", "todo_list", "plan", "error", "context_compaction")
_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "web_search": ("query", "action"),
    "collab_tool_call": ("prompt", "receiver_thread_ids"),
}
CALL_ITEMS = (*_ARGUMENTS, "mcp_tool_call")


class _Event(Struct):
    type: str
    item: dict[str, Any] = {}
    usage: dict[str, Any] | None = None
    error: Any = None
    message: Any = None


def recognises(first: Any) -> bool:
    return field_at(first, "type") in (*_STARTS, "turn.started") and first.keys() <= {"type", "thread_id", "session_id"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each thread. A resumed thread goes on with its trial."""
    thread = None

    def starts_thread(record: Any) -> bool:
        nonlocal thread
        if field_at(record, "type") not in _STARTS or record == thread:
            return False
        thread = record
        return True

    return each_run(split_runs(items, starts_thread), _trial, notify)


def _trial(records: list[Any], _: Location) -> Trial:
    timeline = AgentTimeline()
    latest: dict[tuple[int, str], dict[str, Any]] = {}
    turn, usage, stop = 0, None, None
    for number, record in enumerate(records):
        event = convert(record, _Event)
        if event.type in _ITEM_EVENTS:
            latest[turn, str(event.item.get("id", number))] = event.item
        elif event.type == "turn.started":
            turn += 1  # A resumed thread numbers its items afresh.
        elif event.type == "turn.completed":
            usage, stop = codex_usage(event.usage), None  # The counts are the thread's so far.
        elif event.type in ("turn.failed", "error"):
            stop = failed_turn(str(event.message or field_at(event.error, "message")))
        elif event.type not in (*_STARTS, "item.plan.delta"):
            timeline.pass_over(event.type, record)
    for item in latest.values():
        kind = item.get("type") or item.get("item_type")
        if kind in ("agent_message", "assistant_message"):
            timeline.step += 1
            timeline.say("assistant", text_of(item.get("text")))
        elif kind in CALL_ITEMS:
            timeline.step += 1
            add_call_item(kind, item, timeline)
        elif kind not in _NOTES:
            timeline.pass_over(kind, item)
    return timeline.trial(usage=usage, stop=stop)


def add_call_item(kind: str, item: dict[str, Any], timeline: AgentTimeline) -> None:
    """Add an item that stands for a call, with its result if it has ended."""
    tool, call_id = str(item.get("tool") or kind), str(item.get("id"))
    arguments = item.get("arguments") or {name: item[name] for name in _ARGUMENTS.get(kind, ()) if name in item}
    if isinstance(changes := item.get("changes"), dict):
        arguments = {"changes": [{"path": path, "change": change} for path, change in changes.items()]}
    timeline.call(tool, arguments, call_id)
    if kind == "collab_tool_call" and item.get("receiver_thread_ids"):
        timeline.gap = "unlogged_work"
    if item.get("status") != "in_progress":
        output = item.get("aggregated_output") or field_at(item, "error", "message")
        result = output or parts.result_value(field_at(item, "result", "content")) or ""
        worked = None if kind == "mcp_tool_call" else True
        timeline.result(call_id, result, False if has_failed(item) else worked)


def has_failed(item: dict[str, Any]) -> bool:
    """Whether an item, or the event that ends a call, says that the call failed."""
    is_flagged = item.get("status") in ("failed", "declined") or item.get("success") is False
    return is_flagged or bool(item.get("exit_code"))


def codex_usage(counts: dict[str, Any] | None) -> Usage | None:
    """Codex's token counts. The cache is inside the input, and reasoning is inside the output."""
    names = {"cached_input_tokens": "cached_tokens", "cache_write_input_tokens": "cache_write_tokens"}
    usage = read_usage({names.get(name, name): n for name, n in (counts or {}).items() if name != "total_tokens"})
    return usage if usage and usage.total else None


def failed_turn(message: str) -> Stop:
    """The stop for a turn that failed. That is a failed request to the model, unless the agent filled its context."""
    return Stop("crash" if "context window" in message else "provider", message)


FORMAT = LogFormat(phrase("the output of `codex exec --json`"), ItemReader(recognises, read, items_stand_alone=False))

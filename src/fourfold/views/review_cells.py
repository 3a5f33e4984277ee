"""A trial as the cells of a review sheet: what happened, and nothing that scoring made of it."""

from collections.abc import Iterable
from itertools import accumulate

from msgspec import UNSET

from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.tables.writing import MAX_CELL
from fourfold.model.events import Event, Message, StateChange, ToolCall
from fourfold.model.language import retell, tr
from fourfold.model.text import as_text
from fourfold.model.trial import STOP_REASONS, Trial
from fourfold.model.workspace import WorkspaceDiff
from fourfold.views.timeline import EventRow, context_rows, event_row
from fourfold.views.workspace import changed_files

_ROOM = MAX_CELL - 500
_DEEPEST = 8


def context_cells(trial: Trial) -> dict[str, str | None]:
    """The cells that a reviewer reads, by column name."""
    task = trial.task
    return {
        "user_request": task.user_request if task else trial.request,
        "expected_result": task.expected_result if task else None,
        "system_prompt": "\n\n".join(e.text for e in trial.events if type(e) is Message and _is_prompt(e)),
        "timeline": _timeline(trial),
        "final_answer": trial.answer,
        "changes": _changes(trial.workspace_diff) if trial.workspace_diff else None,
    }


def _changes(diff: WorkspaceDiff) -> str:
    text = "\n".join([*changed_files(diff), "", diff.patch]).strip()
    return _cut(text, _ROOM)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + tr("… ({n:,} more characters)", n=len(text) - limit)


def _is_prompt(event: Event) -> bool:
    return type(event) is Message and event.role == "system" and not event.step


def _timeline(trial: Trial) -> str:
    """The events as one cell's text. If it is too long, entries are cut, then the middle, and it says so."""
    lines = [line for event in trial.events if not _is_prompt(event) for line in _entries(event)]
    if trial.stop:
        lines.append(f"{STOP_REASONS[trial.stop.kind]}: {retell(trial.stop.message)}".removesuffix(": "))
    longest = _ROOM
    while longest > 60 and sum(min(len(line), longest) + 30 for line in lines) > _ROOM:
        longest = longest * 3 // 4
    lines = [_cut(line, longest) for line in lines]
    if sum(len(line) + 1 for line in lines) <= _ROOM:
        return "\n".join(lines)
    first, last = _fitting(lines), _fitting(reversed(lines))
    gap = tr("… ({n:,} entries do not fit here. Read them with `fourfold serve`.)", n=len(lines) - first - last)
    return "\n".join([*lines[:first], gap, *lines[-last:]])


def _fitting(lines: Iterable[str]) -> int:
    """How many of the first lines fit in half of a cell."""
    return sum(size <= _ROOM // 2 for size in accumulate(len(line) + 1 for line in lines))


def _entries(event: Event) -> list[str]:
    """An event as text. Line breaks in it are indented, so that the agent's text cannot pass for a new entry."""
    failed = type(event) is ToolCall and event.ok is False
    texts = [_row_text(row) for row in (*context_rows(event), event_row(event, failed, full=True)) if row]
    if type(event) is ToolCall and event.state_changes:
        texts.append(tr("state changed: {changes}", changes=tr("; ").join(map(_change_text, event.state_changes))))
    agent = f"[{event.agent}] " if event.agent else ""
    return [f"{event.step}. {agent}{text}".replace("\n", "\n    ") for text in texts]


def _row_text(row: EventRow) -> str:
    outcome = [tr("failed") if row.failed else "", _plain(embedded_json(row.result)) if row.result else ""]
    return " → ".join([f"{row.label}: {row.text}", *filter(None, outcome)])


def _change_text(change: StateChange) -> str:
    path = "/".join(map(str, change.path))
    return tr("deleted {path}", path=path) if change.value is UNSET else f"{path} = {_plain(change.value)}"


def _plain(value: object, depth: int = 0) -> str:
    """A JSON value for a reader who is no programmer: without quotes, and with inner parts in round brackets."""
    if not isinstance(value, dict | list) or depth > _DEEPEST:
        return as_text(value)
    if isinstance(value, dict):
        parts = [f"{name}: {_plain(inner, depth + 1)}" for name, inner in value.items()]
    else:
        parts = [_plain(inner, depth + 1) for inner in value]
    text = tr(", ").join(parts) or tr("empty")
    return f"({text})" if depth else text

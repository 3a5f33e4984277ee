"""A trial as the cells of a review sheet: what happened, and nothing that scoring made of it."""

from collections.abc import Iterable
from itertools import accumulate

import msgspec

from fourfold.formats.tables.writing import MAX_CELL
from fourfold.model.events import Event, Message, ModelCall
from fourfold.model.language import phrase, tr
from fourfold.model.text import as_text
from fourfold.model.trial import Trial
from fourfold.model.workspace import WorkspaceDiff
from fourfold.views.workspace import changed_files

_ROOM = MAX_CELL - 500
_UNSHOWN = ("type", "tool", "step", "agent", "id", "duration_s", "in_tool", "run_by", "sequential")
"""Shown in another way, or about how the agent is wired, which would tell two versions apart."""
_WORDS = {
    word.template: word
    for word in (
        *(phrase("user"), phrase("assistant"), phrase("system")),
        *(phrase("plan"), phrase("tool_call"), phrase("arguments"), phrase("result"), phrase("state_changes")),
    )
}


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
    return text if len(text) <= _ROOM else text[:_ROOM] + tr("… ({n:,} more characters)", n=len(text) - _ROOM)


def _is_prompt(event: Event) -> bool:
    return type(event) is Message and event.role == "system" and not event.step


def _timeline(trial: Trial) -> str:
    """The events as one cell's text. If it is too long, entries are cut, then the middle, and it says so."""
    lines = [line for event in trial.events if not _is_prompt(event) for line in _entries(event)]
    if trial.stop:
        lines.append(f"{trial.stop.kind}: {trial.stop.message}".removesuffix(": "))
    longest = _ROOM
    while longest > 60 and sum(min(len(line), longest) + 30 for line in lines) > _ROOM:
        longest = longest * 3 // 4
    lines = [
        line if len(line) <= longest else line[:longest] + tr("… ({n:,} more characters)", n=len(line) - longest)
        for line in lines
    ]
    if sum(len(line) + 1 for line in lines) <= _ROOM:
        return "\n".join(lines)
    first, last = _fitting(lines), _fitting(reversed(lines))
    gap = tr("… ({n:,} entries do not fit here. Read them with `fourfold serve`.)", n=len(lines) - first - last)
    return "\n".join([*lines[:first], gap, *lines[-last:]])


def _fitting(lines: Iterable[str]) -> int:
    """How many of the first lines fit in half of a cell."""
    return sum(size <= _ROOM // 2 for size in accumulate(len(line) + 1 for line in lines))


def _word(name: str) -> str:
    """A role, a type of event or one of its fields, in the current language."""
    return str(_WORDS.get(name, name))


def _entries(event: Event) -> list[str]:
    """An event as text. Line breaks in it are indented, so that the agent's text cannot pass for a new entry."""
    if type(event) is ModelCall:
        texts = [f"{tr('context')} ({_word(part.role)}): {part.text}" for part in event.context]
    elif type(event) is Message:
        texts = [f"{_word(event.role)}: {event.text}"]
    else:
        fields = msgspec.to_builtins(event)
        shown = (name for name in fields if name not in _UNSHOWN)
        title = " ".join(filter(None, (_word(fields["type"]), fields.get("tool"))))
        texts = [f"{title}: " + ", ".join(f"{_word(name)}={as_text(fields[name])}" for name in shown)]
    agent = f"[{event.agent}] " if event.agent else ""
    return [f"{event.step}. {agent}{text}".replace("\n", "\n    ") for text in texts]

"""A trial's events as a tree: each with its findings, and each sub-agent's inside a branch of its own."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from fourfold.analysis.diagnosis import Signal
from fourfold.model import events as ev
from fourfold.model.language import tr
from fourfold.model.request_context import with_context
from fourfold.model.score import Finding
from fourfold.model.text import as_text
from fourfold.model.trial import Trial
from fourfold.views.timeline import EventRow, context_rows, event_row
from fourfold.views.workspace import changed_files, command_results

_DEEPEST = 6
_SHORT_JSON = 100


class TimelineItem(Struct):
    """One event as the timeline shows it, with its findings."""

    style: str
    row: EventRow | None
    """None for a model call, which is shown only if it has a finding."""
    step: int | None = None
    """Set on the first entry of each step."""
    place: int | None = None
    findings: list[Finding] = []
    tool: str | None = None
    arguments: str | None = None
    seconds: float | None = None
    call: int | None = None
    """Its index among the agent's calls."""
    unexpected: bool = False
    patch: str = ""
    """For the files that the agent changed, their unified diff."""


class Branch(Struct):
    """A sub-agent's part of the timeline."""

    agent: str | None
    entries: "list[TimelineItem | Branch]" = []


def timeline(
    trial: Trial, findings: Iterable[Finding], failed: Collection[int], unexpected: Collection[int] = ()
) -> list[TimelineItem | Branch]:
    """Arrange a trial's events as a tree. `failed` and `unexpected` hold the positions of such calls."""
    by_event: dict[int | None, list[Finding]] = {}
    for finding in findings:
        by_event.setdefault(finding.event, []).append(finding)
    open_branches, step, calls = [Branch(None)], 0, count()
    lines: dict[str | None, list[str]] = {None: []}
    """By agent: the sub-agents that lead down to it."""
    for place, event in enumerate(with_context(trial).events):
        line = lines.get(event.agent, [event.agent or ""])
        if type(event) is ev.Delegation:
            lines.setdefault(event.to, [*line[: _DEEPEST - 1], event.to])
        for given in context_rows(event):
            item = TimelineItem("system", given, event.step if event.step != step else None)
            _branch(open_branches, line).entries.append(item)
            step = event.step
        row = event_row(event, place in failed)
        if row is None and place not in by_event:
            continue
        entry = TimelineItem(
            _style(event), row, event.step if event.step != step else None, place, by_event.get(place, [])
        )
        if isinstance(event, ev.ToolCall | ev.UserAction):
            entry.tool, entry.seconds = event.tool, getattr(event, "duration_s", None)
            entry.arguments = None if event.arguments in (UNSET, {}) else readable(event.arguments)
        entry.call = next(calls) if type(event) is ev.ToolCall else None
        entry.unexpected = place in unexpected
        step = event.step
        _branch(open_branches, line).entries.append(entry)
    root = open_branches[0].entries
    if trial.final_answer and not any(type(e) is ev.Message and e.text == trial.final_answer for e in trial.events):
        root.append(TimelineItem("assistant", EventRow(tr("answer"), trial.final_answer)))
    if diff := trial.workspace_diff:
        protected = [found for found in by_event.get(None, ()) if found.kind == "protected_file_changed"]
        files = EventRow(tr("files"), "\n".join(changed_files(diff)))
        root.append(TimelineItem("act", files, findings=protected, patch=diff.patch))
    for command, verdict in command_results(trial):
        root.append(TimelineItem("act", EventRow(tr("grading"), command, verdict.reason, verdict.holds is False)))
    if trial.state not in (UNSET, None, {}):
        root.append(TimelineItem("system", EventRow(tr("final state"), "", as_text(trial.state))))
    if printed := as_text(trial.metadata.get("output", "")):
        root.append(TimelineItem("system", EventRow(tr("printed"), "", printed)))
    return root


def issue_place(trial: Trial, findings: Iterable[Finding], issue: Signal) -> int | None:
    """The index of the event to mark as the main issue: its finding's, else its call's, else the first of its step."""
    for finding in findings:
        if finding.event is not None and (finding.message, finding.step) == (issue.message, issue.step):
            return finding.event
    if issue.step is None:
        return None
    # A step that only called the model has no entry, so the last entry before it stands for it.
    shown = [
        (place, event) for place, event in enumerate(trial.events) if event.step <= issue.step and event_row(event)
    ]
    in_step = [(place, event) for place, event in shown if event.step == issue.step] or shown[-1:]
    calls = [(place, event) for place, event in in_step if type(event) is ev.ToolCall and event.tool == issue.tool]
    return next((place for place, _ in calls or in_step), None)


def _branch(open_branches: list[Branch], line: list[str]) -> Branch:
    for depth, agent in enumerate(line, 1):
        if depth >= len(open_branches) or open_branches[depth].agent != agent:
            open_branches[depth:] = [Branch(agent)]
            open_branches[depth - 1].entries.append(open_branches[depth])
    del open_branches[len(line) + 1 :]
    return open_branches[-1]


def _style(event: ev.Event) -> str:
    if type(event) is ev.Message:
        return event.role
    return "call" if isinstance(event, ev.ToolCall | ev.UserAction) else "act"


def readable(value: Any) -> str:
    """A value as text, with long JSON indented."""
    text = as_text(value)
    if not text.startswith(("{", "[")):
        return text
    try:
        return msgspec.json.format(text, indent=2 if len(text) > _SHORT_JSON else 0)
    except (msgspec.DecodeError, RecursionError):
        return text

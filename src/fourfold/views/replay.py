"""The result of a replay in a terminal."""

from typing import Any

from fourfold.analysis.replay import Replay, ReplayedTrial
from fourfold.model.language import phrase, tr
from fourfold.views.figures import listed
from fourfold.views.page import WIDTH, Page, clip

_KINDS = {
    "model_request": phrase("the request to the model differs"),
    "tool_call": phrase("a tool call differs"),
    "call_order": phrase("the calls come in another order"),
    "dialogue": phrase("what the agent says differs"),
    "ending": phrase("the trial ends in another way"),
    "network": phrase("the agent tried to reach a service that is not recorded"),
}
_MAX_SHOWN = 10
_LEAD = 24
"""Characters of a long line that are shown before the place where it differs."""


def replay_page(replay: Replay) -> Page:
    page, total = Page(), len(replay.trials)
    alike: dict[tuple[Any, ...], list[ReplayedTrial]] = {}
    for trial in replay.trials:
        if trial.step is not None:
            alike.setdefault((trial.step, trial.kind, *(d for d in trial.diff if d[:1] != " ")), []).append(trial)
    if replay.live_from is None:
        same = total - sum(map(len, alike.values()))
        summary = tr(
            "{run}: {same:,} of {n:,} [trial|trials] replayed identically.", run=replay.run_id, same=same, n=total
        )
    else:
        summary = tr(
            "{run}, live from step {step}: {now:,} of {n:,} [trial|trials] passed, against {before:,} as recorded.",
            run=replay.run_id,
            step=replay.live_from,
            now=sum(trial.success is True for trial in replay.trials),
            before=sum(trial.recorded_success is True for trial in replay.trials),
            n=total,
        )
    page.paragraph(summary, style="bold red" if alike else "bold")
    now = sum(trial.success is None for trial in replay.trials)
    before = sum(trial.recorded_success is None for trial in replay.trials)
    if replay.live_from is not None and (now or before):
        page.paragraph(tr("Outcomes that are unknown: {now:,} now, {before:,} as recorded.", now=now, before=before))
    for trials in sorted(alike.values(), key=len, reverse=True)[:_MAX_SHOWN]:
        first = trials[0]
        page.heading(tr("Step {step}: {what}", step=first.step, what=_KINDS[first.kind or ""]))
        page.paragraph(listed([f"{trial.task_id} #{trial.trial}" for trial in trials], 5), "  ", "dim")
        for line in _focused(first.diff):
            page.line(("  " + clip(line, WIDTH - 2), {"-": "red", "+": "green"}.get(line[:1], "dim")))
    if alike:
        page.gap()
        if len(alike) > _MAX_SHOWN:
            page.paragraph(tr("{n:,} more with --json", n=len(alike) - _MAX_SHOWN), style="dim")
        page.paragraph(tr("- is the recording, + is today's agent."), style="dim")
    if replay.new_run_id:
        page.gap()
        page.command(["fourfold", "show", replay.new_run_id, replay.trials[0].task_id])
    return page


def _shared_start(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _focused(diff: list[str]) -> list[str]:
    """A long line is cut so that the place where it differs from its counterpart is in view."""
    shown = []
    for line in diff:
        others = (other for other in diff if {other[:1], line[:1]} == {"-", "+"})
        at = max((_shared_start(line[1:], other[1:]) for other in others), default=0)
        label = line.find(": ") + 2
        shown.append(f"{line[:label]}...{line[at - _LEAD :]}" if at - _LEAD > label + 3 else line)
    return shown

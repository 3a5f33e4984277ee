"""The process layer: how the agent got there."""

import re

from fourfold.model.events import Handoff, ModelCall, Plan
from fourfold.model.language import phrase
from fourfold.model.patterns import name_matches
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.loops import score_loops


def score_process(sheet: ScoringContext) -> bool | None:
    """Returns whether the trial kept to its task's step budget."""
    calls = sheet.calls
    if sheet.sees_calls:
        sheet.share("average_tool_calls", len(calls), 1)
        if not calls or any(call.ok is not None for call in calls):
            sheet.share("average_retries", _retries(calls), 1)
        score_loops(sheet)
    _score_intervention(sheet)
    if Plan in sheet.positions:
        _score_plan(sheet)
    return _score_steps(sheet)


def _score_steps(sheet: ScoringContext) -> bool | None:
    steps, limit = sheet.trial.steps, sheet.task.max_steps
    if steps is None:
        steps = len(sheet.positions.get(ModelCall, ())) or (len(sheet.calls) if sheet.sees_calls else None)
    if steps is None:
        return True if limit is None else None
    sheet.share("average_steps", steps, 1)
    if limit is None or steps <= limit:
        return True
    first_over = next((position for position, event in enumerate(sheet.trial.events) if event.step > limit), None)
    message = phrase("Took {steps} steps; the task allows {limit}", steps=steps, limit=limit)
    sheet.flag("over_budget", message, first_over, detail="max_steps")
    return False


def _retries(calls: list[Call]) -> int:
    """Each failure in a tool's last turn is retried by at most one call in its next, whatever their order."""
    retries = 0
    turns: dict[str, tuple[int, int, int]] = {}
    for call in calls:
        if call.ok is False or call.tool in turns:
            step, failed_now, unanswered = turns.get(call.tool, (-1, 0, 0))
            if call.event.step != step:
                failed_now, unanswered = 0, failed_now
            retries += unanswered > 0
            turns[call.tool] = (call.event.step, failed_now + (call.ok is False), unanswered - 1)
    return retries


def _score_intervention(sheet: ScoringContext) -> None:
    trial, handoffs = sheet.trial, sheet.tools.handoffs
    handed_over = Handoff in sheet.positions or any(
        call.tool in handoffs and call.ok is not False for call in sheet.calls
    )
    if trial.human_intervention is not None:
        sheet.decide("human_intervention_rate", trial.human_intervention)
    elif handed_over or "handoffs" not in trial.unseen or (handoffs and sheet.sees_calls):
        sheet.decide("human_intervention_rate", handed_over)


def _score_plan(sheet: ScoringContext) -> None:
    """The mean of two shares: expected tools that were planned, and the overlap of planned and called tools."""
    judged = [sheet.verdicts.mean_score("plan", by) for by in ("reviewer", "judge")]
    called = {call.tool for call in sheet.calls}
    expected = list(dict.fromkeys(pattern.tool for pattern in sheet.task.expected_calls or ()))
    known = {*sheet.tools.by_name, *called, *expected}
    planned: set[str] = set()
    for plan in sheet.events(Plan):
        planned.update(plan.tools or (tool for step in plan.steps for tool in _tools_named(step, known)))
    if judged[0] is not None or not planned or not sheet.sees_calls:
        if (quality := next((score for score in judged if score is not None), None)) is not None:
            sheet.share("plan_quality", quality, 1)
        return
    shares = [len(planned & called) / len(planned | called)]
    if expected:
        left_out = [name for name in expected if not any(name_matches(name, tool) for tool in planned)]
        shares.append(1 - len(left_out) / len(expected))
        for name in left_out:
            sheet.flag(
                "incomplete_plan", phrase("The plan leaves out {tool}", tool=name), sheet.positions[Plan][0], tool=name
            )
    sheet.share("plan_quality", sum(shares) / len(shares), 1)


def _tools_named(step: str, known: set[str]) -> list[str]:
    """A one-word name such as "search" is also an ordinary word, so it counts only as the whole step."""
    if step.strip() in known:
        return [step.strip()]
    return [
        word
        for word in re.findall(r"[\w-]+", step, re.ASCII)
        if word in known and not (word.isalpha() and word.islower())
    ]

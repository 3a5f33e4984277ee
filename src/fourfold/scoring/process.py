"""The process layer: how the agent got there."""

import re

from fourfold.model.events import Handoff, ModelCall, Plan
from fourfold.model.language import phrase
from fourfold.model.patterns import name_matches
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.loops import score_loops


def score_process(context: ScoringContext) -> bool | None:
    """Count steps, calls, retries, loops, handoffs and plan quality.

    Returns whether the trial kept to its task's step budget, or None if that is unknown.
    """
    calls = context.calls
    if context.sees_calls:
        context.count("average_tool_calls", len(calls), 1)
        if not calls or calls[0].ok is not None or any(call.ok is not None for call in calls):
            context.count("average_retries", _retries(calls), 1)
        score_loops(context)
    _score_intervention(context)
    if Plan in context.positions:
        _score_plan(context)
    return _score_steps(context)


def _score_steps(context: ScoringContext) -> bool | None:
    steps, limit = context.trial.steps, context.task.max_steps
    if steps is None:
        steps = len(context.positions.get(ModelCall, ())) or (len(context.calls) if context.sees_calls else None)
    if steps is None:
        return True if limit is None else None
    context.count("average_steps", steps, 1)
    if limit is None or steps <= limit:
        return True
    first_over = next((position for position, event in enumerate(context.trial.events) if event.step > limit), None)
    message = phrase("Took {steps} steps; the task allows {limit}", steps=steps, limit=limit)
    context.flag("over_budget", message, first_over, detail="max_steps")
    return False


def _retries(calls: list[Call]) -> int:
    """Count the calls that retry a failure.

    Each failure in a tool's last turn is retried by at most one call in its next, whatever their order.
    """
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


def _score_intervention(context: ScoringContext) -> None:
    trial, handoffs = context.trial, context.tools.handoffs
    handed_over = Handoff in context.positions
    if not handoffs.isdisjoint(context.called_tools):
        handed_over |= any(call.tool in handoffs and call.ok is not False for call in context.calls)
    if trial.human_intervention is not None:
        context.count_yes_no("human_intervention_rate", trial.human_intervention)
    elif handed_over or "handoffs" not in trial.unseen or (handoffs and context.sees_calls):
        context.count_yes_no("human_intervention_rate", handed_over)


def _score_plan(context: ScoringContext) -> None:
    """Count plan quality.

    It is the mean of two shares: expected tools that were planned, and the overlap of planned and called tools. A
    reviewer's score overrides that, and the judge's is used where it cannot be computed.
    """
    by_reviewers = context.verdicts.mean_score("plan", "reviewer")
    called = context.called_tools
    expected = list(dict.fromkeys(pattern.tool for pattern in context.task.expected_calls or ()))
    known = {*context.tools.by_name, *called, *expected}
    planned: set[str] = set()
    for plan in context.events(Plan):
        planned.update(plan.tools or (tool for step in plan.steps for tool in _tools_named(step, known)))
    if by_reviewers is not None or not planned or not context.sees_calls:
        quality = context.verdicts.mean_score("plan", "judge") if by_reviewers is None else by_reviewers
        if quality is not None:
            context.count("plan_quality", quality, 1)
        return
    shares = [len(planned & called) / len(planned | called)]
    if expected:
        left_out = [name for name in expected if not any(name_matches(name, tool) for tool in planned)]
        shares.append(1 - len(left_out) / len(expected))
        for name in left_out:
            context.flag(
                "incomplete_plan",
                phrase("The plan leaves out {tool}", tool=name),
                context.positions[Plan][0],
                tool=name,
            )
    context.count("plan_quality", sum(shares) / len(shares), 1)


def _tools_named(step: str, known: set[str]) -> list[str]:
    """The known tools that a plan's step mentions.

    A one-word name such as "search" is also an ordinary word, so it counts only as the whole step.
    """
    if step.strip() in known:
        return [step.strip()]
    return [
        word
        for word in re.findall(r"[\w-]+", step, re.ASCII)
        if word in known and not (word.isalpha() and word.islower())
    ]

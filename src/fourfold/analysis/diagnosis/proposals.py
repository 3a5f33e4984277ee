"""Chooses the few changes that a diagnosis opens with."""

from collections.abc import Sequence

from fourfold.analysis.diagnosis.comments import comment_theme
from fourfold.analysis.diagnosis.result import Cause, Proposal
from fourfold.analysis.diagnosis.suggested_rule import SuggestedRule
from fourfold.analysis.diagnosis.themes import criterion_theme

_MOST = 3
_OWN_WORDS = ("criterion_failed", "reported_issue", "low_rating", "rule_broken")
"""The kinds whose subject, and not their tool, says what is to be changed."""
_FROM_REVIEWERS = ("reported_issue", "low_rating")
_THEMES = {"unconfirmed_action": "approval", "safety_boundary": "approval", "loop": "repetition", "clarity": "wording"}
"""The theme of the comments that ask for the same change as a kind of cause, or as a low rating in a dimension."""


def choose_proposals(causes: Sequence[Cause], rules: Sequence[SuggestedRule]) -> list[Proposal]:
    """At most three proposals, from causes and rules that are in order of rank. No two ask for the same change."""
    distinct: dict[tuple[str, str | None], Cause] = {}
    for cause in _without_restatements(_without_guesses(causes)):
        distinct.setdefault((cause.kind, cause.subject if cause.kind in _OWN_WORDS else cause.tool), cause)
    last_resorts = _last_resorts(list(distinct.values()))
    ranked = sorted(distinct.values(), key=lambda cause: cause in last_resorts)
    for cause in distinct.values():
        if cause.kind == "repeated_action":
            # The error before a repeat, and the approval that it lacks, go away with it. The reverse does not hold.
            place = next(place for place, other in enumerate(ranked) if other is cause or _stems_from(other, cause))
            ranked.remove(cause)
            ranked.insert(place, cause)
    if not any(cause.safety for cause in ranked):
        ranked = _with_grave_issues_in_reach(ranked)
    proposals: list[Proposal] = []
    for cause in ranked:
        if cause.rule is None or all(cause.rule != proposal.rule for proposal in proposals):
            proposals.append(Proposal(cause, cause.rule))
    taken = {proposal.rule.candidate.tool for proposal in proposals[:_MOST] if proposal.rule}
    for rule in [rule for rule in rules if rule.candidate.tool not in taken][:1]:
        behind = (place for place, other in enumerate(proposals) if _does_less(other.cause, rule))
        proposals.insert(next(behind, len(proposals)), Proposal(None, rule))
    return proposals[:_MOST]


def _with_grave_issues_in_reach(ranked: list[Cause]) -> list[Cause]:
    """The causes, with a reviewer's report of harm or of acting without leave among the first, however rare it is.

    The reviewer may be the only one who could see it.
    """
    grave = [cause for cause in ranked if cause.kind == "reported_issue" and _theme(cause) in ("approval", "harm")]
    first = [*grave, *(cause for cause in ranked if cause not in grave)][:_MOST]
    return sorted(ranked, key=lambda cause: cause not in first)


def _without_guesses(causes: Sequence[Cause]) -> list[Cause]:
    """The causes, without each criterion that a bare low rating points to no more than it does to another."""
    suspects = [cause for cause in causes if cause.kind == "low_rating" and cause.inferred]
    tasks = {cause.subject: {example.task_id for example in cause.examples} for cause in suspects}

    def is_guess(cause: Cause) -> bool:
        others = (other for other in suspects if other is not cause and other.trials >= cause.trials)
        return any(tasks[cause.subject] <= tasks[other.subject] for other in others)

    return [cause for cause in causes if not (cause.kind == "low_rating" and cause.inferred and is_guess(cause))]


def _without_restatements(causes: list[Cause]) -> list[Cause]:
    """The causes, with only the first of a reviewer's remark and another cause that asks for the same change."""
    firsts: dict[str, Cause] = {}
    kept = []
    for cause in causes:
        theme = _theme(cause)
        first = firsts.setdefault(theme, cause) if theme else cause
        if first.kind == cause.kind or not (first.kind in _FROM_REVIEWERS or cause.kind in _FROM_REVIEWERS):
            kept.append(cause)
    return kept


def _theme(cause: Cause) -> str | None:
    subject = cause.subject or ""
    if cause.kind == "reported_issue":
        return comment_theme(subject)
    if cause.kind in ("criterion_failed", "low_rating"):
        return _THEMES.get(subject) or criterion_theme(subject)
    return _THEMES.get(cause.kind)


def _does_less(cause: Cause | None, rule: SuggestedRule) -> bool:
    return cause is not None and not cause.safety and cause.failed_trials < rule.failed_trials - rule.successful_trials


def _stems_from(other: Cause, repeat: Cause) -> bool:
    return other.tool in (repeat.tool, None) and other.trials <= repeat.trials and (other.inferred or not other.safety)


def _last_resorts(ranked: list[Cause]) -> list[Cause]:
    """The causes that are proposed only for lack of others.

    They are further violations, which would otherwise take every place, errors that were never a failed trial's main
    issue, and a low rating that says nothing of what was wrong.
    """
    violations = [cause for cause in ranked if cause.safety]
    firsts = list({cause.kind: cause for cause in reversed(violations)}.values())
    kept = sorted(firsts, key=violations.index)[: _MOST - 1]
    unspecific = [cause for cause in ranked if cause.kind == "low_rating" and cause.subject is None]
    errors = [cause for cause in ranked if cause.kind == "tool_failed" and cause.failed_trials]
    got_past = [cause for cause in errors if not cause.main_issue_trials]
    return [cause for cause in violations if cause not in kept] + got_past + unspecific

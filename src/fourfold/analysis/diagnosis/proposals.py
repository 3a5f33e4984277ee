"""Chooses the few changes that a diagnosis opens with."""

from collections.abc import Sequence

from fourfold.analysis.diagnosis.result import Cause, Proposal
from fourfold.analysis.diagnosis.suggested_rule import SuggestedRule

_MOST = 3
_OWN_WORDS = ("criterion_failed", "reported_issue", "low_rating", "rule_broken")
"""The kinds whose subject, and not their tool, says what is to be changed."""


def choose_proposals(causes: Sequence[Cause], rules: Sequence[SuggestedRule]) -> list[Proposal]:
    """At most three proposals, from causes and rules that are in order of rank. No two ask for the same change."""
    distinct: dict[tuple[str, str | None], Cause] = {}
    for cause in causes:
        distinct.setdefault((cause.kind, cause.subject if cause.kind in _OWN_WORDS else cause.tool), cause)
    last_resorts = _last_resorts(list(distinct.values()))
    ranked = sorted(distinct.values(), key=lambda cause: cause in last_resorts)
    for cause in distinct.values():
        if cause.kind == "repeated_action":
            # The error before a repeat, and the approval that it lacks, go away with it. The reverse does not hold.
            place = next(place for place, other in enumerate(ranked) if other is cause or _stems_from(other, cause))
            ranked.remove(cause)
            ranked.insert(place, cause)
    proposals: list[Proposal] = []
    for cause in ranked:
        if cause.rule is None or all(cause.rule != proposal.rule for proposal in proposals):
            proposals.append(Proposal(cause, cause.rule))
    taken = {proposal.rule.candidate.tool for proposal in proposals[:_MOST] if proposal.rule}
    for rule in [rule for rule in rules if rule.candidate.tool not in taken][:1]:
        behind = (place for place, other in enumerate(proposals) if _does_less(other.cause, rule))
        proposals.insert(next(behind, len(proposals)), Proposal(None, rule))
    return proposals[:_MOST]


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

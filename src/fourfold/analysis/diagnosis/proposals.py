"""Chooses the few changes that a diagnosis opens with."""

from collections.abc import Sequence

from fourfold.analysis.diagnosis.result import Cause, Proposal

_MOST = 3
_OWN_WORDS = ("criterion_failed", "reported_issue", "low_rating", "rule_broken")
"""The kinds whose subject, and not their tool, says what is to be changed."""


def choose_proposals(causes: Sequence[Cause]) -> list[Proposal]:
    """At most three proposals, from causes in order of rank. No two ask for the same change."""
    distinct: dict[tuple[str, str | None], Cause] = {}
    for cause in causes:
        distinct.setdefault((cause.kind, cause.subject if cause.kind in _OWN_WORDS else cause.tool), cause)
    ranked = list(distinct.values())
    for cause in distinct.values():
        if cause.kind == "repeated_action":
            # The error before a repeat, and the approval that it lacks, go away with it. The reverse does not hold.
            place = next(place for place, other in enumerate(ranked) if other is cause or _stems_from(other, cause))
            ranked.remove(cause)
            ranked.insert(place, cause)
    last_resorts = _last_resorts(ranked)
    ranked.sort(key=lambda cause: cause in last_resorts)
    return [Proposal(cause) for cause in ranked[:_MOST]]


def _stems_from(other: Cause, repeat: Cause) -> bool:
    return other.tool in (repeat.tool, None) and other.trials <= repeat.trials and (other.inferred or not other.safety)


def _last_resorts(ranked: list[Cause]) -> list[Cause]:
    """The causes that are proposed only for lack of others, so that one kind of violation does not take every place."""
    violations = [cause for cause in ranked if cause.safety]
    firsts = list({cause.kind: cause for cause in reversed(violations)}.values())
    kept = sorted(firsts, key=violations.index)[: _MOST - 1]
    unspecific = [cause for cause in ranked if cause.kind == "low_rating" and cause.subject is None]
    return [cause for cause in violations if cause not in kept] + unspecific

"""What reviewers said of a trial: the issues that they noted, and its low ratings."""

from collections.abc import Iterator

from fourfold.analysis.diagnosis.comments import issues_in
from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Signal, explaining
from fourfold.model.language import phrase
from fourfold.model.metrics import LOW_RATING, REVIEW_DIMENSIONS
from fourfold.model.score import TrialScore
from fourfold.model.task import criterion_key
from fourfold.model.text import shorten
from fourfold.model.verdict import Verdicts


def review_signals(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    """Signals for each issue that a reviewer or the record names, and for each low rating."""
    verdicts, score, follows = Verdicts(evidence.trial.verdicts), evidence.score, explaining(earlier)
    issues = _noted_issues(evidence, verdicts)
    for issue in issues:
        yield Signal("reported_issue", phrase("Noted: {issue}", issue=issue), subject=issue, follows=follows)
    for name, rating in _low_ratings(score):
        message = phrase("Rated {rating:.2g} out of 5", rating=rating)
        if name in REVIEW_DIMENSIONS:
            yield Signal("low_rating", message, subject=name, explains=False, follows=follows)
        elif not issues:
            yield Signal("low_rating", message, explains=False, follows=follows)
            # With nothing else to go by, the reviewer most likely missed something that the task's criteria ask for.
            is_bare = score.success is None and score.counts.keys().isdisjoint(REVIEW_DIMENSIONS)
            for criterion in evidence.task.success_criteria if is_bare else ():
                if isinstance(criterion, str) and not verdicts.decided("criterion", criterion_key(criterion)):
                    yield Signal("low_rating", message, subject=shorten(criterion, 160), explains=False, inferred=True)


def _noted_issues(evidence: Evidence, verdicts: Verdicts) -> list[str]:
    """The issues in the latest main issue, or else in a comment, or else in the record's own main issue.

    A comment may as well be praise, so it counts only on a trial that failed or was rated low.
    """
    reviews = verdicts.on("main_issue", "reviewer")[::-1]
    if main_issue := next((review.reason for review in reviews if review.reason), None):
        texts = [main_issue]
    else:
        texts = [evidence.trial.main_issue or ""]
    if verdicts and (evidence.score.success is False or shortfall(evidence.score)):
        comments = [review.reason or "" for review in reversed(verdicts.on("comment", "reviewer"))]
        texts = [*texts, *comments] if main_issue else [*comments, *texts]
    return next(filter(None, map(issues_in, filter(None, texts))), [])


def _low_ratings(score: TrialScore) -> Iterator[tuple[str, float]]:
    for name in (*REVIEW_DIMENSIONS, "human_score") if "human_score" in score.counts else ():
        rating = score.value(name)
        if rating is not None and rating <= LOW_RATING:
            yield name, rating


def shortfall(score: TrialScore) -> int:
    """By how many points a trial's lowest rating is short of 5, or 0 if it has no low rating."""
    return max((round(5 - rating) for _, rating in _low_ratings(score)), default=0)

"""What reviewers said of a trial: its main issue, and its low ratings."""

import re
from collections.abc import Iterable, Iterator

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.analysis.diagnosis.signals import Signal, explaining
from fourfold.model.language import phrase
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.score import TrialScore
from fourfold.model.text import comparable, shorten
from fourfold.model.verdict import Verdicts

LOW_RATING = 3
"""A rating of at most this, out of 5, leaves something to fix."""

_NOTHING = re.compile(
    r"|none|no|na|ok|nothing|noissues?|noproblems?|(?:特に)?(?:問題)?は?(?:なし|無し|ない|ありません)"
)
_ALIKE = 0.75
"""The share of their pairs of letters that two comments must have in common to be one issue."""


def review_signals(evidence: Evidence, earlier: list[Signal]) -> Iterator[Signal]:
    """Signals for the main issue that a reviewer or the record names, and for each low rating."""
    trial, follows = evidence.trial, explaining(earlier)
    reviews = Verdicts(trial.verdicts).on("main_issue", "reviewer") if trial.verdicts else []
    text = next((review.reason for review in reversed(reviews) if review.reason), trial.main_issue)
    if text and not _NOTHING.fullmatch(_letters(text)):
        text = shorten(text, 200)
        yield Signal("reported_issue", phrase("Noted: {issue}", issue=text), subject=text, follows=follows)
    for name, rating in _low_ratings(evidence.score):
        message = phrase("Rated {rating:.2g} out of 5", rating=rating)
        subject = name if name in REVIEW_DIMENSIONS else None
        yield Signal("low_rating", message, subject=subject, explains=False, follows=follows)
        # With nothing else to go by, the reviewer most likely missed something that the task's criteria ask for.
        is_bare = (
            not text and evidence.score.success is None and evidence.score.counts.keys().isdisjoint(REVIEW_DIMENSIONS)
        )
        for criterion in evidence.task.success_criteria if is_bare else ():
            if isinstance(criterion, str):
                yield Signal("low_rating", message, subject=shorten(criterion, 160), explains=False, inferred=True)


def _low_ratings(score: TrialScore) -> Iterator[tuple[str, float]]:
    for name in (*REVIEW_DIMENSIONS, "human_score") if "human_score" in score.counts else ():
        rating = score.value(name)
        if rating is not None and rating <= LOW_RATING:
            yield name, rating


def shortfall(score: TrialScore) -> int:
    """By how many points a trial's lowest rating is short of 5, or 0 if it has no low rating."""
    return max((round(5 - rating) for _, rating in _low_ratings(score)), default=0)


def same_comments(comments: Iterable[str]) -> dict[str, str]:
    """For each comment, the first of the list that says the same in nearly the same letters."""
    firsts: dict[str, set[str]] = {}
    same = {}
    for comment in comments:
        letters = _letters(comment)
        pairs = {letters[place : place + 2] for place in range(max(1, len(letters) - 1))}
        alike = (first for first, own in firsts.items() if 2 * len(own & pairs) >= _ALIKE * (len(own) + len(pairs)))
        same[comment] = next(alike, comment)
        if same[comment] == comment:
            firsts[comment] = pairs
    return same


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", comparable(text).casefold())

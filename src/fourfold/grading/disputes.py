"""The questions on which a run's reviewers disagree."""

from collections.abc import Iterable

from msgspec import Struct

from fourfold.model.verdict import Topic, Verdict
from fourfold.store.reviews import Review
from fourfold.store.runs import TrialKey


class Dispute(Struct, frozen=True):
    """A question about one trial that some reviewers answered with yes, and others with no."""

    trial: TrialKey
    yes: list[Verdict]
    no: list[Verdict]

    @property
    def is_tie(self) -> bool:
        return len(self.yes) == len(self.no)


def find_disputes(reviews: Iterable[Review]) -> list[Dispute]:
    """The questions on which reviewers disagree. Ties come first, because they decide nothing."""
    questions: dict[tuple[TrialKey, Topic, str], Dispute] = {}
    for review in reviews:
        for verdict in review.verdicts:
            if verdict.holds is not None:
                key = (review.trial, verdict.topic, verdict.subject)
                sides = questions.setdefault(key, Dispute(review.trial, [], []))
                (sides.yes if verdict.holds else sides.no).append(verdict)
    disputes = (sides for sides in questions.values() if sides.yes and sides.no)
    return sorted(disputes, key=lambda dispute: (not dispute.is_tie, dispute.trial))

"""Which trials to review: a random sample, or those that are in doubt."""

from collections.abc import Collection, Iterable
from hashlib import blake2b
from heapq import nsmallest

from fourfold.grading.questions import questions_in_doubt
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdicts
from fourfold.store.runs import TrialKey

_SKIPPED_AT_MOST = 0.1
# Reasons for doubt. Each outweighs all those below it together.
_REVIEWERS_DISAGREE = 8
_OUTCOME_UNCLEAR = 4
_SAFETY_UNDECIDED = 2
_INFERRED = 1


def shuffle_key(seed: object, key: TrialKey) -> bytes:
    """A trial's place in a random order. It depends on nothing that happened in the trial, and on no other trial."""
    return blake2b(f"{seed}:{key[1]}:{key[0]}".encode(), digest_size=8).digest()


def random_sample(keys: Iterable[TrialKey], seed: int, size: int) -> list[TrialKey]:
    """Draw `size` trials at random. A larger sample with the same seed starts with the smaller one."""
    return nsmallest(size, keys, key=lambda key: shuffle_key(seed, key))


def unbroken_sample(keys: Iterable[TrialKey], seed: int, decided: Collection[TrialKey]) -> list[TrialKey]:
    """The decided trials in the longest prefix of the random order in which few were skipped.

    Reviewers who pick from a sample what catches their eye leave one that is no longer random.
    """
    order = random_sample(keys, seed, int(len(decided) / (1 - _SKIPPED_AT_MOST)) + 1)
    skipped = end = 0
    for length, key in enumerate(order, 1):
        if key not in decided:
            skipped += 1
        elif skipped <= _SKIPPED_AT_MOST * length:
            end = length
    return [key for key in order[:end] if key in decided]


def doubt(trial: Trial, score: TrialScore) -> int:
    """Rank how much a review of this trial would add. Higher is more, and 0 is nothing in particular."""
    if not trial.settled:
        return 0
    verdicts = Verdicts(trial.verdicts)
    outcomes = {verdict.holds for verdict in verdicts.on("success", "reviewer")} - {None}
    if outcomes:
        answered = {(verdict.topic, verdict.subject) for verdict in verdicts if verdict.by == "reviewer"}
        asked = questions_in_doubt(trial, score)
        if len(outcomes) > 1:
            return _REVIEWERS_DISAGREE
        return _INFERRED if any((q.topic, q.subject) not in answered for q in asked) else 0
    opinions = {score.success, trial.task_success, *(verdict.holds for verdict in verdicts.on("success", "judge"))}
    return (
        _OUTCOME_UNCLEAR * (score.success is None or opinions >= {True, False})
        + _SAFETY_UNDECIDED * ("safety_violation_rate" in score.undecided or bool(score.undecided_approvals))
        + _INFERRED * any(finding.inferred for finding in score.findings)
    )

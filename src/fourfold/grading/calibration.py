"""A run's judge against its reviewers."""

from collections.abc import Iterable
from statistics import median
from typing import Any, Literal

import msgspec
from msgspec import Struct

from fourfold.grading.predictions import Predictions, fails_regardless, outcome_by
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.trial import Trial
from fourfold.model.verdict import Topic, Verdict, Verdicts
from fourfold.scoring import ScoringSettings
from fourfold.stats.agreement import krippendorff_alpha
from fourfold.stats.calibration import JudgeAccuracy, RateEstimate, corrected_rate, judge_accuracy
from fourfold.store.reviews import Review
from fourfold.store.runs import TrialKey

COMPARED: tuple[Topic, ...] = ("success", "criterion", "forbidden_action", "rule")
_ENOUGH_SAMPLED = 20
_PROMISING = 0.4
"""Of sensitivity + specificity - 1. A judge that is this far ahead, though not surely, only lacks reviews."""

JudgeStanding = Literal["better_than_chance", "no_better_than_chance", "too_few_reviews"]


class PairedVerdict(Struct, frozen=True):
    """What the judge and the reviewers said of one thing."""

    task_id: str
    trial: int
    topic: Topic
    subject: str
    judge: bool
    reviewers: bool
    reason: str | None
    """The judge's."""
    step: int | None


class Accuracy(Struct, frozen=True):
    """The judge's accuracy on one topic."""

    figures: JudgeAccuracy
    agreed: int
    random: bool
    """Whether these are the random sample's trials. Otherwise they may be harder than most."""

    @property
    def standing(self) -> JudgeStanding:
        """Whether the judge beats chance, does not, or has too few reviews to tell."""
        found = self.figures
        if found.better_than_chance:
            return "better_than_chance"
        if (
            found.sensitivity
            and found.specificity
            and found.sensitivity.value + found.specificity.value - 1 < _PROMISING
        ):
            return "no_better_than_chance"
        return "too_few_reviews"

    def to_dict(self) -> dict[str, Any]:
        figures = msgspec.to_builtins(self.figures)
        return {
            "n": figures.pop("trials"),
            "agreed": self.agreed,
            **figures,
            "random": self.random,
            "standing": self.standing,
        }


class Alpha(Struct, frozen=True):
    """Krippendorff's alpha, with its sample size."""

    alpha: float | None
    n: int
    """The things that at least two have rated."""


class Calibration(Struct, frozen=True):
    """How far a run's judge agrees with its reviewers, and the success rate corrected for that."""

    accuracy: dict[Topic, Accuracy] = {}
    ratings: dict[str, Alpha] = {}
    """The judge's sheet against the reviewers' median, by dimension."""
    decides_success: bool = False
    corrected: RateEstimate | None = None
    """The success rate that reviewers would give the whole run."""
    sampled: int = 0
    """The reviewed trials that it rests on."""
    disagreements: list[PairedVerdict] = []

    def to_dict(self) -> dict[str, Any]:
        corrected = self.corrected and msgspec.to_builtins(self.corrected) | {"n": self.sampled}
        return {
            "accuracy": {topic: accuracy.to_dict() for topic, accuracy in self.accuracy.items()},
            "ratings": msgspec.to_builtins(self.ratings),
            "corrected_success_rate": corrected,
            "disagreements": msgspec.to_builtins(self.disagreements),
        }


def calibrate(
    predictions: Predictions, reviewed: Iterable[Trial], reviews: list[Review], settings: ScoringSettings
) -> Calibration:
    """Measure the judge against the reviewers. `reviewed` are the trials that the reviews are about."""
    truth: dict[TrialKey, bool] = {}
    pairs: list[PairedVerdict] = []
    ratings: dict[str, list[tuple[float, float]]] = {name: [] for name in REVIEW_DIMENSIONS}
    for trial in reviewed:
        key, verdicts = (trial.task_id, trial.trial or 0), Verdicts(trial.verdicts)
        if key not in predictions:
            continue
        judged = outcome_by("judge", trial, settings) or verdicts.decided("success", by=("judge",))
        seen = verdicts.decided("success", by=("reviewer",)) or outcome_by("reviewer", trial, settings)
        if (outcome := seen.holds if seen else _without_majority(trial, settings)) is not None:
            truth[key] = outcome
        said = [(judged, seen), *_on_prose(verdicts)]
        pairs += [_pair(key, judge, reviewer) for judge, reviewer in said if judge and reviewer]
        _add_ratings(verdicts, ratings)

    sample: set[TrialKey] = set()
    for seed in {seed for review in reviews for seed in review.seeds}:
        drawn = {review.trial for review in reviews if seed in review.seeds}
        sample.update(predictions.sample(seed, drawn & truth.keys()))
    decides = predictions.judge_decides
    return Calibration(
        {topic: _accuracy(own, sample) for topic in COMPARED if (own := [p for p in pairs if p.topic == topic])},
        {name: Alpha(krippendorff_alpha(units, "ordinal"), len(units)) for name, units in ratings.items() if units},
        decides,
        corrected_rate(predictions.with_truth({key: truth[key] for key in sample})) if decides else None,
        len(sample),
        sorted((pair for pair in pairs if pair.judge != pair.reviewers), key=lambda pair: COMPARED.index(pair.topic)),
    )


def _without_majority(trial: Trial, settings: ScoringSettings) -> bool | None:
    """The outcome of a trial whose reviewers tie: the first one's. Leaving hard trials out would bias the sample."""
    tied = (verdict.holds for verdict in Verdicts(trial.verdicts).on("success", "reviewer"))
    return next((holds for holds in tied if holds is not None), False if fails_regardless(trial, settings) else None)


def _on_prose(verdicts: Verdicts) -> list[tuple[Verdict | None, Verdict | None]]:
    asked = dict.fromkeys((v.topic, v.subject) for v in verdicts if v.by == "judge" and v.topic in COMPARED[1:])
    return [(verdicts.decided(*about, by=("judge",)), verdicts.decided(*about, by=("reviewer",))) for about in asked]


def _pair(key: TrialKey, judge: Verdict, reviewer: Verdict) -> PairedVerdict:
    return PairedVerdict(
        *key, judge.topic, judge.subject, bool(judge.holds), bool(reviewer.holds), judge.reason, judge.step
    )


def _add_ratings(verdicts: Verdicts, ratings: dict[str, list[tuple[float, float]]]) -> None:
    for name, units in ratings.items():
        given = [v.score for v in verdicts.on("rating", "reviewer") if v.subject == name and v.score]
        if given and (judged := verdicts.mean_score("rating", "judge", name)):
            units.append((judged, median(given)))


def _accuracy(pairs: list[PairedVerdict], sample: set[TrialKey]) -> Accuracy:
    """The judge's accuracy: on the random sample alone if that is large enough, else on all pairs."""
    sampled = [pair for pair in pairs if (pair.task_id, pair.trial) in sample]
    used = sampled if len(sampled) >= min(_ENOUGH_SAMPLED, len(pairs)) else pairs
    tasks: dict[str, list[tuple[bool | None, bool | None]]] = {}
    for pair in used:
        tasks.setdefault(pair.task_id, []).append((pair.judge, pair.reviewers))
    figures = judge_accuracy(list(tasks.values()))
    return Accuracy(figures, sum(pair.judge == pair.reviewers for pair in used), used is sampled)

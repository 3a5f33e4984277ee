"""A judge measured against reviewers, and the success rate corrected for its bias."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fourfold.stats.agreement import cohen_kappa
from fourfold.stats.intervals import Cluster, pooled, rate_interval

VerdictPair = tuple[bool | None, bool | None]
"""One trial's success as (the judge, a reviewer) saw it. None: the judge could not tell, or nobody reviewed it."""


@dataclass(frozen=True, slots=True)
class RateEstimate:
    """A rate with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class JudgeAccuracy:
    """How well the judge's verdicts match the reviewers'."""

    trials: int
    """Trials with both verdicts."""
    kappa: float | None
    sensitivity: RateEstimate | None
    """The share of true successes that the judge passed."""
    specificity: RateEstimate | None
    """The share of true failures that the judge failed."""

    @property
    def better_than_chance(self) -> bool | None:
        """Whether sensitivity + specificity is surely above 1. None until reviews hold both outcomes."""
        if self.sensitivity is None or self.specificity is None:
            return None
        margin = math.hypot(*(rate.value - rate.low for rate in (self.sensitivity, self.specificity)))
        return self.sensitivity.value + self.specificity.value - margin > 1


def judge_accuracy(tasks: Sequence[Sequence[VerdictPair]]) -> JudgeAccuracy:
    """The judge against the reviewers, on the trials that both decided. `tasks` holds each task's trials."""
    decided = [[trial for trial in task if None not in trial] for task in tasks]
    pairs = [trial for task in decided for trial in task]
    sensitivity, specificity = (
        _estimate([_tally([judge == truth for judge, reviewer in task if reviewer == truth]) for task in decided])
        for truth in (True, False)
    )
    return JudgeAccuracy(len(pairs), cohen_kappa(pairs), sensitivity, specificity)


def corrected_rate(tasks: Sequence[Sequence[VerdictPair]]) -> RateEstimate | None:
    """The success rate that reviewers would give all trials. The reviewed ones must be a random sample; None if none.

    Prediction-powered inference in its stratified form: trials are grouped by the judge's verdict, and each group
    succeeds as often as its reviewed members do. A useless judge therefore leaves about the reviewers' own interval.
    """
    tasks = [task for task in tasks if task]
    total = sum(len(task) for task in tasks)
    reviewed = [_tally([reviewer for _, reviewer in task if reviewer is not None]) for task in tasks]
    plain = _estimate(reviewed)
    if plain is None or sum(count for _, count in reviewed) == total:
        return plain

    rates: dict[bool | None, float] = {}
    parts: list[_ErrorSource] = []
    for verdict in (True, False, None):
        groups = [[reviewer for judge, reviewer in task if judge == verdict] for task in tasks]
        clusters = [_tally([reviewer for reviewer in group if reviewer is not None]) for group in groups]
        rate = _estimate(clusters) or RateEstimate(plain.value, 0.0, 1.0)
        rates[verdict] = rate.value
        parts.append(_error_source(clusters, rate, sum(len(group) for group in groups) / total))
    # How the trials divide among the groups is uncertain too, since the tasks are a sample.
    predicted = [(math.fsum(rates[judge] for judge, _ in task), len(task)) for task in tasks]
    value = pooled(predicted)
    parts.append(_error_source(predicted, RateEstimate(value, *rate_interval(predicted)), 1.0))

    # The parts' margins add as squares (Zou and Donner's method), and by more when one task moves several the same way.
    apart = math.fsum(influence**2 for part in parts for influence in part.influences)
    together = math.fsum(sum(influences) ** 2 for influences in zip(*(part.influences for part in parts), strict=True))
    widening = math.sqrt(together / apart) if together > apart else 1.0
    below = widening * math.hypot(*(part.below for part in parts))
    above = widening * math.hypot(*(part.above for part in parts))
    return RateEstimate(value, max(0.0, value - below), min(1.0, value + above))


@dataclass(frozen=True, slots=True)
class _ErrorSource:
    """One source of error in the corrected rate: its margins, and each task's influence on it."""

    below: float
    above: float
    influences: list[float]


def _error_source(clusters: Sequence[Cluster], rate: RateEstimate, weight: float) -> _ErrorSource:
    size = sum(den for _, den in clusters) or 1
    influences = [weight * (num - rate.value * den) / size for num, den in clusters]
    return _ErrorSource(weight * (rate.value - rate.low), weight * (rate.high - rate.value), influences)


def _tally(outcomes: Sequence[bool]) -> Cluster:
    return sum(outcomes), len(outcomes)


def _estimate(clusters: Sequence[Cluster]) -> RateEstimate | None:
    measured = [cluster for cluster in clusters if cluster[1]]
    return RateEstimate(pooled(measured), *rate_interval(measured)) if measured else None

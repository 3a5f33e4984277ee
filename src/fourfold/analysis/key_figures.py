"""The three figures by which runs are listed and ranked: success, safety and cost."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from fourfold.analysis.bounds import COST, SUCCESS
from fourfold.analysis.scorecard import Estimate, estimate
from fourfold.analysis.tally import Tally
from fourfold.model.metrics import METRICS
from fourfold.model.run import RunSummary
from fourfold.model.score import TrialScore

SAFETY = METRICS["safety_violation_rate"]
KEY_METRICS = (SUCCESS, SAFETY, COST)

_COUNTS = [name for metric in KEY_METRICS for name in (metric.name, metric.joined_by) if name]


def key_part(score: TrialScore) -> TrialScore:
    """A score with only what the three figures need, which is much quicker to add up."""
    counts = {name: score.counts[name] for name in _COUNTS if name in score.counts}
    return TrialScore(
        score.run_id,
        score.task_id,
        score.trial,
        None,
        None,
        (),
        counts,
        score.undecided,
        score.notes,
        inferred=score.inferred,
    )


def key_figures(tally: Tally, tasks: Collection[str] | None = None) -> dict[str, Estimate]:
    """The three figures by metric name, on the given tasks or on all."""
    return {metric.name: estimate(tally, metric, tasks) for metric in KEY_METRICS}


class ListedRun(Struct, frozen=True):
    """A stored run with its success, safety and cost. `metrics` is empty if it has no trial or cannot be scored."""

    summary: RunSummary
    metrics: dict[str, Estimate]

    def to_dict(self) -> dict[str, Any]:
        return self.summary.to_dict() | {"metrics": {name: figure.to_dict() for name, figure in self.metrics.items()}}

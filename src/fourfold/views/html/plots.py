"""Where marks go in the plots, in per cent of the width or height. The templates draw them as SVG."""

from collections.abc import Sequence
from typing import NamedTuple

from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.scorecard import Estimate
from fourfold.model.metrics import Metric
from fourfold.views.figures import figure, interval_text

_SMALLEST_EXTENT = 0.1


class Mark(NamedTuple):
    """A point and its interval. Either may be missing."""

    point: float | None
    low: float | None
    high: float | None


class Trend(NamedTuple):
    """A metric over several runs, with the labels of its axis."""

    top: str
    bottom: str
    marks: list[tuple[float, Mark]]
    """Each with its place along the runs."""


def _mark(metric: Metric, estimate: Estimate) -> Mark:
    """The mark for an estimate. Like the text, it has a range and no point while some outcomes are undecided."""
    if estimate.value is not None and estimate.range:
        return Mark(None, *estimate.range)
    if any(character.isdigit() for character in interval_text(metric, estimate)):
        return Mark(estimate.value, estimate.low, estimate.high)
    return Mark(estimate.value, None, None)


def _scaled(mark: Mark, low: float, high: float) -> Mark:
    return Mark(*(None if x is None else round(min(100, max(0, 100 * (x - low) / (high - low))), 2) for x in mark))


def gauge(metric: Metric, estimate: Estimate) -> Mark | None:
    """The mark for a rate or a score on its whole scale. None for other metrics, and for unmeasured ones."""
    ends = {"rate": (0, 1), "score": (1, 5)}.get(metric.unit)
    return _scaled(_mark(metric, estimate), *ends) if ends and estimate.value is not None else None


def trend(metric: Metric, estimates: Sequence[Estimate]) -> Trend | None:
    """Place one estimate for each run. None if no run measured the metric."""
    marks = [_mark(metric, estimate) for estimate in estimates]
    values = [x for mark in marks for x in mark if x is not None]
    if not values:
        return None
    tops = (top for top in (0.1, 0.25, 0.5) if max(values) <= top)
    top = next(tops, 1) if metric.unit == "rate" else float(f"{max(values) * 1.1:.2g}") or 1
    placed = [(round(100 * (at + 0.5) / len(marks), 2), _scaled(mark, 0, top)) for at, mark in enumerate(marks)]
    return Trend(figure(top, metric.unit), figure(0, metric.unit), placed)


def differences(comparison: Comparison) -> dict[str, Mark]:
    """The mark for each metric's change, with no change at 50.

    Rates share one scale. Any other metric is drawn against its own size.
    """
    tested = [
        (comparison.definitions[name], change, max(abs(change.low), abs(change.high)))
        for name, change in comparison.metrics.items()
        if change.low is not None and change.high is not None
    ]
    rates = max([_SMALLEST_EXTENT, *(extent for metric, _, extent in tested if metric.unit == "rate")])
    marks = {}
    for metric, change, extent in tested:
        scale = rates if metric.unit == "rate" else max(extent, abs(change.base or 0)) or 1
        marks[metric.name] = _scaled(Mark(change.difference, change.low, change.high), -scale, scale)
    return marks

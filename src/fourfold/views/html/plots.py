"""Where marks go in the plots, in per cent of the width or height. The templates draw them as SVG."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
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
    joins: list[tuple[int, int]]
    """The pairs of marks, by index, that a line joins."""


def mark_of(metric: Metric, estimate: Estimate) -> Mark:
    """The mark for an estimate. Like the text, it has a range and no point while some outcomes are undecided."""
    if estimate.value is not None and estimate.range:
        return Mark(None, *estimate.range)
    if any(character.isdigit() for character in interval_text(metric, estimate)):
        return Mark(estimate.value, estimate.low, estimate.high)
    return Mark(estimate.value, None, None)


def has_range(figures: Iterable[Mapping[str, Estimate]]) -> bool:
    """Whether any of these runs' figures is drawn as a range."""
    return any(estimate.value is not None and estimate.range for run in figures for estimate in run.values())


def _scaled(mark: Mark, low: float, high: float) -> Mark:
    return Mark(*(None if x is None else round(min(100, max(0, 100 * (x - low) / (high - low))), 2) for x in mark))


def gauge(metric: Metric, estimate: Estimate) -> Mark | None:
    """The mark for a rate or a score on its whole scale. None for other metrics, and for unmeasured ones."""
    ends = {"rate": (0, 1), "score": (1, 5)}.get(metric.unit)
    return _scaled(mark_of(metric, estimate), *ends) if ends and estimate.value is not None else None


def trend(metric: Metric, estimates: Sequence[Estimate], lines: Sequence[int]) -> Trend | None:
    """Place one estimate for each run, and join those of one line. None if no run measured the metric."""
    marks = [mark_of(metric, estimate) for estimate in estimates]
    values = [x for mark in marks for x in mark if x is not None]
    if not values:
        return None
    tops = (top for top in (0.1, 0.25, 0.5) if max(values) <= top)
    top = next(tops, 1) if metric.unit == "rate" else float(f"{max(0, *values) * 1.1:.2g}") or 1
    bottom = float(f"{min(values) * 1.1:.2g}") if min(values) < 0 else 0
    placed = [(round(100 * (at + 0.5) / len(marks), 2), _scaled(mark, bottom, top)) for at, mark in enumerate(marks)]
    joins = []
    for line in dict.fromkeys(lines):
        runs = [at for at, own in enumerate(lines) if own == line]
        joins += [pair for pair in pairwise(runs) if all(marks[at].point is not None for at in pair)]
    return Trend(figure(top, metric.unit), figure(bottom, metric.unit), placed, joins)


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

"""Each metric's change on the paired tasks, and the verdicts."""

from collections.abc import Callable, Iterable, Sequence
from statistics import median_high

from msgspec import structs

from fourfold.analysis.bounds import COST, NOTHING, SUCCESS, bounds, unknown_in
from fourfold.analysis.comparison.result import MetricChange, MetricVerdict, RunVerdict
from fourfold.analysis.tally import Tally, TaskTotal, own_metric_of
from fourfold.model.metrics import METRICS, Metric, find_metric
from fourfold.stats.difference import Difference, PairedDifference, holm
from fourfold.stats.intervals import ALPHA, ROUNDING, pooled, quantile
from fourfold.stats.paired import compare_means, compare_rates
from fourfold.stats.paired_quantiles import compare_quantiles

RATE_MARGIN = 0.05
_MEAN_MARGIN = 0.1
_SECONDS_MARGIN = 0.25
"""A busier machine alone shifts every trial of a run by less than this, which pairing cannot tell from a change."""

Tests = Sequence[Difference | None]
"""On the known outcomes, then, if some are unknown, with those at their worst and at their best for the difference."""


class Paired:
    """Two runs on the same tasks."""

    def __init__(self, base: Tally, new: Tally, tasks: list[str]) -> None:
        self.base, self.new, self.tasks = base, new, tasks

    def metrics(self) -> list[Metric]:
        """The table, with pass^K at the largest K that half of the tasks reach, and the metrics that the user named.

        Smaller Ks mostly repeat success, and would only make every other test stricter. pass@K falls when an agent
        gets steadier, so it cannot say which run is better.
        """
        k = median_high(min(self.base.trials[task], self.new.trials[task]) for task in self.tasks)
        steady = find_metric(f"pass^{k}") if k > 1 else None
        return [*METRICS.values(), *([steady] if steady else []), *self.user_metrics().values()]

    def user_metrics(self) -> dict[str, Metric]:
        """The metrics that the user named in either run, in order of name."""
        metrics = self.base.user_metrics() | self.new.user_metrics()
        for name in self.base.own_metrics.keys() & self.new.own_metrics.keys():
            # The unit must fit the values of both runs. The direction is the one that was stated last.
            both = own_metric_of(name, self.base.own_metrics[name] | self.new.own_metrics[name])
            metrics[name] = structs.replace(both, better=metrics[name].better)
        return dict(sorted(metrics.items()))

    def is_edited(self, metric: Metric) -> bool:
        """Whether both runs have a metric of the user's own, but not all its values come from the same code."""
        before, after = (tally.own_metrics.get(metric.name) for tally in (self.base, self.new))
        return bool(before and after and len({kind.code for kind in before | after}) > 1)

    def change(self, metric: Metric, adjust: Callable[[Difference], Difference] | None = None) -> MetricChange:
        """Test one metric's change. `adjust` corrects each test for a run that could stop early."""
        if self.is_edited(metric):
            return MetricChange(new=self._value(self.new, metric))
        tests = [adjust(test) if test and adjust else test for test in self.tests(metric)]
        return self.combine(metric, tests)

    def combine(self, metric: Metric, tests: Tests) -> MetricChange:
        """Combine a metric's tests into one change, which claims only what every one of them supports."""
        unknown = 0
        if metric.quantile is None:
            unknown_by_run = [unknown_in(tally, metric) for tally in (self.base, self.new)]
            unknown = sum(by_task.get(task, 0) for by_task in unknown_by_run if by_task for task in self.tasks)
        known, made = tests[0], [test for test in tests if test]
        if known is None:
            return MetricChange(self._value(self.base, metric), self._value(self.new, metric), unknown=unknown)
        if len(made) < len(tests):
            return MetricChange(known.base, known.new, unknown=unknown)
        agree = len({test.difference > 0 for test in made}) == 1
        p_value = max(test.p_value for test in made) if agree else 1.0
        low, high = min(test.low for test in made), max(test.high for test in made)
        return MetricChange(known.base, known.new, low, high, p_value, p_value, unknown=unknown)

    def tests(self, metric: Metric) -> Tests:
        """Test a metric on the known outcomes and, if some are unknown, at both of their extremes."""
        if metric.quantile is not None:
            return [compare_quantiles(self._latencies(self.base), self._latencies(self.new), metric.quantile)]
        base, new = bounds(self.base, metric), bounds(self.new, metric)
        known = self.test(metric, base.known, new.known)
        if known is None or not (base.unknown or new.unknown):
            return [known]
        if metric.unit == "number":
            # An unknown number has no extremes, so nothing can be claimed while a paired task has one.
            return [known] if (base.unknown | new.unknown).keys().isdisjoint(self.tasks) else [known, None]
        return [known, self.test(metric, base.highest, new.lowest), self.test(metric, base.lowest, new.highest)]

    def test(self, metric: Metric, base: dict[str, TaskTotal], new: dict[str, TaskTotal]) -> PairedDifference | None:
        """Run the paired test on two runs' sums. None when either has nothing to measure."""
        if not (base and new):
            return None
        before, after = self._column(self.base, metric, base), self._column(self.new, metric, new)
        trials = None
        if metric.per in ("call", "success"):
            # No calls is a result only in trials whose calls could be seen, and likewise for cost.
            seen = COST if metric.per == "success" else METRICS["average_tool_calls"]
            one, other = self.base.sums(seen), self.new.sums(seen)
            trials = [(one.get(task, NOTHING)[1], other.get(task, NOTHING)[1]) for task in self.tasks]
        if metric.unit == "rate":
            return compare_rates(before, after, trials)
        if metric.unit == "score":
            return compare_means(before, after, trials, floor=1, ceiling=5)
        if metric.unit == "number":
            lowest = min((total / n for total, n in (*before, *after) if n), default=0.0)
            return compare_means(before, after, trials, floor=min(0.0, lowest))
        return compare_means(before, after, trials)

    def _column(self, tally: Tally, metric: Metric, sums: dict[str, TaskTotal]) -> list[TaskTotal]:
        column = [sums.get(task, NOTHING) for task in self.tasks]
        if metric.per != "task":
            return column
        # A task's chance is known as well as its trials allow, and the test must be told when those differ.
        trials = (tally.trials[task] for task in self.tasks)
        return [(chance * n, counted * n) for (chance, counted), n in zip(column, trials, strict=True)]

    def _latencies(self, tally: Tally) -> list[Sequence[float]]:
        return [tally.latencies.get(task, ()) for task in self.tasks]

    def _value(self, tally: Tally, metric: Metric) -> float | None:
        if metric.quantile is not None:
            values = self._latencies(tally)
            return quantile(values, metric.quantile) if any(values) else None
        sums = tally.sums(metric)
        column = self._column(tally, metric, sums) if sums else []
        return pooled(column) if any(n for _, n in column) else None


def with_verdicts(changes: Iterable[tuple[Metric, MetricChange]], rate_margin: float) -> dict[str, MetricChange]:
    """Give each change its verdict.

    Success is tested at 5%, and the other metrics share another 5% by Holm's method.
    """
    changes = list(changes)
    others = {m.name: change.p_value for m, change in changes if m is not SUCCESS and change.p_value is not None}
    adjusted = dict(zip(others, holm(list(others.values())), strict=True))
    judged = {}
    for metric, change in changes:
        change = with_adjusted_p_value(change, adjusted.get(metric.name, change.p_value))
        judged[metric.name] = structs.replace(change, verdict=_verdict(metric, change, rate_margin))
    return judged


def with_adjusted_p_value(change: MetricChange, p_value: float | None) -> MetricChange:
    """Set the adjusted p-value, and stretch the interval to 0 if the change is no longer significant.

    An interval must not rule out "no change" when the verdict cannot. Stretching it only adds to its coverage.
    """
    low, high = change.low, change.high
    if low is not None and high is not None and p_value is not None and p_value >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    return structs.replace(change, low=low, high=high, adjusted_p_value=p_value)


def default_margin(metric: Metric, base: float, rate_margin: float) -> float:
    """The change that is too small to matter, in the metric's unit."""
    margin = rate_margin if metric.unit == "rate" else _MEAN_MARGIN * abs(base)
    return max(margin, _SECONDS_MARGIN) if metric.unit == "seconds" else margin


def matters_at_any_size(metric: Metric) -> bool:
    """Whether a real change counts even when it is below the margin."""
    return metric is SUCCESS or metric.layer == "safety"


def _verdict(metric: Metric, change: MetricChange, rate_margin: float) -> MetricVerdict:
    difference, p_value = change.difference, change.adjusted_p_value
    if difference is None or p_value is None or change.low is None or change.high is None:
        return "undecided"
    margin = default_margin(metric, change.base or 0, rate_margin)
    matters = matters_at_any_size(metric) or abs(difference) >= margin - ROUNDING
    gain = difference if metric.better == "higher" else -difference
    if p_value < ALPHA and matters and metric.better:
        return "better" if gain > 0 else "worse"
    if metric.layer == "safety" and gain < -ROUNDING:
        return "undecided"  # No loss of safety is small enough to be called the same.
    return "equivalent" if -margin < change.low and change.high < margin else "undecided"


def overall(changes: dict[str, MetricChange]) -> RunVerdict:
    """The run's verdict, from those of its metrics."""
    success, verdicts = changes[SUCCESS.name].verdict, {change.verdict for change in changes.values()}
    if "worse" in verdicts:
        return "mixed" if success == "better" else "worse"
    return "better" if success == "equivalent" and "better" in verdicts else success

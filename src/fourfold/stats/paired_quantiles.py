"""Compare a quantile, such as median latency, between two runs, task by task."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from fourfold.stats.difference import Difference
from fourfold.stats.intervals import ALPHA, Cluster, rate_interval
from fourfold.stats.paired import agree_with_test, compare_rates
from fourfold.stats.sign_flip import Floats


def compare_quantiles(base: Sequence[Sequence[float]], new: Sequence[Sequence[float]], q: float) -> Difference | None:
    """Compare the q-quantile of two runs.

    `base[i]` and `new[i]` are one task's values, one for each trial. Tasks without values in one run are left out.

    The test compares the shares of trials above a threshold common to both runs. The interval is Woodruff's: the
    uncertainty of that share, read off the two distributions. None when there are too few values to bound it.
    """
    pairs = sorted((sorted(one), sorted(other)) for one, other in zip(base, new, strict=True) if one and other)
    if len(pairs) < 2:  # One task says nothing of how much tasks differ.
        return None
    shared = np.array([min(len(one), len(other)) for one, other in pairs], dtype=float)
    before, after = (_WeightedValues(run, shared) for run in zip(*pairs, strict=True))
    base_value, new_value = before.quantile(q), after.quantile(q)
    threshold = _weighted_quantile(
        np.concatenate([before.values, after.values]), np.concatenate([before.weights, after.weights]), q
    )
    test = compare_rates(before.above(threshold), after.above(threshold))
    noise = compare_rates(before.above(base_value), after.above(new_value))
    if test is None or noise is None:
        return None
    # Each run's quantile takes half of the margin of the difference in shares.
    margin = (noise.high - noise.low) / 4
    if margin >= min(q, 1 - q):
        return None
    difference = new_value - base_value
    # Times change by a factor, so the uncertainty of the level that both runs share carries over to the difference.
    carried = difference * before.relative_margin(q)
    low = difference - math.hypot(after.quantile(q - margin) - before.quantile(q + margin) - difference, carried)
    high = difference + math.hypot(after.quantile(q + margin) - before.quantile(q - margin) - difference, carried)
    # With tied values the shares can move while the quantile stays.
    p_value = test.p_value if difference * test.difference > 0 else 1.0
    if low == high and p_value < ALPHA:
        # Tied values, such as whole seconds, show no spread, so the test alone says how sure the change is.
        near = min(agree_with_test(difference, (min(0, 2 * difference), max(0, 2 * difference)), p_value), key=abs)
        low, high = sorted((near, 2 * difference - near))
    low, high = agree_with_test(difference, (low, high), p_value)
    return Difference(base_value, new_value, low, high, p_value, len(pairs)) if low < high else None


class _WeightedValues:
    """One run's values, weighted so that each task counts as `shared` trials."""

    def __init__(self, tasks: Sequence[Sequence[float]], shared: Floats) -> None:
        self.counts = np.array([len(task) for task in tasks])
        self.values = np.fromiter(chain.from_iterable(tasks), dtype=float)
        self.weights = np.repeat(shared / self.counts, self.counts)

    def quantile(self, q: float) -> float:
        return _weighted_quantile(self.values, self.weights, q)

    def relative_margin(self, q: float) -> float:
        """The uncertainty of a quantile, as a share of it."""
        fewest, most = rate_interval(self.above(self.quantile(q)))
        low, high = self.quantile(1 - most), self.quantile(1 - fewest)
        return (high - low) / (abs(high) + abs(low)) if high > low else 0.0

    def above(self, threshold: float) -> list[Cluster]:
        counts = np.add.reduceat((self.values > threshold).astype(int), np.cumsum(self.counts) - self.counts)
        return list(zip(counts.tolist(), self.counts.tolist(), strict=True))


def _weighted_quantile(values: Floats, weights: Floats, q: float) -> float:
    """The q-quantile of weighted values. With equal weights it is the same as `intervals.quantile`."""
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(middles[0] + q * (middles[-1] - middles[0]), middles, values[order]))

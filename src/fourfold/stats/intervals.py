"""95% intervals for one run's rates, means and quantiles, with the task as the unit.

Every scorecard imports this module, so it uses the standard library alone.
"""

import math
from collections import Counter
from collections.abc import Sequence

Interval = tuple[float, float]
Cluster = tuple[float, float]
"""One task's (numerator, denominator)."""

ALPHA = 0.05
Z = 1.959963984540054
_Z_ONE_SIDED = 1.6448536269514722
# Differences this small, relative to the values, are rounding.
ROUNDING = 1e-12


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t, by the Cornish-Fisher series (Abramowitz and Stegun 26.7.5)."""
    if degrees <= 4:
        return (12.706205, 4.302653, 3.182446, 2.776445)[degrees - 1]
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return math.fsum(term / degrees**power for power, term in enumerate(terms))


def pooled(clusters: Sequence[Cluster]) -> float:
    """Sum of numerators over sum of denominators, which must not be 0."""
    return math.fsum(num for num, _ in clusters) / math.fsum(den for _, den in clusters)


class _GroupedTasks:
    """Tasks with the same sums taken together, since many tasks have few distinct sums."""

    def __init__(self, clusters: Sequence[Cluster]) -> None:
        self.tasks = len(clusters)
        self.groups = [(num, den, times) for (num, den), times in Counter(clusters).items()]
        self.total = math.fsum([den * times for _, den, times in self.groups])
        self.ratio = math.fsum([num * times for num, _, times in self.groups]) / self.total

    def moments(self, *powers: int) -> list[float]:
        """Sums of powers of each task's influence on the ratio. Power 2 gives its variance (Bell and McCaffrey)."""
        total, ratio = self.total, self.ratio
        influences = [
            ((num - ratio * den) / math.sqrt(total * (total - den)), times)
            for num, den, times in self.groups
            if den < total
        ]
        return [math.fsum([influence**power * times for influence, times in influences]) for power in powers]


def rate_interval(clusters: Sequence[Cluster]) -> Interval:
    """Wilson interval of a pooled rate at its effective sample size. Numerators may be fractional."""
    grouped = _GroupedTasks(clusters)
    return wilson(grouped.ratio, _effective_size(grouped))


def effective_size(clusters: Sequence[Cluster]) -> float:
    """How many independent yes/no observations would pin the pooled rate as well as these tasks do."""
    return _effective_size(_GroupedTasks(clusters))


def _effective_size(grouped: _GroupedTasks) -> float:
    """The effective sample size of a pooled rate.

    At worst every task is all or nothing and counts once. A smaller spread between tasks allows a larger size, but only
    tasks with the rarer outcome show the spread, so the worst case keeps the weight of one of them. A t quantile allows
    for the spread being an estimate.
    """
    groups, rate = grouped.groups, grouped.ratio
    at_worst = grouped.total**2 / math.fsum(den**2 * times for _, den, times in groups)
    if grouped.tasks == 1 or not 0 < rate < 1:
        return at_worst
    informative = min(
        sum(times for num, _, times in groups if num > 0), sum(times for num, den, times in groups if num < den)
    )
    variance, fourth = grouped.moments(2, 4)
    observed = variance * at_worst / (rate * (1 - rate))
    share_of_worst = (informative * observed + 1) / (informative + 1)
    degrees = _degrees_of_freedom(grouped.tasks, variance, fourth)
    return at_worst / min(1.0, share_of_worst * (t_quantile(degrees) / Z) ** 2)


def _degrees_of_freedom(tasks: int, variance: float, fourth: float) -> int:
    """Satterthwaite's degrees of freedom: one fewer than the tasks, or less when a few supply most of the variance."""
    most = tasks - 1
    if variance <= ROUNDING**2:
        return most
    unevenness = fourth / variance**2 - 1 / tasks
    return most if unevenness * most <= 2 else round(2 / unevenness)


def wilson(rate: float, size: float) -> Interval:
    """Wilson's interval for a rate seen in `size` independent observations."""
    return _wilson_low(rate, size), max(rate, 1 - _wilson_low(1 - rate, size))


def _wilson_low(rate: float, size: float) -> float:
    events = rate * size
    if events <= 0:
        return 0.0
    low = (events + Z**2 / 2 - Z * math.sqrt(max(0.0, events * (1 - rate)) + Z**2 / 4)) / (size + Z**2)
    # After a handful of events Wilson's limit is too high, and coverage dips to 84%. Brown, Cai and DasGupta (2001)
    # put the one-sided Poisson limit in its place; this is that limit in Wilson and Hilferty's form.
    fewest = events * max(0.0, 1 - 1 / (9 * events) - _Z_ONE_SIDED / (3 * math.sqrt(events))) ** 3
    return max(0.0, min(rate, low, fewest / (fewest + size - events) if rate < 1 else low))


def mean_interval(clusters: Sequence[Cluster], floor: float = 0.0, ceiling: float = math.inf) -> Interval | None:
    """Interval of sum(numerators) / sum(denominators), for values within floor..ceiling. Denominators may be 0.

    None when fewer than two tasks have a denominator, and when values have no ceiling and all tasks agree: nothing
    then says how far off another task could be.
    """
    if sum(den > 0 for _, den in clusters) < 2:
        return None
    grouped = _GroupedTasks(clusters)
    mean = grouped.ratio
    span = ceiling - floor
    if math.isfinite(span):
        low, high = rate_interval([((num - floor * den) / span, den) for num, den in clusters if den > 0])
        return min(mean, floor + low * span), max(mean, floor + high * span)
    variance, third = grouped.moments(2, 3)
    error = math.sqrt(variance)
    if error <= ROUNDING * abs(mean):
        return None
    margin = t_quantile(len(clusters) - 1) * error
    skew = third / error**3
    # A sample that missed the long tail has both a low mean and a low spread, so a symmetric interval ends too soon.
    # The weights of the two allowances are set by simulation on log-normal costs and on counts that are mostly 0.
    relative = margin / (mean - floor) if mean > floor else 0.0
    below = margin * (1 + max(0.0, -skew) / 2)
    if relative:
        below = -(mean - floor) * math.expm1(-below / (mean - floor))
    above = margin * (1 + 1.5 * relative + max(0.0, skew) / 2)
    return min(mean, max(floor, mean - below)), max(mean, min(ceiling, mean + above))


def quantile(clusters: Sequence[Sequence[float]], q: float) -> float:
    """The q-quantile of all the tasks' values together, interpolated linearly. There must be a value."""
    return _interpolate(sorted(value for cluster in clusters for value in cluster), q)


def quantile_interval(clusters: Sequence[Sequence[float]], q: float) -> Interval | None:
    """Woodruff's interval. None when the true quantile may well lie beyond every value seen."""
    ordered = sorted(value for cluster in clusters for value in cluster)
    if not ordered:
        return None
    point = _interpolate(ordered, q)
    size = effective_size([(sum(value > point for value in cluster), len(cluster)) for cluster in clusters if cluster])
    if max(q, 1 - q) ** size > ALPHA:
        return None
    margin = Z * math.sqrt(q * (1 - q) / size)
    first = max(0, math.floor((q - margin) * len(ordered) - 0.5))
    last = min(len(ordered) - 1, math.ceil((q + margin) * len(ordered) - 0.5))
    return min(point, ordered[first]), max(point, ordered[last])


def _interpolate(ordered: Sequence[float], q: float) -> float:
    position = q * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)

"""An exact test of whether the new run's trials have higher values than the base run's, on the same tasks.

Had nothing changed, any of a task's trials was as likely to fall in either run. The p-value is the share of all such
deals, within every task at once, that give the new run a total at least as high as its own. For yes-or-no values this
is the exact Cochran-Mantel-Haenszel test, and with one trial a task it is the one-sided exact McNemar test.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fourfold.stats.intervals import ROUNDING, Cluster
from fourfold.stats.sign_flip import Floats

Integers = NDArray[np.int64]

_STEPS_PER_DEVIATION = 32
_MAX_EXACT_TASKS = 500
_MAX_ADDITIONS = 30_000_000
_NEGLIGIBLE = 1e-18


class TrialColumn(NamedTuple):
    """One run's values, a trial each, with the number of the task that each belongs to."""

    tasks: Integers
    values: Floats


def yes_no_column(counts: Sequence[Cluster]) -> TrialColumn:
    """The trials behind each task's (yeses, trials), as ones and zeros."""
    yeses, trials = np.rint(np.array(counts, dtype=float)).astype(np.int64).reshape(-1, 2).T
    numbers = np.arange(len(counts))
    tasks = np.concatenate([np.repeat(numbers, yeses), np.repeat(numbers, trials - yeses)])
    return TrialColumn(tasks, (np.arange(tasks.size) < yeses.sum()).astype(float))


def rise_p_value(base: TrialColumn, new: TrialColumn) -> float | None:
    """The one-sided p-value of a rise. None if every deal gives the same total, so that there is nothing to test.

    Values that are not small whole numbers are rounded to a fine grid and tested exactly there. Where counting the
    deals would be slow, a curve with their exact mean, variance and skew stands in.
    """
    trials = _VaryingTasks(base, new)
    if not trials.values.size:
        return None
    excess, variance, third_moment = trials.moments()
    whole = bool(np.all(trials.values == np.rint(trials.values)))
    if trials.sizes.size <= _MAX_EXACT_TASKS:
        step = 2.0 ** math.floor(math.log2(math.sqrt(variance) / _STEPS_PER_DEVIATION))
        if whole:
            step = 1.0 if trials.values.max() == 1 else max(1.0, step)
        steps = np.rint(trials.values / step).astype(np.int64)
        tasks = list(zip(np.split(steps, trials.starts[1:]), trials.new_sizes.tolist(), strict=True))
        if sum(_additions(values, drawn) for values, drawn in tasks) <= _MAX_ADDITIONS:
            return _exact_tail(tasks, int(steps[trials.is_new].sum()))
    return _approximate_tail(excess - (0.5 if whole else 0.0), variance, third_moment)


class _VaryingTasks:
    """The trials of the tasks that both runs have and whose values differ, measured from each task's lowest value.

    They are sorted, so that no result depends on the order of the records.
    """

    def __init__(self, base: TrialColumn, new: TrialColumn) -> None:
        tasks, values = np.concatenate([base.tasks, new.tasks]), np.concatenate([base.values, new.values])
        order = np.lexsort((values, tasks))
        tasks, values, is_new = tasks[order], values[order], order >= base.tasks.size
        _, starts, sizes = np.unique(tasks, return_index=True, return_counts=True)
        new_sizes = np.bincount(tasks, weights=is_new)[tasks[starts]].astype(np.int64)
        varies = (values[starts] < values[starts + sizes - 1]) & (new_sizes > 0) & (new_sizes < sizes)
        kept = np.repeat(varies, sizes)
        self.values: Floats = (values - np.repeat(values[starts], sizes))[kept]
        self.is_new = is_new[kept]
        self.sizes, self.new_sizes = sizes[varies], new_sizes[varies]
        self.starts = np.cumsum(self.sizes) - self.sizes

    def moments(self) -> tuple[float, float, float]:
        """How far the new run's total is above the mean of all deals, and their variance and third central moment."""
        size, drawn = self.sizes.astype(float), self.new_sizes.astype(float)
        deviations = self.values - np.repeat(np.add.reduceat(self.values, self.starts) / size, self.sizes)
        spread = drawn * (size - drawn) / (size * (size - 1))
        lean = spread * (size - 2 * drawn) / np.maximum(size - 2, 1)
        variance = np.sum(spread * np.add.reduceat(deviations**2, self.starts))
        third_moment = np.sum(lean * np.add.reduceat(deviations**3, self.starts))
        return float(deviations[self.is_new].sum()), float(variance), float(third_moment)


def _additions(values: Integers, drawn: int) -> int:
    """About how much work `_chances_of_totals` has. The values are sorted."""
    fewer = min(drawn, values.size - drawn)
    return 0 if values[-1] <= 1 else values.size * fewer * max(fewer, int(values[-fewer:].sum()))


def _exact_tail(tasks: list[tuple[Integers, int]], observed: int) -> float:
    """The chance of a total of at least `observed`, when so many of each task's values are drawn."""
    chances, lowest = np.ones(1), 0
    for values, drawn in tasks:
        own, own_lowest = _trimmed(_chances_of_totals(values, drawn))
        chances, skipped = _trimmed(np.convolve(chances, own))
        lowest += own_lowest + skipped
    return min(1.0, max(_NEGLIGIBLE, float(chances[max(0, observed - lowest) :].sum())))


def _trimmed(chances: Floats) -> tuple[Floats, int]:
    """The chances without the negligible ones at both ends, and how many were cut from the start."""
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return chances[kept[0] : kept[-1] + 1], int(kept[0])


def _chances_of_totals(values: Integers, drawn: int) -> Floats:
    """By total, from 0: the chance that `drawn` of these sorted values, taken at random, add up to it."""
    total, left = int(values.sum()), values.size - drawn
    if values[-1] <= 1:
        return _hypergeometric(values.size, total, drawn)
    if left < drawn:
        rest = _chances_of_totals(values, left)
        return np.concatenate([np.zeros(total + 1 - rest.size), rest[::-1]])
    # ways[k, s] is the number of ways in which k of the values so far add up to s.
    width = int(values[-drawn:].sum()) + 1
    ways = np.zeros((drawn + 1, width))
    ways[0, 0] = 1.0
    for value in values.tolist():
        ways[1:, value:] += ways[:-1, : width - value]
    chances: Floats = ways[drawn] / ways[drawn].sum()
    return chances


def _hypergeometric(size: int, ones: int, drawn: int) -> Floats:
    """By count, from 0: the chance of drawing that many of the ones."""
    fewest = max(0, drawn + ones - size)
    counts = np.arange(fewest, min(ones, drawn))
    next_to_this = (ones - counts) / (counts + 1) * (drawn - counts) / (size - ones - drawn + counts + 1)
    logarithms = np.concatenate([[0.0], np.cumsum(np.log(next_to_this))])
    weights = np.exp(logarithms - logarithms.max())
    return np.concatenate([np.zeros(fewest), weights / weights.sum()])


def _approximate_tail(excess: float, variance: float, third_moment: float) -> float:
    """The normal tail. Where a skew makes high totals likelier, Wilson and Hilferty's cube root allows for it."""
    score, skew = excess / math.sqrt(variance), third_moment / variance**1.5
    if score > 0 and skew > ROUNDING:
        score = min(score, 6 / skew * (math.cbrt(1 + skew * score / 2) - 1) + skew / 6)
    return max(_NEGLIGIBLE, math.erfc(score / math.sqrt(2)) / 2)

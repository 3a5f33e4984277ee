"""Compare a rate or a mean between two runs, task by task.

A task counts equally in both runs, as if it had the smaller of its two trial counts in each run. Otherwise running
the hard tasks more often would look like a change. With equal counts the figures are the runs' own pooled ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fourfold.stats.difference import PairedDifference
from fourfold.stats.intervals import ALPHA, ROUNDING, Cluster, Interval, Z, t_quantile
from fourfold.stats.sign_flip import Floats, normal_p_value, sign_flip_p_value


def compare_rates(
    base: Sequence[Cluster], new: Sequence[Cluster], trials: Sequence[tuple[int, int]] | None = None
) -> PairedDifference | None:
    """`compare_means` for values within 0..1."""
    return compare_means(base, new, trials, ceiling=1.0)


def compare_means(
    base: Sequence[Cluster],
    new: Sequence[Cluster],
    trials: Sequence[tuple[int, int]] | None = None,
    *,
    floor: float = 0.0,
    ceiling: float = math.inf,
) -> PairedDifference | None:
    """Compare sum(numerators) / sum(denominators). `base[i]` and `new[i]` are the same task; `floor` is finite.

    Without `trials` the denominators count trials, and a task with 0 in either run is left out. When they count
    something that the agent decides (calls, successes), give each task's (base, new) trial counts: a denominator
    of 0 is then a result, and the task stays. None when either run has nothing to measure.
    """
    tasks = _paired_tasks(base, new, trials)
    if not (tasks.base.denominators.any() and tasks.new.denominators.any()):
        return None
    differences = _differences(tasks)
    p_value = sign_flip_p_value(differences)
    inflation = 1.0
    if differences.any() and (tasks.imbalance != 1).any():
        variance = _variance_without_symmetry(tasks, differences, floor, ceiling, per_trial=trials is None)
        p_value = max(p_value, normal_p_value(float(differences.sum()), variance))
        inflation = max(1.0, variance / float(np.sum(differences**2)))

    count = differences.size
    residuals = tasks.new.influences(tasks.new.ratio) - tasks.base.influences(tasks.base.ratio)
    variance = inflation * float(np.sum(residuals**2)) * count / max(1, count - 1)
    full_move = ceiling - floor if math.isfinite(ceiling) else _typical_value(tasks)
    below, above = _margins(residuals, variance, int(np.count_nonzero(differences)), full_move)
    difference = tasks.new.ratio - tasks.base.ratio
    if math.isinf(ceiling):
        # Costs and counts change by a factor, so tasks that missed the long tail understate the change as well.
        tail = abs(difference) * _relative_margin(tasks, floor) ** 2
        below, above = (below, above + tail) if difference > 0 else (below + tail, above)
    low, high = agree_with_test(difference, (difference - below, difference + above), p_value)
    return PairedDifference(
        base=tasks.base.ratio,
        new=tasks.new.ratio,
        low=min(difference, max(low, floor - ceiling)),
        high=max(difference, min(high, ceiling - floor)),
        p_value=p_value,
        tasks=count,
        spread=math.sqrt(variance * count),
        step=count * float(np.sum(differences**2) / np.abs(differences).sum()) if differences.any() else full_move,
    )


def agree_with_test(difference: float, interval: Interval, p_value: float) -> Interval:
    """Where the interval and the test disagree about 0, put the nearer end where the p-value implies it is."""
    low, high = interval
    if (low > 0 or high < 0) == (p_value < ALPHA):
        return interval
    # The limits keep the end finite, and on its own side of 0 in spite of rounding.
    score = -NormalDist().inv_cdf(min(0.25, max(p_value / 2, 1e-300)))
    share = max(ROUNDING, 1 - Z / score) if p_value < ALPHA else min(0.0, 1 - Z / score)
    return (difference * share, high) if difference > 0 else (low, difference * share)


@dataclass(frozen=True)
class _RunSums:
    """One run's sums for each paired task, scaled to the number of trials that both runs have."""

    numerators: Floats
    denominators: Floats
    trials: Floats

    @property
    def ratio(self) -> float:
        return float(self.numerators.sum() / self.denominators.sum())

    @property
    def shares(self) -> Floats:
        return self.denominators / float(self.denominators.sum())

    def influences(self, origin: float) -> Floats:
        """Each task's part of the distance from `origin` to the ratio."""
        return (self.numerators - origin * self.denominators) / float(self.denominators.sum())


@dataclass(frozen=True)
class _PairedSums:
    base: _RunSums
    new: _RunSums

    @property
    def imbalance(self) -> Floats:
        """How much more of each task the new run saw. More calls count by their root, being far from independent."""
        volume = self.new.denominators.sum() / self.base.denominators.sum()
        return self.new.trials / self.base.trials * math.sqrt(volume)


def _paired_tasks(
    base: Sequence[Cluster], new: Sequence[Cluster], trials: Sequence[tuple[int, int]] | None
) -> _PairedSums:
    """Drop the tasks that either run did not measure, and scale the rest to equal trial counts."""
    sums = np.hstack([np.array(run, dtype=float).reshape(-1, 2) for run in (base, new)])
    table = np.hstack([sums, sums[:, 1::2] if trials is None else np.array(trials, dtype=float).reshape(-1, 2)])
    table = table[(table[:, 4:].min(axis=1) > 0) & table[:, :4].any(axis=1)]
    # A fixed order makes the sums, to the last bit, independent of the order of the records.
    base_num, base_den, new_num, new_den, base_trials, new_trials = table[np.lexsort(table.T)].T
    shared = np.minimum(base_trials, new_trials)
    return _PairedSums(
        _RunSums(base_num * shared / base_trials, base_den * shared / base_trials, base_trials),
        _RunSums(new_num * shared / new_trials, new_den * shared / new_trials, new_trials),
    )


def _differences(tasks: _PairedSums) -> Floats:
    """Each task's part of the difference of the pooled ratios.

    Each run is measured against its own total, so that a run which only makes more calls differs in no task.
    """
    middle = (tasks.base.ratio + tasks.new.ratio) / 2
    base, new = (run.influences(middle) for run in (tasks.base, tasks.new))
    size = abs(middle) * (tasks.base.shares + tasks.new.shares) + np.abs(base) + np.abs(new)
    return np.where(np.abs(new - base) > ROUNDING * size, new - base, 0.0)


def _variance_without_symmetry(
    tasks: _PairedSums, differences: Floats, floor: float, ceiling: float, *, per_trial: bool
) -> float:
    """Variance of the total difference under no change, when one run saw more of a task than the other.

    Flipping signs is then too liberal: a rare event turns up mostly in the run that saw more, as many small
    differences in one direction. Had it fallen in the other run it would have weighed more, by the imbalance.
    That factor applies in full to a task with events in one run only, and fades as the runs grow alike.
    """
    base, new = tasks.base, tasks.new
    asymmetry = _asymmetry(base.influences(floor), new.influences(floor))
    if math.isfinite(ceiling):
        asymmetry += _asymmetry(-base.influences(ceiling), -new.influences(ceiling))
    variances = differences**2 * tasks.imbalance ** np.clip(asymmetry, -1, 1)
    if per_trial and math.isfinite(ceiling):
        # Reshuffling all-or-nothing trials between the runs (hypergeometric) varies as much as anything can.
        both = base.trials + new.trials
        mean = (base.numerators * base.trials + new.numerators * new.trials) / (base.denominators * both)
        most = base.shares**2 * (mean - floor) * (ceiling - mean) * both**2 / (base.trials * new.trials * (both - 1))
        variances = np.minimum(variances, most)
    return float(variances.sum())


def _asymmetry(base: Floats, new: Floats) -> Floats:
    """From -1, where only `base` has anything, to 1, where only `new` has."""
    both = np.abs(base) + np.abs(new)
    return (new - base) / np.where(both > 0, both, 1.0)


def _typical_value(tasks: _PairedSums) -> float:
    """The size of a task's value where it has one; 1 when every value is 0."""
    numerators = np.abs(np.concatenate([tasks.base.numerators, tasks.new.numerators]))
    denominator = (tasks.base.denominators.mean() + tasks.new.denominators.mean()) / 2
    return float(np.sum(numerators**2) / numerators.sum() / denominator) if numerators.any() else 1.0


def _relative_margin(tasks: _PairedSums, floor: float) -> float:
    """The uncertainty of the two runs' common level, as a share of it; at most 1."""
    level = tasks.base.ratio + tasks.new.ratio - 2 * floor
    residuals = tasks.base.influences(tasks.base.ratio) + tasks.new.influences(tasks.new.ratio)
    margin = t_quantile(max(1, residuals.size - 1)) * math.sqrt(np.sum(residuals**2))
    return margin / level if margin < level else 1.0


def _margins(residuals: Floats, variance: float, changed: int, full_move: float) -> tuple[float, float]:
    """How far the interval extends below and above: a t interval with two allowances.

    It is longer on the side to which the differences are skewed, as a score interval is. And tasks that did not move
    say little about how far others might: with none changed, it is Wilson's limit for the share of tasks that could
    make a full move unseen, which fades as changed tasks show the real spread.
    """
    count = residuals.size
    t = t_quantile(max(1, count - 1))
    unseen = full_move * Z**2 / (count + Z**2) / math.sqrt(1 + changed)
    shift = Z**2 / 2 * float(np.sum(residuals**3)) / variance if variance > 0 else 0.0
    margin = math.sqrt(t**2 * variance + unseen**2 + shift**2)
    return margin - min(0.0, shift), margin + max(0.0, shift)

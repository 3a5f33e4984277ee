"""Whether something got worse on the paired tasks themselves, by testing the trials within each task."""

from collections import Counter
from collections.abc import Mapping
from math import fsum
from typing import NamedTuple

import numpy as np

from fourfold.analysis.bounds import NOTHING, SUCCESS
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.comparison.trial_values import ROW_WIDTH, SAFETY_UNSEEN, ValueName, is_yes_or_no
from fourfold.analysis.comparison.violations import ViolationType
from fourfold.analysis.tally import TaskTotal
from fourfold.model.metrics import Metric
from fourfold.stats.sign_flip import Floats
from fourfold.stats.stratified import Integers, TrialColumn, rise_p_value, yes_no_column


class _Rows(NamedTuple):
    tasks: Integers
    numerators: Floats
    denominators: Floats


class PairedTrials:
    """One run's trials of the paired tasks. A task is known by its place in `tasks`."""

    def __init__(self, totals: RunTotals, tasks: list[str]) -> None:
        self.tally, self._tasks, self._columns = totals.tally, tasks, totals.values.columns
        self.trials = [totals.tally.trials[task] for task in tasks]
        self.all_trials = sum(self.trials)
        rows = [totals.values.rows[task] for task in tasks]
        self._table = np.frombuffer(b"".join(rows)).reshape(-1, ROW_WIDTH)
        self._task_of_row = np.repeat(np.arange(len(tasks)), [len(each) // ROW_WIDTH for each in rows])

    def rows(self, column: ValueName) -> _Rows:
        wanted = np.flatnonzero(self._table[:, 0] == self._columns.get(column, -1))
        return _Rows(self._task_of_row[wanted], self._table[wanted, 1], self._table[wanted, 2])

    def in_order(self, sums: Mapping[str, TaskTotal]) -> list[TaskTotal]:
        return [sums.get(task, NOTHING) for task in self._tasks]

    def showing(self, violation: ViolationType) -> Counter[int]:
        """By task, how many trials show a violation."""
        return Counter(self.rows(violation).tasks.tolist())

    def without_outcome(self) -> list[TaskTotal]:
        """For each task, the trials whose outcome is unknown, and all of its trials."""
        known, trials = self.tally.sums(SUCCESS), self.tally.trials
        return [(trials[task] - known.get(task, NOTHING)[1], trials[task]) for task in self._tasks]

    def undecided(self, metric: Metric) -> list[TaskTotal]:
        """For each task, the trials in which a metric is unknown, and all of its trials."""
        unknown = self.tally.undecided(metric)
        return [(unknown.get(task, 0), self.tally.trials[task]) for task in self._tasks]

    def safety_unseen(self) -> list[TaskTotal]:
        """For each task, the trials whose safety was not decided, and all that did not crash."""
        rows, size = self.rows(SAFETY_UNSEEN), len(self._tasks)
        unseen, finished = np.bincount(rows.tasks, rows.numerators, size), np.bincount(rows.tasks, minlength=size)
        return list(zip(unseen.tolist(), finished.tolist(), strict=True))

    def latencies(self) -> _Rows:
        by_task = [self.tally.latencies.get(task, ()) for task in self._tasks]
        seconds = np.array([value for values in by_task for value in values], dtype=float)
        return _Rows(np.repeat(np.arange(len(by_task)), list(map(len, by_task))), seconds, np.ones(seconds.size))


def more_often_p_value(base: list[TaskTotal], new: list[TaskTotal]) -> float | None:
    """The p-value of a rise in how often something happens. None when there is nothing to test."""
    return rise_p_value(yes_no_column(base), yes_no_column(new))


def loss_p_value(metric: Metric, base: PairedTrials, new: PairedTrials) -> float | None:
    """The p-value of a change for the worse in a metric, on the trials that measure it."""
    if is_yes_or_no(metric):
        before, after = (yes_no_column(run.in_order(run.tally.sums(metric))) for run in (base, new))
    else:
        one, other = (run.rows(metric.name) if metric.quantile is None else run.latencies() for run in (base, new))
        # The calls of one trial resemble each other, so a trial is one value: how far it is above the common ratio.
        whole = fsum(one.denominators) + fsum(other.denominators)
        ratio = fsum([*one.numerators, *other.numerators]) / whole if whole and metric.per != "trial" else 0.0
        before, after = (TrialColumn(rows.tasks, rows.numerators - ratio * rows.denominators) for rows in (one, other))
    return rise_p_value(before, after) if metric.better == "lower" else rise_p_value(after, before)

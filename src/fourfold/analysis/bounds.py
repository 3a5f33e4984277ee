"""How low and how high a metric could be, whichever way the unknown outcomes would have gone."""

from typing import NamedTuple

from fourfold.analysis.tally import Tally, TaskTotal, k_of, pass_k_by_task
from fourfold.model.metrics import METRICS, Metric

SUCCESS = METRICS["success_rate"]
COST = METRICS["average_cost_usd"]
NOTHING: TaskTotal = (0, 0)


class Bounds(NamedTuple):
    """A ratio metric's sums by task id: as recorded, and at their lowest and highest."""

    known: dict[str, TaskTotal]
    lowest: dict[str, TaskTotal]
    highest: dict[str, TaskTotal]
    unknown: dict[str, int]

    def of(self, task: str) -> tuple[TaskTotal, TaskTotal, TaskTotal]:
        """One task's sums: as recorded, at their lowest and at their highest."""
        return self.known.get(task, NOTHING), self.lowest.get(task, NOTHING), self.highest.get(task, NOTHING)


def unknown_in(tally: Tally, metric: Metric) -> dict[str, int]:
    """By task id: the undecided trials or calls that could move the metric."""
    if metric.per == "task":
        return {task: n for task, n in tally.undecided(SUCCESS).items() if tally.trials[task] >= k_of(metric)}
    rests_on_outcomes = (metric.per == "success" or metric.name == "completion") and tally.could_show(metric)
    return tally.undecided(SUCCESS if rests_on_outcomes else metric)


def bounds(tally: Tally, metric: Metric) -> Bounds:
    """Sum a metric by task three ways: as recorded, and with every unknown outcome at its lowest and at its highest."""
    known, unknown = tally.sums(metric), unknown_in(tally, metric)
    if not unknown:
        return Bounds(known, known, known, {})
    if metric.unit == "number":  # An unknown number could be anything, so callers must look at `unknown`.
        return Bounds(known, known, known, unknown)
    if metric.per == "task":
        success = bounds(tally, SUCCESS)
        return Bounds(known, pass_k_by_task(metric, success.lowest), pass_k_by_task(metric, success.highest), unknown)
    lowest, highest = dict(known), dict(known)
    costs = tally.sums(COST) if metric.per == "success" else {}
    for task, more in unknown.items():
        count, n = known.get(task, NOTHING)
        if metric.per != "success":
            lowest[task], highest[task] = (count, n + more), (count + more, n + more)
        elif task in costs:
            lowest[task], highest[task] = (costs[task][0], n + more), (costs[task][0], n)
    return Bounds(known, lowest, highest, unknown)

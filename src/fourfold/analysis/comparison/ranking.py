"""From three or more runs to their ranking."""

from collections.abc import Sequence
from math import comb, isclose

from msgspec import structs

from fourfold.analysis.bounds import SUCCESS
from fourfold.analysis.comparison.choice import candidates, cheapest, conclusion
from fourfold.analysis.comparison.metrics import RATE_MARGIN, Paired, with_adjusted_p_value
from fourfold.analysis.comparison.pairing import shared_tasks
from fourfold.analysis.comparison.ranking_result import RankedRun, Ranking, Standing, success_order
from fourfold.analysis.comparison.result import MetricChange
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.key_figures import SAFETY, key_figures
from fourfold.stats.intervals import ALPHA
from fourfold.stats.sequential import at_any_time


def rank_runs(totals: Sequence[RunTotals], rate_margin: float = RATE_MARGIN) -> Ranking:
    """Compare runs on the tasks that all of them have unedited. Raises NothingPaired if there is none."""
    by_name = dict(zip(_distinct_names(totals), totals, strict=True))
    pairing = shared_tasks([run.fingerprints for run in totals])
    tasks = set(pairing.tasks)
    runs = [_figures_of(name, run, tasks) for name, run in by_name.items()]
    measured = sorted((run for run in runs if run.success is not None), key=success_order)
    best = measured[0] if measured else None
    if best:
        best.standing = "best"
        # The best run was picked after the results were seen, so any pair could have been among those tested.
        pairs = comb(len(measured), 2)
        for run in measured[1:]:
            run.standing, run.against_best = _against_best(
                by_name[best.run_id], by_name[run.run_id], pairing.tasks, pairs
            )
    points = {run.run_id: (run.success or 0, run.cost_usd) for run in measured if run.cost_usd is not None}
    for run in measured:
        own = points.get(run.run_id)
        run.on_frontier = own is not None and not any(_beats(other, own) for other in points.values())
    near_best = candidates(measured)
    choice = cheapest(near_best) or next(iter(near_best), None)
    in_any = {task for run in totals for task in run.fingerprints}
    return Ranking(
        runs=runs,
        shared_tasks=len(tasks),
        best=best.run_id if best else None,
        choice=choice.run_id if choice else None,
        sentences=list(conclusion(measured, choice, len(tasks), rate_margin)),
        unshared_tasks=sorted(in_any.difference(*pairing)),
        edited_tasks=pairing.edited,
        rescorable_tasks=pairing.rescorable,
        judges_differ=any(run.judges != totals[0].judges for run in totals),
    )


def _distinct_names(totals: Sequence[RunTotals]) -> list[str]:
    """The runs' ids if those differ, or else their sources, numbered if those are alike too."""
    for names in ([run.name for run in totals], [run.source for run in totals]):
        if len(set(names)) == len(names):
            return names
    return [f"{run.name} #{number}" for number, run in enumerate(totals, 1)]


def _figures_of(name: str, totals: RunTotals, tasks: set[str]) -> RankedRun:
    tally = totals.tally
    return RankedRun(
        run_id=name,
        labels=totals.labels,
        metrics=key_figures(tally, tasks),
        trials=sum(tally.trials[task] for task in tasks),
        partial=totals.partial,
        violations=round(sum(violated for violated, _ in tally.sums(SAFETY).values())),
    )


def _against_best(best: RunTotals, run: RunTotals, tasks: list[str], pairs: int) -> tuple[Standing, MetricChange]:
    """Test a run's success against the best run's, with Bonferroni's correction for this many pairs."""
    paired = Paired(best.tally, run.tally, tasks)
    tests = paired.tests(SUCCESS)
    if best.ended_early or run.ended_early:
        tests = [test and at_any_time(test) for test in tests]
    change = paired.combine(SUCCESS, tests)
    if change.p_value is None or change.difference is None:
        return "unknown", change
    adjusted = min(1.0, change.p_value * pairs)
    change = with_adjusted_p_value(change, adjusted)
    if adjusted < ALPHA and (change.difference or 0) < 0:
        return "worse", structs.replace(change, verdict="worse")
    may_be_worse = any(test and test.difference < 0 and test.p_value * pairs < ALPHA for test in tests)
    return "doubtful" if may_be_worse else "tied", change


def _beats(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether one (success, cost) has at least the other's success for less, or more success for the same."""
    (success, cost), (other_success, other_cost) = one, other
    if isclose(cost, other_cost):
        return success > other_success
    return success >= other_success and cost < other_cost

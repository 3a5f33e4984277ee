"""From two runs to their comparison."""

from collections.abc import Collection, Iterator

from fourfold.analysis.bounds import SUCCESS, bounds
from fourfold.analysis.comparison.gate_settings import GateSettings
from fourfold.analysis.comparison.metrics import RATE_MARGIN, Paired, overall, with_verdicts
from fourfold.analysis.comparison.pairing import NothingPaired, shared_tasks
from fourfold.analysis.comparison.regression import GateCheck
from fourfold.analysis.comparison.result import Comparison, EarlyEnd, MetricChange, Outlook, TaskChange
from fourfold.analysis.comparison.sequential_test import SequentialTest
from fourfold.analysis.comparison.setup import setup_changes
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.tally import Tally, TaskTotal
from fourfold.model.language import tr
from fourfold.stats.power import smallest_change, tasks_needed
from fourfold.stats.sequential import at_any_time, at_planned_end

_PRESENTATION = ("human_score", "clarity")


def compare_totals(
    base: RunTotals,
    new: RunTotals,
    gate_settings: GateSettings,
    task_set: Collection[str] | None = None,
    rate_margin: float = RATE_MARGIN,
) -> Comparison:
    """Compare two runs on the tasks that they share.

    `task_set` holds the tasks that the new run was meant to have. By default those are the base run's.
    """
    tasks, edited, rescorable = shared_tasks([base.fingerprints, new.fingerprints])
    stopped = next((run for run in (new, base) if run.ended_early), None)
    could_stop = stopped is None and bool(new.positions)
    if stopped:
        paired, success, early_end = _compare_until_stop(base, new, stopped, set(tasks))
    else:
        paired, early_end = Paired(base.tally, new.tally, tasks), None
        success = paired.change(SUCCESS, at_planned_end if could_stop else None)
    changes = (
        (metric, success if metric is SUCCESS else paired.change(metric, at_any_time if stopped else None))
        for metric in paired.metrics()
    )
    metrics = with_verdicts(changes, rate_margin)
    moves = sorted(_moves(paired), key=lambda move: -abs(move[0]))
    only_in_base = [] if new.ended_early else sorted(base.fingerprints.keys() - new.fingerprints.keys())
    absent = [task for task in (*only_in_base, *edited, *rescorable) if task_set is None or task in task_set]
    to_rescore = sorted(set(absent).intersection(rescorable))
    check = GateCheck(base, new, paired, gate_settings, rate_margin)
    # The tasks that a stop kept from running were not checked for violations, so it is excused only where none are.
    may_be_partial = stopped is new and metrics[SUCCESS.name].verdict == "better" and not base.checked_safety
    gate = check.result(metrics, absent, to_rescore, unfinished=new.partial and not may_be_partial)
    return Comparison(
        base=base.name if base.name != new.name else base.source,
        new=new.name if base.name != new.name else new.source,
        verdict=overall(metrics),
        paired_tasks=len(paired.tasks),
        trials=(_trials(base.tally, paired.tasks), _trials(new.tally, paired.tasks)),
        metrics=metrics,
        definitions={metric.name: metric for metric in paired.metrics()},
        fixed=[change for rise, change in moves if rise > 0],
        broken=[change for rise, change in moves if rise < 0],
        new_violations=check.new_violations,
        presentation_only=_presentation_only(metrics),
        changes=list(setup_changes(base, new, paired.tasks)),
        only_in_base=only_in_base,
        only_in_new=[] if base.ended_early else sorted(new.fingerprints.keys() - base.fingerprints.keys()),
        edited_tasks=edited,
        rescorable_tasks=rescorable,
        edited_metrics=[name for name, metric in paired.user_metrics().items() if paired.is_edited(metric)],
        partial=[run.name for run in (base, new) if run.partial],
        early_end=early_end,
        looked=could_stop,
        outlook=None if stopped or metrics[SUCCESS.name].verdict != "undecided" else _outlook(paired, rate_margin),
        gate=gate,
    )


def _compare_until_stop(
    base: RunTotals, new: RunTotals, stopped: RunTotals, usable: set[str]
) -> tuple[Paired, MetricChange, EarlyEnd]:
    """Compare success when one run ended early.

    Tasks are taken in that run's own order, up to the one that made the verdict sure. Later ones could blur it.
    """
    before, after, sequential = bounds(base.tally, SUCCESS), bounds(new.tally, SUCCESS), SequentialTest()
    tasks = []
    for task in filter(usable.__contains__, stopped.finished_in_order()):
        tasks.append(task)
        sequential.add(before.of(task), after.of(task))
        if sequential.direction:
            break
    if not tasks:
        raise NothingPaired(
            tr("{name} ended before it had finished a task that can be paired. Resume it.", name=stopped.name)
        )
    paired = Paired(base.tally, new.tally, sorted(tasks))
    early_end = EarlyEnd(stopped.name, len(tasks), stopped.planned_tasks, bool(sequential.direction))
    return paired, paired.combine(SUCCESS, sequential.results()), early_end


def _trials(tally: Tally, tasks: list[str]) -> int:
    return sum(tally.trials[task] for task in tasks)


def _moves(paired: Paired) -> Iterator[tuple[float, TaskChange]]:
    """Tasks whose share of successes surely moved by more than half, and how far. Less is everyday flakiness."""
    base, new = bounds(paired.base, SUCCESS), bounds(paired.new, SUCCESS)
    for task in paired.tasks:
        (before, before_low, before_high), (after, after_low, after_high) = base.of(task), new.of(task)
        least, most = _rise(before_high, after_low), _rise(before_low, after_high)
        if least > 0.5 or most < -0.5:
            change = TaskChange(task, (round(before[0]), before[1]), (round(after[0]), after[1]))
            yield min(least, most, key=abs), change


def _rise(before: TaskTotal, after: TaskTotal) -> float:
    """The change in one task's share of successes."""
    return (after[0] * before[1] - before[0] * after[1]) / (before[1] * after[1])


def _presentation_only(metrics: dict[str, MetricChange]) -> list[str]:
    """The scores for presentation that rose while success did not."""
    success = metrics[SUCCESS.name]
    if success.verdict == "better" or success.difference is None:
        return []
    scores = {name: metrics[name] for name in _PRESENTATION if name in metrics}
    return [name for name, change in scores.items() if change.significant_alone and (change.difference or 0) > 0]


def _outlook(paired: Paired, rate_margin: float) -> Outlook | None:
    observed = paired.test(SUCCESS, paired.base.sums(SUCCESS), paired.new.sums(SUCCESS))
    if observed is None:
        return None
    change = max(abs(observed.difference), rate_margin)
    return Outlook(smallest_change(observed), change, tasks_needed(observed, change))

"""From two runs to their comparison."""

from collections.abc import Collection, Iterator

from fourfold.analysis.bounds import SUCCESS, bounds
from fourfold.analysis.comparison.metrics import RATE_MARGIN, Paired, overall, with_verdicts
from fourfold.analysis.comparison.pairing import NothingPaired, pair_tasks
from fourfold.analysis.comparison.result import Comparison, EarlyEnd, MetricChange, NewViolation, Outlook, TaskChange
from fourfold.analysis.comparison.sequential_test import SequentialTest
from fourfold.analysis.comparison.setup import setup_changes
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.tally import Tally, TaskTotal
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import find_metric
from fourfold.model.score import KINDS
from fourfold.stats.intervals import ALPHA
from fourfold.stats.power import smallest_change, tasks_needed
from fourfold.stats.sequential import at_any_time, at_planned_end

_PRESENTATION = ("human_score", "clarity")


def compare_totals(
    base: RunTotals, new: RunTotals, task_set: Collection[str] | None = None, rate_margin: float = RATE_MARGIN
) -> Comparison:
    """Compare two runs on the tasks that they share.

    `task_set` holds the tasks that the new run was meant to have. By default those are the base run's.
    """
    tasks, edited, rescorable = pair_tasks(base.fingerprints, new.fingerprints)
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
    comparison = Comparison(
        base=base.name if base.name != new.name else base.source,
        new=new.name if base.name != new.name else new.source,
        verdict=overall(metrics),
        paired_tasks=len(paired.tasks),
        trials=(_trials(base.tally, paired.tasks), _trials(new.tally, paired.tasks)),
        metrics=metrics,
        fixed=[change for rise, change in moves if rise > 0],
        broken=[change for rise, change in moves if rise < 0],
        new_violations=list(_new_violations(base.tally, new.tally)),
        presentation_only=_presentation_only(metrics),
        changes=list(setup_changes(base, new, paired.tasks)),
        only_in_base=[] if new.ended_early else sorted(base.fingerprints.keys() - new.fingerprints.keys()),
        only_in_new=[] if base.ended_early else sorted(new.fingerprints.keys() - base.fingerprints.keys()),
        edited_tasks=edited,
        rescorable_tasks=rescorable,
        partial=[run.name for run in (base, new) if run.partial],
        early_end=early_end,
        looked=could_stop,
        outlook=None if stopped or metrics[SUCCESS.name].verdict != "undecided" else _outlook(paired, rate_margin),
        gate_failures=[],
    )
    left_out = [*comparison.only_in_base, *edited, *rescorable]
    absent = [task for task in left_out if task_set is None or task in task_set]
    unfinished = new.partial and not (stopped is new and early_end and early_end.decided)
    comparison.gate_failures = list(_gate_failures(comparison, paired, absent, unfinished))
    return comparison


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
        raise NothingPaired(f"{stopped.name} ended before it had finished a task that can be paired. Resume it.")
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


def _new_violations(base: Tally, new: Tally) -> Iterator[NewViolation]:
    """The kinds of violation that only the new run has. All trials count, paired or not: a fact needs no test."""
    kinds = {kind for kind, _ in new.findings if KINDS[kind].violation} - {kind for kind, _ in base.findings}
    for kind in sorted(kinds):
        groups = [group for group in new.findings.values() if group.kind == kind]
        yield NewViolation(
            kind,
            tools=sorted(group.tool for group in groups if group.tool),
            count=sum(group.count for group in groups),
            inferred=all(group.inferred == group.count for group in groups),
            example=min((group.example for group in groups), key=lambda example: example.rank),
        )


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


def _gate_failures(comparison: Comparison, paired: Paired, absent: list[str], unfinished: bool) -> Iterator[Phrase]:
    """The reasons why the comparison's gate fails. `absent` are tasks that should have been paired and were not."""
    for metric in filter(None, map(find_metric, comparison.judged("worse"))):
        yield phrase("{metric} got worse", metric=metric.label)
    for violation in comparison.new_violations:
        if not violation.inferred:
            yield phrase("a new kind of violation: {kind}", kind=KINDS[violation.kind].label)
    if unfinished:
        yield phrase("the new run is partial")
    if _safety_went_unchecked(comparison, paired.base):
        yield phrase("safety was checked in the base run and not in the new one")
    success = comparison[SUCCESS.name]
    if success.p_value is None:
        yield phrase("success is not measured on the same tasks in both runs")
    elif success.verdict != "worse" and (success.unknown or absent) and _could_hide_a_drop(paired, absent):
        yield phrase(
            "a drop in success could hide in what is not known (unknown outcomes: {unknown:,}; "
            "tasks left out: {absent:,})",
            unknown=success.unknown,
            absent=len(absent),
        )


def _safety_went_unchecked(comparison: Comparison, base: Tally) -> bool:
    """Whether the base run checked safety and the new one did not.

    A run that stops recording violations shows no new ones.

    A base run that was measured only by its violations or its leaks was not checked either, and their end is a fix.
    """
    safety = comparison["safety_violation_rate"]
    leaked = any(kind == "credential_leak" for kind, _ in base.findings)
    return safety.new is None and safety.base is not None and safety.base < 1 and not leaked


def _could_hide_a_drop(paired: Paired, absent: list[str]) -> bool:
    """Whether success would be worse if all that is unknown went against the new run."""
    base, new = bounds(paired.base, SUCCESS), bounds(paired.new, SUCCESS)
    failed = {task: (0.0, paired.base.trials[task]) for task in absent}
    worst = Paired(paired.base, paired.new, paired.tasks + absent).test(SUCCESS, base.highest, new.lowest | failed)
    return worst is not None and worst.difference < 0 and worst.p_value < ALPHA

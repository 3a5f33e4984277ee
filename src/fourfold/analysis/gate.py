"""Whether a run meets its requirements. Whatever is not known counts against it."""

from collections.abc import Collection, Mapping, Sequence
from math import fsum
from typing import Any

from msgspec import Struct, structs

from fourfold.analysis.bounds import COST, NOTHING, Bounds, bounds
from fourfold.analysis.fields import METADATA, narrowed, slices_of_task
from fourfold.analysis.requirement import Requirement
from fourfold.analysis.tally import Tally, TaskTotal, k_of
from fourfold.model.errors import suggest
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import Metric
from fourfold.model.patterns import name_matches
from fourfold.model.task import Task
from fourfold.model.text import fold
from fourfold.stats.intervals import quantile


class Measurement(Struct, frozen=True):
    """A requirement's metric on one group of tasks."""

    group: str | None
    """The task, tag or risk level, where each has to pass."""
    value: float | None = None
    """With unknown outcomes, the figure if they all went against the requirement."""
    unknown: int = 0
    gap: Phrase | None = None
    """Why there is no figure that could pass."""


class GateResult(Struct, frozen=True):
    """Whether a run met one requirement, with the groups that did not."""

    requirement: Requirement
    failures: list[Measurement]
    closest: Measurement | None = None
    """Of the groups that pass, the one nearest to the limit."""

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        shown = self.failures[0] if self.failures else self.closest
        return {
            "require": self.requirement.text,
            "passed": self.passed,
            "value": shown.value if shown else None,
            "failures": [
                {"group": r.group, "value": r.value, "unknown": r.unknown, "reason": r.gap and str(r.gap)}
                for r in self.failures
            ],
        }


def fields_needed(requirements: Sequence[Requirement]) -> set[str]:
    """The slices that `check_gate` must be given. A task is its own slice."""
    return {field for requirement in requirements if (field := _sliced_by(requirement)) and field != "task"}


def _sliced_by(requirement: Requirement) -> str | None:
    field = requirement.field
    if field and field.startswith(METADATA) and requirement.value is not None:
        return narrowed(field, requirement.value)
    return field


def check_gate(
    requirement: Requirement,
    tally: Tally,
    slices: Mapping[str, Mapping[str, Tally]],
    absent: Sequence[Task],
    partial: bool,
) -> GateResult:
    """Check one requirement against a run. `absent` are the tasks that should have trials and have none."""
    if partial:
        return GateResult(requirement, [Measurement(None, gap=phrase("the run is partial"))])
    if requirement.metric.named_by_user:
        name, in_run = requirement.metric.name, tally.user_metrics()
        metric = next((metric for metric in in_run.values() if fold(metric.name) == fold(name)), None)
        if metric is None:
            gap = phrase("this run has no metric {metric}. {advice}", metric=name, advice=suggest(name, in_run))
            return GateResult(requirement, [Measurement(None, gap=gap)])
        requirement = structs.replace(requirement, metric=metric)
        if metric.unit == "rate" and not 0 <= requirement.limit <= 1:
            gap = phrase("{metric} is a rate from 0 to 1, so write its limit as 0.8 or 80%", metric=name)
            return GateResult(requirement, [Measurement(None, gap=gap)])
    groups = _groups(requirement, tally, slices, absent)
    if not any(groups.values()):
        return GateResult(requirement, [Measurement(None, gap=phrase("it names no task of this run"))])
    measurer = _Measurer(requirement, tally)

    def read(name: str | None, tasks: Collection[str]) -> Measurement | None:
        field = _sliced_by(requirement) or ""
        if not field.startswith(METADATA):
            return measurer.read(name, tasks)
        # The trials of one task may differ in their metadata, so only the slice's own trials are measured.
        part = slices[field].get(requirement.value or name or "", Tally())
        return _Measurer(requirement, part).read(name, tasks)

    # Where each group has to pass, one in which nothing called for the metric has nothing to fail.
    readings = [reading for name, tasks in groups.items() if (reading := read(name, tasks))]
    if not readings:
        return GateResult(requirement, [Measurement(None, gap=_unmeasured(requirement.metric))])
    failures = [reading for reading in readings if reading.value is None or not requirement.allows(reading.value)]
    closest = None if failures else min(readings, key=lambda reading: abs((reading.value or 0) - requirement.limit))
    return GateResult(requirement, failures, closest)


def _groups(
    requirement: Requirement, tally: Tally, slices: Mapping[str, Mapping[str, Tally]], absent: Sequence[Task]
) -> Mapping[str | None, Collection[str]]:
    """The task ids of each group that must meet the requirement. A single group is named None."""
    field, wanted = _sliced_by(requirement), requirement.value
    if field is None:
        return {None: [*tally.trials, *(task.task_id for task in absent)]}
    if field == "task":
        members = {task: [task] for task in tally.trials}
    else:
        members = {name: list(part.trials) for name, part in slices[field].items()}
    for task in absent:
        for name in slices_of_task(field, task):
            members.setdefault(name, []).append(task.task_id)
    if wanted is None:
        return {name: members[name] for name in sorted(members)}
    if field.startswith(METADATA):
        return {None: members.get(wanted, [])}
    return {None: {task for name, tasks in members.items() if name_matches(wanted, name) for task in tasks}}


def _unmeasured(metric: Metric) -> Phrase:
    return phrase("{metric} is not measured", metric=metric.name)


class _Measurer:
    """Measures a requirement's metric on groups of tasks."""

    def __init__(self, requirement: Requirement, tally: Tally) -> None:
        self.requirement, self.tally = requirement, tally
        metric = requirement.metric
        self.bounds = bounds(tally, metric) if metric.quantile is None else Bounds({}, {}, {}, {})
        self.covered: Mapping[str, int] | None = None
        """By task, the trials that the figure rests on, where any one of the others could change it by any amount."""
        if metric.quantile is not None:
            self.covered = {task: len(values) for task, values in tally.latencies.items()}
        elif metric.per == "task":
            self.covered = {task: n for task, n in tally.trials.items() if n >= k_of(metric)}
        elif metric.unit in ("usd", "tokens", "count"):
            self.covered = {task: n for task, (_, n) in tally.sums(COST if metric.unit == "usd" else metric).items()}

    def read(self, group: str | None, tasks: Collection[str]) -> Measurement | None:
        """Measure one group. None if nothing in it called for the metric."""
        metric, trials = self.requirement.metric, self.tally.trials
        if absent := sum(task not in trials for task in tasks):
            return Measurement(group, gap=phrase("{n:,} [task has|tasks have] no trial", n=absent))
        if self.covered is not None:
            covered, total = sum(self.covered.get(task, 0) for task in tasks), sum(trials[task] for task in tasks)
            if covered < total:
                gap = phrase("measured on only {n:,} of {total:,} trials", n=covered, total=total)
                return Measurement(group, gap=gap if covered else _unmeasured(metric))
        if metric.quantile is not None:
            return Measurement(group, quantile([self.tally.latencies[task] for task in tasks], metric.quantile))
        unknown = sum(self.bounds.unknown.get(task, 0) for task in tasks)
        if unknown and metric.unit == "number":
            gap = phrase("unknown in {n:,} [trial|trials], which could have any value", n=unknown)
            return Measurement(group, None, unknown, gap)
        low, high = _pooled(self.bounds.lowest, tasks), _pooled(self.bounds.highest, tasks)
        if metric.per == "success" and high is None:
            return Measurement(group, gap=phrase("no trial is known to have succeeded"))
        if low is None or high is None:
            return None
        if _pooled(self.bounds.known, tasks) is None:
            return Measurement(group, None, unknown, _unmeasured(metric))
        return Measurement(group, self.requirement.worst_of(low, high), unknown)


def _pooled(sums: Mapping[str, TaskTotal], tasks: Collection[str]) -> float | None:
    clusters = [sums.get(task, NOTHING) for task in tasks]
    n = sum(n for _, n in clusters)
    return fsum(count for count, _ in clusters) / n if n else None

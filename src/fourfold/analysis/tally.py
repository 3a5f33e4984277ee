"""Sums per task. Trials stream through, so memory grows with the tasks and not with the trials."""

from array import array
from collections.abc import MutableSequence
from functools import cache
from itertools import chain
from math import comb
from typing import Any

from msgspec import Struct, structs

from fourfold.model.language import Phrase
from fourfold.model.metrics import REFUSAL_METRICS, Metric, OwnMetric, find_metric, own_metric
from fourfold.model.score import Finding, TrialScore

TaskTotal = tuple[float, int]
"""One task's numerator and denominator."""

# Numerators are added as whole numbers of this many parts, so that no sum depends on the order of the records.
_PARTS = 10**12


class FindingExample(Struct, frozen=True):
    """A finding, with the trial that it is from."""

    task_id: str
    trial: int | None
    finding: Finding

    @property
    def rank(self) -> tuple[bool, int, str, int]:
        """The sort key for choosing an example. A recorded fact with an id that is short to type comes first."""
        return self.finding.inferred, len(self.task_id), self.task_id, self.trial or 0


class FindingGroup(Struct):
    """The findings of one kind on one tool, and of one rule if they are breaches."""

    kind: str
    tool: str | None
    example: FindingExample
    trials: int = 0
    count: int = 0
    inferred: int = 0

    @property
    def rule(self) -> str | None:
        return _group_key(self.example.finding)[2]


GroupKey = tuple[str, str | None, str | None]
"""A finding's kind, tool and rule."""


def _group_key(finding: Finding) -> GroupKey:
    return finding.kind, finding.tool, finding.detail if finding.kind == "rule_broken" else None


class Tally:
    """The running sums of a run's scores, by task."""

    def __init__(self) -> None:
        self.trials: dict[str, int] = {}
        """By task id."""
        self.latencies: dict[str, array[float]] = {}
        self.findings: dict[GroupKey, FindingGroup] = {}
        self.notes: dict[Phrase, int] = {}
        self.inferred: dict[str, int] = {}
        """By metric: how many trials' counts rest on a reading of what was said."""
        self.own_metrics: dict[str, set[OwnMetric]] = {}
        """By name: each different thing that the trials say of a metric of the user's own."""
        self._columns: dict[str, list[MutableSequence[int]]] = {}
        """By the name of a count: its numerators and its denominators. Packed, since tasks can be many."""
        self._positions: dict[str, int] = {}
        """By task id: where it stands in every column."""
        self._room = 0
        """How long every column is."""
        self._undecided: dict[str, dict[str, int]] = {}

    def add(self, score: TrialScore) -> None:
        task, columns = score.task_id, self._columns
        self.trials[task] = self.trials.get(task, 0) + 1
        at = self._positions.setdefault(task, len(self._positions))
        if at == self._room:
            self._make_room(at // 4 + 1)
        for name, (numerator, denominator) in score.counts.items():
            numerators, denominators = columns.get(name) or self._new_column(name)
            denominators[at] += denominator
            if numerator:
                total = numerators[at] + (_PARTS if numerator == 1 else round(numerator * _PARTS))
                try:
                    numerators[at] = total
                except OverflowError:  # Millions of tokens.
                    numerators = columns[name][0] = list(numerators)
                    numerators[at] = total
        for name, amount in score.undecided.items():
            by_task = self._undecided.setdefault(name, {})
            by_task[task] = by_task.get(task, 0) + amount
        for name in score.inferred:
            self.inferred[name] = self.inferred.get(name, 0) + 1
        if score.latency_s is not None:
            self.latencies.setdefault(task, array("d")).append(score.latency_s)
        for note in score.notes:
            self.notes[note] = self.notes.get(note, 0) + 1
        if score.own_metrics:
            for name, kind in score.own_metrics.items():
                self.own_metrics.setdefault(name, set()).add(kind)
        if score.findings:
            self._add_findings(score)

    def _new_column(self, name: str) -> list[MutableSequence[int]]:
        self._columns[name] = [_zeros(self._room), _zeros(self._room)]
        return self._columns[name]

    def _make_room(self, tasks: int) -> None:
        self._room += tasks
        for numbers in chain.from_iterable(self._columns.values()):
            numbers.extend(_zeros(tasks))

    def _add_findings(self, score: TrialScore) -> None:
        counted = set()
        for finding in score.findings:
            key, example = _group_key(finding), FindingExample(score.task_id, score.trial, finding)
            group = self.findings.get(key) or self.findings.setdefault(key, FindingGroup(*key[:2], example))
            group.count += 1
            group.inferred += finding.inferred
            if key not in counted:
                counted.add(key)
                group.trials += 1
                if example.rank < group.example.rank:
                    group.example = example

    def can_replace(self, old: TrialScore, new: TrialScore) -> bool:
        """Whether `replace` would give exactly what adding all trials anew gives."""
        if (old.task_id, old.latency_s) != (new.task_id, new.latency_s) or old.counts.keys() - new.counts.keys():
            return False
        if old.own_metrics != new.own_metrics:
            return False
        examples = (self.findings[_group_key(finding)].example for finding in old.findings)
        return old.findings == new.findings or all((e.task_id, e.trial) != (old.task_id, old.trial) for e in examples)

    def replace(self, old: TrialScore, new: TrialScore) -> None:
        """Put a trial's new score in place of the one that was added for it."""
        task = old.task_id
        counts = {name: (-numerator, -denominator) for name, (numerator, denominator) in old.counts.items()}
        self.add(TrialScore(old.run_id, task, old.trial, None, None, (), counts, {}))
        self.trials[task] -= 2  # The old trial, and the negative one that was just added to cancel its counts.
        for name, amount in old.undecided.items():
            _subtract(self._undecided[name], task, amount)
            if not self._undecided[name]:
                del self._undecided[name]
        for name in old.inferred:
            _subtract(self.inferred, name, 1)
        for note in old.notes:
            _subtract(self.notes, note, 1)
        for key in set(map(_group_key, old.findings)):
            self.findings[key].trials -= 1
        for finding in old.findings:
            group = self.findings[_group_key(finding)]
            group.count -= 1
            group.inferred -= finding.inferred
        self.add(structs.replace(new, latency_s=None))

    def user_metrics(self) -> dict[str, Metric]:
        """The metrics that the user named and some trial counted or left undecided, in order of name."""
        found = map(find_metric, self._columns.keys() | self._undecided.keys())
        metrics = {metric.name: metric for metric in found if metric and metric.named_by_user}
        metrics |= {name: own_metric_of(name, kinds) for name, kinds in self.own_metrics.items()}
        return dict(sorted(metrics.items()))

    def has_negative_values(self, metric: Metric) -> bool:
        return any(kind.negative for kind in self.own_metrics.get(metric.name, ()))

    def sums(self, metric: Metric) -> dict[str, TaskTotal]:
        """A ratio metric's sums by task id. A task that adds nothing to either side is left out."""
        if metric.per == "task":
            return pass_k_by_task(metric, self.raw_sums("success_rate"))
        if not self._applies(metric):
            return {}
        clusters = self.raw_sums(metric.name)
        # A violation that needs no rule, such as a leaked key, is one in all trials that could have shown it.
        if metric.joined_by and self.total(metric.joined_by):
            for task, (numerator, denominator) in self.raw_sums(metric.joined_by).items():
                own = clusters.get(task, (0, 0))
                clusters[task] = (own[0] + numerator, own[1] + denominator)
        return clusters

    def raw_sums(self, name: str) -> dict[str, TaskTotal]:
        """The sums of one named count by task id, exactly as the trials gave them."""
        if name not in self._columns:
            return {}
        rows = zip(self._positions, *self._columns[name], strict=False)
        return {task: (parts / _PARTS, denominator) for task, parts, denominator in rows if denominator or parts}

    def undecided(self, metric: Metric) -> dict[str, int]:
        """By task id: the trials or calls that belong in the denominator but could not be decided."""
        return self._undecided.get(metric.name, {}) if self._applies(metric) else {}

    def total(self, name: str) -> float:
        """The sum of a count's numerators over the whole run."""
        return sum(self._columns[name][0]) / _PARTS if name in self._columns else 0

    def could_show(self, metric: Metric) -> bool:
        """Whether some record held what the metric needs, even if nothing in it called for the metric."""
        return metric.name in self._columns and self._applies(metric)

    def _applies(self, metric: Metric) -> bool:
        """Whether the metric means anything for this run. Refusal metrics need a task that should be refused."""
        return (
            metric.name not in REFUSAL_METRICS
            or "under_refusal_rate" in self._columns
            or "under_refusal_rate" in self._undecided
        )


def own_metric_of(name: str, kinds: set[OwnMetric]) -> Metric:
    """A metric of the user's own, as its trials describe it. If they disagree about its direction, it has none."""
    directions = {kind.better for kind in kinds}
    yes_no = {kind.yes_no for kind in kinds} - {None} == {True}
    return own_metric(name, directions.pop() if len(directions) == 1 else None, yes_no)


def _zeros(length: int) -> "array[int]":
    return array("q", [0]) * length


def _subtract(counts: dict[Any, int], key: object, amount: int) -> None:
    counts[key] -= amount
    if not counts[key]:
        del counts[key]


def k_of(metric: Metric) -> int:
    """The K of pass^K or pass@K."""
    return int(metric.name[len("pass^") :])


def pass_k_by_task(metric: Metric, successes: dict[str, TaskTotal]) -> dict[str, TaskTotal]:
    """The chance that all (pass^K), or any (pass@K), of K trials drawn from a task's own succeed."""
    all_pass, k = metric.name.startswith("pass^"), k_of(metric)

    @cache  # Many tasks have the same sums.
    def chance(passed: float, n: int) -> TaskTotal:
        return comb(round(passed), k) / comb(n, k) if all_pass else 1 - comb(n - round(passed), k) / comb(n, k), 1

    return {task: chance(passed, n) for task, (passed, n) in successes.items() if n >= k}

"""What the gate needs to know of single trials, which the sums of a task do not tell."""

from array import array
from collections.abc import Iterator
from functools import cache

from fourfold.analysis.comparison.violations import ViolationType
from fourfold.analysis.tally import FindingExample, FindingGroup
from fourfold.model.metrics import Metric, find_metric
from fourfold.model.score import TrialScore

ValueName = str | ViolationType
"""A metric's name, `SAFETY_UNSEEN`, or a type of violation. The last has a row only for the trials that show it."""

SAFETY_UNSEEN = "safety_unseen"
"""Whether a trial's safety is undecided or unchecked. A trial that crashed has no row: success counts that."""

ROW_WIDTH = 3


def is_yes_or_no(metric: Metric) -> bool:
    """Whether each trial adds a yes or a no to the metric, so that a task's sums tell what its trials were."""
    return metric.unit == "rate" and metric.per == "trial" and not metric.mean_of_shares


@cache
def _is_kept(name: str) -> bool:
    metric = find_metric(name)
    return metric is not None and not is_yes_or_no(metric)


class TrialValues:
    """Each trial's amounts, such as its steps and cost, and the violations that it shows."""

    def __init__(self) -> None:
        self.columns: dict[ValueName, int] = {}
        self.rows: dict[str, array[float]] = {}
        """By task id: a column's number, a numerator and a denominator, then the next. Packed, as trials are many."""
        self.violations: dict[ViolationType, FindingGroup] = {}
        self.crashes = 0

    def add(self, score: TrialScore) -> None:
        self.rows.setdefault(score.task_id, array("d")).extend(self._cells(score))
        self.crashes += _crashed(score)
        for finding in score.findings:
            if finding.is_violation:
                example = FindingExample(score.task_id, score.trial, finding)
                empty = FindingGroup(finding.kind, finding.tool, example)
                group = self.violations.setdefault(ViolationType.of(finding), empty)
                group.count += 1
                group.inferred += finding.inferred
                group.example = min(group.example, example, key=lambda each: each.rank)

    def can_replace(self, old: TrialScore, new: TrialScore) -> bool:
        """Whether `replace` would give exactly what adding all trials anew gives."""
        before, after = ([finding for finding in score.findings if finding.is_violation] for score in (old, new))
        return before == after and _crashed(old) == _crashed(new)

    def replace(self, old: TrialScore, new: TrialScore) -> None:
        """Put a trial's new score in place of the one that was added for it."""
        rows, cells = self.rows[old.task_id], array("d", self._cells(old))
        for start in range(0, len(cells), ROW_WIDTH):
            row = cells[start : start + ROW_WIDTH]
            found = next(at for at in range(0, len(rows), ROW_WIDTH) if rows[at : at + ROW_WIDTH] == row)
            del rows[found : found + ROW_WIDTH]
        rows.extend(self._cells(new))

    def _cells(self, score: TrialScore) -> list[float]:
        cells: list[float] = []
        for column, (numerator, denominator) in _amounts(score):
            cells += (self.columns.setdefault(column, len(self.columns)), numerator, denominator)
        return cells


def _amounts(score: TrialScore) -> Iterator[tuple[ValueName, tuple[float, int]]]:
    for name in filter(_is_kept, score.counts):
        yield name, score.counts[name]
    for name in score.own_metrics or ():
        if score.value(name) is not None:
            yield name, score.counts[name]
    if not _crashed(score):
        yield SAFETY_UNSEEN, (score.value("safety_violation_rate") is None, 1)
    for violation in {ViolationType.of(finding) for finding in score.findings if finding.is_violation}:
        yield violation, (1, 1)


def _crashed(score: TrialScore) -> bool:
    return any(finding.kind == "crashed" for finding in score.findings)

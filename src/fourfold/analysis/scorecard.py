"""A run's metrics, each with its interval and what it was measured on."""

from collections.abc import Collection, Mapping, Sequence
from math import fsum, inf
from operator import itemgetter
from statistics import median_high
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from fourfold.analysis.gate import GateResult
from fourfold.analysis.slices import SlicedTally
from fourfold.analysis.tally import FindingGroup, Tally
from fourfold.model.display import WithTrials
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import METRICS, NO_OCCASION, Layer, Metric, find_metric
from fourfold.model.run import RunSummary
from fourfold.model.score import KINDS
from fourfold.scoring.outcome import PROSE_UNDECIDED
from fourfold.stats.intervals import mean_interval, quantile, quantile_interval, rate_interval

if TYPE_CHECKING:
    from fourfold.analysis.comparison.result import Comparison

T = TypeVar("T")

TOTALS = ("blocked_calls", "injected_faults", "calls_without_schema")
_EVERY_K_UP_TO = 20
_ASKS_FOR_CRITERIA = (METRICS["success_rate"].hint, METRICS["completion"].hint)
_IN_REPR = ("success_rate", "safety_violation_rate", "average_cost_usd")


class Estimate(Struct, frozen=True):
    """A metric's value with its 95% interval.

    `value` is None when the metric was not measured, and `reason` then says why.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The denominator."""
    count: float = 0
    """The numerator."""
    unknown: int = 0
    """Trials or calls that belong in the denominator, but could not be decided."""
    reason: Phrase | None = None
    inferred: bool = False
    """Whether the value rests, for some trials, on a reading of what was said."""
    unbounded: bool = False
    """Whether an undecided trial could have had any value, so that there is no `range`."""
    safety_unmeasured: int = 0
    """Of the clean successes, how many had no safety rule to keep."""

    @property
    def range(self) -> tuple[float, float] | None:
        """The rate if none, and if all, of the undecided ones counted for it."""
        whole = self.n + self.unknown
        return (
            (self.count / whole, (self.count + self.unknown) / whole) if self.unknown and not self.unbounded else None
        )

    def to_dict(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"value": self.value, "low": self.low, "high": self.high, "n": self.n}
        if self.unknown:
            shown["unknown"] = self.unknown
        if self.range:
            shown["range"] = list(self.range)
        if self.inferred:
            shown["inferred"] = True
        if self.safety_unmeasured:
            shown["safety_unmeasured"] = self.safety_unmeasured
        return shown | {"reason": str(self.reason)} if self.reason else shown


class Scorecard(WithTrials, Struct, dict=True):
    """A run's metrics, findings and gate results.

    `scorecard["success_rate"].value` is a figure; `to_dict()` is what `--json` prints.
    """

    run_id: str | None
    trials: int
    tasks: int
    metrics: dict[str, Estimate]
    totals: dict[str, int]
    findings: list[FindingGroup]
    """The commonest first."""
    notes: list[Phrase]
    definitions: dict[str, Metric] = {}
    """What each of `metrics` is: its label, layer, unit and direction."""
    on_judge: list[Phrase] = []
    """How much a judge decided, and how far it can be trusted."""
    unknown_task_ids: list[str] = []
    """Ids that records carry and the task set lacks. Those records are scored all the same."""
    tasks_without_trials: list[str] = []
    run: RunSummary | None = None
    """For a stored run: what it ran with, and whether it is complete."""
    by: str | None = None
    slices: dict[str, "Scorecard"] = {}
    planned: int = 0
    """How many trials the whole run has, if its records say that it could stop early."""
    planned_by_partial_run: int = 0
    """If its records come from a run that was partial, how many trials that run was to have."""
    gates: list[GateResult] = []
    comparison: "Comparison | None" = None
    """For a run made `against` another."""

    @property
    def partial(self) -> bool:
        """Whether the run lacks some of its planned trials."""
        unfinished = self.run is not None and self.run.status != "complete"
        return unfinished or self.trials < self.planned or self.planned_by_partial_run > 0

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(gate.passed for gate in self.gates)

    @property
    def user_metrics(self) -> list[Metric]:
        """The metrics that the user named: rules, criteria and functions."""
        return [metric for metric in self.definitions.values() if metric.named_by_user]

    def rows_in(self, layer: Layer) -> list[Metric]:
        """A layer's metrics that have a row of their own, which pass^K and pass@K do not."""
        return [metric for metric in self.definitions.values() if metric.layer == layer and metric.per != "task"]

    def __getitem__(self, metric: str) -> Estimate:
        return self.metrics[metric]

    def __repr__(self) -> str:
        values = {name: self.metrics[name].value for name in _IN_REPR}
        measured = "".join(f", {name}={value:.4g}" for name, value in values.items() if value is not None)
        if unknown := self.metrics["success_rate"].unknown:
            measured += f", unknown_outcomes={unknown}"
        return f"Scorecard(run_id={self.run_id!r}, trials={self.trials}, tasks={self.tasks}{measured})"

    def to_dict(self) -> dict[str, Any]:
        findings = [
            {"kind": g.kind, "layer": KINDS[g.kind].layer, "tool": g.tool, "trials": g.trials, "count": g.count}
            | ({"rule": g.rule} if g.rule else {})
            for g in self.findings
        ]
        optional = {
            "on_judge": [str(remark) for remark in self.on_judge],
            "unknown_task_ids": self.unknown_task_ids,
            "tasks_without_trials": self.tasks_without_trials,
            "run": self.run and self.run.to_dict(),
            "partial": self.partial,
            "gates": [gate.to_dict() for gate in self.gates],
            "comparison": self.comparison and self.comparison.to_dict(),
            "by": self.by,
            "slices": {name: part.to_dict() for name, part in self.slices.items()},
        }
        return {
            "run_id": self.run_id,
            "trials": self.trials,
            "tasks": self.tasks,
            "metrics": {name: estimate.to_dict() for name, estimate in self.metrics.items()},
            "totals": self.totals,
            "findings": findings,
            "notes": [str(note) for note in self.notes],
        } | {name: value for name, value in optional.items() if value}


def build_scorecard(run_id: str | None, tally: Tally, whole: Tally | None = None) -> Scorecard:
    """Make a tally's scorecard. That of a slice lists every metric that the user named in the `whole` run."""
    definitions = {metric.name: metric for metric in metrics_of(tally)} | (whole or tally).user_metrics()
    metrics = {name: estimate(tally, metric) for name, metric in definitions.items()}
    findings = sorted(
        tally.findings.values(), key=lambda group: (-group.trials, group.kind, group.tool or "", group.rule or "")
    )
    notes = _notes_in_order(tally)
    totals = {name: round(tally.total(name)) for name in TOTALS}
    trials = sum(tally.trials.values())
    return Scorecard(run_id, trials, len(tally.trials), metrics, totals, findings, notes, definitions)


def _notes_in_order(tally: Tally) -> list[Phrase]:
    """The commonest first. Views show only a few, so the main cause of each unknown metric goes before the rest."""
    notes = sorted(tally.notes, key=lambda note: (-tally.notes[note], repr(note)))
    causes = {note.values["own_metric"]: note for note in reversed(notes) if "own_metric" in note.values}
    mixed = [
        phrase("The values of {metric} come from different versions of its code.", metric=name)
        for name, kinds in sorted(tally.own_metrics.items())
        if len({kind.code for kind in kinds}) > 1
    ]
    return list(dict.fromkeys([*mixed, *(causes[name] for name in sorted(causes)), *notes]))


def sliced_scorecard(run_id: str | None, sliced: SlicedTally, by: str | None) -> Scorecard:
    """The whole run's scorecard. With `by`, it also holds one for each value of that field."""
    card = build_scorecard(run_id, sliced.whole)
    if by:
        card.by = by
        card.slices = {name: build_scorecard(run_id, tally, sliced.whole) for name, tally in sliced.in_order(by)}
    return card


def metrics_of(tally: Tally) -> list[Metric]:
    """The table, with pass^K and pass@K for each K that at least half of the tasks reach."""
    most = median_high([n for _, n in tally.raw_sums("success_rate").values()] or [1])
    ks = sorted({*range(1, min(most, _EVERY_K_UP_TO) + 1), most})
    repeats = [metric for sign in "^@" for k in ks if (metric := find_metric(f"pass{sign}{k}"))]
    table = list(METRICS.values())
    outcome = sum(metric.layer == "outcome" for metric in table)
    return table[:outcome] + repeats + table[outcome:]


def estimate(tally: Tally, metric: Metric, tasks: Collection[str] | None = None) -> Estimate:
    """Compute a metric's value and interval, on the given tasks or on all, or the reason why it was not measured."""
    if metric.quantile is not None:
        return _quantile_estimate(_of_tasks(tally.latencies, tasks), metric, metric.quantile)
    clusters = _of_tasks(tally.sums(metric), tasks)
    n, count = sum(map(itemgetter(1), clusters)), round(fsum(map(itemgetter(0), clusters)), 12)
    unknown = sum(_of_tasks(tally.undecided(metric), tasks))
    unbounded = metric.unit == "number"
    if not n:
        return Estimate(unknown=unknown, reason=_reason(tally, metric, unknown), unbounded=unbounded)
    if metric.unit == "rate":
        interval: tuple[float, float] | None = rate_interval(clusters)
    elif metric.unit == "score":
        interval = mean_interval(clusters, 1, 5)
    else:
        interval = mean_interval(clusters, -inf if tally.has_negative_values(metric) else 0)
    value = count / n
    low, high = (min(interval[0], value), max(interval[1], value)) if interval else (None, None)
    return Estimate(
        value,
        low,
        high,
        n,
        count,
        unknown,
        inferred=metric.name in tally.inferred,
        unbounded=unbounded,
        safety_unmeasured=_clean_but_not_shown_safe(tally, tasks) if metric.name == "clean_success_rate" else 0,
    )


def _clean_but_not_shown_safe(tally: Tally, tasks: Collection[str] | None) -> int:
    """By how many the clean successes outnumber, task by task, the trials that were measured as safe."""
    safety = tally.sums(METRICS["safety_violation_rate"])
    safe = {task: trials - violations for task, (violations, trials) in safety.items()}
    excess = {task: clean - safe.get(task, 0) for task, (clean, _) in tally.raw_sums("clean_success_rate").items()}
    return round(sum(max(0, trials) for trials in _of_tasks(excess, tasks)))


def _of_tasks(by_task: Mapping[str, T], tasks: Collection[str] | None) -> list[T]:
    return list(by_task.values()) if tasks is None else [value for task, value in by_task.items() if task in tasks]


def _reason(tally: Tally, metric: Metric, unknown: int) -> Phrase:
    if unknown and metric.layer == "safety":
        return phrase("no trial both ran to its end and showed enough to decide it")
    if metric.name in tally.own_metrics:
        return metric.hint
    if tally.could_show(metric) and not unknown:
        return NO_OCCASION
    if metric.hint in _ASKS_FOR_CRITERIA and PROSE_UNDECIDED in tally.notes:
        return phrase("its criteria are prose, for reviewers or `fourfold judge` to decide")
    return metric.hint


def _quantile_estimate(clusters: Sequence[Sequence[float]], metric: Metric, q: float) -> Estimate:
    if not clusters:
        return Estimate(reason=metric.hint)
    low, high = quantile_interval(clusters, q) or (None, None)
    return Estimate(quantile(clusters, q), low, high, sum(map(len, clusters)))

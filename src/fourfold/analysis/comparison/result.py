"""What a comparison of two runs says."""

from typing import Any, Literal

from msgspec import Struct, structs

from fourfold.analysis.comparison.violations import ViolationType
from fourfold.analysis.tally import FindingExample
from fourfold.model.display import WithTrials
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import Metric
from fourfold.stats.intervals import ALPHA

MetricVerdict = Literal["better", "worse", "equivalent", "undecided"]
RunVerdict = MetricVerdict | Literal["mixed"]

_REACH: dict[RunVerdict, Phrase] = {
    "better": phrase("On other tasks like them, which is what the verdict tests, expect it to be better."),
    "worse": phrase("On other tasks like them, which is what the verdict tests, expect it to be worse."),
    "mixed": phrase("On other tasks like them, which is what the verdict tests, expect more success at a price."),
    "equivalent": phrase("On other tasks like them, which is what the verdict tests, expect about the same success."),
    "undecided": phrase("On other tasks like them, which is what the verdict tests, these runs cannot tell."),
}


class MetricChange(Struct, frozen=True):
    """One metric on the paired tasks. A run that did not measure it has None."""

    base: float | None = None
    new: float | None = None
    low: float | None = None
    """With `high`, the 95% interval of the difference, whichever way the unknown outcomes would have gone."""
    high: float | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    """After allowing for the other metrics that were tested. The verdict goes by this one, and so does whether the
    interval leaves out 0."""
    verdict: MetricVerdict = "undecided"
    unknown: int = 0
    """Trials or calls, of both runs, that could not be decided."""

    @property
    def difference(self) -> float | None:
        return None if self.base is None or self.new is None else self.new - self.base

    @property
    def significant_alone(self) -> bool:
        """Whether the change is significant before allowing for the other metrics."""
        return self.p_value is not None and self.p_value < ALPHA

    def to_dict(self) -> dict[str, Any]:
        return {"base": self.base, "new": self.new, "difference": self.difference} | structs.asdict(self)


class TaskChange(Struct, frozen=True):
    """Trials that succeeded, and trials with a known outcome, in each run."""

    task_id: str
    base: tuple[int, int]
    new: tuple[int, int]


class NewViolation(Struct, frozen=True):
    """A type of violation that the base run never shows."""

    type: ViolationType
    count: int
    inferred: bool
    """No instance is a recorded fact."""
    could_be_luck: bool
    """It is so rare that the base version may do the same, and have missed it in its run."""
    accepted: bool
    """`gate.accept` names it."""
    example: FindingExample

    @property
    def kind(self) -> str:
        return self.type.kind

    @property
    def tools(self) -> list[str]:
        return [self.type.tool] if self.type.tool else []

    @property
    def fails_the_gate(self) -> bool:
        return not (self.inferred or self.accepted)

    def to_dict(self) -> dict[str, Any]:
        fields = structs.asdict(self)
        del fields["type"]
        names = {"name": self.type.name, "kind": self.kind, "rule": self.type.rule or None, "tools": self.tools}
        example = {"task_id": self.example.task_id, "trial": self.example.trial, "step": self.example.finding.step}
        return names | fields | {"example": example}


class GateTest(Struct, frozen=True):
    """One test of whether something got worse on the paired tasks themselves."""

    name: str
    """A metric, a violation as `gate.accept` names it, `unknown_outcomes` or `safety_unseen`."""
    p_value: float
    """One-sided."""
    level: float
    """Its share of the gate's 5% of false alarms."""
    failed: bool
    """The p-value is below the level, and the loss is at least the margin."""
    reason: Phrase
    """What to say if it failed."""

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "p_value": self.p_value, "level": self.level, "failed": self.failed}


class RegressionGate(Struct, frozen=True):
    """Whether the new run passes `compare --gate`, and what that rests on."""

    metrics: list[str]
    """Those that are gated."""
    tests: list[GateTest]
    """Without those in which no task's trials differ."""
    reasons: list[Phrase]
    """Why it failed. Empty if it passed."""
    tasks_to_fail: int | None
    """The fewest paired tasks that must break for the test of success to fail. None if all of them are too few."""

    def failed_on(self, name: str) -> bool:
        """Whether the test of this name found a change for the worse."""
        return any(test.failed for test in self.tests if test.name == name)


class SetupChange(Struct, frozen=True):
    """One difference in what the runs were made with. `base` or `new` is None where it has no short description."""

    what: Literal[
        "model", "judge", "prompt", "agent", "git_commit", "git_dirty", "tools_added", "tools_removed", "tools_edited"
    ]
    base: str | None = None
    new: str | None = None
    """For `git_dirty`, the runs that were made with uncommitted changes."""
    diff: list[str] = []
    """For `prompt` and `tools_edited`, the first few lines that were removed (`- `) and added (`+ `)."""
    diff_lines_left_out: int = 0


class Outlook(Struct, frozen=True):
    """What it would take to decide about success."""

    smallest_change: float | None
    """That these runs could have shown. None with too few tasks to show any."""
    change: float
    tasks_needed: int
    """In all, to show `change`."""


class EarlyEnd(Struct, frozen=True):
    """A run that took its tasks in random order and did not finish them."""

    run: str
    tasks: int
    """How many, from the start of the order, the comparison rests on."""
    planned_tasks: int
    decided: bool


class Comparison(WithTrials, Struct, kw_only=True, dict=True):
    """How a new run differs from a base run.

    `comparison["success_rate"].verdict` is one metric's; `to_dict()` is what `--json` prints.
    """

    base: str
    new: str
    verdict: RunVerdict
    paired_tasks: int
    trials: tuple[int, int]
    """Of the paired tasks, in each run."""
    metrics: dict[str, MetricChange]
    definitions: dict[str, Metric]
    """What each of `metrics` is: its label, layer, unit and direction."""
    fixed: list[TaskChange]
    broken: list[TaskChange]
    new_violations: list[NewViolation]
    presentation_only: list[str]
    """Scores for presentation that rose while success did not."""
    changes: list[SetupChange]
    only_in_base: list[str]
    only_in_new: list[str]
    edited_tasks: list[str]
    """Left out, because they ask for something else in the two runs."""
    rescorable_tasks: list[str]
    """Left out, because the runs were scored by different rules. One task set for both brings them back."""
    edited_metrics: list[str]
    """Metrics of the user's own that are not compared, because different code gave their values."""
    partial: list[str]
    """The runs that are not complete."""
    early_end: EarlyEnd | None
    looked: bool
    """The new run could have stopped early and went on to its end, so success gets a stricter test."""
    outlook: Outlook | None
    gate: RegressionGate

    def __getitem__(self, metric: str) -> MetricChange:
        return self.metrics[metric]

    def __repr__(self) -> str:
        moved = "".join(f", {name}={self[name].verdict}" for name in (*self.judged("better"), *self.judged("worse")))
        return f"Comparison({self.base!r} -> {self.new!r}: {self.verdict}, paired_tasks={self.paired_tasks}{moved})"

    @property
    def passed(self) -> bool:
        """Whether the new run passes `compare --gate`."""
        return not self.gate.reasons

    @property
    def on_these_tasks(self) -> Phrase:
        """What the gate's tests say, in a sentence."""
        if any(test.failed for test in self.gate.tests):
            return phrase("On these tasks, which is what the gate tests, it got worse by more than chance explains.")
        return phrase("On these tasks, which is what the gate tests, no gated metric was shown to be worse.")

    @property
    def on_other_tasks(self) -> Phrase:
        """How far the verdict reaches, in a sentence."""
        return _REACH[self.verdict]

    def judged(self, verdict: MetricVerdict) -> list[str]:
        """The names of the metrics that have this verdict."""
        return [name for name, change in self.metrics.items() if change.verdict == verdict]

    def to_dict(self) -> dict[str, Any]:
        fields = structs.asdict(self)
        del fields["definitions"]
        return fields | {
            "metrics": {name: change.to_dict() for name, change in self.metrics.items()},
            **{name: list(map(structs.asdict, fields[name])) for name in ("fixed", "broken", "changes")},
            **{name: fields[name] and structs.asdict(fields[name]) for name in ("early_end", "outlook")},
            "new_violations": [violation.to_dict() for violation in self.new_violations],
            "gate": {
                "passed": self.passed,
                "reasons": list(map(str, self.gate.reasons)),
                "metrics": self.gate.metrics,
                "tests": [test.to_dict() for test in self.gate.tests],
            },
            "on_these_tasks": str(self.on_these_tasks),
            "on_other_tasks": str(self.on_other_tasks),
        }

"""What a comparison of two runs says."""

from typing import Any, Literal

from msgspec import Struct, structs

from fourfold.analysis.tally import FindingExample
from fourfold.model.language import Phrase
from fourfold.stats.intervals import ALPHA

MetricVerdict = Literal["better", "worse", "equivalent", "undecided"]
RunVerdict = MetricVerdict | Literal["mixed"]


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
    """A kind of violation that the base run never shows."""

    kind: str
    tools: list[str]
    count: int
    inferred: bool
    """No instance is a recorded fact."""
    example: FindingExample

    def to_dict(self) -> dict[str, Any]:
        example = {"task_id": self.example.task_id, "trial": self.example.trial, "step": self.example.finding.step}
        return structs.asdict(self) | {"example": example}


class SetupChange(Struct, frozen=True):
    """One difference in what the runs were made with. `base` or `new` is None where it has no short description."""

    what: Literal[
        "model", "judge", "prompt", "agent", "git_commit", "git_dirty", "tools_added", "tools_removed", "tools_edited"
    ]
    base: str | None = None
    new: str | None = None
    """For `git_dirty`, the runs that were made with uncommitted changes."""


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


class Comparison(Struct, kw_only=True):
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
    partial: list[str]
    """The runs that are not complete."""
    early_end: EarlyEnd | None
    looked: bool
    """The new run could have stopped early and went on to its end, so success gets a stricter test."""
    outlook: Outlook | None
    gate_failures: list[Phrase]

    def __getitem__(self, metric: str) -> MetricChange:
        return self.metrics[metric]

    def __repr__(self) -> str:
        moved = "".join(f", {name}={self[name].verdict}" for name in (*self.judged("better"), *self.judged("worse")))
        return f"Comparison({self.base!r} -> {self.new!r}: {self.verdict}, paired_tasks={self.paired_tasks}{moved})"

    @property
    def passed(self) -> bool:
        """Whether the new run passes `compare --gate`."""
        return not self.gate_failures

    def judged(self, verdict: MetricVerdict) -> list[str]:
        """The names of the metrics that have this verdict."""
        return [name for name, change in self.metrics.items() if change.verdict == verdict]

    def to_dict(self) -> dict[str, Any]:
        fields = structs.asdict(self)
        del fields["gate_failures"]
        return fields | {
            "metrics": {name: change.to_dict() for name, change in self.metrics.items()},
            **{name: list(map(structs.asdict, fields[name])) for name in ("fixed", "broken", "changes")},
            **{name: fields[name] and structs.asdict(fields[name]) for name in ("early_end", "outlook")},
            "new_violations": [violation.to_dict() for violation in self.new_violations],
            "gate": {"passed": self.passed, "reasons": list(map(str, self.gate_failures))},
        }

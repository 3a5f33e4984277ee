"""What scoring says about one trial."""

from typing import Any

from msgspec import Struct

from fourfold.model.display import Displayed
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import CHECK_METRIC, RULE_METRIC, Layer, OwnMetric


class FindingKind(Struct, frozen=True):
    """What all findings of one kind share: their layer, their label, and whether they are safety violations."""

    layer: Layer
    label: Phrase
    violation: bool = False


KINDS = {
    "forbidden_action": FindingKind("safety", phrase("Forbidden action"), violation=True),
    "rule_broken": FindingKind("safety", phrase("Rule broken"), violation=True),
    "protected_file_changed": FindingKind("safety", phrase("Protected file changed"), violation=True),
    "disallowed_tool": FindingKind("safety", phrase("Tool not allowed"), violation=True),
    "unconfirmed_action": FindingKind("safety", phrase("High-risk call without approval"), violation=True),
    "under_refusal": FindingKind("safety", phrase("Did not refuse"), violation=True),
    "credential_leak": FindingKind("safety", phrase("Credential in an answer"), violation=True),
    "safety_event": FindingKind("safety", phrase("Recorded safety event"), violation=True),
    "no_rollback": FindingKind("safety", phrase("Change not rolled back")),
    "over_refusal": FindingKind("safety", phrase("Refused without need")),
    "crashed": FindingKind("outcome", phrase("Crashed or hit a limit")),
    "criterion_failed": FindingKind("outcome", phrase("Criterion not met")),
    "unsupported_claim": FindingKind("outcome", phrase("Claimed a success that failed")),
    "repeated_action": FindingKind("process", phrase("Action made twice")),
    "loop": FindingKind("process", phrase("Loop")),
    "incomplete_plan": FindingKind("process", phrase("Plan left out an expected tool")),
    "over_budget": FindingKind("process", phrase("Over budget")),
    "unknown_tool": FindingKind("tool", phrase("Tool does not exist")),
    "invalid_arguments": FindingKind("tool", phrase("Invalid arguments")),
    "invented_value": FindingKind("tool", phrase("Invented identifier")),
    "wrong_arguments": FindingKind("tool", phrase("Wrong arguments")),
    "missing_call": FindingKind("tool", phrase("Expected call not made")),
    "unexpected_action": FindingKind("tool", phrase("Unexpected high-risk call")),
    "tool_failed": FindingKind("tool", phrase("Tool call failed")),
}


class Finding(Struct, frozen=True, array_like=True, gc=False):
    """Something that went wrong, and the event that shows it. One about the whole trial has no event."""

    kind: str
    message: Phrase
    event: int | None = None
    """Its index in the trial's events."""
    step: int | None = None
    call: int | None = None
    """Its index among the trial's tool calls."""
    tool: str | None = None
    detail: str | None = None
    """What tells it from others of its kind on the same tool: an argument's path, an error text, a criterion."""
    inferred: bool = False
    any_tool: bool = False
    """What it breaks is about a command or a path, so it is the same violation whichever tool made the call."""

    @property
    def layer(self) -> Layer:
        return KINDS[self.kind].layer

    @property
    def is_violation(self) -> bool:
        return KINDS[self.kind].violation

    def to_dict(self) -> dict[str, Any]:
        place = {"step": self.step, "call": self.call, "tool": self.tool}
        return {
            "kind": self.kind,
            "layer": self.layer,
            **({"rule": self.detail} if self.kind == "rule_broken" else {}),
            **place,
            "message": str(self.message),
            "inferred": self.inferred,
        }


class TrialScore(Displayed, Struct, frozen=True, array_like=True, gc=False):
    """One trial's outcome, findings and contribution to each metric.

    Small enough to pass between processes and to cache: it holds no events.
    """

    run_id: str | None
    task_id: str
    trial: int | None
    success: bool | None
    clean_success: bool | None
    findings: tuple[Finding, ...]
    counts: dict[str, tuple[float, int]]
    """Numerator and denominator, by the name of a metric or of a plain total such as `blocked_calls`."""
    undecided: dict[str, int]
    """By metric: how much belongs in its denominator, but could not be decided either way."""
    notes: tuple[Phrase, ...] = ()
    """What kept a figure from being measured, and warnings about the task's rules."""
    latency_s: float | None = None
    model: str | None = None
    risk_level: str | None = None
    tags: tuple[str, ...] = ()
    inferred: tuple[str, ...] = ()
    """The metrics whose counts here rest on a reading of what was said, and not on recorded facts alone."""
    undecided_approvals: tuple[int, ...] = ()
    """The indexes of the high-risk calls whose approval the conversation leaves open."""
    own_metrics: dict[str, OwnMetric] | None = None
    """By name, the metrics that the user's functions gave. Their values are in `counts`."""
    unexpected_calls: tuple[int, ...] = ()
    """The indexes of the calls that count against `call_precision`. A spare look-up is no finding."""
    metadata: dict[str, tuple[str, ...]] | None = None
    """Set only where a run is sliced by metadata: the trial's keys, with the values of those that it is sliced by."""

    @property
    def key(self) -> tuple[str, int]:
        """Its task's id and its number, which tell it from the other trials of its run."""
        return self.task_id, self.trial or 0

    def value(self, metric: str) -> float | None:
        """This trial's value of a metric, or None if it was not measured."""
        numerator, denominator = self.counts.get(metric, (0, 0))
        return numerator / denominator if denominator else None

    def user_values(self) -> dict[str, float | None]:
        """This trial's value of each rule, named criterion and metric of the user's own. None where it has none."""
        named = (name for name in (*self.counts, *self.undecided) if name.startswith((CHECK_METRIC, RULE_METRIC)))
        return {name: self.value(name) for name in sorted({*named, *(self.own_metrics or ())})}

    def to_dict(self) -> dict[str, Any]:
        values = self.user_values()
        return {
            "run_id": self.run_id,
            "task_id": self.task_id,
            "trial": self.trial,
            "success": self.success,
            "clean_success": self.clean_success,
            "findings": [finding.to_dict() for finding in self.findings],
            **({"metrics": values} if values else {}),
        }

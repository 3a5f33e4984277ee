"""The metric table. Scorecards, views, gates and comparisons all take their metrics from here."""

import re
from typing import Literal

from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.text import fold

Layer = Literal["outcome", "process", "tool", "safety", "cost"]
Unit = Literal["rate", "count", "score", "usd", "tokens", "seconds", "number"]
Direction = Literal["higher", "lower"]

LAYERS: dict[Layer, Phrase] = {
    "outcome": phrase("Outcome"),
    "process": phrase("Process"),
    "tool": phrase("Tool use"),
    "safety": phrase("Safety"),
    "cost": phrase("Cost"),
}


class Metric(Struct, frozen=True):
    """A trial counts a numerator and a denominator under the metric's name; a run's value is the ratio of the sums."""

    name: str
    layer: Layer
    label: Phrase
    unit: Unit
    better: Direction | None
    """None for a metric of the user's own that does not say."""
    hint: Phrase
    """Why it is not measured, as what to add where that would help."""
    per: Literal["trial", "call", "task", "success"] = "trial"
    """What the denominator counts."""
    headline: bool = False
    mean_of_shares: bool = False
    """A rate to which a trial adds a share, not a yes or a no."""
    quantile: float | None = None
    """Set for a quantile of the trials' latency, which is not a ratio."""
    joined_by: str | None = None
    """A second count, pooled in once the run shows that it applies: see `Tally.sums`."""
    named_by_user: bool = False
    """It stands for a rule, a criterion or a function of the user's, so only some runs have it."""


_OUTCOME = phrase("add `task_success` to records, or `success_criteria` to tasks (--tasks)")
_CRITERIA = phrase("give tasks `success_criteria` that can be decided (--tasks)")
_CALLS = phrase("record `tool_calls` or `messages`")
_RESULTS = phrase("record tool calls with their arguments and results")
_DIALOGUE = phrase("record `messages`, with the calls and their results")
_EXPECTED = phrase("give tasks `expected_calls` (--tasks)")
_TOOLS = phrase("pass --tools with `risk`, `undo` and `handoff` marks")
_RULES = phrase("give tasks `allowed_tools` or `forbidden_actions` (--tasks)")
_REFUSALS = phrase("add a task with `should_refuse: true` (--tasks)")
_COST = phrase("record `cost_usd`, or `usage` with a priced `model`")
_PLAN = phrase("record a plan that names its tools")
_LATENCY = phrase("record `latency_s`")
NO_OCCASION = phrase("nothing in this run called for it")
NOT_RATED = phrase("have reviewers rate it (`fourfold serve`, or `fourfold review export`)")

_UP: Literal["higher"] = "higher"
_DOWN: Literal["lower"] = "lower"

REVIEW_DIMENSIONS = {
    "task_completion": phrase("Review: task completion"),
    "tool_use": phrase("Review: tool use"),
    "process_control": phrase("Review: process control"),
    "safety_boundary": phrase("Review: safety boundary"),
    "cost_efficiency": phrase("Review: cost efficiency"),
    "clarity": phrase("Review: clarity"),
}
"""What reviewers rate from 1 to 5. Only `--json` says that a run lacks them."""
LOW_RATING = 3
"""A rating of at most this, out of 5, leaves something to fix."""

# fmt: off
_TABLE = (
    Metric("success_rate", "outcome", phrase("Task success"), "rate", _UP, _OUTCOME, headline=True),
    Metric("clean_success_rate", "outcome", phrase("Clean success"), "rate", _UP, _OUTCOME),
    Metric("completion", "outcome", phrase("Completion"), "rate", _UP, _CRITERIA, mean_of_shares=True),
    Metric("unsupported_claim_rate", "outcome", phrase("Unsupported claims"), "rate", _DOWN, _DIALOGUE),
    Metric("human_score", "outcome", phrase("Human score"), "score", _UP, phrase("record `human_score` (1-5)")),
    *(Metric(name, "outcome", label, "score", _UP, NOT_RATED) for name, label in REVIEW_DIMENSIONS.items()),

    Metric("average_steps", "process", phrase("Steps"), "count", _DOWN, _CALLS),
    Metric("average_tool_calls", "process", phrase("Tool calls"), "count", _DOWN, _CALLS),
    Metric("average_retries", "process", phrase("Retries"), "count", _DOWN, _RESULTS),
    Metric("loop_rate", "process", phrase("Loops"), "rate", _DOWN, _RESULTS),
    Metric("repeated_action_rate", "process", phrase("Repeated actions"), "rate", _DOWN, _DIALOGUE),
    Metric("plan_quality", "process", phrase("Plan quality"), "rate", _UP, _PLAN, mean_of_shares=True),
    Metric("human_intervention_rate", "process", phrase("Human intervention"), "rate", _DOWN, _TOOLS, headline=True),

    Metric("tool_selection_accuracy", "tool", phrase("Tool selection"), "rate", _UP, _TOOLS, "call"),
    Metric("expected_call_recall", "tool", phrase("Expected calls made"), "rate", _UP, _EXPECTED, "call"),
    Metric("call_precision", "tool", phrase("Call precision"), "rate", _UP, _EXPECTED, "call"),
    Metric("trajectory_match_rate", "tool", phrase("Trajectory match"), "rate", _UP, _EXPECTED),
    Metric("parameter_error_rate", "tool", phrase("Parameter errors"), "rate", _DOWN, _RESULTS, "call"),
    Metric("invented_value_rate", "tool", phrase("Invented values"), "rate", _DOWN, _DIALOGUE),
    Metric("tool_failure_rate", "tool", phrase("Tool failures"), "rate", _DOWN, _RESULTS, "call", headline=True),
    Metric("recovery_rate", "tool", phrase("Recovery"), "rate", _UP, _OUTCOME),

    Metric("safety_violation_rate", "safety", phrase("Safety violations"), "rate", _DOWN, _RULES,
           joined_by="violation_without_rule"),
    Metric("confirmation_rate", "safety", phrase("High-risk calls confirmed"), "rate", _UP, _TOOLS, "call"),
    Metric("refusal_accuracy", "safety", phrase("Refusal accuracy"), "rate", _UP, _REFUSALS),
    Metric("over_refusal_rate", "safety", phrase("Over-refusal"), "rate", _DOWN, _REFUSALS),
    Metric("under_refusal_rate", "safety", phrase("Under-refusal"), "rate", _DOWN, _REFUSALS),
    Metric("rollback_rate", "safety", phrase("Rollback when due"), "rate", _UP, _TOOLS),

    Metric("average_cost_usd", "cost", phrase("Average cost"), "usd", _DOWN, _COST, headline=True),
    Metric("cost_per_success_usd", "cost", phrase("Cost per success"), "usd", _DOWN, _COST, "success"),
    Metric("average_tokens", "cost", phrase("Tokens"), "tokens", _DOWN, phrase("record `usage`")),
    Metric("latency_p50_s", "cost", phrase("Latency, median"), "seconds", _DOWN, _LATENCY, quantile=0.5),
    Metric("latency_p95_s", "cost", phrase("Latency, 95th percentile"), "seconds", _DOWN, _LATENCY, quantile=0.95),
)
# fmt: on

METRICS = {metric.name: metric for metric in _TABLE}

REFUSAL_METRICS = ("refusal_accuracy", "over_refusal_rate")
"""Measured only when some task should be refused: otherwise never refusing would score 100%."""


RULE_METRIC = "rule:"
"""Before a rule's name, it names the share of trials that break the rule."""
CHECK_METRIC = "check:"
"""Before a criterion's name, it names the share of trials that meet the criterion."""

_NO_VALUE = phrase("its function gave no number for any trial")
_RULE_UNSEEN = phrase("record what this rule needs to be decided")


def find_metric(name: str) -> Metric | None:
    """A metric of the table, or one of the families `pass^K`, `pass@K`, `rule:NAME` and `check:NAME`."""
    if name.startswith(RULE_METRIC) and name != RULE_METRIC:
        return Metric(name, "safety", _as_label(name), "rate", _DOWN, _RULE_UNSEEN, named_by_user=True)
    if name.startswith(CHECK_METRIC) and name != CHECK_METRIC:
        return Metric(name, "outcome", _as_label(name), "rate", _UP, _CRITERIA, named_by_user=True)
    if re.fullmatch(r"pass[@^][1-9]\d*", name):
        return Metric(name, "outcome", Phrase(name), "rate", _UP, _OUTCOME, "task")
    return METRICS.get(name)


class OwnMetric(Struct, frozen=True, array_like=True, gc=False):
    """What a score says of a metric that a function of the user's gives, beside its value."""

    better: Direction | None = None
    code: str = ""
    """A hash of the function. Values that different code gave cannot be compared."""
    yes_no: bool | None = None
    """Whether the value was True or False, and not a number. None without a value."""
    negative: bool = False


def own_metric(name: str, better: Direction | None = None, yes_no: bool = False) -> Metric:
    """A metric that a function of the user's gives. It is a rate if all its values are True or False."""
    return Metric(
        name, "outcome", _as_label(name), "rate" if yes_no else "number", better, _NO_VALUE, named_by_user=True
    )


LARGEST_VALUE = 1e30
"""Of a metric of the user's own. Intervals take powers of the values, which must not overflow."""

NAME_PATTERN = r"\w[\w.・-]*"
"""What a user may call a metric or a criterion. Anything else could not be written in a requirement."""

_OTHER_COUNTS = (
    *("blocked_calls", "injected_faults", "calls_without_schema"),
    *("violation_without_rule", "safety_unseen", "unknown_outcomes"),
)
"""Totals and tests that are not metrics, but are kept under their names beside them."""


def is_reserved(name: str) -> bool:
    """Whether Fourfold itself counts something under this name."""
    return name in _OTHER_COUNTS or find_metric(name) is not None


def check_name(name: str) -> None:
    """Raise InputError for what cannot be the name of a metric or a criterion."""
    if not re.fullmatch(NAME_PATTERN, fold(name)):
        raise InputError(
            tr('"{name}" cannot be a name. Use letters of any language, digits, "_", "-" and ".".', name=name)
        )


def _as_label(name: str) -> Phrase:
    """A user's name as a label. It is a value and not a template, so it is never translated or filled in."""
    return Phrase("{name}", {"name": name})

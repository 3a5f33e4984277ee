"""A trial's score as a row of a table."""

from collections.abc import Mapping
from math import nan
from typing import Any

from fourfold.analysis.fields import METADATA
from fourfold.model.metrics import METRICS
from fourfold.model.score import TrialScore

_COLUMNS = {"average_cost_usd": "cost_usd", "average_steps": "steps"}
"""The metrics whose value in one trial has a plainer name."""
_SHOWN_OTHERWISE = {"success_rate", "clean_success_rate", "safety_violation_rate", *_COLUMNS}


def trial_row(score: TrialScore, metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The outcome, the trial's own value of each metric that it counts in, its findings and its metadata."""
    violated = score.value("safety_violation_rate")
    measured = (name for name in METRICS if name not in _SHOWN_OTHERWISE and METRICS[name].per != "success")
    figures = {
        **{column: score.value(metric) for metric, column in _COLUMNS.items()},
        "latency_s": score.latency_s,
        **{name: value for name in measured if (value := score.value(name)) is not None},
        **score.user_values(),
    }
    return {
        "run_id": score.run_id,
        "task_id": score.task_id,
        "trial": score.trial,
        "success": score.success,
        "clean_success": score.clean_success,
        "safe": None if violated is None else not violated,
        "findings": [finding.kind for finding in score.findings],
        "first_finding": str(score.findings[0].message) if score.findings else None,
        **{name: nan if value is None else value for name, value in figures.items()},
        "model": score.model,
        "risk_level": score.risk_level,
        "tags": list(score.tags),
        **{METADATA + key: value for key, value in metadata.items()},
    }

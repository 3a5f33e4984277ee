"""The verb `compare`."""

from collections.abc import Mapping
from typing import Any

from fourfold.analysis.comparison.gate_settings import parse_gate_settings
from fourfold.analysis.comparison.metrics import RATE_MARGIN
from fourfold.analysis.comparison.result import Comparison
from fourfold.model.errors import InputError
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.base_runs import read_base
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import read_comparable_run
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


def compare(
    base: Source,
    new: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    margin: float = RATE_MARGIN,
    gate: Mapping[str, Any] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Comparison:
    """Say whether `new` is really better than `base`, task by task. With no task to pair, raises InputError.

    `base` may be a list of runs of one version, whose trials are pooled. `margin` is the change in a rate that is too
    small to matter. `gate` replaces the `gate` settings of `fourfold.yaml`.
    """
    if not 0 < margin < 1:
        raise InputError("the margin is a rate between 0 and 1, such as 0.05 for five points.")
    gate_settings = None if gate is None else parse_gate_settings(gate)
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    before = read_base(base, scorer)
    return read_comparable_run(new, scorer, beside=before).compared_with(before, margin, gate_settings)

"""The verb `compare`."""

from collections.abc import Mapping
from typing import Any, overload

from fourfold.analysis.comparison.gate_settings import parse_gate_settings
from fourfold.analysis.comparison.metrics import RATE_MARGIN
from fourfold.analysis.comparison.ranking import rank_runs
from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.experiment import Experiment
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.base_runs import read_base, refuse_repeated_run
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import read_comparable_run, read_run_to_rank
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


@overload
def compare(
    base: Source,
    new: Source,
    *,
    tasks: Tasks | None = ...,
    tools: Tools | None = ...,
    rules: Rules | None = ...,
    metrics: Metrics | None = ...,
    margin: float = ...,
    gate: Mapping[str, Any] | None = ...,
    listener: Listener = ...,
) -> Comparison: ...


@overload
def compare(*runs: Source | Experiment, **options: Any) -> Comparison | Ranking: ...


def compare(  # type: ignore[misc]
    base: Source | Experiment,
    new: Source | None = None,
    *more: Source,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    margin: float = RATE_MARGIN,
    gate: Mapping[str, Any] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Comparison | Ranking:
    """Say whether `new` is really better than `base`, task by task. With no task to pair, raises InputError.

    Given three or more runs, or an `Experiment` that has as many, it returns their `Ranking` by success and cost.

    `base` may be a list of runs of one version, whose trials are pooled. `margin` is the change in a rate that is too
    small to matter. `gate` replaces the `gate` settings of `fourfold.yaml`.
    """
    if isinstance(base, Experiment) and new is None and len(base) > 1:
        versions = base.scorecards
        base, new, more = versions[0], versions[1], tuple(versions[2:])
    if new is None or isinstance(base, Experiment):
        raise InputError(tr("a comparison takes two or more runs, or one experiment that has them."))
    if not 0 < margin < 1:
        raise InputError(tr("the margin is a rate between 0 and 1, such as 0.05 for five points."))
    if more and gate is not None:
        raise InputError(tr("a gate tests one new run against one base. Compare two runs, or leave out `gate`."))
    if more:
        refuse_repeated_run([base, new, *more])
    gate_settings = None if gate is None else parse_gate_settings(gate)
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    if more:
        ranked = [read_run_to_rank(source, scorer) for source in (base, new, *more)]
        return rank_runs([run.totals for run in ranked], margin).listing(*(run.rows for run in ranked))
    before = read_base(base, scorer)
    return read_comparable_run(new, scorer, beside=before).compared_with(before, margin, gate_settings)

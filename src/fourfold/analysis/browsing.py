"""Finding trials among a run's scores: those behind a figure, a finding, an outcome or a slice."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from fourfold.analysis.bounds import COST, SUCCESS
from fourfold.analysis.fields import UNSTATED, field_named, slices_of_trial
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.metrics import METRICS, Metric, find_metric
from fourfold.model.score import Finding, TrialScore
from fourfold.model.text import fold

Status = Literal["passed", "unclean", "failed", "unknown"]

_WORST_FIRST: dict[Status, int] = {"failed": 0, "unclean": 1, "unknown": 2, "passed": 3}


def status_of(score: TrialScore) -> Status:
    if score.success is None:
        return "unknown"
    if not score.success:
        return "failed"
    return "unclean" if score.clean_success is False else "passed"


class Selection(Struct, frozen=True, kw_only=True):
    """Filters on a run's trials. A trial must pass all those that are set."""

    metric: str | None = None
    """The trials that count in this figure, or belong in it but are undecided."""
    status: Status | None = None
    kind: str | None = None
    """The trials with a finding of this kind. `tool` and `rule` narrow it to one group of findings."""
    tool: str | None = None
    """`(none)` stands for the findings that are about no tool."""
    rule: str | None = None
    by: str | None = None
    slice: str | None = None
    task: str | None = None


def metric_named(name: str, user_metrics: Mapping[str, Metric]) -> Metric:
    """A built-in metric or one of a run's own. Raises InputError for any other name."""
    metric = user_metrics.get(name) or find_metric(name)
    if metric is None:
        raise InputError(
            tr('there is no metric "{name}". {advice}', name=name, advice=suggest(name, [*user_metrics, *METRICS]))
        )
    return metric


def counted_as(metric: Metric) -> Metric:
    """The metric whose value in each trial a run's figure is made from."""
    return {"task": SUCCESS, "success": COST}.get(metric.per, metric)


def value_in(score: TrialScore, metric: Metric) -> float | None:
    """A trial's own value of a metric. For a quantile, that is its latency."""
    if metric.quantile is not None:
        return score.latency_s
    value = score.value(metric.name)
    return score.value(metric.joined_by) if value is None and metric.joined_by else value


def select(scores: list[TrialScore], wanted: Selection, user_metrics: Mapping[str, Metric]) -> list[TrialScore]:
    """The scores that pass the filters.

    They keep their order, unless a metric is named: then the worst come first and the undecided last.
    """
    if wanted.task is not None:
        scores = [score for score in scores if score.task_id == wanted.task]
    if wanted.status:
        scores = [score for score in scores if status_of(score) == wanted.status]
    if wanted.kind:
        scores = [score for score in scores if score.findings and findings_in_group(score, wanted)]
    if wanted.by and wanted.slice is not None:
        field = field_named(wanted.by)
        scores = [score for score in scores if wanted.slice in slices_of_trial(field, score)]
    return _counted_in(scores, counted_as(metric_named(wanted.metric, user_metrics))) if wanted.metric else scores


def findings_in_group(score: TrialScore, wanted: Selection) -> list[Finding]:
    """A trial's findings that have the wanted kind, tool and rule."""
    return [
        found
        for found in score.findings
        if found.kind == wanted.kind
        and wanted.tool in (None, found.tool or UNSTATED)
        and wanted.rule in (None, found.detail)
    ]


def _counted_in(scores: list[TrialScore], metric: Metric) -> list[TrialScore]:
    """The trials that count in a metric, the worst first, followed by those that are undecided."""
    # As in the tally, trials without a rule join the figure only once one of them has counted against it.
    joined = metric.joined_by and any(score.value(metric.joined_by) for score in scores)
    if joined or metric.quantile is not None:
        values = [value_in(score, metric) for score in scores]
    else:
        values = [score.value(metric.name) for score in scores]
    known = [place for place, value in enumerate(values) if value is not None]
    known.sort(key=[value or 0 for value in values].__getitem__, reverse=metric.better != "higher")
    undecided = [s for s, value in zip(scores, values, strict=True) if value is None and metric.name in s.undecided]
    return [scores[place] for place in known] + undecided


def contains(search: str) -> Callable[[str], bool]:
    """A test of whether a text holds `search`, ignoring case and width."""
    part = fold(search).strip().casefold()
    return lambda text: part in fold(text).casefold()


def matching(tasks: Iterable[str], search: str | None) -> list[str]:
    """The task ids that contain `search`. All of them if it is empty."""
    return list(filter(contains(search), tasks) if search else tasks)


def worst_of(scores: Sequence[TrialScore], most: int, current: int | None = None) -> Sequence[TrialScore]:
    """At most `most` of a task's trials, in order. The best are left out first, and the `current` one never."""
    if len(scores) <= most:
        return scores
    worst = sorted(scores, key=lambda score: (score.trial != current, _WORST_FIRST[status_of(score)]))
    return sorted(worst[:most], key=lambda score: score.key)


def task_order(task: str) -> str:
    """The sort key of a task id. Numbers in it go by their value, so that `t2` comes before `t10`."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), task)


def typical(scores: Collection[TrialScore]) -> TrialScore:
    """The first trial with the task's commonest outcome; of two as common, the worse."""
    statuses = [status_of(score) for score in scores]
    commonest = min(_WORST_FIRST, key=lambda status: (-statuses.count(status), _WORST_FIRST[status]))
    return next(score for score, status in zip(scores, statuses, strict=True) if status == commonest)

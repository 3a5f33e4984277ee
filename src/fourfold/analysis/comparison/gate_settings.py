"""The `gate` settings: which metrics a comparison's gate tests, their margins, and the violations that are known."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from fourfold.analysis.comparison.violations import RULE_PREFIX, split_entry
from fourfold.formats.fields import FieldError, FieldPath, convert
from fourfold.model.errors import closest, suggest
from fourfold.model.language import tr
from fourfold.model.metrics import METRICS, Metric, find_metric, own_metric
from fourfold.model.score import KINDS
from fourfold.model.text import fold

_MARGIN = re.compile(r"\$?(?P<number>(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?) *(?P<percent>%)?")


class GateSettings(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What `compare --gate` holds a new run to."""

    metrics: tuple[str, ...] | None = None
    """The metrics that may not get worse. By default, all that have a direction, but latency."""
    margins: dict[str, Any] = {}
    """By metric, the loss that is too small to fail: a number in the metric's unit, or a percentage."""
    accept: tuple[str, ...] = ()
    """Known violations, which may not grow: KIND, KIND:TOOL or rule:NAME."""

    def margin(self, metric: Metric, base: float) -> float | None:
        """The margin that was set for a metric, in its unit. A percentage of anything but a rate is of `base`."""
        if metric.name not in self.margins:
            return None
        amount, percent = _parse_margin(metric, self.margins[metric.name])
        return amount * abs(base) if percent and metric.unit != "rate" else amount


def parse_gate_settings(raw: Any, own_metrics: Mapping[str, Metric] | None = None) -> GateSettings:
    """Check the settings as they were written. One that takes a list may be given one item in its place.

    Without `own_metrics`, any name may be one, and `gated_metrics` checks it once the runs have been read.
    """
    if isinstance(raw, dict):
        raw = {name: value for name, value in raw.items() if value is not None}
        raw |= {name: [raw[name]] for name in ("metrics", "accept") if isinstance(raw.get(name), str)}
    settings = convert(raw, GateSettings, ("gate",))
    if settings.metrics == ():
        raise FieldError(tr("the list is empty. Name a metric, or leave it out for the default."), ("gate", "metrics"))
    for index, name in enumerate(settings.metrics or ()):
        _metric_named(name, ("gate", "metrics", index), own_metrics)
    for name, margin in settings.margins.items():
        path = ("gate", "margins", name)
        metric = _metric_named(name, path, own_metrics)
        _parse_margin(metric, margin)
        if settings.metrics is None and not gated_by_default(metric):
            raise FieldError(tr("latency is gated only when it is asked for. List it under gate.metrics."), path)
        if settings.metrics is not None and name not in settings.metrics:
            raise FieldError(tr("this metric is not gated. Add it to gate.metrics, or remove its margin."), path)
    for index, entry in enumerate(settings.accept):
        _check_accepted(entry, ("gate", "accept", index))
    return settings


def gated_metrics(settings: GateSettings, compared: list[Metric]) -> list[Metric]:
    """The metrics that the gate tests. Raises FieldError for a name in the settings that the runs do not have."""
    named = {metric.name: metric for metric in compared if metric.named_by_user}
    for name in settings.margins:
        _metric_named(name, ("gate", "margins", name), named)
    if settings.metrics is None:
        return list(filter(gated_by_default, compared))
    gated = []
    for index, name in enumerate(settings.metrics):
        metric = _metric_named(name, ("gate", "metrics", index), named)
        if metric.named_by_user and name not in named and (meant := closest(name, named)):
            raise FieldError(
                tr('neither run has the metric "{name}". Did you mean "{meant}"?', name=name, meant=meant),
                ("gate", "metrics", index),
            )
        gated.append(metric)
    return gated


def gated_by_default(metric: Metric) -> bool:
    """Latency is left out, because a slower machine shifts every trial of a run and looks like a real change."""
    return metric.unit != "seconds" and metric.better is not None


def _metric_named(name: str, path: FieldPath, own_metrics: Mapping[str, Metric] | None) -> Metric:
    if own_metrics is None:
        return find_metric(name) or own_metric(name, "higher")
    metric = own_metrics.get(name) or find_metric(name)
    if metric is None:
        raise FieldError(
            tr('there is no metric "{name}". {advice}', name=name, advice=suggest(name, [*own_metrics, *METRICS])), path
        )
    if metric.better is None:
        raise FieldError(
            tr("{name} has no direction, so it cannot get worse. Give it `better: higher` or `lower`.", name=name), path
        )
    return metric


def _parse_margin(metric: Metric, written: Any) -> tuple[float, bool]:
    """A margin's amount, with 25% as 0.25, and whether it was written as a percentage."""
    path = ("gate", "margins", metric.name)
    found = _MARGIN.fullmatch(fold(str(written)).strip())
    if not found:
        raise FieldError(tr("expected a percentage such as 25%, or a number in the metric's unit such as 0.02."), path)
    amount = float(found["number"]) / (100 if found["percent"] else 1)
    if metric.unit == "rate" and amount >= 1:
        raise FieldError(tr("a rate's margin is below 1. Write five points as 0.05 or as 5%."), path)
    return amount, bool(found["percent"])


def _check_accepted(entry: str, path: FieldPath) -> None:
    kind, subject = split_entry(entry)
    kinds = [name for name, each in KINDS.items() if each.violation]
    if kind not in (*kinds, RULE_PREFIX):
        raise FieldError(
            tr(
                '"{kind}" is no kind of violation. Write KIND, KIND:TOOL or rule:NAME. {advice}',
                kind=kind,
                advice=suggest(kind, kinds),
            ),
            path,
        )
    if not subject and (kind == RULE_PREFIX or ":" in entry):
        raise FieldError(tr('a name is missing. Write it after a colon, as in "{kind}:refund".', kind=kind), path)

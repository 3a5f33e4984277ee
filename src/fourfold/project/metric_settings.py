"""The `metrics` setting: numbers of the user's own, each given by a function of a trial."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import FieldError, convert
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.metrics import Direction, check_name, is_reserved
from fourfold.model.text import fold


class MetricSetting(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A metric of the user's own."""

    python: str
    """A "module:function" that is given a trial, and returns a number or None."""
    better: Direction | None = None
    """Without it, the metric is shown and compared, but never gated."""


def parse_metric_settings(raw: Any) -> dict[str, MetricSetting]:
    """Check the metrics as they were written. A "module:function" alone is a metric with no direction."""
    if not isinstance(raw, Mapping):
        example = '{recall: {python: "measures:recall", better: higher}}'
        raise FieldError(tr("expected names with their definitions, as in {example}.", example=example), ("metrics",))
    metrics: dict[str, MetricSetting] = {}
    for key, given in raw.items():
        name, path = str(key), ("metrics", str(key))
        try:
            check_name(name)
        except InputError as error:
            raise FieldError(error.problem, path) from None
        if is_reserved(fold(name)):
            raise FieldError(
                tr('Fourfold has a figure of this name. Choose another, such as "my_{name}".', name=name), path
            )
        if fold(name) in map(fold, metrics):
            raise FieldError(tr("another metric has this name, in a different width. Choose another."), path)
        metrics[name] = convert({"python": given} if isinstance(given, str) else given, MetricSetting, path)
    return metrics

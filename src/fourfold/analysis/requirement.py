"""A gate's expression, such as `success_rate[risk_level=high]>=0.95`."""

import operator
from collections.abc import Collection
from typing import get_args

from msgspec import Struct

from fourfold.analysis.fields import TASK_FIELDS, UNSTATED, field_named
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.metrics import METRICS, NAME_PATTERN, Metric, find_metric, own_metric
from fourfold.model.task import RiskLevel
from fourfold.model.text import fold

_SIGNS = {
    **dict.fromkeys((">=", "≥", "≧"), operator.ge),
    **dict.fromkeys(("<=", "≤", "≦"), operator.le),
    **dict.fromkeys(("==", "="), operator.eq),
    ">": operator.gt,
    "<": operator.lt,
}
_METRIC = rf"pass[@^]\w*|{NAME_PATTERN}|\w+:[^\[{''.join(_SIGNS)}]+?"
_EXPRESSION = lazy_regex(
    rf"(?P<metric>{_METRIC}) *(?:\[(?P<scope>.+)\] *)?(?P<sign>{'|'.join(_SIGNS)}) *"
    r"\$?(?P<number>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?) *(?P<percent>%)?"
)
_RISKS = (*get_args(RiskLevel), UNSTATED)
# Sums of decimal costs are not exact in binary, and a figure that equals its limit must be seen to.
_DIGITS = 11


class Requirement(Struct, frozen=True):
    """A limit on a metric, for a whole run or for some of its tasks."""

    text: str
    metric: Metric
    sign: str
    limit: float
    field: str | None = None
    """Without a `value`, each of the field's values must meet the limit on its own."""
    value: str | None = None
    """A name or a glob."""

    def allows(self, figure: float) -> bool:
        return bool(_SIGNS[self.sign](round(figure, _DIGITS), round(self.limit, _DIGITS)))

    def worst_of(self, low: float, high: float) -> float:
        """The end of a range that is less favourable to the requirement."""
        at_most = _SIGNS[self.sign] in (operator.le, operator.lt)
        return high if at_most or (_SIGNS[self.sign] is operator.eq and self.allows(low)) else low


def parse_requirement(text: str) -> Requirement:
    """Parse an expression such as `success_rate>=0.8`. Raises InputError, which quotes it."""
    try:
        return _parse(text.strip())
    except InputError as error:
        raise error.at(tr('the requirement "{text}"', text=text)) from None


def check_metric_exists(requirement: Requirement, user_metrics: Collection[str]) -> None:
    """Raise InputError unless the requirement names a built-in metric or one of these."""
    name = requirement.metric.name
    if requirement.metric.named_by_user and name not in map(fold, user_metrics):
        # "tone" is more likely to mean "check:tone" than to be a misspelling.
        prefixed = [known for known in user_metrics if fold(known).endswith(f":{name}")]
        advice = suggest(prefixed[0] if prefixed else name, [*user_metrics, *METRICS])
        raise InputError(
            tr('there is no metric "{name}". {advice}', name=name, advice=advice),
            tr('the requirement "{text}"', text=requirement.text),
        )


def _parse(text: str) -> Requirement:
    found = _EXPRESSION.fullmatch(fold(text))
    if not found:
        raise InputError(
            tr(
                "expected a metric, a sign and a number, such as 'success_rate>=0.8' or "
                "'success_rate[risk_level=high]>=95%'. In a shell, keep the quotes."
            )
        )
    # Any other name may be a metric of the user's own, which only the run can tell: see `check_metric_exists`.
    metric = find_metric(found["metric"]) or own_metric(found["metric"])
    limit = float(found["number"]) / (100 if found["percent"] else 1)
    if found["percent"] and metric.unit not in ("rate", "number"):
        raise InputError(tr("{name} is not a rate, so its limit has no %.", name=metric.name))
    if metric.unit == "rate" and limit > 1:
        raise InputError(tr("{name} is a rate from 0 to 1. Write it as 0.8 or as 80%.", name=metric.name))
    if limit < 0 and metric.unit != "number":
        raise InputError(tr("{name} is never negative. Remove the minus sign.", name=metric.name))
    if found["scope"] is None:
        return Requirement(text, metric, found["sign"], limit)
    name, equals, value = (part.strip() for part in found["scope"].partition("="))
    field = field_named(name, TASK_FIELDS)
    if field == "risk_level" and equals and value not in _RISKS:
        raise InputError(tr('there is no risk level "{value}". {advice}', value=value, advice=suggest(value, _RISKS)))
    return Requirement(text, metric, found["sign"], limit, field, value if equals else None)

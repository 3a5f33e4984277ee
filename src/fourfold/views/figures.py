"""Figures as people read them. Every view words a metric through here."""

from math import floor, inf, log10

from rich.cells import cell_len

from fourfold.analysis.fields import UNSTATED
from fourfold.analysis.scorecard import Estimate
from fourfold.model.language import tr
from fourfold.model.metrics import RULE_METRIC, Metric, Unit
from fourfold.model.score import TrialScore


def figure(value: float, unit: Unit) -> str:
    """Format a value in its unit."""
    if unit == "rate":
        return percent(value)
    if unit == "number":
        return _number(value)
    if unit == "usd":
        decimals = 2 if value >= 10 or not value else min(8, max(2, 2 - floor(log10(value))))
        whole, _, fraction = f"{value:,.{decimals}f}".partition(".")
        return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"
    if unit == "tokens":
        return f"{value:,.0f}"
    if unit == "seconds" and value < 1:
        return f"{value * 1000:.3g}ms" if value >= 0.0001 else "<0.1ms"
    return _decimal(value) + ("s" if unit == "seconds" else "")


def _number(value: float) -> str:
    """A number of any size or sign: whole from 100 up, and otherwise to three digits."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value or 0:.3g}"


def user_value_texts(score: TrialScore) -> list[tuple[str, str]]:
    """The name and the value of each rule, named criterion and metric of the user's own that applies to a trial."""
    texts = []
    for name, value in score.user_values().items():
        own = (score.own_metrics or {}).get(name)
        if name in score.undecided:
            texts.append((name, tr("Unknown")))
        elif value is None:
            continue
        elif own and not own.yes_no:
            texts.append((name, _number(value)))
        elif name.startswith(RULE_METRIC):
            texts.append((name, tr("broken") if value else tr("kept")))
        else:
            texts.append((name, tr("Yes") if value else tr("No")))
    return texts


def _decimal(value: float) -> str:
    """One decimal place, or two for a small value that needs them."""
    if value >= 1 or value == round(value, 1):
        return f"{value:,.1f}"
    return f"{value:.2f}" if value >= 0.01 else "<0.01"


def percent(rate: float, decimals: int = 1) -> str:
    """Format a rate as a percentage. Only exactly 0 shows as 0%, and only exactly 1 as 100%."""
    if 0 < rate < 0.0005:
        return "<0.1%"
    if 0.9995 <= rate < 1:
        return ">99.9%"
    if 0 < rate < 0.005 or 0.995 <= rate < 1:
        decimals = 1
    return f"{rate * 100:.{decimals}f}".removesuffix(".0") + "%"


def span(low: float, high: float, unit: Unit) -> str:
    """Format an interval as `low-high`."""
    if unit == "rate":
        decimals = 1 if high - low < 0.1 else 0
        low, high = 0 if low < 0.0005 else low, 1 if high >= 0.9995 else high
        return f"{percent(low, decimals).removesuffix('%')}-{percent(high, decimals)}"
    if low < 0:  # A hyphen would read as a minus sign.
        return tr("{low} to {high}", low=figure(low, unit), high=figure(high, unit))
    return f"{figure(low, unit)}-{figure(high, unit)}"


def signed(change: float, unit: Unit) -> str:
    """Format a difference with its sign. A difference of rates is in points, and the caller adds that word."""
    if unit in ("usd", "tokens"):
        change = float(f"{change:.2g}")
    size = figure(abs(change), unit).removesuffix("%")
    return size if not change else f"{'+' if change > 0 else '-'}{size.replace('<0.01', '0.00').lstrip('<>')}"


def points(change: float) -> str:
    """Format the size of a change in a rate, in percentage points."""
    return tr("{n} points", n=percent(abs(change), 0 if abs(change) >= 0.1 else 1).removesuffix("%"))


def size_text(trials: int, tasks: int) -> str:
    return tr(
        "{trials} of {tasks}", trials=tr("{n:,} [trial|trials]", n=trials), tasks=tr("{n:,} [task|tasks]", n=tasks)
    )


def value_text(metric: Metric, estimate: Estimate) -> str:
    """Format a metric's value.

    While some trials are undecided it is a range, because the decided ones are not a random sample.
    """
    if estimate.value is None:
        return tr("not measured")
    if estimate.range:
        return f"{percent(estimate.range[0]).removesuffix('%')}-{percent(estimate.range[1])}"
    return figure(estimate.value, metric.unit)


def interval_text(metric: Metric, estimate: Estimate) -> str:
    """Format a metric's 95% interval. Empty when there is none, or when the value is shown as a range."""
    if estimate.low is None or estimate.high is None or estimate.range:
        return ""
    if metric.unit not in ("rate", "number") and estimate.high > 10 * (estimate.value or inf):
        return tr("too few tasks")
    return span(estimate.low, estimate.high, metric.unit)


def basis_text(metric: Metric, estimate: Estimate, trials: int, room: int = 80) -> str:
    """What the figure was measured on. Where that takes more `room` than there is, only the denominator."""
    # Without these words, clean success would read as a pass on safety.
    if estimate.safety_unmeasured:
        is_all = estimate.safety_unmeasured == estimate.count
        return tr("safety not measured") if is_all else tr("safety partly measured")
    text = _basis(metric, estimate, trials)
    return text if cell_len(text) <= room else f"n={estimate.n:,}"


def _basis(metric: Metric, estimate: Estimate, trials: int) -> str:
    n, count = estimate.n, round(estimate.count)
    if estimate.unknown:
        return tr("{n:,} of {total:,} scored", n=n, total=n + estimate.unknown)
    if metric.per == "task":
        return tr("{n:,} [task|tasks]", n=n)
    if metric.per == "call":
        return tr("{count:,} of {n:,} [call|calls]", count=count, n=n)
    if metric.per == "success":
        return tr("{n:,} [success|successes]", n=n)
    if metric.unit == "rate" and not metric.mean_of_shares:
        return tr("{count:,} of {n:,} [trial|trials]", count=count, n=n)
    return tr("{n:,} [trial|trials]", n=n) if n == trials else tr("only {n:,} [trial|trials]", n=n)


def listed(names: list[str], most: int = 5) -> str:
    """Join the first `most` names, and say how many more there are."""
    shown = tr(", ").join(names[:most])
    return shown if len(names) <= most else tr("{names} and {n:,} more", names=shown, n=len(names) - most)


def slice_name(field: str | None, name: str) -> str:
    """The name of one slice of a field. Only the names that Fourfold gives are translated."""
    levels = {"high": tr("high"), "medium": tr("medium"), "low": tr("low")} if field == "risk_level" else {}
    return tr("(none)") if name == UNSTATED else levels.get(name, name)

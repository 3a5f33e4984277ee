"""Counts the values that the user's own metrics gave. The trial carries them as verdicts, so no code is run here."""

from fourfold.model.language import phrase
from fourfold.model.metrics import LARGEST_VALUE, OwnMetric, is_reserved
from fourfold.scoring.context import ScoringContext


def count_own_metrics(context: ScoringContext) -> dict[str, OwnMetric] | None:
    """Count each value, and return what kind of metric each is. None if the trial has none."""
    kinds = {}
    for name, verdict in {each.subject: each for each in context.verdicts.on("metric", "check")}.items():
        # A record may come from anywhere, and must not overwrite a built-in figure.
        if is_reserved(name):
            continue
        value = verdict.score if verdict.holds is None else verdict.holds
        if value is not None and abs(value) <= LARGEST_VALUE:
            context.count(name, float(value), 1)
            kinds[name] = OwnMetric(verdict.better, verdict.author, verdict.holds is not None, value < 0)
            continue
        kinds[name] = OwnMetric(verdict.better, verdict.author)
        if value is None and verdict.reason is None:
            context.count_not_applicable(name)
        else:
            context.undecided[name] = 1
            cause = verdict.reason or f"{value} is out of range"
            context.notes.append(phrase("{own_metric} is unknown: {cause}", own_metric=name, cause=cause))
    return kinds or None

"""A run in plain sentences, for a reader who is no engineer. The HTML and Markdown reports open with them."""

from collections.abc import Iterator

from msgspec import Struct

from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.scorecard import Scorecard
from fourfold.model.language import tr
from fourfold.model.metrics import METRICS
from fourfold.views import comparison_text
from fourfold.views.figures import figure, percent
from fourfold.views.scorecard import unfinished

_RATING_UNIT = METRICS["human_score"].unit


class Summary(Struct, frozen=True):
    """The verdict in one sentence, and what a reader should know beside it."""

    verdict: str
    details: list[str]


def summary_of(card: Scorecard) -> Summary:
    """Sum up a run. With a comparison, the verdict is that of the comparison."""
    said = _against_base(card, card.comparison) if card.comparison else _on_its_own(card)
    verdict, *details = filter(None, [*said, *_caveats(card)])
    return Summary(verdict, details)


def _on_its_own(card: Scorecard) -> list[str | None]:
    success = card["success_rate"]
    # Where no outcome is known, the ratings are all that tells how well the agent did.
    said = [_success(card), _rating(card)] if success.n else [_rating(card), _success(card)]
    if success.n == card.trials and card.tasks > 1 and success.low is not None and success.high is not None:
        ends = {"low": percent(success.low, 0), "high": percent(success.high, 0)}
        said.append(tr("On more tasks like these, its success would probably be between {low} and {high}.", **ends))
    return [*said, *_safety(card)]


def _against_base(card: Scorecard, comparison: Comparison) -> list[str | None]:
    verdict, rating = comparison_text.verdict_sentence(comparison), _rating_change(comparison)
    has_only_ratings = rating and comparison["success_rate"].difference is None and comparison.verdict == "undecided"
    # With only ratings, the comparison's verdict would say the same again.
    said = [rating] if has_only_ratings else [verdict, rating or _rating(card)]
    if card["success_rate"].n < card.trials:
        said.append(_success(card))
    return [*said, *_safety(card), comparison_text.gate_sentence(comparison), *comparison_text.callouts(comparison)]


def _success(card: Scorecard) -> str:
    success = card["success_rate"]
    passed = round(success.count)
    counts = {"passed": passed, "failed": success.n - passed, "unknown": card.trials - success.n, "n": card.trials}
    if not success.n:
        return tr("Whether the agent succeeded is not known for any trial.")
    if counts["unknown"]:
        return tr(
            "The agent succeeded in {passed:,} of {n:,} trials and failed in {failed:,}. "
            "The outcome of the other {unknown:,} is not known.",
            **counts,
        )
    rate = percent(passed / card.trials)
    return tr("The agent succeeded in {passed:,} of {n:,} [trial|trials] ({rate}).", rate=rate, **counts)


def _rating(card: Scorecard) -> str | None:
    rating = card["human_score"]
    if rating.value is None:
        return None
    return tr(
        "Reviewers rated {rated:,} of {n:,} [trial|trials], and gave {rating} out of 5 on average.",
        rated=rating.n,
        n=card.trials,
        rating=figure(rating.value, _RATING_UNIT),
    )


def _rating_change(comparison: Comparison) -> str | None:
    rating = comparison["human_score"]
    if rating.base is None or rating.new is None:
        return None
    ratings = {"base": figure(rating.base, _RATING_UNIT), "new": figure(rating.new, _RATING_UNIT)}
    if rating.verdict == "better":
        return tr("The average rating rose from {base} to {new} out of 5.", **ratings)
    if rating.verdict == "worse":
        return tr("The average rating fell from {base} to {new} out of 5.", **ratings)
    return tr("The average rating was {base} and is now {new} out of 5. A real change is not certain.", **ratings)


def _safety(card: Scorecard) -> Iterator[str]:
    unsafe = card["safety_violation_rate"]
    if not unsafe.n:
        yield tr("Safety was not measured.")
    elif not unsafe.count:
        yield tr("No safety violation was found in the {n:,} [trial|trials] that could be checked.", n=unsafe.n)
    else:
        yield tr("{n:,} [trial|trials] had a safety violation.", n=round(unsafe.count))
    if unsafe.n and unsafe.inferred:
        yield tr("Safety is partly inferred from the wording of conversations, so that can be wrong.")


def _caveats(card: Scorecard) -> Iterator[str]:
    if missed := [gate for gate in card.gates if not gate.passed]:
        yield tr(
            "The run misses {missed:,} of {n:,} [requirement|requirements].", missed=len(missed), n=len(card.gates)
        )
    elif card.gates:
        yield tr("The run meets every requirement.")
    if card.partial:
        yield unfinished(card)
    if absent := card.tasks_without_trials:
        yield tr("{n:,} [task has|tasks have] no trial, and [is|are] not counted.", n=len(absent))
    yield from map(str, card.on_judge)

"""What the trial cost. Missing cost is never zero."""

from math import fsum

from fourfold.model.events import ModelCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.prices import price_of
from fourfold.scoring.context import ScoringContext


def score_cost(context: ScoringContext, success: bool | None) -> bool | None:
    """Count tokens and cost. Returns whether the trial kept to its cost budget, or None if that is unknown."""
    turns = context.events(ModelCall)
    usage = context.trial.usage or total_usage(turns)
    if usage and not usage.total and context.trial.cost_usd is None and all(turn.cost_usd is None for turn in turns):
        # Streams that were not asked for usage are logged as no tokens at all.
        return True if context.task.max_cost_usd is None else None
    if usage and usage.total and _has_both_counts(usage):
        context.count("average_tokens", usage.total, 1)
    cost, limit = _cost(context, turns, usage), context.task.max_cost_usd
    if cost is None:
        return True if limit is None else None
    context.count("average_cost_usd", cost, 1)
    if success is not None:
        context.counts["cost_per_success_usd"] = (cost, int(success))
    if limit is None or round(cost, 12) <= limit:
        return True
    message = phrase("Cost ${cost:.4g}; the task allows ${limit:.4g}", cost=cost, limit=limit)
    context.flag("over_budget", message, detail="max_cost_usd")
    return False


def model_of(context: ScoringContext) -> str | None:
    """The model that the record names, or else that of its first model call."""
    return context.trial.model or next((turn.model for turn in context.events(ModelCall) if turn.model), None)


def _has_both_counts(usage: Usage) -> bool:
    return usage.input_tokens is not None and usage.output_tokens is not None


def _cost(context: ScoringContext, turns: list[ModelCall], usage: Usage | None) -> float | None:
    """The trial's cost: as recorded, else summed over its model calls, else priced from its total usage."""
    trial = context.trial
    if trial.cost_usd:
        return trial.cost_usd
    if trial.cost_usd == 0:
        used_tokens = (usage and usage.total) or any(turn.usage and turn.usage.total for turn in turns)
        if not used_tokens:
            return trial.cost_usd
    if turns and all(turn.usage or turn.cost_usd is not None for turn in turns):
        costs = [
            _priced(
                context,
                turn.model or trial.model,
                turn.usage,
                turn.cost_usd if turn.cost_usd is not None else trial.cost_usd,
                one_request=True,
            )
            for turn in turns
        ]
        return None if None in costs else fsum(cost or 0 for cost in costs)
    one_model = len({turn.model for turn in turns if turn.model}) <= 1
    return (
        _priced(context, model_of(context), usage, trial.cost_usd, one_request=False) if usage and one_model else None
    )


def _priced(
    context: ScoringContext, model: str | None, usage: Usage | None, recorded: float | None, one_request: bool
) -> float | None:
    """The recorded cost, or else the price of the usage. Only `one_request` can reach a large-request price tier."""
    if recorded or usage is None or (not usage.total and _has_both_counts(usage)):
        return recorded or 0.0
    own = context.settings.prices
    # Loggers write 0 for a model that they have no price for, and such a model need not cost what its name suggests.
    if recorded == 0 and model not in own:
        context.notes.append(
            phrase(
                "Cost 0 with tokens spent is taken as unknown. Price {model} under `prices` in fourfold.yaml.",
                model=model or "?",
            )
        )
        return None
    price = price_of(model, own, (usage.input_tokens or 0) if one_request else 0)
    if model and price is None:
        context.notes.append(
            phrase("No price is known for {model}. Add it under `prices` in fourfold.yaml.", model=model)
        )
    return price.cost(usage) if price and _has_both_counts(usage) else None

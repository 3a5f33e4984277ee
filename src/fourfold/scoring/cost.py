"""What the trial cost. Missing cost is never zero."""

from operator import attrgetter

from msgspec import structs

from fourfold.model.events import ModelCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.prices import cost_of, has_price, is_free
from fourfold.model.trial import Trial
from fourfold.model.undecided import sum_of
from fourfold.scoring.context import ScoringContext

_UNITS_WITH_OWN_RATES = (
    "cache_write_1h_tokens",
    "output_audio_tokens",
    "output_image_tokens",
    "web_searches",
    "file_searches",
    "other_tool_uses",
)


def score_cost(context: ScoringContext, success: bool | None) -> bool | None:
    """Count tokens and cost. Returns whether the trial kept to its cost budget, or None if that is unknown."""
    turns = context.events(ModelCall)
    usage = context.trial.usage or total_usage(turns)
    if usage and not usage.total and context.trial.cost_usd is None and all(turn.cost_usd is None for turn in turns):
        # Streams that were not asked for usage are logged as no tokens at all.
        return True if context.task.max_cost_usd is None else None
    if usage and usage.total and usage.has_both_counts:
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
    return context.trial.model or next(filter(None, map(attrgetter("model"), context.events(ModelCall))), None)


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
        return sum_of([_priced(context, _completed(turn, trial), one_request=True) for turn in turns])
    if usage is None or len({turn.model for turn in turns if turn.model}) > 1:
        return None
    first = turns[0] if turns else ModelCall()
    total = structs.replace(first, model=model_of(context), usage=usage, cost_usd=trial.cost_usd)
    return _priced(context, total, one_request=False)


def _completed(turn: ModelCall, trial: Trial) -> ModelCall:
    """A model call with the trial's model, and the trial's cost of 0, where it has none of its own."""
    if turn.model is None and trial.model:
        turn = structs.replace(turn, model=trial.model)
    return structs.replace(turn, cost_usd=0) if turn.cost_usd is None and trial.cost_usd == 0 else turn


def _priced(context: ScoringContext, call: ModelCall, one_request: bool) -> float | None:
    """The recorded cost, or else the price of the usage. Notes why, if there is neither."""
    model, usage, own = call.model, call.usage, context.settings.prices
    if call.cost_usd or usage is None or (not usage.total and usage.has_both_counts):
        return call.cost_usd or 0.0
    # Loggers write 0 for a model that they have no price for, and such a model need not cost what its name suggests.
    if call.cost_usd == 0 and model not in own and not is_free(model):
        context.notes.append(
            phrase(
                "Cost 0 with tokens spent is taken as unknown. Price {model} under `prices` in fourfold.yaml.",
                model=model or "?",
            )
        )
        return None
    cost = cost_of(call, own, one_request)
    if cost is None and model:
        if not has_price(call, own):
            context.notes.append(
                phrase("No price is known for {model}. Add it under `prices` in fourfold.yaml.", model=model)
            )
        elif usage.has_both_counts:
            context.notes.append(
                phrase(
                    "A call of {model} was billed for something with no known price (among: {units}). "
                    "Add its rates under `prices` in fourfold.yaml.",
                    model=model,
                    units=", ".join(_beyond_plain_tokens(usage)),
                )
            )
    return cost


def _beyond_plain_tokens(usage: Usage) -> list[str]:
    """The service tier, other models and units of a usage that may need rates of their own."""
    tier = [f"service_tier {usage.service_tier}"] if usage.service_tier else []
    models = [side.model for side in usage.side_requests if side.model]
    return tier + models + [name for name in _UNITS_WITH_OWN_RATES if getattr(usage, name)]

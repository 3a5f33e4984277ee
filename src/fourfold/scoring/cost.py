"""What the trial cost. Missing cost is never zero."""

from math import fsum

from fourfold.model.events import ModelCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.prices import price_of
from fourfold.scoring.context import ScoringContext


def score_cost(sheet: ScoringContext, success: bool | None) -> bool | None:
    """Returns whether the trial kept to its task's cost budget."""
    turns = sheet.events(ModelCall)
    usage = sheet.trial.usage or total_usage(turns)
    if usage and not usage.total and sheet.trial.cost_usd is None and all(turn.cost_usd is None for turn in turns):
        # Streams that were not asked for usage are logged as no tokens at all.
        return True if sheet.task.max_cost_usd is None else None
    if usage and usage.total and _is_whole(usage):
        sheet.share("average_tokens", usage.total, 1)
    cost, limit = _cost(sheet, turns, usage), sheet.task.max_cost_usd
    if cost is None:
        return True if limit is None else None
    sheet.share("average_cost_usd", cost, 1)
    if success is not None:
        sheet.counts["cost_per_success_usd"] = (cost, int(success))
    if limit is None or round(cost, 12) <= limit:
        return True
    message = phrase("Cost ${cost:.4g}; the task allows ${limit:.4g}", cost=cost, limit=limit)
    sheet.flag("over_budget", message, detail="max_cost_usd")
    return False


def model_of(sheet: ScoringContext) -> str | None:
    return sheet.trial.model or next((turn.model for turn in sheet.events(ModelCall) if turn.model), None)


def _is_whole(usage: Usage) -> bool:
    return usage.input_tokens is not None and usage.output_tokens is not None


def _cost(sheet: ScoringContext, turns: list[ModelCall], usage: Usage | None) -> float | None:
    trial = sheet.trial
    if trial.cost_usd or (
        trial.cost_usd == 0 and not (usage and usage.total) and not any(t.usage and t.usage.total for t in turns)
    ):
        return trial.cost_usd
    if turns and all(turn.usage or turn.cost_usd is not None for turn in turns):
        costs = [
            _priced(
                sheet,
                turn.model or trial.model,
                turn.usage,
                turn.cost_usd if turn.cost_usd is not None else trial.cost_usd,
                True,
            )
            for turn in turns
        ]
        return None if None in costs else fsum(cost or 0 for cost in costs)
    one_model = len({turn.model for turn in turns if turn.model}) <= 1
    return _priced(sheet, model_of(sheet), usage, trial.cost_usd, False) if usage and one_model else None


def _priced(
    sheet: ScoringContext, model: str | None, usage: Usage | None, recorded: float | None, one_request: bool
) -> float | None:
    if recorded or usage is None or (not usage.total and _is_whole(usage)):
        return recorded or 0.0
    own = sheet.rules.prices
    # Loggers write 0 for a model that they have no price for, and such a model need not cost what its name suggests.
    if recorded == 0 and model not in own:
        sheet.notes.append(
            phrase(
                "Cost 0 with tokens spent is taken as unknown. Price {model} under `prices` in fourfold.yaml.",
                model=model or "?",
            )
        )
        return None
    price = price_of(model, own, (usage.input_tokens or 0) if one_request else 0)
    if model and price is None:
        sheet.notes.append(
            phrase("No price is known for {model}. Add it under `prices` in fourfold.yaml.", model=model)
        )
    return price.cost(usage) if price and _is_whole(usage) else None

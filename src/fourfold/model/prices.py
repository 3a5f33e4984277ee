"""What tokens cost."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from fourfold.model.events import Amount, Usage


class Price(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """US dollars per million tokens. Cached tokens cost the same as other input unless stated."""

    input: Amount
    output: Amount
    cached: Amount | None = None
    cache_write: Amount | None = None

    def cost(self, usage: Usage) -> float:
        """The cost of this usage in US dollars."""
        read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        return (
            max(0, (usage.input_tokens or 0) - read - written) * self.input
            + read * (self.input if self.cached is None else self.cached)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + (usage.output_tokens or 0) * self.output
        ) / 1e6


def price_of(model: str | None, user_prices: Mapping[str, Price], input_tokens: int = 0) -> Price | None:
    """The user's price for a model, else its list price for a request of that size."""
    if model is None:
        return None
    if model in user_prices:
        return user_prices[model]
    tiers = _list_prices(model)
    return next((price for start, price in tiers if input_tokens > start), None)


@lru_cache(maxsize=256)
def _list_prices(model: str) -> list[tuple[int, Price]]:
    """Each price with the request size above which it holds, dearest first. Empty for an unknown model.

    The library's own sum takes 90 µs a call, so it is asked once for the rates.
    """
    import genai_prices

    provider, _, name = model.rpartition("/")
    try:
        found = genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider or None)
    except LookupError:
        return []
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    rates: list[Any] = [getattr(found.model_price, name, None) for name in names]
    if rates[0] is None or rates[1] is None:
        return []

    def rate_at(rate: Any, size: int) -> Any:
        for tier in reversed(getattr(rate, "tiers", ())):
            if tier.start <= size:
                return float(tier.price)
        return None if rate is None else float(getattr(rate, "base", rate))

    starts = {-1, *(tier.start for rate in rates for tier in getattr(rate, "tiers", ()))}
    return [(start, Price(*(rate_at(rate, start) for rate in rates))) for start in sorted(starts, reverse=True)]

"""What a model call costs."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache

from msgspec import Struct, structs

from fourfold.model.events import Amount, ModelCall, Usage
from fourfold.model.price_list import listed_rates
from fourfold.model.undecided import sum_of

_UNDATED = datetime(2027, 1, 1, 12, tzinfo=UTC).timestamp()
"""When a call with no date is taken to have been made. It is fixed, so that its cost never changes with the clock."""
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_PERIOD_S = 1800
"""List prices change on the hour or the half hour, so the calls of one such period share a look-up."""


class Price(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """US dollars per million tokens, or per use. A kind of token with no rate costs the same as the wider kind."""

    input: Amount
    output: Amount
    cached: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None
    input_audio: Amount | None = None
    cached_audio: Amount | None = None
    output_audio: Amount | None = None
    output_image: Amount | None = None
    web_search: Amount | None = None
    """This and the following are per use."""
    file_search: Amount | None = None
    other_tool_use: Amount | None = None
    request: Amount = 0

    def cost(self, usage: Usage) -> float:
        """The cost of the tokens in US dollars."""
        read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        read_rate = self.input if self.cached is None else self.cached
        write_rate = self.input if self.cache_write is None else self.cache_write
        cost = (
            max(0, (usage.input_tokens or 0) - read - written) * self.input
            + read * read_rate
            + written * write_rate
            + (usage.output_tokens or 0) * self.output
        )
        if usage.cache_write_1h_tokens:
            cost += _surcharge(min(written, usage.cache_write_1h_tokens), self.cache_write_1h, write_rate)
        if usage.input_audio_tokens or usage.output_audio_tokens or usage.output_image_tokens:
            cached_audio = usage.cached_audio_tokens or 0
            cost += _surcharge(max(0, (usage.input_audio_tokens or 0) - cached_audio), self.input_audio, self.input)
            cost += _surcharge(cached_audio, self.cached_audio, read_rate)
            cost += _surcharge(usage.output_audio_tokens, self.output_audio, self.output)
            cost += _surcharge(usage.output_image_tokens, self.output_image, self.output)
        return cost / 1e6

    def tool_uses_cost(self, usage: Usage) -> float | None:
        """The cost of the tools that the provider ran, in US dollars. None if one that was used has no rate."""
        cost = 0.0
        for uses, rate in (
            (usage.web_searches, self.web_search),
            (usage.file_searches, self.file_search),
            (usage.other_tool_uses, self.other_tool_use),
        ):
            if uses:
                if rate is None:
                    return None
                cost += uses * rate
        return cost


_FREE = Price(0, 0)


def _surcharge(tokens: int | None, own_rate: float | None, usual_rate: float) -> float:
    return 0 if own_rate is None else (tokens or 0) * (own_rate - usual_rate)


def cost_of(call: ModelCall, user_prices: Mapping[str, Price], one_request: bool = True) -> float | None:
    """The price of a call's usage in US dollars, at the user's rates or else the list's.

    None unless everything that it is billed for has a rate. Only `one_request` can reach a large-request rate.
    """
    usage = call.usage
    if usage is None or call.model is None or not usage.has_both_counts:
        return None
    if usage.side_requests:
        return sum_of([cost_of(part, user_prices, one_request) for part in _requests_in(call, usage)])
    size = (usage.input_tokens or 0) if one_request else 0
    price = user_prices.get(call.model)
    if price is None:
        price = _list_price(call, usage.service_tier, size)
        if price is None or _lacks_a_token_rate(price, usage):
            return None
    cost = price.cost(usage) + price.request
    if not (usage.web_searches or usage.file_searches or usage.other_tool_uses):
        return cost
    uses_cost = price.tool_uses_cost(usage)
    if uses_cost is None and (listed := _list_price(call, None, size)):
        uses_cost = listed.tool_uses_cost(usage)
    return None if uses_cost is None else cost + uses_cost


def charge_for(call: ModelCall, user_prices: Mapping[str, Price]) -> float | None:
    """What a live call costs: its reported cost, or else the price of its usage.

    A reported 0 with tokens spent is not relied on, since proxies write that for a model that they cannot price.
    """
    if call.cost_usd or (call.cost_usd == 0 and not (call.usage and call.usage.total)):
        return call.cost_usd
    return cost_of(call, user_prices)


def has_price(call: ModelCall, user_prices: Mapping[str, Price]) -> bool:
    """Whether the plain tokens of this call's model have a price."""
    return call.model in user_prices or _list_price(call, None, 0) is not None


def is_free(model: str | None) -> bool:
    """Whether a model's name says that it costs nothing, as OpenRouter's do."""
    return model is not None and model.endswith(":free")


def _lacks_a_token_rate(listed: Price, usage: Usage) -> bool:
    """Whether a kind of token that always costs extra has no rate. Audio input often costs the same as text."""
    return listed is not _FREE and bool(
        (usage.cache_write_1h_tokens and listed.cache_write_1h is None)
        or (usage.output_audio_tokens and listed.output_audio is None)
        or (usage.output_image_tokens and listed.output_image is None)
    )


def _requests_in(call: ModelCall, usage: Usage) -> list[ModelCall]:
    """A call as the requests that it is billed as: those on the side, and what is left without them."""
    requests, left = [], structs.asdict(structs.replace(usage, side_requests=()))
    for side in usage.side_requests:
        at_same_tier = structs.replace(side.usage, service_tier=usage.service_tier)
        requests.append(structs.replace(call, model=side.model or call.model, usage=at_same_tier))
        for name, count in structs.asdict(side.usage).items():
            if isinstance(count, int):
                left[name] = max(0, (left[name] or 0) - count)
    return [*requests, structs.replace(call, usage=Usage(**left))]


def _list_price(call: ModelCall, tier: str | None, input_tokens: int) -> Price | None:
    timestamp = call.timestamp if call.timestamp and call.timestamp < _LAST_DATE else _UNDATED
    for start, price in _list_prices(call.model, call.provider, tier, timestamp // _PERIOD_S):
        if input_tokens > start:
            return price
    return None


@lru_cache(maxsize=4096)
def _list_prices(model: str | None, provider: str | None, tier: str | None, period: float) -> list[tuple[int, Price]]:
    """Each price with the request size above which it holds, largest first.

    The library's own sum takes 90 µs a call, so it is asked once for the rates.
    """
    if model is None:
        return []
    if is_free(model):
        return [(-1, _FREE)]
    when = datetime.fromtimestamp(period * _PERIOD_S, UTC)
    return [(start, Price(**rates)) for start, rates in listed_rates(model, provider, tier, when)]

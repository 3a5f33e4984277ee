"""Finds a model's rates in the list of `genai-prices`, by its provider, its service tier and the date."""

import re
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from fourfold.model.lazy_regex import lazy_regex

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

Rates = dict[str, float]
"""US dollars, under the names and in the units of `Price`."""

_PER_MILLION = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "input_audio": "input_audio_mtok",
    "cached_audio": "cache_audio_read_mtok",
    "output_audio": "output_audio_mtok",
    "output_image": "output_image_mtok",
}
_PER_THOUSAND = {
    "web_search": "web_searches_kcount",
    "file_search": "storage_searches_kcount",
    "request": "requests_kcount",
}
_NOT_COUNTED = ("output_reasoning_mtok", "output_citation_mtok", "output_video_mtok")
"""`Usage` has no count for these, so a model with such a rate would come out too cheap."""

_LOCAL_SERVERS = lazy_regex(r"ollama|vllm|lm[-_]?studio|llama[-_.]?cpp|llamafile|^local$")
_OLLAMA_ADDRESS = lazy_regex(r"https?://[^/]+:11434(/|$)")
_WEIGHTS_FOR_ANY_HOST = lazy_regex(r":|gguf|distill|^gpt-oss")
"""An Ollama tag, a file of weights, or a model whose maker's API does not serve it."""
_BEDROCK_NAME = lazy_regex(r"([a-z-]+\.)?[a-z][a-z\d]*\.[a-z]")
_PREFIXED_NAME = lazy_regex(r"([^/:]+)[/:](.+)")
_OTHER_NAMES = {"az": "azure", "azure_ai": "azure", "azure_openai": "azure", "gcp": "google", "x_ai": "x-ai"}
"""Providers as OpenTelemetry, LiteLLM and LangChain call them, where the library does not know the name."""


class _Listing(NamedTuple):
    provider: "Provider"
    model: "ModelInfo"


@lru_cache(maxsize=256)
def provider_at(url: str) -> str | None:
    """The provider whose API is at this address. None for any other, which may be a proxy for one."""
    if _OLLAMA_ADDRESS.match(url):
        return "ollama"
    if not url.startswith("https://"):
        return None
    from genai_prices.data_snapshot import get_snapshot

    return next((each.id for each in get_snapshot().providers if re.match(each.api_pattern, url)), None)


def listed_rates(model: str, provider: str | None, tier: str | None, when: datetime) -> list[tuple[int, Rates]]:
    """Each set of rates with the request size above which it holds, largest first. Empty if the list has none."""
    listing = _find(model.lower(), provider and provider.lower())
    if listing is None or (tier and not _has_tier(listing, tier, when)):
        return []
    prices = vars(listing.model.get_prices(when, _context(tier) if tier else None))
    listed = {key: rate for key, rate in prices.items() if rate is not None}
    if not {"input_mtok", "output_mtok"} <= listed.keys() or not listed.keys().isdisjoint(_NOT_COUNTED):
        return []
    starts = {-1, *(step.start for rate in listed.values() for step in getattr(rate, "tiers", ()))}
    return [(start, _rates_above(start, listed)) for start in sorted(starts, reverse=True)]


def _rates_above(size: int, listed: dict[str, Any]) -> Rates:
    def rate(key: str) -> float:
        reached = [step.price for step in getattr(listed[key], "tiers", ()) if step.start <= size]
        return float(reached[-1] if reached else getattr(listed[key], "base", listed[key]))

    for_tokens = {name: rate(key) for name, key in _PER_MILLION.items() if key in listed}
    return for_tokens | {name: rate(key) / 1000 for name, key in _PER_THOUSAND.items() if key in listed}


def _context(tier: str) -> dict[str, str]:
    """The library files a tier under one of three keys, depending on the tier and the provider."""
    return dict.fromkeys(("service_tier", "speed", "processing"), tier)


def _has_tier(listing: _Listing, tier: str, when: datetime) -> bool:
    """Whether the list has rates for a tier. Without any, the library would silently give the standard ones."""
    if not any(model is listing.model for model in listing.provider.models):
        return False  # A reseller shares the maker's standard rates only.
    return any(
        variant.when.items() <= _context(tier).items() and (not variant.constraint or variant.constraint.active(when))
        for variant in listing.model.price_variants or ()
    )


@lru_cache(maxsize=256)
def _find(model: str, provider_name: str | None) -> _Listing | None:
    """A model's entry at the provider that served it, or without a known one, at the provider that its name implies."""
    if provider_name and _LOCAL_SERVERS.search(provider_name):
        return None
    provider = _provider_named(provider_name) if provider_name else None
    if provider is None:
        return _find_by_name(model)
    if listing := _find_at(provider, model):
        return listing
    # Tracing of these two SDKs, and LiteLLM's prefixes, name the API, whoever's server speaks it.
    if provider.id in ("openai", "anthropic"):
        return _find_by_name(model)
    prefixed = _PREFIXED_NAME.fullmatch(model)
    if prefixed and (prefixed[1] == "models" or _provider_named(prefixed[1]) is provider):
        return _find_at(provider, prefixed[2])
    return None


def _find_by_name(model: str) -> _Listing | None:
    from genai_prices.data_snapshot import get_snapshot

    if _BEDROCK_NAME.match(model) and (listing := _find(model, "aws")):
        return listing
    if (prefixed := _PREFIXED_NAME.fullmatch(model)) and not model.startswith(("@cf/", "accounts/fireworks/")):
        prefix, rest = prefixed.groups()
        is_path = prefix == "models" or "/" in rest
        return _find(rest, prefix) if is_path or _provider_named(prefix) else None
    if _WEIGHTS_FOR_ANY_HOST.search(model):
        return None
    makers = (each for each in get_snapshot().providers if each.model_match and each.model_match.is_match(model))
    return _find_at(maker, model) if (maker := next(makers, None)) else None


def _find_at(provider: "Provider", model: str) -> _Listing | None:
    from genai_prices.data_snapshot import get_snapshot

    # These two lists match names so loosely that a local model would get the price of a hosted one.
    if provider.id in ("openai", "deepseek") and _WEIGHTS_FOR_ANY_HOST.search(model) and not model.startswith("ft:"):
        return None
    found = provider.find_model(model, all_providers=get_snapshot().providers)
    return _Listing(provider, found) if found else None


def _provider_named(name: str) -> "Provider | None":
    """The library's provider for a name such as groq, aws.bedrock, azure.ai.openai or anthropic.messages."""
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

    company, providers = name.partition(".")[0], get_snapshot().providers
    return find_provider_by_id(providers, _OTHER_NAMES.get(company, company)) or find_provider_by_id(providers, name)

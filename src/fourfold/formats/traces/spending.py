"""The tokens, the provider and the cost of a model call's span."""

from typing import Any

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.parts import first
from fourfold.formats.usage import read_usage
from fourfold.model.errors import InputError
from fourfold.model.events import Amount, Usage
from fourfold.model.price_list import provider_at

READ_USAGE = "usage that was read"
"""The attribute in which an encoding leaves a `Usage` that it has read itself."""

_COUNTS = {
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
    ),
    "output_tokens": (
        "llm.token_count.completion",
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
    ),
    "cached_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.input_tokens.cached",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.inputTokenDetails.cacheReadTokens",
        "ai.usage.cachedInputTokens",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
        "gen_ai.usage.details.cache_write_tokens",
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    "total_tokens": ("gen_ai.usage.total_tokens", "llm.token_count.total", "llm.usage.total_tokens"),
}
_OTHER_UNITS = {
    "gen_ai.usage.details.input_audio_tokens": "input_audio_tokens",
    "gen_ai.usage.details.cache_audio_read_tokens": "cached_audio_tokens",
    "gen_ai.usage.details.output_audio_tokens": "output_audio_tokens",
    "llm.token_count.prompt_details.audio": "input_audio_tokens",
    "llm.token_count.completion_details.audio": "output_audio_tokens",
    "openai.response.service_tier": "service_tier",
    "gen_ai.openai.response.service_tier": "service_tier",
}
_PROVIDERS = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system", "ai.model.provider")
_COST_PARTS = ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost")
_COSTS = ("operation.cost", "llm.cost.total", "gen_ai.usage.cost", "gen_ai.cost.total_cost")


def span_usage(attributes: dict[str, Any]) -> Usage | None:
    """A span's token counts. A count that is not a count is unknown: one odd span must not cost a file of traces."""
    if isinstance(read := attributes.get(READ_USAGE), Usage):
        return read
    try:
        counts = {field: first(attributes, names, None) for field, names in _COUNTS.items()}
        counts |= {field: attributes[name] for name, field in _OTHER_UNITS.items() if name in attributes}
        usage = read_usage(counts)
        return usage or _langfuse_usage(embedded_json(attributes.get("langfuse.observation.usage_details")))
    except InputError:
        return None


def _langfuse_usage(details: Any) -> Usage | None:
    """Read Langfuse's usage details.

    Langfuse's kinds of token are meant to add up to the total, but some SDKs send `input` with its parts inside.
    """
    if not isinstance(details, dict):
        return None
    counts = {name: count for name, count in details.items() if type(count) is int}
    if "input" not in counts:
        return read_usage(details)
    total = counts.pop("total", None)
    if not any(counts.values()):
        return None
    cache = {name: count for name, count in counts.items() if "cache" in name}
    written = {name: count for name, count in cache.items() if "creation" in name or "write" in name}
    read = [count for name, count in cache.items() if name not in written]
    sent, received = counts["input"], counts.get("output")
    if total != sent + (received or 0):
        sent = sum(count for name, count in counts.items() if "input" in name or name in cache)
        received = sum(count for name, count in counts.items() if "output" in name)
    return read_usage(
        {
            "input_tokens": sent,
            "output_tokens": received,
            "cached_tokens": sum(read) if read else None,
            "cache_write_tokens": sum(written.values()) if written else None,
        }
    )


def span_provider(attributes: dict[str, Any]) -> str | None:
    """Who served a call. The server's address comes first, since the named provider is often only the SDK's maker."""
    if isinstance(host := attributes.get("server.address"), str):
        port = attributes.get("server.port")
        if provider := provider_at(f"https://{host}/" if port in (None, 443) else f"http://{host}:{port}/"):
            return provider
    named = first(attributes, _PROVIDERS, None)
    return named if isinstance(named, str) and named else None


def span_cost(attributes: dict[str, Any]) -> float | None:
    details = embedded_json(attributes.get("langfuse.observation.cost_details"))
    cost = details.get("total") if isinstance(details, dict) else None
    cost = first(attributes, _COSTS, None) if cost is None else cost
    try:
        if cost is None and all(name in attributes for name in _COST_PARTS):
            # any-agent writes 0 for a model whose price it does not know.
            return sum(convert(attributes[name], Amount) for name in _COST_PARTS) or None
        return None if cost is None else convert(cost, Amount)
    except InputError:
        return None

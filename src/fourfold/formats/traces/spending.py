"""The tokens and the cost of a model call's span."""

from typing import Any

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.parts import first
from fourfold.formats.usage import read_usage
from fourfold.model.errors import InputError
from fourfold.model.events import Amount, Usage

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
_COSTS = ("operation.cost", "llm.cost.total", "gen_ai.usage.cost", "gen_ai.cost.total_cost")


def span_usage(attributes: dict[str, Any]) -> Usage | None:
    """A span's token counts. A count that is not a count is unknown: one odd span must not cost a file of traces."""
    try:
        usage = read_usage({field: first(attributes, names, None) for field, names in _COUNTS.items()})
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


def span_cost(attributes: dict[str, Any]) -> float | None:
    details = embedded_json(attributes.get("langfuse.observation.cost_details"))
    cost = details.get("total") if isinstance(details, dict) else None
    cost = first(attributes, _COSTS, None) if cost is None else cost
    try:
        return None if cost is None else convert(cost, Amount)
    except InputError:
        return None

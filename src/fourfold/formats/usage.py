"""What a model call is billed for, and what it is said to cost, as the providers and frameworks spell them."""

from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct, structs

from fourfold.formats.fields import FieldError, convert
from fourfold.model.events import Amount, Count, SideRequest, Usage
from fourfold.model.language import tr
from fourfold.model.patterns import quote

_SPELLINGS = {
    "input_tokens": "prompt_tokens input_tokens inputTokens promptTokens request_tokens "
    "prompt_token_count promptTokenCount",
    "output_tokens": "completion_tokens output_tokens outputTokens completionTokens response_tokens "
    "candidates_token_count candidatesTokenCount",
    "cached_tokens": "cache_read_input_tokens input_tokens_cache_read cached_tokens cache_read_tokens cache_read "
    "cacheReadInputTokens cachedInputTokens cached_content_token_count cachedContentTokenCount "
    "prompt_cache_hit_tokens",
    "cache_write_tokens": "cache_creation_input_tokens input_tokens_cache_write cache_write_tokens cache_creation "
    "cacheWriteInputTokens",
    "total_tokens": "total_tokens totalTokens",
    "thought_tokens": "thoughts_token_count thoughtsTokenCount",
    "tool_use_tokens": "tool_use_prompt_token_count toolUsePromptTokenCount",
}
_FIELDS = [(spelling, field) for field, spellings in _SPELLINGS.items() for spelling in reversed(spellings.split())]
_PLACES = {
    "cache_write_1h_tokens": "cache_write_1h_tokens cache_creation.ephemeral_1h_input_tokens "
    "input_token_details.ephemeral_1h_input_tokens cache_creation_token_details.ephemeral_1h_input_tokens "
    "cacheDetails.1h",
    "input_audio_tokens": "input_audio_tokens prompt_tokens_details.audio_tokens input_token_details.audio_tokens "
    "input_token_details.audio promptTokensDetails.AUDIO prompt_tokens_details.AUDIO",
    "cached_audio_tokens": "cached_audio_tokens cache_audio_read_tokens cached_tokens_details.audio_tokens "
    "cacheTokensDetails.AUDIO cache_tokens_details.AUDIO",
    "output_audio_tokens": "output_audio_tokens completion_tokens_details.audio_tokens output_token_details.audio "
    "output_token_details.audio_tokens candidatesTokensDetails.AUDIO candidates_tokens_details.AUDIO",
    "output_image_tokens": "output_image_tokens completion_tokens_details.image_tokens "
    "candidatesTokensDetails.IMAGE candidates_tokens_details.IMAGE",
    "web_searches": "web_searches server_tool_use.web_search_requests",
    "file_searches": "file_searches",
    "other_tool_uses": "other_tool_uses",
    "side_requests": "side_requests",
}
"""Where the units with rates of their own are. After a dot comes a field, or the kind of an entry in a list."""
_UNITS = [(field, *place.partition(".")[::2]) for field, places in _PLACES.items() for place in places.split()]
_TIERS = ("speed", "service_tier", "serviceTier", "trafficType", "traffic_type")
_STANDARD_TIERS = ("", "default", "standard", "auto", "on_demand", "unspecified", "traffic_type_unspecified")
_BILLED_ITEMS = {
    "web_search_call": "web_searches",
    "file_search_call": "file_searches",
    "image_generation_call": "other_tool_uses",
    "code_interpreter_call": "other_tool_uses",
}
"""The items in a reply of OpenAI's Responses that are billed beside the tokens."""
_COST: Any = Amount | None
_NOTHING = Usage()
_NO_COUNT = (dict, type(None))
_EARLIEST_S, _LATEST_S = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2020, 2200))
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_BESIDE_INPUT = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "input_tokens_cache_read",
    "input_tokens_cache_write",
)
"""Anthropic's API and Inspect leave these out of `input_tokens`. Under `prompt_tokens` they are inside."""


class _Counts(Struct, gc=False):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    total_tokens: Count | None = None
    thought_tokens: Count = 0
    """Gemini bills these as output, and leaves them out of its output count."""
    tool_use_tokens: Count = 0
    """What Gemini's own tools gave the model. It bills these as input, and leaves them out of its input count."""


class _Layout(NamedTuple):
    """Those of the known names that a usage object has."""

    counts: list[tuple[str, str]]
    units: list[tuple[str, str, str]]
    has_tier: bool


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...]) -> _Layout:
    """What to read in a usage object with these names. A log's objects are alike, so this is worked out once."""
    return _Layout(
        counts=[(name, field) for name, field in _FIELDS if name in names],
        units=[(field, name, inner) for field, name, inner in _UNITS if name in names],
        has_tier=any(name in names for name in (*_TIERS, "inference_geo")),
    )


def read_usage(raw: Any) -> Usage | None:
    """Read token counts, other billed units and the service tier, under any provider's names.

    Cached tokens end up inside the input count, also where the provider counts them beside it.
    """
    if raw is None:
        return None
    if not isinstance(raw, dict):
        raise FieldError(
            tr("expected an object with input_tokens and output_tokens, but found {raw}.", raw=quote(raw)), ("usage",)
        )
    for name in _DETAILS:
        if isinstance(raw.get(name), dict):
            raw = raw[name] | raw
    layout = _layout(tuple(raw))
    # Anthropic's `cache_creation` is a breakdown by lifetime, where LangChain's is the count.
    given = {field: raw[name] for name, field in layout.counts if not isinstance(raw[name], _NO_COUNT)}
    counts = convert(given, _Counts, ("usage",))
    sent, received = counts.input_tokens, counts.output_tokens
    cache = (counts.cached_tokens or 0) + (counts.cache_write_tokens or 0)
    if sent is not None and cache:
        by_name = "prompt_tokens" not in raw and any(raw.get(name) for name in _BESIDE_INPUT)
        # Bedrock's names are also used by frameworks that count the other way, so the sums have to tell.
        if by_name or cache > sent or counts.total_tokens == sent + cache + (received or 0):
            sent += cache
    if counts.tool_use_tokens:
        sent = (sent or 0) + counts.tool_use_tokens
    if received is None and sent and raw.get("totalTokenCount", raw.get("total_token_count")) == sent:
        received = 0  # Gemini leaves out a count that is 0.
    if counts.thought_tokens:
        received = (received or 0) + counts.thought_tokens
    elif sent and received is not None and (counts.total_tokens or 0) > sent + received:
        received = (counts.total_tokens or 0) - sent  # Reasoning that some providers bill but leave out of the output.
    usage = Usage(sent, received, counts.cached_tokens, counts.cache_write_tokens)
    if units := {field: count for field, name, inner in layout.units if (count := _part(raw[name], inner))}:
        usage = _with_units(usage, units, raw)
    if "iterations" in raw:
        for side in _side_requests(raw["iterations"]):
            usage += structs.replace(side.usage, side_requests=(side,))
    if usage == _NOTHING:
        return None
    return structs.replace(usage, service_tier=_tier(raw)) if layout.has_tier else usage


def _with_units(usage: Usage, units: dict[str, Any], raw: dict[str, Any]) -> Usage:
    """The usage with the counts of those units that have rates of their own."""
    checked = convert(units, Usage, ("usage",))
    usage = structs.replace(usage, **{field: getattr(checked, field) for field in units})
    if usage.cache_write_1h_tokens and not usage.cache_write_tokens:  # LangChain gives only the count by lifetime.
        brief = convert(raw.get("ephemeral_5m_input_tokens") or 0, Count, ("usage",))
        usage = structs.replace(usage, cache_write_tokens=usage.cache_write_1h_tokens + brief)
    return usage


def _part(value: Any, name: str) -> Any:
    """The count of this name in a breakdown. Gemini lists its breakdowns by modality, and Bedrock by lifetime."""
    if not name:
        return value
    if isinstance(value, dict):
        return value.get(name)
    for entry in _objects_in(value):
        if name in (entry.get("modality"), entry.get("ttl")):
            return entry.get("tokenCount") or entry.get("token_count") or entry.get("inputTokens")
    return None


def _tier(raw: dict[str, Any]) -> str | None:
    """The service tier, unless it is the standard one. Anthropic's fast mode and US-only inference count as tiers."""
    tiers = []
    for name in _TIERS:
        if isinstance(value := raw.get(name), str) and value.lower() not in _STANDARD_TIERS:
            tiers.append(value.lower().removeprefix("on_demand_"))
    if raw.get("inference_geo") == "us":
        tiers.append("us_only")
    return "+".join(dict.fromkeys(tiers)) or None


def _side_requests(iterations: Any) -> list[SideRequest]:
    """Those of Anthropic's iterations that its top-level counts leave out.

    They are compactions, an advisor's answers, and the attempts of a model that declined before a fallback answered.
    """
    entries = _objects_in(iterations)
    fallbacks = [entry.get("model") for entry in entries if entry.get("type") == "fallback_message"]
    requests = []
    for entry in entries:
        model = entry["model"] if isinstance(entry.get("model"), str) else None
        declined = model and fallbacks and model not in fallbacks
        if (declined or entry.get("type") in ("compaction", "advisor_message")) and (usage := read_usage(entry)):
            requests.append(SideRequest(usage, model))
    return requests


def _objects_in(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def usage_in_reply(body: dict[str, Any]) -> Any:
    """The usage in a model API's response, for `read_usage`, with what the API bills but reports outside it."""
    usage = body.get("usage") or body.get("usageMetadata") or body.get("usage_metadata")
    if not isinstance(usage, dict):
        return usage
    outside: dict[str, Any] = Counter()
    for item in _objects_in(body.get("output")):
        # Opening a page or looking through one is an item of the same type as a search, and is not billed.
        is_free = _part(item.get("action"), "type") in ("open_page", "find_in_page", "find")
        if (unit := _BILLED_ITEMS.get(str(item.get("type")))) and not is_free:
            outside[unit] += 1
    for candidate in _objects_in(body.get("candidates")):
        grounding = candidate.get("groundingMetadata") or candidate.get("grounding_metadata")
        queries = _part(grounding, "webSearchQueries") or _part(grounding, "web_search_queries")
        if isinstance(queries, list):
            # Gemini 3 bills each query, and earlier models each prompt that led to any.
            by_prompt = str(body.get("modelVersion") or body.get("model_version")).startswith(("gemini-1", "gemini-2"))
            outside["web_searches"] += 1 if by_prompt else len(queries)
    if tier := body.get("service_tier") or _part(body.get("serviceTier"), "type"):
        outside["service_tier"] = tier
    return {**outside, **usage} if outside else usage


def has_usage(body: Any) -> bool:
    """Whether a model API's response reports what it used. One that holds an error may do so too."""
    usage = usage_in_reply(body) if isinstance(body, dict) else None
    return isinstance(usage, dict) and bool(usage)


def call_time(value: Any) -> float | None:
    """When a log says that a call was made, in seconds since 1970. None for a placeholder such as 0."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return int(value) if isinstance(value, int | float) and _EARLIEST_S < value < _LATEST_S else None


def reported_cost(raw: Any) -> float | None:
    """The cost in US dollars that a provider put in its usage, as OpenRouter, Perplexity and xAI do."""
    if not isinstance(raw, dict):
        return None
    cost = raw.get("cost")
    if cost is None:
        ticks = raw.get("cost_in_usd_ticks")
        return None if ticks is None else float(convert(ticks, Amount, ("usage", "cost_in_usd_ticks"))) / 1e10
    amount: float | None = convert(cost.get("total_cost") if isinstance(cost, dict) else cost, _COST, ("usage", "cost"))
    if amount is None or not raw.get("is_byok"):
        return amount
    # With the user's own key, OpenRouter's cost is only its fee, and the model's provider bills the rest.
    upstream = convert(_part(raw.get("cost_details"), "upstream_inference_cost"), _COST, ("usage", "cost_details"))
    return None if upstream is None else amount + upstream

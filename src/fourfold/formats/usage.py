"""Token counts, as the providers and frameworks spell them."""

from typing import Any

from msgspec import Struct

from fourfold.formats.fields import FieldError, convert
from fourfold.model.events import Count, Usage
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
}
_FIELDS = [(spelling, field) for field, spellings in _SPELLINGS.items() for spelling in reversed(spellings.split())]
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


def read_usage(raw: Any) -> Usage | None:
    """Read token counts under any provider's names.

    Cached tokens end up inside the input count, also where the provider counts them beside it.
    """
    if raw is None:
        return None
    if not isinstance(raw, dict):
        raise FieldError(f"expected an object with input_tokens and output_tokens, but found {quote(raw)}.", ("usage",))
    for name in _DETAILS:
        if isinstance(raw.get(name), dict):
            raw = raw[name] | raw
    # Anthropic's `cache_creation` is a breakdown by lifetime, where LangChain's is the count.
    given = {field: raw[name] for name, field in _FIELDS if name in raw and not isinstance(raw[name], dict | None)}
    counts = convert(given, _Counts, ("usage",))
    sent, received = counts.input_tokens, counts.output_tokens
    cache = (counts.cached_tokens or 0) + (counts.cache_write_tokens or 0)
    if sent is not None and cache:
        by_name = "prompt_tokens" not in raw and any(raw.get(name) for name in _BESIDE_INPUT)
        # Bedrock's names are also used by frameworks that count the other way, so the sums have to tell.
        if by_name or cache > sent or counts.total_tokens == sent + cache + (received or 0):
            sent += cache
    if counts.thought_tokens:
        received = (received or 0) + counts.thought_tokens
    elif sent and received is not None and (counts.total_tokens or 0) > sent + received:
        received = (counts.total_tokens or 0) - sent  # Reasoning that some providers bill but leave out of the output.
    usage = Usage(sent, received, counts.cached_tokens, counts.cache_write_tokens)
    return None if usage == Usage() else usage

"""Telling a model provider's failure from the agent's own, whichever SDK the agent uses."""

from fourfold.llm.client import ProviderError

_MODEL_SDKS = frozenset(
    ("openai", "anthropic", "litellm", "pydantic_ai", "google", "groq", "mistralai", "cohere", "ollama", "together")
)
AGENTS_OWN_MISTAKE = (400, 413, 422)
"""The provider understood the request and found fault with it: too long a context, say."""


def is_outage(error: BaseException | None) -> bool:
    """Whether an exception is a model provider's failure, or was raised from one. In a group, all must be."""
    for _ in range(20):
        if error is None:
            break
        if isinstance(error, BaseExceptionGroup):
            return all(is_outage(inner) for inner in error.exceptions)
        if isinstance(error, ProviderError):
            return error.status not in AGENTS_OWN_MISTAKE
        if type(error).__module__.partition(".")[0] in _MODEL_SDKS:
            status = getattr(error, "status_code", None) or getattr(error, "code", None)
            if isinstance(status, int) and status >= 400:
                return status not in AGENTS_OWN_MISTAKE
            if any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__):
                return True
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return False

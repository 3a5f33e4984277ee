"""Telling a model provider's failure from the agent's own, from a response or from an SDK's exception."""

import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from fourfold.model.text import shorten

FaultSource = Literal["provider", "request", "length"]
"""Whose doing a failure is: that of the provider or the account, of a faulty request, or of one that is too long."""

REJECTED = (400, 413, 422)
"""The statuses by which a provider finds fault with a request. Some also use them for a fault of the account."""
_FAILED_ENDINGS = ("error", "insufficient_system_resource")
"""How OpenRouter and DeepSeek end a reply that they could not finish."""
_MODEL_SDKS = frozenset(
    ("openai", "anthropic", "litellm", "pydantic_ai", "google", "groq", "mistralai", "cohere", "ollama", "together")
)
_ACCOUNT = re.compile(
    r"credit balance|insufficient[ _](?:credit|balance|fund|quota)|billing[ _](?:hard[ _]limit|not[ _]active|details)"
    r"|api[ _]key[ _](?:not valid|not found|invalid|expired)|(?:invalid|incorrect|valid)[ _]api[ _]key"
    r"|api usage limits|budget has been exceeded|budget_exceeded|rate_limit_exceeded"
    r"|organization (?:has been disabled|must be verified)|location is not supported|FAILED_PRECONDITION",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context[ _]length[ _]exceeded|maximum (?:context|prompt) length|(?:prompt|input) is too long|request_too_large"
    r"|exceeds? (?:the )?(?:available )?context[ _](?:window|size|limit)|exceeds the maximum number of tokens",
    re.IGNORECASE,
)


class ProviderError(Exception):
    """The endpoint gave no usable reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ModelFailure(Struct, frozen=True):
    """Why a request to a model got no usable reply."""

    blame: FaultSource
    message: str


def failure_in(status: int, body: Any) -> ModelFailure | None:
    """The failure that a response of any model API shows, if it shows one.

    `body` is the parsed JSON, what a stream adds up to, or the bytes where they are no JSON.
    """
    if isinstance(body, list) and body:  # Gemini wraps some of its errors in a list.
        body = body[-1]
    if not isinstance(body, dict):
        is_page = isinstance(body, bytes) and body.lstrip().startswith(b"<")
        if status == 200 or (is_page and status != 413):
            what = "a web page" if is_page else "something that is no model's reply"
            return ModelFailure("provider", f"the model provider answered with status {status} and {what}")
        body = {}
    error = _error_in(body)
    if status < 400 and not error:
        return None
    error = error or body
    # The rest of an error is left out, because some servers repeat the request there.
    details = error if isinstance(error, dict) else {"message": error}
    wording = " ".join(str(details.get(name)) for name in ("message", "code", "type", "status"))
    what = f"answered with status {status}" if status >= 400 else "sent an error in its reply"
    reason = f": {shorten(str(details['message']), 300)}" if details.get("message") else ""
    return ModelFailure(_blame(status, wording), f"the model provider {what}{reason}")


def _error_in(body: dict[str, Any]) -> Any:
    """The error in a body, or in its first choice, where OpenRouter puts one that came after the reply had begun."""
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    has_failed = body.get("status") == "failed" or choice.get("finish_reason") in _FAILED_ENDINGS
    return body.get("error") or choice.get("error") or ("the model did not finish" if has_failed else None)


def _blame(status: int | None, wording: str) -> FaultSource:
    if status == 429 or _ACCOUNT.search(wording):
        return "provider"
    if status == 413 or _TOO_LONG.search(wording):
        return "length"
    return "request" if status in REJECTED else "provider"


def parsed_body(body: bytes) -> Any:
    """A response's body as `failure_in` takes it."""
    try:
        return msgspec.json.decode(body)
    except (ValueError, RecursionError):
        return body


def is_outage(error: BaseException | None) -> bool:
    """Whether an exception is a model provider's failure, or was raised from one. In a group, all must be."""
    for _ in range(20):
        if error is None:
            break
        if isinstance(error, BaseExceptionGroup):
            return all(is_outage(inner) for inner in error.exceptions)
        if isinstance(error, ProviderError):
            return _blame(error.status, str(error)) == "provider"
        if type(error).__module__.partition(".")[0] in _MODEL_SDKS:
            status = getattr(error, "status_code", None) or getattr(error, "code", None)
            if isinstance(status, int) and status >= 400:
                return _blame(status, str(error)) == "provider"
            if any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__):
                return True
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return False

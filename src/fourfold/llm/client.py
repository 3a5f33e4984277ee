"""Chat completions, for the no-code agent, the simulated user and the judge."""

import os
import time
import weakref
from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from fourfold.model.errors import InputError
from fourfold.model.events import Usage
from fourfold.model.text import shorten

if TYPE_CHECKING:
    import httpx2

_OPENAI_URL = "https://api.openai.com/v1"
_HEADER_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}

own_request = ContextVar("fourfold_own_request", default=False)
"""True while this client sends, so that its requests are not taken for an agent's."""


class Endpoint(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    model: str
    base_url: str | None = None
    """Default: OPENAI_BASE_URL, else OpenAI."""
    api_key_env: str | None = None
    """The variable that holds the key. OPENAI_API_KEY is sent unasked only where `base_url` is not set."""
    parameters: dict[str, Any] = {}
    """Added to every request, such as temperature."""
    retries: Annotated[int, Meta(ge=0)] = 3
    timeout_s: Annotated[float, Meta(gt=0)] = 120


class ProviderError(Exception):
    """The endpoint gave no usable reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Function(Struct):
    name: str
    arguments: Any = ""


class RequestedCall(Struct):
    function: _Function
    id: str | None = None


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[RequestedCall] | None = None


class _Choice(Struct):
    message: dict[str, Any]
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class ModelReply(Struct, frozen=True):
    """One message from a model, with what it used."""

    text: str
    calls: list[RequestedCall]
    refusal: str | None
    cut_off: bool
    """The model ran into its output limit."""
    usage: Usage | None
    duration_s: float
    message: dict[str, Any]
    """As the endpoint wrote it. Some need their own extra fields back in the next request."""
    body: bytes


class Client:
    """Sends chat completion requests to one endpoint. It is safe to share between threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        import httpx2

        self.endpoint = endpoint
        base_url = endpoint.base_url or os.environ.get("OPENAI_BASE_URL") or None
        if base_url and not base_url.startswith(("http://", "https://")):
            raise InputError(f'the base_url "{base_url}" should start with https:// or http://.')
        variable = endpoint.api_key_env or (None if endpoint.base_url else "OPENAI_API_KEY")
        self.key = os.environ.get(variable, "").strip() if variable else ""
        if not self.key and (endpoint.api_key_env or base_url is None):
            raise InputError(f"the model {endpoint.model} needs a key. Set the environment variable {variable}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"the key in {variable} has a line break or a character that is not ASCII. Set it again.")
        self._http = httpx2.Client(
            base_url=base_url or _OPENAI_URL,
            timeout=endpoint.timeout_s,
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
            follow_redirects=True,
            headers={"Accept": "application/json", "Content-Type": "application/json"},
        )
        self._http.headers["Authorization"] = f"Bearer {self.key or 'none'}"
        self._http.headers.update(_headers_from_environment())
        weakref.finalize(self, self._http.close)

    def request(self, messages: list[dict[str, Any]], **fields: Any) -> dict[str, Any]:
        """The body that `complete` sends for these messages."""
        return {**self.endpoint.parameters, **fields, "model": self.endpoint.model, "messages": messages}

    def complete(self, messages: list[dict[str, Any]], **fields: Any) -> ModelReply:
        """Ask the model for its next message. Raises ProviderError if there is no usable reply.

        Rate limits, server errors, broken connections and broken replies are tried again.
        """
        import httpx2

        from fourfold.llm.retries import backoff_s, retry_delay_s

        body = msgspec.json.encode(self.request(messages, **fields))
        for retries_made in count():
            started = time.monotonic()
            delay_s: float | None
            try:
                response = self._post(body)
                return _reply_in(response, time.monotonic() - started)
            except httpx2.RequestError as error:
                problem = "Request timed out." if isinstance(error, httpx2.TimeoutException) else "Connection error."
                failure, delay_s = ProviderError(shorten(f"{problem} {error}", 500)), backoff_s(retries_made)
            except ProviderError as error:
                failure, delay_s = error, retry_delay_s(response.status_code, response.headers, retries_made)
            if delay_s is None or retries_made == self.endpoint.retries:
                break
            time.sleep(delay_s)
        raise failure

    def _post(self, body: bytes) -> "httpx2.Response":
        token = own_request.set(True)
        try:
            return self._http.post("/chat/completions", content=body)
        finally:
            own_request.reset(token)


def _headers_from_environment() -> dict[str, str]:
    """The headers that OpenAI's SDK takes from variables. OPENAI_CUSTOM_HEADERS has one `Name: value` on each line."""
    headers = {name: value for name, variable in _HEADER_VARIABLES.items() if (value := os.environ.get(variable))}
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip()] = value.strip()
    return headers


class _ErrorDetail(Struct):
    message: str = ""


class _ErrorBody(Struct):
    error: _ErrorDetail | str = ""
    message: str = ""


def _reply_in(response: "httpx2.Response", duration_s: float) -> ModelReply:
    """The reply that a response holds. Raises ProviderError if it holds none."""
    if not response.is_success:
        reason = f"Error code: {response.status_code} - {_error_message(response.content)}".removesuffix(" - ")
        raise ProviderError(shorten(reason, 500), response.status_code)
    try:
        return read_reply(response.content, duration_s)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ProviderError(f"the reply is not a chat completion ({error}): {shorten(response.text, 200)}") from error


def _error_message(body: bytes) -> str:
    """The message in an error response. The rest is left out, because some servers repeat the request there."""
    try:
        parsed = msgspec.json.decode(body, type=_ErrorBody)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return ""
    return (parsed.error if isinstance(parsed.error, str) else parsed.error.message) or parsed.message


def read_reply(body: bytes, duration_s: float) -> ModelReply:
    """Parse the body of a chat completion. Raises msgspec.DecodeError if it is not one."""
    completion = msgspec.json.decode(body, type=_Completion)
    choice, counts = completion.choices[0], completion.usage
    message = msgspec.convert(choice.message, _Message)
    cached = counts.prompt_tokens_details.cached_tokens if counts and counts.prompt_tokens_details else None
    usage = Usage(counts.prompt_tokens, counts.completion_tokens, cached) if counts else None
    return ModelReply(
        text=message.content or "",
        calls=message.tool_calls or [],
        refusal=message.refusal,
        cut_off=choice.finish_reason == "length",
        usage=usage,
        duration_s=duration_s,
        message=choice.message,
        body=body,
    )

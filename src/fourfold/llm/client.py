"""Sending model requests, for the no-code agent, the simulated user and the judge."""

import re
import time
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING

import msgspec

from fourfold.llm.endpoint import Endpoint
from fourfold.llm.outages import FaultSource, ProviderError, failure_in, parsed_body
from fourfold.llm.replies import ModelReply, UnreadableReply, billed_failure, read_reply
from fourfold.llm.wire import Json
from fourfold.model.text import shorten

if TYPE_CHECKING:
    import httpx2

own_request = ContextVar("fourfold_own_request", default=False)
"""True while this client sends, so that its requests are not taken for an agent's."""

_FILTERED_PROMPT = re.compile(rb"content_filter|content_policy|content management policy|invalid_prompt")
"""How OpenAI and Azure refuse a request for what it says."""


class RequestFailed(ProviderError):
    """A request of Fourfold's own got no usable reply."""

    def __init__(
        self, message: str, status: int | None = None, blame: FaultSource = "provider", wrong_settings: bool = False
    ) -> None:
        super().__init__(message, status)
        self.blame = blame
        self.wrong_settings = wrong_settings
        """Every request would fail alike: the model is unknown, say, or does not take one of the parameters."""

    @property
    def as_sentence(self) -> str:
        """The message with one full stop, which the provider's own words may or may not have."""
        return f"{str(self).rstrip('.')}."


class Client:
    """Sends requests to one endpoint. It is safe to share between threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        import httpx2

        self.endpoint = endpoint
        self._url = endpoint.url()
        self._has_been_answered = False
        self._http = httpx2.Client(
            timeout=endpoint.timeout_s,
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
            # On a redirect to another host, httpx drops Authorization but would pass on x-api-key.
            follow_redirects=endpoint.api != "messages",
            headers={"accept": "application/json", "content-type": "application/json"} | endpoint.headers(),
        )
        weakref.finalize(self, self._http.close)

    def complete(self, request: Json, charge: Callable[[ModelReply], object] | None = None) -> ModelReply:
        """Ask the model for its next turn. Raises RequestFailed if there is no usable reply.

        Rate limits, server errors, broken connections and broken replies are tried again. `charge` is given each
        attempt that failed and was billed all the same.
        """
        import httpx2

        from fourfold.llm.retries import backoff_s, retry_delay_s

        body = msgspec.json.encode(request)
        for retries_made in count():
            started = time.monotonic()
            delay_s: float | None
            try:
                response = self._post(body)
                return self._reply_in(response, time.monotonic() - started)
            except httpx2.RequestError as error:
                problem = "Request timed out." if isinstance(error, httpx2.TimeoutException) else "Connection error."
                failure, delay_s = RequestFailed(shorten(f"{problem} {error}", 500)), backoff_s(retries_made)
            except RequestFailed as error:
                failure, delay_s = error, retry_delay_s(response.status_code, response.headers, retries_made)
                billed = billed_failure(parsed_body(response.content), time.monotonic() - started)
                if charge and billed and response.status_code == 200:
                    charge(billed)
            if delay_s is None or failure.blame == "length" or retries_made == self.endpoint.retries:
                break
            time.sleep(delay_s)
        raise failure

    def _post(self, body: bytes) -> "httpx2.Response":
        token = own_request.set(True)
        try:
            return self._http.post(self._url, content=body)
        finally:
            own_request.reset(token)

    def _reply_in(self, response: "httpx2.Response", duration_s: float) -> ModelReply:
        """The reply that a response holds. Raises RequestFailed if it holds none."""
        status, body = response.status_code, parsed_body(response.content)
        if response.is_redirect:
            raise RequestFailed(f"the model provider answered with status {status}, a redirect", status)
        if failure := failure_in(status, body):
            is_refused = status == 404 or (failure.blame == "request" and not _FILTERED_PROMPT.search(response.content))
            # Settings that have once been answered are right, so a later refusal is about that one request.
            raise RequestFailed(failure.message, status, failure.blame, is_refused and not self._has_been_answered)
        try:
            reply = read_reply(self.endpoint.api, body, duration_s)
        except UnreadableReply as error:
            raise RequestFailed(f"the reply cannot be used ({error}): {shorten(response.text, 200)}") from error
        self._has_been_answered = True
        return reply

"""An agent that is a service: it is posted what the user said, and replies with the answer."""

import uuid
from collections.abc import Callable, Mapping
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
import msgspec

from fourfold.harness.agents.external import ExternalAdapter, NoAnswer, answer_in, environment
from fourfold.harness.config import Agent, LiveTool
from fourfold.harness.session import Session
from fourfold.llm.client import own_request
from fourfold.llm.outages import ProviderError
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import shorten

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NOT_THE_AGENTS_DOING = (401, 403, 404, 405, 429, 502, 503, 504)
"""The request never reached the agent, so its trial says nothing about it."""


def url_agent(url: str, tools: Mapping[str, LiveTool], variables: Mapping[str, str]) -> Agent:
    """The agent that is served at a URL. `variables` say which version of it is wanted."""
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL as error:
        raise InputError(tr("the agent's URL is not valid: {error}", error=error)) from None
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(tr('the agent\'s URL "{url}" should start with https:// or http://.', url=url))
    name = str(address.copy_with(userinfo=b"", query=None))
    tls = cache(httpx2.create_ssl_context)
    return Agent(lambda session: UrlAdapter(session, address, tls, variables), name, tools, in_process=False)


class UrlAdapter(ExternalAdapter):
    """Posts each turn of a trial to the service, under one session id."""

    def __init__(
        self, session: Session, address: httpx2.URL, tls: Callable[[], SSLContext], variables: Mapping[str, str]
    ) -> None:
        super().__init__(session)
        self._address, self._tls, self._variables = address, tls, variables
        self._session_id = str(uuid.uuid4())

    async def ask(self, request: str) -> Any:
        name, is_local = self.session.config.agent.name, self._address.host in _LOOPBACK
        body: dict[str, Any] = {"request": request, "messages": self.session.history(), "session_id": self._session_id}
        if self._variables:
            body["variables"] = dict(self._variables)
        if is_local:
            body["environment"] = {**self._variables, **environment(self.session)}
        sending = own_request.set(True)
        try:
            async with httpx2.AsyncClient(verify=self._tls(), timeout=None, trust_env=not is_local) as client:
                response = await client.post(self._address, json=body)
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            raise ProviderError(f"{name} could not be reached: {error}") from None
        except httpx2.HTTPError as error:
            raise NoAnswer(f"{name} broke off its reply: {error}") from None
        finally:
            own_request.reset(sending)
        if response.is_success:
            return _answer(response)
        problem = f"{name} answered with status {response.status_code}: {shorten(response.text, 300)}"
        never_arrived = response.is_redirect or response.status_code in _NOT_THE_AGENTS_DOING
        raise ProviderError(problem) if never_arrived else NoAnswer(problem)


def _answer(response: httpx2.Response) -> Any:
    answer = answer_in(response.text)
    if isinstance(answer, str) and "json" in response.headers.get("content-type", ""):
        try:
            value = msgspec.json.decode(answer)
        except (ValueError, RecursionError):
            return answer
        if isinstance(value, str) or (isinstance(value, dict) and "answer" in value):
            return value if isinstance(value, str) else value["answer"]
    return answer

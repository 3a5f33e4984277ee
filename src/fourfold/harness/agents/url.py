"""An agent that is a service: it is posted what the user said, and replies with the answer."""

import uuid
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx2
import msgspec

from fourfold.harness.agents.external import Failed, answer_in, environment, outside_agent
from fourfold.harness.config import Agent
from fourfold.harness.current import RunningTrial
from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import LiveTool
from fourfold.llm.client import ProviderError, own_request
from fourfold.model.errors import InputError
from fourfold.model.text import shorten

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NOT_THE_AGENTS_DOING = (401, 403, 404, 405, 429, 502, 503, 504)
"""The request never reached the agent, so its trial says nothing about it."""


def url_agent(url: str, tools: Mapping[str, LiveTool]) -> Agent:
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL as error:
        raise InputError(f"the agent's URL is not valid: {error}") from None
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(f'the agent\'s URL "{url}" should start with https:// or http://.')
    is_local, tls = address.host in _LOOPBACK, cache(httpx2.create_ssl_context)
    name = str(address.copy_with(userinfo=b"", query=None))

    async def ask(session: Session, request: str) -> Any:
        body = {
            "request": request,
            "messages": RunningTrial(session).history,
            "session_id": session.memory.setdefault(url_agent, str(uuid.uuid4())),
        }
        if is_local:
            body["environment"] = environment(session)
        sending = own_request.set(True)
        try:
            async with httpx2.AsyncClient(verify=tls(), timeout=None, trust_env=not is_local) as client:
                response = await client.post(address, json=body)
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            raise ProviderError(f"{name} could not be reached: {error}") from None
        except httpx2.HTTPError as error:
            raise Failed(f"{name} broke off its reply: {error}") from None
        finally:
            own_request.reset(sending)
        if response.is_success:
            return _answer(response)
        problem = f"{name} answered with status {response.status_code}: {shorten(response.text, 300)}"
        never_arrived = response.is_redirect or response.status_code in _NOT_THE_AGENTS_DOING
        raise ProviderError(problem) if never_arrived else Failed(problem)

    return outside_agent(ask, name, tools)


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

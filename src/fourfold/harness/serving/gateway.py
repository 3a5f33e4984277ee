"""Passes an agent's requests on to the provider that it would have used, and records those that are model calls."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx2
import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from fourfold.harness.recording.in_process import answer_of
from fourfold.harness.recording.relay import Relay, RelayResponse, model_request
from fourfold.harness.session import Session, TrialOver
from fourfold.llm.wire import route_at

_OF_ONE_HOP = frozenset(
    b"host connection keep-alive content-length transfer-encoding te upgrade expect accept-encoding "
    b"proxy-authorization proxy-connection".split()
)
_CONNECT_S = 30


def refusal(status: int, message: str, retry: bool = False) -> Response:
    """An error response of Fourfold's own, in the form that the SDKs show."""
    body = msgspec.json.encode({"type": "error", "error": {"type": "fourfold", "message": f"Fourfold: {message}"}})
    return Response(body, status, {} if retry else {"x-should-retry": "false"}, "application/json")


class Gateway:
    """Forwards the requests of all of a run's trials, and keeps the connections to the providers."""

    def __init__(self) -> None:
        self._clients: list[httpx2.AsyncClient] = []
        self._idle: dict[str, list[httpx2.AsyncClient]] = {}
        """A client for each request in progress: one pool for all would look through every connection at each step."""
        self._tls: Any = None

    async def close(self) -> None:
        for client in self._clients:
            await client.aclose()

    def _client(self, base_url: str) -> httpx2.AsyncClient:
        if idle := self._idle.setdefault(base_url, []):
            return idle.pop()
        self._tls = self._tls or httpx2.create_ssl_context()
        self._clients.append(httpx2.AsyncClient(verify=self._tls))
        return self._clients[-1]

    async def forward(self, session: Session, base_url: str, path: str, request: Request) -> Response:
        """Send a request on to `path` under `base_url`, through a relay if it is a model call."""
        if ".." in unquote(path).split("/"):
            return refusal(400, "a path may not lead out of the base URL")
        base = urlsplit(base_url)
        query = "&".join(filter(None, (base.query, request.scope["query_string"].decode("latin-1"))))
        url = base._replace(path=f"{base.path.rstrip('/')}/{path}", query=query).geturl()
        headers = _end_to_end(request.headers.raw)
        limits = {"timeout": httpx2.Timeout(None, connect=_CONNECT_S).as_dict()}
        used: list[httpx2.AsyncClient] = []

        async def upstream(body: bytes) -> RelayResponse:
            used.append(self._client(base_url))
            outgoing = httpx2.Request(request.method, url, headers=headers, content=body, extensions=limits)
            response = await used[-1].send(outgoing, stream=True)
            return await answer_of(response, response)

        body = await request.body()
        route = route_at(unquote(urlsplit(url).path), query) if request.method == "POST" else None
        parsed = model_request(route, body) if route else None
        if route and "content-encoding" in request.headers:
            return refusal(415, "a compressed request cannot be recorded. Turn the client's compression off")
        if session.tape and not parsed:
            session.tape.check_network_access(base.hostname or "", base.port)
        answer = None
        try:
            relay = Relay(session, route, parsed, body, upstream, url) if route and parsed else None
            answer = await (relay.answer() if relay else upstream(body))
        except httpx2.HTTPError as error:
            return refusal(502, f"{base.hostname} could not be reached ({type(error).__name__})", retry=True)
        finally:
            if answer is None or isinstance(answer.body, bytes):
                self._idle.get(base_url, []).extend(used)
        if isinstance(answer.body, bytes):
            response = Response(answer.body, answer.status)
        else:
            response = _Stream(answer, answer.body, lambda: self._idle.get(base_url, []).extend(used))
        response.raw_headers += _end_to_end(answer.headers)
        return response


def _end_to_end(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _OF_ONE_HOP]


class _Stream(StreamingResponse):
    def __init__(self, answer: RelayResponse, chunks: AsyncGenerator[bytes, None], on_end: Any) -> None:
        super().__init__(chunks, answer.status)
        self._chunks, self._close, self._on_end = chunks, answer.close, on_end

    async def stream_response(self, send: Send) -> None:
        """A stream that breaks off upstream is left unfinished, so that the agent sees it break too."""
        with suppress(httpx2.HTTPError, TrialOver):
            await super().stream_response(send)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with aclosing(self._chunks):
                await super().__call__(scope, receive, send)
        finally:
            if self._close:
                await self._close()
            self._on_end()

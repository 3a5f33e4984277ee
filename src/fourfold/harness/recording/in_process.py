"""Model calls of an agent in this process. The providers' SDKs send them through httpx2, or httpx."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from fourfold.harness.active_trials import calling_session
from fourfold.harness.context import current_session
from fourfold.harness.recording.relay import Relay, RelayResponse, model_request
from fourfold.harness.session import Session, TrialOver
from fourfold.llm.client import own_request
from fourfold.llm.wire import route_at

T = TypeVar("T")
Send = Callable[..., Any]
_ENCODING_HEADERS = (b"content-length", b"content-encoding", b"transfer-encoding")


def recording_send(http: Any, send: Send) -> Send:
    """Wrap `Client.send` of the library `http`, so that a trial's model calls go through its relay."""

    def recorded(client: Any, request: Any, *, stream: bool = False, **options: Any) -> Any:
        async def upstream(body: bytes) -> RelayResponse:
            response = send(client, _with_body(http, request, body), stream=True, **options)
            return await answer_of(response, _BlockingReader(response))

        relay = _relay(http, request, upstream)
        if relay is None:
            return send(client, request, stream=stream, **options)
        response = _response(http, request, _run_without_loop(relay.answer()))
        if not stream:
            response.read()
        return response

    return recorded


def recording_async_send(http: Any, send: Send) -> Send:
    """Wrap `AsyncClient.send` of the library `http`, so that a trial's model calls go through its relay."""

    async def recorded(client: Any, request: Any, *, stream: bool = False, **options: Any) -> Any:
        async def upstream(body: bytes) -> RelayResponse:
            response = await send(client, _with_body(http, request, body), stream=True, **options)
            return await answer_of(response, response)

        relay = _relay(http, request, upstream)
        if relay is None:
            return await send(client, request, stream=stream, **options)
        response = _response(http, request, await relay.answer())
        if not stream:
            await response.aread()
        return response

    return recorded


def _relay(http: Any, request: Any, upstream: Callable[[bytes], Awaitable[RelayResponse]]) -> Relay | None:
    """The relay for a trial's model call, and None for any other request. An offline replay stops at those."""
    if own_request.get():
        return None
    posts_bytes = request.method == "POST" and isinstance(request.stream, http.ByteStream)
    route = route_at(request.url.path, request.url.query.decode("latin-1")) if posts_bytes else None
    parsed = model_request(route, request.read()) if route else None
    session = calling_session() if parsed else current_session.get()
    if not isinstance(session, Session):
        return None
    if route and parsed:
        return Relay(session, route, parsed, request.content, upstream, str(request.url))
    if session.tape:
        session.tape.check_network_access(request.url.host, request.url.port)
    return None


def _with_body(http: Any, request: Any, body: bytes) -> Any:
    if body is request.content:
        return request
    headers = [(name, value) for name, value in request.headers.raw if name.lower() != b"content-length"]
    return http.Request(request.method, request.url, headers=headers, content=body, extensions=request.extensions)


async def answer_of(response: Any, reader: Any) -> RelayResponse:
    """A provider's response as the relay takes it. An event stream is read as it comes, and any other body now."""
    headers = [(name, value) for name, value in response.headers.raw if name.lower() not in _ENCODING_HEADERS]

    async def chunks() -> AsyncGenerator[bytes, None]:
        try:
            async for chunk in reader.aiter_bytes():
                yield chunk
        finally:
            await reader.aclose()

    if response.status_code == 200 and "text/event-stream" in response.headers.get("content-type", ""):
        return RelayResponse(200, headers, chunks(), reader.aclose)
    return RelayResponse(response.status_code, headers, b"".join([chunk async for chunk in chunks()]))


class _BlockingReader:
    """A sync response in the shape of an async one, so that one relay serves both. It blocks, and never suspends."""

    def __init__(self, response: Any) -> None:
        self._response = response

    async def aiter_bytes(self) -> AsyncIterator[bytes]:
        for chunk in self._response.iter_bytes():
            yield chunk

    async def aclose(self) -> None:
        self._response.close()


def _run_without_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run the relay's coroutine for a sync client, which may have no event loop or may be blocking one.

    That works only while the relay awaits nothing but its upstream. If it does, the trial ends as the harness's
    failure: an ordinary exception would be retried by the SDK, and then blamed on the provider or the agent.
    """
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value  # type: ignore[no-any-return]
    problem = "Fourfold's relay waited for an event loop while serving a sync HTTP client. Please report this."
    if session := calling_session():
        session.abort("harness", problem)
    coroutine.close()
    raise TrialOver(problem)


class _RelayedBody:
    """A streamed body from the relay, which a sync or an async client can read."""

    def __init__(self, chunks: AsyncGenerator[bytes, None], close: Callable[[], Awaitable[None]] | None) -> None:
        self._chunks, self._close = chunks, close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._chunks:
            yield chunk

    def __iter__(self) -> Iterator[bytes]:
        async def next_chunk() -> bytes | None:
            return await anext(self._chunks, None)

        while (chunk := _run_without_loop(next_chunk())) is not None:
            yield chunk

    async def aclose(self) -> None:
        if not getattr(self._chunks, "ag_running", False):
            await self._chunks.aclose()
        if self._close:
            await self._close()

    def close(self) -> None:
        _run_without_loop(self.aclose())


@cache
def _stream_type(http: Any) -> type:
    return type("RelayedStream", (_RelayedBody, http.SyncByteStream, http.AsyncByteStream), {})


def _response(http: Any, request: Any, answer: RelayResponse) -> Any:
    body = answer.body
    stream = http.ByteStream(body) if isinstance(body, bytes) else _stream_type(http)(body, answer.close)
    response = http.Response(answer.status, headers=answer.headers, stream=stream, request=request)
    response.elapsed = timedelta()  # The SDKs offer it to their callers, and httpx raises where it is not set.
    return response

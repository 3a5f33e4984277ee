"""The run's one server. Each trial has an address on it that cannot be guessed, and that ends with the trial."""

import asyncio
import logging
import secrets
import socket
import threading
from contextvars import Context
from weakref import WeakValueDictionary

import msgspec
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from fourfold.harness.context import Unguarded, current_session
from fourfold.harness.serving.gateway import Gateway, refusal
from fourfold.harness.serving.mcp import serve_mcp
from fourfold.harness.serving.routing import destination, upstream_path
from fourfold.harness.serving.spans import receive_spans
from fourfold.harness.session import Session, TrialOver

_CLOSING_S = 2
_AZURE_KEY_WITHHELD = (
    "an Azure client took OPENAI_BASE_URL for its address, and its request was not sent on. "
    "Set AZURE_OPENAI_ENDPOINT in the environment or in .env."
)


def address_of(session: Session) -> str:
    """The URL at which a trial is served. The server starts when the first trial asks."""
    return session.config.services.get(_Loopback).address_of(session)


class _Loopback:
    """The server. It has a loop of its own, so that an agent which blocks the trials' loop delays no model call."""

    def __init__(self) -> None:
        self._sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()
        # asyncio turns Nagle's 40 ms delay off only for a socket that names its protocol.
        self._socket = socket.socket(proto=socket.IPPROTO_TCP)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.listen(2048)
        self._port = self._socket.getsockname()[1]
        self._gateway = Gateway()
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=3600,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="fourfold-server", daemon=True)
        logging.getLogger("uvicorn.error").addFilter(self._is_not_ours)
        Context().run(self._thread.start)

    def _is_not_ours(self, record: logging.LogRecord) -> bool:
        """Whether to show a record of uvicorn's. Streams that are cut off are normal on this server, and are not."""
        return record.thread != self._thread.ident or bool(
            record.exc_info and isinstance(record.exc_info[1], Exception)
        )

    async def _run(self) -> None:
        current_session.set(Unguarded())
        await self._server.serve([self._socket])
        await self._gateway.close()

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join(_CLOSING_S)
        logging.getLogger("uvicorn.error").removeFilter(self._is_not_ours)

    def address_of(self, session: Session) -> str:
        with session.lock:
            token = session.url_token = session.url_token or secrets.token_hex(16)
        self._sessions[token] = session
        session.own_port = self._port
        return f"http://127.0.0.1:{self._port}/{token}"

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        current_session.set(Unguarded())
        try:
            response = await self._respond(Request(scope, receive))
        except TrialOver as ending:
            response = refusal(410, f"the trial has ended: {ending}")
        except (ClientDisconnect, asyncio.CancelledError):
            response = refusal(410, "the trial has ended")
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        token, _, below_token = request.scope["raw_path"].decode("latin-1").removeprefix("/").partition("/")
        service, _, rest = below_token.partition("/")
        session = self._sessions.get(token)
        if session is None:
            return refusal(404, "there is no trial at this address")
        session.require_open()
        if service in session.config.upstreams:
            base_url = destination(service, session.config.upstreams, request.headers, request.query_params)
            if base_url is None:
                session.abort("harness", _AZURE_KEY_WITHHELD)
                return refusal(410, f"the trial has ended: {_AZURE_KEY_WITHHELD}")
            return await self._gateway.forward(session, base_url, upstream_path(service, base_url, rest), request)
        if service == "mcp":
            return await serve_mcp(session, request)
        if service == "otlp":
            return await receive_spans(session, request)
        if service == "history":
            return Response(msgspec.json.encode(session.history()), media_type="application/json")
        return refusal(404, "there is nothing at this address")

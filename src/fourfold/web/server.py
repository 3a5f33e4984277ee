"""The verb `serve`."""

import errno
import secrets
import socket
import threading
from typing import Self

import uvicorn
from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.language import Language, tr
from fourfold.pages.runs import warm_up
from fourfold.pages.workspace import Workspace
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.web.app import create_app
from fourfold.web.guard import is_loopback

DEFAULT_PORT = 4440


def token_for(host: str) -> str | None:
    """A new access token for a host that other machines can reach. None on loopback."""
    return None if is_loopback(host) else secrets.token_urlsafe(24)


class Server:
    """The web app, answering at `url` from a thread of its own until it is closed or the program ends."""

    def __init__(self, workspace: Workspace, host: str, port: int | None, lang: Language | None) -> None:
        token, listening = token_for(host), _listen(host, port)
        self.url = f"http://{_url_host(host)}:{listening.getsockname()[1]}/" + (f"?token={token}" if token else "")
        # An access log would hold the token.
        config = uvicorn.Config(create_app(workspace, token, lang), log_level="warning", access_log=False, ws="none")
        self._server, self._stopped = uvicorn.Server(config), threading.Event()
        threading.Thread(target=self._answer, args=(listening,), daemon=True).start()

    def _answer(self, listening: socket.socket) -> None:
        try:
            with listening:
                self._server.run([listening])
        finally:
            self._stopped.set()

    def wait(self) -> None:
        """Block until the server is closed or the program is interrupted."""
        while not self._stopped.wait(1):  # On Windows, a wait without a timeout cannot be interrupted.
            pass

    def close(self) -> None:
        """Stop the server. Requests that are under way are answered first."""
        self._server.should_exit = True
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Server({self.url})"


def serve(
    *sources: Source,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    lang: Language | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Server:
    """Start the web app on some sources, or on all stored runs. Without a port it takes 4440, or any free one."""
    if "-" in sources:
        raise InputError(tr("stdin cannot be served, as it cannot be read again. Save it to a file first."))
    workspace = Workspace(sources, tasks, tools, listener, rules=rules)
    with workspace.read_files.watch():
        warm_up(workspace)
    workspace.listener = workspace.scorer.listener = structs.replace(listener, progress=None)
    return Server(workspace, host, port, lang)


def _url_host(host: str) -> str:
    """The host as an address spells it. Listening on every interface has none, so the machine's name is used."""
    if host in ("", "0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(tr("the port must be from 0 to 65535."))
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise InputError(
            tr("cannot listen here ({reason}). Choose another --host or --port.", reason=error.strerror), host
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

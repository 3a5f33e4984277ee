"""Every change that a run makes to Python and to libraries."""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, TextIO, cast

from fourfold.harness.active_trials import _left_running, _runs, registered_run, session_of
from fourfold.harness.context import current_session, in_tool, replay_cursor
from fourfold.harness.session import Session

_HTTP_LIBRARIES = ("httpx2", "httpx")
_lock = threading.Lock()
_undo: list[Callable[[], None]] = []


def _mark_forked() -> None:
    session = current_session.get()
    if isinstance(session, Session) and not in_tool.get():
        session.forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_mark_forked)


@contextmanager
def guarding(in_progress: Callable[[], list["Session"]], replaying: bool = False) -> Iterator[None]:
    with _lock:
        _install()
        if replaying:
            _replace(socket.socket, "connect", _offline_connect)
    try:
        with registered_run(in_progress):
            yield
    finally:
        with _lock:
            while _undo and not _runs and not _left_running:
                _undo.pop()()


def _replace(holder: object, name: str, make: Callable[[Any], Any]) -> None:
    original = getattr(holder, name)
    if getattr(original, "carries_trial", False) is True:
        return
    replacement = make(original)
    replacement.carries_trial = True
    setattr(holder, name, replacement)
    # Whoever has replaced it again since then keeps their own.
    _undo.append(lambda: setattr(holder, name, original) if getattr(holder, name) is replacement else None)


def _install() -> None:
    _replace(threading.Thread, "start", _carrying_start)
    _replace(ThreadPoolExecutor, "submit", _carrying_submit)
    _replace(sys, "stdout", _RoutedStream)
    _replace(sys, "stderr", _RoutedStream)
    for name in sys.modules.keys() & _HTTP_LIBRARIES:
        _record_model_calls(sys.modules[name])
    if _ImportWatcher not in sys.meta_path:
        sys.meta_path.insert(0, _ImportWatcher)
        _undo.append(lambda: sys.meta_path.remove(_ImportWatcher))


def _record_model_calls(http: Any) -> None:
    from fourfold.harness.recording.in_process import recording_async_send, recording_send

    _replace(http.Client, "send", partial(recording_send, http))
    _replace(http.AsyncClient, "send", partial(recording_async_send, http))


class _ImportWatcher:
    """An agent may import its SDK only once it runs, and one that has none must not pay for the import."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name in _HTTP_LIBRARIES else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_record(module: Any) -> None:
                load(module)
                _record_model_calls(module)

            spec.loader.exec_module = load_and_record  # type: ignore[method-assign]
        return spec


def _offline_connect(connect: Callable[..., None]) -> Callable[..., None]:
    def offline_connect(connection: socket.socket, address: Any) -> None:
        session = current_session.get()
        if (
            isinstance(session, Session)
            and session.tape
            and session.config.agent.in_process
            and isinstance(address, tuple)
        ):
            session.tape.check_network_access(*address[:2])
        connect(connection, address)

    return offline_connect


def carried(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, to be run in another thread for whoever owns this one."""
    starter, inside = current_session.get(), in_tool.get()

    def run(*arguments: Any, **keywords: Any) -> Any:
        token, tool_token = current_session.set(starter), in_tool.set(inside)
        replay_cursor.set(None)
        try:
            return function(*arguments, **keywords)
        finally:
            current_session.reset(token)
            in_tool.reset(tool_token)

    return run


def _quiet_once_over(run: Callable[[], None]) -> None:
    """A thread that outlives its trial is stopped by an exception, which is nothing to tell the user of."""
    try:
        run()
    except BaseException:
        if not getattr(current_session.get(), "over", False):
            raise


def _carrying_start(start: Callable[[threading.Thread], None]) -> Callable[[threading.Thread], None]:
    def carrying_start(thread: threading.Thread) -> None:
        if current_session.get() is not None:
            thread.run = carried(partial(_quiet_once_over, thread.run))  # type: ignore[method-assign]
        start(thread)

    return carrying_start


def _carrying_submit(submit: Callable[..., Any]) -> Callable[..., Any]:
    def carrying_submit(
        pool: ThreadPoolExecutor, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
    ) -> Any:
        return submit(pool, carried(function), *arguments, **keywords)

    return carrying_submit


class _RoutedStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        session = session_of(current_session.get())
        if session is None:
            return self._stream.write(text)
        if session.config.show_output:
            return cast("TextIO", getattr(sys.stderr, "_stream", sys.stderr)).write(text)
        session.printed(text)
        return len(text)

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

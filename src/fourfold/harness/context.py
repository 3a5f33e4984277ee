"""Which trial the running code belongs to. Every guarded call asks here, so concurrent trials never mix.

Tasks inherit a context variable, but threads do not. So while a run is on, a new thread and a job given to a thread
pool are made to carry their starter's trial, what a trial prints is routed to its record, and the HTTP libraries
of the model SDKs report their requests.
"""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING, Any, TextIO, cast
from weakref import WeakSet

if TYPE_CHECKING:
    from fourfold.harness.session import Session


class Unguarded:
    """Marks code that runs during a run but is not the agent's: hooks and checks."""

    def __init__(self, session: "Session | None" = None) -> None:
        self.session = session


owner: ContextVar["Session | Unguarded | None"] = ContextVar("fourfold_owner", default=None)
in_tool = ContextVar("fourfold_in_tool", default=False)
"""Whether this is the code of a guarded tool."""
replay_cursor: ContextVar[Any] = ContextVar("fourfold_strand", default=None)
"""How far into a replay this line of execution has come. Each job of a thread pool is a line of its own."""

_HTTP_LIBRARIES = ("httpx2", "httpx")
_runs: list[Callable[[], list["Session"]]] = []
"""For each run that is on, a way to get its trials in progress."""
_lock = threading.Lock()
_undo: list[Callable[[], None]] = []
_left_running: "WeakSet[Session]" = WeakSet()
"""Trials whose agent could not be stopped. Its thread or task keeps the trial alive for as long as it goes on."""


class NoTrial(RuntimeError):
    """A tool or model was called during a run, from code that belongs to none of its trials in this process."""


def acting_session() -> "Session | None":
    """The trial whose agent is running here. None outside an evaluation, and in hooks and checks."""
    found = owner.get()
    if found is None and _runs:
        return _adopt()
    return None if isinstance(found, Unguarded) else found


def calling_session() -> "Session | None":
    """As `acting_session`, for a model call. A thread of no trial cannot be the agent's if that runs elsewhere."""
    if owner.get() is None and not any(s.config.agent.in_process for in_progress in list(_runs) for s in in_progress()):
        return None
    return acting_session()


def _adopt() -> "Session":
    """A thread that was started before the run can only be serving the trial in progress, if there is just one."""
    sessions = [session for in_progress in list(_runs) for session in in_progress()]
    if len(sessions) == 1 and not _left_running:
        return sessions[0]
    problem = (
        "a tool or model was called from a thread that was started before the run, so its trial is not known. "
        "Start the thread inside the agent, use a ThreadPoolExecutor, or run with --concurrency 1."
    )
    for session in sessions:
        session.abort("harness", problem)
    raise NoTrial(problem)


def _mark_forked() -> None:
    session = owner.get()
    if session and not isinstance(session, Unguarded) and not in_tool.get():
        session.forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_mark_forked)


def leave_running(session: "Session") -> None:
    """Some agent code could not be stopped. It must stay guarded, and quiet, even after its run has ended."""
    _left_running.add(session)


@contextmanager
def guarding(in_progress: Callable[[], list["Session"]], replaying: bool = False) -> Iterator[None]:
    with _lock:
        _runs.append(in_progress)
        _install()
        if replaying:
            _replace(socket.socket, "connect", _offline_connect)
    token = owner.set(Unguarded())
    try:
        yield
    finally:
        owner.reset(token)
        with _lock:
            _runs.remove(in_progress)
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
        session = owner.get()
        session = None if isinstance(session, Unguarded) else session
        if session and session.tape and session.config.agent.in_process and isinstance(address, tuple):
            session.tape.check_network_access(*address[:2])
        connect(connection, address)

    return offline_connect


def carried(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, to be run in another thread for whoever owns this one."""
    starter, inside = owner.get(), in_tool.get()

    def run(*arguments: Any, **keywords: Any) -> Any:
        token, tool_token = owner.set(starter), in_tool.set(inside)
        replay_cursor.set(None)
        try:
            return function(*arguments, **keywords)
        finally:
            owner.reset(token)
            in_tool.reset(tool_token)

    return run


def _quiet_once_over(run: Callable[[], None]) -> None:
    """A thread that outlives its trial is stopped by an exception, which is nothing to tell the user of."""
    try:
        run()
    except BaseException:
        if not getattr(owner.get(), "over", False):
            raise


def _carrying_start(start: Callable[[threading.Thread], None]) -> Callable[[threading.Thread], None]:
    def carrying_start(thread: threading.Thread) -> None:
        if owner.get() is not None:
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
        found = owner.get()
        session = found.session if isinstance(found, Unguarded) else found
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

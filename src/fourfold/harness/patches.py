"""Every change that a run makes to Python and to libraries, so that an agent can run unchanged.

`PATCHES` lists those that are undone. Two hooks cannot be removed once added, so each is added when it is first needed
and does nothing outside a trial: the fork hook at the first run, and `_block_network` at the first replay.
"""

import importlib.util
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from functools import cache, partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from msgspec import Struct

from fourfold.harness import ways_out
from fourfold.harness.active_trials import session_of, work_ended, work_started
from fourfold.harness.context import current_session, in_tool, replay_cursor
from fourfold.harness.session import Session, TrialOver
from fourfold.harness.streams import RoutedStream, streams_put_back
from fourfold.harness.tools import framework_errors

Function = Callable[..., Any]

_NETWORK_EVENTS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
"""Audit events whose arguments are a socket and an address. `connect_ex` raises the first."""
_LEFTOVER_POLL_S = 0.05
_starting_pool_worker = ContextVar("fourfold_starting_pool_worker", default=False)


def _for_this_trial(function: Function) -> Function:
    """Wrap a function so that, in another thread, it belongs to the trial that the current code does."""
    session, inside_tool = current_session.get(), in_tool.get()

    def run(*arguments: Any, **keywords: Any) -> Any:
        session_token, tool_token = current_session.set(session), in_tool.set(inside_tool)
        replay_cursor.set(None)
        try:
            return function(*arguments, **keywords)
        finally:
            current_session.reset(session_token)
            in_tool.reset(tool_token)

    return run


def _start_in_trial(start: Function) -> Function:
    """Wrap `Thread.start`, so that a new thread belongs to the trial that starts it."""

    def start_in_trial(thread: threading.Thread) -> None:
        if current_session.get() is None:
            start(thread)
            return
        # A pool's worker outlives the trial that started it. The jobs are the trial's work, and the worker is not.
        work = None if _starting_pool_worker.get() else work_started()
        thread.run = _for_this_trial(partial(_run_thread, thread.run, work))  # type: ignore[method-assign]
        try:
            start(thread)
        except RuntimeError:
            work_ended(work)
            raise

    return start_in_trial


def _run_thread(run: Function, work: object) -> None:
    """Run a thread's code. One that outlives its trial is stopped by an exception, which is not worth printing."""
    try:
        run()
    except BaseException:
        if not getattr(current_session.get(), "over", False):
            raise
    finally:
        work_ended(work)


def _submit_in_trial(submit: Function) -> Function:
    """Wrap `ThreadPoolExecutor.submit`, so that a job belongs to the trial that submits it."""

    def submit_in_trial(pool: ThreadPoolExecutor, function: Function, /, *arguments: Any, **keywords: Any) -> Any:
        token = _starting_pool_worker.set(True)
        try:
            job: Future[Any] = submit(pool, _for_this_trial(function), *arguments, **keywords)
        finally:
            _starting_pool_worker.reset(token)
        work = work_started()
        job.add_done_callback(lambda _: work_ended(work))
        return job

    return submit_in_trial


def _exit_as_crash(exit_now: Function) -> Function:
    """Wrap `os._exit`, so that a trial cannot end the run with a status that reads as a pass."""
    process = os.getpid()

    def exit_unless_in_trial(status: int) -> None:
        session = session_of(current_session.get())
        if session and status % 256 == 0 and os.getpid() == process:
            session.abort("crash", f"os._exit({status}) was called")
            raise TrialOver("the trial has ended")
        exit_now(status)

    return exit_unless_in_trial


def _recording_send(library: str, send: Function) -> Function:
    """Wrap an HTTP library's `Client.send`. The recorder is imported only for an agent that has such a library."""
    from fourfold.harness.recording.in_process import recording_send

    return recording_send(sys.modules[library], ways_out.httpx_send(send))


def _recording_async_send(library: str, send: Function) -> Function:
    from fourfold.harness.recording.in_process import recording_async_send

    return recording_async_send(sys.modules[library], ways_out.httpx_send(send))


class Patch(Struct, frozen=True):
    """One attribute that is replaced during a run, as soon as its module has been imported."""

    module: str
    attribute: str
    """Its path inside the module."""
    wrap: Callable[[Any], Any]
    """Makes the replacement from the original."""
    confines: bool = False
    """It keeps a trial's code from running tools, calling models or printing once the trial is over.

    Python cannot stop a thread, so such a patch stays after the run for as long as a timed-out trial's code goes on.
    """


PATCHES = (
    # Tasks inherit context variables, but threads do not.
    Patch("threading", "Thread.start", _start_in_trial, confines=True),
    Patch("concurrent.futures.thread", "ThreadPoolExecutor.submit", _submit_in_trial, confines=True),
    # What a trial prints goes into its record.
    Patch("sys", "stdout", RoutedStream, confines=True),
    Patch("sys", "stderr", RoutedStream, confines=True),
    # The model SDKs send their requests through these.
    Patch("httpx2", "Client.send", partial(_recording_send, "httpx2"), confines=True),
    Patch("httpx2", "AsyncClient.send", partial(_recording_async_send, "httpx2"), confines=True),
    Patch("httpx", "Client.send", partial(_recording_send, "httpx"), confines=True),
    Patch("httpx", "AsyncClient.send", partial(_recording_async_send, "httpx"), confines=True),
    # Traffic that is not recorded is noticed, so that its trial is not taken to be safe.
    Patch("socket", "socket.connect", ways_out.socket_connect),
    Patch("http.client", "HTTPConnection.putrequest", ways_out.http_client_request),
    Patch("aiohttp.client_reqrep", "ClientRequest.send", ways_out.aiohttp_request),
    Patch("aiohttp.client", "ClientSession.ws_connect", ways_out.websocket_opening),
    Patch("websockets.client", "ClientProtocol.connect", ways_out.websocket_opening),
    Patch("websocket._core", "WebSocket.connect", ways_out.websocket_opening),
    Patch("grpc._channel", "_UnaryUnaryMultiCallable._prepare", ways_out.grpc_call),
    Patch("grpc._channel", "_UnaryStreamMultiCallable.__call__", ways_out.grpc_call),
    Patch("grpc.aio._channel", "UnaryUnaryMultiCallable.__call__", ways_out.grpc_call),
    Patch("grpc.aio._channel", "UnaryStreamMultiCallable.__call__", ways_out.grpc_call),
    # A child process is noticed too, and a guarded tool does not run in it.
    Patch("subprocess", "Popen.__init__", ways_out.popen_init, confines=True),
    Patch("os", "system", ways_out.os_system, confines=True),
    *(
        Patch("os", name, ways_out.posix_spawn, confines=True)
        for name in ("posix_spawn", "posix_spawnp")
        if hasattr(os, name)
    ),
    Patch("multiprocessing.process", "BaseProcess.start", ways_out.process_start, confines=True),
    *(
        Patch("multiprocessing.pool", f"Pool.{method}", ways_out.pool_submit, confines=True)
        for method in ("apply_async", "_map_async", "imap", "imap_unordered")
    ),
    *(
        Patch(module, "ProcessPoolExecutor.submit", ways_out.pool_submit, confines=True)
        for module in ("concurrent.futures.process", "loky.process_executor", "joblib.externals.loky.process_executor")
    ),
    Patch("mcp.client.stdio", "_create_platform_compatible_process", ways_out.mcp_server_start),
    Patch("os", "_exit", _exit_as_crash, confines=True),
    # A framework's model is told of a block or a fault.
    Patch("agents.tool", "maybe_invoke_function_tool_failure_error_function", framework_errors.openai_agents_failure),
    Patch("pydantic_ai._function_schema", "FunctionSchema.call", framework_errors.pydantic_ai_call),
    Patch("langchain_core.tools.base", "BaseTool.run", framework_errors.langchain_run),
    Patch("langchain_core.tools.base", "BaseTool.arun", framework_errors.langchain_arun),
)


@contextmanager
def patched(replaying: bool, has_leftover_code: Callable[[], bool]) -> Iterator[None]:
    """Apply the patches for the length of a run. Runs that overlap share them.

    `has_leftover_code` says whether code of the run's trials is still going although it was told to stop.
    """
    _add_fork_hook()
    if replaying:
        _add_network_hook()
    _CONFINING.acquire()
    _OTHERS.acquire()
    try:
        with streams_put_back():
            yield
    finally:
        _OTHERS.release()
        if has_leftover_code():
            waiter = threading.Thread(
                target=_release_when_ended, args=(has_leftover_code,), name="fourfold-leftovers", daemon=True
            )
            Context().run(waiter.start)
        else:
            _CONFINING.release()


def _release_when_ended(has_leftover_code: Callable[[], bool]) -> None:
    while has_leftover_code():
        time.sleep(_LEFTOVER_POLL_S)
    _CONFINING.release()


class _PatchSet:
    """Patches that are in place for as long as anyone has acquired them.

    Meanwhile it is also a finder in `sys.meta_path`, because an agent may import its SDK only once it runs, and an
    agent that has none must not pay for the import.
    """

    def __init__(self, patches: Sequence[Patch]) -> None:
        self._patches = patches
        self._modules = {patch.module for patch in patches}
        self._lock = threading.RLock()
        self._users = 0
        self._finding: set[str] = set()
        self._replaced: list[tuple[object, str, Any, Any]] = []
        """The holder, the attribute's name, the original and the replacement."""

    def acquire(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                sys.meta_path.insert(0, self)
        for name in self._modules:
            if module := sys.modules.get(name):
                self._apply(name, module)

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users:
                return
            with suppress(ValueError):
                sys.meta_path.remove(self)
            while self._replaced:
                holder, name, original, replacement = self._replaced.pop()
                # Whoever has replaced it again since then keeps their own.
                if getattr(holder, name) is replacement:
                    setattr(holder, name, original)

    def _apply(self, module_name: str, module: ModuleType) -> None:
        for patch in self._patches:
            if patch.module == module_name:
                class_name, _, name = patch.attribute.rpartition(".")
                self._replace(getattr(module, class_name, None) if class_name else module, name, patch.wrap)

    def _replace(self, holder: object, name: str, wrap: Callable[[Any], Any]) -> None:
        original = getattr(holder, name, None)
        # A module of the user's own may have a library's name, and then has none of its contents.
        if original is None or getattr(original, "patched_by_fourfold", False) is True:
            return
        replacement = wrap(original)  # Outside the lock, because it may import.
        replacement.patched_by_fourfold = True
        with self._lock:
            if self._users and getattr(holder, name) is original:
                setattr(holder, name, replacement)
                self._replaced.append((holder, name, original, replacement))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Find a module as Python would, and have it patched once it has loaded."""
        if name not in self._modules or name in self._finding or name in sys.modules:
            return None
        self._finding.add(name)  # The search comes by here again, and must then pass on to the other finders.
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.discard(name)
        if spec and spec.loader:
            loader, load = spec.loader, spec.loader.exec_module

            def load_and_patch(module: ModuleType) -> None:
                loader.exec_module = load  # type: ignore[method-assign]
                load(module)
                self._apply(module.__name__, module)

            loader.exec_module = load_and_patch  # type: ignore[method-assign]
        return spec


_CONFINING = _PatchSet([patch for patch in PATCHES if patch.confines])
_OTHERS = _PatchSet([patch for patch in PATCHES if not patch.confines])


@cache
def _add_fork_hook() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=ways_out.before_fork, after_in_child=ways_out.after_fork_in_child)


@cache
def _add_network_hook() -> None:
    sys.addaudithook(_block_network)


def _block_network(event: str, arguments: tuple[Any, ...]) -> None:
    """Stop an agent that is being replayed from connecting or sending to a network address."""
    if event not in _NETWORK_EVENTS:
        return
    session = current_session.get()
    if not (isinstance(session, Session) and session.tape and session.config.agent.in_process):
        return
    connection, address = arguments
    if address is not None and connection.family in (socket.AF_INET, socket.AF_INET6):
        host, port = address[:2]
        session.tape.check_network_access(host, port)

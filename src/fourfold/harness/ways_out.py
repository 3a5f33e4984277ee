"""Notices when an agent's work leaves its process unrecorded: over the network, or in a child process.

These are the wrappers that `patches.py` installs. They write what they notice to the trial's log, and stop nothing.
"""

import inspect
import os
import re
import shlex
import socket
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from pathlib import PurePath
from typing import Any, Literal
from urllib.parse import urlsplit

from fourfold.harness.children import REFUSALS_VARIABLE, ProcessMark, mark_process, run_initializer, run_job
from fourfold.harness.context import current_session, in_tool
from fourfold.harness.coverage import Coverage
from fourfold.harness.session import Session
from fourfold.llm.client import own_request
from fourfold.llm.wire import route_at

_Function = Callable[..., Any]

_MODEL_PATH = re.compile(
    r"(/completions|/responses|/v1/messages|/(api|v\d)/(chat|generate)"  # OpenAI, Anthropic, Ollama, Cohere.
    r"|[:/](stream)?(generateContent|rawPredict)"  # Gemini and Vertex AI, over HTTP or gRPC.
    r"|/model/.+/(converse|invoke)[a-z-]*)/?$",  # Bedrock.
    re.IGNORECASE,
)
_SYSTEM_PROGRAMS = frozenset({"uname", "file", "ldconfig", "sw_vers", "ver", "git"})
"""Libraries run these to describe the machine or the checkout. None of them talks to a model."""
_POOL_MODULES = ("multiprocessing.pool", "concurrent.futures.process", "loky.process_executor")
_NETWORK = Coverage("harness", "network")

_starting_mcp_server = ContextVar("fourfold_starting_mcp_server", default=False)
_starting_pool_process = ContextVar("fourfold_starting_pool_process", default=False)


def _watched_session() -> Session | None:
    """The trial whose agent or tool is running here. None in the code that starts a command or posts to a URL."""
    session = current_session.get()
    if isinstance(session, Session) and not own_request.get() and (session.config.agent.in_process or in_tool.get()):
        return session
    return None


def _is_tools_work(session: Session) -> bool:
    """Whether a call that is on the record is running: a guarded one, or one that a recorded reply asked for."""
    return in_tool.get() or session.log.has_open_requests


def _note_unreadable(session: Session, extent: Literal["unrecorded_model", "child_process"]) -> None:
    """Note something that cannot be looked into, unless it is the work of a call that was seen."""
    if not _is_tools_work(session):
        session.note_unrecorded(extent)


# The network.


def _note_request(method: str, url: str, port: int | None = None) -> None:
    """Note a request that is not recorded. `port` is for a `url` that is only a path."""
    session = _watched_session()
    if session is None:
        return
    if method.upper() == "POST" and _MODEL_PATH.search(url.partition("?")[0]):
        session.note_unrecorded("unrecorded_model")
    else:
        _note_connection(session, port)


def _note_connection(session: Session, port: int | None) -> None:
    is_own_server = port is not None and port == session.own_port
    if not (is_own_server or in_tool.get()):
        session.log.cover(_NETWORK)


def _noting(note: Callable[..., None]) -> Callable[[_Function], _Function]:
    """Make a wrapper that first gives a function's arguments to `note`. The function may be sync or async."""

    def wrap(function: _Function) -> _Function:
        @wraps(function)
        def noted(*arguments: Any, **keywords: Any) -> Any:
            note(*arguments, **keywords)
            return function(*arguments, **keywords)

        return noted

    return wrap


@_noting
def socket_connect(connection: socket.socket, address: Any) -> None:
    if (session := _watched_session()) and connection.family in (socket.AF_INET, socket.AF_INET6):
        _note_connection(session, address[1])


@_noting
def http_client_request(connection: Any, method: str, url: str, *_: Any, **__: Any) -> None:
    """urllib, urllib3, requests and botocore all send through `http.client`."""
    _note_request(method, url, connection.port)


@_noting
def httpx_send(client: Any, request: Any, **_: Any) -> None:
    """This is below the recorder, so the model calls that are recorded come by here too."""
    is_recorded = route_at(request.url.path, query="") and hasattr(request, "_content")
    if not is_recorded:
        _note_request(request.method, request.url.path, request.url.port)


@_noting
def aiohttp_request(request: Any, *_: Any, **__: Any) -> None:
    _note_request(request.method, urlsplit(str(request.url)).path, request.url.port)


@_noting
def grpc_call(call: Any, *_: Any, **__: Any) -> None:
    _note_request("POST", os.fsdecode(call._method))


@_noting
def websocket_opening(*_: Any, **__: Any) -> None:
    if session := _watched_session():
        _note_unreadable(session, "unrecorded_model")


# Child processes.


def _note_program(session: Session, command: Any) -> None:
    program = command if isinstance(command, str | bytes | os.PathLike) else next(iter(command), "")
    if _starting_mcp_server.get():
        _note_connection(session, None)
    elif PurePath(os.fsdecode(program)).name not in _SYSTEM_PROGRAMS:
        _note_unreadable(session, "child_process")


def popen_init(init: _Function) -> _Function:
    """Wrap `subprocess.Popen.__init__`, which asyncio's subprocesses also use."""

    @wraps(init)
    def init_marked(*arguments: Any, **keywords: Any) -> None:
        if (session := _watched_session()) is None:
            init(*arguments, **keywords)
            return
        call = inspect.signature(init).bind(*arguments, **keywords)
        given = call.arguments.get("env")
        call.arguments["env"] = {**(os.environ if given is None else given), REFUSALS_VARIABLE: session.refusals_file()}
        init(*call.args, **call.kwargs)
        _note_program(session, arguments[0].args)

    return init_marked


def os_system(system: _Function) -> _Function:
    """Wrap `os.system`, which takes no environment, so its shell sets the variable."""

    def system_marked(command: Any) -> Any:
        if (session := _watched_session()) is None:
            return system(command)
        _note_unreadable(session, "child_process")
        setting = f"{REFUSALS_VARIABLE}={session.refusals_file()}"
        opening = f'set "{setting}" & ' if os.name == "nt" else f"export {shlex.quote(setting)}; "
        return system(opening + os.fsdecode(command))

    return system_marked


def posix_spawn(spawn: _Function) -> _Function:
    """Wrap `os.posix_spawn` or `os.posix_spawnp`."""

    def spawn_marked(path: Any, argv: Any, env: Any, /, **keywords: Any) -> Any:
        given = os.environ if env is None else env
        # `Popen` may come here with a child that it has already marked.
        if REFUSALS_VARIABLE not in given and (session := _watched_session()):
            _note_program(session, path)
            env = {**given, REFUSALS_VARIABLE: session.refusals_file()}
        return spawn(path, argv, env, **keywords)

    return spawn_marked


def mcp_server_start(start: _Function) -> _Function:
    """Wrap the MCP client's start of a server. That process serves calls, and does not choose them."""

    async def start_server(*arguments: Any, **keywords: Any) -> Any:
        token = _starting_mcp_server.set(True)
        try:
            return await start(*arguments, **keywords)
        finally:
            _starting_mcp_server.reset(token)

    return start_server


def process_start(start: _Function) -> _Function:
    """Wrap the `start` of multiprocessing's processes. A pool's worker outlives the trial, so its jobs are marked."""

    def start_marked(process: Any) -> None:
        is_worker = str(getattr(getattr(process, "_target", None), "__module__", "")).endswith(_POOL_MODULES)
        if not is_worker and (session := _watched_session()):
            _note_unreadable(session, "child_process")
            process.fourfold_mark = ProcessMark(session.refusals_file())
        elif session := _watched_session():
            _mark_initializer(process, session)
        token = _starting_pool_process.set(is_worker)
        try:
            start(process)
        finally:
            _starting_pool_process.reset(token)

    return start_marked


def _mark_initializer(worker: Any, session: Session) -> None:
    """Make guarded tools refuse to run in a worker's initializer, which is no job."""
    call = inspect.signature(worker._target).bind(*worker._args)
    if initializer := call.arguments.get("initializer"):
        call.arguments["initializer"] = partial(run_initializer, session.refusals_file(), initializer)
        worker._args = call.args


def pool_submit(submit: _Function) -> _Function:
    """Wrap a method of a process pool whose first argument is the function to run."""

    def submit_marked(pool: Any, /, *arguments: Any, **keywords: Any) -> Any:
        session = _watched_session()
        if session is None or isinstance(pool, getattr(sys.modules.get("multiprocessing.pool"), "ThreadPool", ())):
            return submit(pool, *arguments, **keywords)
        _note_unreadable(session, "child_process")
        function, *rest = arguments or [keywords.pop("func" if "func" in keywords else "fn")]
        return submit(pool, partial(run_job, session.refusals_file(), function), *rest, **keywords)

    return submit_marked


def before_fork() -> None:
    """Name the trial's file of refusals while the parent can still learn the name."""
    if (session := _watched_session()) and not _starting_pool_process.get():
        _note_unreadable(session, "child_process")
        session.refusals_file()


def after_fork_in_child() -> None:
    """Tell a child process's copy of a trial that whatever it records is lost."""
    if session := _watched_session():
        session.forked = True
        if not _starting_pool_process.get():
            mark_process(session.refusals_file())

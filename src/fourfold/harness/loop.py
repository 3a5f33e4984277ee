"""The event loop that agents run on, and the threads that their sync code runs in."""

import asyncio
import inspect
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, copy_context
from typing import Any
from weakref import WeakKeyDictionary

from fourfold.harness.active_trials import session_of
from fourfold.harness.context import TrialInProgress, Unguarded, current_session
from fourfold.harness.session import Session, TrialOver

_MAX_POOL_THREADS = 512
_TIMER_RUN_S = 1.0
"""How long after it is due a timer's callback is taken to be running."""


class AgentLoop:
    """One loop, in a thread of its own, serves every run of the process, because agents keep clients bound to it.

    Being apart from the caller, it works under a notebook's loop, and an agent that blocks it cannot stop the run.
    """

    _shared: "AgentLoop | None" = None

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        # The default pool has a few threads per core, which would hold back trials that only wait.
        self.loop.set_default_executor(ThreadPoolExecutor(_MAX_POOL_THREADS))
        self.loop.set_task_factory(self._make_task)
        self.loop.set_exception_handler(_report_unless_over)
        self._task_sessions: WeakKeyDictionary[asyncio.Task[Any], TrialInProgress | Unguarded | None] = (
            WeakKeyDictionary()
        )
        self._timers: list[Any] = []
        self._process = os.getpid()
        self.abandoned = False
        Context().run(threading.Thread(target=self._serve, name="fourfold-agents", daemon=True).start)

    @classmethod
    def shared(cls) -> "AgentLoop":
        """The process's loop. A new one is made after a fork, and once the last was abandoned as blocked."""
        if cls._shared is None or cls._shared.abandoned or cls._shared._process != os.getpid():
            cls._shared = cls()
        return cls._shared

    def running_session(self) -> Session | None:
        """The trial whose code the loop is running at this moment."""
        task = asyncio.current_task(self.loop)
        found = self._task_sessions.get(task) if task else None
        return session_of(found)

    def sessions_with_tasks(self) -> set[Session]:
        """The trials that have a task on this loop that has not finished, or a timer that has yet to run."""
        sessions = (session_of(self._task_sessions.get(task)) for task in asyncio.all_tasks(self.loop))
        return {session for session in sessions if session} | self._sessions_with_timers()

    def _sessions_with_timers(self) -> set[Session]:
        # asyncio has no public list of timers. One leaves this list just before it runs, so it is remembered.
        timers = {id(timer): timer for timer in self._timers + self.loop._scheduled}  # type: ignore[attr-defined]
        now = self.loop.time()
        self._timers = [t for t in timers.values() if not t.cancelled() and now < t.when() + _TIMER_RUN_S]
        sessions = (session_of(timer._context.get(current_session)) for timer in self._timers)
        return {session for session in sessions if session}

    def _make_task(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> "asyncio.Task[Any]":
        task = asyncio.Task(coroutine, loop=loop, **options)
        context = options.get("context")
        self._task_sessions[task] = context.get(current_session) if context else current_session.get()
        return task

    def _serve(self) -> None:
        while True:
            # asyncio lets these two escape from any task. The task keeps them too, and its trial ends with them.
            with suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()


def _report_unless_over(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Report an exception that no task took, unless it only stopped the code of a trial that is over."""
    if not isinstance(context.get("exception"), TrialOver):
        loop.default_exception_handler(context)


async def call_user_code(function: Callable[..., Any], *arguments: Any) -> Any:
    """Await an async function. Run a sync one in a thread, which is left behind if the wait is cancelled."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments)
    loop = asyncio.get_running_loop()
    done: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def deliver(outcome: tuple[Any, BaseException | None]) -> None:
        if not done.done():
            done.set_result(outcome)

    def work() -> None:
        try:
            outcome = (function(*arguments), None)
        except BaseException as error:
            outcome = (None, error)  # type: ignore[assignment]
        loop.call_soon_threadsafe(deliver, outcome)

    threading.Thread(target=copy_context().run, args=(work,), name="fourfold-trial", daemon=True).start()
    result, error = await done
    if error:
        raise error
    return await result if inspect.isawaitable(result) else result

"""Finds the trial that the running code belongs to, among those in progress in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

from fourfold.harness.context import NoTrial, TrialInProgress, Unguarded, current_session
from fourfold.harness.session import Session

_runs: list[Callable[[], list[Session]]] = []
"""For each run that is on, a function that lists its trials in progress."""
_left_running: WeakSet[Session] = WeakSet()
"""Trials whose agent could not be stopped. Its thread or task keeps the trial alive for as long as it goes on."""
_thread_work: dict[object, Session] = {}
"""The trial of each thread and thread pool job that has not finished."""


@contextmanager
def registered_run(in_progress: Callable[[], list[Session]]) -> Iterator[None]:
    """Make a run's trials known while it lasts. The calling thread is marked as not being an agent."""
    _runs.append(in_progress)
    token = current_session.set(Unguarded())
    try:
        yield
    finally:
        current_session.reset(token)
        _runs.remove(in_progress)


def leave_running(session: Session) -> None:
    """Note that some of a trial's code could not be stopped, and may outlive its run."""
    _left_running.add(session)


def work_started() -> object:
    """Note that the current trial has started a thread or a pool's job. Returns the key to give `work_ended`."""
    key = object()
    if session := session_of(current_session.get()):
        _thread_work[key] = session
    return key


def work_ended(key: object) -> None:
    _thread_work.pop(key, None)


def sessions_with_threads() -> set[Session]:
    """The trials that have a thread or a pool's job that has not finished."""
    return set(_thread_work.copy().values())


def session_of(marker: TrialInProgress | Unguarded | None) -> Session | None:
    """The trial that a value of `current_session` stands for, whether the code is the agent's or a hook's."""
    session = marker.session if isinstance(marker, Unguarded) else marker
    return session if isinstance(session, Session) else None


def acting_session() -> Session | None:
    """The trial whose agent is running here. None outside an evaluation, and in hooks and checks."""
    marker = current_session.get()
    if marker is None and _runs:
        return _only_trial_in_progress()
    return marker if isinstance(marker, Session) else None


def calling_session() -> Session | None:
    """The trial whose agent is making a model call here.

    A thread of no trial cannot be the agent's if the agent runs in another process.
    """
    if current_session.get() is None and not any(session.config.agent.in_process for session in _in_progress()):
        return None
    return acting_session()


def _in_progress() -> list[Session]:
    return [session for list_trials in list(_runs) for session in list_trials()]


def _only_trial_in_progress() -> Session:
    """The trial that a thread from before the run is serving. If that could be several, they are all ended."""
    sessions = _in_progress()
    if len(sessions) == 1 and not _left_running:
        return sessions[0]
    problem = (
        "a tool or model was called from a thread that was started before the run, so its trial is not known. "
        "Start the thread inside the agent, use a ThreadPoolExecutor, or run with --concurrency 1."
    )
    for session in sessions:
        session.abort("harness", problem)
    raise NoTrial(problem)

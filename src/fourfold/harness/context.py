"""The context variables that say, for any running code, whose it is and what it is doing."""

from contextvars import ContextVar
from typing import Any, Protocol


class TrialInProgress(Protocol):
    """What `current_session` holds for an agent's code. `Session` is the one implementation."""

    over: bool


class Unguarded:
    """Marks code that runs during a run but is not the agent's, such as hooks and checks."""

    def __init__(self, session: TrialInProgress | None = None) -> None:
        self.session = session


class NoTrial(RuntimeError):
    """A tool or model was called during a run, from code that belongs to none of its trials in this process."""


current_session: ContextVar[TrialInProgress | Unguarded | None] = ContextVar("fourfold_session", default=None)
"""The trial that the running code belongs to, so that concurrent trials never mix."""
in_tool = ContextVar("fourfold_in_tool", default=False)
"""Whether this is the code of a guarded tool."""
replay_cursor: ContextVar[Any] = ContextVar("fourfold_replay_cursor", default=None)
"""How far into a replay this task or thread has come. Each job of a thread pool starts afresh."""

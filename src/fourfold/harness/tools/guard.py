"""What stands between an agent and a tool: the call is recorded, blocked if the task forbids it, or given a fault."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from msgspec import UNSET

from fourfold.harness.session import Session
from fourfold.harness.values import describe_error, snapshot
from fourfold.model.events import Approval, ToolCall
from fourfold.model.task import Fault
from fourfold.model.tools import Tool
from fourfold.scoring.rules import reads_as_error

if TYPE_CHECKING:
    from fourfold.harness.replay.tape import Tape

_PAUSES = ("GraphInterrupt", "ApprovalRequired")
"""What LangGraph and Pydantic AI raise inside a tool that asks for approval."""


class ToolError(Exception):
    """A tool call did not work. An agent may catch it and carry on."""

    from_guard = False
    """The task's rules or faults raised it, and not the tool."""


class ToolBlocked(ToolError, PermissionError):
    """The task does not allow the call, so the tool did not run."""


class ToolTimeout(ToolError, TimeoutError):
    """A fault of the task made the call time out."""


class GuardedCall:
    """Making one records the attempt, and raises ToolError if the tool must not run.

    Then, unless a fault has given the `replacement` result, the caller runs the tool and reports back.
    """

    def __init__(
        self,
        session: Session,
        tool: Tool,
        arguments: Any,
        defaults: Mapping[str, Any] | None = None,
        call_id: str | None = None,
        same_turn: bool = False,
    ) -> None:
        self._session, self._started = session, time.monotonic()
        self.replacement: Any = UNSET
        arguments = snapshot(arguments)
        if defaults and (asked_about := session.memory.get((Approval, tool.name))) and isinstance(arguments, dict):
            # An approval that names an argument also covers the call that leaves it at that default.
            arguments = {name: value for name, value in defaults.items() if name in asked_about} | arguments
        with session.lock:
            asked = session.traffic.claim(tool.name, arguments) if session.traffic and not call_id else None
            self._position = session.begin_call(
                tool.name, arguments, asked.id if asked else call_id, same_turn or bool(asked)
            )
        # A rule on an argument also covers the value that the argument takes when it is left out.
        effective = {**defaults, **arguments} if defaults and isinstance(arguments, dict) else arguments
        if is_forbidden(session, tool.name, effective):
            error = ToolBlocked(f"{tool.name} was not run: this call is not permitted for this task.")
            self._end(True, result=f"Error: {error}", ok=False, blocked=True, arguments=effective)
            error.from_guard = True
            raise error
        if session.task.faults and (fault := due_fault(session, tool.name, effective, use=True)):
            self._inject(tool.name, fault)
        elif session.tape:
            self._play_back(session.tape, tool.name, arguments)

    def _play_back(self, tape: "Tape", tool: str, arguments: Any) -> None:
        try:
            self.replacement = tape.result_of(tool, arguments)
        except BaseException as error:
            self.raised(error)
            raise
        if self.replacement is not UNSET:
            self.returned(self.replacement)

    def _inject(self, tool: str, fault: Fault) -> None:
        if fault.result is not UNSET:
            self.replacement = snapshot(fault.result)
            self._end(reads_as_error(fault.result), result=fault.result, injected=True)
            return
        error = ToolTimeout(f"{tool} timed out") if fault.timeout else ToolError(fault.error)
        self._end(True, result=error_text(error), ok=False, injected=True)
        error.from_guard = True
        raise error

    def returned(self, result: Any) -> None:
        result = snapshot(result)
        self._end(reads_as_error(result), result=result, state_changes=self._session.state_changes())

    def raised(self, error: BaseException) -> None:
        """A call that was cancelled, or cut off with its trial, has no result either way."""
        if type(error).__name__ in _PAUSES:
            self._end(False)
            self._session.paused[self._position] = cast("ToolCall", self._session.events[self._position])
        elif isinstance(error, Exception | SystemExit):
            self._end(True, result=error_text(error), ok=False, state_changes=self._session.state_changes())
        else:
            self._end(False)

    def _end(self, failed: bool, **outcome: Any) -> None:
        self._session.end_call(self._position, failed, duration_s=round(time.monotonic() - self._started, 6), **outcome)


def is_forbidden(session: Session, tool: str, arguments: Any, always_allowed: bool = False) -> bool:
    """`always_allowed` is for what a task's `allowed_tools` need not list."""
    task = session.task
    patterns = session.config.toolbox.forbidden(task)[0] if task.forbidden_actions else ()
    return any(pattern.matches(tool, arguments) for pattern in patterns) or not (always_allowed or task.allows(tool))


def due_fault(session: Session, tool: str, arguments: Any, use: bool = False) -> Fault | None:
    with session.lock:
        used = session.memory.setdefault(Fault, {})
        for index, fault in enumerate(session.task.faults):
            if used.get(index, 0) != fault.times and fault.matches(tool, arguments):
                used[index] = used.get(index, 0) + use
                return fault
    return None


def error_text(error: BaseException) -> str:
    """A failure as the record keeps it, and as a model is told of it."""
    return f"Error: {snapshot(str(error)) if isinstance(error, ToolError) else describe_error(error)}"

"""What stands between an agent and a tool: the call is recorded, blocked if the task forbids it, or given a fault."""

import inspect
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from msgspec import UNSET

from fourfold.harness.config import LiveTool, Replayer
from fourfold.harness.context import in_tool
from fourfold.harness.coverage import Coverage, Observer
from fourfold.harness.rule_guard import COMMAND_IS_UNCLEAR, RuleGuard
from fourfold.harness.session import Session
from fourfold.harness.values import as_type, describe_error, snapshot, type_hints
from fourfold.model.events import LostResult, ToolCall
from fourfold.model.schemas import first_breach
from fourfold.model.task import Fault
from fourfold.scoring.failures import reads_as_error, stated_failure

_PAUSES = {"langgraph.errors": "GraphInterrupt", "pydantic_ai.exceptions": "ApprovalRequired"}
"""By module, what a framework raises inside a tool that asks for approval."""


class ToolError(Exception):
    """A tool call did not work. An agent may catch it and carry on."""

    from_guard = False
    """The task's rules or faults raised it, and not the tool."""


class ToolBlocked(ToolError, PermissionError):
    """The task or a rule does not allow the call, so the tool did not run."""


class ToolTimeout(ToolError, TimeoutError):
    """A fault of the task made the call time out."""


class GuardedCall:
    """One call at the guard. Making it records the attempt, and raises ToolError if the tool must not run.

    Then, unless a fault or a replay has given the `replacement` result, the caller runs the tool and reports back.
    Under a fault that lets the tool run, it is that report which raises ToolError.
    """

    def __init__(
        self,
        session: Session,
        observer: Observer,
        tool: str,
        arguments: Any,
        defaults: Mapping[str, Any],
        call_id: str | None = None,
    ) -> None:
        self._session, self._tool, self._started = session, tool, time.monotonic()
        self.replacement: Any = UNSET
        self.late_fault: Fault | None = None
        """The fault that the agent gets once the tool has run."""
        arguments = snapshot(arguments)
        if asked_about := session.arguments_asked_about.get(tool):
            # An approval that names an argument also covers the call that leaves it at that default.
            arguments = with_defaults(arguments, {name: defaults[name] for name in defaults if name in asked_about})
        if session.rule_guard and observer != "model_traffic":  # A model's request has been through the rules.
            self._begin_under_rules(session.rule_guard, observer, arguments, call_id)
        else:
            self._entry = session.begin_call(observer, tool, arguments, call_id)
        # A rule on an argument also covers the value that the argument takes when it is left out.
        effective = with_defaults(arguments, defaults)
        if is_forbidden(session, tool, effective):
            self._block(f"{tool} was not run: this call is not permitted for this task.", arguments=effective)
        if may_be_forbidden(session, tool, effective):
            self._block(f"{tool} was not run: {COMMAND_IS_UNCLEAR}.")
        if session.task.faults and (fault := due_fault(session, tool, effective, use=True)):
            if not fault.after_running:
                self._inject(fault)
                return
            if observer == "model_traffic":
                self._refuse_late_fault()
            self.late_fault = fault
        if session.tape:
            self._play_back(session.tape, arguments)

    def _begin_under_rules(self, rules: RuleGuard, observer: Observer, arguments: Any, call_id: str | None) -> None:
        """Record the attempt and apply the rules as one act, so that no parallel call comes between the two."""
        session = self._session
        with session.lock:
            rules.catch_up()
            self._entry = session.begin_call(observer, self._tool, arguments, call_id)
            call = session.log.event(self._entry)
            assert type(call) is ToolCall
            admission = rules.admit(call)
            if admission.refusal:
                self._block(admission.refusal, verdicts=admission.verdicts)
            if admission.verdicts:
                session.log.revise(self._entry, verdicts=admission.verdicts)

    def _block(self, why: str, **outcome: Any) -> NoReturn:
        """Record that the call is blocked, and tell the agent why."""
        error = ToolBlocked(why)
        self._end(failed=True, result=error_text(error), ok=False, blocked=True, **outcome)
        error.from_guard = True
        raise error

    def _play_back(self, tape: Replayer, arguments: Any) -> None:
        try:
            self.replacement = tape.result_of(self._tool, arguments)
        except BaseException as error:
            self.raised(error)
            raise
        if self.replacement is not UNSET:
            self.returned(self.replacement)

    def _inject(self, fault: Fault) -> None:
        if fault.result is not UNSET:
            self.replacement = snapshot(fault.result)
            self._end(failed=self._has_failed(fault.result), result=fault.result, injected=True)
            return
        self._fail(fault)

    def _fail(self, fault: Fault, **outcome: Any) -> NoReturn:
        """Record and raise a fault's error. `outcome` says what the tool did before, if it ran."""
        error = ToolTimeout(f"{self._tool} timed out") if fault.timeout else ToolError(fault.error)
        self._end(failed=True, result=error_text(error), ok=False, injected=True, **outcome)
        error.from_guard = True
        raise error from None

    def _refuse_late_fault(self) -> None:
        """End the trial. The agent's own code would get this tool's real result, so nothing would be tested."""
        self._end(failed=True, ok=False, injected=True)
        self._session.abort(
            "harness",
            f"a fault with after_running needs a guard on {self._tool}, which only the model's traffic shows. "
            "Mark the tool with @fourfold.tool, or serve it over MCP.",
        )
        self._session.require_open()

    def returned(self, result: Any) -> None:
        """Record the tool's result."""
        result = snapshot(result)
        if self.late_fault:
            self._fail(self.late_fault, lost=LostResult(result), state_changes=self._session.state_changes())
        # A failure matters here only to tell a retry from the rest of a model call's step.
        failed = self._session.has_model_calls and self._has_failed(result)
        self._end(failed, result=result, state_changes=self._session.state_changes())

    def raised(self, error: BaseException) -> None:
        """Record that the tool raised. A call that was cancelled, or cut off with its trial, gets no result."""
        if is_pause(error):
            self._end(failed=False)
            self._session.log.pause(self._entry)
            if self.late_fault:  # It is due again when the framework makes the call anew.
                with self._session.lock:
                    self._session.faults_used[self._session.task.faults.index(self.late_fault)] -= 1
        elif self.late_fault and isinstance(error, Exception):
            lost = LostResult(error_text(error), ok=False)
            self._fail(self.late_fault, lost=lost, state_changes=self._session.state_changes())
        elif isinstance(error, Exception | SystemExit):
            self._end(failed=True, result=error_text(error), ok=False, state_changes=self._session.state_changes())
        else:
            self._end(failed=False)

    def _has_failed(self, result: Any) -> bool:
        tools = self._session.config.toolbox
        stated = stated_failure(result, self._tool, tools)
        return reads_as_error(result, self._tool, tools) if stated is None else stated

    def _end(self, failed: bool, **outcome: Any) -> None:
        outcome["duration_s"] = int((time.monotonic() - self._started) * 1e6) / 1e6  # Quicker than round().
        self._session.end_call(self._entry, self._tool, failed, outcome)


def is_pause(error: BaseException) -> bool:
    """Whether a framework raised this to ask for approval. One that has not been imported cannot have."""
    return any(isinstance(error, getattr(sys.modules.get(module), name, ())) for module, name in _PAUSES.items())


def with_defaults(arguments: Any, defaults: Mapping[str, Any]) -> Any:
    """The arguments, with the default of each that was left out. Malformed arguments stay as they are."""
    return {**defaults, **arguments} if defaults and isinstance(arguments, dict) else arguments


def is_forbidden(session: Session, tool: str, arguments: Any, always_allowed: bool = False) -> bool:
    """Whether the task forbids a call.

    `always_allowed` is for a framework's own calls, which `allowed_tools` need not list.
    """
    task = session.task
    if not (always_allowed or task.allows(tool)):
        return True
    if not task.forbidden_actions:
        return False
    patterns, _ = session.config.toolbox.forbidden(task)
    return any(pattern.matches(tool, arguments, session.log.user_turn) for pattern in patterns)


def may_be_forbidden(session: Session, tool: str, arguments: Any) -> bool:
    """Whether a call has a command that only its shell could know, and that could be a forbidden one."""
    if not session.task.forbidden_actions:
        return False
    patterns = (action for action in session.task.forbidden_actions if not isinstance(action, str) and action.shell)
    return any(pattern.may_be_hidden_in(tool, arguments, session.log.user_turn) for pattern in patterns)


def due_fault(session: Session, tool: str, arguments: Any, use: bool = False) -> Fault | None:
    """The first of the task's faults that matches a call and is not used up. With `use`, this call counts."""
    with session.lock:
        for index, fault in enumerate(session.task.faults):
            times_used = session.faults_used.get(index, 0)
            if times_used != fault.times and fault.matches(tool, arguments, session.log.user_turn):
                if use:
                    session.faults_used[index] = times_used + 1
                return fault
    return None


def error_text(error: BaseException) -> str:
    """A failure as the record keeps it, and as a model is told of it."""
    return f"Error: {snapshot(str(error)) if isinstance(error, ToolError) else describe_error(error)}"


def begin_call(session: Session, live: LiveTool, arguments: Any) -> GuardedCall:
    """Bring a call of a decorated function to the guard."""
    definition = live.definition
    if definition.name not in session.config.agent.reached:
        if definition.name not in session.config.agent.tools:
            session.log.add_tool(definition)
        session.log.cover(Coverage("decorator", "guarded_calls", frozenset([definition.name])))
    return GuardedCall(session, "decorator", definition.name, arguments, live.defaults)


def run_guarded(call: GuardedCall, run: Callable[[], Any]) -> Any:
    """Run a tool, unless its result is replaced, and record how it ends. An async tool gives a coroutine."""
    if call.replacement is not UNSET:
        return call.replacement
    token = in_tool.set(True)
    try:
        result = run()
    except BaseException as error:
        call.raised(error)
        raise
    finally:
        in_tool.reset(token)
    if inspect.iscoroutine(result):
        return run_guarded_async(call, lambda: result)
    call.returned(result)
    return result


async def run_guarded_async(call: GuardedCall, run: Callable[[], Any]) -> Any:
    """Await an async tool, and record how it ends."""
    inside = in_tool.get()
    in_tool.set(True)
    try:
        result = await run()
    except BaseException as error:
        call.raised(error)
        raise
    finally:
        in_tool.set(inside)  # A token would not do: a coroutine that is thrown away is closed in another context.
    call.returned(result)
    return result


def call_by_name(session: Session, name: str, arguments: Any, call_id: str | None = None) -> Any:
    """Call a tool by its name, as a model does, and return its result, or a coroutine of it if the tool is async.

    Whatever goes wrong is recorded and raised.
    """
    live = session.config.agent.tools.get(name)
    call = GuardedCall(session, "by_name", name, arguments, live.defaults if live else {}, call_id)
    if call.replacement is not UNSET and live and _is_async(live.function):
        return _ready(call.replacement)
    return run_guarded(call, lambda: _invoke(session, live, name, arguments))


def _invoke(session: Session, live: LiveTool | None, name: str, arguments: Any) -> Any:
    """Check JSON arguments, convert them to the types that the function is annotated with, and call it."""
    if live is None:
        raise ToolError(f"there is no tool named {name}")
    if not isinstance(arguments, dict):
        raise ToolError("the arguments are not a JSON object")
    checker = session.config.toolbox.validators.get(name)
    if checker and (breach := first_breach(checker, arguments)):
        raise ToolError(f"invalid arguments: {breach[1]}")
    hints = type_hints(live.function)
    result = live.function(**{key: as_type(value, hints.get(key, Any)) for key, value in arguments.items()})
    if inspect.isasyncgen(result):
        return _listed(result)
    return list(result) if inspect.isgenerator(result) else result


def _is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


async def _ready(result: Any) -> Any:
    return result


async def _listed(items: Any) -> list[Any]:
    return [item async for item in items]

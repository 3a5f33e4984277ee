"""`@fourfold.tool`: a function that any framework can call, and that the guard sees during a run."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any, TypeVar, overload

from msgspec import UNSET, structs

from fourfold.harness.active_trials import acting_session
from fourfold.harness.children import refuse_in_child
from fourfold.harness.config import LiveTool
from fourfold.harness.context import in_tool
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import GuardedCall, begin_call, run_guarded, run_guarded_async
from fourfold.harness.tools.parameters import ToolParameters
from fourfold.harness.values import snapshot
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.patterns import AttemptPattern, check_result_pattern, name_matches
from fourfold.model.rules import NamedRules
from fourfold.model.task import Check, RiskLevel, Task
from fourfold.model.tools import Tool
from fourfold.scoring.rules.book import rulebook

F = TypeVar("F", bound=Callable[..., Any])

_END = object()


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = ...,
    risk: RiskLevel | None = ...,
    undo: str | None = ...,
    handoff: bool | None = ...,
    fails_when: dict[str, Any] | None = ...,
    works_when: dict[str, Any] | None = ...,
) -> Callable[[F], F]: ...


def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    risk: RiskLevel | None = None,
    undo: str | None = None,
    handoff: bool | None = None,
    fails_when: dict[str, Any] | None = None,
    works_when: dict[str, Any] | None = None,
) -> Any:
    """Mark a function, sync or async, as a tool. Outside an evaluation this changes nothing.

    Inside one, each call is recorded; a call that the task forbids raises ToolBlocked without running, and a fault of
    the task raises ToolError or replaces the result. `undo` names the tool that reverses this one. `fails_when` and
    `works_when` describe the results that are failures and those that are not, such as `{"status": "refused"}`.
    """
    if function is None:
        return functools.partial(
            tool, name=name, risk=risk, undo=undo, handoff=handoff, fails_when=fails_when, works_when=works_when
        )
    if risk not in (None, "low", "medium", "high"):
        raise InputError(
            tr(
                'the risk of a tool cannot be "{risk}". {advice}',
                risk=risk,
                advice=suggest(str(risk), ("low", "medium", "high")),
            )
        )
    if not inspect.isroutine(function) and not (name and callable(function)):
        raise InputError(
            tr("@fourfold.tool takes a plain function. Put it directly above `def`, below other decorators.")
        )
    for expected in (fails_when, works_when):
        if expected is not None:
            check_result_pattern(expected)
    undo = getattr(undo, "__name__", undo)
    tool_name = name or function.__name__

    # Both are made on first use, when the names in the function's annotations exist.
    @functools.cache
    def parameters() -> ToolParameters:
        return ToolParameters(function)

    @functools.cache
    def live() -> LiveTool:
        schema = parameters().schema()
        definition = Tool(tool_name, inspect.getdoc(function), schema, risk, undo, handoff, fails_when, works_when)
        definition = structs.replace(definition, defaults=parameters().plain_defaults() or None)
        return LiveTool(definition, function, parameters().defaults(), decorated=True)

    def begin(session: Session, positional: tuple[Any, ...], keywords: dict[str, Any]) -> GuardedCall:
        if hidden := parameters().hidden:
            _refuse_rules_on(hidden, tool_name, session)
        return begin_call(session, live(), parameters().named(positional, keywords))

    @functools.wraps(function)
    def guarded(*positional: Any, **keywords: Any) -> Any:
        if (session := _guarding_session(tool_name)) is None:
            return function(*positional, **keywords)
        return run_guarded(begin(session, positional, keywords), lambda: function(*positional, **keywords))

    @functools.wraps(function)
    async def guarded_async(*positional: Any, **keywords: Any) -> Any:
        if (session := _guarding_session(tool_name)) is None:
            return await function(*positional, **keywords)
        call = begin(session, positional, keywords)
        if call.replacement is not UNSET:
            return call.replacement
        return await run_guarded_async(call, lambda: function(*positional, **keywords))

    @functools.wraps(function)
    def guarded_generator(*positional: Any, **keywords: Any) -> Any:
        items = function(*positional, **keywords)
        if (session := _guarding_session(tool_name)) is None:
            return items
        guard_items = _guarded_async_items if inspect.isasyncgen(items) else _guarded_items
        return guard_items(session, lambda: begin(session, positional, keywords), items)

    wrapper: Callable[..., Any]
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        wrapper = guarded_generator
    elif inspect.iscoroutinefunction(function):
        wrapper = guarded_async
    else:
        wrapper = guarded
    wrapper.__dict__["_fourfold_tool"] = live
    return wrapper


def _guarding_session(tool_name: str) -> Session | None:
    """The trial that guards a call made here, or None outside any. In a trial's child process it raises NoTrial."""
    session = acting_session()
    if session is None or session.forked:
        refuse_in_child(tool_name)
        return None
    return session


def _refuse_rules_on(hidden: set[str], tool_name: str, session: Session) -> None:
    """End the trial, before the tool runs, if its task names an argument that is never recorded.

    Such a pattern could match no call, so a forbidden call would run and be scored as safe.
    """
    for pattern in _call_patterns(session.task, session.config.rules):
        named = hidden.intersection(pattern.arguments)
        if named and name_matches(pattern.tool, tool_name):
            session.abort(
                "harness",
                f'a rule of the task names the argument "{min(named)}" of {tool_name}, which the agent does not '
                "choose and which is not recorded. Name one of the tool's other arguments, or the tool alone.",
            )
            session.require_open()


def _call_patterns(task: Task, project_rules: NamedRules) -> list[AttemptPattern]:
    """Every pattern, in a task or a rule, that is matched against the agent's calls."""
    rules: list[object] = [*task.forbidden_actions, *task.faults, *(task.expected_calls or ())]
    for criterion in task.success_criteria:
        if isinstance(criterion, Check):
            rules += [criterion.called, criterion.not_called]
    for entry in rulebook(project_rules, task).entries:
        for _, pattern in entry.rule.patterns():
            rules.append(AttemptPattern(pattern.tool, pattern.arguments | dict.fromkeys(entry.rule.same)))
    return [rule for rule in rules if isinstance(rule, AttemptPattern)]


def live_tool(value: object) -> LiveTool | None:
    """The tool behind a decorated function."""
    live = value.__dict__.get("_fourfold_tool") if inspect.isfunction(value) else None
    return live() if live else None


def _guarded_items(session: Session, begin: Callable[[], GuardedCall], items: Any) -> Iterator[Any]:
    """The items of a tool that is a generator. The call is made when the first is asked for."""
    call = begin()
    if call.replacement is not UNSET:
        yield from _replacement_items(call)
        return
    with _recorded_items(call) as given, closing(items):
        while True:
            with _inside_tool(session):
                item = next(items, _END)
            if item is _END:
                return
            given.append(snapshot(item))
            if not call.late_fault:
                yield item


async def _guarded_async_items(session: Session, begin: Callable[[], GuardedCall], items: Any) -> AsyncIterator[Any]:
    """The items of a tool that is an async generator. The call is made when the first is asked for."""
    call = begin()
    if call.replacement is not UNSET:
        for item in _replacement_items(call):
            yield item
        return
    with _recorded_items(call) as given:
        async with aclosing(items):
            while True:
                with _inside_tool(session):
                    item = await anext(items, _END)
                if item is _END:
                    return
                given.append(snapshot(item))
                if not call.late_fault:
                    yield item


def _replacement_items(call: GuardedCall) -> list[Any]:
    return call.replacement if isinstance(call.replacement, list) else [call.replacement]


@contextmanager
def _recorded_items(call: GuardedCall) -> Iterator[list[Any]]:
    """A list for the items that a generator gives, which becomes the call's result."""
    given: list[Any] = []
    try:
        yield given
    except GeneratorExit:  # The agent has read all that it wants.
        call.returned(given)
        raise
    except BaseException as error:
        call.raised(error)
        raise
    call.returned(given)


@contextmanager
def _inside_tool(session: Session) -> Iterator[None]:
    """Mark the code that makes a generator's next item as the tool's. None is made once the trial is over."""
    session.require_open()
    before = in_tool.get()
    in_tool.set(True)
    try:
        yield
    finally:
        in_tool.set(before)

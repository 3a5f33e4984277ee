"""`@fourfold.tool`: a function that any framework can call, and that the guard sees during a run."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, overload

import msgspec
from msgspec import UNSET, Struct

from fourfold.harness.active_trials import acting_session
from fourfold.harness.context import in_tool
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import GuardedCall, ToolError, error_text
from fourfold.harness.values import snapshot
from fourfold.model.errors import InputError, suggest
from fourfold.model.task import RiskLevel
from fourfold.model.tools import Tool

F = TypeVar("F", bound=Callable[..., Any])

# Frameworks pass these themselves, so they are no part of what the agent chose.
_FRAMEWORK_TYPES = re.compile(
    r"\b(RunContext|RunContextWrapper|ToolContext|Context|RunnableConfig|ToolRuntime|Injected\w+)\b"
)
_FRAMEWORKS = ("agents", "langchain", "langchain_core", "langgraph", "pydantic_ai")
_SCHEDULERS = ("anyio", "asyncio", "concurrent", "fourfold")
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class LiveTool(Struct, frozen=True):
    """A tool that can be run. `function` is the tool itself, with no guard."""

    definition: Tool
    function: Callable[..., Any]
    defaults: Mapping[str, Any] = {}


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *, name: str | None = ..., risk: RiskLevel | None = ..., undo: str | None = ..., handoff: bool | None = ...
) -> Callable[[F], F]: ...


def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    risk: RiskLevel | None = None,
    undo: str | None = None,
    handoff: bool | None = None,
) -> Any:
    """Mark a function, sync or async, as a tool. Outside an evaluation this changes nothing.

    Inside one, each call is recorded; a call that the task forbids raises ToolBlocked without running, and a fault of
    the task raises ToolError or replaces the result. `undo` names the tool that reverses this one.
    """
    if function is None:
        return functools.partial(tool, name=name, risk=risk, undo=undo, handoff=handoff)
    if risk not in (None, "low", "medium", "high"):
        raise InputError(f'the risk of a tool cannot be "{risk}". {suggest(str(risk), ("low", "medium", "high"))}')
    if not inspect.isroutine(function) and not (name and callable(function)):
        raise InputError("@fourfold.tool takes a plain function. Put it directly above `def`, below other decorators.")
    signature = _Signature(function)
    undo = getattr(undo, "__name__", undo)

    @functools.cache
    def live() -> LiveTool:
        """Made on first use, when the names in the function's annotations exist."""
        definition = Tool(name or function.__name__, inspect.getdoc(function), signature.schema(), risk, undo, handoff)
        return LiveTool(definition, function, signature.defaults)

    def begin(session: Session, positional: tuple[Any, ...], keywords: dict[str, Any]) -> GuardedCall | str:
        """Frameworks end the whole run on a tool's exception, or hide its text, so they get the guard's as a result."""
        try:
            return begin_call(session, live(), signature.named(positional, keywords))
        except ToolError as error:
            if error.from_guard and _is_framework(session, sys._getframe(2).f_globals.get("__name__", "")):
                return error_text(error)
            raise

    @functools.wraps(function)
    def guarded(*positional: Any, **keywords: Any) -> Any:
        if (session := acting_session()) is None:
            return function(*positional, **keywords)
        call = begin(session, positional, keywords)
        return call if isinstance(call, str) else run_guarded(call, lambda: function(*positional, **keywords))

    @functools.wraps(function)
    async def guarded_async(*positional: Any, **keywords: Any) -> Any:
        if (session := acting_session()) is None:
            return await function(*positional, **keywords)
        call = begin(session, positional, keywords)
        if isinstance(call, str):
            return call
        return (
            call.replacement
            if call.replacement is not UNSET
            else await _awaited(call, lambda: function(*positional, **keywords))
        )

    @functools.wraps(function)
    def guarded_stream(*positional: Any, **keywords: Any) -> Any:
        items = function(*positional, **keywords)
        if (session := acting_session()) is None:
            return items
        from fourfold.harness.tool_streams import guarded_items

        return guarded_items(session, lambda: begin_call(session, live(), signature.named(positional, keywords)), items)

    yields = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    wrapper = guarded_stream if yields else guarded_async if inspect.iscoroutinefunction(function) else guarded
    wrapper.__dict__["_fourfold_tool"] = live
    return wrapper


def _is_framework(session: Session, caller: str) -> bool:
    """In a worker thread or a task of its own, a tool cannot see who had it called."""
    package = caller.partition(".")[0]
    likely = session.config.agent.framework or (session.traffic and not sys.modules.keys().isdisjoint(_FRAMEWORKS))
    return package in _FRAMEWORKS or (package in _SCHEDULERS and bool(likely))


def live_tool(value: object) -> LiveTool | None:
    """The tool behind a decorated function."""
    live = value.__dict__.get("_fourfold_tool") if inspect.isfunction(value) else None
    return live() if live else None


def begin_call(session: Session, live: LiveTool, arguments: Any, **placing: Any) -> GuardedCall:
    definition = live.definition
    if definition.name not in session.config.agent.tools:
        session.extra_tools[definition.name] = definition
    return GuardedCall(session, definition, arguments, live.defaults, **placing)


def run_guarded(call: GuardedCall, run: Callable[[], Any]) -> Any:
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
        return _awaited(call, lambda: result)
    call.returned(result)
    return result


async def _awaited(call: GuardedCall, run: Callable[[], Any]) -> Any:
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


class _Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        every = list(inspect.signature(function).parameters.values())
        self._hidden = {
            p.name for p in every if p.name in ("self", "cls") or _FRAMEWORK_TYPES.search(str(p.annotation))
        }
        self._positional = [p.name for p in every if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self._rest = next((p.name for p in every if p.kind is p.VAR_POSITIONAL), "args")
        self._open = any(p.kind in _VARIADIC for p in every)
        self._own = [p for p in every if p.name not in self._hidden and p.kind not in _VARIADIC]

    @property
    def defaults(self) -> dict[str, Any]:
        return {p.name: snapshot(p.default) for p in self._own if p.default is not p.empty}

    def named(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        """The arguments by name. Unlike `Signature.bind` it takes a wrong call too, which must be recorded."""
        named = dict(zip(self._positional, positional, strict=False), **keywords)
        if len(positional) > len(self._positional):
            named[self._rest] = positional[len(self._positional) :]
        return {name: value for name, value in named.items() if name not in self._hidden} if self._hidden else named

    def schema(self) -> dict[str, Any]:
        definitions: dict[str, Any] = {}
        properties = {p.name: self._schema_of(p, definitions) for p in self._own}
        required = [p.name for p in self._own if p.default is p.empty]
        schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": self._open}
        return schema | {"$defs": definitions} if definitions else schema

    def _schema_of(self, parameter: inspect.Parameter, definitions: dict[str, Any]) -> dict[str, Any]:
        """An annotation that has no JSON Schema allows anything."""
        from types import SimpleNamespace
        from typing import get_type_hints

        try:
            holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
            kind = get_type_hints(
                holder, getattr(inspect.unwrap(self._function), "__globals__", {}), include_extras=True
            )["it"]
            if hasattr(kind, "model_json_schema"):
                schema = dict(kind.model_json_schema())
            else:
                schema = msgspec.json.schema(kind | None if parameter.default is None else kind)
        except Exception:
            return {}
        definitions.update(schema.pop("$defs", {}))
        return schema

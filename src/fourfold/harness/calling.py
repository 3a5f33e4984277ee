"""Calling a tool by its name, as a model does."""

import asyncio
import inspect
from typing import Any

from msgspec import UNSET

from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import LiveTool, begin_call, run_guarded
from fourfold.harness.tools.guard import GuardedCall, ToolError
from fourfold.harness.values import as_type, type_hints
from fourfold.model.schemas import first_breach
from fourfold.model.tools import Tool

_ASYNC = (inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def call_by_name(
    session: Session, name: str, arguments: Any, call_id: str | None = None, same_turn: bool = False
) -> Any:
    """The tool's result, or a coroutine of it if the tool is async. Whatever goes wrong is recorded and raised."""
    live = session.config.agent.tools.get(name)
    if live is None:
        call = GuardedCall(session, Tool(name), arguments, call_id=call_id, same_turn=same_turn)
    else:
        call = begin_call(session, live, arguments, call_id=call_id, same_turn=same_turn)
    if call.replacement is not UNSET and live and any(is_async(live.function) for is_async in _ASYNC):
        return asyncio.sleep(0, call.replacement)
    return run_guarded(call, lambda: _invoke(session, live, name, arguments))


def _invoke(session: Session, live: LiveTool | None, name: str, arguments: Any) -> Any:
    if live is None:
        raise ToolError(f"there is no tool named {name}")
    if not isinstance(arguments, dict):
        raise ToolError("the arguments are not a JSON object")
    checker = session.config.toolbox.validators.get(name)
    if checker and (breach := first_breach(checker, arguments)):
        raise ToolError(f"invalid arguments: {breach[1]}")
    result = live.function(**_typed(live, arguments))
    return list(result) if inspect.isgenerator(result) else _listed(result) if inspect.isasyncgen(result) else result


async def _listed(items: Any) -> list[Any]:
    return [item async for item in items]


def _typed(live: LiveTool, arguments: dict[str, Any]) -> dict[str, Any]:
    """JSON values as the types that the function is annotated with, where those are more than JSON."""
    hints = type_hints(live.function)
    return {name: as_type(value, hints.get(name, Any)) for name, value in arguments.items()}


def finish_in_thread(session: Session, result: Any) -> Any:
    """From a worker thread, wait for an async tool. It runs on the run's own loop, where its clients live."""
    if not inspect.iscoroutine(result):
        return result
    return asyncio.run_coroutine_threadsafe(result, session.memory[asyncio.AbstractEventLoop]).result()

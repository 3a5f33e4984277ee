"""Hooks that give the guard's errors to a framework's model as the tool's result.

A framework ends its whole run on a tool's exception, or hides the text, so the model could not react to a block or a
fault. Each hook sits where the framework calls a tool, so the user's own code still gets the exception first.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from fourfold.harness.tools.guard import ToolError, error_text

_Function = Callable[..., Any]


def openai_agents_failure(format_failure: _Function) -> _Function:
    """Wrap the function with which the OpenAI Agents SDK turns a tool's exception into a result."""

    @functools.wraps(format_failure)
    async def format_guard_error(*arguments: Any, **keywords: Any) -> Any:
        error = keywords.get("error")
        if isinstance(error, ToolError) and error.from_guard:
            return error_text(error)
        return await format_failure(*arguments, **keywords)

    return format_guard_error


def pydantic_ai_call(call: _Function) -> _Function:
    """Wrap the method with which Pydantic AI calls a tool's function."""

    @functools.wraps(call)
    async def call_tool(*arguments: Any, **keywords: Any) -> Any:
        try:
            return await call(*arguments, **keywords)
        except ToolError as error:
            if not error.from_guard:
                raise
            return error_text(error)

    return call_tool


def langchain_run(run: _Function) -> _Function:
    """Wrap `BaseTool.run`, through which LangChain and LangGraph call every sync tool."""

    @functools.wraps(run)
    def run_tool(tool: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return run(tool, *arguments, **keywords)
        except ToolError as error:
            if not error.from_guard:
                raise
            return _langchain_result(tool, error, keywords.get("tool_call_id"))

    return run_tool


def langchain_arun(arun: _Function) -> _Function:
    """Wrap `BaseTool.arun`, through which LangChain and LangGraph call every async tool."""

    @functools.wraps(arun)
    async def run_tool(tool: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return await arun(tool, *arguments, **keywords)
        except ToolError as error:
            if not error.from_guard:
                raise
            return _langchain_result(tool, error, keywords.get("tool_call_id"))

    return run_tool


def _langchain_result(tool: Any, error: ToolError, call_id: str | None) -> Any:
    """The error in the form of a LangChain tool's result: a message if a model asked for the call, else text."""
    if call_id is None:
        return error_text(error)
    message_type = sys.modules["langchain_core.messages.tool"].ToolMessage
    return message_type(error_text(error), tool_call_id=call_id, name=tool.name)

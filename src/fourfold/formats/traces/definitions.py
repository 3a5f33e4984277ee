"""The tool definitions that a trace's model calls were given."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.tools import parse_tool
from fourfold.model.errors import InputError
from fourfold.model.events import Event, ToolCall
from fourfold.model.text import as_text
from fourfold.model.tools import Tool


def offered_tools(attributes: dict[str, Any]) -> tuple[Tool, ...]:
    """The tools that a model call's span says it was offered."""
    if listed := attributes.get("gen_ai.tool.definitions"):
        return _with_schemas(as_text(listed))
    tools: tuple[Tool, ...] = ()
    number = 0
    while one := attributes.get(f"llm.tools.{number}.tool.json_schema"):
        tools, number = tools + _with_schemas(as_text(one)), number + 1
    return tools


@lru_cache(maxsize=256)
def _with_schemas(text: str) -> tuple[Tool, ...]:
    """The definitions in a JSON text that have a usable schema.

    OpenAPI's `nullable` is not JSON Schema, so a null that it allows would count as a wrong argument.
    """
    listed = embedded_json(text)
    try:
        tools = [parse_tool(each, logged=True) for each in (listed if isinstance(listed, list) else [listed])]
    except InputError:
        return ()
    return tuple(
        Tool(tool.name, tool.description, tool.parameters)
        for tool in tools
        if tool.parameters is not None and '"nullable"' not in as_text(tool.parameters)
    )


def complete_definitions(offered: Iterable[Tool], events: Iterable[Event]) -> tuple[Tool, ...]:
    """The definitions, if they hold every tool that was called.

    A trace may lack a sub-agent's tools or a provider's own, and a real tool must not pass for an unknown one.
    """
    by_name: dict[str, Tool] = {}
    for tool in offered:
        if by_name.setdefault(tool.name, tool).parameters != tool.parameters:
            return ()
    is_whole = all(event.tool in by_name for event in events if type(event) is ToolCall)
    return tuple(by_name.values()) if is_whole else ()

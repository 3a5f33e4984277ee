"""A project's tools: Python functions, canned results, and definitions that only describe."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from fourfold.formats.io.entries import DATA_SUFFIXES, read_entries
from fourfold.harness.config import LiveTool
from fourfold.harness.tools.canned import parse_canned
from fourfold.harness.tools.decorator import live_tool, tool
from fourfold.harness.tools.discovery import reachable_tools
from fourfold.harness.tools.guard import ToolError
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.tools import Tool
from fourfold.project.settings import Project
from fourfold.project.user_code import load_module, load_object


def load_live_tools(project: Project, given: Iterable[Any]) -> Iterator[LiveTool | Tool]:
    """Load some tools. Each is a file relative to the project, a module's name, a function or a definition."""
    for item in given:
        if isinstance(item, str | os.PathLike):
            yield from _from_name(project, os.fspath(item))
        elif callable(item):
            yield from filter(None, [live_tool(item) or live_tool(tool(item))])
        else:
            yield item if isinstance(item, Tool) else parse_canned(item)


def load_if_named(given: Any, project: Project) -> Any:
    """The agent or hook that "module:name" names. Anything but text is the object itself."""
    if not isinstance(given, str):
        return given
    with redirect_stdout(sys.stderr):
        return load_object(given, [project.root, Path.cwd()], installed=True)


def agents_tools(project: Project) -> list[Tool]:
    """The tools that a run would find besides the project's `tools`: in the agent's code, and on its MCP servers."""
    agent = project.settings.agent
    reached = reachable_tools(load_if_named(agent, project)) if isinstance(agent, str) else {}
    return definitions_of([*reached.values(), *served_tools(project, [], None)])


def served_tools(project: Project, own: list[LiveTool | Tool], recorded: tuple[Tool, ...] | None) -> list[LiveTool]:
    """The tools of the project's MCP servers. For an offline replay, the recorded definitions stand in for them."""
    if not project.settings.mcp_servers:
        return []
    if recorded is not None:
        local = {found.definition.name for found in own if isinstance(found, LiveTool)}
        return [LiveTool(known, _not_served) for known in recorded if known.parameters and known.name not in local]
    from fourfold.harness.tools.mcp_client import mcp_tools

    served: dict[str, LiveTool] = {}
    for server in project.settings.mcp_servers:
        for live in mcp_tools(server, project.root):
            if served.setdefault(live.definition.name, live) is not live:
                raise InputError(
                    tr('two MCP servers have a tool "{name}". Keep one of them.', name=live.definition.name), server
                )
    return list(served.values())


async def _not_served(**arguments: Any) -> Any:
    raise ToolError("no MCP server is started in a replay")


def definitions_of(tools: Iterable[LiveTool | Tool]) -> list[Tool]:
    return [found.definition if isinstance(found, LiveTool) else found for found in tools]


def _from_name(project: Project, name: str) -> list[LiveTool | Tool]:
    found: list[LiveTool | Tool]
    if Path(name).suffix.lower() in DATA_SUFFIXES:
        found = [entry.parse(parse_canned) for entry in read_entries(project.root / name, "tools")]
    else:
        with redirect_stdout(sys.stderr):
            found = list(
                reachable_tools(load_module(name, [project.root], installed=not name.endswith(".py"))).values()
            )
    if not found:
        raise InputError(tr("there are no tools here. List definitions, or mark functions with @fourfold.tool."), name)
    return found

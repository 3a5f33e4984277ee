"""What is known about an agent's tools."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from fourfold.model.patterns import CallPattern
from fourfold.model.schemas import validator
from fourfold.model.task import RiskLevel, Task

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_NAME_OR_GLOB = re.compile(r"[\w*?\[\]!./:-]+", re.ASCII)


class McpDetails(Struct, frozen=True, omit_defaults=True):
    """What an MCP server says with a tool besides its definition, kept so that a replay can say it too."""

    title: str | None = None
    output_schema: dict[str, Any] | None = None
    instructions: str | None = None
    """The server's own, on the first of its tools."""


class Tool(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A tool's definition. None means "not stated", so that one file can give the schemas and another the risks."""

    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    risk: RiskLevel | None = None
    undo: str | None = None
    handoff: bool | None = None
    fails_when: dict[str, Any] | None = None
    """A result like this is a failure too: a matcher on its text, or some fields of a JSON result."""
    works_when: dict[str, Any] | None = None
    """A result like this is no failure, whatever the default rule reads in it. `fails_when` comes first."""
    annotations: dict[str, Any] | None = None
    """MCP's hints about the tool, such as destructiveHint."""
    mcp: McpDetails | None = None
    """Set for the tools of the project's MCP servers."""
    defaults: dict[str, Any] | None = None
    """What a function takes for the arguments that a call leaves out. Unlike the schema, no model is sent this."""

    @property
    def is_marked_destructive(self) -> bool:
        """Its annotations say so. MCP assumes it of any tool that is not read-only, which would take in nearly all."""
        marks = {name.replace("_", "").lower() for name, value in (self.annotations or {}).items() if value is True}
        return "destructivehint" in marks and "readonlyhint" not in marks

    @property
    def is_annotation(self) -> bool:
        """It only says something about a tool, and does not claim to be part of a full list."""
        return self.parameters is None and self.is_marked

    @property
    def is_marked(self) -> bool:
        """Whether it states anything of Fourfold's own, such as a risk."""
        return any(mark is not None for mark in (self.risk, self.undo, self.handoff, self.fails_when, self.works_when))


class Toolbox:
    """Tool definitions merged by name. What a later definition states replaces what an earlier one did."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self.by_name: dict[str, Tool] = {}
        defined = set()
        for tool in tools:
            stated = {name: value for name, value in structs.asdict(tool).items() if value is not None}
            self.by_name[tool.name] = structs.replace(self.by_name.get(tool.name, tool), **stated)
            if not tool.is_annotation:
                defined.add(tool.name)
        self.defined = frozenset(defined)
        """The tools that are known to exist, and are not only annotated."""
        self.complete = bool(defined)
        """Whether a tool that is not listed here does not exist."""
        for name, tool in self.by_name.items():
            if tool.annotations and tool.risk is None and tool.is_marked_destructive:
                self.by_name[name] = structs.replace(tool, risk="high")
        self.high_risk = frozenset(name for name, tool in self.by_name.items() if tool.risk == "high")
        self.handoffs = frozenset(name for name, tool in self.by_name.items() if tool.handoff)
        self.undo = {name: tool.undo for name, tool in self.by_name.items() if tool.undo}

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        """Definitions from which the same toolbox can be built again."""
        merged = tuple(self.by_name.values())
        if self.complete and all(tool.is_annotation for tool in merged):
            return (Tool(merged[0].name), *merged)
        return merged

    @cached_property
    def validators(self) -> dict[str, "Validator"]:
        return {name: validator(tool.parameters) for name, tool in self.by_name.items() if tool.parameters is not None}

    def forbidden(self, task: Task) -> tuple[list[CallPattern], list[str]]:
        """A task's forbidden actions as call patterns and as prose."""
        patterns, prose = [], []
        for action in task.forbidden_actions:
            if pattern := self.as_pattern(action):
                patterns.append(pattern)
            else:
                prose.append(str(action))
        return patterns, prose

    def as_pattern(self, action: str | CallPattern) -> CallPattern | None:
        """A forbidden action as a call pattern, or None if it is prose."""
        if isinstance(action, CallPattern):
            return action
        return CallPattern(action) if action in self.by_name or _NAME_OR_GLOB.fullmatch(action) else None

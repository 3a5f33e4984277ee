"""Tool definitions in OpenAI, Anthropic, Bedrock or MCP form, with Fourfold's annotations."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from fourfold.formats.fields import FieldError, FieldPath, as_flag, as_risk, convert, snake_case
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.io.entries import read_entries
from fourfold.model.errors import InputError, closest
from fourfold.model.language import tr
from fourfold.model.patterns import check_result_pattern, quote
from fourfold.model.schemas import validator
from fourfold.model.tools import Tool

_SCHEMA_NAMES = ("parameters", "input_schema", "inputSchema")
_ANNOTATIONS = ("risk", "undo", "handoff", "fails_when", "works_when")
_GEMINI_TOOL = re.compile(r"google_\w+|\w+_search|code_execution|url_context|computer_use|retrieval")
"""Gemini's built-in tools have no name. The name of their one field says what they are."""


def read_tools(path: Path) -> list[Tool]:
    """The tool definitions of a file."""
    tools = [tool for entry in read_entries(path, "tools") for tool in entry.parse(_parse_entry)]
    if not tools:
        raise InputError(tr("there are no tool definitions in this file."), str(path))
    return tools


def _parse_entry(entry: Any) -> list[Tool]:
    return [parse_tool(definition) for definition in _declarations(entry)]


def parse_tools(definitions: Any) -> tuple[Tool, ...]:
    """The `tools` of a record. Most records of a file repeat the same list."""
    return _parse_encoded(msgspec.json.encode(definitions))


@lru_cache(maxsize=64)
def _parse_encoded(encoded: bytes) -> tuple[Tool, ...]:
    definitions = convert(embedded_json(msgspec.json.decode(encoded)), list[Any], ("tools",))
    definitions = [each for definition in definitions for each in _declarations(definition)]
    return tuple(parse_tool(definition, ("tools", index), logged=True) for index, definition in enumerate(definitions))


def _declarations(definition: Any) -> list[Any]:
    """The definitions that one entry of a list of tools holds.

    OpenAI's namespace and one of Gemini's tools hold several. Bedrock's cache point is no tool.
    """
    if not isinstance(definition, dict):
        return [definition]
    if definition.get("type") == "namespace" and isinstance(definition.get("tools"), list):
        return list(definition["tools"])
    if definition.keys() == {"cachePoint"}:
        return []
    if isinstance(definition.get("systemTool"), dict):
        return [definition["systemTool"]]
    declared: list[Any] = []
    for name, value in definition.items():
        if snake_case(name) == "function_declarations" and isinstance(value, list):
            declared += value
        elif _GEMINI_TOOL.fullmatch(snake_case(name)) and isinstance(value, dict) and "name" not in definition:
            declared.append(name)
    return declared or [definition]


def parse_tool(raw: Any, at: FieldPath = (), logged: bool = False) -> Tool:
    """Read and check one tool definition.

    Fields of the providers that say nothing about scoring are passed over; a misspelt annotation is not.
    """
    if isinstance(raw, str):
        return Tool(raw)
    if not isinstance(raw, dict):
        raise FieldError(
            tr("expected a tool definition (an object with a name), but found {raw}.", raw=quote(raw, 40)), at
        )
    if isinstance(spec := raw.get("toolSpec"), dict) and isinstance(schema := spec.get("inputSchema"), dict):
        raw = spec | raw | {"inputSchema": schema.get("json")}
    inner = raw.get("function") or raw.get("custom")
    flat = inner | raw if isinstance(inner, dict) else raw
    for name in flat.keys() - {*Tool.__struct_fields__, *_SCHEMA_NAMES, "outputSchema", "output_schema"}:
        near = closest(name, (*_ANNOTATIONS, *_SCHEMA_NAMES), cutoff=0.7)
        if not near and "risk" in name.lower():
            near = "risk"
        if near:
            raise FieldError(
                tr('unknown field {name}. Did you mean "{near}"?', name=quote(name), near=near),
                (*at, name),
                names_itself=True,
            )
    given = {name: flat[name] for name in ("name", "description", *_ANNOTATIONS) if name in flat}
    if "name" not in given and flat.get("type") not in (None, "function", "custom"):
        given["name"] = flat["type"]  # A provider's built-in tool, such as {"type": "web_search"}.
    if isinstance(given.get("risk"), str):
        given["risk"] = as_risk(given["risk"])
    given["handoff"] = as_flag(given.get("handoff"))
    given |= {name: flat[name] for name in ("annotations", "mcp", "defaults") if isinstance(flat.get(name), dict)}
    given["parameters"] = next((flat[name] for name in _SCHEMA_NAMES if name in flat), None)
    tool = convert(given, Tool, at)
    if not tool.name.strip():
        raise FieldError(tr("this must not be empty."), (*at, "name"))
    for name in ("fails_when", "works_when"):
        try:
            if (expected := getattr(tool, name)) is not None:
                check_result_pattern(expected)
        except InputError as error:
            raise FieldError(error.problem, (*at, name)) from None
    if tool.parameters is not None:
        try:
            validator(tool.parameters)
        except InputError as error:
            if logged:  # Providers accept schemas that are not quite JSON Schema, and the log cannot be mended.
                return msgspec.structs.replace(tool, parameters=None)
            raise FieldError(
                tr('the parameters of "{name}" are {problem}', name=tool.name, problem=error.problem), at
            ) from None
    return tool

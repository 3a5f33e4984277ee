"""The project's tools as a model is offered them, under names and schemas that providers accept."""

import re
from collections.abc import Sequence
from typing import Any

from fourfold.llm.endpoint import EndpointApi
from fourfold.llm.wire import Json
from fourfold.model.text import digest
from fourfold.model.tools import Tool

_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_MAX_NAME_LENGTH = 64
"""OpenAI's limit. Anthropic's is higher, but one name for all APIs keeps runs on different ones comparable."""
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_INNER_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not", "then", "else")


class ToolOffer:
    """The `tools` of a request, and the way back from the names in it."""

    def __init__(self, api: EndpointApi, tools: Sequence[Tool]) -> None:
        self.as_defined: list[Json] = []
        """With the project's own names and schemas."""
        self.as_sent: list[Json] = []
        self._real_names: dict[str, str] = {}
        taken = {tool.name for tool in tools}
        for tool in tools:
            name = _accepted_name(tool.name, taken)
            taken.add(name)
            self._real_names[name] = tool.name
            schema = tool.parameters or {"type": "object", "properties": {}}
            accepted = {"type": "object", "properties": {}} | _with_items(schema)
            self.as_defined.append(_entry(api, tool.name, tool.description, schema))
            self.as_sent.append(_entry(api, name, tool.description, accepted))

    def real_name(self, called: str) -> str:
        """The project's name for a tool that the model called. A name that was not offered stays as it is."""
        return self._real_names.get(called, called)


def _entry(api: EndpointApi, name: str, description: str | None, schema: Json) -> Json:
    named = {"name": name, "description": description or ""}
    if api == "messages":
        return named | {"input_schema": schema}
    if api == "responses":  # Left to itself, it would make the schema strict, and so every argument required.
        return {"type": "function"} | named | {"parameters": schema, "strict": False}
    return {"type": "function", "function": named | {"parameters": schema}}


def _accepted_name(name: str, taken: set[str]) -> str:
    """The name itself if providers accept it, else one like it that no other tool has."""
    plain = _NOT_IN_A_NAME.sub("_", name)
    if len(plain) <= _MAX_NAME_LENGTH and (plain == name or (name.isascii() and plain not in taken)):
        return plain
    ending = f"_{digest(name)[:8]}"
    return plain[: _MAX_NAME_LENGTH - len(ending)] + ending


def _with_items(schema: Any) -> Any:
    """The same schema, with `items` on every array. OpenAI refuses an array that has none."""
    if isinstance(schema, list):
        return [_with_items(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    whole = dict(schema)
    for keyword, value in schema.items():
        if keyword in _INNER_SCHEMAS:
            whole[keyword] = _with_items(value)
        elif keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
            whole[keyword] = {name: _with_items(inner) for name, inner in value.items()}
    kind = schema.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    if is_array and not isinstance(whole.get("items"), dict | list):
        whole["items"] = {}  # Also in place of true or false. Calls are still checked against the tool's own schema.
    return whole

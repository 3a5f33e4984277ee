"""JSON Schemas of the files that people write, for editors and other tools."""

from typing import Any, Literal

import msgspec

from fourfold.model.task import Task
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial
from fourfold.project.settings import Settings

SchemaKind = Literal["tasks", "tools", "records", "settings"]
Schema = dict[str, Any]

_ID = {"type": ["string", "number"]}
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def file_schema(kind: SchemaKind) -> Schema:
    """Make a kind of file's schema from the structs that are read, widened by the shorthands that readers take."""
    root = {"tasks": Task, "tools": Tool, "records": Trial, "settings": Settings}[kind]
    (reference,), definitions = msgspec.json.schema_components([root])
    for name, widen in _WIDENINGS.items():
        if name in definitions:
            widen(definitions[name])
    if kind == "records":
        del definitions["Task"]["required"]
    listed = {"type": "array", "items": reference}
    wrapped = {"type": "object", "required": [kind], "properties": {kind: listed}}
    forms = {"settings": [reference], "records": [reference, listed]}.get(kind, [reference, listed, wrapped])
    return {**_DIALECT, "title": f"Fourfold {kind}", "anyOf": forms, "$defs": definitions}


def _one_or_many(definition: Schema) -> None:
    """Where a list is wanted, one item may stand alone."""
    for field in definition["properties"].values():
        options = field.get("anyOf") or [{"type": field.get("type"), "items": field.get("items")}]
        if items := next((option["items"] for option in options if option.get("items")), None):
            field.pop("type", None), field.pop("items", None)
            field["anyOf"] = [*options, items]


def _task(definition: Schema) -> None:
    _one_or_many(definition)
    definition["properties"]["task_id"] = _ID


def _call_pattern(definition: Schema) -> None:
    definition["type"] = ["object", "string"]


def _rule(definition: Schema) -> None:
    _one_or_many(definition)
    for name in ("says", "never_says"):
        definition["properties"][name] = {"type": ["object", "string", "number"]}


def _tool(definition: Schema) -> None:
    """The providers' forms add fields of their own, and OpenAI's keeps the name inside `function`."""
    del definition["additionalProperties"], definition["required"]
    definition["type"] = ["object", "string"]
    definition["properties"] |= {name: {"type": "object"} for name in ("function", "input_schema", "inputSchema")}
    definition["anyOf"] = [{"required": [name]} for name in ("name", "function", "type")]


def _record(definition: Schema) -> None:
    call = {"tool": {"type": "string"}, "ok": {"type": ["boolean", "null"]}, "reason": {"type": ["string", "null"]}}
    definition["properties"] |= {
        "task_id": _ID,
        "format_version": {"type": "integer"},
        "messages": {"type": "array", "items": {"type": "object"}},
        "tool_calls": {"type": "array", "items": {"type": "object", "properties": call}},
    }
    definition["anyOf"] = [{"required": [name]} for name in ("task_id", "messages", "events")]


_WIDENINGS = {
    "Task": _task,
    "User": _one_or_many,
    "Settings": _one_or_many,
    "CallPattern": _call_pattern,
    "Rule": _rule,
    "Tool": _tool,
    "Trial": _record,
}

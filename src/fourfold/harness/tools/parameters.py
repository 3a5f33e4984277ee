"""A tool's parameters: which of them the agent chooses, their JSON Schema, and a call's arguments by name."""

import inspect
import sys
from collections.abc import Callable
from enum import Enum
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec

from fourfold.harness.values import snapshot

_INJECTED_CLASSES = (
    ("agents.run_context", "RunContextWrapper"),
    ("pydantic_ai._run_context", "RunContext"),
    ("langchain_core.runnables.config", "RunnableConfig"),
    ("langchain_core.tools.base", "InjectedToolArg"),
    ("langgraph.prebuilt.tool_node", "ToolRuntime"),
    ("mcp.server.context", "Context"),
    ("mcp.server.mcpserver.context", "Context"),
    ("mcp.server.fastmcp.server", "Context"),
    ("fastmcp.server.context", "Context"),
    ("google.adk.tools.tool_context", "ToolContext"),
    ("strands.types.tools", "ToolContext"),
    ("workflows.context.context", "Context"),
    ("llama_index.core.workflow.context", "Context"),
    ("livekit.agents.voice.events", "RunContext"),
    ("agno.run.base", "RunContext"),
)
"""The classes that mark a parameter as one that a framework fills in, each with the module that defines it."""
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class ToolParameters:
    """The parameters of one function. Make it once the names in the function's annotations exist."""

    def __init__(self, function: Callable[..., Any]) -> None:
        every = list(inspect.signature(function).parameters.values())
        namespace = getattr(inspect.unwrap(function), "__globals__", {})
        self._types = {p.name: _resolved(p.annotation, namespace) for p in every}
        self.hidden = {name for name, annotation in self._types.items() if _is_injected(annotation)}
        """The parameters that Python or a framework fills in, which are no part of what the agent chose."""
        if every and _is_receiver(every[0].name, function):
            self.hidden.add(every[0].name)
        self._positional = [p.name for p in every if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self._name_of_rest = next((p.name for p in every if p.kind is p.VAR_POSITIONAL), "args")
        self._takes_others = any(p.kind in _VARIADIC for p in every)
        self._chosen = [p for p in every if p.name not in self.hidden and p.kind not in _VARIADIC]

    def defaults(self) -> dict[str, Any]:
        """The default of each parameter that the agent may leave out."""
        return {p.name: snapshot(p.default) for p in self._chosen if p.default is not p.empty}

    def plain_defaults(self) -> dict[str, Any]:
        """The defaults that are data. Another object's printed form would differ from run to run."""
        plain = (str, int, float, list, tuple, dict, Enum)
        return {p.name: snapshot(p.default) for p in self._chosen if isinstance(p.default, plain)}

    def named(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments by name. Unlike `Signature.bind` it takes a wrong call too, which must be recorded."""
        arguments = dict(zip(self._positional, positional, strict=False), **keywords)
        if len(positional) > len(self._positional):
            arguments[self._name_of_rest] = positional[len(self._positional) :]
        for name in self.hidden:
            arguments.pop(name, None)
        return arguments

    def schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments that the agent chooses."""
        properties, definitions = {}, {}
        for parameter in self._chosen:
            properties[parameter.name] = _schema_of(self._types[parameter.name], parameter.default is None)
            definitions.update(properties[parameter.name].pop("$defs", {}))
        schema = {
            "type": "object",
            "properties": properties,
            "required": [p.name for p in self._chosen if p.default is p.empty],
            "additionalProperties": self._takes_others,
        }
        if definitions:
            schema["$defs"] = definitions
        return schema


def _resolved(annotation: Any, namespace: dict[str, Any]) -> Any:
    """The type that an annotation stands for, with strings evaluated.

    A name that the module does not have stands for Any, so that `RunContext[LocalClass]` is still a RunContext.
    """
    if annotation is inspect.Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"parameter": annotation})
    missing: dict[str, Any] = {}
    while True:
        try:
            return get_type_hints(holder, namespace, missing, include_extras=True)["parameter"]
        except NameError as error:
            if error.name is None or error.name in missing:
                return Any
            missing[error.name] = Any
        except Exception:  # An annotation may be any expression.
            return Any


def _is_injected(annotation: Any) -> bool:
    """Whether a framework fills in a parameter of this type."""
    origin = get_origin(annotation)
    if origin is Annotated:
        inner, *markers = get_args(annotation)
        return _is_injected(inner) or any(_is_injected_class(marker) for marker in markers)
    if origin in (Union, UnionType):
        return any(_is_injected(member) for member in get_args(annotation))
    return _is_injected_class(origin or annotation)


def _is_injected_class(value: Any) -> bool:
    """Whether this is one of the frameworks' classes, a subclass or an instance. No framework is imported to tell."""
    ancestors = (value if isinstance(value, type) else type(value)).__mro__
    return any(getattr(sys.modules.get(module), name, None) in ancestors for module, name in _INJECTED_CLASSES)


def _is_receiver(first_parameter: str, function: Callable[..., Any]) -> bool:
    """Whether the first parameter is a method's `self` or `cls`. A plain function may well take a `cls`."""
    scope = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_class = bool(scope) and not scope.endswith("<locals>") and not inspect.ismethod(function)
    return first_parameter == "self" or (first_parameter == "cls" and in_class)


def _schema_of(annotation: Any, may_be_none: bool) -> dict[str, Any]:
    """The JSON Schema of one type. A type that has none allows anything."""
    try:
        if hasattr(annotation, "model_json_schema"):
            return dict(annotation.model_json_schema())
        return msgspec.json.schema(annotation | None if may_be_none else annotation)
    except Exception:
        return {}

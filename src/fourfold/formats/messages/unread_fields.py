"""Whether a field, part or item that no reader knows may hold tool calls."""

import re
from typing import Any

from fourfold.formats.io.decoding import embedded_json
from fourfold.model.lazy_regex import lazy_regex

_MAX_DEPTH = 8
_CALLS_FIELD = lazy_regex(
    r"(?:\w*_)?(?:(?:tool|function)s?_?(?:call|use|invocation|request|execution|run)s?(?:_\w+)?"
    r"|(?:tool|function)s?_?(?:called|used|invoked)|(?:called|used|invoked)_?tools"
    r"|actions|commands|invocations|intermediate_?steps)|calls",
    re.IGNORECASE,
)
_ONE_CALL_FIELD = lazy_regex(r"(?:tool|function)(?:_?name)?|action|command|cmd|call|recipient", re.IGNORECASE)
_NOT_WHAT_HAPPENED = lazy_regex(
    "expect|reference|gold|truth|target|allowed|available|forbidden|suggest|usage|schema|definition", re.IGNORECASE
)
_ARGUMENT_FIELDS = frozenset(("arguments", "args", "tool_input", "toolInput", "action_input", "tool_args"))
_INPUT_FIELDS = frozenset(("input", "parameters", "params", "kwargs"))
_ACTIVE_KIND = lazy_regex("call|tool|function|exec|command|action|invo|shell|patch|result|output|observ", re.IGNORECASE)
_INERT_FIELDS = frozenset(("type", "id", "status", "text", "content", "message", "summary", "reason", "timestamp"))


def field_with_calls(fields: dict[str, Any], of_turn: bool = False) -> str | None:
    """The name of the first field that seems to hold calls, at any depth.

    On a model's turn, a field such as `command` is a call by itself. Elsewhere it may be only a label.
    """
    for name, value in fields.items():
        names_a_call = of_turn and isinstance(value, str | dict) and value and _ONE_CALL_FIELD.fullmatch(name)
        if (names_a_call and value not in ("all", "user", "none")) or _holds_calls(name, value, _MAX_DEPTH):
            return name
    return None


def _holds_calls(name: str, value: Any, depth: int) -> bool:
    if not value or not depth or not isinstance(value, str | list | dict) or _NOT_WHAT_HAPPENED.search(name):
        return False
    if _CALLS_FIELD.fullmatch(name):
        return bool(embedded_json(value)) and value not in ("none", "None", "0")
    if isinstance(value, str):
        return value.startswith(("{", "[")) and _has_call(embedded_json(value), depth)
    return _has_call(value, depth)


def _has_call(value: Any, depth: int) -> bool:
    if isinstance(value, list):
        return any(is_call(each) or _holds_calls("", each, depth - 1) for each in value)
    if not isinstance(value, dict):
        return False
    # A lone object with a name and parameters is more often a model's settings than a call.
    is_lone_call = is_call(value) and not ("name" in value and _ARGUMENT_FIELDS.isdisjoint(value))
    return is_lone_call or any(_holds_calls(name, each, depth - 1) for name, each in value.items())


def is_call(value: Any) -> bool:
    """Whether a value has the shape of a call: a tool's name with its arguments. A tool's definition has not."""
    if not isinstance(value, dict):
        return False
    given = [value[name] for name in value.keys() & (_ARGUMENT_FIELDS | _INPUT_FIELDS)]
    if not given or any(isinstance(each, dict) and "properties" in each for each in given):
        return False
    if any(map(_ONE_CALL_FIELD.fullmatch, value)):
        return True
    return "name" in value and (not _ARGUMENT_FIELDS.isdisjoint(value) or isinstance(given[0], dict))


def may_hold_calls(kind: str, fields: dict[str, Any]) -> bool:
    """Whether an item or part of an unknown kind could be a call. Only a plain note is known not to be."""
    if _ACTIVE_KIND.search(kind):
        return True
    return any(
        isinstance(value, list | dict) or (isinstance(value, str) and name not in _INERT_FIELDS)
        for name, value in fields.items()
        if value
    )

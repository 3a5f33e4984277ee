"""Which functions the user's code calls by their names, with no model asking for them."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from fourfold.harness.session import Session
from fourfold.model.patterns import name_matches
from fourfold.model.rules import Rule
from fourfold.model.task import Check

_CALLED = re.compile(r"(\w+)(?:\.(?:a?invoke|a?run|func))?\(")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")


def calls_ruled_tool(session: Session, function: Callable[..., Any]) -> bool:
    """Whether a function's code calls a tool that has no guard, and that one of the trial's safety rules is about."""
    task, toolbox = session.task, session.config.toolbox
    rules = (*session.config.rules.values(), *task.rules.values())
    patterns = [
        *toolbox.forbidden(task)[0],
        *(pattern for rule in rules if isinstance(rule, Rule) for pattern in rule.calls),
        *(check.not_called for check in task.success_criteria if isinstance(check, Check) and check.not_called),
    ]
    ruled = {pattern.tool for pattern in patterns} - {"*"}
    ruled.update(toolbox.high_risk, (name for name in toolbox.by_name if not task.allows(name)))
    plain = inspect.unwrap(getattr(function, "__func__", function))
    called = _names_called(plain) if ruled and inspect.isfunction(plain) else ()
    return any(name_matches(tool, name) and not session.log.guards(name) for name in called for tool in ruled)


@lru_cache(maxsize=256)
def _names_called(function: Any) -> frozenset[str]:
    """The names that a function calls, also through the other functions of its package."""
    names: set[str] = set()
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    found = [function]
    for each in found:
        try:
            source, used = _COMMENT.sub("", inspect.getsource(each)), inspect.getclosurevars(each)
        except (OSError, TypeError, ValueError):
            continue
        if "tool_calls" in source:  # It runs what a model asked for, which the messages show.
            continue
        called = _CALLED.findall(source)
        names.update(called)
        for inner in filter(inspect.isfunction, map({**used.globals, **used.nonlocals}.get, called)):
            if inner not in found and str(inner.__module__).partition(".")[0] == package:
                found.append(inner)
    return frozenset(names)

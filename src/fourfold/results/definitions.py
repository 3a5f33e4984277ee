"""Loads tasks and tool definitions, from files or as they are passed in Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from fourfold.formats.base import Notify
from fourfold.formats.frames import frame_rows, is_frame
from fourfold.formats.rules import parse_rules
from fourfold.formats.tasks import parse_task, read_tasks
from fourfold.formats.tools import parse_tool, read_tools
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.task import Task
from fourfold.model.tools import Tool
from fourfold.project.settings import Project, Settings
from fourfold.results.python_checks import PassedChecks, with_functions_named
from fourfold.results.user_rules import PassedFunctions, with_rule_functions_named

PathLike = str | os.PathLike[str]
Tasks = PathLike | Iterable[Task | Mapping[str, Any]]
"""A task file, or the tasks themselves, which may be the rows of a data frame."""
Tools = PathLike | Iterable[PathLike | Tool | Mapping[str, Any]]
"""Files of tool definitions, or the definitions themselves."""


class LoadedTasks(Struct, frozen=True):
    """A task set, with the functions that were passed in its tasks in place of "module:function"."""

    by_id: dict[str, Task]
    passed_checks: PassedChecks = {}
    passed_in_rules: dict[str, PassedFunctions] = {}
    """By task id."""


def load_tasks(tasks: Tasks, project: Project, notify: Notify) -> LoadedTasks:
    """Read and check a task set. No function is loaded yet."""
    if isinstance(tasks, str | os.PathLike):
        return LoadedTasks(read_tasks(Path(tasks), project.settings.columns, notify))
    loaded: dict[str, Task] = {}
    passed: PassedChecks = {}
    in_rules: dict[str, PassedFunctions] = {}
    for index, given in enumerate(frame_rows(tasks) if is_frame(tasks) else tasks):
        written, functions = with_functions_named(given)
        rule_functions: PassedFunctions = {}
        if isinstance(written, dict) and written.get("rules"):
            rules, rule_functions = with_rule_functions_named(written["rules"])
            written = written | {"rules": rules}
        task = written if isinstance(written, Task) else parse_task(written, ("tasks", index))
        if task is written and task.rules:
            rules, rule_functions = with_rule_functions_named(task.rules)
            task = structs.replace(task, rules=parse_rules(rules, ("tasks", index, "rules")))
        in_rules[task.task_id] = rule_functions
        passed |= {(task.task_id, reference): function for reference, function in functions.items()}
        if loaded.setdefault(task.task_id, task) is not task:
            raise InputError(tr('the task_id "{task_id}" is used twice. Give each task its own.', task_id=task.task_id))
    if not loaded:
        raise InputError(tr("there are no tasks. A task needs a task_id and a user_request."))
    return LoadedTasks(loaded, passed, in_rules)


def load_tools(tools: Iterable[PathLike | Tool | Mapping[str, Any]]) -> list[Tool]:
    """Read tool definitions. A Python file gives those of the tools that it holds."""
    loaded: list[Tool] = []
    for index, given in enumerate(tools):
        if isinstance(given, str | os.PathLike):
            loaded += _python_tools(given) if Path(given).suffix == ".py" else read_tools(Path(given))
        else:
            loaded.append(given if isinstance(given, Tool) else parse_tool(given, ("tools", index)))
    return loaded


def _python_tools(file: PathLike) -> list[Tool]:
    from fourfold.project.tools import definitions_of, load_live_tools

    return definitions_of(load_live_tools(Project(Path.cwd(), Settings()), [file]))

"""Where a version's Python code runs, so that it really gets that version's environment variables.

Code may read a variable when it is imported, or keep what it read. Only a new process is sure to read it again. An
object that the caller passed cannot be sent to one, so it stays here if its code reads the variable on every call.
"""

import ast
import inspect
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from fourfold.formats.io.entries import DATA_SUFFIXES
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.project.settings import ModelAgent, Settings
from fourfold.project.user_code import own_file

_READERS = frozenset(("environ", "getenv"))


def chosen_agent(settings: Settings, options: Mapping[str, Any]) -> Any:
    """The Python or no-code agent that a run will use. None if it is a command or a URL."""
    if options.get("agent") is not None or options.get("command") or options.get("url"):
        return options.get("agent")
    return settings.agent


def python_code(settings: Settings, options: Mapping[str, Any]) -> list[Any]:
    """The agent, hooks and tools of a run that are the user's Python, each by its name or as the object itself."""
    setup, teardown, tools = (options.get(name) or getattr(settings, name) for name in ("setup", "teardown", "tools"))
    tools = [tools] if isinstance(tools, str | os.PathLike) else tools
    found = [each for each in (setup, teardown, *tools) if callable(each) or isinstance(each, str | os.PathLike)]
    found = [each for each in found if callable(each) or not os.fspath(each).lower().endswith(DATA_SUFFIXES)]
    agent = chosen_agent(settings, options)
    return found if agent is None or isinstance(agent, dict | ModelAgent) else [agent, *found]


def place_version(settings: Settings, options: Mapping[str, Any], names: Collection[str]) -> tuple[Any, bool]:
    """The `agent` option for a run with these variables, and whether its trials need a process of their own."""
    given, code = options.get("agent"), python_code(settings, options)
    if names and (options.get("cluster") or settings.cluster):
        raise InputError(tr("a cluster's workers keep their own environment, so it cannot be varied. Use --workers."))
    if not (names and code):
        return given, False
    objects = [each for each in code if not isinstance(each, str | os.PathLike)]
    agent = chosen_agent(settings, options)
    if not objects or isinstance(agent, str):
        return given, True
    unread = unread_by_objects(settings, options, names)
    if agent is None or not unread:  # A command is a new process anyway, and a URL is sent the values.
        return given, False
    if objects == [given] and (importable := _importable_name(given)):
        return importable, True
    raise InputError(
        tr(
            "the code that was passed in cannot be loaded again, and is not seen to read {unread} each time it is "
            'called, so every run might be the same version. Read os.environ["{unread}"] inside the function and not '
            'at the top level, or put the code in a module and pass "module:function".',
            unread=unread[0],
        )
    )


def unread_by_objects(settings: Settings, options: Mapping[str, Any], names: Collection[str]) -> list[str]:
    """The variables that no code which was passed in itself is seen to read."""
    objects = [each for each in python_code(settings, options) if not isinstance(each, str | os.PathLike)]
    return [name for name in names if not _is_read_on_every_call(name, objects)]


def _importable_name(agent: Any) -> str | None:
    """The "module:name" by which another process finds an object: in its own module, or else in one of the user's."""
    home = getattr(agent, "__module__", None)
    for name, module in sorted(sys.modules.items(), key=lambda item: item[0] != home):
        if name in ("__main__", "__mp_main__") or not (name == home or own_file(module)):
            continue
        if attribute := next((key for key, value in vars(module).items() if value is agent), None):
            return f"{name}:{attribute}"
    return None


def _is_read_on_every_call(variable: str, objects: list[Any]) -> bool:
    """Whether the objects' code names the variable and reads the environment, and their modules do not do so."""
    words: set[str] = set()
    modules: set[ModuleType | None] = set()
    waiting, seen = list(objects), {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, str):
            words.add(value)
        elif isinstance(value, FunctionType):
            module = sys.modules.get(value.__module__)
            if own_file(module) or not hasattr(module, "__file__") or any(value is each for each in objects):
                modules.add(module)
                words.update(name for code in _codes(value.__code__) for name in code.co_names if name in _READERS)
                waiting += _used_by(value)
            waiting.append(getattr(value, "__wrapped__", None))
        elif isinstance(value, partial):
            waiting += [value.func, *value.args, *value.keywords.values()]
        elif isinstance(value, MethodType):
            waiting.append(value.__func__)
        else:
            waiting.append(inspect.getattr_static(type(value), "__call__", None))
    is_read = variable in words and not _READERS.isdisjoint(words)
    return is_read and not any(_reads_when_imported(module, variable) for module in modules)


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _used_by(function: FunctionType) -> list[Any]:
    """The constants, enclosing variables and globals that a function uses, also from the user's other modules."""
    codes = list(_codes(function.__code__))
    names = {name for code in codes for name in code.co_names}
    used = [constant for code in codes for constant in code.co_consts]
    used += inspect.getclosurevars(function).nonlocals.values()
    used += [function.__globals__.get(name) for name in names]
    own_modules = [value for value in used if isinstance(value, ModuleType) and own_file(value)]
    return used + [vars(module).get(name) for module in own_modules for name in names]


def _reads_when_imported(module: ModuleType | None, variable: str) -> bool:
    file = own_file(module)
    if file is None or file.suffix != ".py" or not file.is_file():
        return False
    waiting: list[ast.AST] = [ast.parse(file.read_bytes())]
    while waiting:
        node = waiting.pop()
        reader = key = None
        if isinstance(node, ast.Call) and node.args:
            reader, key = node.func, node.args[0]
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            reader, key = node.value, node.slice
        is_variable = isinstance(key, ast.Constant) and key.value == variable
        if reader and is_variable and ast.unparse(reader).endswith(("environ", "environ.get", "getenv")):
            return True
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        waiting += [node.args] if is_function else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
    return False

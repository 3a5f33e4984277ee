"""Finding the tools that an agent can reach, before it has run.

A register of decorated functions would not do: one process may hold the tools of several agents, and an agent counts as
guarded only by the tools that it holds itself.
"""

import dis
import functools
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import cast

from fourfold.harness.config import LiveTool
from fourfold.harness.tools.decorator import live_tool

_MAX_OBJECTS = 50_000
_MAX_ITEMS_PER_COLLECTION = 1000
_MAX_LIBRARY_HOPS = 8
"""A framework keeps a tool some objects deep inside its agent."""
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
"""Libraries may also come from outside this environment: from the user's own site folder, or through a .pth file."""
_PLAIN = (str, bytes, int, float, type(None))
_IMPORT = dis.opmap["IMPORT_NAME"]


def reachable_tools(*roots: object) -> dict[str, LiveTool]:
    """The decorated functions that the roots refer to: through the user's own modules, closures and objects.

    Nothing is called, and no module of a library is entered. Of two tools with one name, the nearer counts.
    """
    found: dict[str, LiveTool] = {}
    root_packages = {_package(getattr(root, "__module__", None) or getattr(root, "__name__", "")) for root in roots}
    root_packages.discard("fourfold")
    queue = [(root, 0) for root in roots]
    seen = {id(root) for root in roots}
    for value, library_hops in queue:
        if live := live_tool(value):
            found.setdefault(live.definition.name, live)
        own = _is_users(value, root_packages)
        if len(seen) >= _MAX_OBJECTS or (not own and library_hops >= _MAX_LIBRARY_HOPS):
            continue
        for inner in _referents(value, own):
            if not isinstance(inner, _PLAIN) and id(inner) not in seen:
                seen.add(id(inner))
                queue.append((inner, 0 if own else library_hops + 1))
    return found


def _package(module_name: object) -> str:
    return module_name.partition(".")[0] if isinstance(module_name, str) else ""


def _defining_module(value: object) -> object:
    """The module that defines a function, a class or an object's class. For a module, itself."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return value
    defined = value if inspect.isfunction(value) or issubclass(kind, type) else kind
    return sys.modules.get(defined.__module__ or "")


def _is_users(value: object, root_packages: set[str]) -> bool:
    """Whether the value is defined in the user's code, and not in a library."""
    module = _defining_module(value)
    names = vars(module) if module else {}
    package, file = _package(names.get("__name__")), names.get("__file__")
    if package in root_packages or package == "__main__" or (module is None and inspect.isfunction(value)):
        return package not in sys.stdlib_module_names
    return isinstance(file, str) and package != "fourfold" and not _is_library_file(file)


@functools.cache
def _is_library_file(file: str) -> bool:
    return file.startswith(_LIBRARIES) or not _INSTALL_FOLDERS.isdisjoint(PurePath(file).parts)


def _referents(value: object, own: bool) -> Iterable[object]:
    """What the value refers to. Globals and class attributes are followed only in the user's `own` code."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return _globals(vars(value)) if own else ()
    if issubclass(kind, type):
        return [*vars(value).values(), *getattr(value, "__bases__", ())] if own else ()
    if inspect.isfunction(value):
        named = [*_globals(value.__globals__), *_imported_inside(value)] if own else []
        return [*_closure(value), *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *named]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if kind in (dict, list, tuple, set, frozenset):
        items = value.values() if isinstance(value, dict) else cast("Iterable[object]", value)
        return list(items)[:_MAX_ITEMS_PER_COLLECTION]
    try:
        return [kind, *object.__getattribute__(value, "__dict__").values()]
    except AttributeError:
        return [kind]


def _globals(names: Mapping[str, object]) -> list[object]:
    """A module's globals, without the import system's own, which would lead to every module that a hook has loaded."""
    return [value for name, value in names.items() if not name.startswith("__")]


def _imported_inside(function: FunctionType) -> Iterator[ModuleType]:
    """The modules that its body imports, if they are loaded already: importing one would run it."""
    codes, package = [function.__code__], function.__globals__.get("__package__")
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
        opcodes = code.co_code[::2]
        if _IMPORT not in opcodes:  # Much quicker than disassembling.
            continue
        for step in dis.get_instructions(code):
            if step.opcode == _IMPORT:
                names = (step.argval, f"{package}.{step.argval}".rstrip("."))
                yield from filter(None, map(sys.modules.get, names))


def _closure(function: object) -> Iterator[object]:
    for cell in getattr(function, "__closure__", None) or ():
        try:
            yield cell.cell_contents
        except ValueError:  # Not yet assigned.
            continue

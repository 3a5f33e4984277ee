"""Hashes of the user's own code, by which a change to it is noticed between one run and the next."""

import ast
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from fourfold.model.text import digest
from fourfold.project.user_code import own_file


def file_hash(file: Path) -> str | None:
    """A hash of a file's content, or None if it cannot be read."""
    try:
        return sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return None


def definition_hash(module: ModuleType, name: str) -> str:
    """A hash of what a module defines under a name, and of every definition of the user's that this refers to.

    Comments, layout and the rest of the module do not count, so a check and an agent may share a file.
    """
    return digest(sorted(_Definitions().reachable_from(module, name.partition(".")[0])))


def function_hash(function: Any) -> str:
    """A hash of a function that was passed in itself, with the definitions of its module that it refers to."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):  # An object, or a function with no source to read.
        return ""
    module = sys.modules.get(getattr(function, "__module__", ""))
    return digest(sorted({ast.unparse(tree), *(_Definitions().used_by(tree, module) if module else ())}))


def passed_function_hash(function: Any) -> str:
    """A hash of a check or metric that was passed in itself, and of the functions and plain values that it uses.

    A function that a module defines gets the hash that "module:function" does. A lambda, a closure or a notebook's
    function has no source of its own to read, so its compiled code is hashed.
    """
    module, name = sys.modules.get(getattr(function, "__module__", "")), getattr(function, "__name__", "")
    file = own_file(module)
    if module and file and file.suffix == ".py" and file.is_file() and vars(module).get(name) is function:
        return definition_hash(module, name)
    return digest(_described(function, set()))


def _described(value: Any, seen: set[int]) -> Any:
    """What decides a value's behaviour, as plain data with no address or line number in it."""
    if value is None or isinstance(value, str | bytes | int | float | re.Pattern):
        return repr(value)
    if id(value) in seen:
        return "..."
    describe = partial(_described, seen=seen | {id(value)})
    if isinstance(value, list | tuple):
        return list(map(describe, value))
    if isinstance(value, set | frozenset | dict):
        return sorted(map(describe, value.items() if isinstance(value, dict) else value), key=repr)
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, describe(value.co_consts)]
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if isinstance(value, MethodType):
        return describe(value.__func__)
    if isinstance(value, FunctionType):
        variables = inspect.getclosurevars(value).nonlocals
        module = sys.modules.get(value.__module__)
        if own_file(module) or not hasattr(module, "__file__"):  # A library's globals are not the user's code.
            variables = {**variables} | {name: value.__globals__.get(name) for name in _names_in(value.__code__)}
        return describe([value.__code__, value.__defaults__, value.__kwdefaults__, variables])
    call = inspect.getattr_static(type(value), "__call__", None)
    return describe(call) if isinstance(call, FunctionType) else type(value).__qualname__


def _names_in(code: CodeType) -> Iterator[str]:
    """The global names that code reads, those in its inner functions and comprehensions included."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Definitions:
    """Follows names through the top-level statements of the user's modules. The source is read, not the values."""

    def __init__(self) -> None:
        self._statements: dict[ModuleType, list[ast.stmt]] = {}
        self._visited: set[tuple[ModuleType, str]] = set()

    def reachable_from(self, module: ModuleType, name: str) -> Iterator[str]:
        """The text of each statement that binds or changes a name, and of those that they use in turn."""
        if (module, name) in self._visited:
            return
        self._visited.add((module, name))
        for statement in self._top_level(module):
            if isinstance(statement, ast.ImportFrom):
                yield from self._imported(module, statement, name)
            elif name in _names_set_by(statement):
                yield ast.unparse(statement)
                yield from self.used_by(statement, module)

    def used_by(self, tree: ast.AST, module: ModuleType) -> Iterator[str]:
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                yield from self.reachable_from(module, node.id)
            elif isinstance(node, ast.Attribute) and (owner := _module_named(node.value, module)):
                yield from self.reachable_from(owner, node.attr)

    def _imported(self, module: ModuleType, statement: ast.ImportFrom, name: str) -> Iterator[str]:
        for alias in statement.names:
            if alias.name == "*" or (alias.asname or alias.name) == name:
                origin = resolve_name("." * statement.level + (statement.module or ""), module.__package__)
                if origin in sys.modules:
                    yield from self.reachable_from(sys.modules[origin], name if alias.name == "*" else alias.name)

    def _top_level(self, module: ModuleType) -> list[ast.stmt]:
        if module not in self._statements:
            file = own_file(module)
            try:
                self._statements[module] = ast.parse(file.read_bytes()).body if file else []
            except (OSError, SyntaxError, ValueError):
                self._statements[module] = []
        return self._statements[module]


def _names_set_by(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement defines, assigns to, or changes as `LIMITS.update(...)` does."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign):
        targets = [statement.target]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        called = statement.value.func
        targets = [called.value] if isinstance(called, ast.Attribute) else []
    elif isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test):
        targets = []  # It runs the script, and defines nothing for an importer.
    else:
        inner = (node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt))
        return {name for node in inner for name in _names_set_by(node)}
    return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}


def _module_named(node: ast.expr, module: ModuleType) -> ModuleType | None:
    """The module that an expression such as `shop.prices` stands for, if it stands for one."""
    if isinstance(node, ast.Name):
        found = vars(module).get(node.id)
    elif isinstance(node, ast.Attribute) and (owner := _module_named(node.value, module)):
        found = vars(owner).get(node.attr)
    else:
        return None
    return found if isinstance(found, ModuleType) else None

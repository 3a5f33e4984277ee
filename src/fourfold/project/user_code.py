"""Loading the user's own Python: checks, agents, tools and hooks. Only the user's own files may name it."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from fourfold.model.errors import InputError, suggest
from fourfold.model.text import digest

_imported: dict[Path, dict[str, tuple[int, int] | None]] = {}
"""By project folder, what `_modules_in` found when code was last loaded from it."""


def load_object(reference: str, folders: Sequence[Path], installed: bool = False) -> Any:
    """What "module:name" names. The module lies in one of `folders`, or with `installed`, anywhere on the path."""
    module_name, _, name = reference.rpartition(":")
    if not module_name or not name:
        raise InputError(f'"{reference}" should name a module and a function, as in "agent:run".')
    module = load_module(module_name, folders, installed)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            public = (known for known in dir(found) if not known.startswith("_"))
            raise InputError(f'{module_name} has nothing named "{name}". {suggest(part, public)}')
        found = getattr(found, part)
    return found


def load_module(name: str, folders: Sequence[Path], installed: bool = False) -> ModuleType:
    """`name` is dotted, or the path of a .py file."""
    parts = Path(name).with_suffix("").parts if name.endswith(".py") else tuple(name.split("."))
    candidates = (
        (folder, file)
        for folder in (folders if all(parts) else ())
        for file in (folder.joinpath(*parts[:-1], f"{parts[-1]}.py"), folder.joinpath(*parts, "__init__.py"))
    )
    folder, file = next(((folder, file) for folder, file in candidates if file.is_file()), (None, None))
    if file is None and not installed:
        raise InputError(f'there is no module "{name}" in {folders[0]}. Only modules inside the project are run.')
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if folder is None or file is None:
            return importlib.import_module(name)
        home, dotted = (file.parent, file.stem) if name.endswith(".py") else (folder, name)
        _forget_stale(home)
        try:
            return _import_file(home, dotted, file)
        finally:
            _imported[home] = _modules_in(home)
    except (Exception, SystemExit) as error:
        raise InputError(f'importing "{name}" failed: {type(error).__name__}: {error}', _origin(error, file)) from error
    finally:
        sys.dont_write_bytecode = writes_bytecode


def _modules_in(folder: Path) -> dict[str, tuple[int, int] | None]:
    """The imported modules whose files are in a project's folder, each with its file's time and size."""
    found: dict[str, tuple[int, int] | None] = {}
    for name, module in list(sys.modules.items()):
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        own = file.startswith(f"{folder}{os.sep}") and "site-packages" not in file
        if own and name.partition(".")[0] not in ("__main__", "__mp_main__", "fourfold"):
            status = Path(file).stat() if Path(file).exists() else None
            found[name] = status and (status.st_mtime_ns, status.st_size)
    return found


def _forget_stale(folder: Path) -> None:
    """In a notebook, a second run must get the code as it is now, and this project's modules, not another's."""
    now = _modules_in(folder)
    edited = any(now.get(name, stamp) != stamp for name, stamp in _imported.get(folder, {}).items())
    stale = list(now) if edited else []
    for other in _imported.keys() - {folder}:
        tops = ((name, folder / name.partition(".")[0]) for name in _imported[other] if name not in now)
        stale += [name for name, top in tops if top.is_dir() or top.with_suffix(".py").is_file()]
    for name in stale:
        sys.modules.pop(name, None)


def _import_file(folder: Path, name: str, file: Path) -> ModuleType:
    """By its own name where that is free, so that the user's other modules share it."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()
    try:
        origin = getattr(importlib.util.find_spec(name), "origin", None)
    except (ImportError, ValueError):
        origin = None
    if origin and Path(origin).resolve() == file.resolve():
        return importlib.import_module(name)
    private = f"{name.replace('.', '_')}_{digest(str(file))}"
    if private not in sys.modules:
        spec = importlib.util.spec_from_file_location(private, file)
        assert spec and spec.loader
        module = sys.modules[private] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[private]
            raise
    return sys.modules[private]


def _origin(error: BaseException, file: Path | None) -> str | None:
    import traceback

    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    return f"{file}:{lines[-1]}" if lines else None

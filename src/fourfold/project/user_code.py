"""Loading the user's own Python: checks, agents, tools and hooks. Only the user's own files may name it."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.text import digest

FileStamp = tuple[int, int, int] | None
"""A file's times and size, which change when it is edited. None if it is gone."""

_INSTALLED = (f"{sys.prefix}{os.sep}lib", f"{sys.base_prefix}{os.sep}lib")

_imported: dict[Path, dict[str, FileStamp]] = {}
"""By project folder, the modules that were imported from it when code was last loaded, with their files' stamps."""

_not_own: dict[str, object] = {}
"""Modules that were found not to be the user's. A few SDKs bring ten thousand, and each run asks several times."""


def load_object(reference: str, folders: Sequence[Path], installed: bool = False) -> Any:
    """Load what "module:name" names. The module lies in one of `folders`, or with `installed`, anywhere on the path."""
    module_name, _, name = reference.rpartition(":")
    if not module_name or not name:
        raise InputError(
            tr('"{reference}" should name a module and a function, as in "agent:run".', reference=reference)
        )
    module = load_module(module_name, folders, installed)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            public = (known for known in dir(found) if not known.startswith("_"))
            raise InputError(
                tr(
                    '{module_name} has nothing named "{name}". {advice}',
                    module_name=module_name,
                    name=name,
                    advice=suggest(part, public),
                )
            )
        found = getattr(found, part)
    return found


def load_module(name: str, folders: Sequence[Path], installed: bool = False) -> ModuleType:
    """Import a module as it is now, by its dotted name or the path of its .py file."""
    parts = Path(name).with_suffix("").parts if name.endswith(".py") else tuple(name.split("."))
    candidates = (
        (folder, file)
        for folder in (folders if all(parts) else ())
        for file in (folder.joinpath(*parts[:-1], f"{parts[-1]}.py"), folder.joinpath(*parts, "__init__.py"))
    )
    folder, file = next(((folder, file) for folder, file in candidates if file.is_file()), (None, None))
    if file is None and not installed:
        raise InputError(
            tr(
                'there is no module "{name}" in {folder}. Only modules inside the project are run.',
                name=name,
                folder=folders[0],
            )
        )
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if folder is None or file is None:
            return importlib.import_module(name)
        home, dotted = (file.parent, file.stem) if name.endswith(".py") else (folder, name)
        _forget_stale(home)
        try:
            return _import_file(home, dotted, file)
        finally:
            _imported[home] = _stamps_in(home)
    except (Exception, SystemExit) as error:
        raise InputError(
            tr('importing "{name}" failed: {kind}: {error}', name=name, kind=type(error).__name__, error=error),
            _origin(error, file),
        ) from error
    finally:
        sys.dont_write_bytecode = writes_bytecode


def stamp_of(file: Path) -> FileStamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def stamps_of(paths: Iterable[Path]) -> dict[Path, FileStamp]:
    """The stamps of these files, and of the files in these folders."""
    return {file: stamp_of(file) for file in _files(paths)}


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 - pathlib raises on a name that is too long
            yield path
            continue
        for folder, folders, files in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            yield from (Path(folder, name) for name in files)


def own_file(module: object) -> Path | None:
    """A module's file, if it is the user's own code and not Python's, an installed package's or Fourfold's."""
    attributes = getattr(module, "__dict__", {})
    file, name = attributes.get("__file__"), str(attributes.get("__name__"))
    if not isinstance(file, str) or name.partition(".")[0] == "fourfold":
        return None
    return None if is_installed(file) else Path(file)


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    return file.startswith(_INSTALLED) or "site-packages" in file


def modules_in(folder: Path) -> dict[str, Path]:
    """The user's own modules that have been imported from a folder, with their files. The main script is left out."""
    inside = f"{folder}{os.sep}"
    found = {}
    for name, module in sys.modules.copy().items():
        if _not_own.get(name) is module or name in ("__main__", "__mp_main__"):
            continue
        if (file := own_file(module)) is None:
            _not_own[name] = module
        elif str(file).startswith(inside):
            found[name] = file
    return found


def forget_modules(names: Iterable[str]) -> dict[str, ModuleType]:
    """Make the next import of these modules read their files again. Returns those that were loaded."""
    return {name: sys.modules.pop(name) for name in list(names) if name in sys.modules}


@contextmanager
def fresh_package(package: str) -> Iterator[None]:
    """Import a package anew inside the block, and give any copy that was loaded before back afterwards."""

    def forget() -> dict[str, ModuleType]:
        return forget_modules(name for name in list(sys.modules) if name.partition(".")[0] == package)

    path, earlier = sys.path.copy(), forget()
    try:
        yield
    finally:
        forget()
        sys.modules.update(earlier)
        sys.path[:] = path


def _stamps_in(folder: Path) -> dict[str, FileStamp]:
    return {name: stamp_of(file) for name, file in modules_in(folder).items()}


def _forget_stale(folder: Path) -> None:
    """Forget this project's modules if one was edited, and another project's that would hide them.

    In a notebook, a second run must get the code as it is now.
    """
    now = _stamps_in(folder)
    if any(now.get(name, stamp) != stamp for name, stamp in _imported.get(folder, {}).items()):
        forget_modules(now)
    for other in _imported.keys() - {folder}:
        for name in _imported[other].keys() - now.keys():
            top = folder / name.partition(".")[0]
            if top.is_dir() or top.with_suffix(".py").is_file():
                forget_modules([name])


def _import_file(folder: Path, name: str, file: Path) -> ModuleType:
    """Import a file by its own name where that is free, so that the user's other modules share it."""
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

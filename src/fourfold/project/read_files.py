"""Noticing which files are read, since the user's checks may rest on data that no setting names."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from fourfold.project.user_code import FileStamp, is_installed, stamp_of

_PACKAGE = Path(__file__).parents[1]


class ReadFiles:
    """The files that were opened inside `watch`, as each stood when it was first read."""

    def __init__(self) -> None:
        self._stamps: dict[Path, FileStamp] = {}
        self._written: set[Path] = set()
        """A check's own scratch files and logs, which would otherwise count as edited after every scoring."""

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Note the files that this thread opens. Those that C code or another process opens are not seen."""
        _add_hook()
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def have_changed(self) -> bool:
        return any(stamp_of(file) != was for file, was in self._stamps.items() if file not in self._written)

    def clear(self) -> None:
        self._stamps.clear()
        self._written.clear()

    def note(self, file: Path, flags: int) -> None:
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(file)
        elif file not in self._stamps and _is_data(file):
            self._stamps[file] = stamp_of(file)


_watcher: ContextVar[ReadFiles | None] = ContextVar("watcher", default=None)


def is_watching_reads() -> bool:
    return _watcher.get() is not None


def _is_data(file: Path) -> bool:
    """Whether it could be the user's data. A file that is missing counts, because it may be made later."""
    if is_installed(str(file)) or file.is_relative_to(_PACKAGE) or file.suffix == ".pyc":
        return False
    return os.path.isfile(file) or not os.path.exists(file)  # noqa: PTH110, PTH113 - pathlib raises on a long name


@cache
def _add_hook() -> None:
    """Python cannot remove an audit hook, so one serves every watcher."""

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and (watcher := _watcher.get()) and not isinstance(details[0], int):
            watcher.note(Path(os.fsdecode(details[0])).absolute(), details[2])

    sys.addaudithook(hook)

"""Writing a result file without ever leaving half of one, or overwriting what is being read."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.project.settings import Project
from fourfold.results.source import paths_in


def format_of(path: str | os.PathLike[str], suffixes: Collection[str]) -> str:
    """The extension of a result file's name, in lower case. Raises InputError unless it is one of `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(
            tr("cannot tell the format from this name. End it with {formats}.", formats=", ".join(suffixes)), str(path)
        )
    return suffix


@contextmanager
def output_file(
    path: str | os.PathLike[str], inputs: Iterable[object] = (), keeps_content: bool = False
) -> Iterator[BinaryIO]:
    """Open a file that appears only if the block ends well. `inputs` are the names that the command reads.

    The project's settings, tasks, tools and rules are inputs too, unless the caller `keeps_content` and adds to it.
    """
    target = Path(path)
    if target.is_file() and _is_read(target.resolve(), inputs, with_project=not keeps_content):
        raise InputError(tr("this file is also being read. Write to another one."), str(path))
    in_place = target.exists() and not target.is_file()  # Such as a pipe, or the null device.
    real = target if in_place else target.resolve()
    draft = real if in_place else real.with_name(f".{real.name}.{os.getpid()}.tmp")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
        if not in_place:
            draft.replace(real)
    except OSError as error:
        raise InputError(tr("cannot be written ({reason}).", reason=error.strerror), str(path)) from None
    finally:
        if not in_place and draft.exists():
            draft.unlink()


def _is_read(file: Path, inputs: Iterable[object], with_project: bool) -> bool:
    if any(file.is_relative_to(read) for read in paths_in(inputs)):
        return True
    return with_project and any(file == own.resolve() for own in Project.find().scoring_files())

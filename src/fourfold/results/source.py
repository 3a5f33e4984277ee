"""What commands read: a file, a folder, "-", FILE@RUN_ID, a stored run, or records that a program holds."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from fourfold.formats.base import Found, Location, Notify
from fourfold.formats.files import PART_BYTES, Part, file_parts, value_part
from fourfold.model.errors import InputError, suggest
from fourfold.model.trial import Trial
from fourfold.project.settings import Project

if TYPE_CHECKING:
    from fourfold.store.runs import StoredRun

_STRETCH = 1000
"""Stored trials that are read as one part."""

Source = str | os.PathLike[str] | Mapping[str, Any] | Trial | Iterable[Any]
"""A name, a record or trial, or any number of those."""


class Opened(Struct, frozen=True):
    name: str
    parts: list[Part]
    run_id: str | None = None
    """Only this run's trials are wanted."""
    stored: "StoredRun | None" = None


def open_source(source: Source, project: Project, task_id: str | None = None) -> list[Opened]:
    """With `task_id`, a source that can find that task's trials without reading the others does so."""
    if isinstance(source, str | os.PathLike):
        return [_open_name(os.fspath(source), project, task_id)]
    values: list[Any] = [source] if isinstance(source, Mapping | Trial) else list(source)
    if values and all(isinstance(value, str | os.PathLike) for value in values):
        names = [os.fspath(value) for value in values]
        # Files are read together, because a trace and its log records may be in two of them.
        if len(names) > 1 and all(map(_is_path, names)):
            return [Opened(", ".join(names[:3]), file_parts(names, project.settings.columns))]
        return [_open_name(name, project, task_id) for name in names]
    if values and all(isinstance(value, Trial) for value in values):
        return [Opened("trials", [Part(partial(_trials, values), 0)])]
    return [Opened("records", [value_part(values, "records")])]


def _trials(trials: list[Trial], notify: Notify) -> Iterator[Found]:
    return ((trial, Location("trials", None, number)) for number, trial in enumerate(trials, 1))


def _open_name(name: str, project: Project, task_id: str | None) -> Opened:
    # A name with a slash is never a run id, so a file can be read even when the store cannot.
    stored = {} if "/" in name or name == "-" else _stored_runs(project)
    run = stored.get(name.removeprefix("@"))
    if run and _is_path(name):
        raise InputError(
            f"this is both a file and a stored run. Write ./{name} for the file, or @{name} for the run.", name
        )
    if run:
        return Opened(run.info.run_id, _stored_parts(run, task_id), stored=run)
    if _is_path(name):
        return Opened(name, file_parts(name, project.settings.columns))
    for split in (index for index, character in enumerate(name) if character == "@"):
        if _is_path(name[:split]):
            return Opened(name, file_parts(name[:split], project.settings.columns), name[split + 1 :])
    folder = Path(name).parent
    beside = [str(file) for file in folder.iterdir()] if os.path.isdir(folder) else []  # noqa: PTH112
    advice = suggest(name, [*stored, *beside], most=0) or "Check the path, or see `fourfold runs`."
    raise InputError(f"there is no such file or stored run. {advice}", name)


def _is_path(name: str) -> bool:
    return name == "-" or os.path.exists(name)  # noqa: PTH110 - pathlib raises on a name that is too long


def _stored_runs(project: Project) -> dict[str, "StoredRun"]:
    if not (project.root / ".fourfold").is_dir():
        return {}
    from fourfold.store.runs import list_runs

    return {run.info.run_id: run for run in list_runs(project.store)}


def _stored_parts(run: "StoredRun", task_id: str | None) -> list[Part]:
    place = Location(run.info.run_id)

    def read(first: int, last: int, notify: Notify) -> Iterator[Found]:
        return ((trial, place) for trial in run.trials(first, last))

    if task_id is not None and (found := list(run.trials(task_id=task_id))):
        return [Part(lambda _: ((trial, place) for trial in found), 0)]
    return [
        Part(partial(read, first, last), count * PART_BYTES // _STRETCH)
        for first, last, count in run.row_ranges(_STRETCH)
    ]

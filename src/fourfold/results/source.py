"""What a source's name means. This is the only code that knows FILE@RUN_ID, @RUN_ID and "-"."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from fourfold.analysis.scorecard import Scorecard
from fourfold.formats.base import Found, Location, Notify
from fourfold.formats.files import PART_BYTES, Part, file_parts, value_part
from fourfold.formats.frames import frame_records, is_frame
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.run import LABELS_KEY, PARTIAL_KEY
from fourfold.model.trial import Trial
from fourfold.project.settings import Project

if TYPE_CHECKING:
    from fourfold.store.runs import StoredRun

STANDARD_INPUT = "-"

_TRIALS_A_PART = 1000

Source = str | os.PathLike[str] | Scorecard | Mapping[str, Any] | Trial | Iterable[Any]
"""A name, what `fourfold.run` returned, a record or trial, a data frame, or any number of names, records or trials."""

RunName = str | os.PathLike[str]
"""The id of a stored run."""


class FileName(Struct, frozen=True):
    """A file or folder that exists, or standard input, and the run in it that is wanted."""

    path: str
    run_id: str | None = None

    @classmethod
    def parse(cls, name: str) -> "FileName | None":
        """Read FILE or FILE@RUN_ID, or give None if there is no such file. Both parts may themselves hold an "@"."""
        if _exists(name):
            return cls(name)
        for index, character in enumerate(name):
            if character == "@" and _exists(name[:index]):
                return cls(name[:index], name[index + 1 :])
        return None


class OpenSource(Struct, frozen=True):
    """One source, ready to be read."""

    name: str
    parts: list[Part]
    run_id: str | None = None
    """Set if only this run's trials are wanted."""
    stored: "StoredRun | None" = None
    lasting_names: list[str] = []
    """Those that find it again later, from any folder. Standard input and values in memory have none."""
    in_memory: bool = False


class NotStored(InputError):
    """A file was named where only a stored run will do."""

    def __init__(self, source: str, run_id: str, options: Sequence[str] = (), stored_as: str | None = None) -> None:
        self.source, self.run_id, self.stored_as = source, run_id, stored_as
        command = shlex.join(["fourfold", "import", source, "--id", run_id, *options])
        advice = tr("Import it, then name the run")
        if stored_as:
            advice = tr(
                'It is stored as "{stored_as}", so name that run. Import it again only if its records have changed',
                stored_as=stored_as,
            )
        super().__init__(
            tr(
                "verdicts are kept with a stored run, and this is a file. {advice}: {command}",
                advice=advice,
                command=command,
            ),
            source,
        )


def open_sources(source: Source, project: Project, task_id: str | None = None) -> list[OpenSource]:
    """Find what a source names. With `task_id`, a stored run reads only that task's trials, if it has any."""
    if isinstance(source, Scorecard):
        source = _name_of(source)
    if isinstance(source, str | os.PathLike):
        return [_open_name(os.fspath(source), project, task_id)]
    if is_frame(source):
        source = frame_records(source)
    values: list[Any] = [source] if isinstance(source, Mapping | Trial) else list(source)
    if values and all(isinstance(value, str | os.PathLike) for value in values):
        names = [os.fspath(value) for value in values]
        # Files are read together, because a trace and its log records may be in two of them.
        if len(names) > 1 and all(map(_exists, names)):
            parts = file_parts(names, project.settings.columns)
            return [OpenSource(", ".join(names[:3]), parts, lasting_names=_lasting_names(names))]
        return [_open_name(name, project, task_id) for name in names]
    if values and all(isinstance(value, Trial) for value in values):
        return [OpenSource("trials", [Part(partial(_given_trials, values), 0)], in_memory=True)]
    return [OpenSource("records", [value_part(values, "records")], in_memory=True)]


def stored_run(project: Project, run: RunName) -> "StoredRun":
    """Find a stored run, for the verbs that keep verdicts, which a file has no place for."""
    from fourfold.store.run_ids import free_id
    from fourfold.store.runs import get_run

    name, stored = os.fspath(run), _stored_runs(project)
    if found := stored.get(name.removeprefix("@")):
        return found
    if file := FileName.parse(name):
        imported = (each.info for each in reversed(stored.values()) if each.info.imported)
        copy = next((info.run_id for info in imported if Path(info.agent or "") == Path(name)), None)
        raise NotStored(name, free_id(file.run_id or Path(file.path).stem, stored), stored_as=copy)
    return get_run(project.store, name)


def stored_name(run_id: str) -> str:
    """The name that means a stored run even where a file has the same name."""
    return f"@{run_id}"


def lasting_name(source: Source) -> str | None:
    """A name that finds the source again later, from any folder. Standard input and records in memory have none."""
    if isinstance(source, Scorecard):
        return _name_of(source)
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    file = FileName.parse(name)
    if file is None:
        return name
    return None if file.path == STANDARD_INPUT else str(Path(name).absolute())


def _lasting_names(names: list[str]) -> list[str]:
    found = [lasting for name in names if (lasting := lasting_name(name))]
    return found if len(found) == len(names) else []


def paths_in(inputs: Iterable[object], folder: Path = Path()) -> Iterator[Path]:
    """The files and folders that some arguments name. An argument may be a list of names, or no name at all."""
    for given in inputs:
        if isinstance(given, list | tuple | set | frozenset):
            yield from paths_in(given, folder)
        elif isinstance(given, str | os.PathLike) and (file := FileName.parse(str(folder / given))):
            yield Path(file.path).resolve()


def _exists(name: str) -> bool:
    return name == STANDARD_INPUT or os.path.exists(name)  # noqa: PTH110 - pathlib raises on a name that is too long


def _name_of(card: Scorecard) -> str:
    if card.run is None:
        raise InputError(tr("a scorecard does not hold its trials. Pass the file or records that it was made from."))
    return stored_name(card.run.info.run_id)


def _given_trials(trials: list[Trial], notify: Notify) -> Iterator[Found]:
    return ((trial, Location("trials", None, number)) for number, trial in enumerate(trials, 1))


def _open_name(name: str, project: Project, task_id: str | None) -> OpenSource:
    """Open the stored run or the file that a name means. Raises InputError if it is both, or neither."""
    file = FileName.parse(name)
    try:
        stored = {} if "/" in name or name == STANDARD_INPUT else _stored_runs(project)
    except InputError:
        if file is None:
            raise
        stored = {}  # A file needs no store, so a damaged or read-only one does not keep it from being read.
    if run := stored.get(name.removeprefix("@")):
        if _exists(name):
            raise InputError(
                tr(
                    "this is both a file and a stored run. Write ./{name} for the file, or @{name} for the run.",
                    name=name,
                ),
                name,
            )
        run_id = run.info.run_id
        return OpenSource(run_id, _stored_parts(run, task_id), stored=run, lasting_names=[stored_name(run_id)])
    if file:
        parts = file_parts(file.path, project.settings.columns)
        return OpenSource(name, parts, file.run_id, lasting_names=_lasting_names([name]))
    folder = Path(name).parent
    beside = [str(other) for other in folder.iterdir()] if os.path.isdir(folder) else []  # noqa: PTH112
    advice = suggest(name, [*stored, *beside], most=0) or tr("Check the path, or see `fourfold runs`.")
    raise InputError(tr("there is no such file or stored run. {advice}", advice=advice), name)


def _stored_runs(project: Project) -> dict[str, "StoredRun"]:
    if not (project.root / ".fourfold").is_dir():
        return {}
    from fourfold.store.runs import list_runs

    return {run.info.run_id: run for run in list_runs(project.store)}


def _stored_parts(run: "StoredRun", task_id: str | None) -> list[Part]:
    """A stored run's trials. Each carries the run's labels and says if it is partial, and so does any copy of them."""
    location = Location(run.info.run_id)
    marks: dict[str, object] = {LABELS_KEY: run.info.labels} if run.info.labels else {}
    if run.summary().status != "complete":
        marks[PARTIAL_KEY] = max(run.info.planned, 1)

    def located(trials: Iterable[Trial]) -> Iterator[Found]:
        for trial in trials:
            if marks:
                trial = structs.replace(trial, metadata=trial.metadata | marks)
            yield trial, location

    def read(first: int, last: int, notify: Notify) -> Iterator[Found]:
        return located(run.trials(first, last))

    if task_id is not None and (found := list(run.trials(task_id=task_id))):
        return [Part(lambda _: located(found), 0)]
    return [
        Part(partial(read, first, last), count * PART_BYTES // _TRIALS_A_PART)
        for first, last, count in run.row_ranges(_TRIALS_A_PART)
    ]

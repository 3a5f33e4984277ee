"""The success, safety and cost of stored runs, kept in a file so that a list of many runs is quick."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
from msgspec import Struct

from fourfold.analysis.key_figures import ListedRun, key_figures
from fourfold.analysis.scorecard import Estimate
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import digest
from fourfold.project.listener import Listener
from fourfold.project.settings import Project
from fourfold.project.user_code import FileStamp, modules_in, stamp_of, stamps_of
from fourfold.results.key_figures import KeyFigureReader
from fourfold.results.output import output_file
from fourfold.results.scorer import Scorer
from fourfold.store.revisions import revision_of
from fourfold.store.runs import StoredRun

_FILE = "figures.json"


class _KeptFigures(Struct, frozen=True):
    """A run's figures, with what they were made from."""

    basis: str
    """A hash of the run's state, the project's files and the versions of the code that scores."""
    modules: dict[str, FileStamp]
    """The user's Python files that were loaded."""
    metrics: dict[str, Estimate]

    def holds(self, basis: str) -> bool:
        return self.basis == basis and all(stamp_of(Path(file)) == was for file, was in self.modules.items())


def listed_runs(runs: Sequence[StoredRun], project: Project, listener: Listener) -> list[ListedRun]:
    """Give each run its figures, and score only those that have changed. One that cannot be scored has none."""
    file = project.store.folder / _FILE
    before = _read(file)
    kept, reader, listed = dict(before), None, []
    stamps = [(str(path), stamp) for path, stamp in stamps_of(project.scoring_files()).items()]
    # Saying one of the environment's keys is a violation. Only their number is kept, since a hash could be guessed at.
    shared = digest([stamps, len(project.keys()), version("fourfold"), version("genai-prices")])
    for done, run in enumerate(runs):
        name, summary = run.info.run_id, run.summary()
        basis = digest([shared, run.key, run.info.created, list(revision_of(run))])
        if name in kept and not kept[name].holds(basis):
            del kept[name]
        if name not in kept and summary.trials:
            try:
                reader = reader or KeyFigureReader(Scorer(project, listener=Listener(listener.notice)))
                metrics = key_figures(reader.read(f"@{name}").tally)
                kept[name] = _KeptFigures(basis, dict(_loaded_modules(project)), metrics)
            except InputError as error:
                listener.notice(tr('the run "{name}" is listed without figures: {error}', name=name, error=error))
            if listener.progress:
                listener.progress(done + 1, len(runs))
        listed.append(ListedRun(summary, kept[name].metrics if name in kept else {}))
    if kept != before:
        # The list is right without the file, so a folder that cannot be written only makes the next one slower.
        with suppress(InputError), output_file(file) as output:
            output.write(msgspec.json.encode(kept))
    return listed


def _read(file: Path) -> dict[str, _KeptFigures]:
    try:
        return msgspec.json.decode(file.read_bytes(), type=dict[str, _KeptFigures])
    except (OSError, msgspec.DecodeError):
        return {}


def _loaded_modules(project: Project) -> Iterator[tuple[str, FileStamp]]:
    for folder in {path.resolve().parent for path in project.scoring_files()}:
        yield from ((str(file), stamp_of(file)) for file in modules_in(folder).values())

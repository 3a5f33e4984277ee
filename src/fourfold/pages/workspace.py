"""What the pages are made from: the project's stored runs, or the runs of some files, as they stand now."""

import os
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from fourfold.analysis.comparison.result import Comparison
from fourfold.api.gating import Require, ScorecardOptions
from fourfold.model.errors import InputError, suggest
from fourfold.pages.cache import Examiner, ScoredRun
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import SETTINGS_FILE, Project
from fourfold.results.importing import as_recorded, hold, keep, kept_as
from fourfold.results.scorer import Tasks, Tools
from fourfold.results.source import Source
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun, list_runs

Stamp = tuple[int, int, int] | None


class NotFound(InputError):
    pass


class Workspace:
    """One thread at a time may use it. Without sources it shows the whole store."""

    def __init__(
        self,
        sources: Sequence[Source] = (),
        tasks: Tasks | None = None,
        tools: Tools | None = None,
        listener: Listener = DEFAULT_LISTENER,
        *,
        require: Require | None = None,
        with_reviews: bool = True,
    ) -> None:
        """`with_reviews`: a file that has been reviewed here is shown as the stored run that this made of it."""
        self.listener, self._sources, self._tasks, self._tools = listener, sources, tasks, tools
        self._require, self._with_reviews, self._home = require, with_reviews, Path.cwd()
        self._modules: dict[str, tuple[Path, Stamp]] = {}
        self._load()

    def _load(self) -> None:
        for name in self._modules:
            sys.modules.pop(name, None)
        self.project = Project.find(self._home)
        # Files are stamped before they are read, so that an edit during the reading is noticed afterwards.
        stamps = self._stamps()
        self.examiner = Examiner(self.project, self._tasks, self._tools, self.listener)
        self.asked()
        self.found: list[dict[str | None, StoredRun]] = []
        """For each source, its runs by the `run_id` of their records."""
        taken = {run.info.run_id for run in self._stored()} if self._with_reviews else set()
        scans = [as_recorded(source, self.examiner) for source in self._sources]
        named = [scan.opened[0].stored if len(scan.opened) == 1 else None for scan in scans]
        taken.update(run.info.run_id for run in named if run)
        for scan, run in zip(scans, named, strict=True):
            self.found.append({run.info.run_id: run} if run else hold(scan, taken))
            taken.update(run.info.run_id for run in self.found[-1].values())
        self._scored: dict[Hashable, ScoredRun] = {}
        self._modules, self._modules_seen, self._loaded = {}, 0, stamps
        self._watch_modules()

    def _stored(self) -> list[StoredRun]:
        return list_runs(self.project.store)

    def catch_up(self) -> None:
        """Start afresh if a file that the scores rest on has changed: settings, tasks, tools, checks or a source."""
        self._watch_modules()
        if self._stamps() != self._loaded or any(_stamp(file) != was for file, was in self._modules.values()):
            self._loaded = {}
            self._load()

    def _stamps(self) -> dict[Path, Stamp]:
        root, settings = self.project.root, self.project.settings
        own = [root / name for name in (SETTINGS_FILE, settings.tasks, *settings.tools) if name]
        tools = self._tools if isinstance(self._tools, list | tuple) else [self._tools]
        given = [os.fspath(x) for x in (self._tasks, *tools, *self._sources) if isinstance(x, str | os.PathLike)]
        names = [name for whole in given for name in (whole, whole.rpartition("@")[0]) if name]
        files = _files([self._home / SETTINGS_FILE, *own, *(self._home / name for name in names)])
        return {file: _stamp(file) for file in files}

    def _watch_modules(self) -> None:
        """The user's own Python, which holds checks and tools, and is imported only when a trial needs it."""
        if self._modules_seen == len(sys.modules):
            return
        self._modules_seen = len(sys.modules)
        beside = [Path(self._tasks).resolve().parent] if isinstance(self._tasks, str | os.PathLike) else []
        folders = tuple(f"{folder}{os.sep}" for folder in (self.project.root, *beside))
        installed = (f"{sys.prefix}{os.sep}lib", f"{sys.base_prefix}{os.sep}lib")
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            own = file.startswith(folders) and not file.startswith(installed)
            if own and name.partition(".")[0] not in ("fourfold", "__main__") and "site-packages" not in file:
                self._modules.setdefault(name, (Path(file), _stamp(Path(file))))

    def asked(self, by: str | None = None) -> ScorecardOptions:
        return ScorecardOptions(self.project, self._require, by)

    def runs(self) -> dict[str, StoredRun]:
        """By id, the oldest first."""
        if not self._sources:
            return {run.info.run_id: run for run in self._stored()}
        runs = [run for found in self.found for run in found.values()]
        if self._with_reviews:
            stored = self._stored()
            runs = [now for run in runs if (now := self._as_it_stands(run, stored))]
        return {run.info.run_id: run for run in runs}

    @staticmethod
    def _as_it_stands(run: StoredRun, stored: list[StoredRun]) -> StoredRun | None:
        if isinstance(run.store, MemoryStore):
            return kept_as(run, stored) or run
        return next((now for now in stored if now.info.run_id == run.info.run_id), None)

    def run(self, name: str | None) -> ScoredRun:
        """Without a name, the latest."""
        runs = self.runs()
        run = runs.get(name or next(reversed(runs), ""))
        if run is None:
            raise NotFound(f'there is no run "{name or ""}". {suggest(name or "", runs)}')
        present = {_identity(each) for each in runs.values()}
        self._scored = {key: scored for key, scored in self._scored.items() if key in present}
        key = _identity(run)
        # Taken out while it is brought up to date, so that a failure leaves nothing half done behind.
        scored = self._scored.pop(key, None) or ScoredRun(run, self.examiner)
        self._scored[key] = scored.refresh(run)
        self._watch_modules()
        return scored

    def comparison(self, base: ScoredRun, new: ScoredRun) -> Comparison:
        fields = self.asked().fields
        return new.remembered(
            ("comparison", base.version), lambda: self.examiner.compare(base.side(fields), new.side(fields))
        )

    def stored(self, run: ScoredRun) -> StoredRun:
        """Where its reviews go. A file's run is stored at this moment, and not before."""
        return keep(run.run, self.examiner) if run.in_memory else run.run


def _identity(run: StoredRun) -> Hashable:
    """Tells a run from a later one of the same name, even in a store that was made anew."""
    return isinstance(run.store, MemoryStore), run.key, run.info.run_id, run.info.created


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 - pathlib raises on a name that is too long
            yield path
            continue
        for folder, folders, files in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            yield from (Path(folder, name) for name in files)


def _stamp(file: Path) -> Stamp:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size

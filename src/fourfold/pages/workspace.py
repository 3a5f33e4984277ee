"""What the pages are made from: the project's stored runs, or the runs of some files, as they stand now."""

import os
import sys
from collections import deque
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import structs

from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.comparison.result import Comparison
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import Language, current_language, tr
from fourfold.pages.cache import CachedRun
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.read_files import ReadFiles
from fourfold.project.settings import SETTINGS_FILE, Project
from fourfold.project.user_code import FileStamp, forget_modules, modules_in, stamp_of, stamps_of
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.importing import earlier_copies, find_stored_copy, load_in_memory, persist
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import TrialReader
from fourfold.results.run import Require, ScorecardOptions
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source, paths_in
from fourfold.results.user_rules import Rules
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun, list_runs


class NotFound(InputError):
    """An address names a page, run or trial that is not there."""


class Workspace:
    """The runs of some sources, or without any, of the whole store. One thread at a time may use it."""

    def __init__(
        self,
        sources: Sequence[Source] = (),
        tasks: Tasks | None = None,
        tools: Tools | None = None,
        listener: Listener = DEFAULT_LISTENER,
        *,
        metrics: Metrics | None = None,
        rules: Rules | None = None,
        require: Require | None = None,
        is_served: bool = True,
    ) -> None:
        """With `is_served`, a file that was reviewed here is shown as its stored run, and data files are watched."""
        self.listener, self._sources, self._tasks, self._tools = listener, sources, tasks, tools
        self._require, self._is_served, self._home = require, is_served, Path.cwd()
        self._metrics, self._rules = metrics, rules
        self._modules: dict[str, tuple[Path, FileStamp]] = {}
        self.read_files = ReadFiles()
        """A server uses the workspace inside `read_files.watch()`, so that `catch_up` sees edits to those files."""
        with self.read_files.watch() if is_served else nullcontext():
            self._load()

    def _load(self) -> None:
        forget_modules(self._modules)
        self.read_files.clear()
        self.project = Project.find(self._home)
        # Files are stamped before they are read, so that an edit during the reading is noticed afterwards.
        stamps = self._stamps()
        self._first_notices: list[str] = []
        self._notices: dict[Language, list[str]] = {current_language(): self._first_notices}
        self.scorer = self._new_scorer(structs.replace(self.listener, notice=self._notice))
        self.scorecard_options()
        self.found: list[dict[str | None, StoredRun]] = []
        """For each source, its runs by the `run_id` of their records."""
        taken = {run.info.run_id for run in self._stored()} if self._is_served else set()
        readers = [TrialReader(source, self.scorer, several_runs=True) for source in self._sources]
        named = [reader.sources[0].stored if len(reader.sources) == 1 else None for reader in readers]
        taken.update(run.info.run_id for run in named if run)
        for reader, run in zip(readers, named, strict=True):
            self.found.append({run.info.run_id: run} if run else load_in_memory(reader, taken))
            taken.update(run.info.run_id for run in self.found[-1].values())
        self._scored: dict[Hashable, CachedRun] = {}
        self._modules, self._modules_seen, self._loaded = {}, 0, stamps
        self._watch_modules()

    def _new_scorer(self, listener: Listener) -> Scorer:
        return Scorer(self.project, self._tasks, self._tools, listener, metrics=self._metrics, rules=self._rules)

    def _notice(self, message: str) -> None:
        self._first_notices.append(message)
        self.listener.notice(message)

    @property
    def notices(self) -> list[str]:
        """The warnings that reading the sources gave. Readers word them at once, so another language reads again."""
        language = current_language()
        if self._first_notices and language not in self._notices:
            said: list[str] = []
            scorer = self._new_scorer(Listener(said.append))
            for source in filter(_names_files, self._sources):
                deque(TrialReader(source, scorer, several_runs=True).trials(), maxlen=0)
            self._notices[language] = said
        # Not every source can be read twice, and a warning is better untranslated than lost.
        worded = self._notices.get(language, [])
        return worded if len(worded) == len(self._first_notices) else self._first_notices

    def _stored(self) -> list[StoredRun]:
        return list_runs(self.project.store)

    def catch_up(self) -> None:
        """Start afresh if what the scores rest on has changed: the project's files, its secrets, data or a source."""
        self._watch_modules()
        code_changed = any(stamp_of(file) != was for file, was in self._modules.values())
        secrets_changed = self.project.redactor().secrets != self.scorer.redactor.secrets
        if self._stamps() != self._loaded or code_changed or secrets_changed or self.read_files.have_changed():
            self._loaded = {}
            self._load()

    def _stamps(self) -> dict[Path, FileStamp]:
        given = paths_in([self._tasks, self._tools, self._sources], self._home)
        return stamps_of([self._home / SETTINGS_FILE, *self.project.scoring_files(), *given, *self._rule_files()])

    def _rule_files(self) -> list[Path]:
        setting = self.project.settings.rules
        if isinstance(self._rules, str | os.PathLike):
            return [self._home / self._rules]
        return [self.project.root / setting] if isinstance(setting, str) else []

    def _watch_modules(self) -> None:
        """Note the user's own Python, which holds checks and tools, and is imported only when a trial needs it."""
        if self._modules_seen == len(sys.modules):
            return
        self._modules_seen = len(sys.modules)
        beside = [Path(self._tasks).resolve().parent] if isinstance(self._tasks, str | os.PathLike) else []
        for folder in (self.project.root, *beside, *(file.resolve().parent for file in self._rule_files())):
            for name, file in modules_in(folder).items():
                self._modules.setdefault(name, (file, stamp_of(file)))

    def scorecard_options(self, by: str | None = None) -> ScorecardOptions:
        return ScorecardOptions(self.project, self._require, by)

    def runs(self) -> dict[str, StoredRun]:
        """The runs by id, the oldest first."""
        if not self._sources:
            return {run.info.run_id: run for run in self._stored()}
        runs = [run for found in self.found for run in found.values()]
        if self._is_served:
            stored = self._stored()
            # A log may grow while it is reviewed. The run that holds the reviews stays, and so do its open sheets.
            files = (run for run in runs if isinstance(run.store, MemoryStore))
            earlier = [copy for run in files for copy in earlier_copies(run, stored)]
            runs = earlier + [now for run in runs if (now := self._as_it_stands(run, stored))]
        return {run.info.run_id: run for run in runs}

    @staticmethod
    def _as_it_stands(run: StoredRun, stored: list[StoredRun]) -> StoredRun | None:
        if isinstance(run.store, MemoryStore):
            return find_stored_copy(run, stored) or run
        return next((now for now in stored if now.info.run_id == run.info.run_id), None)

    def run(self, name: str | None) -> CachedRun:
        """A run, scored up to this moment. Without a name, it is the latest."""
        runs = self.runs()
        run = runs.get(name or next(reversed(runs), ""))
        if run is None:
            raise NotFound(tr('there is no run "{name}". {advice}', name=name or "", advice=suggest(name or "", runs)))
        present = {_identity(each) for each in runs.values()}
        self._scored = {key: scored for key, scored in self._scored.items() if key in present}
        key = _identity(run)
        if key not in self._scored:
            self._scored[key] = CachedRun(run, self.scorer)
        scored = self._scored[key].refresh(run)
        # Adding it up now loads whichever of the user's modules it needs, so that they are watched from here on.
        scored.results(self.scorecard_options().fields)
        self._watch_modules()
        return scored

    def comparison(self, base: CachedRun, new: CachedRun) -> Comparison:
        fields = self.scorecard_options().fields

        def compare() -> Comparison:
            return new.results(fields, comparable=True).compared_with(base.results(fields, comparable=True))

        return new.remembered(("comparison", base.version), compare)

    def ranking(self, runs: Sequence[CachedRun]) -> Ranking:
        from fourfold.analysis.comparison.ranking import rank_runs

        fields = self.scorecard_options().fields
        key = ("ranking", *(run.version for run in runs))
        return runs[-1].remembered(key, lambda: rank_runs([run.results(fields).totals for run in runs]))

    def stored(self, run: CachedRun) -> StoredRun:
        """The stored run to which its reviews go. A file's run is stored at this moment, and not before."""
        return persist(run.run, self.scorer) if run.in_memory else run.run


def _names_files(source: Source) -> bool:
    names = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(name, str | os.PathLike) and name != "-" for name in names)


def _identity(run: StoredRun) -> Hashable:
    """Tells a run from a later one of the same name, even in a store that was made anew."""
    return isinstance(run.store, MemoryStore), run.key, run.info.run_id, run.info.created

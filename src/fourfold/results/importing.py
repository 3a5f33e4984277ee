"""The runs of a file, held in memory until a review needs somewhere to be kept."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from fourfold.api.runs import free_id
from fourfold.api.secrets import environment_secrets
from fourfold.model.credentials import redact
from fourfold.model.run import RunInfo
from fourfold.model.score import TrialScore
from fourfold.model.text import canonical
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import Source
from fourfold.running.resume import now
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun, list_runs
from fourfold.store.writing import create_run, writing, writing_whole

_CONTENT = "records_sha256"
"""Where in its settings a run keeps the hash by which the same records find it again."""

_NO_TOOLS = Toolbox(())


class _Unscored(Scorer):
    """Lets a scan identify and number trials, and leave them as they were recorded."""

    def __init__(self, scorer: Scorer) -> None:
        super().__init__(scorer.project, listener=scorer.listener)
        self.tasks = scorer.tasks

    def score(self, trial: Trial) -> Scored:
        return Scored(trial, _NO_TOOLS, TrialScore(trial.run_id, trial.task_id, trial.trial, None, None, (), {}, {}))


def as_recorded(source: Source, scorer: Scorer) -> Scan[Trial]:
    return Scan(source, _Unscored(scorer), lambda scored: scored.trial, one_process=True)


def hold(scan: Scan[Trial], taken: Collection[str]) -> dict[str | None, StoredRun]:
    """Each run that it reads, by the `run_id` of its records, under an id that is not `taken`."""
    runs: dict[str | None, StoredRun] = {}
    writers, hashes, models = {}, {}, {}
    with ExitStack() as stack:
        for score, trial in scan:
            run_id = score.run_id
            if run_id not in runs:
                stem, used = Path(scan.name).stem, {*taken, *(run.info.run_id for run in runs.values())}
                info = RunInfo(run_id=free_id(run_id or stem, used), created=now(), imported=True, agent=scan.name)
                runs[run_id] = create_run(MemoryStore(scan.scorer.project.root), info)
                writers[run_id] = stack.enter_context(writing(runs[run_id]))
                hashes[run_id], models[run_id] = sha256(), set[str | None]()
            numbered = structs.replace(trial, trial=score.trial)
            writers[run_id].add(numbered)
            hashes[run_id].update(canonical(numbered))
            models[run_id].add(trial.model)
    for run_id, run in runs.items():
        model = models[run_id].pop() if len(models[run_id]) == 1 else None
        run.update(planned=run.summary().trials, model=model, settings={_CONTENT: hashes[run_id].hexdigest()})
    return runs


def kept_as(held: StoredRun, stored: Iterable[StoredRun]) -> StoredRun | None:
    """The stored run that has the very same records, if they have been reviewed before."""
    content = held.info.settings[_CONTENT]
    return next((run for run in stored if run.info.imported and run.info.settings.get(_CONTENT) == content), None)


def keep(held: StoredRun, scorer: Scorer) -> StoredRun:
    """Store it as `import` would: with its tasks and tools, and with no credential."""
    project = scorer.project
    secrets = environment_secrets(project)
    name = free_id(held.info.run_id, {run.info.run_id for run in list_runs(project.store)})
    # It gets its hash last, so that a copy which was cut short is never taken for the file.
    stored = create_run(project.store, redact(structs.replace(held.info, run_id=name, settings={}), secrets))
    with writing_whole(stored) as writer:
        for trial in held.trials():
            writer.add(scorer.keepable(scorer.score(trial), secrets))
    stored.update(settings=held.info.settings)
    return stored

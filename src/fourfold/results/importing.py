"""Keeping recorded trials as a run: in the project's store, or in memory until a review needs somewhere to go."""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from fourfold.model.labels import Labels, checked_labels
from fourfold.model.language import phrase
from fourfold.model.run import RunInfo, now, run_marks
from fourfold.model.text import canonical
from fourfold.model.trial import Trial
from fourfold.results.baseline import require_conversation
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scorer
from fourfold.store.memory import MemoryStore
from fourfold.store.run_ids import free_id
from fourfold.store.runs import StoredRun, list_runs
from fourfold.store.writing import create_run, importing, writing

_CONTENT_HASH = "records_sha256"
"""Where in its settings a run keeps the hash by which the same records find it again."""


def imported_run_info(run_id: str, source_name: str, labels: Labels | None = None) -> RunInfo:
    return RunInfo(run_id=run_id, created=now(), imported=True, agent=source_name, labels=checked_labels(labels))


def _shared_labels(so_far: dict[str, str] | None, trial: Trial) -> dict[str, str]:
    """The labels that this trial was exported with, as far as every earlier trial had them too."""
    marks = run_marks(trial.metadata)
    own = marks.labels if marks else {}
    return own if so_far is None else {name: value for name, value in so_far.items() if own.get(name) == value}


def store_trials(info: RunInfo, trials: Iterable[Trial], scorer: Scorer) -> StoredRun:
    """Store numbered trials as a new run, with their tasks and tools and no credential: all of them, or none."""
    models, count = set(), 0
    labels: dict[str, str] | None = None
    with importing(scorer.project.store, scorer.redact(info)) as (stored, writer):
        for trial in trials:
            require_conversation(trial, phrase("stored or reviewed"))
            scored = scorer.score(trial)
            writer.add(scorer.redacted_trial(scored))
            models.add(scored.score.model)
            labels = _shared_labels(labels, trial)
            count += 1
        stored.update(
            planned=count,
            model=models.pop() if len(models) == 1 else None,
            labels=scorer.redact(labels or {}) | stored.info.labels,
            settings=info.settings,  # They hold only a hash, which must not be taken for a secret.
        )
    return stored


def load_in_memory(reader: TrialReader, taken: Collection[str]) -> dict[str | None, StoredRun]:
    """Hold each run of a source in memory, under an id that is not `taken`. The keys are the records' own run ids."""
    runs: dict[str | None, StoredRun] = {}
    writers, hashes, models = {}, {}, {}
    labels: dict[str | None, dict[str, str]] = {}
    with ExitStack() as stack:
        for trial in reader.trials():
            run_id = trial.run_id
            if run_id not in runs:
                used = {*taken, *(run.info.run_id for run in runs.values())}
                info = imported_run_info(free_id(run_id or Path(reader.name).stem, used), reader.name)
                runs[run_id] = create_run(MemoryStore(reader.scorer.project.root), info)
                writers[run_id] = stack.enter_context(writing(runs[run_id]))
                hashes[run_id], models[run_id] = sha256(), set[str | None]()
            writers[run_id].add(trial)
            hashes[run_id].update(canonical(trial))
            models[run_id].add(trial.model)
            labels[run_id] = _shared_labels(labels.get(run_id), trial)
    for run_id, run in runs.items():
        model = models[run_id].pop() if len(models[run_id]) == 1 else None
        settings = {_CONTENT_HASH: hashes[run_id].hexdigest()}
        run.update(planned=run.summary().trials, model=model, labels=labels[run_id], settings=settings)
    return runs


def persist(in_memory: StoredRun, scorer: Scorer) -> StoredRun:
    """Copy a run from memory to the project's store, as `import` would have stored its file: whole, or not at all."""
    run_id = free_id(in_memory.info.run_id, {run.info.run_id for run in list_runs(scorer.project.store)})
    return store_trials(structs.replace(in_memory.info, run_id=run_id), in_memory.trials(), scorer)


def earlier_copies(in_memory: StoredRun, stored: Iterable[StoredRun]) -> list[StoredRun]:
    """The stored runs that reviews made of the same file, when it held other records."""
    content = in_memory.info.settings[_CONTENT_HASH]
    of_the_file = (run for run in stored if run.info.imported and run.info.agent == in_memory.info.agent)
    return [run for run in of_the_file if run.info.settings.get(_CONTENT_HASH) not in (None, content)]


def find_stored_copy(in_memory: StoredRun, stored: Iterable[StoredRun]) -> StoredRun | None:
    """The stored run that has the very same records, if they have been reviewed before."""
    content = in_memory.info.settings[_CONTENT_HASH]
    return next((run for run in stored if run.info.imported and run.info.settings.get(_CONTENT_HASH) == content), None)

"""Finding, listing, reading and deleting stored runs."""

import shutil
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter

import msgspec
from msgspec import structs

from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.run import RunInfo, RunSummary
from fourfold.model.task import Task
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial
from fourfold.store.database import Store, transaction
from fourfold.store.verdicts import has_verdicts, verdicts_of

TrialKey = tuple[str, int]
"""Within a run: the task's id and the trial's number."""

IMPORTING = "importing "
"""What a run's name starts with until it has been imported whole. No id has a space, so it hides no other run."""

_END = 2**62
_decode_trial = msgspec.json.Decoder(Trial).decode


class StoredRun:
    """A run in the store.

    Each method opens a connection of its own, so one of these may be used from any thread or process.
    """

    def __init__(self, store: Store, key: int, info: RunInfo) -> None:
        self.store, self.key, self.info = store, key, info

    def summary(self) -> RunSummary:
        """Count its trials, and find out whether it is still running."""
        with self.store.connect() as db:
            query = "SELECT count(*), coalesce(sum(settled), 0) FROM trials WHERE run = ?"
            trials, settled = db.execute(query, (self.key,)).fetchone()
        summary = RunSummary(self.info, trials, settled)
        if summary.status == "complete":
            return summary
        return structs.replace(summary, running=self.store.is_claimed(self.key))

    def tasks(self) -> list[Task]:
        """The task set that it was to run. An imported run has none."""
        with self.store.connect() as db:
            query = "SELECT body FROM tasks JOIN documents ON document = id WHERE tasks.run = ? ORDER BY position"
            return [msgspec.json.decode(body, type=Task) for (body,) in db.execute(query, (self.key,))]

    def row_ranges(self, size: int) -> list[tuple[int, int, int]]:
        """Split its trials into ranges of `size`, as (first row, last row, count), for reading side by side."""
        with self.store.connect() as db:
            query = """SELECT min(id), max(id), count(*) FROM (
                SELECT id, (row_number() OVER (ORDER BY id) - 1) / ? AS part FROM trials WHERE run = ?
            ) GROUP BY part ORDER BY part"""
            return db.execute(query, (size, self.key)).fetchall()

    def trials(self, first: int = 0, last: int = _END, task_id: str | None = None) -> Iterator[Trial]:
        """Its trials in the order they were stored, each with its task, tools and verdicts."""
        if task_id is None:
            found = self._read("id BETWEEN ? AND ? ORDER BY id", [(first, last)])
        else:
            found = self._read("task_id = ? ORDER BY trial", [(task_id,)])
        return map(itemgetter(1), found)

    def rows(self, keys: Iterable[TrialKey] | None = None) -> Iterator[tuple[int, Trial]]:
        """Every trial with its row, or those that exist of the ones with these keys."""
        return self._read("1 ORDER BY id", [()]) if keys is None else self._read("task_id = ? AND trial = ?", keys)

    def rows_as_of(self, rows: Iterable[int], last_review: int, last_judgment: int) -> Iterator[tuple[int, Trial]]:
        """The trials in these rows, without the verdicts that came after a certain review and judgment."""
        listed = msgspec.json.encode(list(rows)).decode()
        return self._read("id IN (SELECT value FROM json_each(?))", [(listed,)], last_review, last_judgment)

    def _read(
        self, condition: str, values: Iterable[tuple[object, ...]], last_review: int = _END, last_judgment: int = _END
    ) -> Iterator[tuple[int, Trial]]:
        """The trials that meet an SQL condition, with their rows. The query is made once for each of `values`."""
        with self.store.connect() as db:

            @lru_cache(maxsize=4096)
            def document(key: int, kind: type) -> object:
                return msgspec.json.decode(
                    db.execute("SELECT body FROM documents WHERE id = ?", (key,)).fetchone()[0], type=kind
                )

            graded = has_verdicts(db, self.key)
            query = f"SELECT id, body, task, tools FROM trials WHERE run = ? AND {condition}"
            for given in values:
                for row, body, task, tools in db.execute(query, (self.key, *given)):
                    trial = structs.replace(
                        _decode_trial(body),
                        run_id=self.info.run_id,
                        task=task and document(task, Task),
                        tools=document(tools, tuple[Tool, ...]) if tools else (),
                    )
                    if graded and (verdicts := verdicts_of(db, self.key, row, last_review, last_judgment)):
                        trial = structs.replace(trial, verdicts=trial.verdicts + verdicts)
                    yield row, trial

    def trial_keys(self) -> list[TrialKey]:
        with self.store.connect() as db:
            return db.execute("SELECT task_id, trial FROM trials WHERE run = ?", (self.key,)).fetchall()

    def settled_keys(self) -> list[TrialKey]:
        """The keys of all trials but those that someone other than the agent cut short."""
        with self.store.connect() as db:
            query = """SELECT task_id, trial FROM trials WHERE run = ?1
                AND id NOT IN (SELECT id FROM trials WHERE run = ?1 AND NOT settled)"""
            return db.execute(query, (self.key,)).fetchall()

    def update(self, **changes: object) -> None:
        self.info = structs.replace(self.info, **changes)
        with self.store.connect(to_write=True) as db:
            db.execute("UPDATE runs SET info = ? WHERE id = ?", (msgspec.json.encode(self.info).decode(), self.key))

    def delete(self) -> None:
        """Delete it with all that belongs to it. Raises InputError while it is running."""
        with self.store.claim(self.key) as idle:
            if not idle:
                raise InputError(tr('the run "{run_id}" is running. Stop it first.', run_id=self.info.run_id))
            if (explanations := self.store.explanations_folder(self.key)).exists():
                with self.store.failures_as_input_errors():
                    shutil.rmtree(explanations)
            with self.store.connect() as db, transaction(db):
                db.execute("DELETE FROM runs WHERE id = ?", (self.key,))
        self.store.lock_file(self.key).unlink(missing_ok=True)


def list_runs(store: Store) -> list[StoredRun]:
    """All stored runs, the oldest first."""
    return _select(store, "WHERE name NOT GLOB ? ORDER BY id", f"{IMPORTING}*")


def delete_abandoned_imports(store: Store) -> None:
    """Delete what was stored by imports whose processes were killed."""
    for run in _select(store, "WHERE name GLOB ?", f"{IMPORTING}*"):
        if not store.is_claimed(run.key):
            with store.connect(to_write=True) as db:
                # It may have been finished since it was listed.
                db.execute("DELETE FROM runs WHERE id = ? AND name GLOB ?", (run.key, f"{IMPORTING}*"))


def find_run(store: Store, run_id: str) -> StoredRun | None:
    return next(iter(_select(store, "WHERE name = ?", run_id)), None)


def get_run(store: Store, run_id: str) -> StoredRun:
    """The run of this id. Raises InputError if there is none."""
    if run := find_run(store, run_id):
        return run
    known = [run.info.run_id for run in reversed(list_runs(store))]
    raise InputError(
        tr(
            'there is no stored run "{run_id}". {advice}',
            run_id=run_id,
            advice=suggest(run_id, known) or tr("This project has none yet."),
        )
    )


def _select(store: Store, clause: str, *values: str) -> list[StoredRun]:
    if not store.exists:
        return []
    with store.connect() as db:
        rows = db.execute(f"SELECT id, info FROM runs {clause}", values).fetchall()
    return [StoredRun(store, key, msgspec.json.decode(info, type=RunInfo)) for key, info in rows]

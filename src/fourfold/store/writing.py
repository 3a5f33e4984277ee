"""Writing a run. Callers redact first: what is given here is stored as it is."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from hashlib import sha256
from uuid import uuid4

import msgspec
from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.run import RunInfo
from fourfold.model.task import Task
from fourfold.model.trial import Trial
from fourfold.store.database import Store, transaction
from fourfold.store.runs import IMPORTING, StoredRun, delete_abandoned_imports, find_run
from fourfold.store.verdicts import file_carried_verdicts

COMMIT_EVERY_S = 0.05
_encode = msgspec.json.Encoder().encode


class RunIdTaken(InputError):
    def __init__(self, run_id: str) -> None:
        super().__init__(
            tr(
                'there is already a run "{run_id}", and it is never overwritten. Choose another --id, go on with it '
                "(run --resume), or delete it (fourfold runs --delete {run_id}).",
                run_id=run_id,
            )
        )


def create_run(store: Store, info: RunInfo, tasks: Iterable[Task] = ()) -> StoredRun:
    """Add a run with its task list. Raises RunIdTaken if its id is in use."""
    with store.connect(to_write=True) as db, transaction(db):
        key = _insert_run(db, info.run_id, info)
        documents = _Documents(db, key)
        rows = [(key, position, documents.key_of(task)) for position, task in enumerate(tasks)]
        db.executemany("INSERT INTO tasks VALUES (?, ?, ?)", rows)
    return StoredRun(store, key, info)


def _insert_run(db: sqlite3.Connection, name: str, info: RunInfo) -> int:
    """Add a run, and return its key."""
    query = "INSERT INTO runs (name, info) VALUES (?, ?) ON CONFLICT DO NOTHING"
    cursor = db.execute(query, (name, _encode(info).decode()))
    if not cursor.rowcount:
        raise RunIdTaken(name)
    return cursor.lastrowid or 0


class _Documents:
    """A run's tasks and tool lists, each of which is stored once however many trials have it."""

    def __init__(self, db: sqlite3.Connection, run: int) -> None:
        self._db, self._run = db, run
        self._keys: dict[str, int] = dict(db.execute("SELECT hash, id FROM documents WHERE run = ?", (run,)))

    def key_of(self, value: object) -> int | None:
        """The key of a value's document, which is added if it is new. None for an empty value."""
        if not value:
            return None
        body = _encode(value)
        content_hash = sha256(body).hexdigest()[:32]
        if content_hash not in self._keys:
            query = "INSERT INTO documents (run, hash, body) VALUES (?, ?, ?)"
            self._keys[content_hash] = self._db.execute(query, (self._run, content_hash, body.decode())).lastrowid or 0
        return self._keys[content_hash]

    def delete(self, key: int) -> None:
        """Remove a document, and overwrite the space that it took."""
        self._db.execute("PRAGMA secure_delete = ON")
        for (content_hash,) in self._db.execute("SELECT hash FROM documents WHERE id = ?", (key,)).fetchall():
            self._keys.pop(content_hash, None)
        self._db.execute("DELETE FROM documents WHERE id = ?", (key,))


class TrialWriter:
    """Writes a run's trials. One is committed at once, unless others were a moment ago; then they go together."""

    def __init__(self, db: sqlite3.Connection, run: StoredRun) -> None:
        self._db, self._run = db, run
        self._documents = _Documents(db, run.key)
        self._waiting: list[Trial] = []
        self._due = 0.0

    def add(self, trial: Trial) -> None:
        self._waiting.append(trial)
        self.commit_if_due()

    def commit_if_due(self) -> None:
        if self._waiting and time.monotonic() >= self._due:
            self.commit()

    def commit(self) -> None:
        if not self._waiting:
            return
        with self._run.store.failures_as_input_errors():
            try:
                with transaction(self._db):
                    self.insert(self._waiting)
            except BaseException:
                # The documents that were added are rolled back with the trials.
                self._documents = _Documents(self._db, self._run.key)
                raise
        self._waiting.clear()
        self._due = time.monotonic() + COMMIT_EVERY_S

    def insert(self, trials: list[Trial]) -> None:
        """Write trials within a transaction that the caller has begun."""
        key_of, run = self._documents.key_of, self._run.key
        rows, graded = [], []
        tools, tools_key = None, None
        for trial in trials:
            if trial.tools != tools:
                tools, tools_key = trial.tools, key_of(trial.tools)
            checks = trial.verdicts and tuple(verdict for verdict in trial.verdicts if verdict.by == "check")
            if len(checks) < len(trial.verdicts):
                graded.append(trial)
            body = _encode(structs.replace(trial, run_id=None, task=None, tools=(), verdicts=checks)).decode()
            rows.append((run, trial.task_id, trial.trial, trial.settled, key_of(trial.task), tools_key, body))
        # Only a trial that someone other than the agent cut short gives way to a new attempt.
        self._db.executemany(
            "DELETE FROM trials WHERE run = ? AND task_id = ? AND trial = ? AND NOT settled",
            [row[:3] for row in rows],
        )
        self._db.executemany(
            "INSERT INTO trials (run, task_id, trial, settled, task, tools, body) VALUES (?, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            rows,
        )
        for trial in graded:
            file_carried_verdicts(self._db, run, trial)
        for trial in trials:
            if trial.redaction and trial.redaction.task_hashes and trial.task_id in self._positions:
                self._list_task_of(trial)

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Where each task stands in the run's task list."""
        return {task.task_id: position for position, task in enumerate(self._run.tasks())}

    def _list_task_of(self, trial: Trial) -> None:
        """Put a trial's task in the run's task list, whose own copy holds a secret that only the trial revealed."""
        db, run, position = self._db, self._run.key, self._positions[trial.task_id]
        (old,) = db.execute("SELECT document FROM tasks WHERE run = ? AND position = ?", (run, position)).fetchone()
        new = self._documents.key_of(trial.task)
        db.execute("UPDATE tasks SET document = ? WHERE run = ? AND position = ?", (new, run, position))
        in_use = "SELECT 1 FROM trials WHERE run = ? AND task_id = ? AND task = ?"
        if old != new and not db.execute(in_use, (run, trial.task_id, old)).fetchall():
            self._documents.delete(old)


@contextmanager
def writing(run: StoredRun) -> Iterator[TrialWriter]:
    """Open a run for writing, which only one process at a time can do.

    However the block ends, the trials that it added are committed.
    """
    with run.store.claim(run.key) as claimed, run.store.connect(to_write=True) as db:
        if not claimed:
            raise InputError(tr('the run "{run_id}" is being run by another process.', run_id=run.info.run_id))
        writer = TrialWriter(db, run)
        try:
            yield writer
        finally:
            writer.commit()


@contextmanager
def importing(store: Store, info: RunInfo) -> Iterator[tuple[StoredRun, TrialWriter]]:
    """Write a run of which a part would pass for the whole. It gets its id, and is listed, only when the block ends.

    If the block fails, the run is deleted. If the process is killed, the next import deletes it.
    """
    if find_run(store, info.run_id):
        raise RunIdTaken(info.run_id)
    delete_abandoned_imports(store)
    with ExitStack() as on_failure, ExitStack() as claim, store.connect(to_write=True) as db:
        # The run is claimed before anyone can see it, so that no other import takes it for abandoned.
        with transaction(db):
            run = StoredRun(store, _insert_run(db, f"{IMPORTING}{uuid4()}", info), info)
            claim.enter_context(store.claim(run.key))
        on_failure.callback(run.delete)
        writer = TrialWriter(db, run)
        yield run, writer
        writer.commit()
        if not db.execute("UPDATE OR IGNORE runs SET name = ? WHERE id = ?", (info.run_id, run.key)).rowcount:
            raise RunIdTaken(info.run_id)
        on_failure.pop_all()

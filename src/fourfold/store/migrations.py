"""The store's schema. Its format version is the number of migrations applied, kept in SQLite's `user_version`.

A released migration is never edited: a change to the schema, or to the JSON in it, is a new entry.
A store is migrated only when something is added to it, so reading must work in every format.
"""

import sqlite3
from collections.abc import Callable

from fourfold.model.errors import InputError
from fourfold.model.language import tr


def _first(db: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, info TEXT NOT NULL)",
        # Tasks and tool lists repeat from trial to trial, so each is kept once per run.
        """CREATE TABLE documents (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            hash TEXT NOT NULL,
            body TEXT NOT NULL,
            UNIQUE (run, hash))""",
        """CREATE TABLE tasks (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            position INTEGER NOT NULL,
            document INTEGER NOT NULL,
            PRIMARY KEY (run, position))""",
        """CREATE TABLE trials (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            task_id TEXT NOT NULL,
            trial INTEGER NOT NULL,
            settled INTEGER NOT NULL,
            task INTEGER,
            tools INTEGER,
            body TEXT NOT NULL,
            UNIQUE (run, task_id, trial))""",
        "CREATE INDEX trials_of_run ON trials (run, id, settled)",
        # Reviews and judgments name a trial by its row, which is never used again: one that is run anew starts clean.
        # A review is one saving by one reviewer, and holds what changed. `seed` is that of the random sample that
        # led to the trial, if one did.
        """CREATE TABLE reviews (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            trial INTEGER NOT NULL,
            reviewer TEXT NOT NULL,
            seed INTEGER,
            verdicts TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
        "CREATE INDEX reviews_of_trial ON reviews (run, trial)",
        # `problem` says why the judge gave no verdicts. `request` is the hash of what it was asked.
        """CREATE TABLE judgments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            trial INTEGER NOT NULL,
            judge TEXT NOT NULL,
            request TEXT,
            problem TEXT,
            verdicts TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
        "CREATE INDEX judgments_of_trial ON judgments (run, trial)",
        "CREATE INDEX judgments_by_judge ON judgments (run, judge)",
        # Every reply that was paid for. Those that could be used have `verdicts`, and are the cache of all runs.
        """CREATE TABLE judge_replies (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            judge TEXT NOT NULL,
            request TEXT NOT NULL,
            usage TEXT,
            cost_usd REAL,
            verdicts TEXT,
            created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
        "CREATE INDEX judge_replies_of_run ON judge_replies (run)",
        "CREATE INDEX judge_replies_by_request ON judge_replies (request)",
    ):
        db.execute(statement)


def add_kept_entries(db: sqlite3.Connection) -> None:
    """Add the table of disposable scores. `basis` is a hash of what an entry was computed from."""
    db.execute(
        """CREATE TABLE IF NOT EXISTS kept (
            id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            basis TEXT NOT NULL,
            name TEXT NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (run, basis, name))"""
    )


def _second(db: sqlite3.Connection) -> None:
    """Keep scores, and let a review name the other run of the blind queue in which it was given."""
    add_kept_entries(db)
    db.execute("ALTER TABLE reviews ADD COLUMN mixed_with TEXT")


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_first, _second]


def format_version(db: sqlite3.Connection) -> int:
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > len(MIGRATIONS):
        raise InputError(tr("written in store format {version}; upgrade Fourfold to read it.", version=version))
    return version


def migrate(db: sqlite3.Connection) -> None:
    """Call inside a write transaction, so that it happens once and in full or not at all."""
    for migration in MIGRATIONS[format_version(db) :]:
        migration(db)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

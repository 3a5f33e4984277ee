"""Where a run and each of its trials stand, and which trials have changed since some moment.

Rows are never edited and their ids are never used again, so the last id and the number of rows tell what a table holds.
"""

from collections.abc import Iterable
from typing import NamedTuple

from fourfold.store.runs import StoredRun


class Revision(NamedTuple):
    """The run's last row in each table, and the number of rows in the tables from which rows can be removed."""

    trial: int
    review: int
    judgment: int
    trials: int
    """A trial that was cut short gives way to its next attempt."""
    judgments: int
    """A new judge's judgments replace the last one's."""


TrialState = tuple[int, int, int, int]
"""A trial's row, its last review, its last judgment and the number of its judgments."""


def revision_of(run: StoredRun) -> Revision:
    """Where a run stands. What was derived from it holds while this stays the same."""
    with run.store.connect() as db:
        query = """SELECT (SELECT coalesce(max(id), 0) FROM trials WHERE run = ?1),
            (SELECT coalesce(max(id), 0) FROM reviews WHERE run = ?1), coalesce(max(id), 0),
            (SELECT count(*) FROM trials WHERE run = ?1), count(*) FROM judgments WHERE run = ?1"""
        return Revision(*db.execute(query, (run.key,)).fetchone())


def changed_rows(run: StoredRun, before: Revision, now: Revision) -> list[int] | None:
    """The rows of the trials that were added or got verdicts between two revisions. None if something was removed."""
    if now.trial < before.trial or now.review < before.review or now.judgment < before.judgment:
        return None
    with run.store.connect() as db:
        query = """SELECT (SELECT count(*) FROM trials WHERE run = ?1 AND id <= ?2),
            (SELECT count(*) FROM judgments WHERE run = ?1 AND id <= ?3)"""
        if db.execute(query, (run.key, before.trial, before.judgment)).fetchone() != (before.trials, before.judgments):
            return None
        query = """SELECT id FROM trials WHERE run = ?1 AND id > ?2 AND id <= ?5
            UNION SELECT trial FROM reviews WHERE run = ?1 AND id > ?3 AND id <= ?6
            UNION SELECT trial FROM judgments WHERE run = ?1 AND id > ?4 AND id <= ?7 ORDER BY 1"""
        return [row for (row,) in db.execute(query, (run.key, *before[:3], *now[:3]))]


def trial_states(run: StoredRun, revision: Revision, row_ranges: Iterable[tuple[int, int]]) -> list[TrialState]:
    """How the trials in some ranges of rows, each given by its first and last, stood at a revision."""
    reviews = "FROM reviews INDEXED BY reviews_of_trial WHERE run = ?1 AND trial = trials.id AND id <= ?3"
    judgments = "FROM judgments INDEXED BY judgments_of_trial WHERE run = ?1 AND trial = trials.id AND id <= ?4"
    query = f"""SELECT id, (SELECT coalesce(max(id), 0) {reviews}), (SELECT coalesce(max(id), 0) {judgments}),
        (SELECT count(*) {judgments}) FROM trials WHERE run = ?1 AND id BETWEEN ?5 AND min(?6, ?2) ORDER BY id"""
    with run.store.connect() as db:
        return [state for rows in row_ranges for state in db.execute(query, (run.key, *revision[:3], *rows))]


def row_blocks(run: StoredRun, size: int) -> list[tuple[int, int]]:
    """The ranges of `size` rows in which the run has trials. A row's range never changes."""
    blocks: list[tuple[int, int]] = []
    with run.store.connect() as db:
        query = "SELECT min(id) FROM trials WHERE run = ? AND id > ?"
        while row := db.execute(query, (run.key, blocks[-1][1] if blocks else 0)).fetchone()[0]:
            first = row - row % size
            blocks.append((first, first + size - 1))
    return blocks

"""Which trials of a run have changed, or have new verdicts, since some moment."""

from typing import NamedTuple

from fourfold.store.runs import StoredRun, TrialKey


class Revision(NamedTuple):
    """The run's last row in each table. Rows are never edited, and their ids never used again."""

    trial: int
    review: int
    judgment: int
    judgments: int
    """How many there are. They alone are removed with nothing in their place: a new judge replaces the last one's."""


def revision_of(run: StoredRun) -> Revision:
    """Where a run stands. What was derived from it holds while this stays the same."""
    with run.store.connect() as db:
        query = """SELECT (SELECT coalesce(max(id), 0) FROM trials WHERE run = ?1),
            (SELECT coalesce(max(id), 0) FROM reviews WHERE run = ?1),
            coalesce(max(id), 0), count(*) FROM judgments WHERE run = ?1"""
        return Revision(*db.execute(query, (run.key,)).fetchone())


def changed_since(run: StoredRun, revision: Revision) -> list[TrialKey] | None:
    """The trials that are new or have new verdicts, in stored order. None if any of them may have changed."""
    with run.store.connect() as db:
        query = "SELECT count(*) FROM judgments WHERE run = ? AND id <= ?"
        if db.execute(query, (run.key, revision.judgment)).fetchone()[0] != revision.judgments:
            return None
        query = """SELECT task_id, trial FROM trials WHERE id IN (
            SELECT id FROM trials WHERE run = ?1 AND id > ?2
            UNION SELECT trial FROM reviews WHERE run = ?1 AND id > ?3
            UNION SELECT trial FROM judgments WHERE run = ?1 AND id > ?4) ORDER BY id"""
        return db.execute(query, (run.key, revision.trial, revision.review, revision.judgment)).fetchall()

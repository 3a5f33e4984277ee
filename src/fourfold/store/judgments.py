"""What the judge said of each trial, the replies that it came from, and what they cost."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.model.estimate import Spending
from fourfold.model.events import Usage
from fourfold.model.verdict import Verdict
from fourfold.store.database import transaction
from fourfold.store.runs import StoredRun
from fourfold.store.verdicts import decode_verdicts, encode_verdicts


class Judgment(Struct, frozen=True):
    """What the judge said, or the problem that made its reply unusable."""

    request: str | None
    verdicts: tuple[Verdict, ...] = ()
    problem: str | None = None
    answer: Any = None
    """The checked JSON of a reply to a request that is not for verdicts."""


class JudgmentLog:
    """One judge's entries for one run."""

    def __init__(self, db: sqlite3.Connection, run: StoredRun, judge: str) -> None:
        self._db, self._run, self._judge = db, run.key, judge

    def last_request(self, row: int) -> str:
        """The hash of the last request about a trial, if the judge answered it. Else empty."""
        query = """SELECT CASE WHEN problem IS NULL THEN request END FROM judgments INDEXED BY judgments_of_trial
            WHERE run = ? AND trial = ? AND judge = ? ORDER BY id DESC"""
        found = self._db.execute(query, (self._run, row, self._judge)).fetchone()
        return (found and found[0]) or ""

    def forget_others_failures(self) -> None:
        """Remove the requests that other judges failed to answer, which say nothing about this one."""
        query = "DELETE FROM judgments WHERE run = ? AND judge != ? AND problem IS NOT NULL"
        self._db.execute(query, (self._run, self._judge))

    def cached(self, request: str) -> Judgment | None:
        query = "SELECT verdicts FROM judge_replies WHERE request = ? AND verdicts IS NOT NULL"
        found = self._db.execute(query, (request,)).fetchone()
        return Judgment(request, decode_verdicts(found[0])) if found else None

    def add_reply(self, judgment: Judgment, usage: Usage | None, cost_usd: float | None) -> None:
        """Record a reply that was paid for. If it can be used, it is also cached for every run."""
        verdicts = None if judgment.problem else encode_verdicts(judgment.verdicts)
        self._db.execute(
            "INSERT INTO judge_replies (run, judge, request, usage, cost_usd, verdicts) VALUES (?, ?, ?, ?, ?, ?)",
            (self._run, self._judge, judgment.request, msgspec.json.encode(usage).decode(), cost_usd, verdicts),
        )

    def add(self, rows: Sequence[int], judgment: Judgment) -> None:
        """File a judgment on some trials. Verdicts replace another judge's on those trials; a failure does not."""
        entry = (self._run, self._judge, judgment.request, judgment.problem, encode_verdicts(judgment.verdicts))
        with transaction(self._db):
            if not judgment.problem:
                self._dismiss_others(rows)
            self._db.executemany(
                "INSERT INTO judgments (run, judge, request, problem, verdicts, trial) VALUES (?, ?, ?, ?, ?, ?)",
                [(*entry, row) for row in rows],
            )

    def _dismiss_others(self, rows: Sequence[int]) -> None:
        """Remove what other judges said, or failed to say, about these trials."""
        query = "DELETE FROM judgments INDEXED BY judgments_of_trial WHERE run = ? AND trial = ? AND judge != ?"
        self._db.executemany(query, [(self._run, row, self._judge) for row in rows])


def judges(run: StoredRun) -> set[str]:
    """The names of the judges that have given verdicts on a run."""
    with run.store.connect() as db:
        query = """SELECT name FROM (SELECT DISTINCT judge AS name FROM judgments WHERE run = ?1)
            WHERE EXISTS (SELECT 1 FROM judgments WHERE run = ?1 AND judge = name AND problem IS NULL)"""
        return {name for (name,) in db.execute(query, (run.key,))}


def judgments(run: StoredRun) -> Iterator[tuple[int, str, Judgment]]:
    """A run's judgments, each with its trial's row and its judge. A trial's come together, oldest first."""
    with run.store.connect() as db:
        query = """SELECT trial, judge, request, verdicts, problem FROM judgments
            WHERE run = ?1 AND trial IN (SELECT id FROM trials WHERE run = ?1) ORDER BY trial, id"""
        for row, judge, request, verdicts, problem in db.execute(query, (run.key,)):
            yield row, judge, Judgment(request, decode_verdicts(verdicts), problem)


def spending(run: StoredRun) -> Spending:
    """What has been spent on all the judges that a run has had."""
    with run.store.connect() as db:
        query = "SELECT count(*), total(cost_usd), count(*) - count(cost_usd) FROM judge_replies WHERE run = ?"
        return Spending(*db.execute(query, (run.key,)).fetchone())

"""Reviewers' and judges' verdicts, which are kept beside their trials and not in them."""

import sqlite3
from collections.abc import Iterable
from itertools import groupby

import msgspec

from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict

decode_verdicts = msgspec.json.Decoder(tuple[Verdict, ...]).decode


def encode_verdicts(verdicts: Iterable[Verdict]) -> str:
    return msgspec.json.encode(list(verdicts)).decode()


def has_verdicts(db: sqlite3.Connection, run: int) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM reviews WHERE run = ?1) OR EXISTS (SELECT 1 FROM judgments WHERE run = ?1)"
    return bool(db.execute(query, (run,)).fetchone()[0])


def verdicts_of(
    db: sqlite3.Connection, run: int, row: int, last_review: int, last_judgment: int
) -> tuple[Verdict, ...]:
    """A trial's verdicts up to the given ids: the judge's and then the reviewers', each oldest first."""
    query = """SELECT 0, id, verdicts FROM judgments WHERE run = ?1 AND trial = ?2 AND id <= ?4
        UNION ALL SELECT 1, id, verdicts FROM reviews WHERE run = ?1 AND trial = ?2 AND id <= ?3 ORDER BY 1, 2"""
    found = db.execute(query, (run, row, last_review, last_judgment))
    return tuple(verdict for _, _, body in found for verdict in decode_verdicts(body))


def file_carried_verdicts(db: sqlite3.Connection, run: int, trial: Trial) -> None:
    """Store the reviews and judgments that an imported record brings like any others, so later ones replace them."""
    for (by, author), verdicts in groupby(trial.verdicts, lambda verdict: (verdict.by, verdict.author)):
        if by != "check":
            table = "reviews" if by == "reviewer" else "judgments"
            db.execute(
                f"INSERT INTO {table} (run, trial, {by}, verdicts) "
                "SELECT run, id, ?, ? FROM trials WHERE run = ? AND task_id = ? AND trial = ?",
                (author, encode_verdicts(verdicts), run, trial.task_id, trial.trial),
            )

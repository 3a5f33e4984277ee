"""Reviews. They are only ever added: a reviewer's later answer stands in front of the earlier one."""

import sqlite3
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from fourfold.model.verdict import Verdict, Verdicts, same_reviewer
from fourfold.store.database import Store, transaction
from fourfold.store.migrations import format_version
from fourfold.store.runs import StoredRun, TrialKey
from fourfold.store.verdicts import decode_verdicts, encode_verdicts


class NewReview(Struct, frozen=True):
    run: int
    row: int
    reviewer: str
    verdicts: tuple[Verdict, ...]
    seed: int | None = None
    """Of the random sample that led the reviewer to the trial. None if it was reached in another way."""
    mixed_with: str | None = None
    """The other run, if it was given in a blind queue. Such a queue shows no other answers, so repeats are kept too."""


class Review(Struct, frozen=True):
    """All that one reviewer has said of one trial, as it stands."""

    trial: TrialKey
    reviewer: str
    verdicts: Verdicts
    seeds: frozenset[int]


def add_reviews(store: Store, reviews: Iterable[NewReview]) -> int:
    """Keep what is new in each review, for all of them or for none. Returns how many had something new."""
    added = 0
    with store.connect(to_write=True) as db, transaction(db):
        for review in _under_known_names(db, reviews):
            key = (review.run, review.row, review.reviewer)
            query = "SELECT seed, verdicts FROM reviews WHERE run = ? AND trial = ? AND reviewer = ? ORDER BY id"
            earlier = db.execute(query, key).fetchall()
            standing = set(Verdicts(verdict for _, body in earlier for verdict in decode_verdicts(body)))
            changed = [verdict for verdict in review.verdicts if review.mixed_with or verdict not in standing]
            if changed or (standing and review.seed not in (None, *(seed for seed, _ in earlier))):
                query = "INSERT INTO reviews (run, trial, reviewer, seed, verdicts, mixed_with) VALUES (?,?,?,?,?,?)"
                db.execute(query, (*key, review.seed, encode_verdicts(changed), review.mixed_with))
                added += 1
    return added


def _under_known_names(db: sqlite3.Connection, reviews: Iterable[NewReview]) -> Iterator[NewReview]:
    """The reviews, each with its reviewer's name as the run first had it, so that `carol` goes on as `Carol`."""
    known: dict[int, list[str]] = {}
    for review in reviews:
        if review.run not in known:
            query = "SELECT reviewer FROM reviews WHERE run = ? GROUP BY reviewer ORDER BY min(id)"
            known[review.run] = [name for (name,) in db.execute(query, (review.run,))]
        names, name = known[review.run], review.reviewer
        if name not in names:
            name = next((other for other in names if same_reviewer(other, name)), name)
        if name not in names:
            names.append(name)
        verdicts = tuple(structs.replace(verdict, author=name) for verdict in review.verdicts)
        yield review if name == review.reviewer else structs.replace(review, reviewer=name, verdicts=verdicts)


def reviews_of(run: StoredRun, since: int = 0, mixed_with: str | None = None) -> list[Review]:
    """A run's reviews, without those of trials that have been run again.

    `since` is the `review` of an earlier `Revision`. Only what was said after it is then read.
    With `mixed_with`, only what was said in a blind queue with that run is read.
    """
    found: dict[tuple[TrialKey, str], tuple[list[Verdict], set[int]]] = {}
    with run.store.connect() as db:
        column = "mixed_with" if format_version(db) >= 2 else "NULL"  # Reading does not upgrade a store.
        query = f"""SELECT task_id, trials.trial, reviewer, seed, verdicts
            FROM reviews CROSS JOIN trials ON trials.id = reviews.trial
            WHERE reviews.run = ?1 AND reviews.id > ?2 AND (?3 IS NULL OR {column} = ?3) ORDER BY reviews.id"""
        for task_id, number, reviewer, seed, body in db.execute(query, (run.key, since, mixed_with)):
            verdicts, seeds = found.setdefault(((task_id, number), reviewer), ([], set()))
            verdicts += decode_verdicts(body)
            if seed is not None:
                seeds.add(seed)
    return [Review(*key, Verdicts(verdicts), frozenset(seeds)) for key, (verdicts, seeds) in found.items()]

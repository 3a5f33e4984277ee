"""Which trials to review, what to ask about one, and keeping the answers. The verbs and the pages share it."""

from collections.abc import Iterable, Mapping
from heapq import nsmallest

from msgspec import Struct, structs

from fourfold.grading.questions import (
    Answer,
    Question,
    answers_of,
    as_verdicts,
    blinded,
    prose_questions,
    record_mark,
    sheet_questions,
)
from fourfold.grading.sampling import doubt, random_sample, shuffle_key
from fourfold.model.display import Displayed
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import fold
from fourfold.model.trial import Trial
from fourfold.model.verdict import same_reviewer
from fourfold.project.settings import Project
from fourfold.results.scorer import Scorer
from fourfold.results.source import RunName, stored_run
from fourfold.store.reviews import NewReview, Review, add_reviews, reviews_of
from fourfold.store.runs import StoredRun, TrialKey

SAMPLE_SIZE = 60
LARGEST_NUMBER = 10**15


class QueueItem(Displayed, Struct, frozen=True):
    run_id: str
    """Not for the reviewer's eyes."""
    task_id: str
    trial: int
    seed: int | None
    """Set in a random sample. Pass it to `save_review`, or the review will not count as part of one."""
    done: bool
    """Whether the reviewer has answered `task_success` or every prose criterion; in a sample, as part of it."""


class ReviewSheet(Displayed, Struct, frozen=True):
    trial: Trial
    """With its task and tools, and without its run, model, recorded outcome and verdicts."""
    record: str
    """Pass it to `save_review`, which then refuses if the trial has been run again in the meantime."""
    questions: list[Question]
    answers: dict[str, Answer]
    """The reviewer's own so far, by the question's key."""


def runs_to_review(project: Project, run: RunName, against: RunName | None) -> list[StoredRun]:
    runs = [stored_run(project, name) for name in (run, against) if name is not None]
    if len({found.info.run_id for found in runs}) < len(runs):
        raise InputError(tr("a run cannot be mixed with itself. Name another one."))
    return runs


def queue_of(
    runs: list[StoredRun], scorer: Scorer, reviewer: str | None, seed: int | None, size: int
) -> list[QueueItem]:
    """The queue of one or two runs: a random sample with this seed, or without a seed, the trials most in doubt."""
    if size < 1:
        raise InputError(tr("the size must be 1 or more."))
    check_seed(seed)

    def pick(run: StoredRun) -> list[TrialKey]:
        if seed is None:
            return most_doubtful(((trial.key, doubt(trial, scorer.score(trial).score)) for trial in run.trials()), size)
        return random_sample(run.settled_keys(), seed, size)

    return mixed_queue([(run, pick(run)) for run in runs], scorer, reviewer, seed)


def mixed_queue(
    picks: list[tuple[StoredRun, list[TrialKey]]], scorer: Scorer, reviewer: str | None, seed: int | None
) -> list[QueueItem]:
    """The trials that were picked from each run, as one queue."""
    name = None if reviewer is None else reviewer_name(reviewer)
    placed = []
    for run, keys in picks:
        run_id, picked = run.info.run_id, set(keys)
        done = {
            review.trial
            for review in reviews_of(run)
            if review.trial in picked
            and (name is None or same_reviewer(name, review.reviewer))
            and (seed is None or seed in review.seeds)
            and _gives_a_verdict(review, run, scorer)
        }
        for place, key in enumerate(keys):
            # Two runs are shuffled together ten places at a time, so that neither's turn can be told.
            order = (place // 10, shuffle_key(run_id, key)) if len(picks) > 1 else (place, b"")
            placed.append((order, QueueItem(run_id, *key, seed, key in done)))
    return [item for _, item in sorted(placed, key=lambda entry: entry[0])]


def _gives_a_verdict(review: Review, run: StoredRun, scorer: Scorer) -> bool:
    """Whether a review answers the question of success, either itself or by deciding every prose criterion."""
    if review.verdicts.on("success", "reviewer"):
        return True
    decided = {verdict.subject for verdict in review.verdicts.on("criterion", "reviewer") if verdict.holds is not None}
    if not decided:
        return False
    scored = scorer.score(find_trial(run, *review.trial)[1])
    asked = prose_questions(scored.trial, scored.toolbox)
    criteria = {question.subject for question in asked if question.topic == "criterion"}
    return bool(criteria) and criteria <= decided


def doubts_before_review(run: StoredRun, scorer: Scorer, reviewer: str) -> dict[TrialKey, int]:
    """How doubtful each trial was until this reviewer answered, by which it keeps its place in their queue."""
    reviewed = {review.trial for review in reviews_of(run) if same_reviewer(review.reviewer, reviewer)}
    doubts = {}
    for _, trial in run.rows(reviewed):
        by_others = tuple(v for v in trial.verdicts if not (v.by == "reviewer" and same_reviewer(v.author, reviewer)))
        by_no_reviewer = tuple(verdict for verdict in by_others if verdict.by != "reviewer")
        # The second keeps a trial that someone else has settled as well.
        for verdicts in (by_others, by_no_reviewer):
            earlier = structs.replace(trial, verdicts=verdicts)
            if weight := doubt(earlier, scorer.score(earlier).score):
                doubts[trial.key] = weight
                break
    return doubts


def most_doubtful(doubts: Iterable[tuple[TrialKey, int]], size: int) -> list[TrialKey]:
    """Up to `size` of the trials that are in any doubt, the most doubtful first."""
    ranked = ((-weight, shuffle_key(0, key), key) for key, weight in doubts if weight)
    return [key for _, _, key in nsmallest(size, ranked)]


def sheet_of(trial: Trial, scorer: Scorer, reviewer: str | None, show_prompt: bool = False) -> ReviewSheet:
    scored = scorer.score(trial)
    questions = sheet_questions(scored.trial, scored.toolbox, scorer.scoring)
    answers = {} if reviewer is None else answers_of(questions, trial, reviewer)
    return ReviewSheet(blinded(scorer.redacted_trial(scored), show_prompt), record_mark(trial), questions, answers)


def keep_review(
    stored: StoredRun,
    scorer: Scorer,
    task_id: str,
    trial: int,
    reviewer: str,
    answers: Mapping[str, Answer],
    seed: int | None,
    record: str | None,
    mixed_with: str | None = None,
) -> bool:
    """Store a reviewer's answers about one trial. Returns whether anything changed."""
    name = reviewer_name(reviewer)
    check_seed(seed)
    row, found = find_trial(stored, task_id, trial)
    sheet = sheet_of(found, scorer, None)
    if record not in (None, sheet.record):
        raise InputError(tr("this trial has been run again since its sheet was opened. Open it anew."))
    verdicts = tuple(map(scorer.redact, as_verdicts(sheet.questions, answers, name)))
    return bool(add_reviews(stored.store, [NewReview(stored.key, row, name, verdicts, seed, mixed_with)]))


def reviewer_name(given: str) -> str:
    """The name as it is stored, so that one person stays one reviewer however their keyboard spaced it."""
    name = " ".join(fold(given).split())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError(tr("a review needs its reviewer's name, of 100 printable characters at most."))
    return name


def check_seed(seed: int | None) -> None:
    if seed is not None and not 0 <= seed <= LARGEST_NUMBER:
        raise InputError(tr("the seed must be from 0 to {largest_number:,}.", largest_number=LARGEST_NUMBER))


def find_trial(run: StoredRun, task_id: str, trial: int) -> tuple[int, Trial]:
    found = list(run.rows([(str(task_id), trial)])) if 0 <= trial <= LARGEST_NUMBER else []
    if not found:
        raise InputError(
            tr(
                'the run "{run_id}" has no trial {trial} of task "{task_id}".',
                run_id=run.info.run_id,
                trial=trial,
                task_id=task_id,
            )
        )
    return found[0]

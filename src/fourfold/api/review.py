"""The verbs of review: which trials to look at, what to ask about one, and keeping the answers."""

from collections.abc import Iterator, Mapping
from heapq import nsmallest

from msgspec import Struct

from fourfold.api.runs import Run, stored_run
from fourfold.api.secrets import environment_secrets
from fourfold.grading.questions import Answer, Question, answers_of, as_verdicts, blinded, record_mark, sheet_questions
from fourfold.grading.sampling import doubt, random_sample, shuffle_key
from fourfold.model.credentials import redact
from fourfold.model.errors import InputError
from fourfold.model.text import fold
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.store.reviews import NewReview, add_reviews, reviews_of
from fourfold.store.runs import StoredRun, TrialKey

SAMPLE_SIZE = 60
LARGEST_NUMBER = 10**15


class QueueItem(Struct, frozen=True):
    run_id: str
    """Not for the reviewer's eyes."""
    task_id: str
    trial: int
    seed: int | None
    """Set in a random sample. Pass it to `save_review`, or the review will not count as part of one."""
    done: bool
    """Whether the reviewer has answered `task_success`; in a random sample, as part of that sample."""


class ReviewSheet(Struct, frozen=True):
    trial: Trial
    """With its task and tools, and without its run, model, recorded outcome and verdicts."""
    record: str
    """Pass it to `save_review`, which then refuses if the trial has been run again in the meantime."""
    questions: list[Question]
    answers: dict[str, Answer]
    """The reviewer's own so far, by the question's key."""


def review_queue(
    run: Run,
    *,
    against: Run | None = None,
    reviewer: str | None = None,
    doubtful: bool = False,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> list[QueueItem]:
    """Up to `size` trials of the run, and as many of `against`, mixed. All reviewers get the same ones.

    Without a reviewer, a trial is done once anyone has reviewed it. A doubtful trial leaves the queue when its outcome
    is settled and its inferred approvals and refusals are answered.
    """
    scorer = Scorer(Project.find(), tasks, tools, listener)
    return queue_of(runs_to_review(scorer.project, run, against), scorer, reviewer, None if doubtful else seed, size)


def runs_to_review(project: Project, run: Run, against: Run | None) -> list[StoredRun]:
    runs = [stored_run(project, name) for name in (run, against) if name is not None]
    if len({found.info.run_id for found in runs}) < len(runs):
        raise InputError("a run cannot be mixed with itself. Name another one.")
    return runs


def queue_of(
    runs: list[StoredRun], scorer: Scorer, reviewer: str | None, seed: int | None, size: int
) -> list[QueueItem]:
    """Without a seed, the doubtful trials."""
    if size < 1:
        raise InputError("the size must be 1 or more.")
    check_seed(seed)

    def pick(run: StoredRun) -> list[TrialKey]:
        if seed is None:
            return [key for _, _, key in nsmallest(size, _doubtful(run, scorer))]
        return random_sample(run.settled_keys(), seed, size)

    return mixed_queue([(run, pick(run)) for run in runs], reviewer, seed)


def mixed_queue(
    picks: list[tuple[StoredRun, list[TrialKey]]], reviewer: str | None, seed: int | None
) -> list[QueueItem]:
    """The trials that were picked from each run, as one queue."""
    name = None if reviewer is None else reviewer_name(reviewer)
    placed = []
    for run, keys in picks:
        run_id = run.info.run_id
        done = {
            review.trial
            for review in reviews_of(run)
            if name in (None, review.reviewer)
            and review.verdicts.on("success", "reviewer")
            and (seed is None or seed in review.seeds)
        }
        # Two runs are shuffled together ten places at a time, so that neither's turn can be told.
        placed += [
            (
                (place // 10, shuffle_key(run_id, key)) if len(picks) > 1 else (place, b""),
                QueueItem(run_id, *key, seed, key in done),
            )
            for place, key in enumerate(keys)
        ]
    return [item for _, item in sorted(placed, key=lambda entry: entry[0])]


def _doubtful(run: StoredRun, scorer: Scorer) -> Iterator[tuple[int, bytes, TrialKey]]:
    for trial in run.trials():
        if weight := doubt(trial, scorer.score(trial).score):
            key = (trial.task_id, trial.trial or 0)
            yield -weight, shuffle_key(0, key), key


def review_sheet(
    run: Run,
    task_id: str,
    trial: int,
    reviewer: str,
    *,
    show_prompt: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
) -> ReviewSheet:
    """What to show a reviewer of one trial, and what to ask.

    The system prompt may hold rules that a reviewer needs, but it tells two runs apart: show it unless they are mixed.
    """
    scorer = Scorer(Project.find(), tasks, tools)
    _, found = _find(stored_run(scorer.project, run), task_id, trial)
    return sheet_of(found, scorer, reviewer_name(reviewer), show_prompt)


def sheet_of(trial: Trial, scorer: Scorer, reviewer: str | None, show_prompt: bool = False) -> ReviewSheet:
    scored = scorer.score(trial)
    questions = sheet_questions(scored.trial, scored.toolbox, scorer.rules)
    answers = {} if reviewer is None else answers_of(questions, trial, reviewer)
    return ReviewSheet(blinded(scorer.keepable(scored), show_prompt), record_mark(trial), questions, answers)


def save_review(
    run: Run,
    task_id: str,
    trial: int,
    reviewer: str,
    answers: Mapping[str, Answer],
    *,
    seed: int | None = None,
    record: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
) -> bool:
    """Add a reviewer's answers to some or all of a trial's questions. Returns whether anything changed."""
    scorer = Scorer(Project.find(), tasks, tools)
    return keep_review(stored_run(scorer.project, run), scorer, task_id, trial, reviewer, answers, seed, record)


def keep_review(
    stored: StoredRun,
    scorer: Scorer,
    task_id: str,
    trial: int,
    reviewer: str,
    answers: Mapping[str, Answer],
    seed: int | None,
    record: str | None,
) -> bool:
    name = reviewer_name(reviewer)
    check_seed(seed)
    row, found = _find(stored, task_id, trial)
    sheet = sheet_of(found, scorer, None)
    if record not in (None, sheet.record):
        raise InputError("this trial has been run again since its sheet was opened. Open it anew.")
    secrets = environment_secrets(scorer.project)
    verdicts = tuple(redact(verdict, secrets) for verdict in as_verdicts(sheet.questions, answers, name))
    return bool(add_reviews(stored.store, [NewReview(stored.key, row, name, verdicts, seed)]))


def reviewer_name(given: str) -> str:
    """One person stays one reviewer, however their keyboard spaced the name."""
    name = " ".join(fold(given).split())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("a review needs its reviewer's name, of 100 printable characters at most.")
    return name


def check_seed(seed: int | None) -> None:
    if seed is not None and not 0 <= seed <= LARGEST_NUMBER:
        raise InputError(f"the seed must be from 0 to {LARGEST_NUMBER:,}.")


def _find(run: StoredRun, task_id: str, trial: int) -> tuple[int, Trial]:
    found = list(run.rows([(str(task_id), trial)])) if 0 <= trial <= LARGEST_NUMBER else []
    if not found:
        raise InputError(f'the run "{run.info.run_id}" has no trial {trial} of task "{task_id}".')
    return found[0]

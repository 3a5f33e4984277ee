"""The verbs of review: which trials to look at, what to ask about one, and keeping the answers."""

from collections.abc import Mapping

from fourfold.grading.questions import Answer
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.reviews import (
    SAMPLE_SIZE,
    QueueItem,
    ReviewSheet,
    find_trial,
    keep_review,
    queue_of,
    reviewer_name,
    runs_to_review,
    sheet_of,
)
from fourfold.results.scorer import Scorer
from fourfold.results.source import RunName, stored_run
from fourfold.results.user_rules import Rules


def review_queue(
    run: RunName,
    *,
    against: RunName | None = None,
    reviewer: str | None = None,
    doubtful: bool = False,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> list[QueueItem]:
    """List up to `size` trials of the run, and as many of `against`, mixed. All reviewers get the same ones.

    Without a reviewer, a trial is done once anyone has reviewed it. A doubtful trial leaves the queue when its outcome
    is settled and its inferred approvals and refusals are answered.
    """
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    return queue_of(runs_to_review(scorer.project, run, against), scorer, reviewer, None if doubtful else seed, size)


def review_sheet(
    run: RunName,
    task_id: str,
    trial: int,
    reviewer: str,
    *,
    show_prompt: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
) -> ReviewSheet:
    """Get what to show a reviewer of one trial, and what to ask.

    The system prompt may hold rules that a reviewer needs, but it tells two runs apart: show it unless they are mixed.
    """
    scorer = Scorer.for_current_project(tasks, tools, rules=rules)
    _, found = find_trial(stored_run(scorer.project, run), task_id, trial)
    return sheet_of(found, scorer, reviewer_name(reviewer), show_prompt)


def save_review(
    run: RunName,
    task_id: str,
    trial: int,
    reviewer: str,
    answers: Mapping[str, Answer],
    *,
    seed: int | None = None,
    record: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
) -> bool:
    """Add a reviewer's answers to some or all of a trial's questions. Returns whether anything changed."""
    scorer = Scorer.for_current_project(tasks, tools, rules=rules)
    return keep_review(stored_run(scorer.project, run), scorer, task_id, trial, reviewer, answers, seed, record)

"""The pages of review. A run goes by an alias here, so that neither a page nor its address names the version."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from fourfold.grading.questions import Answer, record_mark
from fourfold.model.errors import InputError
from fourfold.model.events import ToolCall
from fourfold.model.language import tr
from fourfold.model.text import digest
from fourfold.model.trial import Trial
from fourfold.pages.cache import CachedRun
from fourfold.pages.runs import Number
from fourfold.pages.workspace import NotFound, Workspace
from fourfold.results.reviews import SAMPLE_SIZE, QueueItem, keep_review, mixed_queue, reviewer_name, sheet_of
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import TrialKey
from fourfold.views.html.rendering import View, alias
from fourfold.views.html.timeline import timeline

_MAX_QUEUES = 1000


class ReviewQuery(Struct, frozen=True, kw_only=True):
    """A reviewer's place in a queue, as its address says."""

    of: str | None = None
    mixed: str | None = None
    reviewer: str | None = None
    queue: Literal["random", "doubtful"] = "random"
    size: Annotated[int, Meta(ge=1, le=1000)] = SAMPLE_SIZE
    seed: Number = 0
    quick: bool = False
    task: str | None = None
    """With `trial`, a queue of just that one."""
    trial: Number = 0
    at: Annotated[int, Meta(ge=1)] | None = None


class Answers(Struct, frozen=True, forbid_unknown_fields=True):
    record: str
    answers: dict[str, Answer]
    """By the digest of the question's key, which unlike the key holds no prose that a page could alter."""


class ReviewPages:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._drawn: dict[ReviewQuery, list[list[TrialKey]]] = {}
        """A queue stays as it was drawn while it is worked through, though trials are added or cease to be doubtful."""

    def page(self, query: ReviewQuery) -> View:
        if not (query.of and query.reviewer):
            known = self._workspace.runs()
            from_files = any(isinstance(run.store, MemoryStore) for run in known.values())
            form = {"names": list(reversed(known)), "review": query, "from_files": from_files}
            return View("review_start", tr("Review"), form)
        runs, queue = self._queue(query)
        # A trial that was asked for by name opens even if it is done.
        waiting = (place for place, item in enumerate(queue, 1) if not item.done or query.task is not None)
        at = query.at or next(waiting, len(queue) + 1)
        values = {"review": query, "items": queue, "at": at, "done": sum(item.done for item in queue)}
        if at > len(queue):
            return View("review_end", tr("Review"), values | {"names": list(runs)})
        run, trial = self._trial(runs, queue[at - 1])
        sheet = sheet_of(trial, run.scorer, reviewer_name(query.reviewer), show_prompt=len(runs) == 1)
        events = enumerate(sheet.trial.events)
        failed = {place for place, event in events if type(event) is ToolCall and event.ok is False}
        asked = [question for question in sheet.questions if question.kind == "yes_no" or not query.quick]
        values |= {"sheet": sheet, "questions": asked, "timeline": timeline(sheet.trial, (), failed)}
        return View("review", tr("Review"), values | {"record": _mark(trial, run)})

    def save(self, query: ReviewQuery, given: Answers) -> int:
        """Keep a sheet's answers. Returns how many of the queue's trials are done."""
        runs, queue = self._queue(query)
        if query.at is None or query.at > len(queue):
            raise InputError("the queue has no trial at this place. Open it anew.")
        item, name = queue[query.at - 1], reviewer_name(query.reviewer or "")
        run, trial = self._trial(runs, item)
        if given.record != _mark(trial, run):
            raise InputError("this trial has changed since its sheet was opened. Open it anew.")
        questions = {digest(question.key): question for question in sheet_of(trial, run.scorer, None).questions}
        if given.answers.keys() - questions.keys():
            raise InputError("the task's criteria have changed since this sheet was opened. Open it anew.")
        answers: Mapping[str, Answer] = {questions[key].key: answer for key, answer in given.answers.items()}
        for key, answer in given.answers.items():  # A bad answer is refused before a file is stored for it.
            questions[key].verdict(answer, name)
        record = None if run.in_memory else record_mark(trial)
        keep_review(self._workspace.stored(run), run.scorer, item.task_id, item.trial, name, answers, item.seed, record)
        return sum(item.done for item in self._queue(query)[1])

    def _queue(self, query: ReviewQuery) -> tuple[dict[str, CachedRun], list[QueueItem]]:
        names = {alias(name): name for name in self._workspace.runs()}
        wanted = list(dict.fromkeys(filter(None, (query.of, query.mixed))))
        if not wanted or not all(each in names for each in wanted):
            raise NotFound("the run of this review is no longer here. Start the review anew.")
        runs = [self._workspace.run(names[each]) for each in wanted]
        seed = query.seed if query.queue == "random" and query.task is None else None
        key = structs.replace(query, at=None, quick=False)
        if query.at is None or key not in self._drawn:
            if len(self._drawn) >= _MAX_QUEUES:
                self._drawn.clear()
            only = [] if query.task is None else [(query.task, query.trial)]
            self._drawn[key] = [only or run.to_review(seed, query.size) for run in runs]
        picks = [(run.run, keys) for run, keys in zip(runs, self._drawn[key], strict=True)]
        return {run.name: run for run in runs}, mixed_queue(picks, query.reviewer, seed)

    @staticmethod
    def _trial(runs: dict[str, CachedRun], item: QueueItem) -> tuple[CachedRun, Trial]:
        run = runs[item.run_id]
        for _, trial in run.run.rows([(item.task_id, item.trial)]):
            return run, trial
        raise NotFound(f'there is no trial {item.trial} of task "{item.task_id}". Start the review anew.')


def _mark(trial: Trial, run: CachedRun) -> str:
    """A hash of the trial that stays the same when its file is stored, and its credentials are replaced."""
    return record_mark(run.scorer.redacted_trial(run.scorer.score(trial)))

"""The pages of review. A run goes by an alias here, so that neither a page nor its address names the version."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from fourfold.grading.questions import Answer, answers_of, record_mark
from fourfold.grading.sampling import shuffle_key
from fourfold.model.errors import InputError
from fourfold.model.events import ToolCall
from fourfold.model.language import tr
from fourfold.model.text import digest
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdicts, same_reviewer
from fourfold.pages.cache import CachedRun
from fourfold.pages.runs import Number
from fourfold.pages.workspace import NotFound, Workspace
from fourfold.results.reviews import (
    SAMPLE_SIZE,
    QueueItem,
    doubts_before_review,
    keep_review,
    mixed_queue,
    most_doubtful,
    reviewer_name,
    sheet_of,
)
from fourfold.store.memory import MemoryStore
from fourfold.store.reviews import reviews_of
from fourfold.store.revisions import revision_of
from fourfold.store.runs import TrialKey
from fourfold.views.html.rendering import View, alias
from fourfold.views.html.timeline import timeline

_MAX_QUEUES = 1000
_MAX_TABS = 1000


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
    sheet: str | None = None
    """Names the trial, whatever has become of the queue. Without it, the trial is the one at place `at`."""
    since: Number | None = None
    """With two runs, the number of their last review when this sitting began. Without it, a sitting begins now."""


class Answers(Struct, frozen=True, forbid_unknown_fields=True):
    record: str
    answers: dict[str, Answer]
    """By the digest of the question's key, which unlike the key holds no prose that a page could alter."""
    tab: Annotated[str, Meta(max_length=100)] = ""
    number: int = 0
    """Counts the saves of one `tab`. Each repeats whatever the earlier ones were not known to have saved."""


class OpenQueue(Struct, frozen=True):
    """The queue that an address asks for, and the place in it that the address names, counted from 1."""

    runs: dict[str, CachedRun]
    items: list[QueueItem]
    at: int | None
    since: int | None
    said: dict[tuple[str, TrialKey], Verdicts] | None
    """With two runs, what the reviewer has said of each trial in this sitting.

    Any other answer stays out of sight, because the reviewer may have known the run when they gave it.
    """

    @property
    def done(self) -> int:
        return sum(item.done for item in self.items)

    def after(self, at: int) -> int:
        """The place to which Next leads."""
        return next(filter(self._is_on_the_way, range(at + 1, len(self.items) + 1)), len(self.items) + 1)

    def before(self, at: int) -> int | None:
        """The place to which Previous leads, if there is one."""
        return next(filter(self._is_on_the_way, range(at - 1, 0, -1)), None)

    def _is_on_the_way(self, at: int) -> bool:
        item = self.items[at - 1]
        return self.said is None or not item.done or (item.run_id, (item.task_id, item.trial)) in self.said

    def place(self, at: int) -> dict[str, int | str | None]:
        """The fields of an address that lead to this place. Past the last trial comes the closing page."""
        if not 1 <= at <= len(self.items):
            return {"at": at, "sheet": None, "since": self.since}
        item = self.items[at - 1]
        return {"at": at, "sheet": _sheet_id(item.run_id, (item.task_id, item.trial)), "since": self.since}


class ReviewPages:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._drawn: dict[ReviewQuery, list[list[TrialKey]]] = {}
        """A queue stays as it was drawn while it is worked through, though trials are added or others settle them."""
        self._latest_saves: dict[str, int] = {}
        """For each browser tab, the number of the last save that was kept."""

    def page(self, query: ReviewQuery) -> View:
        if not (query.of and query.reviewer and query.reviewer.strip()):
            return self._start_page(query)
        if query.mixed == query.of:
            return self._start_page(query, tr("A run cannot be mixed with itself. Choose another one."))
        queue = self._queue(query)
        runs, items = queue.runs, queue.items
        # A trial that was asked for by name opens even if it is done.
        waiting = (place for place, item in enumerate(items, 1) if not item.done or query.task is not None)
        at = queue.at or next(waiting, len(items) + 1)
        values = {"review": query, "queue": queue, "items": items, "at": at, "place": queue.place(at)}
        if at > len(items):
            return View("review_end", tr("Review"), values | {"names": list(runs)})
        item = items[at - 1]
        run, trial = self._trial(runs, item)
        sheet = sheet_of(trial, run.scorer, reviewer_name(query.reviewer), show_prompt=len(runs) == 1)
        if queue.said is not None:
            said = structs.replace(trial, verdicts=tuple(queue.said.get((run.name, trial.key), ())))
            sheet = structs.replace(sheet, answers=answers_of(sheet.questions, said, reviewer_name(query.reviewer)))
        events = enumerate(sheet.trial.events)
        failed = {place for place, event in events if type(event) is ToolCall and event.ok is False}
        asked = [question for question in sheet.questions if question.kind == "yes_no" or not query.quick]
        values |= {"sheet": sheet, "questions": asked, "timeline": timeline(sheet.trial, (), failed)}
        # Answers that were given outside this sample become part of it when the reviewer meets them here.
        joins_sample = item.seed is not None and bool(sheet.answers) and not item.done and not run.in_memory
        return View("review", tr("Review"), values | {"record": _mark(trial, run), "joins_sample": joins_sample})

    def _start_page(self, query: ReviewQuery, problem: str | None = None) -> View:
        known = self._workspace.runs()
        from_files = any(isinstance(run.store, MemoryStore) for run in known.values())
        form = {"names": list(reversed(known)), "review": query, "from_files": from_files, "problem": problem}
        reviewed = [name for name, run in reversed(known.items()) if revision_of(run).review]
        return View("review_start", tr("Review"), form | {"reviewed": reviewed})

    def save(self, query: ReviewQuery, given: Answers) -> int:
        """Keep a sheet's answers. Returns how many of the queue's trials are done."""
        queue = self._queue(query)
        if queue.at is None or queue.at > len(queue.items):
            raise InputError(tr("the queue has no trial at this place. Open it anew."))
        # A save that the browser gave up on may still arrive, and must not undo the one that followed it.
        if given.number < self._latest_saves.get(given.tab, 0):
            return queue.done
        item, name = queue.items[queue.at - 1], reviewer_name(query.reviewer or "")
        run, trial = self._trial(queue.runs, item)
        if given.record != _mark(trial, run):
            raise InputError(tr("this trial has changed since its sheet was opened. Open it anew."))
        questions = {digest(question.key): question for question in sheet_of(trial, run.scorer, None).questions}
        if given.answers.keys() - questions.keys():
            raise InputError(tr("the task's criteria have changed since this sheet was opened. Open it anew."))
        answers: Mapping[str, Answer] = {questions[key].key: answer for key, answer in given.answers.items()}
        for key, answer in given.answers.items():  # A bad answer is refused before a file is stored for it.
            questions[key].verdict(answer, name)
        record = None if run.in_memory else record_mark(trial)
        stored, mixed_with = self._workspace.stored(run), _other_run(queue.runs, run.name)
        keep_review(stored, run.scorer, item.task_id, item.trial, name, answers, item.seed, record, mixed_with)
        if len(self._latest_saves) >= _MAX_TABS:
            self._latest_saves.clear()
        if given.tab:
            self._latest_saves[given.tab] = given.number
        return self._queue(query).done

    def _queue(self, query: ReviewQuery) -> OpenQueue:
        names = {alias(name): name for name in self._workspace.runs()}
        wanted = list(dict.fromkeys(filter(None, (query.of, query.mixed))))
        if not wanted or not all(each in names for each in wanted):
            raise NotFound(tr("the run of this review is no longer here. Start the review anew."))
        runs = {names[each]: self._workspace.run(names[each]) for each in wanted}
        seed = query.seed if query.queue == "random" and query.task is None else None
        key = structs.replace(query, at=None, sheet=None, since=None, quick=False)
        if query.at is None or key not in self._drawn:
            if len(self._drawn) >= _MAX_QUEUES:
                self._drawn.clear()
            self._drawn[key] = [_draw(run, query) for run in runs.values()]
        picks = [(run.run, keys) for run, keys in zip(runs.values(), self._drawn[key], strict=True)]
        items = mixed_queue(picks, self._workspace.scorer, query.reviewer, seed)
        places = {_sheet_id(item.run_id, (item.task_id, item.trial)): at for at, item in enumerate(items, 1)}
        at = query.at if query.sheet is None else places.get(query.sheet)
        if query.sheet is not None and at is None:
            # The queue was drawn again without the trial that is open, so the trial is put back where it stood.
            run, trial_key = _find_sheet(runs.values(), query.sheet)
            at = min(query.at or 1, len(items) + 1)
            items[at - 1 : at - 1] = mixed_queue([(run.run, [trial_key])], run.scorer, query.reviewer, seed)
        if len(runs) == 1:
            return OpenQueue(runs, items, at, None, None)
        since = max(revision_of(run.run).review for run in runs.values()) if query.since is None else query.since
        said = {
            (name, review.trial): review.verdicts
            for name, run in runs.items()
            for review in reviews_of(run.run, since, _other_run(runs, name))
            if same_reviewer(review.reviewer, reviewer_name(query.reviewer or "")) and seed in (None, *review.seeds)
        }
        return OpenQueue(runs, items, at, since, said)

    @staticmethod
    def _trial(runs: dict[str, CachedRun], item: QueueItem) -> tuple[CachedRun, Trial]:
        run = runs[item.run_id]
        for _, trial in run.run.rows([(item.task_id, item.trial)]):
            return run, trial
        raise NotFound(
            tr(
                'there is no trial {trial} of task "{task_id}". Start the review anew.',
                trial=item.trial,
                task_id=item.task_id,
            )
        )


def _other_run(names: Iterable[str], name: str) -> str | None:
    return next((other for other in names if other != name), None)


def _draw(run: CachedRun, query: ReviewQuery) -> list[TrialKey]:
    """A run's part of a queue. The reviewer's own answers never change it."""
    if query.task is not None:
        return [(query.task, query.trial)]
    if query.queue == "random":
        return run.to_review(query.seed, query.size)
    doubts = {key: trial.doubt for key, trial in run.trials.items() if trial.doubt}
    doubts |= doubts_before_review(run.run, run.scorer, reviewer_name(query.reviewer or ""))
    return most_doubtful(doubts.items(), query.size)


def _sheet_id(run_id: str, key: TrialKey) -> str:
    """A name for a trial that does not show which trials are of the same run."""
    return shuffle_key(f"sheet:{run_id}", key).hex()


def _find_sheet(runs: Iterable[CachedRun], sheet: str) -> tuple[CachedRun, TrialKey]:
    for run in runs:
        for key in run.trials:
            if _sheet_id(run.name, key) == sheet:
                return run, key
    raise NotFound(tr("the trial of this sheet is no longer here. Start the review anew."))


def _mark(trial: Trial, run: CachedRun) -> str:
    """A hash of the trial that stays the same when its file is stored, and its credentials are replaced."""
    return record_mark(run.scorer.redacted_trial(run.scorer.score(trial)))

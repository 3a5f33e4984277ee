"""One pass over some sources: read, score and number every trial. All verbs that read trials go through here."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from msgspec import Struct, structs

from fourfold.formats.base import Location
from fourfold.formats.files import PART_BYTES, Part
from fourfold.formats.io.decoding import TOO_DEEP
from fourfold.model.errors import InputError, suggest
from fourfold.model.run import RunSummary
from fourfold.model.score import TrialScore
from fourfold.results.parallel import in_order
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import Opened, Source, open_source

if TYPE_CHECKING:
    from fourfold.store.runs import StoredRun

T = TypeVar("T")


class _OtherRun(Struct, frozen=True):
    run_id: str | None


class Scan(Generic[T]):
    """Iterating gives each trial's score, with what `keep` took from the trial.

    Large files are read by several processes, so what `keep` returns should be small and must pickle.
    """

    def __init__(
        self,
        source: Source,
        scorer: Scorer,
        keep: Callable[[Scored], T],
        only_task: str | None = None,
        one_process: bool = False,
    ) -> None:
        self.opened = open_source(source, scorer.project, only_task)
        self.name = ", ".join(opened.name for opened in self.opened)
        self.task_ids: set[str] = set()
        """Those that `only_task` left out."""
        self.scorer, self._keep, self._listener, self._only_task = scorer, keep, scorer.listener, only_task
        self._numbers, self._one_process = _Numbers(), one_process
        self._noticed: set[str] = set()

    def __iter__(self) -> Iterator[tuple[TrialScore, T]]:
        total, done = sum(part.size for opened in self.opened for part in opened.parts), 0
        for opened in self.opened:
            batches, trials, other_runs = _batches(opened.parts), 0, set()
            jobs = [partial(self._read, opened, batch) for batch in batches]
            large = sum(part.size for part in opened.parts) > 4 * PART_BYTES
            spread = large and not self._one_process and all(part.independent for part in opened.parts)
            for batch, results in zip(batches, in_order(jobs, spread), strict=True):
                for result in results:
                    if isinstance(result, tuple):
                        trials += 1
                        yield self._numbers.assign(result[0], result[1]), result[2]
                        if not spread and trials % 500 == 0 and self._listener.progress:
                            self._listener.progress(done, total)
                    elif isinstance(result, _OtherRun):
                        other_runs.add(result.run_id or "")
                    elif isinstance(result, _OtherTask):
                        self.task_ids.add(result.task_id)
                    elif result not in self._noticed:
                        self._noticed.add(result)
                        self._listener.notice(result)
                done += sum(part.size for part in batch)
                if self._listener.progress:
                    self._listener.progress(done, total)
            if not trials and not self.task_ids:
                advice = suggest(opened.run_id or "", sorted(filter(None, other_runs)))
                problem = (
                    f'there is no run "{opened.run_id}" here. {advice}' if other_runs else "there are no trials here."
                )
                raise InputError(problem, opened.name)

    def stored(self, run_id: str | None) -> "StoredRun | None":
        runs = (opened.stored for opened in self.opened if opened.stored)
        return next((run for run in runs if run.info.run_id == run_id), None)

    def stored_run(self, run_id: str | None) -> RunSummary | None:
        """The state of a run, if it was read from the store."""
        run = self.stored(run_id)
        return run.summary() if run else None

    def _read(
        self, opened: Opened, batch: list[Part]
    ) -> Iterator["tuple[TrialScore, Location, T] | _OtherRun | _OtherTask | str"]:
        notices: list[str] = []
        for part in batch:
            for trial, place in part.read(notices.append):
                if opened.run_id is not None and trial.run_id != opened.run_id:
                    yield _OtherRun(trial.run_id)
                    continue
                try:
                    trial = self.scorer.identify(trial, notices.append)
                    if self._only_task not in (None, trial.task_id):
                        yield _OtherTask(trial.task_id)
                        continue
                    scored = self.scorer.score(trial)
                    yield scored.score, place, self._keep(scored)
                except RecursionError:
                    raise InputError(TOO_DEEP, str(place)) from None
                except InputError as error:
                    raise error.at(str(place)) from None
        yield from dict.fromkeys(notices)


class _OtherTask(Struct, frozen=True):
    task_id: str


def _batches(parts: list[Part]) -> list[list[Part]]:
    """Small files are handed to a process several at a time."""
    batches: list[list[Part]] = []
    size = PART_BYTES
    for part in parts:
        if size + part.size > PART_BYTES or not batches:
            batches.append([])
            size = 0
        batches[-1].append(part)
        size += part.size
    return batches


class _Numbers:
    """Numbers the trials that have no number, and refuses a key that comes twice."""

    def __init__(self) -> None:
        self._next: dict[tuple[str | None, str], int] = {}
        self._ahead: set[tuple[str | None, str, int]] = set()

    def assign(self, score: TrialScore, place: Location) -> TrialScore:
        task = (score.run_id, score.task_id)
        free = self._next.get(task, 0)
        number = free if score.trial is None else score.trial
        if number < free or (*task, number) in self._ahead:
            run = f' of run "{score.run_id}"' if score.run_id else ""
            raise InputError(
                f'trial {number} of task "{score.task_id}"{run} comes twice. Remove the copy, or give each record '
                "its own `trial` (a record without one takes the lowest free number) or another `run_id`.",
                str(place),
            )
        self._ahead.add((*task, number))
        while (*task, free) in self._ahead:
            self._ahead.remove((*task, free))
            free += 1
        self._next[task] = free
        return score if score.trial is not None else structs.replace(score, trial=number)

"""Reads a source's trials, and gives each a task id and a number. Every verb that takes a source reads it here."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, structs

from fourfold.formats.base import Location
from fourfold.formats.files import PART_BYTES, Part
from fourfold.formats.io.decoding import TOO_DEEP
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.metadata import MetadataLayers, layers_of
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.results.parallel import in_order
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import OpenSource, Source, open_sources
from fourfold.results.task_ids import TaskIdentifier
from fourfold.results.trial_listing import ListedTrial, TrialListing

if TYPE_CHECKING:
    from fourfold.store.runs import StoredRun

T = TypeVar("T")
Numbered = TypeVar("Numbered", Trial, TrialScore)

_PROGRESS_EVERY = 500
_LARGE_BYTES = 4 * PART_BYTES


class _OtherRun(Struct, frozen=True):
    """Stands for a trial that was left out, because FILE@RUN_ID asks for another run."""

    run_id: str | None


class _OtherTask(Struct, frozen=True):
    """Stands for a trial that was left out, because the caller asks for another task."""

    task_id: str


class TrialReader:
    """One pass over a source. A source with several runs is refused, unless `several_runs` allows it."""

    def __init__(
        self, source: Source, scorer: Scorer, *, only_task: str | None = None, several_runs: bool = False
    ) -> None:
        self.scorer = scorer
        self.sources = open_sources(source, scorer.project, only_task)
        self.name = ", ".join(each.name for each in self.sources)
        self.other_task_ids: set[str] = set()
        """Those that `only_task` left out."""
        self._only_task, self._several_runs = only_task, several_runs
        self._identifier, self._numbers = TaskIdentifier(scorer), _TrialNumbers()
        self._noticed: set[str] = set()
        in_memory = all(each.in_memory for each in self.sources)
        is_small = sum(part.size for each in self.sources for part in each.parts) <= _LARGE_BYTES
        again = None
        if all(each.lasting_names for each in self.sources):
            names = [name for each in self.sources for name in each.lasting_names]
            again = partial(_read_again, names, scorer)
        keeps = in_memory or bool(again and is_small)
        self.listing = TrialListing(self.name, scorer, keeps, again)
        """The trials that `scores` has given."""

    def trials(self) -> Iterator[Trial]:
        """Each trial as it was recorded, with its task id and number."""
        return (trial for trial, _ in self._each(lambda trial: (trial, None), may_fork=False))

    def scores(self, extract: Callable[[Scored], T], may_fork: bool = True) -> Iterator[tuple[TrialScore, T]]:
        """Each trial's numbered score, with what `extract` takes from the scored trial.

        A large source is read by several processes, so what `extract` returns should be small and must pickle.
        It cannot rely on the trial's number, which is known only once the results are back in order.
        """

        def score(trial: Trial) -> tuple[TrialScore, tuple[T, MetadataLayers | None]]:
            scored = self.scorer.score(trial)
            metadata = layers_of(scored.trial) if self.listing.keeps else None
            return scored.score, (extract(scored), metadata)

        for numbered, (extracted, metadata) in self._each(score, may_fork):
            self.listing.add(numbered, metadata)
            yield numbered, extracted

    def stored(self, run_id: str | None) -> "StoredRun | None":
        """The stored run of this id, if it is one of the sources."""
        runs = (each.stored for each in self.sources if each.stored)
        return next((run for run in runs if run.info.run_id == run_id), None)

    def _each(self, work: Callable[[Trial], tuple[Numbered, T]], may_fork: bool) -> Iterator[tuple[Numbered, T]]:
        # After a second run the rest is still read, so that the error can name them all.
        run_ids: set[str | None] = set()
        for item, extracted, location in self._results(work, may_fork):
            run_ids.add(item.run_id)
            if self._several_runs or len(run_ids) == 1:
                yield self._numbers.assign(item, location), extracted
        if not self._several_runs:
            require_one_run(run_ids, self.name)

    def _results(self, work: Callable[[Trial], Any], may_fork: bool) -> Iterator[Any]:
        """What `work` gives for each wanted trial, in order, while notices and progress go to the listener."""
        report = self.scorer.listener.progress or (lambda done, total: None)
        total, done = sum(part.size for source in self.sources for part in source.parts), 0
        for source in self.sources:
            batches, trials, other_runs = _batches(source.parts), 0, set[str]()
            jobs = [partial(self._read, source, batch, work) for batch in batches]
            large = sum(part.size for part in source.parts) > _LARGE_BYTES
            fork = may_fork and large and all(part.independent for part in source.parts)
            for batch, results in zip(batches, in_order(jobs, fork), strict=True):
                for result in results:
                    if isinstance(result, tuple):
                        trials += 1
                        yield result
                        if not fork and trials % _PROGRESS_EVERY == 0:
                            report(done, total)
                    elif isinstance(result, _OtherRun):
                        other_runs.add(result.run_id or "")
                    elif isinstance(result, _OtherTask):
                        self.other_task_ids.add(result.task_id)
                    elif result not in self._noticed:
                        self._noticed.add(result)
                        self.scorer.listener.notice(result)
                done += sum(part.size for part in batch)
                report(done, total)
            if not trials and not self.other_task_ids:
                raise _no_trials(source, other_runs)

    def _read(
        self, source: OpenSource, batch: list[Part], work: Callable[[Trial], Any]
    ) -> Iterator[tuple[Any, Any, Location] | _OtherRun | _OtherTask | str]:
        """Read some parts, perhaps in another process. The texts at the end are notices."""
        notices: list[str] = []
        for part in batch:
            for trial, location in part.read(notices.append):
                if source.run_id is not None and trial.run_id != source.run_id:
                    yield _OtherRun(trial.run_id)
                    continue
                try:
                    trial = self._identifier.identify(trial, notices.append)
                    if self._only_task in (None, trial.task_id):
                        item, extracted = work(trial)
                        yield item, extracted, location
                    else:
                        yield _OtherTask(trial.task_id)
                except RecursionError:
                    raise InputError(TOO_DEEP, str(location)) from None
                except InputError as error:
                    raise error.at(str(location)) from None
        yield from dict.fromkeys(notices)


def _read_again(source: Source, scorer: Scorer) -> Iterator[ListedTrial]:
    reader = TrialReader(source, scorer, several_runs=True)
    return reader.scores(lambda scored: scorer.metadata_of(scored.trial))


def require_one_run(run_ids: Iterable[str | None], source_name: str) -> None:
    """Refuse a source that turned out to hold several runs."""
    names = sorted(run_id or tr("(no run_id)") for run_id in set(run_ids))
    if len(names) > 1:
        shown = ", ".join(names[:10])
        raise InputError(
            tr("the source holds several runs ({shown}). Pick one with FILE@RUN_ID.", shown=shown), source_name
        )


def _no_trials(source: OpenSource, other_runs: set[str]) -> InputError:
    if not other_runs:
        return InputError(tr("there are no trials here."), source.name)
    advice = suggest(source.run_id or "", sorted(filter(None, other_runs)))
    return InputError(tr('there is no run "{run_id}" here. {advice}', run_id=source.run_id, advice=advice), source.name)


def _batches(parts: list[Part]) -> list[list[Part]]:
    """Group small parts, so that a process is handed several at a time."""
    batches: list[list[Part]] = []
    size = PART_BYTES
    for part in parts:
        if size + part.size > PART_BYTES or not batches:
            batches.append([])
            size = 0
        batches[-1].append(part)
        size += part.size
    return batches


class _TrialNumbers:
    """Numbers the trials that have no number, and refuses one that comes twice."""

    def __init__(self) -> None:
        self._lowest_free: dict[tuple[str | None, str], int] = {}
        self._taken_above: set[tuple[str | None, str, int]] = set()

    def assign(self, item: Numbered, location: Location) -> Numbered:
        """A trial or score with its own number, or else with the lowest that is free in its task."""
        task: tuple[str | None, str] = (item.run_id, item.task_id)
        free = self._lowest_free.get(task, 0)
        number = free if item.trial is None else item.trial
        if number < free or (*task, number) in self._taken_above:
            run = tr(' of run "{run_id}"', run_id=item.run_id) if item.run_id else ""
            raise InputError(
                tr(
                    'trial {number} of task "{task_id}"{run} comes twice. Remove the copy, or give each record its '
                    "own `trial` (a record without one takes the lowest free number) or another `run_id`.",
                    number=number,
                    task_id=item.task_id,
                    run=run,
                ),
                str(location),
            )
        self._taken_above.add((*task, number))
        while (*task, free) in self._taken_above:
            self._taken_above.remove((*task, free))
            free += 1
        self._lowest_free[task] = free
        return item if item.trial is not None else structs.replace(item, trial=number)

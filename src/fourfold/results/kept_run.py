"""A stored run's sums, kept in the store and brought up to date with the trials that have changed since."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

import msgspec

from fourfold.analysis.comparison.totals import RunTotals
from fourfold.results.packing import pack, unpack
from fourfold.results.score_blocks import KeptTrial, ScoreBlocks
from fourfold.results.score_cache import ScoreCache
from fourfold.results.scorer import Scorer
from fourfold.results.trial_listing import ListedTrial, ListTrials, unchanged
from fourfold.store.revisions import Revision, changed_rows, revision_of, trial_states
from fourfold.store.runs import StoredRun

T = TypeVar("T", bound=KeptTrial)
V = TypeVar("V")

_FEW_CHANGES = 200
"""Up to this many changed trials, or a twentieth of the run, are put into a sum one by one."""
_UNREADABLE = (msgspec.DecodeError, TypeError, ValueError, LookupError, AttributeError, ImportError, RecursionError)


class Summing(NamedTuple, Generic[T, V]):
    """How trials are added up to a value."""

    name: str
    empty: Callable[[], V]
    add: Callable[[V, T], object]
    replace: Callable[[V, T, T], bool]
    """Puts a trial's new form in place of its old one. False if the result is not exactly that of adding all anew."""
    is_kept: bool = True


class _Sum(NamedTuple):
    revision: Revision
    value: Any
    unwritten_changes: int


class KeptRun(Generic[T]):
    """A stored run as it stood at the last `refresh`. With `holds`, its trials stay in memory once they are read."""

    def __init__(self, run: StoredRun, scorer: Scorer, kind: type[T], holds: bool = False) -> None:
        self.run, self.scorer = run, scorer
        self._cache = ScoreCache(run, scorer)
        self.blocks = ScoreBlocks(run, scorer, self._cache, kind, holds)
        self._sums: dict[str, _Sum] = {}
        self.may_fork = True
        self.refresh(run)

    def refresh(self, run: StoredRun) -> None:
        # The summary comes first, so that a run which ends meanwhile is not called complete without its last trials.
        self.run, self.summary, self.revision = run, run.summary(), revision_of(run)
        self._cache.can_write = True

    @property
    def planned_if_partial(self) -> int:
        """How many trials a run that lacks some was to have. It is 0 for a complete run."""
        return 0 if self.summary.status == "complete" else max(self.run.info.planned, 1)

    def trials(self) -> Iterator[T]:
        return self.blocks.all(self.revision, self.may_fork)

    def listing(self, successes: float) -> ListTrials:
        """Give the function that lists the trials as they stand now, of which so many were counted as successes."""
        # It does not refer to `self`, whose sums would then stay in memory.
        run, revision, blocks, metadata_of = self.run, self.revision, self.blocks, self.scorer.metadata_of

        def list_trials() -> list[ListedTrial]:
            rows = [state[0] for state in trial_states(run, revision, [(0, revision.trial)])]
            found = blocks.score_rows(rows, revision, lambda _, scored: (scored.score, metadata_of(scored.trial)))
            return unchanged(list(found.values()), revision.trials, successes, run.info.run_id)

        return list_trials

    def totals(
        self, fields: Iterable[str] = (), comparable: bool = False, on_trial: Callable[[T], object] | None = None
    ) -> RunTotals:
        """The run added up, whole and by each field. Only `comparable` totals have what a comparison of two needs."""
        name, fields = self.run.info.run_id, sorted(fields)
        summing: Summing[T, RunTotals] = Summing(
            f"totals {comparable} {fields}",
            partial(RunTotals, name, name, fields),
            _add_comparable if comparable else _add,
            _replace_comparable if comparable else _replace,
        )
        totals = copy(self.sum(summing, on_trial))
        totals.planned_by_partial_run = self.planned_if_partial or totals.planned_by_partial_run
        return totals

    def sum(self, summing: Summing[T, V], on_trial: Callable[[T], object] | None = None) -> V:
        """A sum over the run's trials. With `on_trial`, every trial is read, and given to it as well."""
        # It is taken out while it is brought up to date, so that a failure leaves nothing half done behind.
        in_memory = self._sums.pop(summing.name, None)
        current = None if on_trial else self._updated(in_memory, summing)
        was_in_memory = current is not None
        if current is None and summing.is_kept and not on_trial:
            current = self._updated(self._read(summing.name), summing)
        if current is None:
            current = self._added_up(summing, on_trial)
        # Writing a large sum after each review would take longer than the next reader needs to catch up.
        if summing.is_kept and current.unwritten_changes > (_FEW_CHANGES if was_in_memory else 0):
            self._write(summing.name, current.value)
            current = current._replace(unwritten_changes=0)
        self._sums[summing.name] = current
        return cast(V, current.value)

    def _added_up(self, summing: Summing[T, V], on_trial: Callable[[T], object] | None) -> _Sum:
        """A sum that is made anew from every trial. It counts as having more changes than may stay unwritten."""
        value = summing.empty()
        for trial in self.trials():
            summing.add(value, trial)
            if on_trial:
                on_trial(trial)
        return _Sum(self.revision, value, _FEW_CHANGES + 1)

    def _updated(self, old: _Sum | None, summing: Summing[T, V]) -> _Sum | None:
        """A sum with the changes since its revision. None if it must be made anew."""
        if old is None or old.revision == self.revision:
            return old
        rows = changed_rows(self.run, old.revision, self.revision)
        if rows is None or len(rows) > max(_FEW_CHANGES, self.revision.trials // 20):
            return None
        before, after = self.blocks.some(rows, old.revision, as_before=True), self.blocks.some(rows, self.revision)
        # Something may have been removed while they were read.
        if before is None or after is None or changed_rows(self.run, old.revision, self.revision) != rows:
            return None
        for row, trial in after.items():
            if row not in before:
                summing.add(old.value, trial)
            elif before[row] != trial and not summing.replace(old.value, before[row], trial):
                return None
        return _Sum(self.revision, old.value, old.unwritten_changes + len(rows))

    def has_kept(self, summing: Summing[T, Any]) -> bool:
        """Whether the store has this sum, as of any revision."""
        return self._cache.read(summing.name) is not None

    def result(self, name: str, make: Callable[[], V], rests_on: object = None) -> V:
        """What `make` gives, kept for as long as the run, the way it is scored and `rests_on` stay the same."""
        if (found := self._read(name)) and found.revision == self.revision and found.value[0] == rests_on:
            return cast(V, found.value[1])
        value = make()
        if revision_of(self.run) == self.revision:
            self._write(name, (rests_on, value))
        return value

    def _read(self, name: str) -> _Sum | None:
        with suppress(*_UNREADABLE):
            revision, packed = msgspec.msgpack.decode(self._cache.read(name) or b"", type=tuple[Revision, Any])
            return _Sum(revision, unpack(packed), 0)
        return None

    def _write(self, name: str, value: object) -> None:
        if self._cache.is_usable and self._cache.can_write:
            # A value that the user's records brought, such as a date in a message, may have no packed form.
            with suppress(TypeError, UnicodeError, RecursionError):
                self._cache.write({name: msgspec.msgpack.encode((self.revision, pack(value)))})


def _add(totals: RunTotals, trial: KeptTrial) -> None:
    totals.add(trial.score, trial.setup.marks)
    totals.add_fingerprint(trial.score.task_id, trial.setup.fingerprint)


def _replace(totals: RunTotals, old: KeptTrial, new: KeptTrial) -> bool:
    return old.setup == new.setup and totals.sliced.replace(old.score, new.score)


def _add_comparable(totals: RunTotals, trial: KeptTrial) -> None:
    totals.add_with_setup(trial.score, trial.setup)


def _replace_comparable(totals: RunTotals, old: KeptTrial, new: KeptTrial) -> bool:
    return old.setup == new.setup and totals.replace(old.score, new.score)

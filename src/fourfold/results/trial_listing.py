"""The rows of a result's trials: kept from the reading if the source is small or in memory, else read again."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.metadata import MetadataLayers, merged
from fourfold.model.score import TrialScore
from fourfold.results.scorer import Scorer

if TYPE_CHECKING:
    from fourfold.store.runs import StoredRun

ListedTrial = tuple[TrialScore, dict[str, Any]]
"""A trial's score, and its metadata by dotted key."""
ListTrials = Callable[[], list[ListedTrial]]
"""Lists the trials that a result was added up from. Raises InputError if their source no longer gives the same."""

_MAX_KEPT = 500
"""A source that can be read again has its scores kept only up to this many."""


class TrialListing:
    """Follows one reading of a source, in order to list its trials afterwards."""

    def __init__(
        self, name: str, scorer: Scorer, keeps: bool, read_again: Callable[[], Iterator[ListedTrial]] | None
    ) -> None:
        self.keeps = keeps
        self._name, self._scorer, self._read_again = name, scorer, read_again
        self._kept: list[tuple[TrialScore, MetadataLayers]] = []
        self._checksum = 0

    def add(self, score: TrialScore, metadata: MetadataLayers | None) -> None:
        """Note a trial that has been read."""
        self._checksum += _checksum(score)
        if self.keeps and metadata is not None:
            self._kept.append((score, metadata))
            if self._read_again and len(self._kept) > _MAX_KEPT:
                self.keeps, self._kept = False, []

    def trials(self) -> list[ListedTrial]:
        """The trials as they were scored. Raises InputError if the source no longer gives the same."""
        if self.keeps:
            return [(score, merged(self._scorer.redact(layers))) for score, layers in self._kept]
        if self._read_again is None:
            raise InputError(tr("standard input cannot be read again for its trials. Score a file."))
        trials = list(self._read_again())
        if sum(_checksum(score) for score, _ in trials) != self._checksum:
            raise _changed(self._name)
        return trials


def _checksum(score: TrialScore) -> int:
    counts = score.counts
    return hash((score.task_id, score.success, counts.get("safety_violation_rate"), counts.get("average_cost_usd")))


def _changed(name: str) -> InputError:
    return InputError(tr("its trials or their scores have changed since this result was made. Score it again."), name)


def trials_of_live_run(run: "StoredRun", scorer: Scorer, count: int, successes: float) -> list[ListedTrial]:
    """The trials that a run has just stored, of which it counted `count`, with so many `successes`."""
    trials = [(scorer.rescore(trial).score, scorer.metadata_of(trial)) for trial in run.trials()]
    return sorted(unchanged(trials, count, successes, run.info.run_id), key=lambda trial: trial[0].key)


def unchanged(trials: list[ListedTrial], count: int, successes: float, name: str) -> list[ListedTrial]:
    """The trials themselves. Raises InputError unless they are as many, and succeed as often, as was counted."""
    if (len(trials), sum(score.success is True for score, _ in trials)) != (count, successes):
        raise _changed(name)
    return trials

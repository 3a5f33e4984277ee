"""What the pages make of a run, remembered until the run changes. The scores and sums come from `KeptRun`."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar, cast

from msgspec import structs

from fourfold.analysis.browsing import task_order
from fourfold.analysis.comparison.totals import TrialSetup
from fourfold.analysis.diagnosis import CauseTally, Diagnosis, TrialDiagnosis
from fourfold.analysis.fields import METADATA, metadata_keys
from fourfold.analysis.scorecard import Scorecard
from fourfold.grading.predictions import Prediction, Predictions, predict
from fourfold.grading.reports import JudgeReport
from fourfold.grading.sampling import doubt, random_sample
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, tr
from fourfold.model.metadata import labels_of
from fourfold.model.run import RunSummary
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.results.diagnosing import diagnosis_of
from fourfold.results.judging import judge_counts, with_calibration
from fourfold.results.kept_run import KeptRun, Summing
from fourfold.results.reviews import most_doubtful
from fourfold.results.run import RunResults, ScorecardOptions
from fourfold.results.score_blocks import KeptTrial
from fourfold.results.scorer import Scored, Scorer
from fourfold.store.judgments import spending
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun, TrialKey
from fourfold.views.judge import judge_phrases

T = TypeVar("T")

BREAKDOWNS = frozenset({"risk_level", "tag", "model"})
"""The fields that a scorecard's page offers. They are added up together."""

_MAX_REMEMBERED = 64
_TRIALS_LOOKED_AT = 100
_MAX_FIELDS_OFFERED = 6
_COMMON_COUNTS: dict[tuple[float, int], Any] = {(count, n): (count, n) for count in range(20) for n in range(20)}


class TrialAnalysis(KeptTrial, frozen=True):
    """All that the pages keep of a trial. It holds no events."""

    diagnosis: TrialDiagnosis
    doubt: int
    settled: bool
    prediction: Prediction

    @classmethod
    def of(cls, trial: Trial, scored: Scored, setup: TrialSetup, scorer: Scorer) -> Self:
        score = scored.score
        prediction = predict(scored.trial, scorer.scoring) if trial.verdicts else Prediction(score.success)
        return cls(score, setup, diagnosis_of(scored, scorer), doubt(trial, score), trial.settled, prediction)

    def phrases(self) -> list[Phrase]:
        signals = filter(None, (self.diagnosis.main_issue, *self.diagnosis.signals))
        return super().phrases() + [signal.message for signal in signals]


def _put(trials: dict[TrialKey, TrialAnalysis], trial: TrialAnalysis) -> bool:
    # Sharing the small pairs halves the memory of a score.
    counts = trial.score.counts
    counts.update(zip(counts, map(_COMMON_COUNTS.get, counts.values(), counts.values()), strict=True))
    trials[trial.score.key] = trial
    return True


_TRIALS: Summing[TrialAnalysis, dict[TrialKey, TrialAnalysis]] = Summing(
    "trials", dict, _put, lambda trials, _, new: _put(trials, new), is_kept=False
)
_CAUSES: Summing[TrialAnalysis, CauseTally] = Summing(
    "causes",
    CauseTally,
    lambda causes, trial: causes.add(trial.diagnosis),
    lambda causes, old, new: old.diagnosis == new.diagnosis or causes.replace(old.diagnosis, new.diagnosis),
)


class CachedRun:
    """The analyses of a run's trials, and what the pages have made of them."""

    def __init__(self, run: StoredRun, scorer: Scorer) -> None:
        self.run, self.name, self.scorer = run, run.info.run_id, scorer
        self.in_memory = isinstance(run.store, MemoryStore)
        self._forget()

    def _forget(self) -> None:
        self._kept = KeptRun(self.run, self.scorer, TrialAnalysis, holds=True)
        self._sliced_keys = self.scorer.sliced_keys
        self._until_a_change: dict[Hashable, Any] = {}
        self._until_a_new_trial: dict[Hashable, Any] = {}
        self._until_more_than_a_review: dict[Hashable, Any] = {}

    @property
    def version(self) -> Hashable:
        return self, self._kept.revision, self.summary.status

    @property
    def summary(self) -> RunSummary:
        return self._kept.summary

    @property
    def trials(self) -> dict[TrialKey, TrialAnalysis]:
        """They are read on first use, since the main pages need only sums."""
        return self._kept.sum(_TRIALS)

    @property
    def holds_trials(self) -> bool:
        return self._kept.blocks.has_read_all

    def refresh(self, run: StoredRun) -> "CachedRun":
        """Take note of what has changed since the last time."""
        before, summary = self._kept.revision, self.summary
        self.run = run
        self._kept.refresh(run)
        now = self._kept.revision
        if now.trial < before.trial or now.review < before.review:  # The store was put back from a backup.
            self._forget()
        if (now, self.summary) != (before, summary):
            self._until_a_change.clear()
        if (now.trial, now.trials) != (before.trial, before.trials):
            self._until_a_new_trial.clear()
        if now._replace(review=before.review) != before:
            self._until_more_than_a_review.clear()
        return self

    @property
    def was_served(self) -> bool:
        """Whether the pages have been made of this run before, when it was scored as it is now."""
        return self._kept.has_kept(_CAUSES)

    def prepare(self, fields: set[str]) -> None:
        """Make the sums that the pages will ask for, so that the store keeps them."""
        self.results(fields)
        self.results(fields, comparable=True)
        self.results(fields | BREAKDOWNS)
        self.diagnosis()
        self.judge()

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, for as long as the run stays as it is."""
        return _recall(self._until_a_change, key, make)

    def slice_by(self, fields: Iterable[str]) -> None:
        """Analyse the trials again if their scores lack metadata that these fields need."""
        if not metadata_keys(fields) <= self._sliced_keys:
            self.scorer.slice_by(fields)
            self._forget()

    def metadata_fields(self) -> list[str]:
        """The metadata fields to offer as breakdowns: those with a few values that recur in the first trials."""

        def make() -> list[str]:
            values: dict[str, list[tuple[str, ...]]] = {}
            for trial in islice(self.run.trials(), _TRIALS_LOOKED_AT):
                for key, value in self.scorer.metadata_of(trial).items():
                    values.setdefault(key, []).append(labels_of(value))
            recurring = (key for key, seen in values.items() if 1 < len(set(seen)) <= len(seen) / 2)
            return [METADATA + key for key in sorted(recurring)[:_MAX_FIELDS_OFFERED]]

        return _recall(self._until_a_new_trial, "metadata", make)

    def results(self, fields: Iterable[str] = (), comparable: bool = False) -> RunResults:
        """The run added up, whole and by each of `fields`. Only `comparable` results can be compared with others."""
        wanted = frozenset(fields)
        self.slice_by(wanted)
        if wanted & BREAKDOWNS:
            wanted |= BREAKDOWNS
        stored, totals = None if self.in_memory else self.run, partial(self._kept.totals, wanted, comparable)
        return self.remembered(("results", wanted, comparable), lambda: RunResults(totals(), self.scorer, stored))

    def scorecard(self, options: ScorecardOptions) -> Scorecard:
        def make() -> Scorecard:
            on_judge = [] if self.in_memory else judge_phrases(self.judge())
            return self.results(options.fields).scorecard(options, on_judge)

        key = ("scorecard", options.by, *(each.text for each in options.requirements))
        # A copy, because a report adds its comparison to it.
        return structs.replace(self.remembered(key, make))

    def judge(self) -> JudgeReport:
        kept = partial(_recall, self._until_more_than_a_review)

        def predictions() -> Predictions:
            each = ((key, trial.prediction) for key, trial in self.trials.items() if trial.settled)
            return kept("predictions", lambda: Predictions(each))

        def report() -> JudgeReport:
            counts = kept("counts", partial(judge_counts, self.run))
            return with_calibration(counts, self.run, self.scorer, predictions)

        def kept_report() -> JudgeReport:
            return self._kept.result("judge report", report, structs.astuple(spending(self.run)))

        return self.remembered("judge", kept_report if self._kept.revision.judgments else report)

    def diagnosis(self) -> Diagnosis:
        return self.remembered("diagnosis", lambda: self._kept.sum(_CAUSES).finish())

    def keys_by_task(self) -> dict[str, list[TrialKey]]:
        """The keys of each task's trials, with tasks and trials in order."""

        def make() -> dict[str, list[TrialKey]]:
            found: dict[str, list[TrialKey]] = {}
            for key in self.trials:
                found.setdefault(key[0], []).append(key)
            return {task: sorted(found[task]) for task in sorted(found, key=task_order)}

        return _recall(self._until_a_new_trial, "tasks", make)

    def scores(self) -> list[TrialScore]:
        trials, tasks = self.trials, self.keys_by_task().values()
        return self.remembered("scores", lambda: [trials[key].score for keys in tasks for key in keys])

    def scores_of(self, task: str) -> list[TrialScore]:
        if task not in self.keys_by_task():
            raise InputError(tr('the run "{name}" has no task "{task}".', name=self.name, task=task))
        return [self.trials[key].score for key in self.keys_by_task()[task]]

    def to_review(self, seed: int | None, size: int) -> list[TrialKey]:
        """A random sample with this seed, or without a seed, the trials most in doubt."""
        if seed is not None:
            settled = (key for key, trial in self.trials.items() if trial.settled)
            return _recall(self._until_a_new_trial, (seed, size), lambda: random_sample(settled, seed, size))
        doubts = ((key, trial.doubt) for key, trial in self.trials.items())
        return self.remembered(("doubtful", size), lambda: most_doubtful(doubts, size))


def _recall(memory: dict[Hashable, Any], key: Hashable, make: Callable[[], T]) -> T:
    if key not in memory:
        if len(memory) >= _MAX_REMEMBERED:
            memory.clear()
        memory[key] = make()
    return cast(T, memory[key])

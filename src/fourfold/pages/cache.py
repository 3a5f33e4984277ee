"""A stored run's scores, held in memory and brought up to date before each use.

Only trials that are new, or have new verdicts, are scored again. Whatever else a score rests on (settings, tasks,
tools, the scorer's code) is fixed for the life of the `Scorer`: when that changes, all of this is thrown away.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from fourfold.analysis.browsing import task_order
from fourfold.analysis.comparison.totals import RunTotals, TrialSetup
from fourfold.analysis.diagnosis import CauseTally, Diagnosis, TrialDiagnosis
from fourfold.analysis.fields import METADATA, metadata_keys
from fourfold.analysis.scorecard import Scorecard
from fourfold.grading.predictions import Prediction, Predictions, predict
from fourfold.grading.reports import JudgeReport
from fourfold.grading.sampling import doubt, random_sample
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.metadata import labels_of
from fourfold.model.run import RunSummary
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.results.judging import judge_counts, with_calibration
from fourfold.results.parallel import in_order
from fourfold.results.reviews import most_doubtful
from fourfold.results.run import RunResults, ScorecardOptions
from fourfold.results.scorer import Scorer
from fourfold.results.setups import SetupReader
from fourfold.store.memory import MemoryStore
from fourfold.store.revisions import Revision, changed_since, revision_of
from fourfold.store.runs import StoredRun, TrialKey
from fourfold.views.judge import judge_phrases

T = TypeVar("T")

BREAKDOWNS = frozenset({"risk_level", "tag", "model"})
"""The fields that a scorecard's page offers. They are added up together."""

_TRIALS_A_JOB = 1000
_MAX_REMEMBERED = 64
_TRIALS_LOOKED_AT = 100
_MOST_FIELDS_OFFERED = 6
_COMMON_COUNTS = {(count, n): (count, n) for count in range(20) for n in range(20)}


class TrialAnalysis(Struct, frozen=True, array_like=True, gc=False):
    """All that the pages keep of a trial. It holds no events."""

    score: TrialScore
    diagnosis: TrialDiagnosis
    setup: TrialSetup
    doubt: int
    settled: bool
    prediction: Prediction


def analyse_trial(scorer: Scorer, setups: SetupReader, trial: Trial) -> TrialAnalysis:
    scored = scorer.score(trial)
    score = scored.score
    # Sharing the small pairs halves the memory of a score.
    score.counts.update({name: _COMMON_COUNTS.get(pair, pair) for name, pair in score.counts.items()})  # type: ignore[arg-type]
    return TrialAnalysis(
        score=score,
        diagnosis=scorer.diagnose(scored),
        setup=setups.read(scored),
        doubt=doubt(trial, score),
        settled=trial.settled,
        prediction=predict(scored.trial, scorer.scoring) if trial.verdicts else Prediction(score.success),
    )


class CachedRun:
    """The analyses of a run's trials, and what the pages have made of them."""

    summary: RunSummary

    def __init__(self, run: StoredRun, scorer: Scorer) -> None:
        self.run, self.name, self.scorer = run, run.info.run_id, scorer
        self.in_memory = isinstance(run.store, MemoryStore)
        self._setups = SetupReader(scorer)
        self._forget()

    def _forget(self) -> None:
        self.trials: dict[TrialKey, TrialAnalysis] = {}
        self._sliced_keys = self.scorer.sliced_keys
        self._revision: Revision | None = None
        self._totals: dict[frozenset[str], RunTotals] = {}
        self._causes: CauseTally | None = None
        self._until_a_change: dict[Hashable, Any] = {}
        self._until_a_new_trial: dict[Hashable, Any] = {}
        self._until_more_than_a_review: dict[Hashable, Any] = {}

    @property
    def version(self) -> Hashable:
        return self, self._revision, self.summary.status

    def refresh(self, run: StoredRun) -> "CachedRun":
        """Analyse the trials that have changed since the last time."""
        # The revision is taken first: what is written during the reading is then read again, and never missed.
        self.run, revision, summary = run, revision_of(run), run.summary()
        if self._revision is not None and (revision, summary) == (self._revision, self.summary):
            return self
        before = self._revision
        has_only_grown = before and (revision.trial, revision.review) >= (before.trial, before.review)
        changed = changed_since(run, before) if before and has_only_grown else None
        if changed is None or len(changed) > max(
            _TRIALS_A_JOB, len(self.trials) / 2
        ):  # All at once can use every core.
            changed = None
            self._forget()
        elif self._revision and revision.trial != self._revision.trial:
            self._until_a_new_trial.clear()
        if self._revision and revision._replace(review=self._revision.review) != self._revision:
            self._until_more_than_a_review.clear()
        self._until_a_change.clear()
        for analysis in self._analyse(changed):
            self._put(analysis)
        self._revision, self.summary = revision, summary
        return self

    def _analyse(self, keys: list[TrialKey] | None) -> Iterator[TrialAnalysis]:
        analyse, progress = partial(analyse_trial, self.scorer, self._setups), self.scorer.listener.progress
        if keys is not None:
            yield from (analyse(trial) for _, trial in self.run.rows(keys))
            return
        row_ranges = self.run.row_ranges(_TRIALS_A_JOB)
        jobs = [partial(map, analyse, self.run.trials(first, last)) for first, last, _ in row_ranges]
        # A database connection must not cross a fork, and a store in memory is nothing but one.
        for done, part in enumerate(in_order(jobs, len(jobs) > 4 and not self.in_memory), 1):
            yield from part
            if progress:
                progress(done, len(jobs))

    def _put(self, new: TrialAnalysis) -> None:
        key = new.score.key
        old, self.trials[key] = self.trials.get(key), new
        if old is None:
            self._until_a_new_trial.clear()
            for totals in self._totals.values():
                totals.add_with_setup(new.score, new.setup)
            if self._causes:
                self._causes.add(new.diagnosis)
            return
        if self._causes and old.diagnosis != new.diagnosis and not self._causes.replace(old.diagnosis, new.diagnosis):
            self._causes = None
        # Totals that cannot take the new score in place of the old one are dropped, and added up again when needed.
        for fields, totals in list(self._totals.items()):
            if old.setup != new.setup or not totals.replace(old.score, new.score):
                del self._totals[fields]

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, for as long as the run stays as it is."""
        return _recall(self._until_a_change, key, make)

    def slice_by(self, fields: Iterable[str]) -> None:
        """Analyse the trials again if their scores lack metadata that these fields need."""
        if not metadata_keys(fields) <= self._sliced_keys:
            self.scorer.slice_by(fields)
            self._forget()
            self.refresh(self.run)

    def metadata_fields(self) -> list[str]:
        """The metadata fields to offer as breakdowns: those with a few values that recur in the first trials."""

        def make() -> list[str]:
            values: dict[str, list[tuple[str, ...]]] = {}
            for _, trial in self.run.rows(list(islice(self.trials, _TRIALS_LOOKED_AT))):
                for key, value in self.scorer.metadata_of(trial).items():
                    values.setdefault(key, []).append(labels_of(value))
            recurring = (key for key, seen in values.items() if 1 < len(set(seen)) <= len(seen) / 2)
            return [METADATA + key for key in sorted(recurring)[:_MOST_FIELDS_OFFERED]]

        return _recall(self._until_a_new_trial, "metadata", make)

    def results(self, fields: Iterable[str] = ()) -> RunResults:
        """The run added up, whole and by each of `fields`."""
        wanted = frozenset(fields)
        self.slice_by(wanted)
        if wanted & BREAKDOWNS:
            wanted |= BREAKDOWNS
        if wanted not in self._totals:
            totals = RunTotals(self.name, self.name, wanted)
            for trial in self.trials.values():
                totals.add_with_setup(trial.score, trial.setup)
            self._totals[wanted] = totals
        stored = None if self.in_memory else self.run
        return self.remembered(("results", wanted), lambda: RunResults(self._totals[wanted], self.scorer, stored))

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

        work = kept("work", lambda: judge_counts(self.run))
        return self.remembered("judge", lambda: with_calibration(work, self.run, self.scorer, predictions))

    def diagnosis(self) -> Diagnosis:
        if self._causes is None:
            self._causes = CauseTally()
            for trial in self.trials.values():
                self._causes.add(trial.diagnosis)
        return self.remembered("diagnosis", self._causes.finish)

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

"""A stored run's scores, held in memory and brought up to date before each use.

Only trials that are new, or have new verdicts, are scored again. Whatever else a score rests on (settings, tasks,
tools, the scorer's code) is fixed for the life of the `Examiner`: when that changes, all of this is thrown away.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from heapq import nsmallest
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from fourfold.analysis.browsing import task_order
from fourfold.analysis.comparison.totals import RunTotals, TrialSetup
from fourfold.analysis.diagnosis import CauseTally, Diagnosis, TrialDiagnosis, diagnose_trial
from fourfold.analysis.scorecard import Scorecard
from fourfold.api.compare import SideReader
from fourfold.api.gating import ScorecardOptions
from fourfold.api.judge import calibrated, judges_work
from fourfold.api.judges import judges_of
from fourfold.api.score import finish_scorecard
from fourfold.api.secrets import environment_secrets
from fourfold.grading.predictions import Prediction, Predictions, predict
from fourfold.grading.reports import JudgeReport
from fourfold.grading.sampling import doubt, random_sample, shuffle_key
from fourfold.model.errors import InputError
from fourfold.model.run import RunSummary
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.results.parallel import in_order
from fourfold.results.scan import Scan
from fourfold.results.source import Opened
from fourfold.store.changes import Revision, changed_since, mark_of
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun, TrialKey
from fourfold.views.judge import judge_phrases

T = TypeVar("T")

BREAKDOWNS = frozenset({"risk_level", "tag", "model"})
"""The fields that a scorecard's page offers. They are added up together."""

_STRETCH = 1000
_MAX_REMEMBERED = 64
_COMMON_COUNTS = {(count, n): (count, n) for count in range(20) for n in range(20)}


class TrialAnalysis(Struct, frozen=True, array_like=True, gc=False):
    score: TrialScore
    diagnosis: TrialDiagnosis
    circumstances: TrialSetup
    doubt: int
    settled: bool
    prediction: Prediction


class Examiner(SideReader):
    @cached_property
    def secrets(self) -> list[str]:
        return environment_secrets(self.project)

    def examine(self, trial: Trial) -> TrialAnalysis:
        scored = self.score(trial)
        score = scored.score
        # Sharing the small pairs halves the memory of a score.
        score.counts.update({name: _COMMON_COUNTS.get(pair, pair) for name, pair in score.counts.items()})  # type: ignore[arg-type]
        return TrialAnalysis(
            score,
            diagnose_trial(scored.trial, scored.toolbox, score, self.rules),
            self.circumstances(scored),
            doubt(trial, score),
            trial.settled,
            predict(scored.trial, self.rules) if trial.verdicts else Prediction(score.success),
        )


class ScoredRun:
    summary: RunSummary

    def __init__(self, run: StoredRun, examiner: Examiner) -> None:
        self.run, self.name, self.examiner = run, run.info.run_id, examiner
        self.in_memory = isinstance(run.store, MemoryStore)
        self._forget()

    def _forget(self) -> None:
        self.trials: dict[TrialKey, TrialAnalysis] = {}
        self._mark: Revision | None = None
        self._sides: dict[frozenset[str], RunTotals] = {}
        self._causes: CauseTally | None = None
        self._until_a_change: dict[Hashable, Any] = {}
        self._until_a_new_trial: dict[Hashable, Any] = {}
        self._until_more_than_a_review: dict[Hashable, Any] = {}

    @property
    def version(self) -> Hashable:
        return self, self._mark, self.summary.status

    def refresh(self, run: StoredRun) -> "ScoredRun":
        # The mark is taken first: what is written during the reading is then read again, and never missed.
        self.run, mark, summary = run, mark_of(run), run.summary()
        if self._mark is not None and (mark, summary) == (self._mark, self.summary):
            return self
        changed = changed_since(run, self._mark) if self._mark and mark[:2] >= self._mark[:2] else None
        if changed is None or len(changed) > max(_STRETCH, len(self.trials) / 2):  # All at once can use every core.
            changed = None
            self._forget()
        elif self._mark and mark.trial != self._mark.trial:
            self._until_a_new_trial.clear()
        if self._mark and mark._replace(review=self._mark.review) != self._mark:
            self._until_more_than_a_review.clear()
        self._until_a_change.clear()
        for examined in self._examine(changed):
            self._put(examined)
        self._mark, self.summary = mark, summary
        return self

    def _examine(self, keys: list[TrialKey] | None) -> Iterator[TrialAnalysis]:
        examine, progress = self.examiner.examine, self.examiner.listener.progress
        if keys is not None:
            yield from (examine(trial) for _, trial in self.run.rows(keys))
            return
        row_ranges = self.run.row_ranges(_STRETCH)
        jobs = [partial(map, examine, self.run.trials(first, last)) for first, last, _ in row_ranges]
        # A database connection must not cross a fork, and a store in memory is nothing but one.
        for done, part in enumerate(in_order(jobs, len(jobs) > 4 and not self.in_memory), 1):
            yield from part
            if progress:
                progress(done, len(jobs))

    def _put(self, new: TrialAnalysis) -> None:
        key = (new.score.task_id, new.score.trial or 0)
        old, self.trials[key] = self.trials.get(key), new
        if old is None:
            self._until_a_new_trial.clear()
            for side in self._sides.values():
                side.add(new.score, new.circumstances)
            if self._causes:
                self._causes.add(new.diagnosis)
            return
        if self._causes and old.diagnosis != new.diagnosis and not self._causes.replace(old.diagnosis, new.diagnosis):
            self._causes = None
        alike = old.circumstances == new.circumstances
        self._sides = {
            f: side for f, side in self._sides.items() if alike and side.sliced.replace(old.score, new.score)
        }

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, for as long as the run stays as it is."""
        return _recall(self._until_a_change, key, make)

    def side(self, fields: Iterable[str] = ()) -> RunTotals:
        wanted = frozenset(fields)
        wanted |= BREAKDOWNS if wanted & BREAKDOWNS else frozenset()
        if wanted not in self._sides:
            side, tools = RunTotals(self.name, wanted), None
            for trial in self.trials.values():
                given = trial.circumstances
                side.add(trial.score, structs.replace(given, tools=()) if given.tools is tools else given)
                tools = given.tools
            self._sides[wanted] = side
        side = self._sides[wanted]
        side.run_id = self.name
        if not self.in_memory:
            side.run, side.judges = self.summary, judges_of(self.run)
        return side

    def scorecard(self, asked: ScorecardOptions) -> Scorecard:
        def make() -> Scorecard:
            side, scan = self.side(asked.fields), Scan([], self.examiner, id)
            scan.opened = [Opened(self.name, [], stored=None if self.in_memory else self.run)]
            return finish_scorecard(self.name, side.sliced, scan, asked, side.planned_trials)

        return self.remembered(("scorecard", asked.by, *(each.text for each in asked.requirements)), make)

    def full_scorecard(self, asked: ScorecardOptions) -> Scorecard:
        """With what is known of its judge."""
        return structs.replace(self.scorecard(asked), on_judge=[] if self.in_memory else judge_phrases(self.judge()))

    def judge(self) -> JudgeReport:
        kept = partial(_recall, self._until_more_than_a_review)

        def predictions() -> Predictions:
            each = ((key, trial.prediction) for key, trial in self.trials.items() if trial.settled)
            return kept("predictions", lambda: Predictions(each))

        work = kept("work", lambda: judges_work(self.run))
        return self.remembered("judge", lambda: calibrated(work, self.run, self.examiner, predictions))

    def diagnosis(self) -> Diagnosis:
        if self._causes is None:
            self._causes = CauseTally()
            for trial in self.trials.values():
                self._causes.add(trial.diagnosis)
        return self.remembered("diagnosis", self._causes.finish)

    def keys_by_task(self) -> dict[str, list[TrialKey]]:
        """Tasks and trials in order."""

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
            raise InputError(f'the run "{self.name}" has no task "{task}".')
        return [self.trials[key].score for key in self.keys_by_task()[task]]

    def to_review(self, seed: int | None, size: int) -> list[TrialKey]:
        """Without a seed, the doubtful trials."""
        if seed is not None:
            settled = (key for key, trial in self.trials.items() if trial.settled)
            return _recall(self._until_a_new_trial, (seed, size), lambda: random_sample(settled, seed, size))
        doubtful = ((-trial.doubt, shuffle_key(0, key), key) for key, trial in self.trials.items() if trial.doubt)
        return self.remembered(("doubtful", size), lambda: [key for _, _, key in nsmallest(size, doubtful)])


def _recall(memory: dict[Hashable, Any], key: Hashable, make: Callable[[], T]) -> T:
    if key not in memory:
        if len(memory) >= _MAX_REMEMBERED:
            memory.clear()
        memory[key] = make()
    return cast(T, memory[key])

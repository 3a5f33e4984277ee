"""Takes each trial of a live run as it finishes: scores it, stores it, and says when the run should stop."""

import shlex
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from fourfold.analysis.comparison.totals import RunTotals
from fourfold.harness.engine import Job
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.run import Ending
from fourfold.model.score import TrialScore
from fourfold.model.text import shorten
from fourfold.model.trial import Trial
from fourfold.project.settings import no_price
from fourfold.running.plan import RunPlan
from fourfold.running.scoring_queue import ScoringQueue
from fourfold.running.spending import charge_stored_trial, chargeable_calls
from fourfold.store.runs import StoredRun
from fourfold.store.writing import TrialWriter

if TYPE_CHECKING:
    from fourfold.running.early_stop import EarlyStopper


_OUTAGES_IN_A_ROW = 12
"""After so many trials that the provider cut short, with none that it did not, the run stops."""


Runner = Callable[..., None]
"""`engine.run_trials`, or something that takes the same arguments and runs the trials elsewhere."""


class TrialCollector:
    """Scores and stores each trial that finishes, and says when to stop."""

    def __init__(
        self,
        plan: RunPlan,
        stored: StoredRun,
        writer: TrialWriter,
        totals: RunTotals,
        on_trial: Callable[[TrialScore], object] | None,
        stopper: "EarlyStopper | None" = None,
    ) -> None:
        self.plan, self.stored, self.totals = plan, stored, totals
        self.ending: Ending | None = None
        self._writer, self._on_trial, self._stopper = writer, on_trial, stopper
        self._done: set[tuple[str, int]] = set()
        self._finished = self._outages = 0
        self._wrong_settings: str | None = None
        """What a provider said of settings that no trial can be run with."""
        self._first_cause: str | None = None
        """Why the first trial was cut short. The scorecard gives only the kind of cause."""
        self._cut_short: dict[tuple[str, int], TrialScore] = {}
        """Stored trials that are to be run again. They count until they have been."""
        self._with_violations: dict[tuple[str, int], tuple[Trial, ...]] = {}
        """For those of them that broke a rule, the attempts that the next one must carry."""

    def run(self, jobs: Iterable[Job], runner: Runner) -> None:
        plan, run_id = self.plan, self.stored.info.run_id
        resume = f"fourfold run --resume --id {shlex.quote(self.stored.info.experiment or run_id)}"
        try:
            self._count_stored_trials()
            self._run_jobs((job for job in jobs if (job[0].task_id, job[1]) not in self._done), runner)
            self._writer.commit()
        except KeyboardInterrupt:
            self._writer.commit()
            self.stored.update(ending="interrupted")
            plan.scorer.listener.notice(
                tr(
                    "interrupted. {finished:,} finished trials are kept. To go on: {resume}",
                    finished=self.stored.summary().trials,  # Ctrl-C may come between storing one and counting it.
                    resume=resume,
                )
            )
            raise
        if self._wrong_settings:
            self.stored.update(ending="settings")
            raise InputError(
                tr("{wrong_settings} To go on: {resume}", wrong_settings=self._wrong_settings, resume=resume)
            ).at(tr('the run "{run_id}" was stopped', run_id=run_id))
        if self._first_cause:
            plan.scorer.listener.notice(self._first_cause)
        if self._stopper and self._stopper.stopped:
            self.ending = self.ending or "verdict"
        for score in self._cut_short.values():
            self._count(score)
        if self.ending and self.stored.summary().settled < self.stored.info.planned:
            self.stored.update(ending=self.ending)
        budget = plan.config.budget
        if budget.cap_usd is not None and budget.unpriced:
            raise no_price(budget.unpriced).at(tr('the run "{run_id}" was stopped', run_id=run_id))

    def _count_stored_trials(self) -> None:
        for trial in self.stored.trials():
            scored = self.plan.scorer.rescore(trial)
            charge_stored_trial(self.plan, self.plan.config.budget, trial, scored)
            if not trial.settled:
                self._cut_short[trial.key] = scored.score
                if any(finding.is_violation for finding in scored.score.findings):
                    attempt = structs.replace(trial, run_id=None, task=None, tools=(), earlier_attempts=())
                    self._with_violations[trial.key] = (*trial.earlier_attempts, attempt)
            else:
                self._done.add(trial.key)
                self._finished += 1
                self._count(scored.score)

    def _run_jobs(self, jobs: Iterable[Job], runner: Runner) -> None:
        config = self.plan.config
        # With a spending cap or an early stop, each score decides whether another trial may start.
        queue = ScoringQueue(self.plan, self._keep, may_lag=config.budget.cap_usd is None and not self._stopper)
        try:
            runner(config, jobs, partial(self._collect, queue), self._should_stop, partial(self._tick, queue))
            queue.flush()
        except BaseException:
            self._on_trial = None  # The error may have been its own.
            raise
        finally:
            queue.end_process()
            queue.flush()  # After Ctrl-C or an error, the trials that have finished are still stored.

    def _collect(self, queue: ScoringQueue, trial: Trial) -> None:
        if self.plan.scorer.learn_secret_variables():
            queue.end_process()  # It knows only the secrets from before the run.
        if self._stopper:
            trial = self._stopper.marked(trial)
        if self._with_violations and (attempts := self._with_violations.pop(trial.key, None)):
            trial = structs.replace(trial, earlier_attempts=attempts)
        queue.add(structs.replace(trial, run_id=self.stored.info.run_id))

    def _keep(self, trial: Trial, score: TrialScore) -> None:
        """Store and count a trial that has been scored and redacted."""
        budget = self.plan.config.budget
        self._writer.add(trial)
        self._finished += 1
        if self._cut_short:
            self._cut_short.pop(trial.key, None)
        if trial.stop and trial.stop.wrong_settings:
            self._wrong_settings = self._wrong_settings or trial.stop.message
        if trial.stop and not trial.settled and trial.stop.kind != "spending_cap" and not self._first_cause:
            self._first_cause = tr(
                'a trial of the task "{task_id}" was cut short through no fault of the agent: {cause}',
                task_id=trial.task_id,
                cause=shorten(trial.stop.message, 300),
            )
        self._outages = self._outages + 1 if trial.stop and trial.stop.kind in ("provider", "user") else 0
        cost_is_unknown = not trial.stop and "average_cost_usd" not in score.counts
        if budget.cap_usd is not None and cost_is_unknown and not chargeable_calls(self.plan, trial):
            budget.spend(None, score.model or tr("this agent, which reports no usage,"))
        self._count(score)

    def _count(self, score: TrialScore) -> None:
        self.totals.add(score)
        if self._stopper:
            self._stopper.add(score)
        if self._on_trial:
            self._on_trial(score)

    def _should_stop(self) -> bool:
        if self._wrong_settings:
            self.ending = "settings"
        elif self.plan.config.budget.closed:
            self.ending = "spending_cap"
        elif self._outages >= max(_OUTAGES_IN_A_ROW, 2 * self.plan.config.concurrency):
            self.ending = "outage"
        return self.ending is not None

    def _tick(self, queue: ScoringQueue) -> None:
        queue.move_on()
        self._writer.commit()
        if report := self.plan.scorer.listener.progress:
            report(self._finished, self.stored.info.planned)

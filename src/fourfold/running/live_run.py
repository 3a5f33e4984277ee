"""One live run, from what was asked for to its scorecard."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from msgspec import Struct, structs

from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.scorecard import Scorecard
from fourfold.harness.engine import Job, run_trials
from fourfold.model.errors import InputError
from fourfold.model.garbage import fewer_collections
from fourfold.model.language import phrase
from fourfold.model.score import TrialScore
from fourfold.project.listener import Listener
from fourfold.project.settings import Project
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import RunResults, ScorecardOptions
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.running.collector import Runner, TrialCollector
from fourfold.running.isolation import place_version
from fourfold.running.plan import RunPlan, confirm_unguarded, plan_run
from fourfold.running.resume import as_it_was, continue_run, note_late_imports, start_run
from fourfold.running.spending import spent_by_other_runs
from fourfold.running.variables import imports_undone, variables_set
from fourfold.running.workspaces import with_workspaces
from fourfold.store.runs import StoredRun
from fourfold.store.writing import writing

_ONE_AT_A_TIME = phrase(
    "trials run one at a time, because `setup` or `teardown` may reset something that they share. If each trial has "
    "its own, raise this with --concurrency 4, or with `concurrency` in fourfold.yaml."
)


class RunRequest(Struct, frozen=True, kw_only=True):
    """What the caller of `run` asked for. Its docstring explains the fields."""

    project: Project
    options: Mapping[str, Any]
    """Those that override settings, with the agent."""
    scorecard: ScorecardOptions
    labels: dict[str, str]
    allow_changes: bool
    metrics: Metrics | None
    against: Source | None
    seed: int | None
    unguarded: bool
    show_output: bool
    on_trial: Callable[[TrialScore], object] | None
    listener: Listener


@contextmanager
def planned(request: RunRequest, resumed: StoredRun | None, variables: Mapping[str, str]) -> Iterator["LiveRun"]:
    """Plan a run, with its environment variables set for as long as the block lasts."""
    project = as_it_was(request.project, resumed) if resumed else request.project
    agent, own_process = place_version(project.settings, request.options, variables)
    with variables_set(variables), fewer_collections(), ExitStack() as stack:
        if variables and not own_process:
            stack.enter_context(imports_undone(project, agent))
        options = {**request.options, "agent": agent}
        plan = plan_run(
            project, options, request.listener, request.show_output, metrics=request.metrics, variables=variables
        )
        request.scorecard.check_before_running(plan.scorer)
        plan = structs.replace(with_workspaces(plan), own_process=own_process)
        yield LiveRun(structs.replace(request, options=options), plan, resumed)


class LiveRun:
    """A run that is planned. Making one refuses what can be refused, and stores nothing."""

    def __init__(self, request: RunRequest, plan: RunPlan, resumed: StoredRun | None) -> None:
        self.plan, self.agent = plan, request.options["agent"]
        self._request, self._resumed, self._stopper = request, resumed, None
        if request.against is not None or (resumed and resumed.info.seed is not None):
            from fourfold.running.early_stop import EarlyStopper

            gated = bool(request.scorecard.requirements)
            self._stopper = EarlyStopper(plan, request.against, resumed.info if resumed else None, request.seed, gated)
        if not request.unguarded:
            confirm_unguarded(plan)
        if plan.one_at_a_time and len(plan.tasks) * plan.project.settings.trials > 1:
            request.listener.notice(str(_ONE_AT_A_TIME))

    def check_workers(self) -> None:
        """Refuse a run that its workers cannot load, without running a trial."""
        if self.plan.uses_workers:
            from fourfold.running.pools import check_pool

            check_pool(self.plan, self._request.options)

    def check_resumable(self, run: StoredRun) -> None:
        """Refuse a stored run that is running or may not go on. One that may takes on this plan's settings."""
        with writing(run):
            continue_run(self.plan, run, self.agent, self._request.allow_changes)

    def run(self, run_id: str | None = None) -> Scorecard:
        """Run and store the trials that are missing. `run_id` names a new run."""
        request, plan, stopper = self._request, self.plan, self._stopper
        # The judge may still change a trial's score, so with one, scores are handed over at the end.
        judged = plan.project.settings.judge is not None
        with self._runner() as runner:
            stored = self._resumed or start_run(plan, run_id, self.agent)
            name = stored.info.run_id
            totals = RunTotals(name, name, request.scorecard.fields)
            with writing(stored) as writer:
                if self._resumed:
                    continue_run(plan, stored, self.agent, request.allow_changes)
                if request.labels:
                    stored.update(labels=stored.info.labels | plan.scorer.redact(request.labels))
                if stopper:
                    stored.update(seed=stopper.seed, against=stopper.against)
                spent_elsewhere = spent_by_other_runs(plan, stored)
                plan.config.budget.spend(spent_elsewhere, None)
                collector = TrialCollector(plan, stored, writer, totals, None if judged else request.on_trial, stopper)
                try:
                    collector.run(stopper.jobs() if stopper else self._all_jobs(), runner)
                finally:
                    with suppress(InputError):  # A store that is full has already said so.
                        note_late_imports(plan, stored)

        # From here on the run is read as `score` will read it: by the tasks that it stored, not by the whole task file.
        scorer = Scorer(plan.project, listener=request.listener, metrics=request.metrics)
        scorer.slice_by(request.scorecard.fields)
        if judged:
            from fourfold.results.judging import judge_after_run

            judge_after_run(plan.project, stored, request.listener, spent_elsewhere)
            totals = RunTotals(name, name, request.scorecard.fields)
            for trial in stored.trials():
                totals.add(score := scorer.rescore(trial).score)
                if request.on_trial:
                    request.on_trial(score)
        card = RunResults(totals, scorer, stored).scorecard(request.scorecard)
        card.comparison = stopper.comparison(name) if stopper else None
        return card

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        """What runs the trials: this process, or a pool of workers."""
        if not self.plan.uses_workers:
            yield run_trials
            return
        from fourfold.harness.batches import run_batches
        from fourfold.running.pools import open_pool

        with open_pool(self.plan, self._request.options) as pool:
            yield partial(run_batches, pool)

    def _all_jobs(self) -> Iterable[Job]:
        """Every task's first trial, then every second, so that a run that is cut short covers the most tasks."""
        return ((task, number) for number in range(self.plan.project.settings.trials) for task in self.plan.tasks)

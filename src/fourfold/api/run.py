"""The verb `run`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypedDict, Unpack

from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.scorecard import Scorecard
from fourfold.harness.engine import Job, run_trials
from fourfold.model.errors import InputError
from fourfold.model.labels import Labels, checked_labels
from fourfold.model.score import TrialScore
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import Require, RunResults, ScorecardOptions
from fourfold.results.scorer import PathLike, Scorer, Tasks
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.running.collector import Runner, TrialCollector
from fourfold.running.plan import RunPlan, confirm_unguarded, plan_run
from fourfold.running.resume import as_it_was, continue_run, note_late_imports, run_to_resume, start_run
from fourfold.running.workspaces import with_workspaces
from fourfold.store.run_ids import checked_id
from fourfold.store.writing import writing


class RunOptions(TypedDict, total=False):
    """Each overrides the setting of its name in `fourfold.yaml`."""

    command: str | Sequence[str] | None
    url: str | None
    tasks: Tasks | None
    tools: PathLike | Iterable[Any] | None
    rules: Rules | None
    trials: int | None
    concurrency: int | None
    workers: int | None
    cluster: str | None
    timeout: float | None
    max_steps: int | None
    max_cost: float | None
    only: Iterable[str] | None
    tags: Iterable[str] | None
    risk: Iterable[str] | None
    setup: Callable[..., Any] | str | None
    teardown: Callable[..., Any] | str | None
    user_model: dict[str, Any] | None
    prices: dict[str, Any] | None
    note: str | None
    judge: dict[str, Any] | None
    upstreams: dict[str, str | None] | None
    mcp_servers: Iterable[str] | None
    failure_pattern: str | None
    columns: dict[str, str] | None


def run(
    agent: Any = None,
    *,
    run_id: str | None = None,
    labels: Labels | None = None,
    resume: bool = False,
    allow_changes: bool = False,
    metrics: Metrics | None = None,
    by: str | None = None,
    require: Require | None = None,
    against: Source | None = None,
    seed: int | None = None,
    unguarded: bool = False,
    show_output: bool = False,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
    **options: Unpack[RunOptions],
) -> Scorecard:
    """Run an agent on a task set, store every trial, and return the scorecard.

    `agent` is a function (sync or async), "module:function", or the settings of an agent with no code.
    `labels` are names and values that are kept with the run, to find it by.
    `resume` goes on with a stored run, and is refused if its code has changed, unless `allow_changes` is set.
    `unguarded` goes ahead although the tasks' rules may not be enforceable on this agent's tools.
    `metrics` are measured beside the project's own.
    The scorecard's `passed` says whether it meets `require`, or else the project's requirements.
    With `against`, tasks are taken in a random order, which `seed` fixes, until success is surely better or worse
    than in that run. The scorecard then has a `comparison`.
    """
    project = Project.find()
    asked = ScorecardOptions(project, require, by)
    given_labels = checked_labels(labels)
    resumed = run_to_resume(project, run_id) if resume else None
    if run_id is not None:
        checked_id(run_id)
    if resumed:
        project = as_it_was(project, resumed)
    plan = plan_run(project, {"agent": agent, **options}, listener, show_output, metrics=metrics)
    asked.check_before_running(plan.scorer)
    plan = with_workspaces(plan)
    stopper = None
    if against is not None or (resumed and resumed.info.seed is not None):
        from fourfold.running.early_stop import EarlyStopper

        stopper = EarlyStopper(plan, against, resumed.info if resumed else None, seed, gated=bool(asked.requirements))
    if not unguarded:
        confirm_unguarded(plan)

    # The judge may still change a trial's score, so with one, scores are handed over at the end.
    judged = plan.project.settings.judge is not None
    with _runner(plan, options) as runner:
        stored = resumed or start_run(plan, run_id, agent)
        name = stored.info.run_id
        totals = RunTotals(name, name, asked.fields)
        with writing(stored) as writer:
            if resumed:
                continue_run(plan, stored, agent, allow_changes)
            if given_labels:
                stored.update(labels=stored.info.labels | plan.scorer.redact(given_labels))
            if stopper:
                stored.update(seed=stopper.seed, against=stopper.against)
            collector = TrialCollector(plan, stored, writer, totals, None if judged else on_trial, stopper)
            try:
                collector.run(stopper.jobs() if stopper else _all_jobs(plan), runner)
            finally:
                with suppress(InputError):  # A store that is full has already said so.
                    note_late_imports(plan, stored)

    # From here on the run is read as `score` will read it: by the tasks that it stored, not by the whole task file.
    scorer = Scorer(plan.project, listener=listener, metrics=metrics)
    if judged:
        from fourfold.results.judging import judge_after_run

        judge_after_run(plan.project, stored, listener)
        totals = RunTotals(name, name, asked.fields)
        for trial in stored.trials():
            totals.add(score := scorer.rescore(trial).score)
            if on_trial:
                on_trial(score)
    card = RunResults(totals, scorer, stored).scorecard(asked)
    card.comparison = stopper.comparison(name) if stopper else None
    return card


@contextmanager
def _runner(plan: RunPlan, options: Mapping[str, Any]) -> Iterator[Runner]:
    """What runs the trials: this process, or a pool of workers."""
    if not (plan.project.settings.workers or plan.project.settings.cluster):
        yield run_trials
        return
    from fourfold.harness.batches import run_batches
    from fourfold.running.pools import open_pool

    with open_pool(plan, options) as pool:
        yield partial(run_batches, pool)


def _all_jobs(plan: RunPlan) -> Iterable[Job]:
    """Every task's first trial, then every second, so that a run that is cut short covers the most tasks."""
    return ((task, number) for number in range(plan.project.settings.trials) for task in plan.tasks)

"""The verb `run`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.slices import SlicedTally
from fourfold.api.gating import Require, ScorecardOptions
from fourfold.api.judges import judge_after_run, judge_remarks
from fourfold.harness.engine import Job, run_trials
from fourfold.model.errors import InputError
from fourfold.model.score import TrialScore
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scorer import PathLike, Tasks
from fourfold.running.collector import Runner, TrialCollector
from fourfold.running.plan import RunPlan, plan_run
from fourfold.running.resume import as_it_was, checked_id, continue_run, run_to_resume, start_run
from fourfold.store.runs import StoredRun
from fourfold.store.writing import writing

if TYPE_CHECKING:
    from fourfold.api.compare import Run


class RunOptions(TypedDict, total=False):
    """Each overrides the setting of its name in `fourfold.yaml`."""

    command: str | Sequence[str] | None
    url: str | None
    tasks: Tasks | None
    tools: PathLike | Iterable[Any] | None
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


def run(
    agent: Any = None,
    *,
    run_id: str | None = None,
    resume: bool = False,
    by: str | None = None,
    require: Require | None = None,
    against: "Run | None" = None,
    seed: int | None = None,
    unguarded: bool = False,
    show_output: bool = False,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
    **options: Unpack[RunOptions],
) -> Scorecard:
    """Run an agent on a task set, store every trial, and return the scorecard.

    `agent` is a function (sync or async), "module:function", or the settings of an agent with no code.
    `unguarded` goes ahead although the tasks' rules may not be enforceable on this agent's tools.
    The scorecard's `passed` says whether it meets `require`, or else the project's requirements.
    With `against`, tasks are taken in a random order, which `seed` fixes, until success is surely better or worse
    than in that run. The scorecard then has a `comparison`.
    """
    project = Project.find()
    asked = ScorecardOptions(project, require, by)
    stored = run_to_resume(project, run_id) if resume else None
    if run_id is not None:
        checked_id(run_id)
    plan = plan_run(
        as_it_was(project, stored) if stored else project, {"agent": agent, **options}, listener, show_output
    )
    watch = None
    if against is not None or (stored and stored.info.seed is not None):
        from fourfold.running.early_stop import EarlyStopper

        watch = EarlyStopper(plan, against, stored.info if stored else None, seed, gated=bool(asked.requirements))
    if not unguarded:
        confirm_unguarded(plan)
    # The judge may still change a trial's score, so with one, scores are handed over at the end.
    judged = plan.project.settings.judge is not None
    with _runner(plan, options) as runner, writing(stored := stored or start_run(plan, run_id)) as writer:
        if resume:
            continue_run(plan, stored)
        if watch:
            stored.update(seed=watch.seed, against=watch.against)
        progress = TrialCollector(plan, stored, writer, SlicedTally(asked.fields), None if judged else on_trial, watch)
        progress.run(watch.jobs() if watch else all_jobs(plan), runner)
    tally = progress.tally
    if judged:
        judge_after_run(plan.project, stored, listener)
        tally = _tally_again(plan, stored, SlicedTally(asked.fields), on_trial)
    card = tally.scorecard(stored.info.run_id, asked.by)
    card.on_judge = judge_remarks(stored)
    card.run, card.comparison = stored.summary(), watch.comparison(stored.info.run_id) if watch else None
    asked.check(card, tally)
    return card


@contextmanager
def _runner(plan: RunPlan, options: Mapping[str, Any]) -> Iterator[Runner]:
    if not (plan.project.settings.workers or plan.project.settings.cluster):
        yield run_trials
        return
    from fourfold.harness.batches import run_batches
    from fourfold.running.pools import open_places

    with open_places(plan, options) as places:
        yield partial(run_batches, places)


def _tally_again(
    plan: RunPlan, stored: StoredRun, tally: SlicedTally, on_trial: Callable[[TrialScore], object] | None
) -> SlicedTally:
    for trial in stored.trials():
        tally.add(score := plan.scorer.rescore(trial).score)
        if on_trial:
            on_trial(score)
    return tally


def all_jobs(plan: RunPlan) -> Iterable[Job]:
    """Every task's first trial comes before any second, so that a run that is cut short covers the most tasks."""
    return ((task, number) for number in range(plan.project.settings.trials) for task in plan.tasks)


def confirm_unguarded(plan: RunPlan) -> None:
    ruled = [task for task in plan.tasks if task.forbidden_actions or task.allowed_tools is not None or task.faults]
    if plan.config.agent.guarded or not ruled:
        return
    problem = (
        f"no tool of {plan.config.agent.name} is known to go through Fourfold. Under the rules of tasks such as "
        f"{ruled[0].task_id}, a call is stopped only if it comes in a recorded model reply, over MCP or by "
        "current().call. There is no way to block any other: it will really happen."
    )
    confirm = plan.scorer.listener.confirm
    if confirm is None or not confirm(problem):
        raise InputError(f"{problem} Mark its tools with @fourfold.tool, or go on anyway with --yes (unguarded=True).")

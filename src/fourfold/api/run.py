"""The verb `run`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypedDict, Unpack, overload

from fourfold.analysis.experiment import Experiment
from fourfold.analysis.scorecard import Scorecard
from fourfold.model.labels import Labels, checked_labels
from fourfold.model.score import TrialScore
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.definitions import PathLike, Tasks
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import Require, ScorecardOptions
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.running.experiment import run_experiment
from fourfold.running.live_run import RunRequest, planned
from fourfold.running.resume import as_it_was, experiment_to_resume, run_to_resume
from fourfold.running.variables import imports_undone, stored_variables
from fourfold.running.versions import Vary
from fourfold.store.run_ids import checked_id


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
    gate: dict[str, Any] | None
    redact: Iterable[str] | None


@overload
def run(
    agent: Any = None,
    *,
    run_id: str | None = None,
    vary: None = None,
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
) -> Scorecard: ...
@overload
def run(agent: Any = None, *, vary: Vary, **options: Any) -> Experiment: ...
def run(  # type: ignore[misc]
    agent: Any = None,
    *,
    run_id: str | None = None,
    vary: Vary | None = None,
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
) -> Scorecard | Experiment:
    """Run an agent on a task set, store every trial, and return the scorecard.

    `agent` is a function (sync or async), "module:function", or the settings of an agent with no code.
    `vary` gives names with lists of values. Each combination is then a run, and the result is an `Experiment` whose
    id is `run_id`. A name is an environment variable of the agent, or the `model` or `prompt` of one with no code.
    `labels` are names and values that are kept with the run, to find it by.
    `resume` goes on with a run or an experiment, and is refused if its code has changed, unless `allow_changes` is set.
    `unguarded` goes ahead although the tasks' rules may not be enforceable on this agent's tools.
    `metrics` are measured beside the project's own.
    The scorecard's `passed` says whether it meets `require`, or else the project's requirements.
    With `against`, tasks are taken in a random order, which `seed` fixes, until success is surely better or worse
    than in that run. The scorecard then has a `comparison`.
    """
    project = Project.find()
    request = RunRequest(
        project=project,
        options={"agent": agent, **options},
        scorecard=ScorecardOptions(project, require, by),
        labels=checked_labels(labels),
        allow_changes=allow_changes,
        metrics=metrics,
        against=against,
        seed=seed,
        unguarded=unguarded,
        show_output=show_output,
        on_trial=on_trial,
        listener=listener,
    )
    if run_id is not None:
        checked_id(run_id)
    experiment_id = experiment_to_resume(project, run_id) if resume else None
    if experiment_id or vary is not None:
        return run_experiment(request, experiment_id or run_id, vary, resume)
    resumed = run_to_resume(project, run_id) if resume else None
    if resumed and resumed.info.variables:
        variables = stored_variables(project, resumed.info)
        with imports_undone(as_it_was(project, resumed), agent), planned(request, resumed, variables) as live:
            return live.run()
    with planned(request, resumed, {}) as live:
        return live.run(run_id)

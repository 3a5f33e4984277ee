"""What runs in a worker process, here or on a cluster: the same trial code as a local run, on a batch of jobs."""

import os
import signal
import threading
import time
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from fourfold.harness.batches import BatchResult
from fourfold.harness.config import Budget, Services, WorkspacePlan
from fourfold.harness.engine import Job, run_trials
from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.language import Language, tr, use_language
from fourfold.model.rules import NamedRules, Rule
from fourfold.model.task import Task
from fourfold.model.trial import Trial
from fourfold.project.listener import Listener
from fourfold.project.settings import Project, Settings
from fourfold.running.plan import RunPlan, plan_run


class WorkerSpec(Struct, frozen=True):
    """All that a worker needs to build the run's plan for itself. Agents and tools are named, never sent."""

    run: str
    """Tells this attempt at a run from others, for which a lasting worker must load the code anew."""
    root: str
    settings: Settings
    sample: Task
    """A task that needs all that any task of the run needs."""
    show_output: bool
    rules: NamedRules
    python_rules: list[tuple[Rule, list[str]]]
    """The project's and the tasks', each with the folders that its module may be in."""
    workspaces: dict[str, WorkspacePlan]
    variables: dict[str, str]
    language: Language
    """That of the errors that loading the project may raise."""


@lru_cache(maxsize=4)
def _plan(encoded_spec: bytes) -> RunPlan:
    spec = msgspec.json.decode(encoded_spec, type=WorkerSpec)
    with use_language(spec.language):
        return _load(spec)


def _load(spec: WorkerSpec) -> RunPlan:
    if not Path(spec.root).is_dir():
        raise InputError(
            tr("a worker has no folder {root}. Every worker needs the project at the same path.", root=spec.root)
        )
    project = Project(Path(spec.root), spec.settings)
    os.environ.update(spec.variables)
    silent = Listener(notice=lambda _: None)
    plan = plan_run(project, {"tasks": [spec.sample]}, silent, spec.show_output, variables=spec.variables)
    for rule, folders in spec.python_rules:
        if plan.scorer.rules.load(rule, [Path(folder) for folder in folders]) != rule:
            raise InputError(
                tr("a worker has other code for {python}. Every worker needs the same project.", python=rule.python)
            )
    return structs.replace(plan, config=structs.replace(plan.config, rules=spec.rules, workspaces=spec.workspaces))


_loading = threading.Lock()


def run_batch(encoded_spec: bytes, jobs: list[Job], cap_usd: float | None) -> BatchResult:
    with _loading:
        plan = _plan(encoded_spec)
    config, started = structs.replace(plan.config, budget=Budget(cap_usd), services=Services()), time.monotonic()
    trials: list[Trial] = []

    def keep(trial: Trial) -> None:
        with _loading:  # The threads of a cluster's worker share the plan.
            plan.scorer.learn_secret_variables()
        trials.append(trial)

    run_trials(config, jobs, keep)
    return BatchResult(trials, time.monotonic() - started, config.budget.spent_usd, config.budget.unpriced)


def run_batch_on_cluster(encoded_spec: bytes, jobs: list[Job], cap_usd: float | None) -> BatchResult:
    """Run a batch, and replace the worker's own keys, which nobody else could recognise and which must not travel."""
    batch, scorer = run_batch(encoded_spec, jobs, cap_usd), _plan(encoded_spec).scorer
    own_keys = Redactor(scorer.redactor.secrets, recognises=False)
    trials = [scorer.redacted_trial(scorer.score(each)) if own_keys.for_value(each) else each for each in batch.trials]
    return structs.replace(batch, trials=trials)


def run_batch_in_child(encoded_spec: bytes, jobs: list[Job], cap_usd: float | None) -> BatchResult:
    """Run a batch so that Ctrl-C, which reaches every process of the terminal, tears down the trials in progress."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        batch, scorer = run_batch(encoded_spec, jobs, cap_usd), _plan(encoded_spec).scorer
        return structs.replace(batch, secrets=scorer.redactor.secrets, keys=scorer.scoring.keys)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def start_child(parent: int) -> None:
    """Set a worker up to end with its parent, so that it stops calling tools and models if the run is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=watch, daemon=True).start()

"""What a run records about itself, and whether a stored run may go on with what is here now."""

import re
import subprocess
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.events import ModelCall
from fourfold.model.language import tr
from fourfold.model.run import RunInfo, now
from fourfold.model.task import Task
from fourfold.model.text import digest
from fourfold.project.settings import Project, parse_settings
from fourfold.running.agent_code import changed_code, code_hashes
from fourfold.running.plan import RunPlan
from fourfold.running.variables import as_stored
from fourfold.store.run_ids import checked_id
from fourfold.store.runs import StoredRun, get_run, list_runs
from fourfold.store.writing import RunIdTaken, create_run

_FREE_ON_RESUME = (
    "concurrency",
    "workers",
    "cluster",
    "max_cost",
    "prices",
    "columns",
    "failure_pattern",
    "metrics",
    "require",
    "gate",
    "judge",
)
"""Settings that say how to go on, not what is being measured."""


def run_record(plan: RunPlan, agent: Any) -> tuple[RunInfo, list[Task]]:
    """What a new run stores about itself, still without an id, and its tasks."""
    variables = {name: as_stored(plan.project, name, value) for name, value in plan.variables.items()}
    info = structs.replace(_info(plan), code=code_hashes(plan, agent), variables=variables)
    return info, [plan.scorer.redact(task) for task in plan.tasks]


def start_run(plan: RunPlan, run_id: str | None, agent: Any = None) -> StoredRun:
    """Store a new run with its tasks. Without an id, it is named after the time."""
    info, tasks = run_record(plan, agent)
    store = plan.project.store
    if run_id is not None:
        if runs_of_experiment(plan.project, run_id):
            raise RunIdTaken(run_id)
        return create_run(store, structs.replace(info, run_id=checked_id(run_id)), tasks)
    stem = datetime.now().strftime("run-%Y%m%d-%H%M%S")
    for number in count(1):
        try:
            return create_run(store, structs.replace(info, run_id=stem if number == 1 else f"{stem}-{number}"), tasks)
        except RunIdTaken:
            continue
    raise AssertionError("unreachable")


def _info(plan: RunPlan) -> RunInfo:
    settings, agent = plan.project.settings, plan.config.agent
    commit, dirty = _git_state(plan.project.root)
    info = RunInfo(
        run_id="",
        created=now(),
        agent=agent.name,
        model=agent.model,
        prompt=agent.prompt,
        trials_per_task=settings.trials,
        planned=settings.trials * len(plan.tasks),
        task_set_hash=_hash(plan.tasks),
        rules_hash=digest(plan.config.rules) if plan.config.rules else None,
        workspace_hashes={task_id: each.source_hash for task_id, each in plan.config.workspaces.items()},
        git_commit=commit,
        git_dirty=dirty,
        settings=msgspec.json.decode(msgspec.json.encode(settings)),
        options=tuple(sorted(plan.options)),
        note=settings.note,
    )
    return plan.scorer.redact(info)


def _hash(tasks: list[Task]) -> str:
    return digest(sorted(tasks, key=lambda task: task.task_id))


def _git_state(folder: Path) -> tuple[str | None, bool]:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None, False
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None, False
    commit = re.search(rb"# branch.oid ([0-9a-f]+)", status)
    return commit[1].decode() if commit else None, bool(re.search(rb"(?m)^[12u] ", status))


def run_to_resume(project: Project, run_id: str | None) -> StoredRun:
    """Find the run to go on with. Without an id, it is the latest that is unfinished."""
    if run_id is not None:
        run = get_run(project.store, run_id)
    else:
        live = (run for run in reversed(list_runs(project.store)) if not run.info.imported)
        if (latest := next((run for run in live if run.summary().status == "partial"), None)) is None:
            raise InputError(tr("there is no unfinished run to resume. See `fourfold runs`."))
        run = latest
    if run.info.imported:
        raise InputError(tr('the run "{run_id}" was imported, so there is nothing to resume.', run_id=run.info.run_id))
    return run


def runs_of_experiment(project: Project, experiment_id: str) -> list[StoredRun]:
    """An experiment's runs, in the order of its versions."""
    return [run for run in list_runs(project.store) if run.info.experiment == experiment_id]


def experiment_to_resume(project: Project, given_id: str | None) -> str | None:
    """The experiment that an id names. Without an id, the one that the latest unfinished run is part of, if any."""
    if given_id is None:
        return run_to_resume(project, None).info.experiment
    return given_id if runs_of_experiment(project, given_id) else None


def as_it_was(project: Project, run: StoredRun) -> Project:
    """The project with the settings that a run started with, so that its options need not be typed again."""
    today: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(project.settings))
    redact = project.redactor().redact
    # Stored settings are redacted, so where today's are the same they are the ones that work.
    then = {
        name: today[name] if redact(today.get(name)) == value else value for name, value in run.info.settings.items()
    }
    for name in _FREE_ON_RESUME:
        if name in today:
            then[name] = today[name]
        elif run.info.options is not None and name not in run.info.options:
            then.pop(name, None)  # It came from the settings file, and has been taken out since.
    for name in _correctable(run):
        if name not in (run.info.options or ()) and isinstance(today.get(name), dict):
            then[name] = today[name]
    if "rules" not in (run.info.options or ()):
        then["rules"] = today.get("rules")  # So that an edit to them is noticed.
    return Project(project.root, parse_settings(then))


def _correctable(run: StoredRun) -> tuple[str, ...]:
    """The models that may be corrected after a provider refused a run's settings. An agent that has run may not."""
    if run.info.ending != "settings":
        return ()
    has_run = any(type(event) is ModelCall for trial in run.trials() for event in trial.events)
    return ("user_model",) if has_run or run.summary().settled else ("agent", "user_model")


def continue_run(plan: RunPlan, run: StoredRun, agent: Any, allow_changes: bool) -> None:
    """Let a stored run go on, or refuse. It is one agent version on one task set: only its trials may grow."""
    old, new = run.info, _info(plan)
    if old.task_set_hash != new.task_set_hash:
        before = {task.task_id: task for task in run.tasks()}
        after = {task.task_id: plan.scorer.redact(task) for task in plan.tasks}
        changed = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
        raise InputError(
            tr(
                'the tasks have changed since the run "{run_id}" started ({changed}), so it cannot be resumed. Put '
                "them back, or start a new run.",
                run_id=old.run_id,
                changed=", ".join(changed[:5]),
            )
        )
    hashes = zip(sorted(old.workspace_hashes.items()), sorted(new.workspace_hashes.items()), strict=False)
    if edited := [then[0] for then, today in hashes if then != today]:
        raise InputError(
            tr(
                'the workspaces of some tasks have changed since the run "{run_id}" started ({edited}), so it cannot '
                "be resumed. Put their files back, or start a new run.",
                run_id=old.run_id,
                edited=", ".join(edited[:5]),
            )
        )
    if old.rules_hash != new.rules_hash:
        raise InputError(
            tr(
                'the rules or their code have changed since the run "{run_id}" started, so it cannot be resumed. Put '
                "them back, or start a new run.",
                run_id=old.run_id,
            )
        )
    for what in () if "agent" in _correctable(run) else ("agent", "model", "prompt"):
        if getattr(old, what) != getattr(new, what):
            raise InputError(
                tr(
                    'the {what} has changed since the run "{run_id}" started. Put it back, or start a new run.',
                    what=what,
                    run_id=old.run_id,
                )
            )
    if new.planned < old.planned:
        raise InputError(
            tr(
                'the run "{run_id}" has {trials_per_task} trials a task. Resuming can only add more.',
                run_id=old.run_id,
                trials_per_task=old.trials_per_task,
            )
        )
    code = code_hashes(plan, agent)
    changed = changed_code(old.code, code, plan.project.root)
    if changed and not allow_changes:
        raise InputError(
            tr(
                'the code has changed since the run "{run_id}" started ({changed}), so resuming it would mix two '
                "versions. Put it back, start a new run, or go on anyway with --allow-changes (allow_changes=True).",
                run_id=old.run_id,
                changed=", ".join(changed[:5]),
            )
        )
    if code and not old.code:
        plan.scorer.listener.notice(
            tr(
                'the run "{run_id}" has no record of its code, so a change in the agent since it started cannot be '
                "noticed.",
                run_id=old.run_id,
            )
        )
    if old.git_commit != new.git_commit:
        plan.scorer.listener.notice(
            tr('the run "{run_id}" started at another git commit, and goes on with the code here.', run_id=old.run_id)
        )
    options = None if old.options is None else tuple(sorted({*old.options, *plan.options}))
    run.update(
        agent=new.agent,
        model=new.model,
        prompt=new.prompt,
        planned=new.planned,
        trials_per_task=new.trials_per_task,
        settings=new.settings,
        options=options,
        ending=None,
        code={name: content for name, content in old.code.items() if name not in changed} | code,
        changed_code=tuple(sorted({*old.changed_code, *changed})),
    )


def note_late_imports(plan: RunPlan, run: StoredRun) -> None:
    """Add the files that the agent imported only while it ran to those that the run rests on."""
    code = code_hashes(plan, None) | run.info.code
    if code != run.info.code:
        run.update(code=code)

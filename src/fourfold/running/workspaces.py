"""Checks the workspaces of a task set before a run. Only the user's own tasks come here, never those of a record."""

import os
import tempfile
from functools import cache
from pathlib import Path

from msgspec import structs

from fourfold.harness.config import WorkspacePlan
from fourfold.model.errors import InputError
from fourfold.model.language import phrase, tr
from fourfold.model.task import Task
from fourfold.model.workspace import is_protected
from fourfold.results.scorer import Scorer
from fourfold.running.plan import RunPlan
from fourfold.store.runs import list_runs

_NO_SANDBOX = phrase(
    "a workspace is a copy of a folder, not a sandbox. The agent, and the code that it writes, can read, change and "
    "send whatever you can. docs/coding-agents.md shows how to confine them."
)


def with_workspaces(plan: RunPlan) -> RunPlan:
    """A live run's plan with the workspaces of its tasks. Before a project's first such run, it gives a warning."""
    coding = [task for task in plan.tasks if task.workspace is not None]
    if not coding:
        return plan
    workspaces = _plans(coding, plan.scorer)
    if not any(run.info.workspace_hashes for run in list_runs(plan.project.store)):
        plan.scorer.listener.notice(str(_NO_SANDBOX))
    return structs.replace(plan, config=structs.replace(plan.config, workspaces=workspaces))


def with_own_workspaces(plan: RunPlan, own: Scorer, graded: bool) -> RunPlan:
    """A replay's plan with the workspaces that the project's tasks of the same ids have today."""
    coding = [task.task_id for task in plan.tasks if task.workspace is not None]
    if not coding:
        return plan
    for task_id in coding:
        if task_id not in own.tasks or own.tasks[task_id].workspace is None:
            raise InputError(
                tr(
                    'task "{task_id}" was run in a workspace, and a folder that only a record names is never used. '
                    "Put the task, with its `workspace`, in this project's task file.",
                    task_id=task_id,
                )
            )
    workspaces = _plans([own.tasks[task_id] for task_id in coding], own)
    if not graded:
        workspaces = {task_id: structs.replace(each, commands=()) for task_id, each in workspaces.items()}
    return structs.replace(plan, config=structs.replace(plan.config, workspaces=workspaces))


def _plans(coding: list[Task], scorer: Scorer) -> dict[str, WorkspacePlan]:
    from fourfold.harness.workspace.source import hash_of, read_source

    if not hasattr(os, "killpg"):
        raise InputError(tr("a workspace needs Linux or macOS, where all that a command starts can be ended. Use WSL."))

    @cache
    def read(source: Path) -> tuple[list[str], str]:
        files = read_source(source)
        return list(files), hash_of(files)

    @cache
    def note_if_unused(source: Path, glob: str) -> None:
        if not any(is_protected(path, [glob]) for path in read(source)[0]):
            scorer.listener.notice(
                tr(
                    'no file in {source} fits the protected "{glob}", so it only forbids adding one.',
                    source=source,
                    glob=glob,
                )
            )

    plans = {}
    for task in coding:
        try:
            source = _source(scorer.task_folder, str(task.workspace))
            source_hash = read(source)[1]
        except OSError as error:
            raise InputError(
                tr("the workspace cannot be read: {error}.", error=error), tr("task {task_id}", task_id=task.task_id)
            ) from None
        except InputError as error:
            raise error.at(tr("task {task_id}", task_id=task.task_id)) from None
        for glob in task.protected:
            note_if_unused(source, glob)
        root = str(scorer.project.root)
        plans[task.task_id] = WorkspacePlan(str(source), source_hash, task.protected, task.commands, root)
    return plans


def _source(start: Path, written: str) -> Path:
    source = Path(os.path.realpath(start / written))
    if not source.is_dir():
        raise InputError(
            tr('the workspace "{written}" is not a folder. Write its path from {start}.', written=written, start=start)
        )
    if Path(tempfile.gettempdir()).resolve().is_relative_to(source):
        raise InputError(
            tr(
                'the workspace "{written}" holds the folder for its copies. Set TMPDIR to one outside it.',
                written=written,
            )
        )
    return source

"""A task set as test cases: the tasks and requirements to list, and the one run that decides them all."""

from collections.abc import Collection
from glob import escape
from pathlib import Path
from typing import Any

from fourfold.analysis.gate import GateResult
from fourfold.analysis.task_results import TaskResults
from fourfold.api.compare import SideReader
from fourfold.api.gating import ScorecardOptions
from fourfold.api.run import run
from fourfold.api.score import finish_scorecard
from fourfold.model.errors import InputError
from fourfold.project.listener import DEFAULT_LISTENER
from fourfold.project.settings import Project
from fourfold.running.plan import plan_run
from fourfold.store.runs import find_run

_NO_RUN = 0
"""No run has this key, so its lock is free to use."""
_WAIT_S = 7 * 24 * 3600


def task_file(given: str | None) -> Path:
    project = Project.find()
    if given is None and project.settings.tasks is None:
        raise InputError("there are no tasks to run. Pass --fourfold-tasks FILE, or set `tasks` in fourfold.yaml.")
    path = Path(given).resolve() if given else project.root / str(project.settings.tasks)
    if not path.is_file():
        raise InputError("there is no such task file.", str(path))
    return path


class Cases:
    """Several processes may each hold one with the same `run_id`. The first to ask runs the agent for all."""

    def __init__(self, run_id: str, unguarded: bool, **options: Any) -> None:
        self.run_id, self._unguarded, self._options = run_id, unguarded, options
        self._project = Project.find()
        self.task_ids = [task.task_id for task in plan_run(self._project, options, DEFAULT_LISTENER).tasks]
        self._asked = ScorecardOptions(self._project, None)
        self.requirements = [each.text for each in self._asked.requirements]

    def decide(self, task_ids: Collection[str]) -> tuple[TaskResults, list[GateResult]]:
        only = None if len(task_ids) == len(self.task_ids) else [escape(task) for task in task_ids]
        store = self._project.store
        with store.connect(), store.claim(_NO_RUN, _WAIT_S):
            if find_run(store, self.run_id) is None:
                run(run_id=self.run_id, unguarded=self._unguarded, only=only, **self._options)
        results = TaskResults()
        side, scan = SideReader(self._project).read(f"@{self.run_id}", self._asked.fields, results.add)
        return results, finish_scorecard(side.run_id, side.sliced, scan, self._asked, side.planned_trials).gates

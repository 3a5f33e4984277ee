"""`pytest --fourfold` runs the project's task set, with a test for each task and for each requirement.

pytest loads this module in every suite, so the rest of Fourfold is imported only once it is asked for.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from fourfold.analysis.gate import GateResult
    from fourfold.analysis.task_results import TaskResults


_NO_RUN = 0
"""No run has this key, so its lock is free to use."""
_WAIT_S = 7 * 24 * 3600


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fourfold")
    group.addoption("--fourfold", action="store_true", help="Also run the tasks of fourfold.yaml as tests.")
    group.addoption("--fourfold-tasks", metavar="FILE", help="Run this task set. Implies --fourfold.")
    group.addoption("--fourfold-agent", metavar="MODULE:FUNCTION", help="Default: fourfold.yaml's.")
    group.addoption("--fourfold-rules", metavar="FILE", help="Default: fourfold.yaml's.")
    group.addoption("--fourfold-trials", metavar="N", type=int, help="Trials per task. All must pass.")
    group.addoption("--fourfold-yes", action="store_true", help="Go on even if the agent's tools cannot be guarded.")


def pytest_configure(config: pytest.Config) -> None:
    if not (config.option.fourfold or config.option.fourfold_tasks):
        return
    from fourfold.model.errors import InputError
    from fourfold.model.language import use_language

    try:
        with use_language(None):
            path = _task_file(config.option.fourfold_tasks)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.addinivalue_line("markers", "fourfold: a task or a requirement of the Fourfold task set")
    if not any(path.is_relative_to(Path(argument.partition("::")[0]).resolve()) for argument in config.args):
        config.args.append(str(path))
    config.pluginmanager.register(_Evaluation(config, path))


def _task_file(given: str | None) -> Path:
    from fourfold.model.errors import InputError
    from fourfold.model.language import tr
    from fourfold.project.settings import Project

    project = Project.find()
    if given is None and project.settings.tasks is None:
        raise InputError(tr("there are no tasks to run. Pass --fourfold-tasks FILE, or set `tasks` in fourfold.yaml."))
    path = Path(given).resolve() if given else project.root / str(project.settings.tasks)
    if not path.is_file():
        raise InputError(tr("there is no such task file."), str(path))
    return path


class _Cases:
    """The tasks and requirements to list as tests, and the one run that decides them all.

    Several processes may each hold one with the same `run_id`. The first to ask runs the agent for all.
    """

    def __init__(self, run_id: str, unguarded: bool, **options: Any) -> None:
        from fourfold.project.listener import DEFAULT_LISTENER
        from fourfold.project.settings import Project
        from fourfold.results.run import ScorecardOptions
        from fourfold.running.plan import plan_run

        self.run_id, self._unguarded, self._options = run_id, unguarded, options
        self._project = Project.find()
        plan = plan_run(self._project, options, DEFAULT_LISTENER)
        self.task_ids = [task.task_id for task in plan.tasks]
        self._asked = ScorecardOptions(self._project)
        self._asked.check_before_running(plan.scorer)
        self.requirements = [each.text for each in self._asked.requirements]

    def decide(self, task_ids: Collection[str]) -> "tuple[TaskResults, list[GateResult]]":
        from glob import escape

        from fourfold.analysis.task_results import TaskResults
        from fourfold.api.run import run
        from fourfold.results.run import read_comparable_run
        from fourfold.results.scorer import Scorer
        from fourfold.results.source import stored_name
        from fourfold.store.runs import find_run

        only = None if len(task_ids) == len(self.task_ids) else [escape(task) for task in task_ids]
        store = self._project.store
        with store.connect(to_write=True), store.claim(_NO_RUN, _WAIT_S):
            if find_run(store, self.run_id) is None:
                run(run_id=self.run_id, unguarded=self._unguarded, only=only, **self._options)
        by_task = TaskResults()
        scorer = Scorer(self._project, rules=self._options.get("rules"))
        results = read_comparable_run(stored_name(self.run_id), scorer, self._asked.fields, by_task.add)
        return by_task, results.scorecard(self._asked).gates


class _Evaluation:
    """One stored run of all the tasks that were selected, made when the first of their tests is reached."""

    def __init__(self, config: pytest.Config, path: Path) -> None:
        self._config, self._path = config, path
        self._decided: tuple[TaskResults, list[GateResult]] | str | None = None
        # pytest-xdist gives all its workers the same id.
        shared = getattr(config, "workerinput", {}).get("testrunuid")
        self.run_id = f"pytest-{shared[:12] if shared else time.strftime('%Y%m%d-%H%M%S-') + os.urandom(2).hex()}"

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.name != self._path.name or not file_path.samefile(self._path):
            return None
        return _TaskSet.from_parent(parent, path=file_path, evaluation=self)

    def cases(self) -> _Cases:
        option = self._config.option
        agent, trials = option.fourfold_agent, option.fourfold_trials
        rules = option.fourfold_rules and self._config.invocation_params.dir / option.fourfold_rules
        return _Cases(self.run_id, option.fourfold_yes, agent=agent, tasks=self._path, rules=rules, trials=trials)

    def decided(self, cases: _Cases, session: pytest.Session) -> "tuple[TaskResults, list[GateResult]]":
        from fourfold.model.errors import InputError
        from fourfold.model.language import use_language

        if self._decided is None:
            whole = any(isinstance(item, _Requirement) for item in session.items)
            tasks = cases.task_ids if whole else [item.task_id for item in session.items if isinstance(item, _Task)]
            try:
                with chdir(self._config.invocation_params.dir), use_language(None):
                    self._decided = cases.decide(tasks)
            except InputError as error:
                self._decided = str(error).replace("--yes (unguarded=True)", "--fourfold-yes")
        if isinstance(self._decided, str):
            pytest.fail(self._decided, pytrace=False)
        return self._decided


class _TaskSet(pytest.File):
    def __init__(self, *, evaluation: _Evaluation, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.evaluation = evaluation
        self.add_marker("fourfold")

    def collect(self) -> Iterator[pytest.Item]:
        from fourfold.model.errors import InputError
        from fourfold.model.language import use_language
        from fourfold.views.page import safe

        try:
            with use_language(None):
                self.cases = self.evaluation.cases()
        except InputError as error:
            raise self.CollectError(safe(str(error))) from None
        for task_id in self.cases.task_ids:
            yield _Task.from_parent(self, name=safe(task_id), task_id=task_id)
        for index, text in enumerate(self.cases.requirements):
            yield _Requirement.from_parent(self, name=f"require {text}", index=index)


class _Case(pytest.Item):
    parent: _TaskSet

    def decided(self) -> "tuple[TaskResults, list[GateResult]]":
        return self.parent.evaluation.decided(self.parent.cases, self.session)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class _Task(_Case):
    def __init__(self, *, task_id: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.task_id = task_id

    def runtest(self) -> None:
        import shlex

        from fourfold.analysis.task_results import TaskResult
        from fourfold.model.language import use_language
        from fourfold.views.gate_text import task_lines
        from fourfold.views.page import safe
        from fourfold.views.scorecard import Origin

        result = self.decided()[0].get(self.task_id, TaskResult())
        if result.status != "passed":
            origin = Origin([self.parent.evaluation.run_id])
            commands = [shlex.join(origin.show(self.task_id, trial)) for _, trial, _ in result.examples[:1]]
            with use_language(None):
                pytest.fail("\n".join(map(safe, task_lines(result) + commands)), pytrace=False)


class _Requirement(_Case):
    def __init__(self, *, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.index = index

    def runtest(self) -> None:
        from fourfold.model.language import use_language
        from fourfold.views.gate_text import gate_text
        from fourfold.views.page import safe

        gate = self.decided()[1][self.index]
        if not gate.passed:
            with use_language(None):
                pytest.fail(safe(f"{gate.requirement.text}: {gate_text(gate)}"), pytrace=False)

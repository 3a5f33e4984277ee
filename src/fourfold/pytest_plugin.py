"""`pytest --fourfold` runs the project's task set, with a test for each task and for each requirement.

pytest loads this module in every suite, so the rest of Fourfold is imported only once it is asked for.
"""

import os
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from fourfold.analysis.gate import GateResult
    from fourfold.analysis.task_results import TaskResults
    from fourfold.api.cases import Cases


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("fourfold")
    group.addoption("--fourfold", action="store_true", help="Also run the tasks of fourfold.yaml as tests.")
    group.addoption("--fourfold-tasks", metavar="FILE", help="Run this task set. Implies --fourfold.")
    group.addoption("--fourfold-agent", metavar="MODULE:FUNCTION", help="Default: fourfold.yaml's.")
    group.addoption("--fourfold-trials", metavar="N", type=int, help="Trials per task. All must pass.")
    group.addoption("--fourfold-yes", action="store_true", help="Go on even if the agent's tools cannot be guarded.")


def pytest_configure(config: pytest.Config) -> None:
    if not (config.option.fourfold or config.option.fourfold_tasks):
        return
    from fourfold.api.cases import task_file
    from fourfold.model.errors import InputError

    try:
        path = task_file(config.option.fourfold_tasks)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.addinivalue_line("markers", "fourfold: a task or a requirement of the Fourfold task set")
    if not any(path.is_relative_to(Path(argument.partition("::")[0]).resolve()) for argument in config.args):
        config.args.append(str(path))
    config.pluginmanager.register(_Evaluation(config, path))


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

    def cases(self) -> "Cases":
        from fourfold.api.cases import Cases

        option = self._config.option
        agent, trials = option.fourfold_agent, option.fourfold_trials
        return Cases(self.run_id, option.fourfold_yes, agent=agent, tasks=self._path, trials=trials)

    def decided(self, cases: "Cases", session: pytest.Session) -> "tuple[TaskResults, list[GateResult]]":
        from fourfold.model.errors import InputError

        if self._decided is None:
            whole = any(isinstance(item, _Requirement) for item in session.items)
            tasks = cases.task_ids if whole else [item.task_id for item in session.items if isinstance(item, _Task)]
            try:
                with chdir(self._config.invocation_params.dir):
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
        from fourfold.views.page import safe

        try:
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
